"""Money: vendors' list prices, and a relay's own as relays quote them.

`tools/gen_prices.py` writes the list, credit and licence in it. No rate of exchange is assumed:
a sum is in the currency of the price that it comes from.
"""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

from ..errors import UsageError
from ..types import Usage
from .names import find_name

Currency = Literal["USD", "CNY"]
_SIGNS = {"USD": "$", "CNY": "¥"}
_SPELLINGS: dict[Currency, str] = {
    "USD": r"us\$|\$|usd|dollars?|美元|美金|刀",
    "CNY": r"¥|cny|rmb|yuan|人民币|元|块",
}
_NUMBER = r"(\d{1,6}(?:\.\d{1,9})?|\.\d{1,9})"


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


def _dearest(prices: Sequence[Price]) -> Price:
    tiers = []
    for above in sorted({0, *(tier.above for price in prices for tier in price.tiers)}):
        columns = zip(*(price.tier(above + 1)[1:] for price in prices), strict=True)
        tiers.append(Tier(above, *map(max, columns)))
    return Price.of(tiers, listed=True)


def _without_currency(typed: str) -> tuple[str, list[Currency]]:
    text = unicodedata.normalize("NFKC", typed).casefold()
    named = []
    for currency, spellings in _SPELLINGS.items():
        text, count = re.subn(spellings, "", text)
        named += [currency] * bool(count)
    return text.strip(), named


def _unreadable() -> UsageError:
    return UsageError(
        "--price takes 3/15 (a million input/output tokens), 3/15/0.3/3.75 (with cache reads and "
        "writes), 0.3x (times the list price) or 0.02/request, all above 0. Add cny for yuan. "
        "Leave out $, which a shell would eat.",
        "--price 的写法：3/15（每百万输入/输出 token）、3/15/0.3/3.75（再加缓存读取/写入）、"
        "0.3x（官方价的倍率）或 0.02/次，数值须大于 0。人民币在后面加“元”或 cny。"
        "不要写 $，它会被终端吞掉。",
    )


def price_for(models: Sequence[str], quote: str | None = None) -> Price | None:
    """What a run on these models is charged at: the relay's `quote`, or the dearest list price."""
    known = [price for model in models if (price := list_price(model))]
    listed = _dearest(known) if len(known) == len(models) else None
    if quote is None:
        return listed
    text, named = _without_currency(quote)
    if len(named) > 1 or not all(map(float, re.findall(_NUMBER, text))):
        raise _unreadable()
    currency = named[0] if named else "USD"
    if re.fullmatch(rf"{_NUMBER}( */ *{_NUMBER}){{1,3}}", text):
        read, written, *cached = map(float, text.split("/"))
        reads, writes, *_ = *cached, None, None
        price = Price(read, written, currency=currency, cache_read=reads, cache_write=writes)
        if (reads or 0) > read:  # the two cache prices are the wrong way round
            raise _unreadable()
        return price.with_cache_ratios_of(listed)
    if found := re.fullmatch(rf"{_NUMBER} *(/|per|每|一) *(request|req|call|次)", text):
        return Price(request=float(found[1]), currency=currency)
    if not (found := re.fullmatch(rf"[x×] *{_NUMBER}|{_NUMBER} *(?:[x×]|倍率?)", text)):
        raise _unreadable()
    if listed is None:
        model = next(model for model in models if not list_price(model))
        raise UsageError(
            f"No list price of {model} is known to multiply. Give --price as 3/15, for a million "
            "input/output tokens.",
            f"不知道 {model} 的官方价，无法按倍率计算。"
            "请把 --price 写成 3/15 的形式（每百万输入/输出 token）。",
        )
    return replace(listed.times(float(found[1] or found[2])), currency=currency)


def price_in_cell(model: str, cell: str) -> Price | None:
    """An audit's `price` cell, read as `--price` is. `None` if it is no price for this model."""
    with suppress(UsageError):
        return price_for([model], cell)
    return None


def most_cost(typed: str | float, price: Price | None) -> float:
    """What `--max-cost` allows, in the currency of `price`."""
    text, named = _without_currency(typed if isinstance(typed, str) else f"{typed:.9f}")
    if not (re.fullmatch(_NUMBER, text) and float(text)):
        raise UsageError(
            "--max-cost takes a sum above 0, such as 0.5. Leave out $, which a shell would eat.",
            "--max-cost 须是大于 0 的金额，如 0.5。不要写 $，它会被终端吞掉。",
        )
    if price is None:
        raise UsageError(
            "--max-cost needs a price, and no list price is known for this run's models. "
            "Give the relay's with --price.",
            "--max-cost 需要知道价格，而这次用到的模型没有已知的官方价。"
            "请用 --price 给出中转的价格。",
        )
    if any(currency != price.currency for currency in named):
        raise UsageError(
            f"The price is in {price.currency}, and --max-cost is not. "
            "Give the relay's price in the same currency with --price.",
            f"价格的币种是 {price.currency}，与 --max-cost 不同。"
            "请用 --price 按同一币种给出中转的价格。",
        )
    return float(text)
