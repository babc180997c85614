"""An audit as a result, in any of its formats."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..render import render
from ..render.audit import audit_csv, audit_html, audit_page
from ..render.page import Page
from ..render.view import FORMATS, View
from ..storage.audit import Audit, Previous, Row, audit_json
from ..text import Lang, Text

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
