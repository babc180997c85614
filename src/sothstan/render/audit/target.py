"""One target of an audit: a few words for its cell, and its own result."""

from __future__ import annotations

from ...identity.standing import ListEvidence, Reason
from ...storage.audit import Row
from ...text import Text, join
from ...types import Area
from ...verdict.lines import Status
from ...verdict.report import Report, Verdict
from ..check.account import account_of, percent_up
from ..check.details import claimed_baselines
from ..page import Fact, Facts
from ..words import CHAIN, NOTE, NOTHING, VERDICTS, plural, when

_AMISS = {
    Area.BILL: Text("billed extra", "多计费"),
    Area.CACHE: Text("cache fails", "缓存有问题"),
    Area.TAMPERING: Text("tampers", "有篡改"),
    Area.FEATURES: Text("features lost", "功能缺失"),
    Area.SERVICE: Text("often fails", "经常失败"),
}
_CAUSES = {
    "auth": Text("key refused", "密钥被拒"),
    "quota": Text("no credit", "余额不足"),
    "model": Text("no such model", "没有该模型"),
    "connection": Text("unreachable", "连不上"),
    "rate": Text("rate limit", "被限流"),
    "timeout": Text("timed out", "超时"),
    "deadline": Text("timed out", "超时"),
    "budget": Text("budget spent", "预算用完"),
}


def _identity(report: Report, verdict: Verdict) -> Text | None:
    """A rival is named only if it fits."""
    rival = account_of(report, verdict).substitute
    if verdict.share and any(each.kind == "mixed_routing" for each in verdict.alarms):
        share = f"{verdict.share.estimate:.0%}"
        if rival:
            return Text(f"{share} like {rival}", f"{share} 像 {rival}")
        return Text(f"{share} differ", f"{share} 不像")
    if verdict.claim_mismatch:
        return Text(f"like {rival}", f"像 {rival}") if rival else Text("answers differ", "回答不像")
    if any(each.area is Area.MODEL for each in verdict.alarms):
        return Text("model in doubt", "模型存疑")
    return None


def gist(row: Row, report: Report) -> Text:
    verdict = report.verdict
    if verdict is None:
        return _CAUSES.get(report.error.kind if report.error else "", NOTHING)
    areas = {name for name, line in report.lines.items() if line.status is Status.FAILED}
    found = [_identity(report, verdict), *(said for at, said in _AMISS.items() if at in areas)]
    if any(found):
        return join(filter(None, found), ", ", "，")
    if row.label == "AUTHENTIC":
        share = percent_up(verdict.could_miss)
        return Text(f"could miss {share}", f"至多漏掉 {share}")
    if row.group is not None:
        return Text(f"group {row.group}", f"第 {row.group} 组")
    if verdict.reason is Reason.RIVAL_ALIKE and (rivals := ", ".join(verdict.standing_rivals[:2])):
        return Text(f"or {rivals}", f"也可能是 {rivals}")
    closest = report.identity and report.identity.closest
    if verdict.reason is Reason.NO_BASELINE and closest:
        return Text(f"closest to {closest}", f"最接近 {closest}")
    return NOTHING


def _baselines(report: Report) -> Text | None:
    if not (named := "; ".join(claimed_baselines(report))):
        return None
    rivals = len({each.model for each in report.baselines if each.role == "rival"})
    return Text(
        f"Baseline ({named}), and {plural(rivals, 'other model')}.",
        f"基线（{named}），另有 {rivals} 个对照模型。",
    )


def _references(lists: ListEvidence | None) -> Text | None:
    if lists is None:
        return None
    own, digest, models = lists.reference, lists.references.digest[:12], lists.references.models
    if own is None:
        return Text(
            f"The references of {models} other models ({digest}); this one has none.",
            f"另外 {models} 个模型的参考数据（{digest}），其中没有该模型。",
        )
    named = f"{own.model}, {own.last_recorded}, {digest}"
    return Text(
        f"Reference ({named}), and {models - 1} other models.",
        f"参考数据（{named}），另有 {models - 1} 个对照模型。",
    )


def _evidence(report: Report) -> Text:
    used = [each for each in (_baselines(report), _references(report.identity)) if each]
    return join(used) if used else Text("No baseline or reference.", "没有基线，也没有参考数据。")


def _result_of(label: str, date: str) -> Text:
    en, zh = VERDICTS[label]
    return Text(f"{en} ({date})", f"{zh}（{date}）")


def particulars(row: Row, report: Report) -> Facts:
    time, requests, before = f"{when(row.date)} UTC", row.requests_used, row.previous
    checked = Text(f"{time}, in {requests} requests", f"{time}，共 {requests} 次请求")
    others = (
        join([_result_of(each.label, f"{when(each.date)} UTC"), each.reason])
        for each in row.other_results
    )
    facts: list[Fact] = [
        (Text("Checked", "检测时间"), checked),
        (Text("Address", "地址"), row.url),
        (Text("Through", "经由客户端"), report.evidence.run.via),
        (Text("Evidence", "依据"), _evidence(report) if report.verdict else None),
        (Text("Before", "上一次"), _result_of(before.label, before.date[:10]) if before else None),
        *((Text("Other result", "另一次结果"), each) for each in others),
        (Text("Group", "分组"), None if row.group is None else str(row.group)),
        *((NOTE, each.text) for each in report.notes),
    ]
    return Facts.of([*facts, *row.columns.items(), (CHAIN, row.chain_head)])
