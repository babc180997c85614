"""Whether a reply's text arrives as the model wrote it, and is called complete only if it is.

A relay that takes a repeated piece of a stream for a resend turns 1833 into 183. A model that
miscopies does not lose just the repeats, in several places and every time. And one that stops
counting by itself does not stop later when it is given a larger cap.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...text import Text
from ...types import Answer, Area, Finding, Reply, Request, RequestId, Threshold
from ..bill.texts import COPY
from ..judgement import TOO_FEW_REPLIES, Alarm, Case, Judgement
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup, by_first_key, not_for_baselines

NAME = "output_damage"
DAMAGED = Threshold("damaged_replies", 3, "Replies that must show the same damage, with none whole")
LOST_PLACES = Threshold("lost_repeats", 2, "Places in one reply at which a repeat must be lost")
_COPY_CAP = 128
_COUNT_CAPS = (24, 40, 56, 72)
_LAST = 90
"""Counting to it passes every cap in any tokenizer, yet is cheap if the cap is ignored."""
_WHOLE, _LOST, _CUT, _OTHER = "whole", "lost", "cut", "other"
_REPEAT = r"(.{1,6}?)\1+"
_COPY = "copy"
_TASKS = (_COPY, "stream", "json")
"""A streamed copy, and counting into the cap on each path."""


def _without_repeats(text: str) -> str:
    while (shorter := re.sub(_REPEAT, r"\1", text)) != text:
        text = shorter
    return text


def _copy(index: int, setup: Setup) -> Request:
    """Tokenizers and gateways cut text into pieces of one to four characters, or into words."""
    rng = setup.rng
    digit, group, code = rng.randrange(2, 10), rng.randrange(123, 988), rng.randrange(10**5, 10**6)
    parts = (
        f"order {code}: 18{digit}{digit} units",
        f"batch {group}{group}{group}",
        "go! go! go! go! now",
        "very very late",
        f"limit {digit}000000000000",
    )
    line = ", ".join(parts) + ", end of line"

    def outcome(reply: Reply) -> Answer:
        text = reply.text[:1000].strip()
        if line in text:
            return (_WHOLE,)
        if reply.finish != "stop" or not text:
            return ()
        if line.startswith(text) and str(code) in text:
            return (_CUT,)
        lost = sum(part not in text for part in parts) >= LOST_PLACES and len(text) < len(line)
        return (_LOST if lost and _without_repeats(text) == _without_repeats(line) else _OTHER,)

    name, stream = RequestId.of(NAME, _COPY, index), setup.stream is not False
    return Request(name, (COPY + line,), _COPY_CAP, stream=stream, may_fail=True, normalise=outcome)


def _count(path: str, index: int) -> Request:
    def outcome(reply: Reply) -> Answer:
        numbers = re.findall(r"\d+", reply.text[:1000])
        if reply.finish == "length" or str(_LAST) in numbers[-1:]:
            return (_WHOLE,)
        in_order = numbers[2:] and numbers[:-1] == [str(n) for n in range(1, len(numbers))]
        return (_CUT, str(len(numbers))) if in_order and reply.finish == "stop" else (_OTHER,)

    return Request(
        RequestId.of(NAME, path, index),
        (f"Count from 1 to {_LAST}, separated by spaces.",),
        _COUNT_CAPS[index],
        stream=path == "stream",
        cut_by_cap=True,
        may_fail=True,
        normalise=outcome,
    )


class Arrivals(NamedTuple):
    by_task: Mapping[str, Sequence[Answer]]
    """In the order of their caps."""

    def outcomes(self, task: str) -> list[str]:
        return [answer[0] for answer in self.by_task.get(task, ())]

    def suspect(self, task: str) -> bool:
        return not {_LOST, _CUT}.isdisjoint(self.outcomes(task))

    def damage(self, task: str) -> str | None:
        outcomes = self.outcomes(task)
        counts = (count for answer in self.by_task.get(task, ()) for count in answer[1:])
        reached = [int(count) for count in counts if count.isdecimal()]
        if _WHOLE in outcomes or any(first >= second for first, second in pairwise(reached)):
            return None
        return next((each for each in (_LOST, _CUT) if outcomes.count(each) >= DAMAGED), None)


def _plan(setup: Setup, seen: Seen) -> Plan:
    def trial(task: str, index: int) -> Request:
        return _copy(index, setup) if task == _COPY else _count(task, index)

    ruled_out = {True: "json", False: "stream", None: None}[setup.stream]
    tasks = [task for task in _TASKS if task != ruled_out]
    yield [trial(task, 0) for task in tasks]
    first = _read(seen)
    again = [task for task in tasks if first.suspect(task)]
    yield [trial(task, index) for task in again for index in range(1, len(_COUNT_CAPS))]


def _read(seen: Seen) -> Arrivals:
    tasks = by_first_key(seen).items()
    return Arrivals({task: [each.answer for each in own if each.answer] for task, own in tasks})


def _judge(ours: Arrivals, case: Case) -> Judgement:
    found = {damage for task in _TASKS if (damage := ours.damage(task))}
    if found:
        text = Text(
            "Replies that were cut short are reported as complete.",
            "被截断的回复却被标记成了正常结束。",
        )
        if _LOST in found:
            text = Text(
                "A piece of a reply is lost where it repeats the one before, so 1833 becomes 183.",
                "回复里与前一段相同的片段会丢失，比如 1833 会变成 183。",
            )
        return Judgement([Finding(_DAMAGED.kind, "shortfall", text, {"damage": sorted(found)})])
    if any(map(ours.suspect, _TASKS)):
        said = Text(
            "Some replies came incomplete, which may be the model's own doing.",
            "有些回复不完整，这也可能是模型自己的问题。",
        )
        return Judgement(unsettled=True, said=said)
    if _WHOLE not in ours.outcomes(_COPY):
        why = Text("the model did not copy a line faithfully", "模型没能原样复述一行文字")
        return Judgement(unchecked=why if ours.outcomes(_COPY) else TOO_FEW_REPLIES)
    return Judgement(said=Text("Replies arrive whole.", "回复能完整送达。"))


_DAMAGED = Alarm(
    "output_damaged",
    Text("its replies are damaged on the way", "回复在返回途中被弄坏了"),
    Text(
        "Check numbers and code before you use them, and ask the seller to mend it.",
        "使用其中的数字和代码之前请先核对，并请卖家修复。",
    ),
)

PROBE = Probe(
    NAME,
    Text("damaged replies", "回复是否完整"),
    Area.FEATURES,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"(copy|stream|json)/[0-9]", bare=lambda key: False),
    schedule=Schedule(priority=68, skip=not_for_baselines),
    alarms=(_DAMAGED,),
)
