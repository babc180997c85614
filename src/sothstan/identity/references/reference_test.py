"""The identity test against references: lists of numbers, scored against recorded models."""

from __future__ import annotations

import datetime
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...catalog.names import read_name
from ...text import Text, join
from ...types import Area, Finding, Request, Run, Shape, Threshold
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
from ..standing import ListEvidence, Path, Reason, Standing, mixed_routing
from .asking import PROBE_NAME
from .naming import identify
from .planning import OPENING_PROMPT, Planner, refusals, usual_requests
from .reading import cut_too_soon, replies_in
from .references import References
from .rule import FEWEST, PASSES, Claim, Quota, judge
from .screening import Flaw, Thinking, screen

MOST_SET_ASIDE = Threshold(
    "list_most_set_aside", 0.25, "Share of replies that are no list above which nothing passes"
)
MOST_LOST = Threshold(
    "list_most_lost", 0.4, "Share of attempts that gave no list above which nothing passes"
)
_SWAPS = (Reason.RIVAL, Reason.RIVAL_VIA_CLIENT)
_HEAVY_EFFORTS = ("high", "xhigh", "max")
_FITS_KEPT = 8
"""A report has the fits of so many nearest models, beside the claim's and the rival's."""
_OUTPUT_A_LIST = 8192
"""What each whole list adds to the default budget of output, for a model that thinks at length."""
_SPARE_FLAWS = 2
"""Asking stops once the replies that are no list outnumber the lists by more than this."""
_MOST_REFUSALS = 2
"""A vendor may tighten its filter for a key that it has refused often."""
_CLOSING = 4
"""The lists that are kept for the end of the run, in case the relay switches midway."""
_OPENING_REQUESTS = 12
"""Room to find the protocol and a thinking setting."""


class _Weighed(NamedTuple):
    evidence: ListEvidence
    flaws: Sequence[Flaw]
    """What is wrong with each attempt that gave no list."""

    @property
    def too_much_lost(self) -> bool:
        """Any of those attempts may have gone to another model."""
        usable, aside, lost = self.evidence.usable, self.evidence.set_aside, len(self.flaws)
        return aside > MOST_SET_ASIDE * (usable + aside) or lost > MOST_LOST * (usable + lost)


def _set_aside(flaws: Sequence[Flaw]) -> list[Finding]:
    counted = Counter(flaws).most_common()
    parts = (Text(f"{flaw.text.en} ({n})", f"{flaw.text.zh}（{n} 条）") for flaw, n in counted)
    en, zh = join(parts, ", ", "、")
    text = Text(f"Replies that could not be used: {en}.", f"用不上的回复：{zh}。")
    figures = {flaw.value: times for flaw, times in counted}
    return [Finding("lists_set_aside", "note", text, figures, Area.MODEL)] if counted else []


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
        through_client: bool = False,
    ) -> None:
        """`alias` is the endpoint's own name for the model. Unless the model is `claimed`, the
        test only says which one it is."""
        super().__init__(depth)
        self.references, self._today, self.through_client = references, today, through_client
        found = references.find(model)
        name, self.reference = found[0] if found else model, found[1] if found else None
        read = read_name(model)
        kin = (each.family for each in references.models if read_name(each.name).stem == read.stem)
        self._claim = Claim(name, read.family or next(kin, None)) if claimed else None
        self.bounds_a_mix = self.tries_agent_context = claimed and self.reference is not None
        self.quota = Quota(depth.lists_to_pass, depth.most_lists)
        """Where lists are whole."""
        if not self.bounds_a_mix:
            self.quota = Quota(FEWEST, depth.most_lists_to_name)
        self._short_lists = depth.short_lists
        self.most_requests = self._quota(short=True).most
        self.most_output = _OUTPUT_A_LIST * self.quota.most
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

    @property
    def _whole(self) -> bool:
        """Whether it is known before the run that a request costs more than its list."""
        effort = self._named_effort or (self.shape and self.shape.effort)
        return self.priced_by_request or self.through_client or effort in _HEAVY_EFFORTS

    @property
    def _in_context(self) -> bool:
        return self.tries_agent_context and not self.through_client

    @property
    def opening_prompt(self) -> str | None:
        return None if self._whole else OPENING_PROMPT

    def _quota(self, short: bool) -> Quota:
        needed, most, _ = self.quota
        usual = self._short_lists if short and self.bounds_a_mix else needed
        return Quota(needed, usual + most - needed, usual)

    def least_requests(self, budget: int) -> int:
        """A claim with no reference is asked until some model fits, which may be soon or never."""
        needed, most, _ = self.quota
        return (needed + most) // 2 if self._claim and not self.reference else needed

    def plan(self, budget: int, others: int) -> int:
        least = self.least_requests(budget)
        self._short_lists = max(self.quota.needed, min(self.depth.short_lists, budget - others))
        return max(least, self._quota(short=not self._whole).usual)

    def usual_requests(self) -> list[Request]:
        count = max(FEWEST, self._quota(short=not self._whole).usual)
        return usual_requests(count, self._whole, self._in_context)

    def _weigh(self, observations: Observations, quota: Quota, final: bool = False) -> _Weighed:
        lists, flaws = screen(replies_in(observations), self.references)
        aside = sum(flaw is not Flaw.FAILED for flaw in flaws)
        if self._named_effort in _HEAVY_EFFORTS:
            lists = [each._replace(thinking=Thinking.HEAVY) for each in lists]
        if self._claim is None:
            named = identify(self.references, lists, quota.most)
            return _Weighed(replace(named, set_aside=aside), flaws)
        claim, lost = self._claim._replace(through_client=self.through_client), len(flaws)
        to_outweigh_flaws = math.ceil(aside * (1 / MOST_SET_ASIDE - 1))
        enough = quota._replace(needed=min(max(quota.needed, to_outweigh_flaws), quota.most))
        rule = self.references, claim
        evidence = judge(*rule, lists, enough, self._today, lost if final else None)
        if cut_too_soon(observations) and not (evidence.outcome and evidence.outcome.accuses):
            whole = [each for each in lists if Path.WHOLE in each.paths]
            fair = judge(*rule, whole, enough, self._today, lost if final else None)
            evidence = fair if evidence.all_fit else replace(evidence, more=fair.more)
        return _Weighed(replace(evidence, set_aside=aside, needed=quota.needed), flaws)

    def evidence(self, observations: Observations) -> ListEvidence:
        return self._weigh(observations, self.quota).evidence

    def _next(
        self, planner: Planner, seen: Observations, quota: Quota, weighed: _Weighed
    ) -> list[Request]:
        evidence, flaws = weighed
        refused, hopeless = len(refusals(seen)), evidence.set_aside - flaws.count(Flaw.CUT)
        more = min(evidence.more, self.most_requests + self.quota.most - len(seen))
        if more <= 0 or refused >= _MOST_REFUSALS or hopeless > evidence.usable + _SPARE_FLAWS:
            return []
        if not planner.asked:
            # With few requests to spare, one list alone shows whether short ones can be had.
            few = self._claim and self.depth.short_lists == self.depth.lists_to_pass
            return planner.requests(1 if few and planner.short_lists_pay else max(more, FEWEST))
        if not (self._claim and self.reference):  # a few at once take no longer than one
            more = max(more, min(FEWEST, quota.most - len(seen)))
        # Once the first few have settled nothing, lists are short only to make many affordable.
        many = quota.usual > quota.needed and (more > FEWEST or not evidence.close_call)
        whole = evidence.usable >= FEWEST and not many
        return planner.requests(1 if refused else more, whole, evidence.path)

    def rounds(self, state: RunState) -> Iterator[Round]:
        """Lists both open and end the run. Short requests use the connections that they leave
        idle: token counts beside the first round, and all others beside the longest."""
        planner = Planner(state, self._whole, self._in_context, self.through_client)
        while True:
            quota = self._quota(planner.short_lists_pay)
            weighed = self._weigh(state.seen, quota)
            if not (requests := self._next(planner, state.seen, quota, weighed)):
                return
            # The other probes wait while a plain swap may yet spare them.
            evidence = weighed.evidence
            behind = evidence.usable < 2 * FEWEST and (evidence.lag or 0) > 0
            if state.brief or evidence.usable < FEWEST or behind or evidence.outcome in _SWAPS:
                yield Round(requests, Beside.NOTHING if state.brief else Beside.COUNTS)
                continue
            early, closing = requests[:-_CLOSING], requests[-_CLOSING:]
            left = quota.most - len(state.seen) - len(early)
            yield Round(early, Beside.ALL, max(len(closing), left), closing)

    def plain_swap(self, observations: Observations) -> bool:
        return self.evidence(observations).outcome in _SWAPS

    def provisional(self, observations: Observations, run: Run) -> Provisional:
        evidence, unchecked = self.evidence(observations), None
        if evidence.usable < FEWEST:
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
        evidence, flaws = weighed = self._weigh(observations, self._quota(short=True), final=True)
        outcome = evidence.outcome or Reason.NO_BASELINE
        withheld = outcome in (*PASSES, Reason.TOO_FEW) and weighed.too_much_lost
        reason = Reason.WITHHELD if withheld else outcome
        rival, share, mix = evidence.rival, evidence.share, []
        if reason is Reason.MIXED and rival and share:
            mix = [mixed_routing(rival, share, evidence.rival_fits, evidence.path)]
        return Standing(
            reason=reason,
            findings=(*mix, *_set_aside(flaws)),
            runner_up=rival,
            runner_up_fits=evidence.rival_fits,
            margin=None if evidence.lag is None else -evidence.lag * evidence.usable,
            share=share,
            could_miss=evidence.could_miss if reason in PASSES else None,
            strong_match=reason in (Reason.MATCHES, Reason.RIVAL) and len(evidence.candidates) == 1,
            replies=evidence.usable,
            standing_rivals=evidence.twins,
            basis="references",
            identity=self._for_a_report(evidence),
        )
