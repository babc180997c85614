"""The exact test of "these replies come from the baseline's model".

Each hypothesis weighs replies its own way and gets an E per block (`stats.log_e_value`). E is
multiplied across blocks and averaged across hypotheses. By Ville's inequality the average ever
reaches 1/alpha with chance at most alpha, so sampling may stop after any block.

That holds for any weights, provided a block's calibration replies are first read here, and only
in one unordered bag with its new replies. So the claimed model's profile starts from the design
replies alone, and `_weigh` is given the bag without being told which replies are new.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median

from ..probes.questions import Block
from ..stats import log_e_value, log_mean_exp
from ..types import Answer, Baseline
from .blocks import calibration_for
from .profile import Profile

RIVAL_SHARES = {1.0: 0.2, 0.3: 0.55, 0.1: 0.25}
"""The diverted shares tried for each rival, with their prior weights."""
UNKNOWN_SHARES = {0.9: 0.7, 0.3: 0.3}
UNKNOWN_WEIGHT = 0.12
LEARNED_WEIGHT = 0.12
RIVAL_POWER = 1.0
SURPRISE_POWER = 0.7
LEARNED_POWER = 0.4
CLIP_LOW, CLIP_HIGH = -5.0, 7.0
"""No single reply weighs more or less than this, in log units."""
SURPRISE_CLIP = 4.0


def ratios(logs: Sequence[float], power: float = 1.0, high: float | None = None) -> list[float]:
    top = CLIP_HIGH if high is None else high
    return [math.exp(min(top, max(CLIP_LOW, power * value))) for value in logs]


class ExactTest:
    """The running test of one baseline against its rivals and against unknown models."""

    def __init__(self, claimed: Baseline, rivals: Sequence[Profile]) -> None:
        self._questions = {question.id: question for question in claimed.questions}
        self._claimed = Profile({key: q.design for key, q in self._questions.items()})
        self._endpoint = Profile({})
        self._rivals = rivals
        each = (1 - UNKNOWN_WEIGHT - LEARNED_WEIGHT) / max(1, len(rivals))
        self._priors = [each * prior for _ in rivals for prior in RIVAL_SHARES.values()]
        self._priors += [UNKNOWN_WEIGHT * prior for prior in UNKNOWN_SHARES.values()]
        self._priors.append(LEARNED_WEIGHT)
        self._log_es = [0.0] * len(self._priors)
        self._used: set[tuple[str, int]] = set()
        self.log_e = 0.0
        self.peak = 0.0
        """The highest `log_e` so far. Once this passes the threshold, the claim is rejected."""

    def add(self, block: Block) -> None:
        question = self._questions[block.question]
        part = calibration_for(question, block.stage)
        if part is None or (block.question, block.stage) in self._used:
            return
        self._used.add((block.question, block.stage))
        calibration = question.calibration[part]
        split = len(calibration)
        bag = calibration + block.replies
        self._claimed.add(block.question, bag)
        for index, weights in enumerate(self._weigh(block.question, bag)):
            self._log_es[index] += log_e_value(weights[:split], weights[split:])
        # The block is finished, so later ones may learn from both of its sides.
        self._claimed.remove(block.question, block.replies)
        self._endpoint.add(block.question, block.replies)
        self.log_e = log_mean_exp(self._log_es, self._priors)
        self.peak = max(self.peak, self.log_e)

    def _weigh(self, question: str, bag: Sequence[Answer]) -> list[list[float]]:
        """Each hypothesis's weights, in the order of the priors."""
        own = self._claimed.scores(question, bag, held_out=True)

        def against(profile: Profile) -> list[float]:
            return [a - b for a, b in zip(profile.scores(question, bag), own, strict=True)]

        def centred(logs: list[float]) -> list[float]:
            middle = median(logs)
            return [value - middle for value in logs]

        def mixed(values: list[float], share: float) -> list[float]:
            return [1 - share + share * value for value in values]

        weights = []
        for rival in self._rivals:
            likeness = ratios(against(rival), RIVAL_POWER)
            weights += [mixed(likeness, share) for share in RIVAL_SHARES]
        surprise = ratios(
            [v - SURPRISE_SHIFT for v in centred([-score for score in own])],
            SURPRISE_POWER,
            SURPRISE_CLIP,
        )
        weights += [mixed(surprise, share) for share in UNKNOWN_SHARES]
        weights.append(ratios(centred(against(self._endpoint)), LEARNED_POWER))
        return weights

    def rival_log_es(self) -> list[float]:
        """How far the finished blocks point to each rival."""
        priors = list(RIVAL_SHARES.values())
        starts = range(0, len(self._rivals) * len(priors), len(priors))
        return [log_mean_exp(self._log_es[at : at + len(priors)], priors) for at in starts]


SURPRISE_SHIFT = 2.0
