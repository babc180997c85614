"""The identity test against references: lists of numbers, scored against recorded models."""

from __future__ import annotations

import datetime
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...catalog.names import read_name
from ...text import Text, join
from ...types import Area, Finding, Run, Shape, Threshold
from ..depths import Depth
from ..interface import (
    Beside,
    Clues,
    IdentityTest,
    Observations,
    Provisional,
    Round,
    RunState,
    Sign,
)
from ..standing import ListEvidence, Reason, Standing, mixed_routing
from .asking import PROBE_NAME, draw_prompt, in_agent_context, replies_in, request_for
from .naming import identify
from .references import References
from .rule import Claim, Quota, judge
from .screening import Flaw, NumberList, Thinking, screen

MOST_SET_ASIDE = Threshold(
    "list_most_set_aside", 0.25, "Share of replies that are no list above which nothing passes"
)
_HEAVY_EFFORTS = ("high", "xhigh", "max")
_PASSING = (Reason.MATCHES, Reason.RIVAL_ALIKE)
_NAMING_A_RIVAL = (Reason.RIVAL, Reason.SUCCESSOR, Reason.MIXED, Reason.OTHER_FAMILY)
_FITS_KEPT = 8
"""A report has the fits of so many nearest models, beside the claim's and the rival's."""
_OUTPUT_A_LIST = 8192
"""What each list adds to the default budget of output, for a model that thinks at length."""
_SPARE_FLAWS = 2
"""Asking stops once the replies that are no list outnumber the lists by more than this."""
_CLOSING = 4
"""The lists that are kept for the end of the run, in case the relay switches midway."""
_OPENING_REQUESTS = 12
"""Room to find the protocol and a thinking setting."""


def _set_aside(flaws: Sequence[Flaw]) -> list[Finding]:
    counted = Counter(flaws).most_common()
    parts = (Text(f"{flaw.text.en} ({n})", f"{flaw.text.zh}（{n} 条）") for flaw, n in counted)
    en, zh = join(parts, ", ", "、")
    text = Text(
        f"Replies that are no evidence, for or against: {en}.", f"以下回复不作为任何证据：{zh}。"
    )
    figures = {flaw.value: times for flaw, times in counted}
    return [Finding("lists_set_aside", "note", text, figures, Area.MODEL)] if counted else []


def lost_share(evidence: ListEvidence) -> float:
    """The share of replies that were no list. Any of them may have been another model's."""
    return evidence.set_aside / max(1, evidence.set_aside + evidence.usable)


class ReferenceTest(IdentityTest):
    probe = PROBE_NAME
    brief_below = 40

    def __init__(
        self,
        references: References,
        model: str,
        depth: Depth,
        today: datetime.date,
        alias: str | None = None,
        claimed: bool = True,
    ) -> None:
        """`alias` is the endpoint's own name for the model. Unless the model is `claimed`, the
        test only says which one it is."""
        super().__init__(depth)
        self.references, self._today = references, today
        found = references.find(model)
        name, self.reference = found[0] if found else model, found[1] if found else None
        read = read_name(model)
        kin = (each.family for each in references.models if read_name(each.name).stem == read.stem)
        self._claim = Claim(name, read.family or next(kin, None)) if claimed else None
        self._testable = self.tries_agent_context = claimed and self.reference is not None
        self.quota = Quota(depth.lists_to_pass, depth.most_lists)
        if not self._testable:
            self.quota = Quota(3, depth.most_lists_to_name)
        self.most_requests, self.most_output = self.quota.most, _OUTPUT_A_LIST * self.quota.most
        self._named_effort = read_name(alias or model).effort
        # An effort that the name asks for, as in `-high`, is not overridden. A model with no
        # reference is asked with the least thinking, as most were recorded.
        if self._named_effort not in (None, "thinking"):
            self.shape = Shape.at_effort(None)
        elif self.reference or self._named_effort:
            self.shape = Shape.at_effort(self.reference.effort if self.reference else None)

    @property
    def default_budget(self) -> int:
        return self.depth.reference_requests if self._claim else _OPENING_REQUESTS + self.quota.most

    def least_requests(self, budget: int) -> int:
        return self.plan(budget, 0)

    def plan(self, budget: int, others: int) -> int:
        """A claim with no reference is asked until some model fits, which may be soon or never."""
        needed, most = self.quota
        return (needed + most) // 2 if self._claim and not self.reference else needed

    def weigh(self, replies: Sequence[NumberList | Flaw]) -> tuple[ListEvidence, Sequence[Flaw]]:
        """What the replies show, and what is wrong with those that were set aside."""
        lists, flaws = screen(replies, self.references)
        if self._named_effort in _HEAVY_EFFORTS:
            lists = [each._replace(thinking=Thinking.HEAVY) for each in lists]
        needed, most = self.quota
        if self._claim is None:
            return replace(identify(self.references, lists, most), set_aside=len(flaws)), flaws
        to_outweigh_flaws = math.ceil(len(flaws) * (1 / MOST_SET_ASIDE - 1))
        quota = Quota(min(max(needed, to_outweigh_flaws), most), most)
        evidence = judge(self.references, self._claim, lists, quota, self._today)
        return replace(evidence, set_aside=len(flaws), needed=needed), flaws

    def evidence(self, observations: Observations) -> ListEvidence:
        return self.weigh(replies_in(observations))[0]

    def rounds(self, state: RunState) -> Iterator[Round]:
        """Lists both open and end the run. Short requests use the connections that they leave
        idle: token counts beside the first round, and all others beside the second."""
        seen, streams = state.seen, state.stream
        while True:
            evidence, asked = self.evidence(seen), len(seen)
            more = min(evidence.more, 2 * self.quota.most - asked)
            if more <= 0 or evidence.set_aside > evidence.usable + _SPARE_FLAWS:
                return
            indexes = range(asked, asked + more)
            requests = [request_for(at, *draw_prompt(state.rng, at), streams) for at in indexes]
            if self.tries_agent_context:
                requests = [
                    in_agent_context(r, at, state.rng) for at, r in enumerate(requests, asked)
                ]
            if state.brief or not asked:
                yield Round(requests, Beside.NOTHING if state.brief else Beside.COUNTS)
            else:
                early, closing = requests[:-_CLOSING], requests[-_CLOSING:]
                yield Round(
                    early, Beside.ALL, max(len(closing), self.quota.most - asked - len(early))
                )
                yield Round(closing)
            if streams is None:
                streams = any(each.fault is None for each in seen)

    def plain_swap(self, observations: Observations) -> bool:
        return self.evidence(observations).outcome is Reason.RIVAL

    def provisional(self, observations: Observations, run: Run) -> Provisional:
        evidence, unchecked = self.evidence(observations), None
        if evidence.usable < 3:
            unchecked = Text("too few usable lists", "可用的数列太少")
        elif self._claim and not self.reference:
            unchecked = Text("the model has no reference", "这个模型没有参考数据")
        signs = frozenset([Sign.VOUCHES] if evidence.all_fit else [])
        return Provisional(agrees=evidence.all_fit, signs=signs, unchecked={PROBE_NAME: unchecked})

    def _for_a_report(self, evidence: ListEvidence) -> ListEvidence:
        own = self.reference if self._claim else None
        kept = {*islice(evidence.fits, _FITS_KEPT), own and own.name, evidence.rival}
        return replace(
            evidence,
            fits={name: round(fit, 4) for name, fit in evidence.fits.items() if name in kept},
            fit=evidence.fit and round(evidence.fit, 4),
            lag=evidence.lag and round(evidence.lag, 4),
            reference=own.used if own else None,
        )

    def standing(self, observations: Observations, run: Run, clues: Clues) -> Standing:
        evidence, flaws = self.weigh(replies_in(observations))
        outcome, lost = evidence.outcome or Reason.NO_BASELINE, lost_share(evidence)
        reason = Reason.first(
            {
                Reason.WITHHELD: outcome in (*_PASSING, Reason.TOO_FEW) and lost > MOST_SET_ASIDE,
                outcome: True,
            }
        )
        rival, share = evidence.rival, evidence.share
        could_miss = evidence.could_miss if reason in _PASSING else None
        mix = [mixed_routing(rival, share)] if reason is Reason.MIXED and rival and share else []
        return Standing(
            reason=reason,
            findings=(*mix, *_set_aside(flaws)),
            runner_up=rival,
            runner_up_fits=reason in _NAMING_A_RIVAL,
            margin=None if evidence.lag is None else -evidence.lag * evidence.usable,
            share=share,
            could_miss=None if could_miss is None else lost + (1 - lost) * could_miss,
            strong_match=reason in (Reason.MATCHES, Reason.RIVAL) and len(evidence.candidates) == 1,
            replies=evidence.usable,
            standing_rivals=evidence.twins,
            basis="references",
            identity=self._for_a_report(evidence),
        )
