"""Several lists' scores taken together, and which models they are like, whatever is claimed."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...types import Threshold
from ..standing import ListEvidence, Path
from .references import References
from .screening import NumberList

FITS = Threshold("list_fit", 0.8, "The fit that a model needs to pass, or to be named")
MOST_GAP = Threshold(
    "list_most_gap", 12, "Cap on the log-likelihood gap that one list counts against a model"
)


class Tally:
    """Models are known by their place in the references. There is at least one list."""

    def __init__(self, references: References, lists: Sequence[NumberList]) -> None:
        self.count = len(lists)
        self.scores = [references.score(each.numbers) for each in lists]
        # Models now and then fall into a loop, and such a list must not outweigh the others.
        self.gaps = [
            sum(gap if gap < MOST_GAP else MOST_GAP for gap in gaps)
            for gaps in zip(*(each.gaps for each in self.scores), strict=True)
        ]
        self.fits = [
            sum(fits) / self.count
            for fits in zip(*(each.fits for each in self.scores), strict=True)
        ]
        self.paths = {
            path: [at for at, each in enumerate(lists) if path in each.paths] for path in Path
        }
        """The places of the lists that were asked for on each."""
        self.ranking = sorted(range(len(self.gaps)), key=lambda at: (self.gaps[at], -self.fits[at]))


TWIN_LEAD = Threshold(
    "list_twin_lead", 2, "Mean log-likelihood gap a list under which two models are twins"
)
RULED_OUT = Threshold(
    "list_ruled_out",
    6,
    "Summed log-likelihood gap behind the best model at which a model is ruled out",
)
TWIN_DRIFT = Threshold(
    "list_twin_drift",
    0.2,
    "Extra log-likelihood gap that `identify` allows between twins, for each list",
)
FIT_NOISE = Threshold(
    "list_fit_noise",
    0.4,
    "Allowance for noise in the fit of one list; it shrinks with the root of their number",
)

_FIRST_LOOK = 2


def _drop_at(count: int, twins: bool) -> float:
    # Other wording moves twins' lists all one way, and that adds up with every list.
    return RULED_OUT + (TWIN_DRIFT * count if twins else 0)


def identified(references: References, tally: Tally, most: int) -> ListEvidence:
    models, count, first = references.models, tally.count, tally.ranking[0]
    best, fit = models[first], tally.fits[first]
    gaps = {models[at]: tally.gaps[at] - tally.gaps[first] for at in tally.ranking}
    near = [model for model, gap in gaps.items() if gap < _drop_at(count, model.name in best.twins)]
    # A twin that the lists still to come could not drop is not worth them.
    separable = any(
        model.name not in best.twins
        or gaps[model] + TWIN_LEAD * (most - count) >= _drop_at(most, True)
        for model in near
        if model.line != best.line
    )
    noise = FIT_NOISE / math.sqrt(count)
    settled = fit < FITS - noise or (fit > FITS + noise / 2 and not separable)
    wanted = max(_FIRST_LOOK, count if settled else count + 1)
    return ListEvidence(
        references.used,
        usable=count,
        more=max(0, min(wanted, most) - count),
        candidates=tuple(
            name for model in near for name in (model.name, *model.aliases) if fit >= FITS
        ),
        closest=best.name,
        fits={models[at].name: tally.fits[at] for at in tally.ranking},
    )


def identify(references: References, lists: Sequence[NumberList], most: int = 9) -> ListEvidence:
    """Ask for `more` lists and call again, until it is 0 or no more come."""
    if not lists:
        return ListEvidence(references.used, more=min(most, _FIRST_LOOK))
    return identified(references, Tally(references, lists), most)
