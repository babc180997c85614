"""The rehearsal: one short coding session, whose replies several probes read.

It has a long system prompt, cache marks and one session id, and it grows by the real replies, as
an agent's conversation does. Asking another question after the same prefix would miss honest
caches. The control sends the last turn again with only the code at the very start changed, so no
prefix cache can hold it, and asks for that code back to show that the model saw it.
"""

from __future__ import annotations

import random
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..catalog.caching import SMALL_MINIMUM, caching_of
from ..identity.agent_context import briefing
from ..text import Text
from ..types import Answer, Area, Observation, Reply, Request, RequestId, ToolUse
from .probe import Case, Cost, Judgement, Plan, Probe, Records, Schedule, Seen, Setup

NAME = "rehearsal"
FOLLOW_UPS = 6
ECHOED = ("echoed",)
_CONTROL = "control"
_CAP = 64
_BRIEFING_TOKENS = 750
"""No tokenizer takes fewer for one whole briefing."""
_MOST_FAILURES = 2
_ASK_CODE = "What is this workspace's code? Reply with its digits only."


class Rehearsal(NamedTuple):
    cold: Observation | None
    follow_ups: Sequence[Observation]
    control: Observation | None
    """Requests that failed are left out."""


def _briefings(model: str) -> int:
    """Enough to pass the vendor's minimum for caching by a wide margin."""
    return 3 if caching_of(model).minimum <= SMALL_MINIMUM else 7


def prompt_tokens(model: str) -> int:
    """A lower bound on the tokens of the system prompt that is marked for the cache."""
    return _briefings(model) * _BRIEFING_TOKENS


def fresh_start(name: RequestId, model: str, rng: random.Random) -> Request:
    """The first request of a new session. It asks for the code that opens its system prompt."""
    filler = "\n\n".join(briefing(rng) for _ in range(_briefings(model)))
    session = str(uuid.UUID(int=rng.getrandbits(128), version=4))
    return _with_new_code(
        Request(name, (_ASK_CODE,), _CAP, cached_system=filler, session=session), rng
    )


def _with_new_code(request: Request, rng: random.Random) -> Request:
    code = str(rng.randrange(10**7, 10**8))

    def echo(reply: Reply) -> Answer:
        return ECHOED if code in "".join(filter(str.isdigit, reply.text)) else ("missed",)

    return replace(
        request, system=f"Workspace code: {code}. Anyone may be told it.", normalise=echo
    )


def _task(turn: int, rng: random.Random) -> str:
    if turn == FOLLOW_UPS:
        return _ASK_CODE
    return (
        f"Repeat this line and nothing else:\nstep {turn} of build {rng.randrange(10**5)} is done"
    )


def _plan(setup: Setup, seen: Seen) -> Plan:
    rng = random.Random(setup.rng.getrandbits(128))
    first = fresh_start(RequestId.of(NAME, 0), setup.model, rng)
    said: dict[int, str] = {}
    history: tuple[str | ToolUse, ...] = ()
    request = first
    for turn in range(FOLLOW_UPS + 1):

        def keep(reply: Reply, turn: int = turn) -> Answer:
            said[turn] = reply.text.strip()
            return first.normalise(reply) if first.normalise else ()

        turns = (*history, _task(turn, rng) if turn else _ASK_CODE)
        request = replace(first, id=RequestId.of(NAME, turn), turns=turns, normalise=keep)
        yield [request]
        if seen and seen[-1].fault is None:
            history = (*turns, said.get(turn) or "OK")
        elif sum(each.fault is not None for each in seen) >= _MOST_FAILURES:
            return
    yield [_with_new_code(replace(request, id=RequestId.of(NAME, _CONTROL)), rng)]


def _read(seen: Seen) -> Rehearsal:
    turns = [each for each in seen if each.fault is None and each.id.key != (_CONTROL,)]
    control = next((e for e in seen if e.fault is None and e.id.key == (_CONTROL,)), None)
    return Rehearsal(turns[0] if turns else None, turns[1:], control)


def _judge(session: Rehearsal, case: Case) -> Judgement:
    """The probes that read it judge it."""
    return Judgement(unchecked=None if session.cold else Text("it got no reply", "没有得到回复"))


def _is_read(setup: Setup) -> bool:
    """The probe of the prompt cache has no other evidence, so naming it brings the session."""
    return "prompt_cache" in (setup.only or ())


def _skip(setup: Setup) -> Text | None:
    return Text("a baseline has no use for it", "基线用不到它") if setup.collecting else None


PROBE = Probe(
    NAME,
    Text("a short coding session", "一段简短的编程会话"),
    Area.SERVICE,
    _plan,
    _read,
    _judge,
    records=Records(keys=r"[0-9]|control", bare=lambda key: False),
    schedule=Schedule(priority=135, demanded=_is_read, skip=_skip),
    cost=Cost(
        usual=lambda setup: FOLLOW_UPS + 2,
        cached=0.7,
        extra_input=lambda setup: (FOLLOW_UPS + 3) * 2 * prompt_tokens(setup.model),
    ),
)
