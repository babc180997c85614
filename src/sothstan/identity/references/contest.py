"""The claim against its rivals: over all lists, and list by list.

If a rival answers a share s of requests, a list is (1 - s + s * R) times as likely as if it
answers none, where R is the list's likelihood ratio, rival over claim. Log-likelihood gaps are
fitted to be the logs of such ratios. Under other wording they overstate them, so are discounted.
"""

from __future__ import annotations

import math

from ...stats import log_mean_exp
from ...types import Threshold
from ..share import Share, ShareTally
from .naming import MOST_GAP, Tally
from .references import Reference, References

DISCOUNT = Threshold(
    "list_discount",
    0.7,
    "Factor on one list's log-likelihood gap when a diverted share is estimated",
)
STRAY_FIT = Threshold(
    "list_stray_fit", 0.4, "Fit to a rival above which a single list is evidence of a mix"
)
STRAY_WEIGHT = Threshold(
    "list_stray_weight",
    17,
    "Cap on one list's log odds for a rival, for each unit of fit above `list_stray_fit`",
)
STRAY_MARGIN = Threshold(
    "list_stray_margin",
    0.1,
    "How much better a list must fit a rival than the claim to be evidence of a mix",
)

_SHARES = (0.1, 0.2, 0.3, 0.5, 0.7)
"""The diverted shares over which the odds of a mix are averaged."""
_NEAREST = 3
"""The nearest rivals that are always weighed, beside any that wins a list."""


class Contest:
    """The claim's side is its model, its dated versions and its twins. All others are rivals."""

    def __init__(self, references: References, claimed: Reference, tally: Tally) -> None:
        models = references.models
        self.claimed, self.count, self._tally = claimed, tally.count, tally
        side = [
            at
            for at, model in enumerate(models)
            if model.line == claimed.line or model.name in claimed.twins
        ]
        self._gap = min(tally.gaps[at] for at in side)
        self._gaps = [min(each.gaps[at] for at in side) for each in tally.scores]
        self._fits = [max(each.fits[at] for at in side) for each in tally.scores]
        self.fit = max(tally.fits[at] for at in side)
        self.home_fits = [fit for fit, gap in zip(self._fits, self._gaps, strict=True) if not gap]
        """The claim's fit in each list that it wins."""

        winners = {each.gaps.index(0) for each in tally.scores}
        rivals = [at for at in tally.ranking if at not in side]
        self._contenders = {
            models[at]: at for place, at in enumerate(rivals) if place < _NEAREST or at in winners
        }
        self.rival = next(iter(self._contenders), None)
        """The best one. A user's references may hold none."""
        self.gap = self.gap_behind(self.rival) if self.rival else -math.inf
        self.rival_fit = tally.fits[rivals[0]] if rivals else 0.0

        odds = {rival: self._log_odds_of_mix(rival) for rival in self._contenders}
        self.mixed_in = max(odds, key=odds.__getitem__, default=None)
        self.log_odds = max(odds.values(), default=-math.inf)
        """That `mixed_in` answers some of the requests."""

    def gap_behind(self, rival: Reference) -> float:
        """Summed over the lists."""
        return self._gap - self._tally.gaps[self._contenders[rival]]

    def _log_ratios(self, rival: Reference) -> list[float]:
        at, pairs = self._contenders[rival], zip(self._gaps, self._tally.scores, strict=True)
        return [DISCOUNT * (gap - each.gaps[at]) for gap, each in pairs]

    def _log_odds_of_mix(self, rival: Reference) -> float:
        # An outlier of the claimed model also has a gap. So a list counts only as far as it fits
        # the rival and not the claim, and less where either model often writes outliers.
        weight = STRAY_WEIGHT / math.sqrt(self.claimed.fit_spread * rival.fit_spread)
        ratios = []
        for log_ratio, fit, each in zip(
            self._log_ratios(rival), self._fits, self._tally.scores, strict=True
        ):
            beyond = min(each.fits[self._contenders[rival]], 1) - max(fit + STRAY_MARGIN, STRAY_FIT)
            ratios.append(math.exp(min(log_ratio, weight * max(beyond, 0))))
        return log_mean_exp([sum(math.log(1 - s + s * r) for r in ratios) for s in _SHARES])

    def _interval(self, rival: Reference) -> Share:
        tally = ShareTally()
        for log_ratio in self._log_ratios(rival):
            sure = 1 / (1 + math.exp(-min(abs(log_ratio), MOST_GAP)))
            tally.add(log_ratio > 0, log_ratio < 0, sure, 1 - sure)
        return tally.share()

    def share(self, rival: Reference) -> Share:
        """Of a rival that is known to answer some requests, so the interval stops short of 0."""
        return Share(*(max(end, 0.01) for end in self._interval(rival)))

    def could_miss(self) -> float:
        """With no rival among the references, nothing is excluded."""
        return max((self._interval(rival).high for rival in self._contenders), default=1.0)
