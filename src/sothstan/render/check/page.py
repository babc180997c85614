"""The page of one report: the finding, its lines, what to do, and only then the details."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...text import Text, join
from ...types import Area, Baseline
from ...verdict.lines import Status
from ...verdict.report import BY_HAND, Report, Verdict
from .. import money
from ..page import CANNOT_SHOW, Brief, Fact, Facts, Line, Page, Section, Steps, Summary
from ..words import COST, NOTE, NOTHING, SESSION, VERDICTS, capitalised, when
from . import comparison, details, list_evidence
from .advice import advice
from .exhibits import exhibits
from .headline import agent_caveat, caveats, could_miss, headline, raised
from .seller import for_the_seller
from .summary import summary, unexamined

_NOTES_BEFORE_STEPS = 2
"""On one screen, so many notes are kept in preference to the third step of advice."""
_FOUND = Text("Found", "发现")
_BADGES = {**VERDICTS, "IDENTIFIED": Text("IDENTIFIED", "IDENTIFIED 已识别")}
_MORE = Text(
    "More: --verbose, or -o report.html.", "详情：加 --verbose，或用 -o report.html 保存。"
)
_NO_EVIDENCE = Text("This says nothing about the model.", "这不说明模型有任何问题。")


def _subject(report: Report) -> Text:
    evidence, run = report.evidence, report.evidence.run
    tested, peers = f"{run.model} @ {evidence.url}", ", ".join(run.peers)
    tested += f", --via {run.via}" if run.via else ""
    time = f"{when(run.date)} UTC"
    if evidence.url == BY_HAND:
        model = "" if run.model == BY_HAND else f"{run.model}, "
        return Text(f"{model}pasted replies ({time})", f"{model}粘贴的回复（{time}）")
    if evidence.peer_url:
        peers += f" @ {evidence.peer_url}"
    beside = Text(f", beside {peers}", f"，对照 {peers}") if peers else NOTHING
    return Text(f"{tested}{beside.en} ({time})", f"{tested}{beside.zh}（{time}）")


def _by_weight(report: Report, verdict: Verdict, lines: Sequence[Line]) -> list[Text]:
    """The sentences of a verdict that may go, the most missed first. A line's first sentence stays,
    unless it is the only one and tells of no fault."""
    limits = [each.said for each in verdict.probes if each.why and each.said]
    limits += [text for area in Area for text in unexamined(verdict, area)]
    sound = (line for line in lines if line.status in (Status.PASSED, Status.NOT_CHECKED))
    return [
        *limits,
        *(line.sentences[0] for line in sound if len(line.sentences) == 1),
        *filter(None, [agent_caveat(report)]),
        *(each.text for area in Area for each in verdict.faults(area)[1:]),
        *(text for line in lines for text in line.sentences[1:]),
        *(text for line in lines if line.area is Area.CHANNEL for text in line.sentences),
    ]


def _brief(report: Report, page: Page, notes: Sequence[Text]) -> Brief:
    """The headline, the lines, what to do and what was spent, with as many notes as fit."""
    verdict, lines, steps = report.verdict, summary(report, brief=True), advice(report)
    remarks = [*report.shortcomings, *(each.text for each in report.notes)]
    remarks += verdict.left_out if verdict else ()
    spent, more = money.of_run(report), [] if report.error else [_MORE]
    last: Fact = (COST, join([spent, *more])) if any(spent) else (NOTE, join(more))
    facts = Facts.of([*((NOTE, text) for text in (*notes, *remarks)), last])
    sections = [Summary(lines) if isinstance(each, Summary) else each for each in page.sections]
    limits = page.caveats
    if verdict or report.identity:
        limits = list(filter(None, [could_miss(report), agent_caveat(report)]))
    most_missed_first = [
        *(_by_weight(report, verdict, lines) if verdict else ()),
        *steps[1:2],
        *remarks[:_NOTES_BEFORE_STEPS],
        *steps[2:],
        *remarks[_NOTES_BEFORE_STEPS:],
    ]
    brief = replace(page, sections=[*sections, facts], closing=(), caveats=limits)
    return Brief(brief, list(dict.fromkeys(most_missed_first)))


def _colour(report: Report) -> str:
    """Danger is red whatever the label, and green would contradict a line that failed."""
    if any(each.alarm.danger for each in raised(report.verdict)):
        return Status.FAILED
    failed = any(line.status is Status.FAILED for line in report.lines.values())
    return Status.UNSETTLED if failed and report.label == "AUTHENTIC" else report.label


def _evidence(report: Report, baselines: Sequence[Baseline]) -> list[Section]:
    shown, of_alarms = exhibits(report, baselines), []
    for each in raised(report.verdict):
        if each.alarm.exhibit and (items := each.alarm.exhibit(each.finding.figures)):
            of_alarms.append(Facts(list(items), capitalised(each.gist)))
    record = [*details.probes(report), *details.baselines(report)]
    return [*of_alarms, *shown[:1], *for_the_seller(report), *shown[1:], CANNOT_SHOW, *record]


def report_page(
    report: Report, baselines: Sequence[Baseline] = (), notes: Sequence[Text] = ()
) -> Page:
    """With the report's `baselines` at hand, their answers are set beside the endpoint's."""
    colour, badge, limits = _colour(report), _BADGES[report.label], caveats(report)
    sections: list[Section] = [Summary(summary(report))]
    if session := money.of_session(report):
        sections.append(Facts([(SESSION, session)]))
    if report.identity and not report.verdict:
        sections = [Facts([(_FOUND, list_evidence.likeness(report.identity))])]
    if report.comparison:
        colour, badge, _ = comparison.OUTCOMES[report.comparison.outcome]
        found = comparison.compared(report.comparison, report.thresholds)
        sections, limits = [Facts([(_FOUND, found)])], [comparison.LIMIT]
    if steps := advice(report):
        sections.append(Steps(steps, Text("What to do", "接下来怎么办")))
    particulars = details.particulars(report, notes)
    page = Page(
        colour,
        headline(report),
        _subject(report),
        sections,
        details=[] if report.error else _evidence(report, baselines),
        closing=[particulars] if particulars.items else [],
        badge=badge,
        caveats=[_NO_EVIDENCE] if report.error else limits,
    )
    return replace(page, brief=partial(_brief, report, page, notes))
