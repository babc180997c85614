"""An unfinished audit's folder: a report for each finished target, a log for each under way."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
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


_HASH_ROUNDS = 200_000


@lru_cache(maxsize=4096)
def _slow_hash(credentials: str, salt: str) -> str:
    """Salted and slow, so that a folder that is shared does not help to guess a weak key."""
    hashed = hashlib.pbkdf2_hmac("sha256", credentials.encode(), salt.encode(), _HASH_ROUNDS)
    return f"{salt}:{hashed.hex()}"


def _fresh(report: Report) -> bool:
    date = datetime.fromisoformat(report.evidence.run.date)
    return datetime.now(timezone.utc) - date <= _GOOD_FOR


class WorkFolder:
    """Each target's files are named by a `stem` of 32 hex digits. A damaged one is ignored."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._salt = secrets.token_hex(16)

    def _paid_with(self, stem: str, credentials: Sequence[str]) -> bool:
        """Whether the target's files were made with these credentials. Relays route by key."""
        path = self.folder / f"{stem}.key"
        with suppress(FileError):
            stored = files.read_text(path, 256, "utf-8")
            return stored == _slow_hash(json.dumps(credentials), stored.partition(":")[0])
        return not (credentials or path.exists())

    def log(self, stem: str) -> EvidenceLog:
        return EvidenceLog(self.folder / f"{stem}.partial")

    def has_result(self, stem: str) -> bool:
        return (self.folder / f"{stem}.json").exists()

    def finished(self, stem: str, credentials: Sequence[str]) -> Sealed | None:
        """A failure is no result, so that target is tried again."""
        with suppress(FileError):
            saved = load_result(self.folder / f"{stem}.json")
            if isinstance(saved, Sealed) and not saved.report.error and _fresh(saved.report):
                return saved if self._paid_with(stem, credentials) else None
        return None

    def begin(self, stem: str, credentials: Sequence[str]) -> Report | None:
        """Give the replies to go on from, if any. Work under other credentials is deleted."""
        log = self.log(stem)
        if not self._paid_with(stem, credentials):
            with files.reporting(self.folder, writing=True):
                for kind in ("json", "partial", "key"):
                    (self.folder / f"{stem}.{kind}").unlink(missing_ok=True)
            if credentials:
                files.write_text(
                    self.folder / f"{stem}.key", _slow_hash(json.dumps(credentials), self._salt)
                )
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
