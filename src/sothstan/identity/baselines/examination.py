"""What the answers to the questions show so far."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...stats import binomial_tail
from ...types import Answer, Baseline
from ..share import Share
from . import caps, thresholds
from .blocks import Block, is_void, unanswered
from .exact import ExactTest
from .rival_test import RivalTest
from .scored_baseline import ScoredBaseline, scored


class _Count(NamedTuple):
    repeats: int
    chances: int
    expected: float


def _chance(counts: list[_Count]) -> float:
    repeats, chances, expected = map(sum, zip(*counts, strict=True)) if counts else (0, 0, 0)
    return binomial_tail(repeats, chances, expected / chances) if chances else 1.0


class Repeats:
    """Whether a cache has defeated the prompt variation, so that replies are no independent draws.

    A cache repeats one draw of the model behind it. So repeats point to a cache if the claimed
    model is not that consistent and the runner-up does not favour that very reply, provided that
    nearly everything repeats, or that the claimed model could well give what repeats.
    """

    def __init__(self) -> None:
        self._seen: dict[str, Counter[Answer]] = {}

    def add(self, block: Block) -> None:
        self._seen.setdefault(block.question, Counter()).update(block.replies)

    def judge(self, claimed: ScoredBaseline, rival: ScoredBaseline | None) -> tuple[bool, bool]:
        """Whether replies repeat suspiciously so far, and whether that is established."""
        every, familiar = [], []
        for question, seen in self._seen.items():
            ((reply, times),) = seen.most_common(1)
            rate = claimed.repeat_rates[question]
            if rival:
                theirs = rival.questions[question].replies
                rate = max(rate, theirs.count(reply) / len(theirs))
            every.append(_Count(times - 1, seen.total() - 1, (seen.total() - 1) * rate))
            if claimed.profile.scores(question, [reply])[0] >= claimed.rare_below(question):
                familiar.append(every[-1])
        chances = sum(count.chances for count in every)
        nearly_all = sum(count.repeats for count in every) >= thresholds.CACHED_REPEATS * chances
        if len(every) - len(familiar) > max(2, len(every) // 5):
            familiar = []  # too many rare replies for draws of the claimed model
        chance = _chance(every if nearly_all else familiar)
        if chances < thresholds.CACHED_TRIALS:
            return chance < thresholds.CACHED_DOUBT, False
        return (chance < thresholds.CACHED_CHANCE,) * 2


_RIVALS_KEPT_READY = 50
"""Beyond these, a rival's chances are worked out afresh for each block, to save memory."""


@dataclass(frozen=True)
class AnswerEvidence:
    """The evidence against the variant of the claimed model that has stood up best."""

    variant: Baseline
    questions: int
    replies: int
    planned: int
    log_e: float
    peak: float
    nearest: Baseline | None
    """The runner-up."""
    margin: float | None
    share: Share | None
    """The runner-up's share of the requests."""
    could_miss: float | None
    """The largest share of any rival that the replies do not exclude."""
    could_miss_at_worst: float | None
    """The same, if every lost reply was that rival's."""
    unanswered: float
    nearest_fits: bool
    """The runner-up is not merely nearest: replies fit it as its own do."""
    too_typical: bool
    """The replies vary less than the runner-up's own do."""
    standing_rivals: tuple[str, ...]
    rare_share: float
    """The share of replies that the claimed model almost never gives."""
    rare_for_rival: float
    rare_for_both: float
    """The same for the runner-up, and for the two together."""
    repetitive: bool
    """Replies repeat as a cache's would, and no model at hand is known to be that consistent."""
    cached: bool

    @property
    def enough(self) -> bool:
        return self.questions >= thresholds.MIN_QUESTIONS

    @property
    def rejected(self) -> bool:
        return self.enough and self.peak >= -math.log(thresholds.ALPHA_QUESTIONS)

    @property
    def leaning(self) -> bool:
        return self.log_e >= math.log(thresholds.LEANING_E)

    @property
    def too_much_lost(self) -> bool:
        worst = self.could_miss_at_worst or 0.0
        hides_most = worst > thresholds.MAX_HIDDEN_SHARE and worst != self.could_miss
        return self.unanswered > thresholds.MAX_CONTENT_LOSS or hides_most

    @property
    def rival_fits_most(self) -> bool:
        if self.share is None or self.rare_for_rival > thresholds.MISFITS:
            return False
        settled = self.replies >= thresholds.SETTLED_REPLIES
        return self.share.low > thresholds.MOST or (
            settled and self.share.estimate >= thresholds.MOST_ESTIMATE
        )

    @property
    def plain_swap(self) -> bool:
        return self.rejected and self.rival_fits_most

    @property
    def mostly_rare(self) -> bool:
        return (
            self.replies >= thresholds.FLOOR_REPLIES and self.rare_share >= thresholds.FLOOR_SHARE
        )

    @property
    def mixed(self) -> bool:
        """Some replies are the runner-up's, and the others are still the claimed model's."""
        if not (self.rejected and self.share and 0 < self.share.low <= self.share.high < 1):
            return False
        return self.rare_for_both <= thresholds.MISFITS


class _Variant:
    def __init__(self, baseline: Baseline, rivals: Sequence[Baseline]) -> None:
        self.scored = scored(baseline)
        self.test = ExactTest(baseline, [scored(rival).profile for rival in rivals])
        self.rival_tests = [RivalTest(self.scored, rival) for rival in rivals]
        self.rare = 0

    def add(self, block: Block) -> None:
        block = block._replace(replies=self.scored.respelt(block.replies))
        self.test.add(block)
        line = self.scored.rare_below(block.question)
        scores = self.scored.profile.scores(block.question, block.replies)
        if not is_void(block):
            self.rare += sum(score < line for score in scores)
        for test in self.rival_tests:
            test.add(block, scores, line)
        for test in self.rival_tests[_RIVALS_KEPT_READY:]:
            test.rival.profile.forget()


class Examination:
    """All baselines share the first's questions."""

    def __init__(self, variants: Sequence[Baseline], rivals: Sequence[Baseline]) -> None:
        self.variants = variants
        self.rivals = rivals
        self._known = {question.id for question in variants[0].questions}
        self._start({})

    def _start(self, widths: caps.Widths) -> None:
        self._widths = widths
        self._originals = {
            caps.narrow_baseline(each, widths): each for each in (*self.variants, *self.rivals)
        }
        self.compared = list(self._originals)
        """The variants and then the rivals, with their replies as they are compared."""
        rivals = self.compared[len(self.variants) :]
        self._variants = [_Variant(each, rivals) for each in self.compared[: len(self.variants)]]
        self._repeats = Repeats()
        self._given: list[Block] = []
        self._evidence: AnswerEvidence | None = None
        self.blocks: list[Block] = []
        """Those that are not void, with their replies as they are compared."""

    def update(self, blocks: Sequence[Block]) -> None:
        """Take all blocks so far, in the order they were planned. Only the new ones cost time,
        unless they show that the earlier ones must be read in another way."""
        given = [block for block in blocks if block.question in self._known]
        widths = caps.against_baselines(given, self.variants)
        if widths != self._widths or given[: len(self._given)] != self._given:
            self._start(widths)
        for block in given[len(self._given) :]:
            narrowed, self._evidence = caps.narrow_block(block, widths), None
            for variant in self._variants:
                variant.add(narrowed)
            if not is_void(block):
                self.blocks.append(narrowed)
                self._repeats.add(narrowed)
        self._given = given

    def rival_log_es(self) -> list[float]:
        """How far finished blocks point to each rival. No unread calibration reply affects it."""
        return self._variants[0].test.rival_log_es()

    def evidence(self) -> AnswerEvidence:
        self._evidence = self._evidence or self._sum_up()
        return self._evidence

    def _sum_up(self) -> AnswerEvidence:
        threshold = -math.log(thresholds.ALPHA_QUESTIONS)
        best = min(self._variants, key=lambda v: (max(v.test.peak, threshold), v.test.log_e))
        replies = sum(len(block.replies) for block in self.blocks)
        shares = {test: test.tally.share() for test in best.rival_tests}
        # Replies are often like several rivals at once, and then their likelihood decides.
        nearest = max(
            shares,
            key=lambda r: (True, r.as_mix) if shares[r].low > 0 else (False, -r.margin),
            default=None,
        )
        repetitive, cached = self._repeats.judge(best.scored, nearest.rival if nearest else None)
        return AnswerEvidence(
            variant=self.variants[self._variants.index(best)],
            questions=len({block.question for block in self.blocks}),
            replies=replies,
            planned=sum(block.planned for block in self._given),
            log_e=best.test.log_e,
            peak=best.test.peak,
            nearest=self._originals[nearest.baseline] if nearest else None,
            margin=nearest.margin if nearest else None,
            share=shares[nearest] if nearest else None,
            could_miss=max((share.high for share in shares.values()), default=None),
            could_miss_at_worst=max(
                (
                    max(s.high, t.tally_at_worst.share().high if t.tally_at_worst else 0.0)
                    for t, s in shares.items()
                ),
                default=None,
            ),
            unanswered=unanswered(self._given),
            nearest_fits=bool(nearest and shares[nearest].low > 0 and nearest.fits(self.blocks)),
            too_typical=bool(nearest and nearest.margin < 0 and nearest.too_typical(self.blocks)),
            standing_rivals=tuple(sorted({r.baseline.model for r in shares if not r.ruled_out})),
            rare_share=best.rare / replies if replies else 0.0,
            rare_for_rival=nearest.rare / replies if nearest and replies else 0.0,
            rare_for_both=nearest.strangers / replies if nearest and replies else 0.0,
            repetitive=repetitive,
            cached=cached,
        )
