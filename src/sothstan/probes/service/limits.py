"""Which parameters are honoured. Honest gateways drop some, so this weighs nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...identity.baselines.words import words
from ...text import Text
from ...types import Area, Finding, Request, RequestId
from ..judgement import Case, Judgement, checked_if
from ..model.precision import Continuations
from ..probe import SMALL_CAP, Plan, Probe, Records, Schedule, Seen, Setup

NAME = "limits"
# Longer than the cap in any tokenizer, yet cheap if the cap is ignored.
_LAST = 30
_COUNT = f"Count from 1 to {_LAST}, separated by spaces."
_NOT_RECORDED = {"session", "cache_marks", "think", "no_stream"}
"""No baseline sends these, so it cannot show that they are taken."""
_SHORT = ("Say hello in one word.",)


class Parameters(NamedTuple):
    honoured: Mapping[str, bool]
    """For `cap`, `logprobs` and `n`. Absent if that cannot be told."""


def _plan(setup: Setup, seen: Seen) -> Plan:
    cap, logprobs, n = (RequestId.of(NAME, name) for name in ("cap", "logprobs", "n"))
    yield [
        Request(cap, (_COUNT,), SMALL_CAP, normalise=lambda reply: words(reply.text, _LAST)),
        Request(logprobs, _SHORT, SMALL_CAP, logprobs=True, may_fail=True),
        Request(n, _SHORT, SMALL_CAP, choices=2, may_fail=True),
    ]


def _read(seen: Seen) -> Parameters:
    by_name = {each.id.key[0]: each for each in seen}
    honoured = {}
    if (cap := by_name.get("cap")) and cap.cap == SMALL_CAP and cap.answer:
        if len(cap.answer) == _LAST:
            honoured["cap"] = False
        elif cap.finish == "length":
            honoured["cap"] = True
    for name in ("logprobs", "n"):
        each = by_name.get(name)
        if each and each.fault in (None, "rejected") and name not in each.dropped:
            honoured[name] = bool(each.logprobs) if name == "logprobs" else each.choices > 1
    return Parameters(honoured)


def _judge(parameters: Parameters, case: Case) -> Judgement:
    theirs = case.claimed.of(Parameters).honoured if case.same_api else {}
    ignored = {
        name
        for name, honoured in parameters.honoured.items()
        if not honoured and theirs.get(name, name == "cap")
    }
    if case.same_api:
        ignored |= case.endpoint.traffic.dropped - case.claimed.traffic.dropped - _NOT_RECORDED
    if case.endpoint.of(Continuations).wanders_unlike(case.claimed.of(Continuations)):
        ignored.add("temperature")
    if not ignored:
        return checked_if(parameters.honoured)
    names = sorted(ignored)
    text = Text(
        f"The endpoint ignores or refuses these parameters: {', '.join(names)}.",
        f"接口忽略或拒绝了这些参数：{'、'.join(names)}。",
    )
    return Judgement([Finding("parameter_ignored", "note", text, {"parameters": names})])


PROBE = Probe(
    NAME,
    Text("request parameters", "请求参数"),
    Area.SERVICE,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z_]{1,40}", bare=lambda key: key != ("n",)),
    schedule=Schedule(priority=20),
)
