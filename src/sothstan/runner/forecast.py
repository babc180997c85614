"""What a job usually takes, worked out from its plan before anything is sent."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ..catalog.prices import Price
from ..http import Spend
from ..probes import BY_NAME, opening_request
from ..probes.probe import Phase, Probe, Setup
from ..types import Request
from .job import Job

_STOPS_AT = 0.65
"""The share of its planned questions after which a test that may stop early usually does."""
_TEMPLATE_TOKENS = 12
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


def _input_tokens(request: Request) -> float:
    """About four ASCII characters make a token, and so does one of any other kind."""
    text = "".join(map(str, (*request.turns, *request.tools, request.system or "")))
    plain = len(text.encode("ascii", "ignore"))
    return plain / 4 + len(text) - plain + _TEMPLATE_TOKENS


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


def _a_request(probe: Probe[object], setup: Setup) -> tuple[float, float]:
    """The input and output tokens of one of the probe's requests."""
    spare = replace(setup, rng=random.Random(0))  # so that the run's own draws stay as they are
    requests = next(probe.plan(spare, ()), None) or [opening_request(spare)]
    thought = [o.output_tokens or 0 for o in setup.claimed.traffic.plain if o.thought]
    usual = [r.cap if r.cut_by_cap else min(r.cap / 2, probe.cost.usual_output) for r in requests]
    written = _recorded_output(probe, setup) or thought or usual
    return fmean(map(_input_tokens, requests)), fmean(written)


def forecast(job: Job) -> Forecast:
    setup, most, options = job.setup, job.budget.limit, job.options
    requests = read = written = 0.0
    plan = Counter([opening_request(setup).id.probe]) | job.plan
    for name, planned in plan.items():
        probe = BY_NAME[name]
        stops_early = probe.schedule.phase is Phase.IDENTITY and bool(setup.baseline or setup.peers)
        count, each = planned * (_STOPS_AT if stops_early else 1), _a_request(probe, setup)
        requests += count
        read += count * each[0] + probe.cost.extra_input(setup) / 4
        written += count * each[1]
    wanted = requests, read, written
    within = min(1, *(limit / max(amount, 1) for amount, limit in zip(wanted, most, strict=True)))
    price, allowed = job.price, job.most_cost
    if price and allowed:
        within = min(within, allowed / (Spend(*map(round, wanted)).cost(price) or allowed))
    usual = Spend(*(round(within * amount) for amount in wanted))
    seconds = usual.requests * _SECONDS_TO_START + usual.output_tokens / _TOKENS_A_SECOND
    seconds /= min(options.concurrency, max(1, usual.requests))
    seconds = max(seconds, 60 * usual.requests / options.rpm if options.rpm else 0)
    cost = None
    if price:
        dearest = min(most.cost(price), allowed or float("inf"))
        cost = Cost(min(usual.cost(price), dearest), dearest, price)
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
