"""What a run may spend. Every attempt is charged the most it could cost before it is sent."""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..catalog.prices import Price
from ..errors import BudgetExceeded
from ..types import Usage

# Enough for a gateway's hidden prompt, and for thinking that cannot be turned off.
PROMPT_TOKENS_A_REQUEST = 3000
OUTPUT_TOKENS_A_REQUEST = 1000
REFUNDS_A_REQUEST = 2
_LEAST_REFUNDS = 40
_SLACK = 1e-9
"""For the rounding of sums of money."""


class Spend(NamedTuple):
    requests: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: Spend, times: int = 1) -> Spend:
        requests, read, written = other
        return Spend(self[0] + times * requests, self[1] + times * read, self[2] + times * written)

    def cost(self, price: Price) -> float:
        return price.cost(Usage.of(self.prompt_tokens, self.output_tokens), self.requests)

    @classmethod
    def default_for(cls, requests: int) -> Spend:
        return cls(requests, requests * PROMPT_TOKENS_A_REQUEST, requests * OUTPUT_TOKENS_A_REQUEST)


USUAL_OVERRUN = Spend(0, PROMPT_TOKENS_A_REQUEST, OUTPUT_TOKENS_A_REQUEST)
"""Requests go together only while each of them could cost this much more than it was charged."""


class Ceiling(NamedTuple):
    """One dimension of a budget."""

    flag: str
    most: float
    of: Callable[[Spend], float]
    of_usage: Callable[[Usage], float] | None = None
    """For a reply whose own usage says more than its totals, as cached tokens do of money."""

    @classmethod
    def on_money(cls, most: float, price: Price) -> Ceiling:
        return cls("--max-cost", most, lambda spend: spend.cost(price), price.cost)

    @property
    def setting(self) -> str:
        return f"{self.flag} {self.most:.12g}"

    def exceeded(self) -> BudgetExceeded:
        setting = self.setting
        return BudgetExceeded(
            f"The budget is spent ({setting}). Raise it to go further.",
            f"预算已用完（{setting}）。调高后才能继续。",
        )


class Budget:
    """Safe to share between threads and clients."""

    def __init__(self, limit: Spend, *more: Ceiling, cautious: bool = True) -> None:
        """A `cautious` budget has limits that the user chose, which may be tight. Requests then
        go alone until their cost is known."""
        self.limit, self.cautious = limit, cautious
        self.ceilings = [
            Ceiling("--max-requests", limit.requests, lambda spend: spend.requests),
            Ceiling("--max-prompt-tokens", limit.prompt_tokens, lambda spend: spend.prompt_tokens),
            Ceiling("--max-output-tokens", limit.output_tokens, lambda spend: spend.output_tokens),
            *more,
        ]
        self.used = Spend()
        self.failed = Spend()
        """The part of `used` that was charged for attempts that gave no reply."""
        self.refunded = 0
        """Attempts that were refused for their rate. They are no part of `used`."""
        # By ceiling, summed attempt by attempt: a price may depend on the size of each.
        self._charged: defaultdict[Ceiling, float] = defaultdict(float)
        self.of_replies: defaultdict[Ceiling, float] = defaultdict(float)
        self._replied = Spend()
        self._in_flight = 0
        self._changed = threading.Condition()

    @property
    def requests_left(self) -> int:
        """At what the replies so far have cost, whichever ceiling comes first."""
        return max(0, math.floor(self._requests_under(self.tightest)))

    @property
    def usual(self) -> Spend:
        """What a reply has cost on average."""
        replied = self._replied
        return Spend(1, *(math.ceil(each / max(1, replied.requests)) for each in replied[1:]))

    @property
    def tightest(self) -> Ceiling:
        return min(self.ceilings, key=self._requests_under)

    def _requests_under(self, ceiling: Ceiling) -> float:
        each = ceiling.of(self.usual)
        return (ceiling.most - self._charged[ceiling]) / each + _SLACK if each else math.inf

    @property
    def short_of_tokens(self) -> bool:
        """Whether the cost of the requests will end the run before their number does."""
        return self.tightest is not self.ceilings[0]

    def passed_by(self, *more: Spend) -> Ceiling | None:
        """The first ceiling that spending so much more would pass."""
        totals = ((c, self._charged[c] + sum(map(c.of, more))) for c in self.ceilings)
        return next((ceiling for ceiling, total in totals if total > ceiling.most + _SLACK), None)

    def charge(
        self, most: Callable[[], Spend], alone: Callable[[], bool], overrun: Spend = USUAL_OVERRUN
    ) -> Spend:
        """Charge one attempt, to be settled later, or raise `BudgetExceeded`.

        It waits for those under way while it must go `alone`, or while the budget could not bear
        an `overrun` of each. What they turn out to cost may change both answers, so both are asked
        again.
        """
        with self._changed:
            while self._in_flight and (
                alone() or self.passed_by(most(), *[overrun] * (self._in_flight + 1))
            ):
                self._changed.wait()
            charged = most()
            if ceiling := self.passed_by(charged):
                raise ceiling.exceeded()
            self.used = self.used.plus(charged)
            for each in self.ceilings:
                self._charged[each] += each.of(charged)
            self._in_flight += 1
            return charged

    def settle(
        self, charged: Spend, real: Spend, failed: bool = False, usage: Usage | None = None
    ) -> None:
        with self._changed:
            self.used = self.used.plus(charged, -1).plus(real)
            self.failed = self.failed.plus(real, failed)
            self._replied = self._replied.plus(real, not failed)
            for each in self.ceilings:
                amount = each.of_usage(usage) if each.of_usage and usage else each.of(real)
                self._charged[each] += amount - each.of(charged)
                self.of_replies[each] += 0 if failed else amount
            self._in_flight -= 1
            self._changed.notify_all()

    def refund(self, charged: Spend) -> None:
        """Settle an attempt that was refused for its rate. Past a limit it costs a request."""
        with self._changed:
            free = self.refunded < max(_LEAST_REFUNDS, REFUNDS_A_REQUEST * self.limit.requests)
            self.refunded += free
            self.settle(charged, Spend(0 if free else 1), failed=True)
