"""An unfinished audit's folder: a report for each finished target, a log for each under way."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from pathlib import Path

from ..errors import FileError
from ..runner.check import Check
from ..runner.keeping import keep_on_disk, take_up
from ..runner.options import BudgetOptions, Options
from ..storage import chain, files
from ..storage.audit import load_result
from ..storage.baseline import digest_of
from ..storage.evidence_log import EvidenceLog, load_evidence_log
from ..storage.lock import alone
from ..storage.report import Sealed
from ..verdict.report import Report
from .plan import AuditPlan, client_of

_GOOD_FOR = timedelta(days=1)
"""Routing changes, so an older result must not pass for today's."""
_NOT_IN_STEM = frozenset(
    {
        *(each.name for each in fields(BudgetOptions)),
        *("concurrency", "timeout", "retries", "deadline", "rpm", "allow_http"),
        *("api_key", "headers", "query", "progress", "rng", "transport", "references", "client"),
    }
)
"""An audit may resume with other limits and another pace, and keep its finished targets.
Credentials and references are compared in other ways."""
_SLOW_ROUNDS = 200_000
_UNGUESSABLE = re.compile(r"(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{24}", re.IGNORECASE)
"""The random part of a key that a gateway has issued."""


@lru_cache(maxsize=4096)
def _salted_hash(credentials: str, salt: str) -> str:
    """Slow for a weak key, so that a folder that is shared does not help to guess it."""
    rounds = 1 if _UNGUESSABLE.search(credentials) else _SLOW_ROUNDS
    hashed = hashlib.pbkdf2_hmac("sha256", credentials.encode(), salt.encode(), rounds)
    return f"{salt}:{hashed.hex()}"


def _credentials(options: Options) -> str:
    """Empty if there are none."""
    pairs = sorted([*options.headers.items(), *options.query.items()])
    return json.dumps([options.api_key, pairs]) if options.api_key or pairs else ""


def _fresh(report: Report) -> bool:
    date = datetime.fromisoformat(report.evidence.run.date)
    return datetime.now(timezone.utc) - date <= _GOOD_FOR


def _unfinished(log: Path) -> Report | None:
    """What the log holds, if a run can go on from it. Otherwise the log is deleted."""
    with suppress(FileError):
        if _fresh(report := load_evidence_log(log).report):
            files.mend_lines(log)
            return report
    EvidenceLog(log).discard()
    return None


class WorkFolder:
    """Each target's files share a stem of 32 hex digits. A damaged one is ignored."""

    def __init__(self, folder: Path, plan: AuditPlan) -> None:
        self.folder, self._plan = folder, plan
        self._salt = secrets.token_hex(16)
        self._hashing = threading.Lock()  # or every worker would hash a shared key at the start
        self._logs: dict[int, EvidenceLog] = {}
        self._stems = {index: self._stem(index) for index in plan.indexes}

    def _stem(self, index: int) -> str:
        """A digest of all that the result depends on, so that a changed row is checked afresh."""
        target, options = self._plan.targets[index], self._plan.options
        names = [each.name for each in fields(Options) if each.name not in _NOT_IN_STEM]
        settings = [*(repr(getattr(options, name)) for name in names), client_of(target, options)]
        digests = [digest_of(b) for group in self._plan.lineups[target.model] for b in group]
        references = options.references and options.references.digest
        return chain.digest([target.identity, settings, digests, references])[:32]

    def _path(self, index: int, kind: str) -> Path:
        return self.folder / f"{self._stems[index]}.{kind}"

    def _hash(self, options: Options, salt: str) -> str:
        with self._hashing:
            return _salted_hash(_credentials(options), salt)

    def _paid_with(self, index: int, options: Options) -> bool:
        """Whether the target's files were made with these credentials. Relays route by key."""
        path = self._path(index, "key")
        with suppress(FileError):
            stored = files.read_text(path, 256, "utf-8")
            return stored == self._hash(options, stored.partition(":")[0])
        return not (_credentials(options) or path.exists())

    def finished(self, index: int) -> Sealed | None:
        """A failure is no result, so that target is tried again. Nor is an alarm under another
        price, which may have caused it."""
        with suppress(FileError):
            saved = load_result(self._path(index, "json"))
            if isinstance(saved, Sealed) and not saved.report.error and _fresh(saved.report):
                flagged, price = (
                    saved.report.label == "SUSPICIOUS",
                    saved.report.evidence.budget.price,
                )
                repriced = flagged and price != self._plan.job(index).price
                if self._paid_with(index, self._plan.options_of(index)) and not repriced:
                    return saved
        return None

    def begin(self, index: int, job: Check) -> None:
        """Have the job go on from its log, and add to it. Work under another key is deleted."""
        if not self._paid_with(index, job.options):
            with files.reporting(self.folder, writing=True):
                for kind in ("json", "partial", "key"):
                    self._path(index, kind).unlink(missing_ok=True)
            if _credentials(job.options):
                files.write_text(self._path(index, "key"), self._hash(job.options, self._salt))
        path = self._path(index, "partial")
        if unfinished := _unfinished(path):
            take_up(job, unfinished)
        keep_on_disk(job, self._logs.setdefault(index, EvidenceLog(path)))

    def finish(self, index: int, sealed: Sealed) -> None:
        files.write_text(self._path(index, "json"), json.dumps(sealed.document))
        if log := self._logs.pop(index, None):
            log.discard()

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
