"""The status of each line of a result. A line passes only for what was examined."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from ..identity.standing import Reason
from ..probes import BY_NAME
from ..types import Area, Observation, Threshold

if TYPE_CHECKING:
    from .report import Coverage, Report, Verdict

POOR_SERVICE = Threshold(
    "poor_service", 0.1, "Share of requests that fail or need a retry, above which Service fails"
)
_REFUSALS = (None, "rejected", "filtered", "budget")
"""Some requests are meant to be refused, a filter is no outage, and the budget is ours."""
_LONG_REPLY = 40
"""Output tokens. A shorter reply shows the wait for the first token, and not the pace."""
_AT_ONCE = 2000
"""Tokens a second, after the first. No hosted model writes so fast: the stream was held back."""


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


class Service(NamedTuple):
    requests: int
    failures: int
    """Requests that failed, or needed a retry, though they were meant to succeed."""
    first_token_ms: int | None = None
    tokens_per_second: float | None = None
    arrives_at_once: bool = False
    """Streamed replies come whole, after the model has finished."""


def _like_requests(streamed: Sequence[Observation]) -> Sequence[Observation]:
    """The long replies of one probe, the one that has most: other prompts take other times."""
    by_probe: dict[str, list[Observation]] = {}
    for each in streamed:
        if (each.output_tokens or 0) - (each.thinking_tokens or 0) >= _LONG_REPLY:
            by_probe.setdefault(each.id.probe, []).append(each)
    return max(by_probe.values(), key=len, default=streamed)


def service_of(observations: Sequence[Observation]) -> Service:
    own = [each for each in observations if each.id.peer is None and each.fault != "budget"]
    failures = sum((e.fault not in _REFUSALS and not e.sha256) or e.retries > 0 for e in own)
    like = _like_requests([each for each in own if each.first_token_ms is not None])
    if not like:
        return Service(len(own), failures)
    first = round(median(each.first_token_ms or 0 for each in like))
    long = [each for each in like if (each.output_tokens or 0) >= _LONG_REPLY]
    if not long:
        return Service(len(own), failures, first)
    # Thinking that is not shown ends before the first token. What is shown may start it.
    after_first = median(
        1000
        * ((e.output_tokens or 0) - (e.thinking_tokens or 0))
        / max(1, e.latency_ms - (e.first_token_ms or 0))
        for e in long
    )
    if after_first < _AT_ONCE:
        return Service(len(own), failures, first, round(after_first, 1))
    overall = median(1000 * (e.output_tokens or 0) / max(1, e.latency_ms) for e in long)
    return Service(len(own), failures, first, round(overall, 1), overall < _AT_ONCE)


def coverage_of(verdict: Verdict, area: Area) -> list[Coverage]:
    return [c for c in verdict.probes if c.probe in BY_NAME and BY_NAME[c.probe].area is area]


def _own_status(report: Report, verdict: Verdict, area: Area) -> Status:
    """What the line is if nothing was found wrong."""
    statuses = {each.status for each in coverage_of(verdict, area)}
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
    verdict = report.verdict
    if verdict is None:
        ours = report.error is None or report.error.kind in ("budget", "interrupted")
        failed: Mapping[Area, Status] = {} if ours else {Area.SERVICE: Status.FAILED}
        areas = Area if report.error else ()
        return Lines({area.value: Line(failed.get(area, Status.NOT_CHECKED)) for area in areas})
    lines = Lines()
    for area in Area:
        wrong = any(each.area is area and each.severity != "note" for each in verdict.findings)
        left = tuple(each.probe for each in coverage_of(verdict, area) if each.why)
        lines[area.value] = Line(
            Status.FAILED if wrong else _own_status(report, verdict, area), left
        )
    return lines
