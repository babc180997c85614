"""Where an audit goes, so that saving it loses neither paid work nor an earlier audit."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from ..audits.assembly import lost_verdicts
from ..audits.results import AUDIT_FORMATS, AuditResult
from ..errors import FileError
from ..storage.audit import load_previous
from .arguments import WithPrevious
from .outputs import Outputs, spare_name


class AuditOutputs(Outputs):
    def __init__(self, call: WithPrevious) -> None:
        super().__init__(call, AUDIT_FORMATS)
        self.previous = None if call.previous is None else load_previous(call.previous)
        self.keep_earlier([Path(call.previous)] if call.previous else [])

    def write_audit(self, result: AuditResult) -> AuditResult:
        audit = result.audit
        errors = sum(row.label == "ERROR" for row in audit.rows)
        for path in self.json_paths() if errors else ():
            with suppress(FileError):
                if lost_verdicts(audit, load_previous(path)):
                    self.keep_earlier([path])
        reports = (row.open().report for row in audit.rows)
        paid = self.keeps_unasked and any(report.evidence.observations for report in reports)
        spare = spare_name("audit", audit.date, audit.head) if paid else None
        self.write(result, spare, failed=0 < errors == len(audit.rows))
        return result
