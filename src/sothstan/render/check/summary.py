"""The words of each line of a result. `verdict/lines.py` gives its status."""

from __future__ import annotations

from collections import Counter
from statistics import median

from ...identity.standing import Reason
from ...probes import BY_NAME
from ...text import Text, join
from ...types import Area
from ...verdict.lines import Status
from ...verdict.report import Report, Verdict
from .. import money
from ..page import Line
from ..words import NOTHING, capitalised, plural, with_stop
from .account import account_of
from .comparison import compared

_UNRECORDED = Text("this report does not record it", "这份报告没有记录")


def _model(report: Report, verdict: Verdict) -> list[Text]:
    account, wrong = account_of(report, verdict), [f.text for f in verdict.faults(Area.MODEL)]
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


def _examined(verdict: Verdict, area: Area, brief: bool) -> list[Text]:
    """The subjects that were checked and have no sentence of their own, or in `brief` how many."""
    own = [c for c in verdict.coverage(area) if c.status == "checked" and not c.said]
    if brief and own:
        return [Text(f"No fault in {plural(len(own), 'test')}.", f"查了 {len(own)} 项，没有问题。")]
    return _listed(Text("Checked", "已查"), [BY_NAME[each.probe].about for each in own])


def unexamined(verdict: Verdict, area: Area) -> list[Text]:
    own = (each for each in verdict.coverage(area) if each.why and not each.said)
    return _listed(Text("Not checked", "未查"), [BY_NAME[each.probe].about for each in own])


def _probed(verdict: Verdict, area: Area, status: Status, brief: bool) -> list[Text]:
    if wrong := verdict.faults(area):
        return [each.text for each in wrong]
    own = verdict.coverage(area)
    if status is Status.NOT_CHECKED and not any(each.said for each in own):
        # Of the line's reasons, the one that kept most of the whole run's probes out.
        reasons = Counter(each.why for each in verdict.probes)
        why = max((each.why for each in own if each.why), key=reasons.__getitem__, default=None)
        return [with_stop(capitalised(why or _UNRECORDED))]
    doubts = [each.said for each in own if each.said and each.status == "unsettled"]
    said = [each.said for each in own if each.said and each.status != "unsettled"]
    return [*doubts, *_examined(verdict, area, brief), *said, *unexamined(verdict, area)]


def _seconds(milliseconds: float) -> str:
    return f"{max(milliseconds, 100) / 1000:.1f}"


def _speed(report: Report) -> list[Text]:
    *_, first, pace, at_once = report.service
    wait, then = _seconds(first or 0), NOTHING
    if at_once:
        en = f"Streams arrive all at once, after about {wait} s."
        return [Text(en, f"流式回复其实是一次性到达的，要等约 {wait} 秒。")]
    if pace:
        then = Text(f", then {pace:.0f} tokens a second", f"，之后每秒 {pace:.0f} 个 token")
    if first is not None:
        return [Text(f"First token in {wait} s{then.en}.", f"首字 {wait} 秒{then.zh}。")]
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
    return [*(each.text for each in verdict.faults(Area.SERVICE)), count, *_speed(report)]


def _stopped(report: Report) -> Text:
    if answered := sum(each.fault is None for each in report.evidence.observations):
        return Text(
            f"The run stopped after {answered} replies.", f"收到 {answered} 条回复后中断了。"
        )
    return Text("No request was answered.", "没有一次请求得到回复。")


def summary(report: Report, brief: bool = False) -> list[Line]:
    """Empty for a comparison, which judges neither side. A failed run has two lines."""
    verdict, lines = report.verdict, []
    for name, (status, _) in report.lines.items():
        if (area := Area(name)) is Area.MODEL:
            lines.append(Line(area, status, _model(report, verdict) if verdict else []))
        elif area is Area.SERVICE:
            said = _service(report, verdict, status) if verdict else [_stopped(report)]
            lines.append(Line(area, status, said))
        elif verdict:
            lines.append(Line(area, status, _probed(verdict, area, status, brief)))
    return lines
