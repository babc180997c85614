"""An audit as a result, and `score` and `merge`, which make one from saved files offline."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import UsageError
from ..render import render
from ..render.audit import audit_csv, audit_html, audit_page
from ..render.check import ReportView
from ..render.page import Page
from ..render.view import FORMATS, View
from ..runner.score import score
from ..storage import files
from ..storage.audit import Audit, Previous, Row, audit_json, load_audit, load_result
from ..storage.evidence_log import is_evidence_log, load_evidence_log
from ..storage.registry import BaselinePool
from ..storage.report import Sealed
from ..storage.spill import SpillFile
from ..text import Lang, Text
from .assembly import finish, join_shards, rescore
from .targets import pick_row

AUDIT_FORMATS = (*FORMATS, ".csv")


@dataclass(frozen=True)
class AuditResult(View):
    audit: Audit
    notes: Sequence[Text] = ()
    formats = AUDIT_FORMATS

    @property
    def rows(self) -> Sequence[Row]:
        return self.audit.rows

    @property
    def previous(self) -> Previous | None:
        return self.audit.previous

    @property
    def head(self) -> str:
        return self.audit.head

    @property
    def exit_code(self) -> int:
        return self.audit.exit_code

    def page(self) -> Page:
        return audit_page(self.audit, self.notes)

    def _json(self) -> Iterable[str]:
        return audit_json(self.audit)

    def pieces(self, extension: str, lang: Lang) -> Iterable[str]:
        if extension == ".csv":
            return [audit_csv(self.audit, lang)]
        if extension in (".html", ".htm"):
            return [audit_html(self.audit, self.notes, lang)]
        if extension == ".md":
            return [render(audit_page(self.audit, self.notes, wide=True), extension, lang)]
        return super().pieces(extension, lang)


def _intact(head: str) -> Text:
    return Text(f"The hash chain is intact, with head {head}.", f"哈希链完好，链头为 {head}。")


def open_saved(path: files.PathLike) -> tuple[Audit | Sealed, Text]:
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
    return saved, _intact(saved.head if isinstance(saved, Audit) else saved.report.head)


def _extract(audit: Audit, name: str, pool: BaselinePool, intact: Text) -> ReportView:
    """The very report that the audit's head covers, unless the user asks for another line-up."""
    row = pick_row(audit.rows, name)
    recorded = row.open()
    scored = score(recorded, pool)
    tied = Text(
        f"This is {row.name}, row {row.index + 1} of that audit, whose head covers the report "
        f"{row.chain_head}.",
        f"这是该审计的第 {row.index + 1} 行（{row.name}）；审计的链头涵盖报告 {row.chain_head}。",
    )
    sealed = scored.sealed if pool.chosen else recorded
    return ReportView(sealed, [*scored.claimed, *scored.rivals], [intact, tied, scored.note])


def score_saved(
    saved: Audit | Sealed,
    checked: Text,
    pool: BaselinePool,
    only: str | None = None,
    previous: Previous | None = None,
) -> AuditResult | ReportView:
    whole_audit = isinstance(saved, Audit) and only is None
    if (previous and not whole_audit) or (only is not None and isinstance(saved, Sealed)):
        raise UsageError(
            "--only and --previous each need an audit, and cannot be combined here.",
            "--only 和 --previous 都只能用于审计结果，且在这里不能同时使用。",
        )
    if isinstance(saved, Sealed):
        scored = score(saved, pool)
        return ReportView(scored.sealed, [*scored.claimed, *scored.rivals], [checked, scored.note])
    if only is not None:
        return _extract(saved, only, pool, checked)
    audit, notes = rescore(saved, pool)
    return AuditResult(finish(audit, previous), [checked, *notes])


def merge_shards(paths: Iterable[files.PathLike], previous: Previous | None) -> AuditResult:
    spill_file = SpillFile()
    shards = [load_audit(path, spill_file) for path in paths]
    if not shards:
        raise UsageError("Name the shards to merge.", "请指定要合并的分片。")
    return AuditResult(finish(join_shards(shards), previous))
