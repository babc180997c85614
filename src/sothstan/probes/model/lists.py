"""Number lists. The identity test asks for them and draws the conclusions."""

from __future__ import annotations

from typing import NamedTuple

from ...identity.interface import RunState
from ...identity.references.asking import PROBE_NAME, WITH_TOOLS
from ...text import Text
from ...types import Area
from ..probe import (
    EVERY_DEPTH,
    Case,
    Cost,
    Judgement,
    Phase,
    Plan,
    Probe,
    Records,
    Schedule,
    Seen,
    Setup,
)

_NO_REFERENCES = Text("references are not used", "未使用参考数据")


class ListCount(NamedTuple):
    asked: int


def _plan(setup: Setup, seen: Seen) -> Plan:
    """A run takes the test's rounds as they are. This gives a forecast the same requests."""
    if setup.identity.probe == PROBE_NAME:
        yield from (each.requests for each in setup.identity.rounds(RunState(setup.rng, seen)))


def _judge(lists: ListCount, case: Case) -> Judgement:
    return Judgement(unchecked=case.identity.unchecked.get(PROBE_NAME, _NO_REFERENCES))


def _skip(setup: Setup) -> Text | None:
    if setup.baseline or setup.collecting:
        return Text("baselines are used in its place", "已改用基线")
    return None if setup.identity.probe == PROBE_NAME else _NO_REFERENCES


PROBE = Probe(
    PROBE_NAME,
    Text("how it writes lists of numbers", "写数列的习惯"),
    Area.MODEL,
    _plan,
    lambda seen: ListCount(len(seen)),
    _judge,
    records=Records(keys=r"[0-9]{1,4}(/long|/tools)?", bare=lambda key: WITH_TOOLS not in key),
    schedule=Schedule(depths=EVERY_DEPTH, phase=Phase.LISTS, skip=_skip),
    cost=Cost(
        usual=lambda setup: 0,
        usual_output=800,
        extra_output=lambda setup: setup.identity.most_output,
    ),
)
