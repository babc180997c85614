from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from ..audits.results import AUDIT_FORMATS, AuditResult, open_saved, score_saved
from ..render.view import FORMATS, ReportView
from ..storage.audit import Audit
from ..storage.files import PathLike
from .audit import previous_of, written
from .calls import Saving, WithLineup, taking
from .outputs import Outputs


@dataclass(frozen=True)
class ScoreCall(WithLineup, Saving):
    report: PathLike
    _: KW_ONLY
    only: str | None = None
    previous: PathLike | None = None
    references: PathLike | None = None
    no_references: bool = False


@taking(ScoreCall)
def score(call: ScoreCall) -> AuditResult | ReportView:
    """Check a saved report or audit, and judge it again. It connects to nothing."""
    saved, checked = open_saved(call.report)
    whole_audit = isinstance(saved, Audit) and call.only is None
    outputs = Outputs(call, AUDIT_FORMATS if whole_audit else FORMATS)
    previous = previous_of(call.previous, outputs)
    pool = call.pool().with_references(call.references, call.no_references)
    result = score_saved(saved, checked, pool, call.only, previous)
    for note in result.notes if call.json else ():  # otherwise the page has them
        call.listener.tell(note)
    if isinstance(result, AuditResult):
        return written(result, outputs)
    outputs.write_report(result)
    return result
