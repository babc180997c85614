"""A report: what was observed and what was concluded. Pages are made from this alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ..catalog.prices import Price
from ..errors import COULD_NOT_TEST
from ..identity.baselines.two_sample import TwoSample
from ..identity.standing import ListEvidence, Standing
from ..probes import BY_NAME
from ..probes.probe import IDENTIFYING
from ..text import Text
from ..types import (
    Area,
    Baseline,
    Figures,
    Finding,
    Observation,
    Run,
    Usage,
    VerdictLabel,
)
from ..wire.ledgers.statement import Statement
from .lines import Lines, lines_of
from .service import Service, service_of
from .session_cost import SessionCost
from .thresholds import THRESHOLDS

BY_HAND = "(pasted)"
"""Stands for the address of replies that came by hand, and for their model if none is claimed."""


class Coverage(NamedTuple):
    """Whether one probe's subject was checked."""

    probe: str
    status: Literal["checked", "unsettled", "stood_down", "failed", "not_run"]
    why: Text | None = None
    """A clause, unless it was checked."""
    said: Text | None = None
    """What it saw, in a sentence for its line of the result."""


@dataclass(frozen=True, kw_only=True)
class Verdict(Standing):
    """A standing with all probes' findings, alarms first. An alarm may have raised the label."""

    label: VerdictLabel
    probes: tuple[Coverage, ...] = ()
    sections: Mapping[str, Figures] = field(default_factory=dict)
    """The probes' own fields of the report."""
    cheaper: Mapping[str, TwoSample] = field(default_factory=dict)
    """How it compares with each cheaper model that was asked."""
    session_cost: SessionCost | None = None

    @property
    def alarms(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "alarm")

    def faults(self, area: Area | None = None) -> list[Finding]:
        """The alarms and shortfalls of one line, or of all."""
        return [f for f in self.findings if f.severity != "note" and area in (None, f.area)]

    def coverage(self, area: Area) -> list[Coverage]:
        return [c for c in self.probes if c.probe in BY_NAME and BY_NAME[c.probe].area is area]


class BudgetRecord(NamedTuple):
    requests_used: int
    prompt_tokens_used: int
    output_tokens_used: int
    max_requests: int
    max_prompt_tokens: int
    max_output_tokens: int
    failed: tuple[int, int, int] = (0, 0, 0)
    """Of the requests and tokens used, those charged for attempts that gave no reply."""
    price: Price | None = None
    spent: float | None = None
    """The money for the replies at that price, each priced by its own usage."""

    @property
    def answered(self) -> tuple[int, int, int]:
        """The requests and tokens of the attempts that gave a reply."""
        return self[0] - self.failed[0], self[1] - self.failed[1], self[2] - self.failed[2]

    def cost(self, requests: int, read: int, written: int) -> float:
        return self.price.cost(Usage.of(read, written), requests) if self.price else 0.0

    @property
    def total(self) -> float:
        """The money for the replies."""
        return self.cost(*self.answered) if self.spent is None else self.spent


@dataclass(frozen=True)
class Evidence:
    """All of a report that judging does not change."""

    kind: str
    url: str
    run: Run
    observations: Sequence[Observation]
    budget: BudgetRecord
    depth: str
    peer_url: str | None = None
    statement: Statement | None = None


class Failure(NamedTuple):
    kind: str
    text: Text


class BaselineUsed(NamedTuple):
    role: Literal["claimed", "rival"]
    model: str
    date: str
    digest: str


@dataclass(frozen=True)
class Report:
    """It has just one of `verdict`, `comparison` and `error`, unless it only names a model."""

    evidence: Evidence
    verdict: Verdict | None = None
    comparison: TwoSample | None = None
    error: Failure | None = None
    identity: ListEvidence | None = None
    findings: Sequence[Finding] = ()
    baselines: Sequence[BaselineUsed] = ()
    embedded: Sequence[Baseline] = ()
    thresholds: Mapping[str, float] = field(default_factory=lambda: THRESHOLDS)
    head: str = ""
    """Of its hash chain, once it is sealed."""

    @cached_property
    def requests_covered(self) -> int:
        """How far into the run the model's identity was tested. A relay may switch after that."""
        own = [each for each in self.evidence.observations if each.id.peer is None]
        tests = (BY_NAME[e.id.probe].schedule.phase in IDENTIFYING and bool(e.answer) for e in own)
        return max((place for place, test in enumerate(tests, 1) if test), default=0)

    @property
    def notes(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "note"]

    @property
    def shortcomings(self) -> list[Text]:
        """What a run that came to an end fell short in, apart from the probes that it skipped."""
        return [each.why for each in self.evidence.run.skipped if not (each.probes or self.error)]

    @cached_property
    def service(self) -> Service:
        return service_of(self.evidence.observations)

    @cached_property
    def lines(self) -> Lines:
        return lines_of(self)

    @property
    def label(self) -> str:
        if self.identity and not self.verdict:
            return "IDENTIFIED" if self.identity.candidates else VerdictLabel.INCONCLUSIVE.value
        return self.verdict.label.value if self.verdict else "ERROR"

    @property
    def exit_code(self) -> int:
        if self.verdict:
            return self.verdict.label.exit_code
        if self.identity:
            return 0 if self.identity.candidates else VerdictLabel.INCONCLUSIVE.exit_code
        return self.comparison.exit_code if self.comparison else COULD_NOT_TEST
