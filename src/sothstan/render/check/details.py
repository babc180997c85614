"""The particulars of a report, for those who check it: probes, statistics and digests."""

from __future__ import annotations

from collections.abc import Sequence

from ...identity.standing import Reason
from ...probes import BY_NAME, PROBES
from ...text import Text, join
from ...verdict.lines import Status
from ...verdict.report import Report, Verdict
from .. import money
from ..page import Fact, Facts, Table, Words
from ..words import CHAIN, COST, MODEL, NOTE, STATUSES, plural
from . import list_evidence
from .comparison import ERROR_RATE

_CHECKED = Text("Checked", "已检查")
_MEASURED_RATE = Text(
    "Its error rate was measured on recorded samples, which were asked for in other words. It is "
    "not proved.",
    "误判率是用录好的样本测出来的，实际情况可能有出入。",
)


def _how_sure(verdict: Verdict) -> Text | None:
    replies, date = verdict.replies, verdict.baseline_date
    if verdict.deciding_lists:
        return _MEASURED_RATE
    if date is None:
        return None
    if verdict.claim_mismatch:
        return Text(
            f"{replies} replies. An endpoint that behaves as the baseline's did is flagged "
            f"{ERROR_RATE.en}. Drift in the model itself since {date} lies outside that rate.",
            f"共 {replies} 条回复。与基线表现一致的接口被误判的概率{ERROR_RATE.zh}。"
            f"模型自身在 {date} 之后发生的变化不算在这个概率里。",
        )
    others = len(verdict.match) - 1
    tested = Text(
        f"{replies} replies, tested against {plural(others, 'other model')}; "
        f"the nearest is {verdict.runner_up}.",
        f"共 {replies} 条回复，对照了 {others} 个其他模型，其中最接近的是 {verdict.runner_up}。",
    )
    return tested if verdict.reason is Reason.MATCHES else None


def _not_checked(verdict: Verdict) -> Text | None:
    by_reason: dict[Text, list[str]] = {}
    for each in verdict.probes:
        if each.why:
            by_reason.setdefault(each.why, []).append(each.probe)
    parts = [
        Text(f"{', '.join(probes)}: {why.en}.", f"{'、'.join(probes)}：{why.zh}。")
        for why, probes in by_reason.items()
    ]
    return join(parts) if parts else None


def _of_verdict(report: Report, verdict: Verdict) -> list[Fact]:
    facts: list[Fact] = [(NOTE, text) for text in verdict.left_out]
    for section in (probe.section for probe in PROBES if probe.section):
        figures = verdict.sections.get(section.name)
        if figures and (fact := section.describe(figures, bool(report.baselines))):
            facts.append(fact)
    return [
        *facts,
        (Text("Alarms", "警报"), ", ".join(dict.fromkeys(each.kind for each in verdict.alarms))),
        (_CHECKED, ", ".join(each.probe for each in verdict.probes if each.status == "checked")),
        (Text("Not checked", "未检查"), _not_checked(verdict)),
        (Text("How sure", "把握"), _how_sure(verdict)),
    ]


def claimed_baselines(report: Report) -> list[str]:
    own = (each for each in report.baselines if each.role == "claimed")
    return [f"{each.model}, {each.date[:10]}, {each.digest[:12]}" for each in own]


def particulars(report: Report, notes: Sequence[Text]) -> Facts:
    """Nothing of statistics, digests and chains is shown for a run that saw nothing."""
    remarks = [Text(*(f"{text} [{each.kind}]" for text in each.text)) for each in report.notes]
    facts: list[Fact] = [(COST, money.of_run(report))]
    facts += [(NOTE, text) for text in (*remarks, *report.shortcomings, *notes)]
    facts += _of_verdict(report, report.verdict) if report.verdict else []
    facts += list_evidence.figures(report.identity) if report.identity else []
    if not report.error:
        facts += [(Text("Baseline", "基线"), each) for each in claimed_baselines(report)]
        facts.append((CHAIN, report.head))
    return Facts.of(facts)


def probes(report: Report) -> list[Table]:
    rows: list[list[Words]] = []
    for name, _, why, _ in report.verdict.probes if report.verdict else ():
        state = Text("checked", "已检查") if not why else STATUSES[Status.NOT_CHECKED]
        about = BY_NAME[name].about if name in BY_NAME else ""
        rows.append([about, name, join([state, why], ": ", "：") if why else state])
    header = [Text("Subject", "内容"), Text("Probe", "检测项"), Text("State", "状态")]
    heading = Text("What was checked, and what was not", "查了什么，没查什么")
    return [Table(header, rows, heading, folded=True)] if rows else []


def baselines(report: Report) -> list[Table]:
    match = report.verdict.match if report.verdict else {}
    rows = [
        [b.model, b.date[:10], b.digest[:12], f"{match[b.model]:.2f}" if b.model in match else "-"]
        for b in report.baselines
    ]
    header = [MODEL, Text("Date", "日期"), Text("Digest", "摘要"), Text("Fit", "吻合度")]
    caption = Text(
        "Fit is relative to these models only, and is no probability.",
        "吻合度只是这些模型之间的相对值，不是概率。",
    )
    return [Table(header, rows, Text("Baselines used", "所用基线"), caption)] if rows else []
