"""Each alarm or shortfall as its own probe puts it to a buyer."""

from __future__ import annotations

from typing import NamedTuple

from ...probes import PROBES
from ...probes.judgement import Alarm
from ...text import Text
from ...types import Finding
from ...verdict.report import Verdict


class Raised(NamedTuple):
    finding: Finding
    probe: str
    alarm: Alarm

    @property
    def gist(self) -> Text:
        gist = self.alarm.gist
        return gist if isinstance(gist, Text) else gist(self.finding.figures)


def raised(verdict: Verdict) -> list[Raised]:
    """One for each kind of the probes' alarms and shortfalls, the gravest first. Those about
    identity have an `Account` instead."""
    known: dict[str, tuple[str, Alarm]] = {
        alarm.kind: (probe.name, alarm) for probe in PROBES for alarm in probe.alarms
    }
    first: dict[str, Finding] = {}
    for each in verdict.findings:
        if each.severity != "note" and each.kind in known:
            first.setdefault(each.kind, each)
    found = (Raised(finding, *known[kind]) for kind, finding in first.items())
    return sorted(found, key=lambda each: not each.alarm.danger)
