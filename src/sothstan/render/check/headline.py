"""The finding of a report in one sentence, and the limits that must be read with it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...identity.standing import Reason
from ...probes import PROBES
from ...probes.judgement import Alarm
from ...text import Text, join
from ...types import Area, Finding, VerdictLabel
from ...verdict.lines import Status
from ...verdict.report import BY_HAND, Failure, Report, Verdict
from ..words import NOTHING, capitalised, with_stop, without_stop
from . import list_evidence
from .account import account_of
from .comparison import OUTCOMES

_MOST_GISTS = 2
_ALARMS = {alarm.kind: (probe.name, alarm) for probe in PROBES for alarm in probe.alarms}
_POOR_SERVICE = Text("many requests fail", "请求经常失败")
_AGENTS = Text(
    "The relay might treat a coding agent differently: --via checks that.",
    "中转对编程助手的请求可能另眼相看，可以用 --via 检测。",
)


class Raised(NamedTuple):
    """An alarm or a shortfall, with the words that its probe has for it."""

    finding: Finding
    probe: str
    alarm: Alarm

    @property
    def gist(self) -> Text:
        gist = self.alarm.gist
        return gist if isinstance(gist, Text) else gist(self.finding.figures)


def raised(verdict: Verdict | None) -> list[Raised]:
    """One of each kind, the gravest first. Those about identity have an `Account` instead."""
    first: dict[str, Raised] = {}
    for each in verdict.faults() if verdict else ():
        if each.kind in _ALARMS:
            first.setdefault(each.kind, Raised(each, *_ALARMS[each.kind]))
    return sorted(first.values(), key=lambda each: not each.alarm.danger)


def cause_and_remedy(error: Failure) -> tuple[Text, Text]:
    """Every error opens with a sentence that names its cause."""
    (cause, _, remedy), (why, _, how) = error.text.en.partition(". "), error.text.zh.partition("。")
    return Text(cause.removesuffix("."), why), Text(remedy, how)


def _after(start: Text, clause: Text) -> Text:
    """Chinese sets a Latin word or a figure off with a space."""
    gap = " " if re.search(r"\w$", start.zh) and clause.zh[:1].isascii() else ""
    return Text(start.en + clause.en, start.zh + gap + clause.zh)


def _of_verdict(report: Report, verdict: Verdict) -> Text:
    model, found = report.evidence.run.model, raised(verdict)
    if found and found[0].alarm.danger:
        return capitalised(found[0].gist)
    gists = [
        Text(
            f"it answers as the cheaper {name} does, though you pay for {model}",
            f"你买的是 {model}，它的回答却和更便宜的 {name} 一样",
        )
        for name, pair in verdict.cheaper.items()
        if pair.closer_than_siblings
    ]
    gists += [each.gist for each in found]
    if verdict.label is VerdictLabel.AUTHENTIC and report.lines.service.status is Status.FAILED:
        gists.append(_POOR_SERVICE)
    if verdict.claim_mismatch or not (gists or verdict.alarms):
        return account_of(report, verdict).headline
    if not gists:
        return without_stop(verdict.alarms[0].text)
    said = gists[0]
    for gist in gists[1:_MOST_GISTS]:
        said = _after(join([said, Text(", and ", "，而且")], ""), gist)
    if verdict.reason is not Reason.MATCHES:
        return capitalised(said)
    if any(each.area is Area.MODEL for each in verdict.alarms):
        return _after(Text("The answers are right, but ", "回答对得上，但"), said)
    return _after(Text("The model is right, but ", "模型没问题，但"), said)


def headline(report: Report) -> Text:
    """With no full stop."""
    if report.verdict:
        return _of_verdict(report, report.verdict)
    if report.identity:
        return list_evidence.naming(report.identity)
    if report.comparison:
        return OUTCOMES[report.comparison.outcome].headline
    return cause_and_remedy(report.error)[0] if report.error else NOTHING


def could_miss(report: Report) -> Text | None:
    """For a pass: the diverted share, the kinds of request, and the later ones."""
    missed = report.verdict and account_of(report, report.verdict).could_miss
    if not missed:
        return None
    covers = Text(
        f"It covers {report.requests_covered} requests; a relay could switch after more.",
        f"结论只覆盖这 {report.requests_covered} 次请求，中转仍可能在之后换模型。",
    )
    return join(filter(None, [missed, list_evidence.not_tried(report), covers]))


def agent_caveat(report: Report) -> Text | None:
    direct = report.evidence.url != BY_HAND and not report.evidence.run.via
    return _AGENTS if direct and report.label == VerdictLabel.AUTHENTIC else None


def caveats(report: Report) -> list[Text]:
    """What the headline must not be read without."""
    return list(
        filter(None, [could_miss(report), agent_caveat(report), list_evidence.basis(report)])
    )


def in_one_sentence(report: Report) -> Text:
    """For a row of a table: the headline and what it could miss, or the whole of an error."""
    if report.error:
        return report.error.text
    parts = [with_stop(headline(report))]
    if report.verdict:
        account = account_of(report, report.verdict)
        parts += [account.found] if report.label == VerdictLabel.INCONCLUSIVE else []
        parts += [account.could_miss] if account.could_miss else []
    return join(parts)
