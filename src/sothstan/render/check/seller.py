"""What a seller needs to look a finding up: the requests behind it, and a message."""

from __future__ import annotations

from ...identity.standing import Reason
from ...probes import BY_NAME
from ...probes.probe import IDENTIFYING
from ...text import Text, join
from ...types import Observation
from ...verdict.report import BY_HAND, Report, Verdict
from ..page import Letter, Section, Table
from ..words import when
from .account import account_of
from .headline import raised

_OPEN_ROWS = 10
_QUOTED_IDS = 3
_IDS_OF_A_MIX = 10
"""Enough that some of them were diverted."""
_QUOTED_ALARMS = 2


def deciding(report: Report, verdict: Verdict) -> list[Observation]:
    """The requests that a finding names, or else its probe's, and those that told the model."""
    ids: set[object] = set()
    probes = set()
    for each in raised(verdict):
        named = each.finding.figures.get("request_ids")
        if isinstance(named, list | tuple) and named:
            ids.update(named)
        else:
            probes.add(each.probe)
    if verdict.claim_mismatch or not raised(verdict):
        probes |= {name for name, probe in BY_NAME.items() if probe.schedule.phase in IDENTIFYING}
    own = [e for e in report.evidence.observations if e.fault is None and e.id.peer is None]
    behind = [e for e in own if e.request_id in ids or probes & {e.id.probe, *dict(e.noted)}]
    if not behind and raised(verdict):  # the finding is about other probes' replies
        behind = own
    return sorted(behind, key=lambda each: each.at or "")


def _requests(observations: list[Observation], day: str) -> Table:
    def tokens(*counts: int | None) -> str:
        return " / ".join("-" if count is None else str(count) for count in counts)

    rows = [
        [(e.at or "")[11:19] or "-", e.request_id or "-", tokens(e.input_tokens, e.output_tokens)]
        for e in observations
    ]
    header = [
        Text("Time", "时间"),
        Text("The relay's request id", "中转的请求 ID"),
        Text("Tokens in / out", "输入 / 输出 token"),
    ]
    heading = Text(f"The {len(rows)} requests that decided", f"作为依据的 {len(rows)} 次请求")
    caption = Text(
        f"From {day}, in UTC. The seller can find each one in their log.",
        f"{day} 起，UTC 时间（北京时间再加 8 小时）。卖家可以在日志里逐条查到。",
    )
    return Table(header, rows, heading, caption, folded=len(rows) > _OPEN_ROWS)


def _letter(report: Report, verdict: Verdict, observations: list[Observation]) -> Letter:
    run = report.evidence.run
    times = [each.at for each in observations if each.at] or [run.date]
    start, end = when(times[0]), times[-1][11:16]
    time = start if start.endswith(end) else f"{start}–{end}"
    account = account_of(report, verdict)
    found = [account.found] if verdict.claim_mismatch else []
    if substitute := account.substitute:
        like = Text(
            f"It behaves like {substitute}, not {run.model}.",
            f"它的表现像 {substitute}，不像 {run.model}。",
        )
        found = [] if verdict.reason is Reason.MIXED else [like]
    en, zh = join([*found, *(each.text for each in verdict.faults()[:_QUOTED_ALARMS])])
    url = report.evidence.url
    where = Text("in your app", "你们应用里") if url == BY_HAND else Text(f"at {url}", f" {url} 上")
    paragraphs = [
        Text(
            f"Hello. I tested {run.request_model} {where.en} on {time} UTC, with "
            f"the open-source tool sothstan. It reported: “{en}”",
            f"您好！我在 {time}（UTC）用开源工具 sothstan 测了{where.zh}的 "
            f"{run.request_model}，报告显示：“{zh}”",
        )
    ]
    most = _IDS_OF_A_MIX if verdict.reason is Reason.MIXED else _QUOTED_IDS
    if ids := [each.request_id for each in observations if each.request_id][:most]:
        paragraphs.append(
            Text(f"Some of the request ids: {', '.join(ids)}", f"其中几个请求 ID：{'、'.join(ids)}")
        )
    asked = Text("what happened to these requests", "这些请求的处理情况")
    if verdict.claim_mismatch:
        asked = Text("which model answered these requests", "这些请求实际是哪个模型处理的")
    paragraphs.append(
        Text(
            f"The test can be wrong, or the cause may lie upstream. Could you check {asked.en}? "
            "I can send the full report. Thank you.",
            f"检测也可能有误，或者问题出在上游。能否麻烦您查一下{asked.zh}？"
            "需要的话我可以发完整报告，谢谢！",
        )
    )
    return Letter(paragraphs, Text("A message for the seller", "可以发给卖家的话"))


def for_the_seller(report: Report) -> list[Section]:
    verdict = report.verdict
    if verdict is None:
        return []
    observations = deciding(report, verdict)
    sections: list[Section] = []
    if verdict.claim_mismatch or verdict.alarms or raised(verdict):
        sections.append(_letter(report, verdict, observations))
    if first := next((each.at for each in observations if each.at), None):
        sections.append(_requests(observations, first[:10]))
    return sections
