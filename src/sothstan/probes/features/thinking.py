"""Whether a request to think is passed on.

A gateway may hide the thinking, so output that is billed beyond the visible text counts as thinking
too. A model that decides for itself may skip it on an easy task, so the task takes several steps.
"""

from __future__ import annotations

import random
from typing import NamedTuple

from ...catalog.abilities import abilities_of
from ...catalog.names import read_name
from ...text import Text, join
from ...types import Area, Finding, Observation, Request, RequestId, Threshold
from ..judgement import TOO_FEW_REPLIES, Alarm, Case, Judgement
from ..probe import Cost, Plan, Probe, Records, Schedule, Seen, Setup, not_for_baselines

NAME = "extended_thinking"
UNTHINKING = Threshold(
    "unthinking_replies",
    3,
    "Replies with no thinking, of as many that asked for it, in a shortfall",
)
HIDDEN_TOKENS = Threshold(
    "hidden_thinking_tokens", 16, "Output tokens beyond the text's bytes that count as thinking"
)
_ASKED_BY_EFFORT = ("claude", "gemini", "gpt")
"""The families whose thinking is turned on by the standard parameters that we send."""
_CAP = 2048
_PROMPT = (
    "Start with x = {}. Four times over, replace x with the remainder of x * x + {} divided by "
    "997. Think it through, and reply with the last value of x only."
)


class Thoughts(NamedTuple):
    replies: list[Observation]
    refused: bool


def _thought(reply: Observation) -> bool:
    return reply.thought or (reply.output_tokens or 0) > reply.length + HIDDEN_TOKENS


def _request(index: int, rng: random.Random) -> Request:
    prompt = _PROMPT.format(rng.randrange(300, 900), rng.randrange(11, 99))
    name = RequestId.of(NAME, index)
    return Request(name, (prompt,), _CAP, think=True, may_fail=True, patience=2)


def _plan(setup: Setup, seen: Seen) -> Plan:
    if not any(each.thought for each in setup.observed()):
        yield [_request(0, setup.rng)]
        if not (_read(seen).refused or any(map(_thought, _read(seen).replies))):
            yield [_request(index, setup.rng) for index in range(int(UNTHINKING) + 1)]


def _read(seen: Seen) -> Thoughts:
    asked = [each for each in seen if {"think", "effort"}.isdisjoint(each.dropped)]
    refused = bool(seen) and all(each.fault == "rejected" for each in asked)
    return Thoughts([each for each in asked if each.fault is None], refused)


def _judge(ours: Thoughts, case: Case) -> Judgement:
    if any(map(_thought, ours.replies)) or any(e.thought for e in case.endpoint.traffic.replies):
        return Judgement(said=Text("Thinking works.", "思考功能正常。"))
    if ours.refused:
        said = Text(
            "The relay refuses a request to think with an error, though the model takes one.",
            "中转会报错拒绝开启思考的请求，而模型本身是支持的。",
        )
        return Judgement([Finding("thinking_refused", "note", said)], unsettled=True, said=said)
    counted = sum(bool(each.output_tokens) for each in ours.replies)
    if counted < UNTHINKING:
        hidden = Text(
            "no thinking is shown, and none is counted", "既看不到思考内容，也没有用量可查"
        )
        return Judgement(unchecked=hidden if len(ours.replies) > counted else TOO_FEW_REPLIES)
    text = Text(
        f"Thinking was asked for {counted} times, and none came back or was billed.",
        f"{counted} 次请求要求开启思考，却既没有返回思考内容，也没有相应的用量。",
    )
    name = read_name(case.run.model)
    if name.family not in _ASKED_BY_EFFORT and name.effort != "thinking":
        why = Text(
            "This model may need a switch of its vendor's own.", "这个模型可能要用厂商专有的开关。"
        )
        return Judgement(unsettled=True, said=join([text, why]))
    return Judgement([Finding(_IGNORED.kind, "shortfall", text, {"requests": counted})])


def _skip(setup: Setup) -> Text | None:
    why = Text("the model is not known to think", "没有资料表明这个模型支持思考")
    return not_for_baselines(setup) or (None if abilities_of(setup.model).thinking else why)


_IGNORED = Alarm(
    "thinking_ignored",
    Text("it does not think when asked to", "要求思考时它并没有思考"),
    Text(
        "Ask the seller for a channel that passes the thinking setting on.",
        "请卖家换一个会转发思考设置的渠道。",
    ),
)

PROBE = Probe(
    NAME,
    Text("thinking", "思考功能"),
    Area.FEATURES,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9]", bare=lambda key: False),
    schedule=Schedule(priority=64, skip=_skip, reads_others=True),
    cost=Cost(usual_output=400),
    alarms=(_IGNORED,),
)
