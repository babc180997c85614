"""Honest causes that can make a model's lists unlike its reference.

A model that thinks at length may draft its numbers. That moves its lists towards true chance, and
so towards the few models that write that way anyway, and may leave them nearer to a sibling. It
does not give them another model's habits. So thinking explains a list only if the list is near
chance, or if the claimed model still shows in it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import fmean

from ...types import Threshold
from ..standing import Path, Reason
from .naming import FITS
from .references import Reference, References
from .screening import NumberList, Thinking

DRAFTED = Threshold(
    "list_drafted", 0.13, "Randomness (0 to 1) above which a list may have been drafted in thinking"
)
DRAFTED_RUN = Threshold(
    "list_drafted_run", 0.07, "Mean randomness of a run's lists that is taken for hidden thinking"
)
TRACE_FIT = Threshold(
    "list_trace_fit", 0.3, "Fit above which the claim still shows in a list that followed thinking"
)
DRAWN = Threshold("list_drawn", 0.55, "Randomness (0 to 1) from which a list never accuses")


def _beyond_thinking(
    references: References, claimed: Reference | None, lists: Sequence[NumberList]
) -> list[NumberList]:
    """The lists that the claimed model could not have written, even after heavy thinking."""
    models, scores = references.models, [references.score(each.numbers) for each in lists]
    traces = [each.fits[models.index(claimed)] if claimed else 0.0 for each in scores]
    # A relay that counts the usage itself hides thinking, but the model shows through its drafts.
    drafts = [trace for trace, each in zip(traces, scores, strict=True) if each.chance > DRAFTED]
    hidden = (
        fmean(drafts or [0]) > TRACE_FIT / 2 and fmean(each.chance for each in scores) > DRAFTED_RUN
    )
    kept = []
    for each, score, trace in zip(lists, scores, traces, strict=True):
        nearest = score.gaps.index(0)
        foreign = claimed is None or models[nearest].family != claimed.family
        own_habits = trace <= TRACE_FIT or (foreign and score.fits[nearest] >= FITS)
        drafted = score.chance > DRAFTED
        if each.thinking is Thinking.HEAVY or hidden:
            explained = drafted or not (own_habits or (claimed and claimed.heavy))
        else:
            explained = drafted and each.thinking is Thinking.UNSEEN
        kept += [each] * (not explained)
    return kept


def without_each(
    references: References, claimed: Reference | None, lists: Sequence[NumberList]
) -> Iterator[tuple[Reason, list[NumberList]]]:
    """For each cause in turn: the outcome if an accusation needs it, and the lists still left."""
    # No recording had tools or earlier turns. And screening lets a few of a generator's lists
    # through, to keep those of models that write like one.
    lists = [
        each
        for each in lists
        if Path.TOOLS not in each.paths and references.score(each.numbers).chance < DRAWN
    ]
    yield Reason.UNDECIDED, lists
    yield Reason.THINKING, _beyond_thinking(references, claimed, lists)
