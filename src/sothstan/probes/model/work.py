"""The questions again, inside requests that look like real work.

A relay can keep the real model for whatever looks like a test: short, with no tools, not streamed.
This is the exact test with an alpha of its own. Its calibration replies are the baseline's in the
same agent context. The plain replies only tune its weights, so that context cannot cost validity.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...identity.agent_context import dressed
from ...identity.baselines import caps, thresholds
from ...identity.baselines.blocks import Block
from ...identity.baselines.examination import AnswerEvidence, Examination
from ...identity.baselines.questions import blocks_of, kept_on_resume, question_request
from ...identity.interface import Sign
from ...text import Text
from ...types import (
    Area,
    Baseline,
    Figures,
    Finding,
    Question,
    Request,
    RequestId,
    Threshold,
    text_id,
)
from ..judgement import NO_BASELINE, Alarm, Case, Judgement, checked_if
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup

NAME = "work"
ALPHA = Threshold("alpha_work", 0.001, "The part of alpha for questions inside real work")

_SIZES = (3, 3, 5, 5)
"""A block for each question. The first two are always asked."""
_FIRST = 2
_IN_BASELINE, _LEAST_RECORDED = 14, 8
_PLAIN_FOR_WEIGHTS = 24
_ENOUGH_REPLIES = 4
_WITH_TOOLS = "tools"
_CONTEXTS = (_WITH_TOOLS, "turns")
_NO_RECORD = Text(
    "the baseline has no questions inside real work; collect it again",
    "基线里没有伪装成真实任务的提问，请重新采集",
)


class WorkAnswers(NamedTuple):
    by_context: Mapping[str, Sequence[Block]]

    @property
    def context(self) -> str | None:
        """The one that a baseline's replies were recorded in."""
        return next((each for each in _CONTEXTS if len(self.recorded(each)) >= _FIRST), None)

    def recorded(self, context: str) -> dict[str, Block]:
        blocks = self.by_context[context]
        return {b.question: b for b in blocks if len(b.at_first_try) >= _LEAST_RECORDED}


def _read(seen: Seen) -> WorkAnswers:
    return WorkAnswers({c: blocks_of([e for e in seen if e.id.key[0] == c]) for c in _CONTEXTS})


def _question_in_context(plain: Question, block: Block) -> Question:
    design, calibration = plain.replies[:_PLAIN_FOR_WEIGHTS], block.at_first_try
    lost = round(block.unknown * (len(design) + len(calibration)) / len(calibration))
    return Question(plain.prompt, design, calibration, lost)


_IN_CONTEXT: WeakKeyDictionary[Baseline, dict[str, Baseline]] = WeakKeyDictionary()


def _in_context(baseline: Baseline, context: str) -> Baseline:
    """Calibrated on replies given in that context. A rival with none keeps its plain ones."""
    known = _IN_CONTEXT.setdefault(baseline, {})
    if context not in known:
        recorded = _read([e for e in baseline.observations if e.id.probe == NAME]).recorded(context)
        questions = tuple(
            _question_in_context(q, recorded[q.id]) if q.id in recorded else q
            for q in baseline.questions
        )
        known[context] = replace(baseline, questions=questions)
    return known[context]


def _evidence(
    ours: WorkAnswers, theirs: WorkAnswers, claimed: Baseline, rivals: Sequence[Baseline]
) -> AnswerEvidence:
    context = theirs.context or _WITH_TOOLS
    recorded = theirs.recorded(context)
    blocks = [block for block in ours.by_context[context] if block.question in recorded]
    widths = caps.between_endpoints([*blocks, *recorded.values()])
    lead, *others = (
        caps.narrow_baseline(_in_context(b, context), widths) for b in (claimed, *rivals)
    )
    examination = Examination([lead], others)
    examination.update([caps.narrow_block(block, widths) for block in blocks])
    return examination.evidence()


def _rejects(evidence: AnswerEvidence) -> bool:
    return evidence.peak >= -math.log(ALPHA)


def _substitute(evidence: AnswerEvidence) -> str | None:
    fits = (evidence.margin or 0) < 0 and evidence.rare_for_rival <= thresholds.MISFITS
    return evidence.nearest.model if evidence.nearest and fits else None


def _block(
    prompt: str, context: str, size: int, setup: Setup, stream: bool = False
) -> list[Request]:
    names = (RequestId.of(NAME, context, text_id(prompt), 0, index) for index in range(size))
    plain = (
        replace(question_request(n, prompt, setup.rng), stream=stream or None, may_fail=True)
        for n in names
    )
    return [dressed(each, setup.rng, turns=True, tools=context == _WITH_TOOLS) for each in plain]


def _for_a_baseline(setup: Setup, seen: Seen) -> Plan:
    """An endpoint that takes no tools, or a model that only calls them, is asked without."""
    prompts = setup.prompts[:: max(1, len(setup.prompts) // len(_SIZES))][: len(_SIZES)]
    for context in _CONTEXTS:
        yield [request for prompt in prompts for request in _block(prompt, context, 1, setup)]
        answered = sum(bool(block.replies) for block in _read(seen).by_context[context])
        if 2 * answered >= len(prompts):
            yield [r for prompt in prompts for r in _block(prompt, context, _IN_BASELINE, setup)]
            return


def _against_a_baseline(setup: Setup, seen: Seen, baseline: Baseline) -> Plan:
    """Agents stream, so the first block does, and the later ones too if it was answered."""
    theirs = setup.claimed.of(WorkAnswers)
    context = theirs.context or _WITH_TOOLS
    prompts = [q.prompt for q in baseline.questions if q.id in theirs.recorded(context)]
    blocks = list(zip(prompts, _SIZES, strict=False))
    yield [
        request
        for index, (prompt, size) in enumerate(blocks[:_FIRST])
        for request in _block(prompt, context, size, setup, stream=index == 0)
    ]
    for prompt, size in blocks[_FIRST:]:
        ours = _read(seen)
        evidence = _evidence(ours, theirs, baseline, setup.rivals)
        cleared = evidence.log_e <= 0 and evidence.replies >= _ENOUGH_REPLIES
        if cleared or not evidence.replies or (_rejects(evidence) and _substitute(evidence)):
            return
        yield _block(prompt, context, size, setup, stream=bool(ours.by_context[context][0].replies))


def _plan(setup: Setup, seen: Seen) -> Plan:
    if setup.baseline:
        return _against_a_baseline(setup, seen, setup.baseline)
    return _for_a_baseline(setup, seen)


def _skip(setup: Setup) -> Text | None:
    if setup.baseline:
        return None if setup.claimed.of(WorkAnswers).context else _NO_RECORD
    if setup.identity.tries_agent_context:
        return Text("some of the lists are asked for in that way", "已改由其中几条数列来检查")
    return None if setup.collecting else NO_BASELINE


def _usual(setup: Setup) -> int:
    if setup.collecting:
        return min(len(setup.prompts), len(_SIZES)) * _IN_BASELINE
    return sum(_SIZES[:_FIRST])


def _diverted(substitute: str | None, replies: int) -> Finding:
    how = Text("unlike the claimed model", "不像声称的模型")
    if substitute:
        how = Text(f"as {substitute} would answer them", f"更像是 {substitute} 给出的")
    text = Text(
        "Requests that look like real work (a long system prompt, earlier turns, tools) are "
        f"answered {how.en}, though short test requests are not.",
        f"像真实任务的请求（很长的系统提示词、多轮对话、工具）得到的回答{how.zh}，"
        "简短的测试请求却没有这个问题。",
    )
    figures: Figures = {"substitute": substitute, "replies": replies}
    return Finding("work_diverted", "alarm", text, figures)


def _judge(ours: WorkAnswers, case: Case) -> Judgement:
    theirs = case.claimed.of(WorkAnswers)
    if not (case.baseline and theirs.context):
        return Judgement(unchecked=_NO_RECORD if case.baseline else NO_BASELINE)
    if case.rejected:
        return Judgement(unchecked=Text("the plain questions had decided", "普通提问已经有了结论"))
    evidence = _evidence(ours, theirs, case.baseline, case.identity.rivals)
    substitute = _substitute(evidence)
    doubtful = _rejects(evidence) or evidence.leaning
    # Thinking that spills into the text can be set apart only in replies to plain questions.
    spills = any(each.set_apart and each.thought for each in case.endpoint.traffic.plain)
    if doubtful and spills and not substitute:
        why = Text("thinking spills into its answers", "思考内容混进了回答")
        return Judgement(unchecked=why)
    # A gateway that converts or edits a request lays the context out in its own way.
    explained = case.shifts or not case.same_api or Sign.EDITED in case.signs
    if _rejects(evidence) and (substitute or not explained):
        named = None if evidence.too_typical else substitute
        return Judgement([_diverted(named, evidence.replies)])
    if doubtful:
        why = Text("those answers lean against the claim", "这些回答与声称的模型不太相符")
        return Judgement(signs=[Sign.LEANS], unchecked=why)
    return checked_if(evidence.replies >= _ENOUGH_REPLIES)


_DIVERTED = Alarm(
    "work_diverted",
    Text("real work seems to go to another model", "真实任务像是被转给了别的模型"),
    Text(
        "Ask the seller which model serves long requests and those with tools. A short test of "
        "your own will not show it.",
        "请卖家说明长请求和带工具的请求由哪个模型处理。自己发几句简短的测试是看不出来的。",
    ),
)

PROBE = Probe(
    NAME,
    Text("its answers inside real work", "真实任务中的回答"),
    Area.MODEL,
    _judge,
    _plan,
    _read,
    records=Records(
        keys=r"(tools|turns)/[0-9a-f]{10}/0/[0-9]{1,2}",
        bare=lambda key: False,
        keeps=kept_on_resume,
    ),
    schedule=Schedule(priority=130, phase=Phase.AGENT_CONTEXT, skip=_skip),
    cost=Cost(usual=_usual),
    alarms=(_DIVERTED,),
)
