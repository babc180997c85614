"""One report for people, and as the result that the library gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...identity.standing import ListEvidence
from ...storage.report import Sealed
from ...text import Text
from ...types import Baseline, Finding, Json, Observation
from ...verdict.lines import Lines
from ...verdict.report import Verdict
from ...verdict.session_cost import SessionCost
from ..page import Page
from ..view import View, json_text
from .page import report_page


@dataclass(frozen=True)
class ReportView(View):
    sealed: Sealed
    baselines: Sequence[Baseline] = ()
    """Those of the report that are at hand, whose answers its page sets beside the endpoint's."""
    notes: Sequence[Text] = ()

    @property
    def report(self) -> Json:
        """What `--json` prints."""
        return self.sealed.document

    @property
    def verdict(self) -> Verdict | None:
        return self.sealed.report.verdict

    @property
    def identity(self) -> ListEvidence | None:
        return self.sealed.report.identity

    @property
    def lines(self) -> Lines:
        return self.sealed.report.lines

    @property
    def session_cost(self) -> SessionCost | None:
        verdict = self.sealed.report.verdict
        return verdict.session_cost if verdict else None

    @property
    def observations(self) -> Sequence[Observation]:
        return self.sealed.report.evidence.observations

    @property
    def findings(self) -> Sequence[Finding]:
        return self.sealed.report.findings

    @property
    def exit_code(self) -> int:
        return self.sealed.report.exit_code

    def page(self) -> Page:
        return report_page(self.sealed.report, self.baselines, self.notes)

    def _json(self) -> Iterable[str]:
        return [json_text(self.report)]
