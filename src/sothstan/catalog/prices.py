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
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Price:
    input: float = 0.0
    output: float = 0.0
    """Each for a million tokens."""
    request: float = 0.0
    currency: Currency = "USD"
    listed: bool = False
    """Whether it is the vendor's list price, standing in for the relay's own."""

    def cost(self, usage: Usage, requests: float = 1) -> float:
        """Of so many requests that have this usage in all. Every sum of money comes from here."""
        tokens = (usage.input or 0) * self.input + (usage.output or 0) * self.output
        return requests * self.request + tokens / 1e6

    def show(self, amount: float) -> str:
        """In cents, or to two figures where that is finer."""
        places = max(2, min(6, 1 - math.floor(math.log10(amount)))) if amount > 0 else 2
        digits = re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{amount:,.{places}f}")
        return _SIGNS[self.currency] + digits


class PriceList(NamedTuple):
    source: str
    date: str
    prices: Mapping[str, Sequence[float]]


@cache
def price_list() -> PriceList:
    document = json.loads(files("sothstan.catalog").joinpath("prices.json").read_bytes())
    return PriceList(document["source"], document["date"], document["prices"])


@lru_cache(maxsize=256)
def list_price(model: str) -> Price | None:
    prices = price_list().prices
    name = find_name(model, prices)
    return None if name is None else Price(prices[name][0], prices[name][1], listed=True)


def _without_currency(typed: str) -> tuple[str, list[Currency]]:
    text = unicodedata.normalize("NFKC", typed).casefold()
    named = []
    for currency, spellings in _SPELLINGS.items():
        text, count = re.subn(spellings, "", text)
        named += [currency] * bool(count)
    return text.strip(), named


def _unreadable() -> UsageError:
    return UsageError(
        "--price takes 3/15 (a million input/output tokens), 0.3x (times the list price) or "
        "0.02/request, all above 0. Add cny for yuan. Leave out $, which a shell would eat.",
        "--price 的写法：3/15（每百万输入/输出 token）、0.3x（官方价的倍率）或 0.02/次，"
        "数值须大于 0。人民币在后面加“元”或 cny。不要写 $，它会被终端吞掉。",
    )


def price_for(models: Sequence[str], quote: str | None = None) -> Price | None:
    """What a run on these models is charged at: the relay's `quote`, or the dearest list price."""
    known = [price for model in models if (price := list_price(model))]
    listed = None
    if len(known) == len(models):
        listed = Price(max(p.input for p in known), max(p.output for p in known), listed=True)
    if quote is None:
        return listed
    text, named = _without_currency(quote)
    if len(named) > 1 or not all(map(float, re.findall(_NUMBER, text))):
        raise _unreadable()
    currency = named[0] if named else "USD"
    if found := re.fullmatch(rf"{_NUMBER} */ *{_NUMBER}", text):
        return Price(float(found[1]), float(found[2]), currency=currency)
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
    times = float(found[1] or found[2])
    return Price(times * listed.input, times * listed.output, currency=currency)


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
