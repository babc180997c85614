"""An unfinished audit's folder: a report for each finished target, a log for each under way."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ..errors import FileError
from ..storage import files
from ..storage.audit import load_result
from ..storage.evidence_log import EvidenceLog, load_evidence_log
from ..storage.lock import alone
from ..storage.report import Sealed
from ..verdict.report import Report

_GOOD_FOR = timedelta(days=1)
"""Routing changes, so an older result must not pass for today's."""


def _fresh(report: Report) -> bool:
    date = datetime.fromisoformat(report.evidence.run.date)
    return datetime.now(timezone.utc) - date <= _GOOD_FOR


class WorkFolder:
    """Each target's files are named by a `stem` of 32 hex digits. A damaged one is ignored."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def log(self, stem: str) -> EvidenceLog:
        return EvidenceLog(self.folder / f"{stem}.partial")

    def finished(self, stem: str) -> Sealed | None:
        """A failure is no result, so that target is tried again."""
        with suppress(FileError):
            saved = load_result(self.folder / f"{stem}.json")
            if isinstance(saved, Sealed) and not saved.report.error and _fresh(saved.report):
                return saved
        return None

    def under_way(self, stem: str) -> Report | None:
        log = self.log(stem)
        with suppress(FileError):
            if _fresh(report := load_evidence_log(log.path).report):
                files.mend_lines(log.path)
                return report
        log.discard()
        return None

    def finish(self, stem: str, sealed: Sealed) -> None:
        files.write_text(self.folder / f"{stem}.json", json.dumps(sealed.document))
        self.log(stem).discard()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other audits out. Save the outcome before leaving: the folder is then deleted, so
        that the next audit does not resume from a finished one."""
        with alone(self.folder):
            files.check_writable(self.folder / "report")
            yield
            with files.reporting(self.folder, writing=True):
                for pattern in ("[0-9a-f]" * 32 + ".*", ".*.tmp"):
                    for saved in self.folder.glob(pattern):
                        saved.unlink()
            with suppress(OSError):
                self.folder.rmdir()
