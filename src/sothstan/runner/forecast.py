"""What a job usually takes, worked out from its plan before anything is sent."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..catalog.prices import Price
from ..http import Spend
from .job import Job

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


def forecast(job: Job) -> Forecast:
    most, options, price = job.budget.limit, job.options, job.price
    parts = job.estimates.usual_parts(job.plan)
    wanted = (
        sum(count for count, _ in parts),
        sum(usage.input or 0 for _, usage in parts),
        sum(usage.output or 0 for _, usage in parts),
    )
    within = min(1, *(limit / max(amount, 1) for amount, limit in zip(wanted, most, strict=True)))
    money = job.estimates.usual_cost(job.plan, price) if price else 0.0
    allowed = job.most_cost or math.inf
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
