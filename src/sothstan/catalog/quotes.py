"""Prices and limits as users type them: `--price`, an audit's `price` cell and `--max-cost`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import UsageError
from .prices import Currency, Price, Tier, list_price

_SPELLINGS: dict[Currency, str] = {
    "USD": r"us\$|\$|usd|dollars?|美元|美金|刀",
    "CNY": r"¥|cny|rmb|yuan|人民币|元|块",
}
_NUMBER = r"(\d{1,6}(?:\.\d{1,9})?|\.\d{1,9})"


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
