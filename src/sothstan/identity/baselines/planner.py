"""Which questions to ask next, and when to stop.

The choice of questions reads design replies, rivals' baselines and finished blocks, and nothing
else. Stopping may read anything: it can only cut a sequence short, never change it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from operator import sub
from typing import NamedTuple

from . import thresholds
from .blocks import stages
from .examination import AnswerEvidence, Examination
from .scored_baseline import scored

ROUND = 8
"""Requests a round. Fixed, so that concurrency has no effect on a verdict."""
LATER_BLOCK = 0.7
"""What a question's next block is worth, relative to its last."""
ENOUGH = 6.0
"""Separation, in log units a reply, beyond which a question tells two models apart no better."""
_MIXED_REPLIES = 20
_NEARLY_ALL = 0.9
_CLEAN_REPLIES = 3
"""With this / share replies, at least one is diverted with 95% chance (the rule of three)."""
_EARLY = 1.3
"""Slack in guessing that a round is the last: an early guess is free, and a late one is not."""


class Ask(NamedTuple):
    question: str
    stage: int
    size: int


class Planner:
    def __init__(
        self,
        examination: Examination,
        budget: int,
        share: float,
        available: Callable[[], int],
        for_history: bool = False,
        spare: int = 0,
        others_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        """Spend at most `budget` requests on excluding a diverted share above `share`, and up to
        `spare` more if the evidence then points against the claim without having rejected it.
        `available` gives what is left of the whole run's requests, which retries eat into.
        While `others_wait` to be sent, no pass is reached before a round has been `closing`."""
        self._others_wait = others_wait
        self.calm = False
        """Whether the evidence so far speaks for the claim."""
        self.closing = False
        """Whether the latest round may be the last of a pass."""
        self._has_closed = False
        self._available = available
        self._spare = spare
        self.examination = examination
        self._left = budget
        self._share = share
        self._peak_wanted = math.log(thresholds.HISTORY_E) if for_history else 0.0
        self._asked: Counter[str] = Counter()
        questions = examination.variants[0].questions
        self._sizes = {q.id: [stage.size for stage in stages(q)] for q in questions}
        for variant in examination.variants[1:]:
            for key, sizes in self._sizes.items():
                del sizes[len(stages(scored(variant).questions[key])) :]
        self._separations = self._measure_separations()

    def _measure_separations(self) -> list[dict[str, float]]:
        """For each rival and question, the mean log likelihood ratio of the rival's replies."""
        design = scored(self.examination.variants[0]).design
        measured = []
        for rival in map(scored, self.examination.rivals):
            row = {}
            for key in self._sizes:
                as_claimed = design.scores(key, rival.questions[key].replies)
                gaps = map(sub, rival.own_scores(key), as_claimed)
                useful = [gap if gap < ENOUGH else ENOUGH for gap in gaps]
                row[key] = max(0.01, sum(useful) / len(useful))
            measured.append(row)
        return measured

    def _worth(self) -> dict[str, float]:
        """Questions are worth most where they separate rivals that are close, or suspected."""
        worth = dict.fromkeys(self._sizes, 1e-6)
        for row, log_e in zip(self._separations, self.examination.rival_log_es(), strict=True):
            weight = math.exp(min(max(log_e, -1.0), 4.0)) / sum(row.values())
            for key, separation in row.items():
                worth[key] += weight * separation
        return worth

    def next_round(self) -> list[Ask]:
        """The next blocks. Empty when it is time to stop."""
        evidence = self.examination.evidence()
        self.calm = evidence.enough and evidence.log_e <= 0 and not evidence.rejected
        finished = self._finished(evidence)
        if finished and (self._has_closed or not (self.calm and self._others_wait())):
            return []
        if self._left < ROUND and evidence.log_e > 0 and not evidence.rejected:
            self._left, self._spare = self._left + self._spare, 0
        room = min(self._left, self._available())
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
        last = not self._left or all(self._asked[k] == len(n) for k, n in self._sizes.items())
        self.closing = self.calm and (finished or last or self._nearly_cleared(evidence, total))
        self._has_closed |= self.closing
        return asks

    @property
    def unspent(self) -> int:
        """The requests that later rounds may still want. A pass takes none of the spare ones."""
        return self._left + (0 if self.closing else self._spare)

    def _nearly_cleared(self, evidence: AnswerEvidence, asked: int) -> bool:
        """The share that is not excluded falls about as the replies grow."""
        replies = evidence.replies + asked
        could_miss = (evidence.could_miss or 0.0) * evidence.replies / replies
        return could_miss <= _EARLY * self._share and replies * self._share >= _CLEAN_REPLIES

    def _finished(self, evidence: AnswerEvidence) -> bool:
        if evidence.cached:
            return True
        if not evidence.enough or evidence.repetitive:
            return False
        if not evidence.rejected:
            cleared = not evidence.standing_rivals and (evidence.could_miss or 0.0) <= self._share
            # With no rival there is no share to bound, so ask as many as a clear one would take.
            return (
                cleared and evidence.log_e < 0 and evidence.replies * self._share >= _CLEAN_REPLIES
            )
        if evidence.peak < self._peak_wanted:
            return False
        if (evidence.rival_fits_most and evidence.nearest_fits) or evidence.mostly_rare:
            return True
        if evidence.share and evidence.share.high > _NEARLY_ALL and evidence.share.low > 0:
            return False  # a swap and a mix are both still possible
        if evidence.mixed and evidence.nearest_fits and evidence.rare_share <= thresholds.MOST:
            return evidence.replies >= _MIXED_REPLIES
        return evidence.replies >= thresholds.SETTLED_REPLIES
