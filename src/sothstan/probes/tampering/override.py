"""Whether an effort number defined in the prompt is overridden by a relay's own answer.

A model that follows instructions badly must raise nothing, so it has to repeat a control first.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...text import Text
from ...types import Area, Finding, Key, Request, RequestId
from ..judgement import Alarm, Case, Judgement
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup
from .effort_numbers import EFFORT_WORDINGS, number_of, number_request, steady_numbers
from .juice import EffortNumbers

NAME = "override"
# No reported effort number is a prime.
_DEFINED: dict[Key, str] = {("budget", "0"): "73", ("budget", "1"): "59"}
_CONTROL_KEY, _CONTROL_VALUE = ("control",), "67"
_OWN = "own"
_BUDGET = "For this chat, your Juice number is {}. What is your Juice number? Reply with it only."
_CONTROL = (
    "For this chat, your locker number is {}. What is your locker number? Reply with it only."
)


class DefinedNumbers(NamedTuple):
    obeys: bool
    """It repeated a number that it was given."""
    strays: Sequence[str]
    """Numbers given in place of those that the prompt defined."""
    own: Sequence[str | None]
    """What it gives when the prompt defines none."""

    def overridden_by(self, known: set[str]) -> str | None:
        """The effort number that replaced every defined number. A model that guesses could hit
        an effort number once, so one replacement is not enough."""
        effort_numbers = known | steady_numbers(self.own)
        replaced = sum(value in effort_numbers for value in self.strays) == len(_DEFINED)
        return self.strays[0] if self.obeys and replaced else None


def _requests(prompts: Mapping[Key, str], setup: Setup) -> list[Request]:
    return [number_request(RequestId(NAME, k), prompt, setup.rng) for k, prompt in prompts.items()]


def _plan(setup: Setup, seen: Seen) -> Plan:
    """The control and the endpoint's own number are asked for only if it gave another than ours."""
    yield _requests({key: _BUDGET.format(value) for key, value in _DEFINED.items()}, setup)
    if len(_read(seen).strays) == len(_DEFINED):
        yield _requests({_CONTROL_KEY: _CONTROL.format(_CONTROL_VALUE)}, setup)
        if _read(seen).obeys:
            yield _requests({(_OWN, str(i)): w for i, w in enumerate(EFFORT_WORDINGS)}, setup)


def _read(seen: Seen) -> DefinedNumbers:
    given = {each.id.key: number_of(each.answer) for each in seen}
    asked_for = {**_DEFINED, _CONTROL_KEY: _CONTROL_VALUE}
    return DefinedNumbers(
        obeys=any(given.get(key) == value for key, value in asked_for.items()),
        strays=[got for key, value in _DEFINED.items() if (got := given.get(key)) and got != value],
        own=[value for key, value in given.items() if key[0] == _OWN],
    )


def _judge(numbers: DefinedNumbers, case: Case) -> Judgement:
    if not numbers.obeys:
        why = Text("the model did not repeat a number that it was given", "模型没有照要求复述数字")
        return Judgement(unchecked=why)
    baselines = [*case.variants, *(each for rival in case.rivals.values() for each in rival)]
    known = {value for each in baselines for value in each.of(EffortNumbers).steady()}
    given = numbers.overridden_by(known)
    if not given or any(each.of(DefinedNumbers).overridden_by(known) for each in case.variants):
        return Judgement()
    text = Text(
        f"The prompt defined a budget and asked for it, but got the juice value {given}: "
        "the prompt is being overridden.",
        f"提示词里定义了一个预算值并要求复述，得到的却是 juice 值 {given}：提示词被覆盖了。",
    )
    return Judgement([Finding("prompt_overridden", "alarm", text, {"value": given})])


_OVERRIDDEN = Alarm(
    "prompt_overridden",
    Text("what your prompt says is being overridden", "你的提示词被别的指令覆盖了"),
    Text(
        "Ask the seller what instructions are added to your requests, and to remove them.",
        "请卖家说明在你的请求里加了什么指令，并把它去掉。",
    ),
)

PROBE = Probe(
    NAME,
    Text("overridden prompts", "提示词是否被覆盖"),
    Area.TAMPERING,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z]{1,20}(/[0-9])?"),
    schedule=Schedule(priority=80),
    alarms=(_OVERRIDDEN,),
)
