"""One line each for the model, the bill, tampering and the service."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from ..identity.standing import Reason
from ..probes import BY_NAME
from ..text import Text, join
from ..types import Area, Observation
from ..verdict import Verdict
from ..verdict.report import Report
from . import money
from .account import account_of
from .comparison import compared
from .page import Line, Status

_POOR_SERVICE = 0.1
"""The share of requests that may fail or need a retry. It never bears on the verdict."""
_REFUSALS = (None, "rejected", "filtered", "budget")
"""Some requests are meant to be refused, a filter is no outage, and the budget is ours."""
_NOTHING = Text("", "")


def _alarms(verdict: Verdict, area: Area) -> list[Text]:
    return [each.text for each in verdict.alarms if each.area is area]


def _model(report: Report, verdict: Verdict) -> Line:
    account, alarms = account_of(report, verdict), _alarms(verdict, Area.MODEL)
    status: Status = "passed" if account.holds else "unsettled"
    if alarms or verdict.claim_mismatch:
        status = "failed"
    elif verdict.reason is Reason.NO_BASELINE and not (verdict.cheaper or verdict.identity):
        status = "not_checked"
    # The alarm of a mix says all that the account does, and with figures.
    parts = alarms if alarms and verdict.reason is Reason.MIXED else [account.found, *alarms]
    for name, pair in verdict.cheaper.items():
        if not pair.closer_than_siblings:
            en, zh = compared(pair, report.thresholds)
            parts.append(Text(f"Beside the cheaper {name}: {en}", f"与更便宜的 {name} 相比：{zh}"))
    prices = account.substitute and money.of_swap(report.evidence.run.model, account.substitute)
    return Line(Area.MODEL, status, join([*parts, *([prices] if prices else [])]))


def _side(report: Report, verdict: Verdict, area: Area) -> Line:
    if alarms := _alarms(verdict, area):
        cost = money.of_markup(report, verdict) if area is Area.BILL else None
        return Line(area, "failed", join([*alarms, *([cost] if cost else [])]))
    own = [(BY_NAME[c.probe], c) for c in verdict.probes if c.probe in BY_NAME]
    own = [(probe, coverage) for probe, coverage in own if probe.area is area]
    if checked := [probe.about for probe, coverage in own if coverage.status == "checked"]:
        en, zh = join(checked, "; ", "；")
        parts = [Text(f"Checked: {en}.", f"已查：{zh}。")]
        if missed := [
            probe.about for probe, each in own if each.status in ("stood_down", "failed")
        ]:
            en, zh = join(missed, "; ", "；")
            parts.append(Text(f"Could not check: {en}.", f"没能检查：{zh}。"))
        return Line(area, "passed", join(parts))
    unrecorded = Text("this report does not record it", "这份报告没有记录")
    en, zh = next((coverage.why for _, coverage in own if coverage.why), unrecorded)
    return Line(area, "not_checked", Text(f"{en[:1].upper()}{en[1:]}.", f"{zh}。"))


def _seconds(milliseconds: float) -> str:
    return f"{max(milliseconds, 100) / 1000:.1f}"


def troubled(observations: Sequence[Observation]) -> int:
    """How many requests failed, or needed a retry, though they were meant to succeed."""
    failed = (each.fault not in _REFUSALS and not each.sha256 for each in observations)
    return sum(lost or each.retries > 0 for lost, each in zip(failed, observations, strict=True))


def _service(observations: Sequence[Observation], alarms: Sequence[Text]) -> Line:
    own = [each for each in observations if each.id.peer is None]
    waits, lost = [each.latency_ms for each in own if each.fault is None], troubled(own)
    if not lost and not any(each.status for each in own):
        return Line(Area.SERVICE, "not_checked", Text("No request was sent.", "没有发送请求。"))
    parts = [*alarms, Text("No failures.", "没有请求失败。")]
    if lost:
        parts[-1] = Text(
            f"{lost} of {len(own)} requests failed or needed a retry.",
            f"{len(own)} 次请求中有 {lost} 次失败或重试过。",
        )
    if waits:
        usual, worst = _seconds(median(waits)), _seconds(max(waits))
        parts.append(
            Text(
                f"A reply takes about {usual} s, at worst {worst} s.",
                f"一般 {usual} 秒返回，最慢 {worst} 秒。",
            )
        )
    poor = alarms or lost > _POOR_SERVICE * len(own)
    return Line(Area.SERVICE, "failed" if poor else "passed", join(parts))


def _after_failure(report: Report, kind: str) -> list[Line]:
    answered = sum(each.fault is None for each in report.evidence.observations)
    stopped = Text("No request was answered.", "没有一次请求得到回复。")
    if answered:
        stopped = Text(
            f"The run stopped after {answered} replies.", f"收到 {answered} 条回复后中断了。"
        )
    ours = kind in ("budget", "interrupted")
    service = Line(Area.SERVICE, "not_checked" if ours else "failed", stopped)
    return [
        *(Line(area, "not_checked", _NOTHING) for area in (Area.MODEL, Area.BILL, Area.TAMPERING)),
        service,
    ]


def summary(report: Report) -> list[Line]:
    """Empty for a comparison, which judges neither side."""
    verdict = report.verdict
    if verdict is None:
        return _after_failure(report, report.error.kind) if report.error else []
    return [
        _model(report, verdict),
        _side(report, verdict, Area.BILL),
        _side(report, verdict, Area.TAMPERING),
        _service(report.evidence.observations, _alarms(verdict, Area.SERVICE)),
    ]
