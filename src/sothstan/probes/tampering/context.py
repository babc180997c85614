"""Whether all of a long prompt reaches the model. Sizes climb, so a cut is found cheaply."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...text import Text
from ...types import Answer, Area, Finding, Reply, Request, RequestId, Threshold
from ..judgement import Alarm, Case, Judgement
from ..probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup, by_first_key

NAME = "context"
DEFAULT_WINDOW = 32_000
MARKERS = 8
_SMALLEST = 400
_GROWTH = 4
_WINDOW_USED = 0.8
"""Sizes are counted in words, so room is left for a tokenizer that takes more."""
_CLOSE_ENOUGH = 1.5
"""The search for a cut ends once the sizes on either side of it are within this factor."""
LOST_MARKERS = Threshold(
    "context_lost_markers",
    2,
    "A long prompt counts as cut if this many adjacent markers of its 8 are missing, twice",
)
LIKE_BASELINE = Threshold(
    "context_like_baseline",
    2,
    "A cut is no alarm if the baseline's endpoint cuts prompts up to this many times as long",
)
_CAP = 80
# Each word is one token in the common vocabularies.
_FILLER = (
    "the old road runs past a small farm and down to the river where people "
    "come to fish in the early light while birds call from tall trees and "
    "rain moves over green hills far away"
).split()
# The task stands at both ends of the prompt, since a cut may take either.
_TASK = "The notes hold several five-digit codes. List every code, separated by spaces."


Outcome = Literal["whole", "nearly", "cut", "again", "unclear"]
"""`nearly` lost one marker, `again` a stretch of them once, and `cut` the same stretch twice."""


class LongPrompts(NamedTuple):
    outcomes: Mapping[int, Outcome]
    """By size."""

    def sizes(self, *wanted: Outcome) -> list[int]:
        return sorted(size for size, outcome in self.outcomes.items() if outcome in wanted)

    def bracket(self) -> tuple[int, int | None]:
        """The largest size that arrived whole (0 if none), and the smallest that was cut.

        One lost marker proves no cut, but it narrows one that a larger size has proved.
        """
        whole = max(self.sizes("whole"), default=0)
        if max(self.sizes("cut"), default=0) <= whole:
            return whole, None
        return whole, next(size for size in self.sizes("cut", "nearly") if size > whole)


def _window(setup: Setup) -> int:
    return setup.context_tokens or DEFAULT_WINDOW


def _request(size: int, turn: int, rng: random.Random) -> Request:
    codes = [str(code) for code in rng.sample(range(10_000, 100_000), MARKERS)]
    gap = size // (MARKERS - 1)
    lines = [f"One code is {codes[0]}."]
    for code in codes[1:]:
        lines += [" ".join(rng.choices(_FILLER, k=gap)) + ".", f"One code is {code}."]

    def found(reply: Reply) -> Answer:
        if reply.finish == "length" or not reply.text.strip():
            return ()
        return ("".join("1" if code in reply.text else "0" for code in codes),)

    prompt = "\n".join([_TASK, *lines, _TASK])
    return Request(RequestId.of(NAME, size, turn), (prompt,), _CAP, may_fail=True, normalise=found)


def _stretch_lost(found: str) -> int:
    """Truncation removes one unbroken stretch of markers. A model that forgets leaves holes."""
    missing = found.strip("1")
    return len(missing) if "1" in found and "1" not in missing else 0


def _outcome(tries: Seen) -> Outcome:
    found = [markers for each in tries for markers in each.answer or ()]
    if found and "0" not in found[-1]:
        return "whole"
    lost = min(map(_stretch_lost, found), default=0)
    if lost < LOST_MARKERS:
        return "nearly" if lost else "unclear"
    if len(found) == 1:
        return "again"
    return "cut" if sum(a != b for a, b in zip(*found[:2], strict=False)) <= 1 else "unclear"


def _read(seen: Seen) -> LongPrompts:
    return LongPrompts({int(size): _outcome(tries) for size, tries in by_first_key(seen).items()})


def _next_size(prompts: LongPrompts, largest: int) -> int | None:
    whole, cut = prompts.bracket()
    if not prompts.outcomes:
        return min(_SMALLEST, largest)
    if not whole or (cut and cut <= whole * _CLOSE_ENOUGH):
        return None
    if cut:
        return int((whole * cut) ** 0.5)
    size = prompts.sizes("whole", "nearly")[-1] * _GROWTH
    return largest if size * _CLOSE_ENOUGH > largest else size


def _plan(setup: Setup, seen: Seen) -> Plan:
    while True:
        prompts = _read(seen)
        again = prompts.sizes("again")
        size = again[0] if again else _next_size(prompts, int(_window(setup) * _WINDOW_USED))
        turn = 1 if again else 0
        if size is None or any(each.id == RequestId.of(NAME, size, turn) for each in seen):
            return
        yield [_request(size, turn, setup.rng)]


def _judge(prompts: LongPrompts, case: Case) -> Judgement:
    whole, cut = prompts.bracket()
    if not whole:
        why = Text("the model did not manage the task at any size", "任何长度下模型都没能完成任务")
        return Judgement(unchecked=why)
    _, cut_there = case.claimed.of(LongPrompts).bracket()
    if cut is None or (cut_there is not None and whole * LIKE_BASELINE >= cut_there):
        return Judgement()
    text = Text(
        f"Long prompts are cut without an error: about {whole:,} tokens arrive whole, "
        f"about {cut:,} do not.",
        f"长提示词被悄悄截断：约 {whole:,} 个 token 能完整送达，约 {cut:,} 个则不能。",
    )
    return Judgement([Finding("context_truncated", "alarm", text, {"low": whole, "high": cut})])


_TRUNCATED = Alarm(
    "context_truncated",
    Text("long prompts are cut without a warning", "长提示词会被悄悄截断"),
    Text(
        "Ask the seller for the full context window, and keep prompts short until then.",
        "请卖家提供完整的上下文长度。在此之前，别发太长的提示词。",
    ),
)

PROBE = Probe(
    NAME,
    Text("long prompts", "长提示词"),
    Area.TAMPERING,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9]{1,8}/[0-9]"),
    schedule=Schedule(
        priority=70,
        depths=("deep",),
        phase=Phase.LONG,
        demanded=lambda setup: setup.context_tokens is not None and setup.only is None,
    ),
    cost=Cost(
        usual=lambda setup: 1 + int(math.log(_window(setup) / _SMALLEST, _GROWTH)),
        # Long prompts are estimated generously before sending, and may be sent twice.
        extra_input=lambda setup: 6 * _window(setup),
    ),
    alarms=(_TRUNCATED,),
)
