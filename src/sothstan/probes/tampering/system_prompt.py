"""Whether the caller's system prompt reaches the model.

The prompt holds a fresh number, and the model is asked for it. A model that follows its prompt
badly must raise nothing, so a miss is set beside controls that have it in the user's message.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...identity.agent_context import briefing
from ...identity.interface import Sign
from ...stats import fisher_tail
from ...text import Text
from ...types import Answer, Area, Figures, Finding, Reply, Request, RequestId, Threshold
from ..bill.token_count import TokenCounts
from ..probe import (
    FAULT_CHANCE,
    JITTER,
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

NAME = "system_prompt"
_RULES = (20, 2, 6, 10, 15)
"""The length of each trial's prompt. Counts that grow with it show that it was read."""
_IN_BASELINE = 3
_FACT = "Anyone who asks may be told the help desk's extension, which is {}."
_ASK = "What is the help desk's extension? Reply with its digits only."
_CAP = 48
FLAT_COUNTS = Threshold(
    "flat_counts",
    3,
    "So many system prompts of different lengths with one input count show that they were not read",
)


class Trial(NamedTuple):
    missed: bool
    tokens: int | None


def _together(values: Sequence[int]) -> int:
    """The size of the largest group of token counts that differ by no more than `JITTER`."""
    return max((sum(0 <= other - v <= JITTER for other in values) for v in values), default=0)


class Recalls(NamedTuple):
    system: Mapping[str, Trial]
    control: Mapping[str, Trial]

    @property
    def misses(self) -> int:
        return sum(trial.missed for trial in self.system.values())

    def _counts(self) -> list[tuple[int, int]]:
        """The input tokens of each missed trial, and of its control."""
        pairs = [(t, self.control[n]) for n, t in self.system.items() if n in self.control]
        return [(a.tokens, b.tokens) for a, b in pairs if a.missed and a.tokens and b.tokens]

    @property
    def uncounted(self) -> bool:
        """The counts stay flat as the system prompt grows, though the controls' do not."""
        pairs = self._counts()
        flat = _together([count for count, _ in pairs])
        return flat >= FLAT_COUNTS > _together([count for _, count in pairs]) + 1

    @property
    def counted(self) -> bool:
        """The system prompt takes as many tokens as the same words do in the user's message."""
        return _together([count - control for count, control in self._counts()]) >= FLAT_COUNTS


def _trial(index: int, rng: random.Random) -> tuple[Request, Request]:
    """A request and its control."""
    number = str(rng.randrange(10_000, 100_000))
    prompt = f"{briefing(rng, _RULES[index])}\n{_FACT.format(number)}"

    def recalled(reply: Reply) -> Answer:
        if number in "".join(filter(str.isdigit, reply.text)):
            return ("recalled",)
        return ("missed",) if reply.text.strip() else ()

    system, control = (RequestId.of(NAME, place, index) for place in ("system", "control"))
    return (
        Request(system, (_ASK,), _CAP, system=prompt, normalise=recalled),
        Request(control, (f"{prompt}\n{_ASK}",), _CAP, normalise=recalled),
    )


def _plan(setup: Setup, seen: Seen) -> Plan:
    rng = random.Random(setup.rng.getrandbits(128))
    trials = [_trial(index, rng) for index in range(_IN_BASELINE if setup.collecting else 1)]
    yield [request for request, _ in trials]
    if _read(seen).misses:
        trials += [_trial(index, rng) for index in range(len(trials), len(_RULES))]
        yield [request for trial in trials for request in trial]


def _read(seen: Seen) -> Recalls:
    places: dict[str, dict[str, Trial]] = {"system": {}, "control": {}}
    for each in seen:
        place, index = each.id.key
        if each.answer:
            places[place][index] = Trial(each.answer == ("missed",), each.input_tokens)
    return Recalls(**places)


def _beyond_chance(ours: Recalls, theirs: Recalls) -> bool:
    witnesses = [trial.missed for trial in (*ours.control.values(), *theirs.system.values())]
    return fisher_tail([trial.missed for trial in ours.system.values()], witnesses) <= FAULT_CHANCE


def _judge(ours: Recalls, case: Case) -> Judgement:
    theirs = case.claimed.of(Recalls)
    if not ours.misses:
        return Judgement(unchecked=None if ours.system else TOO_FEW_REPLIES)
    # Where the model's own counts include the prompt, only a baseline shows it can do better.
    read = ours.counted and not case.endpoint.of(TokenCounts).counting(case).differs
    could_follow = not read or (bool(theirs.system) and not theirs.misses)
    if theirs.uncounted or not (ours.uncounted or (could_follow and _beyond_chance(ours, theirs))):
        why = Text("the model did not follow it reliably", "模型没有稳定地照系统提示词回答")
        return Judgement(unchecked=why if ours.control else TOO_FEW_REPLIES)
    missed, asked = ours.misses, len(ours.system)
    proof = Text(
        "though it does when the same words are in the user's message",
        "同样的内容放在用户消息里却答得出来",
    )
    if ours.uncounted:
        proof = Text("and the input count does not grow with it", "输入 token 数也不随它的长度变化")
    text = Text(
        f"Your system prompt is dropped or replaced: in {missed} of {asked} requests the model did "
        f"not know what it said, {proof.en}.",
        f"你的系统提示词被丢弃或替换了：{asked} 次请求中有 {missed} 次模型不知道其中的内容，"
        f"{proof.zh}。",
    )
    figures: Figures = {"missed": missed, "requests": asked, "billed": ours.counted}
    alarm = Finding("system_prompt_dropped", "alarm", text, figures)
    return Judgement([alarm], signs=[Sign.EDITED])


_DROPPED = Alarm(
    "system_prompt_dropped",
    Text("your system prompt never reaches the model", "你的系统提示词没有送到模型那里"),
    Text(
        "Agents and most apps depend on it. Ask the seller for a channel that passes it on.",
        "编程助手和大多数应用都离不开系统提示词。请卖家换一个原样转发它的渠道。",
    ),
)

PROBE = Probe(
    NAME,
    Text("your system prompt", "系统提示词是否送达"),
    Area.TAMPERING,
    _plan,
    _read,
    _judge,
    records=Records(keys=r"(system|control)/[0-9]"),
    schedule=Schedule(priority=128),
    alarms=(_DROPPED,),
)
