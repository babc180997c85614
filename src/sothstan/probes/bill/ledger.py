"""What the relay's own ledger deducted for the run. `runner/ledger.py` reads it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...catalog.names import find_name
from ...catalog.prices import Price, multiple
from ...text import Text, join
from ...types import Area, Figures, Finding, Threshold
from ..judgement import Alarm, Case, Judgement, Metering, Section, number
from ..probe import EVERY_DEPTH, Probe, Schedule
from .ledger_sums import FIT, TOLERANCE, Row, Sums, undiscounted

NAME = "ledger"
UNPUBLISHED_MARKUP = Threshold(
    "unpublished_markup",
    3,
    "Where a gateway can add a factor that it does not publish, `overcharged` needs this multiple",
)
LEAST_OVERCHARGED = Threshold(
    "least_overcharged", 2, "Requests that must be charged above the relay's rate for `overcharged`"
)
NO_DISCOUNT = Threshold(
    "no_cache_discount",
    0.9,
    "A cache read at this share of the input price or more earns no discount",
)


def _in_shown_currency(price: Price, sums: Sums) -> Price:
    yuan = sums.statement.yuan
    return replace(price.times(yuan), currency="CNY") if yuan else price


def _money(amount: float, sums: Sums) -> str:
    """As the relay's site shows it."""
    return _in_shown_currency(Price(), sums).show(amount * (sums.statement.yuan or 1))


def _due(row: Row, sums: Sums) -> tuple[float, bool] | None:
    """The most that the relay's own figures allow, and whether they hold every honest factor."""
    statement = sums.statement
    if row.due:
        return row.due, statement.dues_are_complete
    if rates := statement.logged or statement.published:
        due = max(row.at(price) for price in rates)
        # A log line with no due of its own was not charged by the ratios alone.
        complete = bool(statement.logged) and sums.rows is not sums.itemised
        return (due, complete) if due else None
    return None


def _overcharged(sums: Sums) -> list[Finding]:
    dues = [(row, *found) for row in sums.rows if (found := _due(row, sums))]
    excess = [
        (row, row.amount - sums.rounding(row) - due * (TOLERANCE if whole else UNPUBLISHED_MARKUP))
        for row, due, whole in dues
    ]
    over = sum(len(row.usages) for row, beyond in excess if beyond > 0)
    enough = over >= LEAST_OVERCHARGED
    if not (enough and sum(beyond for _, beyond in excess) > 0 and sums.other_use_ruled_out):
        return []
    charged, due = sum(row.amount for row, _, _ in dues), sum(due for _, due, _ in dues)
    count, times = sum(len(row.usages) for row, _, _ in dues), charged / due
    taken, fair = _money(charged, sums), _money(due, sums)
    text = Text(
        f"The relay deducted {taken} for {count} requests that come to {fair} at its own stated "
        f"rate: {multiple(times)} times as much.",
        f"{count} 次请求按中转自己标明的价格应为 {fair}，"
        f"实际却扣了 {taken}，是 {multiple(times)} 倍。",
    )
    return [Finding("overcharged", "alarm", text, {"factor": round(times, 3), "requests": count})]


def _no_discount(sums: Sums) -> list[Finding]:
    fit, promised = sums.fit, sums.quoted or sums.listed
    if fit is None or promised is None or fit.error > FIT:
        return []
    rates, fair = fit.price.tier(), promised.tier()
    if fair.cache_read >= NO_DISCOUNT * fair.input or not rates.input:
        return []
    # Only charges that the discount would have changed can show that it is missing.
    discounted = replace(fit.price, cache_read=None).with_cache_ratios_of(promised)
    shown = any(row.at(fit.price) > TOLERANCE * row.at(discounted) for row in sums.rows)
    if rates.cache_read < NO_DISCOUNT * rates.input or not shown or len(sums.rows) < 2:
        return []
    share = f"{fair.cache_read / fair.input:.0%}"
    text = Text(
        f"Tokens read from the cache were charged as fresh input, not at {share} of its price.",
        f"命中缓存的 token 仍按普通输入计费，而不是按输入价的 {share}。",
    )
    return [Finding("cache_not_discounted", "shortfall", text)]


def _above_price(sums: Sums, discount_missing: bool) -> list[Finding]:
    """Against the buyer's price, or else the dearest that the relay lets a buyer expect."""
    prices = [sums.quoted] if sums.quoted else sums.advertised
    by_call = bool(sums.fit and sums.fit.price.request)
    prices = [
        undiscounted(p) if discount_missing else p for p in prices if p.request or not by_call
    ]
    if not (prices and all(map(sums.exceed, prices))):
        return []
    times = min(map(sums.times, prices))
    whose = Text("the price that you gave", "你给出的价格")
    why = Text("That price may be out of date.", "这个价格可能已经过时。")
    if not sums.quoted:
        whose = Text("what the relay's public price comes to", "中转公开价格")
        why = Text(
            "Your key may have its own rate, or more tokens were billed than the replies show.",
            "你的密钥可能另有倍率，也可能计费的 token 比回复里显示的多。",
        )
    text = Text(
        f"The relay deducted {multiple(times)} times {whose.en}. {why.en}",
        f"实际扣费是{whose.zh}的 {multiple(times)} 倍。{why.zh}",
    )
    return [Finding("above_price", "shortfall", text, {"factor": round(times, 3)})]


def _failures_charged(sums: Sums) -> list[Finding]:
    kept = sums.kept_for_failures()
    if kept is None:
        return []
    count, money = kept.requests, _money(kept.amount, sums)
    doubt = Text(", unless that was other use of the key", "（除非这是该密钥上别的请求产生的）")
    doubt = Text("", "") if kept.tied else doubt
    text = Text(
        f"The relay kept {money} for {count} request{'s' * (count != 1)} that failed{doubt.en}.",
        f"有 {count} 次请求失败了，中转仍扣了 {money}{doubt.zh}。",
    )
    return [Finding("failures_charged", "shortfall", text, {"requests": count})]


def _other_upstream(names: Sequence[str], case: Case) -> list[Finding]:
    ours = [case.run.model, case.run.request_model]
    others = [name for name in names if not find_name(name, ours)]
    listed = ", ".join(others)
    text = Text(
        f"The relay's own log says that it sent our requests on to {listed}.",
        f"中转自己的日志显示，请求被转给了 {listed}。",
    )
    return [Finding("upstream_model", "note", text, {"models": others})] if others else []


def _unread(case: Case, why: Text) -> Judgement:
    """The buyer can still hold the sum to the relay's site."""
    price, traffic = case.price, case.endpoint.traffic
    if not traffic.counted:
        return Judgement(unchecked=why)
    end = Text(".", "。")
    if price and (total := sum(price.cost(each.usage) for each in traffic.replies)):
        money = price.show(total)
        rate = Text(" times its multiplier", " 乘以它的倍率") if price.listed else Text("", "")
        end = Text(
            f": the relay's site should show about {money}{rate.en}.",
            f"：中转网站上的消费应约为 {money}{rate.zh}。",
        )
    said = Text(
        "Only the counts were checked, not the deductions", "只核对了 token 数，没有核对扣费"
    )
    return Judgement(unchecked=why, said=join([said, end], ""))


def _in_doubt(sums: Sums, case: Case) -> Judgement:
    """Of a total that could not be tied to our requests."""
    if sums.statement.shared:
        return _unread(case, Text("the key was in other use", "密钥同时还有别的请求在用"))
    if not sums.run.deducted:
        return _unread(case, Text("its ledger showed no charge in time", "账上没有及时出现扣费"))
    price = sums.quoted or max(sums.advertised, key=lambda p: p.input, default=sums.listed)
    price = sums.fit.price if sums.fit else price
    due = sums.whole_run.at(price) if price else 0.0
    taken, fair = _money(sums.run.deducted, sums), _money(due, sums)
    beside = Text(f", and our requests come to {fair}", f"，而我们的请求应为 {fair}")
    beside = beside if due else Text("", "")
    said = Text(
        f"The key was charged {taken} during the check{beside.en}. That may hold other use of "
        "the key, or lack late charges.",
        f"检测期间这个密钥被扣了 {taken}{beside.zh}。其中可能含有别的请求，也可能还有扣费没入账。",
    )
    least = sums.run.deducted - sums.rounding(sums.whole_run)
    why = Text("the charges could not be tied to our requests", "无法确认扣费是否都来自我们的请求")
    return Judgement(unchecked=why, unsettled=0 < TOLERANCE * due < least, said=said)


def _summary(figures: Figures) -> Text:
    shown = Price(currency="CNY" if figures.get("currency") == "CNY" else "USD").show
    taken, count = shown(number(figures, "charged")), round(number(figures, "requests"))
    rate = Text("", "")
    if each := number(figures, "per_request"):
        rate = Text(f", {shown(each)} each", f"，每次 {shown(each)}")
    elif times := number(figures, "list_multiple"):
        rate = Text(f", {multiple(times)}x the list price", f"，是官方价的 {multiple(times)} 倍")
    return Text(
        f"The relay's ledger shows {taken} for {count} of our requests{rate.en}.",
        f"中转的账上，我们的 {count} 次请求扣了 {taken}{rate.zh}。",
    )


def _section(sums: Sums) -> Figures:
    yuan, by_call = sums.statement.yuan, sums.fit.price.request if sums.fit else 0
    times = sums.times(sums.listed) if sums.listed and not by_call else 0
    return {
        "gateway": sums.statement.gateway,
        "currency": "CNY" if yuan else "USD",
        "requests": sum(len(row.usages) for row in sums.rows),
        "charged": round(sum(row.amount for row in sums.rows) * (yuan or 1), 8),
        "list_multiple": round(times, 4) or None,
        "per_request": round(by_call * (yuan or 1), 8) or None,
    }


def _metering(sums: Sums, case: Case) -> Metering:
    """In yuan if the buyer's price is, and the site shows them."""
    charged = sums.fit.price if sums.fit else None
    advertised = sums.quoted
    if not advertised and sums.advertised and (charged or len(sums.advertised) == 1):
        advertised = min(sums.advertised, key=lambda price: abs(sums.times(price) - 1))
    if case.price and case.price.currency == "CNY":
        if not (charged or sums.quoted):
            return Metering()
        charged, advertised = (p and _in_shown_currency(p, sums) for p in (charged, advertised))
    return Metering(charged=charged, advertised=advertised)


def _judge(nothing: None, case: Case) -> Judgement:
    if case.statement is None:
        return _unread(case, Text("no ledger of the relay's was read", "没有读到中转的扣费记录"))
    sums = Sums(case.statement, case.run.model, case.price)
    findings = [*_failures_charged(sums), *_other_upstream(case.statement.upstream, case)]
    if not sums.rows:
        return _in_doubt(sums, case)._replace(findings=findings, metering=_metering(sums, case))
    no_discount = _no_discount(sums)
    findings += (_overcharged(sums) or _above_price(sums, bool(no_discount))) + no_discount
    if case.price and not (case.price.listed or sums.quoted):
        text = Text(
            "Your price is in yuan and the relay's ledger in dollars, so they were not compared.",
            "你给出的价格以人民币计，中转的账以美元计，因此没有比较两者。",
        )
        findings.append(Finding("price_not_compared", "note", text))
    section = _section(sums)
    doubt = Judgement() if sums.total_is_ours else _in_doubt(sums, case)
    said = [
        _summary(section),
        *(each.text for each in findings if each.kind == "upstream_model"),
        *([doubt.said] if doubt.said and doubt.unsettled else []),
    ]
    metering = _metering(sums, case)
    return Judgement(
        findings, unsettled=doubt.unsettled, said=join(said), section=section, metering=metering
    )


def _times_gist(en: str, zh: str) -> Callable[[Figures], Text]:
    def gist(figures: Figures) -> Text:
        times = multiple(number(figures, "factor"))
        return Text(f"it deducts {times} times {en}", f"实际扣费是{zh}的 {times} 倍")

    return gist


_ASK = Text(
    "Compare this with the usage log on the relay's site, and ask the seller for the difference.",
    "请对照中转网站上的使用记录，要求卖家退还差额。",
)
PROBE = Probe(
    NAME,
    Text("what was deducted", "实际扣费"),
    Area.BILL,
    _judge,
    schedule=Schedule(
        priority=1000, depths=EVERY_DEPTH, needs=(), reads_others=True, after_swap=True
    ),
    alarms=(
        Alarm("overcharged", _times_gist("its own stated rate", "它自己标价"), _ASK),
        Alarm(
            "above_price",
            _times_gist("the price", "标价"),
            Text("Ask the seller what rate your key has.", "请向卖家确认你的密钥的实际倍率。"),
        ),
        Alarm("failures_charged", Text("failed requests cost money", "失败的请求也扣费"), _ASK),
        Alarm(
            "cache_not_discounted",
            Text("cache hits earn no discount", "命中缓存也不打折"),
            Text(
                "Ask the seller to set a cache price. Until then, long sessions cost far more.",
                "请卖家设置缓存价格。在那之前，长会话在这里会贵很多。",
            ),
        ),
    ),
    section=Section(
        NAME, lambda figures, baselines: (Text("Ledger", "扣费记录"), _summary(figures))
    ),
)
