"""Money in words: a price, what a run spent, and what a swap or a markup costs."""

from __future__ import annotations

import re

from ..catalog.prices import Price, list_price
from ..text import Text, join
from ..types import Usage
from ..verdict import Verdict
from ..verdict.report import BudgetRecord, Report
from .alarms import raised

CODING_REQUEST = Usage(20_000, output=1_000)
"""An assumption: one turn of a coding agent, with its files and history."""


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


def of_markup(report: Report, verdict: Verdict) -> Text | None:
    price = report.evidence.budget.price or list_price(report.evidence.run.model)
    billed = CODING_REQUEST
    for each in raised(verdict):
        if each.alarm.billed:
            billed = each.alarm.billed(each.finding.figures, billed)
    if billed == CODING_REQUEST:
        return None
    if price and price.request:
        return Text(
            "You pay by the request, so this costs you nothing.", "你是按次付费的，所以不会多花钱。"
        )
    read, written = CODING_REQUEST.input, CODING_REQUEST.output
    request = Text(
        f"A typical coding request ({read:,} tokens in, {written:,} out)",
        f"一次典型的编程请求（输入 {read:,}、输出 {written:,} 个 token）",
    )
    if price is None or not price.cost(CODING_REQUEST):
        more = f"{sum(filter(None, billed)) - sum(filter(None, CODING_REQUEST)):,.0f}"
        return Text(f"{request.en} is billed {more} more.", f"{request.zh}会被多计 {more} 个。")
    fair, asked = price.cost(CODING_REQUEST), price.cost(billed)
    extra, share, at = price.show(asked - fair), f"{asked / fair - 1:.0%}", _at(price)
    return Text(
        f"{request.en} costs {extra} ({share}) more {at.en}.",
        f"{request.zh}{at.zh}要多花 {extra}（{share}）。",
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
        cost, at = price.show(budget.cost(*answered)), _at(price)
        parts = [Text(f"About {cost} {at.en}: {en}.", f"{at.zh}约 {cost}：{zh}。")]
    if count := failed[0]:
        more = Text(" more", "另有") if parts else Text(f" request{'s' * (count != 1)}", "共")
        most = Text("", "")
        if price and (cost := price.show(budget.cost(*failed))) != price.show(0):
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
