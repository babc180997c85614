"""`score`: judge a saved report or audit again, offline."""

from __future__ import annotations

from dataclasses import dataclass

from ..audits.results import AUDIT_FORMATS, AuditResult, open_saved, score_saved
from ..render.check import ReportView
from ..render.view import FORMATS
from ..runner.options import ReferenceOptions, option
from ..storage.audit import Audit
from ..storage.files import PathLike
from .arguments import WithBaselines
from .audit import WithPrevious, save_audit
from .outputs import Outputs


@dataclass(frozen=True, kw_only=True)
class Arguments(WithBaselines, WithPrevious, ReferenceOptions):
    report: PathLike = option(
        "", "a JSON report or audit", "JSON 格式的报告或审计结果", "FILE", "required", is_input=True
    )
    only: str | None = option(
        None,
        "take this target's report out of the audit: NAME, or NAME/MODEL",
        "从审计结果中取出这个目标的报告：名称，或“名称/模型”",
        "NAME",
    )


def score(report: PathLike, **options: object) -> AuditResult | ReportView:
    """Check a saved report or audit, and judge it again. It connects to nothing."""
    call = Arguments.read(options, report=report)
    saved, checked = open_saved(call.report)
    whole_audit = isinstance(saved, Audit) and call.only is None
    outputs = Outputs(call, AUDIT_FORMATS if whole_audit else FORMATS)
    previous = call.load_previous(outputs)
    pool = call.pool()._replace(references=call.own_references, no_references=call.no_references)
    result = score_saved(saved, checked, pool, call.only, previous)
    for note in result.notes if call.json else ():  # otherwise the page has them
        call.listener.tell(note)
    if isinstance(result, AuditResult):
        return save_audit(result, outputs)
    outputs.write_report(result)
    return result
