"""The exact test of "these replies come from the baseline's model".

Each hypothesis weighs replies its own way and gets an E per block (`stats.log_e_value`). E is
multiplied across blocks and averaged across hypotheses. By Ville's inequality the average ever
reaches 1/alpha with chance at most alpha, so sampling may stop after any block.

That holds for any weights, provided a block's calibration replies are first read here, and only
in one unordered bag with its new replies. So the claimed model's profile starts from the design
replies alone, and `_weigh` is given the bag without being told which replies are new.

A reply can be lost for what it held, and asking again would then bias the sample. So only first
attempts count, and a lost one takes the weight that speaks least against the claim: the bag's
lowest if it was a new reply, and its highest if it was the baseline's.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ...stats import log_e_value, log_mean_exp
from ...types import Answer, Baseline
from .blocks import Block, calibration_for
from .profile import Profile
from .scored_baseline import scored

CLIP = 5.0


class Bet(NamedTuple):
    """One hypothesis: a `share` of the replies is another model's."""

    prior: float
    share: float
    power: float
    """Below 1, it trusts the estimated likelihood ratio less."""
    most: float = CLIP
    """No reply's ratio is taken to be higher than this, in log units."""

    def weights(self, log_ratios: Sequence[float]) -> list[float]:
        share, rest = self.share, 1 - self.share
        return [rest + share * ratio for ratio in ratios(log_ratios, self.power, self.most)]


# For each rival, whose baselines share this much of the prior equally.
# The capped bet is for a claimed model that now and then answers like the rival itself.
RIVAL_BETS = (
    Bet(0.15, 1.0, 0.5),
    Bet(0.3, 0.3, 1.0),
    Bet(0.22, 0.3, 1.0, 1.8),
    Bet(0.08, 0.1, 1.0),
)
# For a model with no baseline: by how surprising a reply is, and by how like the endpoint's own
# finished blocks it is.
SURPRISE_BETS = (Bet(0.15, 1.0, 0.3), Bet(0.05, 0.3, 1.0))
LEARNED_BETS = (Bet(0.1, 1.0, 0.2),)
USUAL_SURPRISE = 4.0
"""How far, in log units, a reply may fall below the block's median before it weighs above 1."""


def ratios(log_ratios: Sequence[float], power: float, most: float = CLIP) -> list[float]:
    exp, top, bottom = math.exp, math.exp(most), math.exp(-CLIP)
    return [top if (x := power * r) > most else bottom if x < -CLIP else exp(x) for r in log_ratios]


def centred(values: Sequence[float], at: float = 0.0) -> list[float]:
    shift = at - median(values)
    return [value + shift for value in values]


class ExactTest:
    """The running test of one baseline against its rivals and against unknown models."""

    def __init__(self, claimed: Baseline, rivals: Sequence[Profile]) -> None:
        self._questions = {question.id: question for question in claimed.questions}
        self._claimed = scored(claimed).design.copy()
        self._endpoint = Profile({})
        self._rivals = rivals
        self._priors = [bet.prior / len(rivals) for _ in rivals for bet in RIVAL_BETS]
        self._priors += [bet.prior for bet in (*SURPRISE_BETS, *LEARNED_BETS)]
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
        missing = round(split * question.lost / len(question.replies))
        new = block.at_first_try
        bag = calibration + new
        self._claimed.add(block.question, bag)
        for index, weights in enumerate(self._weigh(block.question, bag)):
            old, fresh = weights[:split], weights[split:]
            if missing or block.unknown:
                old += [max(weights)] * missing
                fresh += [min(weights)] * block.unknown
            self._log_es[index] += log_e_value(old, fresh)
        # The block is finished, so later ones may learn from both of its sides.
        self._claimed.remove_last(block.question, len(new))
        self._endpoint.add(block.question, new)
        self.log_e = log_mean_exp(self._log_es, self._priors)
        self.peak = max(self.peak, self.log_e)

    def _weigh(self, question: str, bag: Sequence[Answer]) -> list[list[float]]:
        """Each hypothesis's weights, in the order of the priors."""
        own = self._claimed.scores(question, bag, held_out=True)

        def against(profile: Profile) -> list[float]:
            return [a - b for a, b in zip(profile.scores(question, bag), own, strict=True)]

        views: list[tuple[list[float], Sequence[Bet]]] = [
            (against(rival), RIVAL_BETS) for rival in self._rivals
        ]
        views.append((centred([-score for score in own], -USUAL_SURPRISE), SURPRISE_BETS))
        views.append((centred(against(self._endpoint)), LEARNED_BETS))
        return [bet.weights(log_ratios) for log_ratios, bets in views for bet in bets]

    def rival_log_es(self) -> list[float]:
        """How far the finished blocks point to each rival."""
        priors = [bet.prior for bet in RIVAL_BETS]
        starts = range(0, len(self._rivals) * len(priors), len(priors))
        return [log_mean_exp(self._log_es[at : at + len(priors)], priors) for at in starts]
