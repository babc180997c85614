"""Honest causes that can make a model's lists unlike its reference.

A model that thinks at length may draft its numbers, which brings them nearer to true chance, and
so to the few models that write that way anyway. Where thinking is unseen, that is its only trace.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...types import Threshold
from ..standing import Reason
from .contest import Contest
from .naming import Tally
from .references import Reference, References
from .screening import NumberList, Thinking

DRAFTED = Threshold(
    "list_drafted", 0.13, "Randomness (0 to 1) above which a list may have been drafted in thinking"
)
TRACE_FIT = Threshold(
    "list_trace_fit",
    0.15,
    "Fit of drafted lists to the claim above which hidden thinking may explain them",
)
DRAWN = Threshold("list_drawn", 0.55, "Randomness (0 to 1) from which a list never accuses")


def _first_instinct(
    references: References, claimed: Reference | None, lists: Sequence[NumberList]
) -> list[NumberList]:
    recorded = claimed is not None and claimed.heavy
    drafted = [each for each in lists if references.score(each.numbers).chance > DRAFTED]
    # A relay that counts the usage itself hides thinking, but the model shows through a draft.
    hidden = (
        claimed is not None
        and not recorded
        and bool(drafted)
        and Contest(references, claimed, Tally(references, drafted)).fit > TRACE_FIT
    )
    return [
        each
        for each in lists
        if (each not in drafted or (each.thinking is Thinking.LIGHT and not hidden))
        and (each.thinking is not Thinking.HEAVY or recorded)
    ]


def without_each(
    references: References, claimed: Reference | None, lists: Sequence[NumberList]
) -> Iterator[tuple[Reason, list[NumberList]]]:
    """For each cause in turn: the outcome if an accusation needs it, and the lists still left."""
    # Screening lets a few of a generator's lists through, to keep those of models like it.
    lists = [
        each for each in lists if each.may_accuse and references.score(each.numbers).chance < DRAWN
    ]
    yield Reason.UNDECIDED, lists
    yield Reason.THINKING, _first_instinct(references, claimed, lists)
