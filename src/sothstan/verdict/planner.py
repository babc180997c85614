"""Which questions to ask next, and when to stop.

The choice of questions reads design replies, rivals' baselines and finished blocks, and nothing
else. Stopping may read anything: it can only cut a sequence short, never change it.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from . import thresholds
from .blocks import stages
from .examination import Examination, Standing
from .fitted import fitted
from .profile import Profile

ROUND = 8
"""Requests a round. Fixed, so that concurrency has no effect on a verdict."""
LATER_BLOCK = 0.6
"""What a question's next block is worth, relative to its last."""
ENOUGH = 6.0
"""Separation, in log units a reply, beyond which a question tells two models apart no better."""
_MIXED_REPLIES = 20
CALM = 0.0


class Ask(NamedTuple):
    question: str
    stage: int
    size: int


class Planner:
    def __init__(
        self, examination: Examination, budget: int, share: float, for_history: bool = False
    ) -> None:
        """Spend at most `budget` requests on excluding a diverted share above `share`."""
        self._examination = examination
        self._left = budget
        self._share = share
        self._peak_wanted = math.log(thresholds.HISTORY_E) if for_history else 0.0
        self._asked: Counter[str] = Counter()
        questions = examination.variants[0].questions
        self._sizes = {q.id: [stage.size for stage in stages(q)] for q in questions}
        for variant in examination.variants[1:]:
            for key, sizes in self._sizes.items():
                del sizes[len(stages(fitted(variant).questions[key])) :]
        self._separations = self._measure_separations()

    @property
    def capacity(self) -> int:
        """The most new replies that the baseline has calibration replies for."""
        return sum(map(sum, self._sizes.values()))

    def _measure_separations(self) -> list[dict[str, float]]:
        """For each rival and question, the mean log likelihood ratio of the rival's replies."""
        design = Profile({q.id: q.design for q in self._examination.variants[0].questions})
        measured = []
        for rival in map(fitted, self._examination.rivals):
            row = {}
            for key in self._sizes:
                as_claimed = design.scores(key, rival.questions[key].replies)
                gaps = [r - c for r, c in zip(rival.own_scores(key), as_claimed, strict=True)]
                row[key] = max(0.01, sum(min(gap, ENOUGH) for gap in gaps) / len(gaps))
            measured.append(row)
        return measured

    def _worth(self) -> dict[str, float]:
        """Questions are worth most where they separate rivals that are close, or suspected."""
        worth = dict.fromkeys(self._sizes, 1e-6)
        for row, log_e in zip(self._separations, self._examination.rival_log_es(), strict=True):
            weight = math.exp(min(max(log_e, -1.0), 4.0)) / sum(row.values())
            for key, separation in row.items():
                worth[key] += weight * separation
        return worth

    def next_round(self, most: int | None = None) -> list[Ask]:
        """The next blocks, of at most `most` requests together. Empty when it is time to stop."""
        if self._finished(self._examination.standing()):
            return []
        room = self._left if most is None else min(self._left, most)
        worth = self._worth()
        open_questions = [
            key for key, sizes in self._sizes.items() if self._asked[key] < len(sizes)
        ]
        open_questions.sort(key=lambda key: -worth[key] * LATER_BLOCK ** self._asked[key])
        asks: list[Ask] = []
        total = 0
        for key in open_questions:
            size = min(self._sizes[key][self._asked[key]], room - total)
            if size <= 0:
                break
            # A round is filled exactly where it can be, so that no worker waits idle.
            if asks and total + size > ROUND * math.ceil(total / ROUND):
                continue
            asks.append(Ask(key, self._asked[key], size))
            self._asked[key] += 1
            total += size
        self._left -= total
        return asks

    def _finished(self, now: Standing) -> bool:
        if now.cached:
            return True
        if not now.enough or now.repetitive:
            return False
        if not now.rejected:
            cleared = not now.standing_rivals and (now.could_miss or 0.0) <= self._share
            # With no rival there is no share to bound, so ask as many as a clear one would take.
            return cleared and now.log_e < CALM and now.replies * self._share >= 3
        if now.peak < self._peak_wanted:
            return False
        if now.rival_fits_most or now.mostly_rare or now.replies >= thresholds.SETTLED_REPLIES:
            return True
        could_be_most = max(now.rare_share, now.share.estimate if now.share else 0.0)
        return now.mixed and now.replies >= _MIXED_REPLIES and could_be_most <= thresholds.MOST
