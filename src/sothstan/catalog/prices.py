"""What tokens cost, and vendors' list prices.

`tools/gen_prices.py` writes the list, credit and licence in it. No rate of exchange is assumed:
a sum is in the currency of the price that it comes from.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

from ..types import Usage
from .names import find_name

Currency = Literal["USD", "CNY"]
_SIGNS = {"USD": "$", "CNY": "¥"}


class Tier(NamedTuple):
    """The prices of a million tokens, for all of a request whose input is `above` so many."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


@dataclass(frozen=True)
class Price:
    input: float = 0.0
    output: float = 0.0
    """Each for a million tokens."""
    request: float = 0.0
    currency: Currency = "USD"
    listed: bool = False
    """Whether it is the vendor's list price, standing in for the relay's own."""
    cache_read: float | None = None
    cache_write: float | None = None
    """Where these two are `None`, such tokens cost as much as other input."""
    tiers: tuple[Tier, ...] = ()
    """For long prompts, in rising order."""

    @classmethod
    def of(cls, tiers: Sequence[Tier], listed: bool = False) -> Price:
        """The first tier is that of the shortest prompts."""
        first, *longer = tiers
        price = cls(first.input, first.output, listed=listed, tiers=tuple(longer))
        return replace(price, cache_read=first.cache_read, cache_write=first.cache_write)

    def tier(self, input_tokens: float = 0) -> Tier:
        """What a request with so much input pays."""
        read, write = (self.input if p is None else p for p in (self.cache_read, self.cache_write))
        reached = [tier for tier in self.tiers if input_tokens > tier.above]
        return reached[-1] if reached else Tier(0, self.input, self.output, read, write)

    def cost(self, usage: Usage, requests: float = 1) -> float:
        """Of so many like requests that have this usage in all. Every sum of money comes from here.

        Requests of very different lengths may fall in different tiers: price those one by one.
        """
        tier = self.tier((usage.input or 0) / max(1, requests))
        tokens = (
            (usage.fresh_input or 0) * tier.input
            + (usage.cache_reads or 0) * tier.cache_read
            + (usage.cache_writes or 0) * tier.cache_write
            + (usage.output or 0) * tier.output
        )
        return requests * self.request + tokens / 1e6

    def times(self, factor: float) -> Price:
        tiers = [Tier(t.above, *(factor * p for p in t[1:])) for t in (self.tier(), *self.tiers)]
        return replace(Price.of(tiers), request=factor * self.request, currency=self.currency)

    def with_cache_ratios_of(self, other: Price | None) -> Price:
        """The cache prices that this one leaves open bear to its input price as `other`'s do."""
        if not (other and other.input and self.input):
            return self
        like = other.times(self.input / other.input)
        return replace(
            self,
            cache_read=like.cache_read if self.cache_read is None else self.cache_read,
            cache_write=like.cache_write if self.cache_write is None else self.cache_write,
        )

    def show(self, amount: float) -> str:
        """In cents, or to two figures where that is finer."""
        places = max(2, min(6, 1 - math.floor(math.log10(amount)))) if amount > 0 else 2
        digits = re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{amount:,.{places}f}")
        return _SIGNS[self.currency] + digits


def multiple(times: float) -> str:
    """A multiple of a price, to the precision that sellers quote."""
    return f"{times:.2g}" if times < 1 else f"{round(times, 2 if times < 2 else 1):g}"


class PriceList(NamedTuple):
    source: str
    date: str
    prices: Mapping[str, Sequence[Tier]]


@cache
def price_list() -> PriceList:
    document = json.loads(files("sothstan.catalog").joinpath("prices.json").read_bytes())
    prices = {name: [Tier(*tier) for tier in tiers] for name, tiers in document["prices"].items()}
    return PriceList(document["source"], document["date"], prices)


@lru_cache(maxsize=256)
def list_price(model: str) -> Price | None:
    prices = price_list().prices
    name = find_name(model, prices)
    return None if name is None else Price.of(prices[name], listed=True)
