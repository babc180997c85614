"""Number lists. The identity test asks for them and draws the conclusions."""

from __future__ import annotations

from ...identity.references.asking import KEYS, PROBE_NAME, paths_in
from ...identity.standing import Path
from ...text import Text
from ...types import Area
from ..judgement import Case, Judgement
from ..probe import EVERY_DEPTH, Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup

_NO_REFERENCES = Text("references are not used", "未使用参考数据")


def _plan(setup: Setup, seen: Seen) -> Plan:
    """A run takes the test's rounds as they are. This gives a forecast its usual requests."""
    yield setup.identity.usual_requests()


def _judge(nothing: None, case: Case) -> Judgement:
    return Judgement(unchecked=case.identity.unchecked.get(PROBE_NAME, _NO_REFERENCES))


def _skip(setup: Setup) -> Text | None:
    if setup.baseline or setup.collecting:
        return Text("baselines are used in its place", "已改用基线")
    return None if setup.identity.probe == PROBE_NAME else _NO_REFERENCES


PROBE = Probe(
    PROBE_NAME,
    Text("how it writes lists of numbers", "写数列的习惯"),
    Area.MODEL,
    _judge,
    _plan,
    records=Records(keys=KEYS, bare=lambda key: Path.TOOLS not in paths_in(key)),
    schedule=Schedule(depths=EVERY_DEPTH, phase=Phase.LISTS, needs=(), skip=_skip),
    cost=Cost(
        usual=lambda setup: 0,
        usual_output=900,
        extra_output=lambda setup: setup.identity.most_output,
    ),
)
