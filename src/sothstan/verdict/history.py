"""One endpoint's checks over time, and what has changed among them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..identity.baselines.thresholds import HISTORY_E
from ..identity.share import Share
from ..identity.standing import Reason
from ..types import Threshold
from .lines import Status

if TYPE_CHECKING:
    from .report import Report

_AGREEING = (Reason.MATCHES, Reason.NO_RIVAL, Reason.RIVAL_ALIKE, Reason.LISTS_FIT)
"""The answers agree with the claim. An alarm, or the lack of a rival, does not change that."""
_BY_CHANCE = "mixed_routing"
"""One honest check in a hundred may raise it, so it is left to the stricter change alarm."""


RECENT = Threshold("history_recent", 4, "The latest verdicts that a history's exit code looks at")
AGAINST = Threshold(
    "history_against", 3, "Of those, how many against the model's identity set the exit code"
)


@dataclass(frozen=True)
class Entry:
    date: str
    url: str
    model: str
    label: str | None
    """`None` if the endpoint could not be tested."""
    agrees: bool
    rejected: bool
    log_e: float
    runner_up: str | None
    runner_up_fits: bool
    share: Share | None
    alarms: Sequence[str]
    error: str | None
    requests_used: int
    baselines: Sequence[str]
    report_head: str
    reason: str | None = None
    references: str | None = None
    """Their digest, if lists were asked for."""
    decisive: bool = False
    """The lists accuse so plainly that it is safe to act on, even for a check run every day."""
    lines: Mapping[str, str] = field(default_factory=dict)
    """The status of each line of the result."""

    @classmethod
    def of(cls, report: Report) -> Entry:
        evidence, verdict, lists = report.evidence, report.verdict, report.identity
        return cls(
            date=evidence.run.date,
            url=evidence.url,
            model=evidence.run.model,
            label=verdict.label.value if verdict else None,
            agrees=bool(verdict and verdict.reason in _AGREEING),
            rejected=bool(verdict and verdict.claim_mismatch),
            log_e=round(verdict.log_e, 4) if verdict else 0.0,
            runner_up=verdict.runner_up if verdict else None,
            runner_up_fits=bool(verdict and verdict.runner_up_fits),
            share=verdict.share if verdict else None,
            alarms=[finding.kind for finding in verdict.alarms] if verdict else [],
            error=report.error.kind if report.error else None,
            requests_used=evidence.budget.requests_used,
            baselines=[used.digest for used in report.baselines if used.role == "claimed"],
            report_head=report.head,
            reason=verdict.reason.value if verdict else None,
            references=lists.references.digest if lists else None,
            decisive=bool(lists and lists.decisive),
            lines=report.lines.statuses if verdict else {},
        )

    @property
    def departs(self) -> bool:
        """Checks share their calibration replies, so their E cannot be multiplied. One check must
        reach `HISTORY_E` alone, which 365 honest checks do with chance at most 365 / `HISTORY_E`.
        """
        return self.rejected and (self.decisive or self.log_e >= math.log(HISTORY_E))

    @property
    def thorough(self) -> bool:
        """A check that rejects, or sees too little to agree, may have skipped the other probes."""
        return self.agrees or self.reason == Reason.NO_BASELINE


class Change(NamedTuple):
    kind: Literal["left", "returned"]
    at: int
    """The index of the check that showed it."""
    date: str
    since: str | None = None
    """The last check that agreed, before it left."""


class NewAlarm(NamedTuple):
    kind: str
    at: int
    date: str
    cleared: int | None = None
    """The index of the check that no longer raised it."""


class FailedLine(NamedTuple):
    """A line of the result that turned to failed."""

    line: str
    at: int
    date: str
    cleared: int | None = None
    """The index of the check in which it passed again."""


@dataclass(frozen=True)
class History:
    entries: Sequence[Entry]
    head: str = ""

    @cached_property
    def changes(self) -> list[Change]:
        """When the endpoint left its baseline or reference, and when it returned."""
        found: list[Change] = []
        away, last_match = False, None
        for at, entry in enumerate(self.entries):
            if entry.departs and not away:
                away = True
                found.append(Change("left", at, entry.date, last_match))
            elif entry.agrees:
                if away:
                    found.append(Change("returned", at, entry.date))
                away, last_match = False, entry.date
        return found

    @cached_property
    def new_alarms(self) -> list[NewAlarm]:
        """Alarms that the check before did not raise. Those of the first check were known."""
        found: list[NewAlarm] = []
        standing: dict[str, int | None] = {}  # places in `found`; `None` if it was known
        tested = [(at, entry) for at, entry in enumerate(self.entries) if entry.label]
        for at, entry in tested:
            for kind in entry.alarms:
                if kind != _BY_CHANCE and kind not in standing:
                    standing[kind] = None if at == tested[0][0] else len(found)
                    found += [] if standing[kind] is None else [NewAlarm(kind, at, entry.date)]
            for kind in standing.keys() - entry.alarms if entry.thorough else ():
                if (n := standing.pop(kind)) is not None:
                    found[n] = found[n]._replace(cleared=at)
        return found

    @cached_property
    def failed_lines(self) -> list[FailedLine]:
        """A check that did not examine a line leaves it as it was."""
        found: list[FailedLine] = []
        standing: dict[str, int | None] = {}  # places in `found`; `None` if it always failed
        examined: set[str] = set()
        for at, entry in enumerate(self.entries):
            for line, status in entry.lines.items():
                if status == Status.FAILED and line not in standing:
                    standing[line] = len(found) if line in examined else None
                    found += [FailedLine(line, at, entry.date)] if line in examined else []
                elif status == Status.PASSED and (n := standing.pop(line, None)) is not None:
                    found[n] = found[n]._replace(cleared=at)
            examined.update(k for k, status in entry.lines.items() if status != Status.NOT_CHECKED)
        return found

    @property
    def recent_rejections(self) -> int:
        """How many of the latest verdicts are against the model's identity."""
        tested = [entry for entry in self.entries if entry.label]
        return sum(entry.rejected for entry in tested[-int(RECENT) :])

    @property
    def keeps_failing(self) -> bool:
        """No one check need be decisive, and a pass in between does not clear it."""
        return self.recent_rejections >= AGAINST

    @property
    def away(self) -> bool:
        return bool(self.changes) and self.changes[-1].kind == "left"

    @property
    def standing_alarms(self) -> list[NewAlarm]:
        return [alarm for alarm in self.new_alarms if alarm.cleared is None]

    @property
    def exit_code(self) -> int:
        """1 while a change or a new alarm stands, or the model keeps being rejected."""
        return int(self.away or self.keeps_failing or bool(self.standing_alarms))
