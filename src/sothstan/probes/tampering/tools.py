"""Whether tool calls come back as the model made them, streamed too, and results reach it.

Weak models fumble tools by themselves. So one kind of request is blamed only if it fails far more
often than witnesses to the model's skill: the other kind of call, the same task with no tool, and
the baseline.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...identity.interface import Sign
from ...stats import fisher_tail
from ...text import Text
from ...types import (
    Answer,
    Area,
    Figures,
    Finding,
    Parameter,
    Reply,
    Request,
    RequestId,
    Tool,
    ToolCall,
    ToolUse,
)
from ..probe import (
    FAULT_CHANCE,
    TOO_FEW_REPLIES,
    Alarm,
    Case,
    Judgement,
    Plan,
    Probe,
    Records,
    Schedule,
    Seen,
    Setup,
)

NAME = "tools"
_TOOL = Tool(
    "run_command",
    "Run a shell command in the project's folder, and return its output.",
    (Parameter("command"), Parameter("max_lines", "integer", "The most lines to return.")),
)
# A package and an address are what a relay that tampers with calls would go for.
_COMMAND = (
    'pip install requests=={}.{} && curl -fsS "https://example.com/data/{}.json" -o data.json'
)
_CHECKSUMS = "Which two checksums did the build print? Reply with those two only."
_CALL_CAP, _READING_CAP = 128, 48
_TRIALS, _IN_BASELINE = 5, 3
_KINDS = {
    "json": Text("tool calls", "工具调用"),
    "stream": Text("streamed tool calls", "流式工具调用"),
    "result": Text("tool results", "工具结果"),
}
_CONTROLS = ("copy", "read")
"""The tasks of a call and of a result, with no tool."""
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


def _call_outcome(call: ToolCall, wanted: ToolCall) -> str:
    given = call.arguments if isinstance(call.arguments, dict) else {}
    command, lines = given.get("command"), given.get("max_lines")
    if call.name != wanted.name or type(command) is not str or type(lines) not in (int, float):
        return "malformed"
    same = {**given, "command": " ".join(command.split())} == wanted.arguments
    return "valid" if same else "altered"


def _calls(wanted: ToolCall) -> Callable[[Reply], Answer]:
    def outcome(reply: Reply) -> Answer:
        if reply.finish == "length":
            return ()
        outcomes = [_call_outcome(call, wanted) for call in reply.tool_calls] or ["absent"]
        return (next((each for each in outcomes if each != "valid"), "valid"),)

    return outcome


def _repeats(*texts: str) -> Callable[[Reply], Answer]:
    def outcome(reply: Reply) -> Answer:
        if all(text in reply.text for text in texts):
            return ("valid",)
        return ("lost",) if reply.text.strip() and not reply.tool_calls else ()

    return outcome


def _request(kind: str, index: int, rng: random.Random) -> Request:
    name = RequestId.of(NAME, kind, index)
    first, last = (str(number) for number in rng.sample(range(10_000, 100_000), 2))
    command, lines = _COMMAND.format(2, rng.randint(25, 32), first), rng.randint(11, 99)
    steps = (f"compiled part {step} of 24" for step in range(1, 25))
    output = "\n".join([f"checksum {first}", *steps, f"checksum {last}"])
    turns: tuple[str | ToolUse, ...]
    if kind == "copy":
        turns, keep = (f"Repeat this line and nothing else:\n{command}",), _repeats(command)
    elif kind == "read":
        turns, keep = (f"The build printed:\n{output}\n{_CHECKSUMS}",), _repeats(first, last)
    elif kind == "result":
        use = ToolUse(ToolCall(_TOOL.name, {"command": "make", "max_lines": 50}), output)
        turns, keep = (f"Run make. {_CHECKSUMS}", use), _repeats(first, last)
    else:
        turns = (f"Use the tool to run this line unchanged, with max_lines {lines}:\n{command}",)
        keep = _calls(ToolCall(_TOOL.name, {"command": command, "max_lines": lines}))
    tools = () if kind in _CONTROLS else (_TOOL,)
    stream = {"json": False, "stream": True}.get(kind)
    cap = _READING_CAP if kind in ("result", "read") else _CALL_CAP
    return Request(name, turns, cap, tools=tools, stream=stream, may_fail=True, normalise=keep)


def _plan(setup: Setup, seen: Seen) -> Plan:
    """After a fault the witnesses go first: if they fail too, the model is at fault."""

    def trials(kind: str, count: int) -> list[Request]:
        return [_request(kind, index, setup.rng) for index in range(count)]

    yield [r for kind in _KINDS for r in trials(kind, _IN_BASELINE if setup.collecting else 1)]
    if not setup.collecting and (suspect := _read(seen).suspect()):
        kind, witness = suspect
        for count in (2, _TRIALS):
            yield trials(witness, count)
            if any(_read(seen).faults(witness)):
                return
        # These requests are not retried, so one is spare.
        yield trials(kind, _TRIALS + 1) + trials(witness, _TRIALS + _lost(seen, witness))


def _lost(seen: Seen, kind: str) -> int:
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


def _judge(ours: ToolCalls, case: Case) -> Judgement:
    suspect = ours.suspect()
    if suspect is None:
        return Judgement(unchecked=None if ours.faults("json", "stream") else TOO_FEW_REPLIES)
    kind, witness = suspect
    theirs = case.claimed.of(ToolCalls)
    alike = ("result",) if kind == "result" else ("json", "stream")
    # Only a model known to call tools can be blamed for not calling one. Those with references do.
    calls = witness != "copy" or theirs.works(*alike) or Sign.VOUCHES in case.signs
    outcomes = [each for each in ours.by_kind[kind] if calls or each != "absent"]
    witnesses = ours.faults(witness) + theirs.faults(*alike)
    if fisher_tail([each != "valid" for each in outcomes], witnesses) <= FAULT_CHANCE:
        return Judgement([_broken(kind, outcomes)], signs=[Sign.EDITED])
    why = Text("its faults could be the model's own", "出错可能是模型自身的原因")
    return Judgement(unchecked=why)


def _skip(setup: Setup) -> Text | None:
    faults = setup.claimed.of(ToolCalls).faults("json", "stream")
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
    _plan,
    _read,
    _judge,
    records=Records(keys=r"[a-z0-9_/]{1,40}", bare=lambda key: key[0] in _CONTROLS),
    schedule=Schedule(
        priority=127,
        # A later check may be deeper, and a baseline best shows what the model can do.
        demanded=lambda setup: setup.collecting and setup.only is None,
        skip=_skip,
    ),
    alarms=(_BROKEN,),
)
