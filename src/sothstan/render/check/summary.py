"""The words of each line of a result. `verdict/lines.py` gives its status."""

from __future__ import annotations

from statistics import median

from ...identity.standing import Reason
from ...probes import BY_NAME
from ...text import Text, join
from ...types import Area
from ...verdict.lines import Status
from ...verdict.report import Report, Verdict
from .. import money
from ..page import Line
from .account import account_of
from .comparison import compared


def faults(verdict: Verdict, area: Area) -> list[Text]:
    """The line's alarms and shortfalls."""
    return [each.text for each in verdict.findings if each.area is area and each.severity != "note"]


def _model(report: Report, verdict: Verdict) -> list[Text]:
    account, wrong = account_of(report, verdict), faults(verdict, Area.MODEL)
    # The alarm of a mix says all that the account does, and with figures.
    parts = wrong if wrong and verdict.reason is Reason.MIXED else [account.found, *wrong]
    for name, pair in verdict.cheaper.items():
        if not pair.closer_than_siblings:
            en, zh = compared(pair, report.thresholds)
            parts.append(Text(f"Beside the cheaper {name}: {en}", f"与更便宜的 {name} 相比：{zh}"))
    prices = account.substitute and money.of_swap(report.evidence.run.model, account.substitute)
    return [*parts, *([prices] if prices else [])]


def _listed(label: Text, subjects: list[Text]) -> list[Text]:
    en, zh = join(subjects, "; ", "；")
    return [Text(f"{label.en}: {en}.", f"{label.zh}：{zh}。")] if subjects else []


def examined(verdict: Verdict, area: Area) -> list[Text]:
    """The subjects that were checked, and have no sentence of their own."""
    own = (each for each in verdict.coverage(area) if each.status == "checked")
    return _listed(Text("Checked", "已查"), [BY_NAME[c.probe].about for c in own if not c.said])


def unexamined(verdict: Verdict, area: Area) -> list[Text]:
    own = (each for each in verdict.coverage(area) if each.why and not each.said)
    return _listed(Text("Not checked", "未查"), [BY_NAME[each.probe].about for each in own])


def _probed(verdict: Verdict, area: Area, status: Status) -> list[Text]:
    if wrong := faults(verdict, area):
        return wrong
    own = verdict.coverage(area)
    said = [each.said for each in sorted(own, key=lambda c: c.status != "unsettled") if each.said]
    if status is Status.NOT_CHECKED and not said:
        unrecorded = Text("this report does not record it", "这份报告没有记录")
        en, zh = next((each.why for each in own if each.why), unrecorded)
        return [Text(f"{en[:1].upper()}{en[1:]}.", f"{zh}。")]
    return [*examined(verdict, area), *said, *unexamined(verdict, area)]


def _seconds(milliseconds: float) -> str:
    return f"{max(milliseconds, 100) / 1000:.1f}"


def _speed(report: Report) -> list[Text]:
    *_, first, pace, at_once = report.service
    if at_once:
        wait = _seconds(first or 0)
        return [
            Text(
                f"Streams arrive all at once, after about {wait} s.",
                f"流式回复其实是一次性到达的，要等约 {wait} 秒。",
            )
        ]
    if first is not None:
        then = (
            Text(f", then {pace:.0f} tokens a second", f"，之后每秒 {pace:.0f} 个 token")
            if pace
            else Text("", "")
        )
        return [
            Text(
                f"First token in {_seconds(first)} s{then.en}.",
                f"首字 {_seconds(first)} 秒{then.zh}。",
            )
        ]
    waits = [e.latency_ms for e in report.evidence.observations if e.fault is None and e.status]
    usual = _seconds(median(waits or [0]))
    return [Text(f"A reply takes about {usual} s.", f"一般 {usual} 秒返回。")] if waits else []


def _service(report: Report, verdict: Verdict, status: Status) -> list[Text]:
    if status is Status.NOT_CHECKED:
        return [Text("No request was sent.", "没有发送请求。")]
    requests, failures = report.service[:2]
    count = Text("No failures.", "没有请求失败。")
    if failures:
        count = Text(
            f"{failures} of {requests} requests failed or needed a retry.",
            f"{requests} 次请求中有 {failures} 次失败或重试过。",
        )
    return [*faults(verdict, Area.SERVICE), count, *_speed(report)]


def _stopped(report: Report) -> Text:
    if answered := sum(each.fault is None for each in report.evidence.observations):
        return Text(
            f"The run stopped after {answered} replies.", f"收到 {answered} 条回复后中断了。"
        )
    return Text("No request was answered.", "没有一次请求得到回复。")


def _sentences(report: Report, area: Area, status: Status) -> list[Text]:
    verdict = report.verdict
    if verdict is None:
        return [_stopped(report)] if area is Area.SERVICE else []
    if area is Area.MODEL:
        return _model(report, verdict)
    return (
        _service(report, verdict, status)
        if area is Area.SERVICE
        else _probed(verdict, area, status)
    )


def summary(report: Report) -> list[Line]:
    """Empty for a comparison, which judges neither side."""
    statuses = ((Area(name), line.status) for name, line in report.lines.items())
    lines = [Line(area, status, _sentences(report, area, status)) for area, status in statuses]
    return [line for line in lines if report.verdict or line.area in (Area.MODEL, Area.SERVICE)]
