"""The status of each line of a result. A line passes only for what was examined."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, NamedTuple

from ..identity.standing import Reason
from ..types import Area, Threshold

if TYPE_CHECKING:
    from .report import Report, Verdict

POOR_SERVICE = Threshold(
    "poor_service", 0.1, "Share of requests that fail or need a retry, above which Service fails"
)


class Status(str, enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNSETTLED = "unsettled"
    NOT_CHECKED = "not_checked"

    def __str__(self) -> str:
        return self.value


class Line(NamedTuple):
    status: Status
    not_checked: tuple[str, ...] = ()
    """The line's probes that did not run, or could not conclude."""


class Lines(dict[str, Line]):
    """By the line's name, which is also an attribute: `lines.bill` is `lines["bill"]`."""

    def __getattr__(self, name: str) -> Line:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    @property
    def statuses(self) -> dict[str, str]:
        return {name: line.status.value for name, line in self.items()}


def _own_status(report: Report, verdict: Verdict, area: Area) -> Status:
    """What the line is if nothing was found wrong."""
    statuses = {each.status for each in verdict.coverage(area)}
    if area is Area.MODEL:
        if verdict.claim_mismatch:
            return Status.FAILED
        if verdict.reason is Reason.NO_BASELINE and not (verdict.cheaper or verdict.identity):
            return Status.NOT_CHECKED
        return Status.PASSED if verdict.reason is Reason.MATCHES else Status.UNSETTLED
    if area is Area.SERVICE:
        requests, failures = report.service[:2]
        if not (failures or any(each.status for each in report.evidence.observations)):
            return Status.NOT_CHECKED
        return Status.FAILED if failures > POOR_SERVICE * requests else Status.PASSED
    if area is Area.CHANNEL:  # clues can be forged, so they never pass or fail
        return Status.UNSETTLED if "checked" in statuses else Status.NOT_CHECKED
    if "unsettled" in statuses:
        return Status.UNSETTLED
    return Status.PASSED if "checked" in statuses else Status.NOT_CHECKED


def lines_of(report: Report) -> Lines:
    """Empty for a run that judges no claim."""
    verdict, lines = report.verdict, Lines()
    if report.error and not verdict:
        lines.update({area.value: Line(Status.NOT_CHECKED) for area in Area})
        if report.error.kind not in ("budget", "interrupted"):  # those two are our own doing
            lines[Area.SERVICE.value] = Line(Status.FAILED)
    elif verdict:
        for area in Area:
            status = Status.FAILED if verdict.faults(area) else _own_status(report, verdict, area)
            left = tuple(each.probe for each in verdict.coverage(area) if each.why)
            lines[area.value] = Line(status, left)
    return lines
