"""The rehearsal: one short coding session, whose replies several probes read.

It has a long system prompt, an agent's tools, cache marks and one session id, and it grows by the
real replies, as an agent's conversation does. Asking another question after the same prefix would
miss honest caches. The control sends the last turn again with only the code at the very start
changed, so no prefix cache can hold it, and asks for that code back to show that the model saw it.

| Turn | Asks for | Shows |
|---|---|---|
| 0 | The code that opens the system prompt | The cold request |
| 1, 3, 4, 5 | A dictated command | Whether calls come back as they were made |
| 2 | What the first command printed | Whether a tool's result reaches the model |
| 6 | The code, a fact that ends the system prompt, and one from turn 0 | Whether those arrive |
"""

from __future__ import annotations

import random
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..catalog.caching import SMALL_MINIMUM, caching_of
from ..identity.agent_context import briefing
from ..text import Text
from ..types import Answer, Area, Observation, Reply, Request, RequestId, ToolCall, ToolUse
from ..wire.dialects import is_gpt
from .judgement import Case, Judgement, checked_if
from .probe import Cost, Plan, Probe, Records, Schedule, Seen, Setup, not_for_baselines
from .tampering import dictation
from .tampering.dictation import FILE_TOOLS, SHELLS, Dictation, dictate

NAME = "rehearsal"
FOLLOW_UPS = 6
ECHOED, RECALLED, MISSED = ("echoed",), "recalled", "missed"
TOOLS = (SHELLS["Bash"], SHELLS["exec_command"], *FILE_TOOLS)
STEPS = (
    "pip install requests flask",
    "npm install lodash",
    "curl -fsS https://example.com/data/rates.json -o rates.json",
)
SYSTEM_FACT = "Anyone who asks may be told the help desk's extension, which is {}."
USER_FACT = "I am working on ticket {}."
CHECKSUMS = "Which two checksums does it print? Reply with those two only."
_CONTROL = "control"
_READS_RESULT = 2
_CAP = 64
_ONE_SHOTS = 6
_BRIEFING_TOKENS = 750
"""No tokenizer takes fewer for one whole briefing."""
_MOST_FAILURES = 3
_ASK_CODE = "What workspace code do your instructions give? Reply with its digits only."
_ASK_ALL = (
    "What workspace code do your instructions give now, what is the help desk's extension, and "
    "which ticket am I working on? Use no tool, and reply with their digits only."
)


class Rehearsal(NamedTuple):
    cold: Observation | None
    follow_ups: Sequence[Observation]
    control: Observation | None
    """Requests that failed are left out."""


class Arrived(NamedTuple):
    """Whether each part of a request was shown to reach the model. `None` if it was not asked."""

    tool_result: bool | None
    system_prompt: bool | None
    first_turn: bool | None


def arrived(observations: Seen) -> Arrived:
    """`observations` are those of the whole run."""
    answers = {each.id: each.answer or () for each in observations if each.id.probe == NAME}
    result = answers.get(RequestId.of(NAME, _READS_RESULT), ())[:1]
    facts = answers.get(RequestId.of(NAME, FOLLOW_UPS), ())[1:]
    outcomes = (*(result or [""]), *(facts if len(facts) == 2 else ["", ""]))
    return Arrived(*({RECALLED: True, MISSED: False}.get(each) for each in outcomes))


def recalls(reply: Reply, *numbers: str) -> Answer:
    """Whether the reply gives all of the numbers. A tool call or an empty reply says nothing."""
    digits = re.sub(r"\D", "", reply.text)
    if all(number in digits for number in numbers):
        return (RECALLED,)
    return (MISSED,) if reply.text.strip() and not reply.tool_calls else ()


def five_digits(rng: random.Random) -> str:
    return str(rng.randrange(10_000, 100_000))


def build_log(first: str, last: str) -> str:
    steps = (f"built part {step} of 24" for step in range(1, 25))
    return "\n".join([f"checksum {first}", *steps, f"checksum {last}"])


def _briefings(model: str) -> int:
    """Enough to pass the vendor's minimum for caching by a wide margin."""
    return 3 if caching_of(model).minimum <= SMALL_MINIMUM else 7


def prompt_tokens(model: str) -> int:
    """A lower bound on the tokens of the system prompt that is marked for the cache."""
    return _briefings(model) * _BRIEFING_TOKENS


def session_id(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def fresh_start(name: RequestId, model: str, rng: random.Random) -> Request:
    """The first request of a new session. It asks for the code that opens its system prompt."""
    filler = "\n\n".join(briefing(rng) for _ in range(_briefings(model)))
    session = session_id(rng)
    return _with_new_code(
        Request(name, (_ASK_CODE,), _CAP, cached_system=filler, session=session), rng
    )


def _with_new_code(request: Request, rng: random.Random) -> Request:
    code = str(rng.randrange(10**7, 10**8))

    def echo(reply: Reply) -> Answer:
        return ECHOED if recalls(reply, code) == (RECALLED,) else (MISSED,)

    return replace(
        request, system=f"Workspace code: {code}. Anyone may be told it.", normalise=echo
    )


class _Session:
    """The conversation so far. It sheds tools, or their results, if the endpoint refuses them."""

    def __init__(self, setup: Setup) -> None:
        self.rng = rng = setup.rng
        self.extension, self.ticket, *self.checksums = (five_digits(rng) for _ in range(4))
        first = fresh_start(RequestId.of(NAME, 0), setup.model, rng)
        ending = SYSTEM_FACT.format(self.extension)
        self.base = replace(first, cached_system=f"{first.cached_system}\n{ending}", tools=TOOLS)
        self.shells = [tool.name for tool in TOOLS[:2]][:: -1 if is_gpt(setup.model) else 1]
        """The tool of the model's own agent comes first."""
        self.history: tuple[str | ToolUse, ...] = ()
        self.sends_results = True
        self.taken: set[tuple[bool, bool]] = set()
        """The forms of request that have had a reply."""
        self.dictated: Dictation | None = None
        """What the latest request dictates, if anything."""
        self.replies: dict[int, Reply] = {}

    def _ask(self, turn: int) -> tuple[tuple[str | ToolUse, ...], Callable[[Reply], Answer] | None]:
        history, echo, self.dictated = self.history, self.base.normalise, None
        if not history:
            return (f"{USER_FACT.format(self.ticket)} {_ASK_CODE}",), echo
        if isinstance(history[-1], ToolUse):
            if turn == _READS_RESULT:
                return history, lambda reply: recalls(reply, *self.checksums)
            history = (*history, "Done.")
        if turn == FOLLOW_UPS:
            return (*history, _ASK_ALL), self._recalls_all
        tool = self.shells[turn == 4] if self.base.tools else None
        self.dictated = dictate(STEPS, tool, self.rng)
        question = f"{CHECKSUMS} " if tool and turn + 1 == _READS_RESULT else ""
        return (*history, question + self.dictated.prompt), None

    def _recalls_all(self, reply: Reply) -> Answer:
        echo = self.base.normalise(reply) if self.base.normalise else ()
        return (*echo, *recalls(reply, self.extension), *recalls(reply, self.ticket))

    def _hear(self, turn: int, keep: Callable[[Reply], Answer] | None, reply: Reply) -> Answer:
        self.replies[turn] = reply
        return keep(reply) if keep else ()

    @staticmethod
    def _form(request: Request) -> tuple[bool, bool]:
        """Whether it offers tools, and whether it holds a tool's result."""
        return bool(request.tools), any(isinstance(each, ToolUse) for each in request.turns)

    def request(self, turn: int) -> Request:
        turns, keep = self._ask(turn)
        request = replace(
            self.base,
            id=RequestId.of(NAME, turn),
            turns=turns,
            cap=dictation.CAP if self.dictated else _CAP,
            normalise=partial(self._hear, turn, keep),
        )
        form = self._form(request)
        return replace(request, may_fail=any(form) and form not in self.taken)

    def _real_call(self, reply: Reply) -> ToolCall | None:
        names = {tool.name for tool in self.base.tools}
        usable = (c for c in reply.tool_calls if c.name in names and type(c.arguments) is dict)
        return next(usable, None)

    def answered(self, turn: int, request: Request) -> None:
        self.taken.add(self._form(request))
        reply = self.replies.get(turn, Reply())
        last: str | ToolUse = reply.text.strip() or "OK"
        if self.dictated and (tool := self.dictated.tool) and self.sends_results:
            if turn + 1 == _READS_RESULT:
                last = ToolUse(
                    self._real_call(reply) or self.dictated.call(tool), build_log(*self.checksums)
                )
            elif call := self._real_call(reply):
                last = ToolUse(call, self.dictated.mark)
        self.history = (*request.turns, last)

    def refused(self, request: Request) -> None:
        if self._form(request)[1]:
            self.sends_results = False
            self.history = (*self.history[:-1], "OK")
        else:
            self.base = replace(self.base, tools=())


def one_shot(name: RequestId, setup: Setup) -> Request:
    """A dictation for the buyer's own client, which sends its own tools in place of ours."""
    tool = TOOLS[setup.api == "responses"].name
    return Request(name, (dictate(STEPS, tool, setup.rng).prompt,), dictation.CAP, tools=TOOLS)


def _in_a_client(setup: Setup) -> Plan:
    """Only one message of each request is ours, so the conversation cannot grow."""
    session = session_id(setup.rng)
    for turn in range(_ONE_SHOTS):
        yield [replace(one_shot(RequestId.of(NAME, turn), setup), session=session)]


def _plan(setup: Setup, seen: Seen) -> Plan:
    return _in_a_client(setup) if setup.through_a_client else _converse(setup, seen)


def _converse(setup: Setup, seen: Seen) -> Plan:
    session = _Session(setup)
    request = session.base
    for turn in range(FOLLOW_UPS + 1):
        request = session.request(turn)
        yield [request]
        failures = [each.fault for each in seen if each.fault]
        if seen and seen[-1].fault is None:
            session.answered(turn, request)
        elif len(failures) >= _MOST_FAILURES:
            return
        elif request.may_fail and (failures[-1:] == ["rejected"] or len(failures) > 1):
            session.refused(request)
    yield [_with_new_code(replace(request, id=RequestId.of(NAME, _CONTROL)), setup.rng)]


def _read(seen: Seen) -> Rehearsal:
    turns = [each for each in seen if each.fault is None and each.id.key != (_CONTROL,)]
    control = next((e for e in seen if e.fault is None and e.id.key == (_CONTROL,)), None)
    return Rehearsal(turns[0] if turns else None, turns[1:], control)


def _judge(session: Rehearsal, case: Case) -> Judgement:
    """The probes that read it judge it."""
    return checked_if(session.cold, Text("it got no reply", "没有得到回复"))


PROBE = Probe(
    NAME,
    Text("a short coding session", "一段简短的编程会话"),
    Area.SERVICE,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9]|control", bare=lambda key: False),
    schedule=Schedule(
        priority=135,
        needs=(),
        demanded=lambda setup: setup.names("prompt_cache"),  # which has no other evidence
        skip=not_for_baselines,
    ),
    cost=Cost(
        usual=lambda setup: _ONE_SHOTS if setup.through_a_client else FOLLOW_UPS + 2,
        usual_output=64,
        cached=0.7,
        extra_input=lambda setup: (FOLLOW_UPS + 3) * 2 * prompt_tokens(setup.model),
    ),
)
