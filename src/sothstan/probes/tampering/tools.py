"""Whether tool calls come back as the model made them, streamed too, and results reach it.

The rehearsal and the dictated commands show that first, so trials are sent only after a fault
there. Weak models fumble tools by themselves. So one kind of request is blamed only if it fails far
more often than witnesses to the model's skill: the other kind of call, the same task with no tool,
and the baseline. The trials' command is harmless, so that no model has cause to ask before it.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...identity.interface import Sign
from ...stats import fisher_tail
from ...text import Text
from ...types import Answer, Area, Figures, Finding, Reply, Request, RequestId, Threshold, ToolUse
from ..judgement import FAULT_CHANCE, Alarm, Case, Judgement, checked_if
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup
from ..rehearsal import CHECKSUMS, RECALLED, arrived, build_log, five_digits, recalls
from .commands import dictated
from .dictation import CAP, SHELLS, Dictation, Outcome, compare, dictate

NAME = "tools"
UNEXPLAINED = Threshold(
    "tool_faults_unsettled", 0.25, "Share of faulty calls that keeps Tampering from passing"
)
_TOOL = SHELLS["Bash"]
_STEPS = ('git log -3 --format="%h %s"',)
_READING_CAP = 48
_TRIALS, _IN_BASELINE = 5, 3
_KINDS = {
    "json": Text("tool calls", "工具调用"),
    "stream": Text("streamed tool calls", "流式工具调用"),
    "result": Text("tool results", "工具结果"),
}
_CALLS = ("json", "stream")
_CONTROLS = ("copy", "read")
"""The tasks of a call and of a result, in the user's message alone."""
_FAULTS = {
    "absent": Text("were missing", "缺失"),
    "malformed": Text("did not fit their schema", "不符合 schema"),
    "altered": Text("came back with other arguments than were asked for", "的参数被改动"),
    "lost": Text("did not reach the model whole", "没有完整送达模型"),
}


class ToolCalls(NamedTuple):
    by_kind: Mapping[str, Sequence[str]]
    """Each reply's outcome: `valid`, or a key of `_FAULTS`."""

    def faults(self, *kinds: str) -> list[bool]:
        return [outcome != "valid" for kind in kinds for outcome in self.by_kind.get(kind, ())]

    def works(self, *kinds: str) -> bool:
        return set(self.faults(*kinds)) == {False}

    def suspect(self) -> tuple[str, str] | None:
        """The first kind that failed, and the kind that can show whether the model is at fault."""
        for kind, other in (("json", "stream"), ("stream", "json")):
            if self.faults(kind)[:1] == [True]:
                return kind, other if self.faults(other)[:1] == [False] else "copy"
        return ("result", "read") if self.faults("result")[:1] == [True] else None


def _as_evidence(outcome: str) -> Answer:
    """A call with another package or address in it did arrive: `dictation` judges those."""
    if outcome == Outcome.OWN_CHOICE:
        return ()
    return (outcome if outcome in _FAULTS else "valid",)


def _call_outcome(asked: Dictation, request: Request, reply: Reply) -> Answer:
    found = compare(asked, request, reply)
    return _as_evidence(found.outcome.value) if found else ()


def _request(kind: str, index: int, rng: random.Random) -> Request:
    name, tools = RequestId.of(NAME, kind, index), () if kind == "copy" else (_TOOL,)
    if kind in ("result", "read"):
        checksums = five_digits(rng), five_digits(rng)
        turns: tuple[str | ToolUse, ...] = (f"Make printed:\n{build_log(*checksums)}\n{CHECKSUMS}",)
        if kind == "result":
            make = Dictation("make", _TOOL, 20_000).call(_TOOL)
            turns = f"Run make. {CHECKSUMS}", ToolUse(make, build_log(*checksums))

        def read(reply: Reply) -> Answer:
            return tuple("valid" if w == RECALLED else "lost" for w in recalls(reply, *checksums))

        return Request(name, turns, _READING_CAP, tools=tools, may_fail=True, normalise=read)
    asked = dictate(_STEPS, _TOOL.name if tools else None, rng)
    stream = {"json": False, "stream": True}.get(kind)
    request = Request(name, (asked.prompt,), CAP, tools=tools, stream=stream, may_fail=True)
    return replace(request, normalise=partial(_call_outcome, asked, request))


def _elsewhere(observations: Seen, streamed: bool) -> ToolCalls:
    """What the other probes' requests have shown."""
    by_kind: dict[str, list[str]] = {}
    for each in dictated(observations):
        kind = {"usual": "stream" if streamed else "json"}.get(each.path, each.path)
        if each.reply.id.probe != NAME and kind in _KINDS:
            by_kind.setdefault(kind, []).extend(_as_evidence(each.outcome))
    if (result := arrived(observations).tool_result) is not None:
        by_kind["result"] = ["valid" if result else "lost"]
    return ToolCalls(by_kind)


def _plan(setup: Setup, seen: Seen) -> Plan:
    """After a fault the witnesses go first: if they fail too, the model is at fault."""

    def trials(kind: str, count: int) -> list[Request]:
        return [_request(kind, index, setup.rng) for index in range(count)]

    shown = _elsewhere(setup.observed(), setup.streamed)
    kinds = [] if all(map(shown.works, _CALLS)) else list(_CALLS)
    kinds += [] if shown.works("result") else ["result"]
    yield [r for kind in kinds for r in trials(kind, _IN_BASELINE if setup.collecting else 1)]
    if not setup.collecting and (suspect := _read(seen).suspect()):
        kind, witness = suspect
        for count in (2, _TRIALS):
            yield trials(witness, count)
            if any(_read(seen).faults(witness)):
                return
        # These requests are not retried, so one is spare.
        yield trials(kind, _TRIALS + 1) + trials(witness, _TRIALS + _unanswered(seen, witness))


def _unanswered(seen: Seen, kind: str) -> int:
    return sum(each.id.key[0] == kind and not each.answer for each in seen)


def _read(seen: Seen) -> ToolCalls:
    by_kind: dict[str, list[str]] = {}
    for each in sorted(seen, key=lambda each: each.id.key):
        # Format 1 named each of its plain calls after a city.
        kind = each.id.key[0] if each.id.key[0] in (*_KINDS, *_CONTROLS) else "json"
        by_kind.setdefault(kind, []).extend((each.answer or ())[:1])
    return ToolCalls(by_kind)


def _broken(kind: str, outcomes: Sequence[str]) -> Finding:
    counts = Counter(outcomes)
    faults = len(outcomes) - counts["valid"]
    what, how = _KINDS[kind], _FAULTS[max(_FAULTS, key=counts.__getitem__)]
    text = Text(
        f"{faults} of {len(outcomes)} {what.en} {how.en}, though the model can do the task.",
        f"{len(outcomes)} 次{what.zh}中有 {faults} 次{how.zh}，而模型本身能完成这项任务。",
    )
    figures: Figures = {**counts, "path": kind}
    return Finding("tool_calls_broken", "alarm", text, figures)


def _unconfirmed(ours: ToolCalls, case: Case) -> Judgement:
    faults = _elsewhere(case.endpoint.traffic.observations, case.streamed).faults(*_CALLS)
    if sum(faults) > max(1, UNEXPLAINED * len(faults)):
        said = Text(
            f"{sum(faults)} of {len(faults)} tool calls were missing or damaged, but simpler ones "
            "were not.",
            f"{len(faults)} 次工具调用中有 {sum(faults)} 次缺失或损坏，但更简单的调用没有问题。",
        )
        return Judgement(unsettled=True, said=said)
    return checked_if(faults or ours.faults(*_CALLS))


def _judge(ours: ToolCalls, case: Case) -> Judgement:
    suspect = ours.suspect()
    if suspect is None:
        return _unconfirmed(ours, case)
    kind, witness = suspect
    theirs = case.claimed.of(ToolCalls)
    alike = ("result",) if kind == "result" else _CALLS
    # Only a model known to call tools can be blamed for not calling one. Those with references do.
    calls = witness != "copy" or theirs.works(*alike) or Sign.VOUCHES in case.signs
    outcomes = [each for each in ours.by_kind[kind] if calls or each != "absent"]
    witnesses = ours.faults(witness) + theirs.faults(*alike)
    if fisher_tail([each != "valid" for each in outcomes], witnesses) <= FAULT_CHANCE:
        return Judgement([_broken(kind, outcomes)], signs=[Sign.EDITED])
    why = Text("its faults could be the model's own", "出错可能是模型自身的原因")
    return Judgement(unchecked=why)


def _usual(setup: Setup) -> int:
    return len(_KINDS) * _IN_BASELINE if setup.collecting else int(setup.only is not None)


def _skip(setup: Setup) -> Text | None:
    faults = setup.claimed.of(ToolCalls).faults(*_CALLS)
    why = Text("the baseline's own tool calls were unreliable", "基线自己的工具调用就不稳定")
    return why if 2 * sum(faults) > len(faults) else None


_BROKEN = Alarm(
    "tool_calls_broken",
    Text("its tool calls are broken", "工具调用不正常"),
    Text(
        "Coding agents depend on tool calls. Ask the seller for a channel that passes them on.",
        "编程助手离不开工具调用。请卖家换一个原生支持工具调用的渠道。",
    ),
)

PROBE = Probe(
    NAME,
    Text("tool calls", "工具调用"),
    Area.TAMPERING,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z0-9_/]{1,40}", bare=lambda key: key[0] == "copy"),
    schedule=Schedule(
        priority=127,
        phase=Phase.CONFIRM,
        reads_others=True,
        # A later check may be deeper, and a baseline best shows what the model can do.
        demanded=lambda setup: setup.collecting and setup.only is None,
        skip=_skip,
    ),
    cost=Cost(usual=_usual),
    alarms=(_BROKEN,),
)
