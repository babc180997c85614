"""The share of requests that goes to a rival, with an interval that allows early stopping.

A reply to a question is rival-like with chance f + share * (s - f), where s and f are the rates
of rival-like replies in the rival's and the claimed model's baselines. The interval holds every
share whose likelihood is at least `SHARE_MISS` of the likelihood averaged over a prior. That is
a confidence sequence (Robbins 1970): it covers at all sample sizes at once. s and f are
estimates, so its coverage is measured by the benchmark too.
"""

from __future__ import annotations

import math
from functools import lru_cache
from operator import add
from typing import NamedTuple

from ..stats import log_mean_exp
from .baselines import thresholds

_GRID = [step / 400 for step in range(20)] + [step / 100 for step in range(5, 101)]
# Most endpoints divert nothing or everything. Saying so narrows the interval at both ends.
_PRIOR = [0.3 * (after - at) for at, after in zip(_GRID, [*_GRID[1:], 1.0], strict=True)]
_PRIOR[0] += 0.5
_PRIOR[-1] += 0.2


class Share(NamedTuple):
    estimate: float
    low: float
    high: float


@lru_cache(maxsize=1024)
def _log_likelihoods(like: int, unlike: int, if_rival: float, if_claimed: float) -> list[float]:
    rates = (if_claimed + share * (if_rival - if_claimed) for share in _GRID)
    return [like * math.log(rate) + unlike * math.log(1 - rate) for rate in rates]


class ShareTally:
    def __init__(self) -> None:
        self._log_likelihoods = [0.0] * len(_GRID)

    def add(self, like: int, unlike: int, if_rival: float, if_claimed: float) -> None:
        """Count replies to one question. Both rates lie strictly between 0 and 1."""
        if if_rival > if_claimed:
            added = _log_likelihoods(like, unlike, if_rival, if_claimed)
            self._log_likelihoods = list(map(add, self._log_likelihoods, added))

    def copy(self) -> ShareTally:
        tally = ShareTally()
        tally._log_likelihoods = self._log_likelihoods
        return tally

    def share(self) -> Share:
        values = self._log_likelihoods
        cut = log_mean_exp(values, _PRIOR) + math.log(thresholds.SHARE_MISS)
        kept = [index for index, value in enumerate(values) if value >= cut]
        best = _GRID[values.index(max(values))]
        # The true edge lies between grid points, so round outwards.
        return Share(best, _GRID[max(0, kept[0] - 1)], _GRID[min(len(_GRID) - 1, kept[-1] + 1)])
