"""The page of one report: the finding, its lines, what to do, and only then the details."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...probes import BY_NAME, PROBES
from ...text import Text, join
from ...types import Area, Baseline
from ...verdict.lines import Status
from ...verdict.report import BY_HAND, Report, Verdict
from .. import money
from ..page import CANNOT_SHOW, Brief, Facts, Page, Section, Steps, Summary, Table, Words
from ..words import CHAIN, COST, NOTE, STATUSES, VERDICTS
from . import comparison, list_evidence
from .account import account_of
from .alarms import raised
from .exhibits import exhibits
from .headline import agent_caveat, cause_and_remedy, caveats, could_miss, headline
from .next_steps import more_evidence
from .seller import for_the_seller
from .summary import examined, faults, summary, unexamined

SESSION = Text("Session", "会话花费")
_NOTES_BEFORE_DETAILS = 2
"""On one screen, so many notes come before the list of what was checked."""
_FOUND = Text("Found", "发现")
_BADGES = {**VERDICTS, "IDENTIFIED": Text("IDENTIFIED", "IDENTIFIED 已识别")}
_RETEST = Text(
    "Test once more at another hour, since a vendor under load can also serve differently.",
    "换个时段再测一次，因为厂商繁忙时也可能改变实际提供的模型。",
)
_COMPLAIN = Text(
    "If it says the same, send the seller the message on the page (-o report.html), and do not "
    "top up until they explain.",
    "如果结果一样，把报告页（用 -o report.html 保存）里的那段话发给卖家，得到解释之前先别充值。",
)
_SHOW_THEM = Text(
    "The page (-o report.html) has a message for the seller, and the request ids.",
    "报告页（用 -o report.html 保存）里有请求 ID 和一段可以直接发给卖家的话。",
)
_POOR_SERVICE = Text(
    "Ask the seller why so many requests fail, or check again at another hour.",
    "请问问卖家为什么这么多请求失败，或者换个时段再测。",
)
_LOOK_AGAIN = Text(
    "Check again before you rely on the lines that are unsettled.",
    "未确定的几项，建议再测一次再做决定。",
)
_MORE = Text(
    "More: --verbose, or -o report.html.", "详情：加 --verbose，或用 -o report.html 保存。"
)
_NO_EVIDENCE = Text("This says nothing about the model.", "这不说明模型有任何问题。")

Fact = tuple[Words, Words | None]


def _steps(report: Report, verdict: Verdict) -> list[Text]:
    account, found = account_of(report, verdict), raised(verdict)
    urgent = [each.alarm.advice for each in found if each.alarm.danger]
    own = [each.alarm.advice for each in found if not each.alarm.danger]
    own += [_POOR_SERVICE] * (report.lines.service.status is Status.FAILED)
    if verdict.claim_mismatch or (verdict.alarms and not found):
        about_it = account.advice if verdict.claim_mismatch else ()
        return [*urgent, *about_it, _RETEST, _COMPLAIN, *own]
    unsettled = any(
        line.status is Status.UNSETTLED and name not in (Area.MODEL, Area.CHANNEL)
        for name, line in report.lines.items()
    )
    steps = [*urgent, *own, *[_SHOW_THEM] * bool(found), *[_LOOK_AGAIN] * (unsettled and not own)]
    return [*steps, *(() if steps and account.holds else account.advice)]


def advice(report: Report) -> list[Text]:
    verdict, pair = report.verdict, report.comparison
    if report.error:
        return [remedy for remedy in cause_and_remedy(report.error)[1:] if any(remedy)]
    if verdict:
        return list(dict.fromkeys(_steps(report, verdict)))
    if report.identity:
        return [list_evidence.after_naming(report, report.identity)]
    undecided = pair and pair.outcome == "cannot_tell" and not pair.repetitive
    return [more_evidence(report)] if undecided else []


def _spent(report: Report) -> Text:
    return money.spent(report.evidence.budget, not (report.error or report.service.failures))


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


def _verdict_facts(report: Report, verdict: Verdict) -> list[Fact]:
    facts: list[Fact] = [(NOTE, text) for text in verdict.left_out]
    for section in (probe.section for probe in PROBES if probe.section):
        figures = verdict.sections.get(section.name)
        if figures and (fact := section.describe(figures, bool(report.baselines))):
            facts.append(fact)
    checked = [each.probe for each in verdict.probes if each.status == "checked"]
    return [
        *facts,
        (Text("Alarms", "警报"), ", ".join(dict.fromkeys(each.kind for each in verdict.alarms))),
        (Text("Checked", "已检查"), ", ".join(checked)),
        (Text("Not checked", "未检查"), _not_checked(verdict)),
        (Text("How sure", "把握"), account_of(report, verdict).how_sure),
    ]


def _particulars(report: Report, notes: Sequence[Text]) -> Facts:
    """Nothing of statistics, digests and chains is shown for a run that saw nothing."""
    evidence = report.evidence
    facts: list[Fact] = [(COST, _spent(report))]
    for each in report.findings:
        if each.severity == "note":
            facts.append((NOTE, Text(*(f"{text} [{each.kind}]" for text in each.text))))
    if not report.error:
        facts += [(NOTE, skip.why) for skip in evidence.run.skipped if not skip.probes]
    facts += [(NOTE, note) for note in notes]
    if report.verdict:
        facts += _verdict_facts(report, report.verdict)
    if report.identity:
        facts += list_evidence.figures(report.identity)
    if not report.error:
        for used in report.baselines:
            if used.role == "claimed":
                named = f"{used.model}, {used.date[:10]}, {used.digest[:12]}"
                facts.append((Text("Baseline", "基线"), named))
        facts.append((CHAIN, report.head))
    return Facts([(name, text) for name, text in facts if text and any(text)])


def _probes(report: Report) -> list[Table]:
    rows: list[list[Words]] = []
    for name, _, why, _ in report.verdict.probes if report.verdict else ():
        state = Text("checked", "已检查") if not why else STATUSES[Status.NOT_CHECKED]
        about = BY_NAME[name].about if name in BY_NAME else ""
        rows.append([about, name, join([state, why], ": ", "：") if why else state])
    header = [Text("Subject", "内容"), Text("Probe", "检测项"), Text("State", "状态")]
    heading = Text("What was checked, and what was not", "查了什么，没查什么")
    return [Table(header, rows, heading, folded=True)] if rows else []


def _baselines(report: Report) -> list[Table]:
    match = report.verdict.match if report.verdict else {}
    rows = [
        [b.model, b.date[:10], b.digest[:12], f"{match[b.model]:.2f}" if b.model in match else "-"]
        for b in report.baselines
    ]
    header = [
        Text("Model", "模型"),
        Text("Date", "日期"),
        Text("Digest", "摘要"),
        Text("Fit", "吻合度"),
    ]
    caption = Text(
        "Fit is relative to these models only, and is no probability.",
        "吻合度只是这些模型之间的相对值，不是概率。",
    )
    return [Table(header, rows, Text("Baselines used", "所用基线"), caption)] if rows else []


def _subject(report: Report) -> Text:
    evidence, run = report.evidence, report.evidence.run
    tested, peers = f"{run.model} @ {evidence.url}", ", ".join(run.peers)
    tested += f", --via {run.via}" if run.via else ""
    when = f"{run.date[:16].replace('T', ' ')} UTC"
    if evidence.url == BY_HAND:
        model = "" if run.model == BY_HAND else f"{run.model}, "
        return Text(f"{model}pasted replies ({when})", f"{model}粘贴的回复（{when}）")
    if evidence.peer_url:
        peers += f" @ {evidence.peer_url}"
    beside = Text(f", beside {peers}", f"，对照 {peers}") if peers else Text("", "")
    return Text(f"{tested}{beside.en} ({when})", f"{tested}{beside.zh}（{when}）")


def _alarm_exhibits(report: Report) -> list[Facts]:
    found = raised(report.verdict) if report.verdict else ()
    shown = ((e.gist, e.alarm.exhibit(e.finding.figures)) for e in found if e.alarm.exhibit)
    return [
        Facts(list(items), Text(en[:1].upper() + en[1:], zh)) for (en, zh), items in shown if items
    ]


def _brief(report: Report, page: Page, notes: Sequence[Text]) -> Brief:
    """The headline, the lines, what to do and what was spent, with as many notes as fit."""
    verdict, lines, steps = report.verdict, summary(report), advice(report)
    remarks = [each.text for each in report.findings if each.severity == "note"]
    if not report.error:
        remarks[:0] = [skip.why for skip in report.evidence.run.skipped if not skip.probes]
    remarks += verdict.left_out if verdict else ()
    facts: list[tuple[Words, Words]] = [(NOTE, text) for text in (*notes, *remarks)]
    spent = [
        text for text in (_spent(report), None if report.error else _MORE) if text and any(text)
    ]
    facts += [(COST if len(spent) > 1 or report.error else NOTE, join(spent))] if spent else []
    limits = page.caveats
    if verdict or report.identity:
        limits = [each for each in (could_miss(report), agent_caveat(report)) if each]
    checked = [text for area in Area if verdict for text in examined(verdict, area)]
    unchecked = [text for area in Area if verdict for text in unexamined(verdict, area)]
    further_faults = [text for area in Area if verdict for text in faults(verdict, area)[1:]]
    details = [
        text
        for line in lines
        for text in line.sentences[1:]
        if text not in (*checked, *further_faults, *unchecked)
    ]
    expendable = [
        *reversed(remarks[_NOTES_BEFORE_DETAILS:]),
        *reversed(steps[2:]),
        *(text for text in checked if any(text in line.sentences[:-1] for line in lines)),
        *reversed(remarks[:_NOTES_BEFORE_DETAILS]),
        *steps[1:2],
        *reversed(details),
        *reversed(further_faults),
        *filter(None, [agent_caveat(report)]),
        *(
            text
            for line in reversed(lines)
            if line.status is not Status.FAILED
            for text in line.sentences[:1]
        ),
    ]
    expendable = list(dict.fromkeys(expendable))
    sections = [*page.sections, Facts(facts)]
    return Brief(replace(page, sections=sections, closing=(), caveats=limits), expendable)


def report_page(
    report: Report, baselines: Sequence[Baseline] = (), notes: Sequence[Text] = ()
) -> Page:
    """With the report's `baselines` at hand, their answers are set beside the endpoint's."""
    label, badge, limits = report.label, _BADGES[report.label], caveats(report)
    sections: list[Section] = [Summary(summary(report))]
    details: list[Section] = []
    if session := money.of_session(report):
        sections.append(Facts([(SESSION, session)]))
    if label == "AUTHENTIC" and any(line.status is Status.FAILED for line in report.lines.values()):
        label = "unsettled"  # only the colour: green would contradict the line
    if report.identity and not report.verdict:
        sections = [Facts([(_FOUND, list_evidence.likeness(report.identity))])]
    if report.comparison:
        label, badge, _ = comparison.OUTCOMES[report.comparison.outcome]
        found = comparison.compared(report.comparison, report.thresholds)
        sections, limits = [Facts([(_FOUND, found)])], [comparison.LIMIT]
    if steps := advice(report):
        sections.append(Steps(steps, Text("What to do", "接下来怎么办")))
    if report.error:
        limits = [_NO_EVIDENCE]
    else:
        shown = exhibits(report, baselines)
        details = [*_alarm_exhibits(report), *shown[:1], *for_the_seller(report), *shown[1:]]
        details += [CANNOT_SHOW, *_probes(report), *_baselines(report)]
    particulars = _particulars(report, notes)
    closing = [particulars] if particulars.items else []
    page = Page(
        label, headline(report), _subject(report), sections, details, closing, badge, limits
    )
    return replace(page, brief=partial(_brief, report, page, notes))
