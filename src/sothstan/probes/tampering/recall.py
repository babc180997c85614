"""Whether the system prompt, and a conversation's earlier turns, reach the model.

Each holds a fresh number, and the model is asked for it. The rehearsal asks first, so trials are
sent only if it missed or did not run. A model that follows its prompt badly must raise nothing, so
a miss is set beside controls that have the same words in the last message.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ...identity.agent_context import briefing
from ...identity.interface import Sign
from ...stats import fisher_tail
from ...text import Text
from ...types import Area, Figures, Finding, Request, RequestId, Threshold
from ..bill.counting import TokenCounts
from ..judgement import FAULT_CHANCE, JITTER, TOO_FEW_REPLIES, Alarm, Case, Judgement, checked_if
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup
from ..rehearsal import MISSED, SYSTEM_FACT, USER_FACT, Arrived, arrived, five_digits, recalls

FLAT_COUNTS = Threshold(
    "flat_counts", 3, "So many prompts of different lengths with one input count were not read"
)
_RULES = (20, 2, 6, 10, 15)
"""The length of each trial's prompt. Counts that grow with it show that it was read."""
_IN_BASELINE = 3
_LONG = 2
"""Whole briefings that are added where only the rehearsal's long prompt may have been lost."""
_EXCHANGES = 7
"""As many as the rehearsal has, since a relay may keep the last few."""
_CAP = 48
_CONTROL = "control"


class Trial(NamedTuple):
    missed: bool
    tokens: int | None


def _together(values: Sequence[int]) -> int:
    """The size of the largest group of token counts that differ by no more than `JITTER`."""
    return max((sum(0 <= other - v <= JITTER for other in values) for v in values), default=0)


class Recalls(NamedTuple):
    trials: Mapping[str, Trial]
    controls: Mapping[str, Trial]

    @classmethod
    def read(cls, seen: Seen) -> Recalls:
        """Long trials stand in for the short one that came before them."""
        places: tuple[dict[str, Trial], dict[str, Trial]] = {}, {}
        long = [each for each in seen if int(each.id.key[1]) >= len(_RULES)]
        for each in long or seen:
            place, index = each.id.key
            if each.answer:
                places[place == _CONTROL][index] = Trial(MISSED in each.answer, each.input_tokens)
        return cls(*places)

    @property
    def misses(self) -> int:
        return sum(trial.missed for trial in self.trials.values())

    def _counts(self) -> list[tuple[int, int]]:
        """The input tokens of each missed trial, and of its control."""
        pairs = [(t, self.controls[n]) for n, t in self.trials.items() if n in self.controls]
        return [(a.tokens, b.tokens) for a, b in pairs if a.missed and a.tokens and b.tokens]

    @property
    def uncounted(self) -> bool:
        """The counts stay flat as the prompt grows, though the controls' do not."""
        pairs = self._counts()
        flat = _together([count for count, _ in pairs])
        return flat >= FLAT_COUNTS > _together([count for _, count in pairs]) + 1

    @property
    def counted(self) -> bool:
        """The prompt takes as many tokens as the same words do in the last message."""
        return _together([count - control for count, control in self._counts()]) >= FLAT_COUNTS

    def beyond_chance(self, baseline: Recalls) -> bool:
        witnesses = [trial.missed for trial in (*self.controls.values(), *baseline.trials.values())]
        return fisher_tail([t.missed for t in self.trials.values()], witnesses) <= FAULT_CHANCE


class SystemRecalls(Recalls):
    """Readings are told apart by their types, so each of the two probes has its own."""


class TurnRecalls(Recalls):
    pass


class _Parts(NamedTuple):
    system: str | None
    turns: tuple[str, ...]


def _in_the_system_prompt(number: str, rules: int, long: bool, rng: random.Random) -> _Parts:
    lines = [*(briefing(rng) for _ in range(_LONG * long)), briefing(rng, rules)]
    question = "What is the help desk's extension? Reply with its digits only."
    return _Parts("\n".join([*lines, SYSTEM_FACT.format(number)]), (question,))


def _in_the_first_turn(number: str, rules: int, long: bool, rng: random.Random) -> _Parts:
    notes = f"{USER_FACT.format(number)} These are my team's notes:\n{briefing(rng, rules)}"
    chat = [text for step in range(1, _EXCHANGES) for text in (f"Step {step} is done.", "Good.")]
    question = "Which ticket am I working on? Reply with its digits only."
    return _Parts(None, (notes, "Understood.", *chat, question))


class _Subject(NamedTuple):
    name: str
    place: str
    """The first part of its trials' keys."""
    about: Text
    reading: type[Recalls]
    parts: Callable[[str, int, bool, random.Random], _Parts]
    rehearsed: Callable[[Arrived], bool | None]
    lost: Text
    alarm: Alarm
    any_able_model: bool
    """Whether a model that has a reference is sure to manage it. A hidden prompt may forbid one
    to tell what its system prompt holds."""


def _trial(subject: _Subject, index: int, rng: random.Random) -> list[Request]:
    """A request and its control."""
    number = five_digits(rng)
    long, size = divmod(index, len(_RULES))
    system, turns = subject.parts(number, _RULES[size], bool(long), rng)
    trial, control = (RequestId.of(subject.name, at, index) for at in (subject.place, _CONTROL))
    in_one = "\n".join(filter(None, [system, *turns]))
    return [
        Request(trial, turns, _CAP, system=system, normalise=lambda r: recalls(r, number)),
        Request(control, (in_one,), _CAP, normalise=lambda r: recalls(r, number)),
    ]


def _plan(subject: _Subject, setup: Setup, seen: Seen) -> Plan:
    """Long trials are dear, so they follow only if the rehearsal missed and a short one did not."""
    rehearsed = subject.rehearsed(arrived(setup.observed()))
    for start in {True: (), None: (0,), False: (0, len(_RULES))}[rehearsed]:
        trials = [_trial(subject, start + n, setup.rng) for n in range(len(_RULES))]
        yield [request for request, _ in trials[: _IN_BASELINE if setup.collecting else 1]]
        if Recalls.read(seen).misses:
            yield [request for trial in trials for request in trial]
            return


def _judge(subject: _Subject, ours: Recalls, case: Case) -> Judgement:
    theirs = case.claimed.of(subject.reading)
    if not ours.misses:
        shown = ours.trials or subject.rehearsed(arrived(case.endpoint.traffic.observations))
        return checked_if(shown)
    # Where the model's own counts include the prompt, something must show that it can do better.
    read = ours.counted and not case.endpoint.of(TokenCounts).counting(case).differs
    able = bool(theirs.trials) and not theirs.misses
    able |= subject.any_able_model and Sign.VOUCHES in case.signs
    blamed = ours.uncounted or ((able or not read) and ours.beyond_chance(theirs))
    if theirs.uncounted or not blamed:
        why = Text("the model did not recall it reliably", "模型没能稳定地复述其中的内容")
        return Judgement(unchecked=why if ours.controls else TOO_FEW_REPLIES)
    missed, asked = ours.misses, len(ours.trials)
    proof = Text(
        "though it does when the same words are in the last message",
        "同样的内容放在最后一条消息里却答得出来",
    )
    if ours.uncounted:
        proof = Text("and the input count does not grow with it", "输入 token 数也不随它的长度变化")
    text = Text(
        f"{subject.lost.en}: in {missed} of {asked} requests the model did not know what it said, "
        f"{proof.en}.",
        f"{subject.lost.zh}：{asked} 次请求中有 {missed} 次模型不知道其中的内容，{proof.zh}。",
    )
    figures: Figures = {"missed": missed, "requests": asked, "billed": ours.counted}
    return Judgement([Finding(subject.alarm.kind, "alarm", text, figures)], signs=[Sign.EDITED])


def _usual(subject: _Subject, setup: Setup) -> int:
    return _IN_BASELINE if setup.collecting else int(setup.only is not None)


def _probe(subject: _Subject, priority: int) -> Probe[Recalls]:
    return Probe(
        subject.name,
        subject.about,
        Area.TAMPERING,
        partial(_judge, subject),
        partial(_plan, subject),
        subject.reading.read,
        records=Records(
            keys=rf"({subject.place}|{_CONTROL})/[0-9]", bare=lambda key: key[0] != "first"
        ),
        schedule=Schedule(priority=priority, phase=Phase.CONFIRM, reads_others=True),
        cost=Cost(usual=partial(_usual, subject)),
        alarms=(subject.alarm,),
    )


_SYSTEM_PROMPT = _Subject(
    "system_prompt",
    "system",
    Text("your system prompt", "系统提示词是否送达"),
    SystemRecalls,
    _in_the_system_prompt,
    lambda found: found.system_prompt,
    Text("Your system prompt is dropped or replaced", "你的系统提示词被丢弃或替换了"),
    Alarm(
        "system_prompt_dropped",
        Text("your system prompt never reaches it", "你的系统提示词没有送到模型那里"),
        Text(
            "Agents and most apps depend on it. Ask the seller for a channel that passes it on.",
            "编程助手和大多数应用都离不开系统提示词。请卖家换一个原样转发它的渠道。",
        ),
    ),
    any_able_model=False,
)
_EARLIER_TURNS = _Subject(
    "earlier_turns",
    "first",
    Text("earlier turns", "之前的对话是否送达"),
    TurnRecalls,
    _in_the_first_turn,
    lambda found: found.first_turn,
    Text("The start of a conversation is dropped", "对话开头的内容被丢弃了"),
    Alarm(
        "history_dropped",
        Text("your earlier turns do not reach it", "之前的对话没有送到模型那里"),
        Text(
            "An agent forgets its task. Ask the seller for a channel that passes on the whole "
            "conversation.",
            "编程助手会因此忘记任务。请卖家换一个完整转发对话的渠道。",
        ),
    ),
    any_able_model=True,
)
SYSTEM_PROMPT_PROBE, EARLIER_TURNS_PROBE = _probe(_SYSTEM_PROMPT, 128), _probe(_EARLIER_TURNS, 126)
