"""Money in words: a price, what a run spent, and what a swap or a coding session costs."""

from __future__ import annotations

import re

from ..catalog.prices import Price, list_price, multiple
from ..text import Text, join
from ..verdict.lines import Status
from ..verdict.report import BudgetRecord, Report
from ..verdict.session_cost import TURNS, Basis, Cause, SessionCost
from .words import NOTHING, plural, span

_CAUSES: dict[Cause, Text] = {
    "cache_misses": Text("the prompt cache misses", "提示词缓存不命中"),
    "no_cache_discount": Text("cache hits earn no discount", "命中缓存也不打折"),
    "counts": Text("extra tokens are billed", "多计了 token"),
    "rate": Text("the relay deducts more than its price", "实际扣费高于标价"),
}
_AT: dict[Basis, Text] = {
    "charged": Text("here", "在这里"),
    "quoted": Text("at your price", "按你给的价格"),
    "published": Text("at the relay's public price", "按中转的公开价格"),
    "list": Text("at list price", "按官方价"),
}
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


def of_swap(model: str, substitute: str) -> Text | None:
    ours, theirs = list_price(model), list_price(substitute)
    if not (ours and theirs):
        return None
    return Text(
        f"The list price of {model} is {quoted(ours).en}; of {substitute}, {_rates(theirs)}.",
        f"官方价：{model} {quoted(ours).zh}，{substitute} 是 {_rates(theirs)}。",
    )


def _beside(cost: SessionCost) -> Text:
    """What the advertised price suggests, if that is less, and the vendor's own cost."""
    parts = []
    if cost.advertised and cost.causes:
        fair = Price(currency=cost.currency).show(cost.advertised)
        parts.append(Text(f"it should be {fair}", f"本应是 {fair}"))
    if cost.vendor and (cost.basis != "list" or cost.causes):
        own = Price().show(cost.vendor)
        en, zh = f"the vendor charges {own}", f"官方是 {own}"
        if cost.currency == "USD":
            times = span(multiple(cost.low / cost.vendor), multiple(cost.high / cost.vendor), "到")
            en, zh = f"{times.en}x the vendor's {own}", f"是官方 {own} 的 {times.zh} 倍"
        parts.insert(0, Text(en, zh))
    en, zh = join(parts, "; ", "；")
    return Text(f" ({en})", f"（{zh}）") if parts else NOTHING


def _why(cost: SessionCost, cache: Status) -> Text:
    """What makes a session dear, or its cost a range."""
    why = NOTHING
    if cost.causes:
        en, zh = join((_CAUSES[cause] for cause in cost.causes), " and ", "，而且")
        why = Text(f", because {en}", f"，因为{zh}")
    if cost.low == cost.high or (cost.cache_measured and cost.causes != ("cache_misses",)):
        return why
    if cache is Status.NOT_CHECKED:
        return join([why, Text("; the prompt cache was not measured", "；提示词缓存没有测到")], "")
    hits = Text(
        ", depending on how often a long conversation hits the prompt cache",
        "，取决于长对话的提示词缓存命中率",
    )
    return hits if cost.cache_measured else join([why, hits], "")


def of_session(report: Report) -> Text | None:
    cost = report.verdict and report.verdict.session_cost
    if not (cost and report.verdict):
        return None
    if report.verdict.claim_mismatch and cost.basis == "list" and not cost.cache_measured:
        return None  # it would only be the list price of a model that is not served
    show = Price(currency=cost.currency).show
    money, at = span(show(cost.low), show(cost.high), "到"), _AT[cost.basis]
    en, zh = join([_beside(cost), _why(cost, report.lines.cache.status)], "")
    return Text(
        f"A {TURNS}-turn coding session costs about {money.en} {at.en}{en}.",
        f"一次 {TURNS} 轮的编程会话{at.zh}约需 {money.zh}{zh}。",
    )


def _failed(budget: BudgetRecord, by_design: bool) -> Text:
    """A failed attempt may or may not be billed, so it is told apart, at its most."""
    price, count, most = budget.price, budget.failed[0], budget.cost(*budget.failed)
    many = Text(plural(count, "attempt"), f"共 {count:,} 次")
    if budget.answered[0]:
        many = Text(plural(count, "more attempt"), f"另有 {count:,} 次")
    fate, billed = Text("failed or refused", "失败或被拒绝"), NOTHING
    if by_design:
        fate = Text("refused, as the test expects", "被拒绝，属于检测的正常步骤")
    if price and most and not (by_design and most < _SLIGHT * budget.cost(*budget.answered)):
        cost = price.show(most)
        billed = Text(f" (at most {cost} if billed)", f"（即使计费也不超过 {cost}）")
    return Text(f"{many.en} {fate.en}{billed.en}.", f"{many.zh}{fate.zh}{billed.zh}。")


def spent(budget: BudgetRecord, by_design: bool = False, deducted_more: bool = False) -> Text:
    """`by_design` says that every request which failed was meant to be refused."""
    requests, read, written = budget.answered
    en = f"{plural(requests, 'request')}, {read:,} input and {written:,} output tokens."
    zh = f"{requests:,} 次请求，{read:,} 个输入 token、{written:,} 个输出 token。"
    if price := budget.price:
        cost, at = price.show(budget.total), _AT["list" if price.listed else "quoted"]
        more = Text(", though more was deducted", "，但实际扣得更多") if deducted_more else NOTHING
        en, zh = f"About {cost} {at.en}{more.en}: {en}", f"{at.zh}约 {cost}{more.zh}：{zh}"
    failed = [_failed(budget, by_design)] if budget.failed[0] else []
    return join([Text(en, zh), *failed] if requests else failed)


def of_run(report: Report) -> Text:
    cost = report.verdict and report.verdict.session_cost
    by_design = not (report.error or report.service.failures)
    return spent(report.evidence.budget, by_design, bool(cost and "rate" in cost.causes))
