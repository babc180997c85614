"""The endpoint's replies, set between the claimed model and one rival."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean

from ...stats import log_e_value
from ...types import Baseline
from ..share import ShareTally
from . import thresholds
from .blocks import Block, calibration_for, is_void
from .exact import Bet
from .scored_baseline import ScoredBaseline, scored

RATE_PRIOR = 0.3
"""Added to both sides of a count, so that no rate is taken to be 0 or 1."""
_AGAINST_RIVAL = Bet(prior=1.0, share=10 / 11, power=0.7)
_HELD_OUT_LOSS = 0.3
"""A baseline's own replies are scored with one left out, which lowers them by about this."""
_USUAL_MIX = 0.3


def _rate(hits: int, total: int) -> float:
    return (hits + RATE_PRIOR) / (total + 2 * RATE_PRIOR)


def _count_like(rival: Sequence[float], claimed: Sequence[float], floor: float) -> int:
    return sum(
        r >= floor and r - c > thresholds.LIKE_MARGIN for r, c in zip(rival, claimed, strict=True)
    )


def _as_usual(ranks: Sequence[float]) -> bool:
    """A model's own replies rank evenly from 0 to 1, with a standard deviation of 0.29."""
    least = max(thresholds.FIT_RANK, 0.5 - thresholds.FIT_ERRORS * 0.29 / math.sqrt(len(ranks)))
    return sum(ranks) / len(ranks) >= least


class RivalTest:
    def __init__(self, claimed: ScoredBaseline, baseline: Baseline) -> None:
        self._claimed = claimed
        self.baseline = baseline
        self.rival = scored(baseline)
        self.tally = ShareTally()
        self.tally_at_worst: ShareTally | None = None
        """Once a reply has been lost: the same, as if every lost one had been the rival's."""
        self.margin = 0.0
        """The log likelihood ratio of all replies, claimed model over rival."""
        self.as_mix = 0.0
        """The log likelihood ratio of a mix of the two over the claimed model alone."""
        self.rare = 0
        """Replies that the rival almost never gives."""
        self.strangers = 0
        """Replies that neither model gives but rarely."""
        self.ruled_out = False
        self._log_e = 0.0
        self._known: dict[str, tuple[Sequence[float], float, float]] = {}

    def _baselines_on(self, question: str) -> tuple[Sequence[float], float, float]:
        """The rival's replies under the claim, and each baseline's rate of rival-like replies."""
        if question not in self._known:
            claimed, rival = self._claimed, self.rival
            floor = rival.fit_floor(question)
            theirs = claimed.scores_of(rival, question)
            ours = rival.scores_of(claimed, question)
            self._known[question] = (
                theirs,
                _rate(_count_like(rival.own_scores(question), theirs, floor), len(theirs)),
                _rate(_count_like(ours, claimed.own_scores(question), floor), len(ours)),
            )
        return self._known[question]

    def add(self, block: Block, as_claimed: Sequence[float], ours: float) -> None:
        """`as_claimed` scores the replies under the claim, where a score below `ours` is rare."""
        theirs, if_rival, if_claimed = self._baselines_on(block.question)
        as_rival = self.rival.profile.scores(block.question, block.replies)
        like = _count_like(as_rival, as_claimed, self.rival.fit_floor(block.question))
        unlike = len(block.replies) - like
        if block.lost or self.tally_at_worst:
            self.tally_at_worst = self.tally_at_worst or self.tally.copy()
            self.tally_at_worst.add(like + block.lost, unlike, if_rival, if_claimed)
        if is_void(block):
            return
        self.tally.add(like, unlike, if_rival, if_claimed)
        new = [c - r for c, r in zip(as_claimed, as_rival, strict=True)]
        rivals = self.rival.rare_below(block.question)
        self.rare += sum(r < rivals for r in as_rival)
        self.strangers += sum(
            r < rivals and c < ours for c, r in zip(as_claimed, as_rival, strict=True)
        )
        self.margin += sum(new)
        self.as_mix += sum(math.log1p(_USUAL_MIX * math.expm1(min(-gap, 50.0))) for gap in new)
        if not self.ruled_out:
            self._test_rival(block, theirs, new)

    def fits(self, blocks: Sequence[Block]) -> bool:
        """Whether the replies that are nearer the rival are as typical of it as its own are, and
        the others as typical of the claim. A third model that is merely nearer fails this."""
        rivals: list[float] = []
        others: list[float] = []
        for question, _, replies, *_ in blocks:
            ours, theirs = (
                m.profile.scores(question, replies) for m in (self._claimed, self.rival)
            )
            pairs = list(zip(ours, theirs, strict=True))
            rivals += self.rival.ranks(question, (r for c, r in pairs if r > c))
            others += self._claimed.ranks(question, (c for c, r in pairs if r <= c))
        return (
            bool(rivals)
            and _as_usual(rivals)
            and not self.too_typical(blocks)
            and (len(others) < len(rivals) / 4 or _as_usual(others))
        )

    def too_typical(self, blocks: Sequence[Block]) -> bool:
        """Whether the replies that are nearer the rival vary less than its own do. A steady model
        may give a loose rival's commonest answers every time, and is still not that rival."""
        excess = variance = 0.0
        for question, _, replies, *_ in blocks:
            own = self.rival.own_scores(question)
            mean = fmean(own)
            usual, spread = mean + _HELD_OUT_LOSS, fmean([(score - mean) ** 2 for score in own])
            ours, theirs = (
                m.profile.scores(question, replies) for m in (self._claimed, self.rival)
            )
            nearer = [r for c, r in zip(ours, theirs, strict=True) if r > c]
            excess += sum(score - usual for score in nearer)
            variance += len(nearer) * spread * (1 + len(nearer) / len(own))
        return excess > thresholds.TOO_TYPICAL * math.sqrt(variance)

    def _test_rival(self, block: Block, theirs: Sequence[float], new: list[float]) -> None:
        """The exact test with roles swapped. The rival's calibration replies have been read by
        now, so its error rate is not proved; the benchmark measures it."""
        question = self.rival.questions[block.question]
        part = calibration_for(question, block.stage)
        if part is None:
            return
        own = self.rival.own_scores(block.question)
        old = [c - r for c, r in zip(theirs, own, strict=True)][len(question.design) :][part]
        self._log_e += log_e_value(_AGAINST_RIVAL.weights(old), _AGAINST_RIVAL.weights(new))
        self.ruled_out = self._log_e >= math.log(thresholds.RULE_OUT_E)
