"""What a job usually takes, worked out from its plan before anything is sent."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from ..catalog.prices import Price
from ..http import Spend
from ..probes import BY_NAME, opening_request
from ..probes.probe import Phase, Probe, Setup
from ..types import Request, Usage

if TYPE_CHECKING:
    from .job import Job

_STOPS_AT = 0.65
"""The share of its planned questions after which a test that may stop early usually does."""
_TEMPLATE_TOKENS = 12
_TOKENS_AN_ATTACHMENT = 800
_THINKING_AT = {"medium": 300, "high": 600, "xhigh": 3000, "max": 6000}
"""An assumption: the tokens that a model thinks for, when it is asked for such an effort."""
# A hosted model's usual pace. These two are assumptions: nothing here has met a live service.
_SECONDS_TO_START = 1.5
_TOKENS_A_SECOND = 50


class Cost(NamedTuple):
    usual: float
    most: float
    price: Price
    """Of several jobs, the first's: all are in one currency."""


class Forecast(NamedTuple):
    usual: Spend
    most: Spend
    seconds: float
    plan: Mapping[str, int]
    cost: Cost | None = None
    cut_short: bool = False
    """Whether the budget is too small for the usual run, so that `usual` is only a part of it."""


def _recorded_output(probe: Probe[object], setup: Setup) -> list[int]:
    """What the baseline's model wrote. Only questions in an agent's context keep their usage."""
    seen = setup.baseline.observations if setup.baseline else ()
    if probe.schedule.phase is Phase.IDENTITY:
        alike = [
            each for each in seen if BY_NAME[each.id.probe].schedule.phase is Phase.AGENT_CONTEXT
        ]
    else:
        alike = [each for each in seen if each.id.probe == probe.name]
    return [each.output_tokens for each in alike if each.output_tokens]


def _input_tokens(request: Request) -> float:
    """About four ASCII characters make a token, and so does one of any other kind."""
    system = request.system or "", request.cached_system or ""
    text = "".join(map(str, (*request.turns, *request.tools, *system)))
    plain = len(text.encode("ascii", "ignore"))
    attached = _TOKENS_AN_ATTACHMENT * len(request.attachments)
    return plain / 4 + len(text) - plain + _TEMPLATE_TOKENS + attached


class Typical(NamedTuple):
    """One usual request of a probe."""

    read: float
    written: float
    cached: float = 0.0
    """The share of its input that a working prompt cache holds."""

    def usage(self, count: float) -> Usage:
        read = round(count * self.read)
        return Usage.of(read, round(count * self.written), None, round(self.cached * read))


def typical(probe: Probe[object], setup: Setup, first_batch: Sequence[Request]) -> Typical:
    requests = first_batch or [opening_request(setup)]
    thought = [o.output_tokens or 0 for o in setup.claimed.traffic.plain if o.thought]
    usual = [r.cap if r.cut_by_cap else min(r.cap / 2, probe.cost.usual_output) for r in requests]
    written = fmean(_recorded_output(probe, setup) or thought or usual)
    shape = setup.identity.shape
    efforts = (each.effort or (shape and shape.effort) or "" for each in requests)
    thinking = fmean(_THINKING_AT.get(effort, 0) for effort in efforts)
    read = fmean(map(_input_tokens, requests)) + setup.added_prompt
    cached = setup.added_cached if setup.added_prompt else probe.cost.cached
    return Typical(read, written + thinking * (not thought), cached)


def usual_requests(setup: Setup, plan: Counter[str]) -> dict[str, float]:
    """By probe, with the opening, and allowing for a test that stops before its plan's end."""
    early = _STOPS_AT if setup.baseline or setup.peers else 1
    return {
        name: planned * (early if BY_NAME[name].schedule.phase is Phase.IDENTITY else 1)
        for name, planned in (Counter([opening_request(setup).id.probe]) | plan).items()
    }


def forecast(job: Job) -> Forecast:
    most, options, price = job.budget.limit, job.options, job.price
    parts = job.usual_parts()
    wanted = (
        sum(count for count, _ in parts),
        sum(usage.input or 0 for _, usage in parts),
        sum(usage.output or 0 for _, usage in parts),
    )
    within = min(1, *(limit / max(amount, 1) for amount, limit in zip(wanted, most, strict=True)))
    money, allowed = job.usual_cost(), job.most_cost or math.inf
    within = min(within, allowed / money if money else 1)
    usual = Spend(*(round(within * amount) for amount in wanted))
    seconds = usual.requests * _SECONDS_TO_START + usual.output_tokens / _TOKENS_A_SECOND
    seconds /= min(options.concurrency, max(1, usual.requests))
    seconds = max(seconds, 60 * usual.requests / options.rpm if options.rpm else 0)
    cost = None
    if price:
        longest = price.tier(options.context_tokens or 0)
        at_most = replace(price, input=longest.input, output=longest.output, tiers=())
        dearest = min(most.cost(at_most), allowed)
        cost = Cost(min(within * money, dearest), dearest, price)
    return Forecast(usual, most, seconds, job.plan, cost, within < 1)


def together(parts: Sequence[Forecast], at_once: int) -> Forecast:
    """The sum has a cost only if every part has one."""
    usual = most = Spend()
    plan: dict[str, int] = {}
    for part in parts:
        usual, most = usual.plus(part.usual), most.plus(part.most)
        plan |= {name: plan.get(name, 0) + count for name, count in part.plan.items()}
    seconds = sum(part.seconds for part in parts) / max(1, min(at_once, len(parts)))
    costs = [part.cost for part in parts if part.cost]
    cost = None
    if costs and len(costs) == len(parts):
        cost = Cost(sum(c.usual for c in costs), sum(c.most for c in costs), costs[0].price)
    return Forecast(usual, most, seconds, plan, cost, any(part.cut_short for part in parts))
