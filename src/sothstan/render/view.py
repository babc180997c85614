"""A result in any of its formats, for the command line and the library alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..identity.standing import ListEvidence
from ..storage import files
from ..storage.report import Sealed
from ..text import Lang, Text
from ..types import Baseline, Finding, Json, Observation
from ..verdict import Verdict
from ..verdict.lines import Lines
from ..verdict.session_cost import SessionCost
from . import WRITERS, render
from .check import report_page
from .page import Page

FORMATS = (".json", *WRITERS)


def unknown_format(path: object, formats: Iterable[str]) -> UsageError:
    listed = ", ".join(formats)
    return UsageError(
        f"{path}: --out must end in one of {listed}.", f"{path}：--out 必须以 {listed} 之一结尾。"
    )


def json_text(document: Json) -> str:
    """Kept to ASCII, so that it survives any console."""
    return json.dumps(document, indent=1) + "\n"


class View:
    formats: tuple[str, ...] = FORMATS

    def page(self) -> Page:
        raise NotImplementedError

    def _json(self) -> Iterable[str]:
        raise NotImplementedError

    def pieces(self, extension: str, lang: Lang) -> Iterable[str]:
        if extension not in self.formats:
            raise unknown_format(extension, self.formats)
        return self._json() if extension == ".json" else [render(self.page(), extension, lang)]

    def render(self, extension: str = "txt", lang: Lang = "en") -> str:
        return "".join(self.pieces(f".{extension.lstrip('.').lower()}", lang))

    def save(self, path: files.PathLike, lang: Lang = "en") -> None:
        """In the format that the name ends in. Any file of that name is replaced."""
        files.write_text(path, self.pieces(Path(path).suffix.lower(), lang))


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
