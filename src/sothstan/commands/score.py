"""`score`: judge a saved report or audit again, offline."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import replace

from ..audits.assembly import assemble, finish, row_of
from ..audits.picking import pick_row
from ..audits.results import AuditResult
from ..errors import UsageError
from ..render.check import ReportView
from ..runner.score import score as judge_again
from ..storage.audit import Audit, load_result
from ..storage.evidence_log import is_evidence_log, load_evidence_log
from ..storage.files import PathLike
from ..storage.registry import BaselinePool
from ..storage.report import Sealed
from ..storage.spill import SpillFile
from ..text import Text
from .arguments import ScoreArguments
from .audit_outputs import AuditOutputs
from .inputs import baseline_pool, with_inputs
from .outputs import Outputs


def _open_saved(path: PathLike) -> tuple[Audit | Sealed, Text]:
    """With a note on what was checked. A run that was killed left its log in the report's place."""
    if not os.path.exists(path) and os.path.exists(f"{path}.partial"):
        path = f"{path}.partial"
    if os.path.isfile(path) and is_evidence_log(path):
        unsealed = Text(
            f"{path} is the evidence of a run that never finished, so no hash chain covered it.",
            f"{path} 是一次未完成的运行留下的证据，此前没有哈希链保护。",
        )
        return load_evidence_log(path), unsealed
    saved = load_result(path)
    head = saved.head if isinstance(saved, Audit) else saved.report.head
    return saved, Text(
        f"The hash chain is intact, with head {head}.", f"哈希链完好，链头为 {head}。"
    )


def _extract(audit: Audit, name: str, pool: BaselinePool, intact: Text) -> ReportView:
    """The very report that the audit's head covers, unless the user asks for another line-up."""
    row = pick_row(audit.rows, name)
    recorded = row.open()
    scored = judge_again(recorded, pool)
    tied = Text(
        f"This is {row.name}, row {row.index + 1} of that audit, whose head covers the report "
        f"{row.chain_head}.",
        f"这是该审计的第 {row.index + 1} 行（{row.name}）；审计的链头涵盖报告 {row.chain_head}。",
    )
    sealed = scored.sealed if pool.chosen else recorded
    return ReportView(sealed, [*scored.claimed, *scored.rivals], [intact, tied, scored.note])


def _rescore(audit: Audit, pool: BaselinePool) -> tuple[Audit, list[Text]]:
    """Judge every row again. The notes say how many rows came out in which way."""
    rows, notes, spill_file = [], Counter[Text](), SpillFile()
    for row in audit.rows:
        sealed = row.open()
        if not sealed.report.error:
            scored = judge_again(sealed, pool, one_of_many=True)
            sealed = scored.sealed
            notes[scored.note] += 1
        again = row_of(row.index, row.name, row.columns, sealed, spill_file)
        rows.append(replace(again, previous=row.previous, other_results=row.other_results))
    counted = [
        Text(f"{n} of the rows: {note.en}", f"其中 {n} 行：{note.zh}") for note, n in notes.items()
    ]
    scored_again = assemble(rows, audit.targets_digest, audit.targets)
    return replace(scored_again, previous=audit.previous), counted


def score(report: PathLike, **options: object) -> AuditResult | ReportView:
    """Check a saved report or audit, and judge it again. It connects to nothing."""
    call = with_inputs(ScoreArguments.read(options, report=report))
    saved, checked = _open_saved(call.report)
    pool = baseline_pool(call)._replace(
        references=call.references, no_references=call.no_references
    )

    def tell_notes(result: AuditResult | ReportView) -> None:
        for note in result.notes if call.json else ():  # otherwise the page has them
            call.listener.tell(note)

    if isinstance(saved, Audit) and call.only is None:
        of_audit = AuditOutputs(call)
        audit, notes = _rescore(saved, pool)
        tell_notes(result := AuditResult(finish(audit, of_audit.previous), [checked, *notes]))
        return of_audit.write_audit(result)
    if call.previous or (call.only is not None and isinstance(saved, Sealed)):
        raise UsageError(
            "--only and --previous each need an audit, and cannot be combined here.",
            "--only 和 --previous 都只能用于审计结果，且在这里不能同时使用。",
        )
    outputs = Outputs(call)
    if isinstance(saved, Audit):
        view = _extract(saved, call.only or "", pool, checked)
    else:
        scored = judge_again(saved, pool)
        view = ReportView(scored.sealed, [*scored.claimed, *scored.rivals], [checked, scored.note])
    tell_notes(view)
    outputs.write_report(view)
    return view
