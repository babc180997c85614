"""Money in words: a price, what a run spent, and what a swap or a coding session costs."""

from __future__ import annotations

import re

from ..catalog.prices import Price, list_price, multiple
from ..text import Text, join
from ..verdict.report import BudgetRecord, Report
from ..verdict.session_cost import TURNS, Cause, SessionCost

_CAUSES: dict[Cause, Text] = {
    "cache_misses": Text("the prompt cache misses", "提示词缓存不命中"),
    "no_cache_discount": Text("cache hits earn no discount", "命中缓存也不打折"),
    "counts": Text("extra tokens are billed", "多计了 token"),
    "rate": Text("the relay deducts more than its price", "实际扣费高于标价"),
}
_NOTHING = Text("", "")
_SLIGHT = 0.01
"""Of a run's cost. The money for requests that are meant to be refused is not told below this."""


def _rates(price: Price) -> str:
    sides = (price.input, price.output)
    return "/".join(re.sub(r"\.00$", "", price.show(each)) for each in sides)


def quoted(price: Price) -> Text:
    if price.request:
        each = price.show(price.request)
        return Text(f"{each} a request", f"每次请求 {each}")
    rates = _rates(price)
    return Text(f"{rates} a million input/output tokens", f"每百万输入/输出 token {rates}")


def _at(price: Price) -> Text:
    return (
        Text("at list price", "按官方价") if price.listed else Text("at your price", "按你给的价格")
    )


def of_swap(model: str, substitute: str) -> Text | None:
    ours, theirs = list_price(model), list_price(substitute)
    if not (ours and theirs):
        return None
    return Text(
        f"The list price of {model} is {quoted(ours).en}; of {substitute}, {_rates(theirs)}.",
        f"官方价：{model} {quoted(ours).zh}，{substitute} 是 {_rates(theirs)}。",
    )


def _span(low: str, high: str) -> Text:
    return Text(low, low) if low == high else Text(f"{low} to {high}", f"{low} 到 {high}")


def _beside(cost: SessionCost) -> Text:
    """What the advertised price suggests, if that is less, and the vendor's own cost."""
    parts = []
    if cost.advertised and cost.causes:
        fair = Price(currency=cost.currency).show(cost.advertised)
        parts.append(Text(f"its price suggests {fair}", f"按标价应为 {fair}"))
    if cost.vendor and (cost.basis != "list" or cost.causes):
        own = Price().show(cost.vendor)
        en, zh = f"the vendor charges {own}", f"官方是 {own}"
        if cost.currency == "USD":
            times = _span(*(multiple(each / cost.vendor) for each in (cost.low, cost.high)))
            en, zh = f"{times.en}x the vendor's {own}", f"是官方 {own} 的 {times.zh} 倍"
        parts.insert(0, Text(en, zh))
    en, zh = join(parts, "; ", "；")
    return Text(f" ({en})", f"（{zh}）") if parts else _NOTHING


def of_session(report: Report) -> Text | None:
    cost = report.verdict and report.verdict.session_cost
    if not (cost and report.verdict):
        return None
    if report.verdict.claim_mismatch and cost.basis == "list" and not cost.cache_measured:
        return None  # it would only be the list price of a model that is not served
    show = Price(currency=cost.currency).show
    money, beside = _span(show(cost.low), show(cost.high)), _beside(cost)
    at = {
        "charged": Text("here", "在这里"),
        "quoted": Text("at your price", "按你给的价格"),
        "published": Text("at the relay's public price", "按中转的公开价格"),
        "list": Text("at list price", "按官方价"),
    }[cost.basis]
    why = _NOTHING
    if cost.causes:
        en, zh = join((_CAUSES[cause] for cause in cost.causes), " and ", "，而且")
        why = Text(f", because {en}", f"，因为{zh}")
        if cost.low != cost.high and cost.causes == ("cache_misses",):
            why = Text(", by how often the prompt cache misses", "，取决于提示词缓存的命中率")
    if not cost.cache_measured and cost.low != cost.high:
        why = join([why, Text("; the prompt cache was not measured", "；提示词缓存没有测到")], "")
    return Text(
        f"A {TURNS}-turn coding session costs about {money.en} {at.en}{beside.en}{why.en}.",
        f"一次 {TURNS} 轮的编程会话{at.zh}约需 {money.zh}{beside.zh}{why.zh}。",
    )


def tokens(requests: int, read: int, written: int) -> Text:
    return Text(
        f"{requests:,} request{'s' * (requests != 1)}, "
        f"{read:,} input and {written:,} output tokens",
        f"{requests:,} 次请求，{read:,} 个输入 token、{written:,} 个输出 token",
    )


def spent(budget: BudgetRecord, by_design: bool = False) -> Text:
    """A failed request may or may not be billed, so it is told apart, at its most."""
    price, failed = budget.price, budget.failed
    answered = budget.answered
    en, zh = tokens(*answered)
    parts = [Text(f"{en}.", f"{zh}。")] if answered[0] else []
    if price and parts:
        total = budget.cost(*answered) if budget.spent is None else budget.spent
        cost, at = price.show(total), _at(price)
        parts = [Text(f"About {cost} {at.en}: {en}.", f"{at.zh}约 {cost}：{zh}。")]
    if count := failed[0]:
        more = Text(" more", "另有") if parts else Text(f" request{'s' * (count != 1)}", "共")
        most = Text("", "")
        slight = by_design and budget.cost(*failed) < _SLIGHT * budget.cost(*answered)
        if price and not slight and (cost := price.show(budget.cost(*failed))) != price.show(0):
            most = Text(f" (at most {cost} if billed)", f"（即使计费也不超过 {cost}）")
        fate = Text("failed or refused", "失败或被拒绝")
        if by_design:
            fate = Text("refused, as the test expects", "被拒绝，属于检测的正常步骤")
        parts.append(
            Text(
                f"{count:,}{more.en} {fate.en}{most.en}.",
                f"{more.zh} {count:,} 次{fate.zh}{most.zh}。",
            )
        )
    return join(parts)
