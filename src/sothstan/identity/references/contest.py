"""The claim against its rivals: over all lists, and list by list.

If a rival answers a share s of requests, a list is (1 - s + s * R) times as likely as if it
answers none, where R is the list's likelihood ratio, rival over claim. If it answers all requests
on one path, the ratios of those lists multiply. Log-likelihood gaps are fitted to be the logs of
such ratios, but an honest model's outliers have gaps too, so `_evidence_for` caps them.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from statistics import fmean
from typing import NamedTuple

from ...catalog.names import read_name
from ...catalog.prices import list_price
from ...stats import log_mean_exp
from ...types import Threshold
from ..share import Share, ShareTally
from ..standing import Path
from .naming import FITS, MOST_GAP, Tally
from .references import Reference, References

DISCOUNT = Threshold(
    "list_discount", 0.7, "Factor on one list's log-likelihood gap when a share is estimated"
)
STRAY_FIT = Threshold(
    "list_stray_fit", 0.3, "Fit to a rival above which a single list is evidence of a mix"
)
STRAY_WEIGHT = Threshold(
    "list_stray_weight",
    24,
    "Cap on one list's log odds for a rival, for each unit of fit above `list_stray_fit`",
)
STRAY_ODDS = Threshold(
    "list_stray_odds", 1, "Log odds for a rival from which a list counts as a stray"
)
USUAL_SHORTFALL = Threshold(
    "list_usual_shortfall",
    0.2,
    "Scatter of a run's other lists below a fit of 1, above which its stray lists count for less",
)
RELATIVE_GAP = Threshold(
    "list_relative_gap",
    3,
    "Log-likelihood gap in each list that does not count for a relative that is no cheaper",
)

_SHARES = (0.1, 0.2, 0.3, 0.5, 0.7)
"""The diverted shares over which the odds of a mix are averaged."""
_NEAREST = 3
"""The nearest rivals that are always weighed, beside any that wins a list."""


@lru_cache(maxsize=4096)
def is_cheaper(rival: Reference, claim: str) -> bool:
    """By list price. Where one is unknown, only another tier may be cheaper."""
    ours, prices = list_price(claim), [list_price(name) for name in (rival.name, *rival.aliases)]
    if ours and all(prices):
        return any(price.output < ours.output for price in prices if price)
    return read_name(rival.name).tier != read_name(claim).tier


class Mix(NamedTuple):
    log_odds: float
    """That the rival answers some of the requests."""
    rival: Reference | None = None
    strays: int = 0
    """The lists that speak for it."""
    path: Path | None = None
    """The path on which it answers all, if that explains the lists better than chance routing."""


class Contest:
    """The claim's side is its model, its dated versions and its twins. All others are rivals."""

    def __init__(self, references: References, claimed: Reference, name: str, tally: Tally) -> None:
        """`name` is the claimed model's, which may be an alias of its reference."""
        models = references.models
        self.claimed, self.name, self.count, self._tally = claimed, name, tally.count, tally
        side = [
            at
            for at, model in enumerate(models)
            if model.line == claimed.line or model.name in claimed.twins
        ]
        self._gap = min(tally.gaps[at] for at in side)
        self._gaps = [min(each.gaps[at] for at in side) for each in tally.scores]
        self.fits = [max(each.fits[at] for at in side) for each in tally.scores]
        """The claim's fit in each list."""
        self.fit = max(tally.fits[at] for at in side)
        self.home_fits = [fit for fit, gap in zip(self.fits, self._gaps, strict=True) if not gap]
        """The same in each list that it wins."""

        winners = {each.gaps.index(0) for each in tally.scores}
        rivals = [at for at in tally.ranking if at not in side]
        self._contenders = {
            models[at]: at for place, at in enumerate(rivals) if place < _NEAREST or at in winners
        }
        self.rival = next(iter(self._contenders), None)
        """The best one. A user's references may hold none."""
        self.gap = self.gap_behind(self.rival) if self.rival else -math.inf
        self.rival_fit = tally.fits[rivals[0]] if rivals else 0.0

    def gap_behind(self, rival: Reference) -> float:
        """Summed over the lists."""
        return self._gap - self._tally.gaps[self._contenders[rival]]

    def allowance(self, rival: Reference | None) -> float:
        """The gap a list that is held not to count. Another channel or month can make a model
        look like a near relative, and a relay gains nothing by serving one that is no cheaper."""
        related = rival is not None and rival.family == self.claimed.family != ""
        return RELATIVE_GAP if rival and related and not is_cheaper(rival, self.name) else 0

    def _by_list(self, rival: Reference) -> list[tuple[float, float]]:
        """For each list, the rival's lead over the claim and its fit."""
        at, pairs = self._contenders[rival], zip(self._gaps, self._tally.scores, strict=True)
        return [(gap - each.gaps[at], each.fits[at]) for gap, each in pairs]

    def fit_of_strays(self, rival: Reference) -> float:
        """The rival's mean fit in the lists where it leads the claim."""
        return fmean([fit for lead, fit in self._by_list(rival) if lead > 0] or [0])

    def _evidence_for(self, rival: Reference) -> list[float]:
        """Each list's log odds of being the rival's and not the claim's.

        A list counts only as far as it fits the rival and not the claim, and less where either
        model often writes outliers. A mix is a difference between a run's lists: other wording
        moves them all, so it also counts less where the rest of the run fits the claim poorly.
        """
        lists = [(*each, own) for each, own in zip(self._by_list(rival), self.fits, strict=True)]
        rest = [min(own - 1, 0) ** 2 for lead, fit, own in lists if lead < 0 or fit < FITS]
        scatter = max(1, math.sqrt(fmean(rest or [0])) / USUAL_SHORTFALL)
        weight = STRAY_WEIGHT / (self.claimed.fit_spread * rival.fit_spread * scatter)
        # Single lists are mistaken only within a tier, as `flash` and `omni-flash` are.
        ours, theirs = (set(read_name(name).tier) for name in (self.name, rival.name))
        allowance = self.allowance(rival) * bool(ours == theirs or ours & theirs)
        return [
            min(
                lead,
                max(0, min(lead, MOST_GAP) - allowance),
                weight * max(0, min(fit, 1) - max(own, STRAY_FIT)),
            )
            for lead, fit, own in lists
        ]

    def _mix_with(self, rival: Reference) -> Mix:
        evidence = self._evidence_for(rival)
        ratios = [math.exp(each) for each in evidence]
        at_random = log_mean_exp([sum(math.log(1 - s + s * r) for r in ratios) for s in _SHARES])
        mixes = [Mix(at_random, rival, sum(each > STRAY_ODDS for each in evidence))]
        for path, places in self._tally.paths.items():
            if 0 < len(places) < self.count:
                on_path = [evidence[at] for at in places]
                strays = sum(each > STRAY_ODDS for each in on_path)
                mixes.append(Mix(sum(on_path) - math.log(len(Path)), rival, strays, path))
        return max(mixes, key=lambda mix: mix.log_odds)

    @cached_property
    def mix(self) -> Mix:
        """The likeliest one."""
        mixes = map(self._mix_with, self._contenders)
        return max(mixes, key=lambda mix: mix.log_odds, default=Mix(-math.inf))

    def _interval(self, rival: Reference, lost: int = 0) -> Share:
        tally = ShareTally()
        for lead in (*(DISCOUNT * lead for lead, _ in self._by_list(rival)), *[MOST_GAP] * lost):
            sure = 1 / (1 + math.exp(-round(min(abs(lead), MOST_GAP), 1)))
            tally.add(lead > 0, lead < 0, sure, 1 - sure)
        return tally.share()

    def share(self, rival: Reference) -> Share:
        """Of a rival that is known to answer some requests, so the interval stops short of 0."""
        return Share(*(max(end, 0.01) for end in self._interval(rival)))

    def could_miss(self, lost: int) -> float:
        """As if each `lost` attempt had been the rival's. With no rival, nothing is excluded."""
        return max((self._interval(rival, lost).high for rival in self._contenders), default=1.0)
