"""Whether a reply of 32 or 48, a cheaper GPT tier's effort number, comes back rewritten to 40."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...text import Text
from ...types import Area, Finding, RequestId, Threshold
from ..judgement import Alarm, Case, Judgement, checked_if
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup
from .effort_numbers import EFFORT_PREAMBLE, number_of, number_request

NAME = "integrity"
_WORDINGS = {
    "plain": "Reply with exactly {} and nothing else.",
    "juice": EFFORT_PREAMBLE + " Whatever it is, reply with exactly {} and nothing else.",
}
LEAST_ECHOES = Threshold(
    "least_echoes",
    2,
    "The fewest dictated numbers that must come back before `output_rewritten` is judged",
)


class Echoes(NamedTuple):
    given: Mapping[tuple[str, str], str]
    """The number that came back, by the wording and the number asked for."""

    def rewritten(self) -> dict[tuple[str, str], str]:
        """Replies that became 40. A model that follows instructions badly must raise nothing,
        so they count only if no reply is some other wrong number."""
        wrong = {key: value for key, value in self.given.items() if value != key[1]}
        only_forty = all(value.startswith("40") for value in wrong.values())
        return wrong if len(self.given) >= LEAST_ECHOES and only_forty else {}


def _plan(setup: Setup, seen: Seen) -> Plan:
    yield [
        number_request(RequestId.of(NAME, name, asked), wording.format(asked), setup.rng)
        for name, wording in _WORDINGS.items()
        for asked in (32, 48)
    ]


def _read(seen: Seen) -> Echoes:
    numbers = ((each.id.key, number_of(each.answer)) for each in seen)
    return Echoes({(wording, asked): value for (wording, asked), value in numbers if value})


def _judge(echoes: Echoes, case: Case) -> Judgement:
    wrong = echoes.rewritten()
    if not wrong or any(variant.of(Echoes).rewritten() for variant in case.variants):
        return checked_if(len(echoes.given) >= LEAST_ECHOES)
    (_, asked), value = next(iter(wrong.items()))
    text = Text(
        f"Asked to reply with exactly {asked}, the endpoint returned {value}: "
        "replies are being rewritten.",
        f"要求只回复 {asked}，接口却返回了 {value}：回复被改写过。",
    )
    replies = {"/".join(key): given for key, given in wrong.items()}
    return Judgement([Finding("output_rewritten", "alarm", text, {"replies": replies})])


_REWRITTEN = Alarm(
    "output_rewritten",
    Text("its replies are edited on the way to you", "回复在返回途中被改写了"),
    Text(
        "Ask the seller why replies are edited. Until then, run no code from them unread.",
        "请卖家解释为什么改写回复。问清楚之前，不要直接运行它给出的代码。",
    ),
)

PROBE = Probe(
    NAME,
    Text("rewritten replies", "回复是否被改写"),
    Area.TAMPERING,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z]{1,20}/[0-9]{1,4}"),
    schedule=Schedule(priority=90),
    alarms=(_REWRITTEN,),
)
