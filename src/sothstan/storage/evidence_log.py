"""A run's evidence on disk as it arrives, so that a kill loses only the requests under way.

One JSON object a line. The last `unfinished` line is the run's report without its observations,
and each other line is one observation, with its place in the plan and what had been spent.
"""

from __future__ import annotations

import json
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from ..types import Json, Observation
from ..verdict.report import BudgetRecord, Report
from . import files
from .observations import observation_from_json, observation_to_json
from .report import MAX_REPORT_BYTES, Sealed, open_report, seal_report
from .schema import invalid, validate_all


class EvidenceLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._ended = False
        self._lock = threading.Lock()
        self._file: BinaryIO | None = None

    def _append(self, record: Json) -> None:
        """A full disk must not end a run that can still print its result."""
        with self._lock:
            try:
                if not self._ended:
                    if self._file is None:
                        self._file = open(self.path, "ab", buffering=0)  # noqa: SIM115
                        weakref.finalize(self, self._file.close)
                    line = json.dumps(record).encode() + b"\n"
                    self._ended = self._file.write(line) < len(line)
            except OSError:
                self._ended = True  # the last line may be torn, and must stay the last

    def describe(self, report: Report, resume: Json | None = None) -> None:
        bare = replace(report, evidence=replace(report.evidence, observations=()), embedded=())
        self._append(
            {"unfinished": seal_report(bare).document, **({"resume": resume} if resume else {})}
        )

    def add(self, place: int, observation: Observation, budget: BudgetRecord) -> None:
        record = observation_to_json(observation)
        counts = [*budget[:6], *budget.failed]
        self._append({"place": place, "budget": counts, "observation": record})

    def close(self) -> None:
        """A reply that comes in after this is not written."""
        with self._lock:
            self._ended = True
            if self._file:
                self._file.close()

    def discard(self) -> None:
        self.close()
        with files.reporting(self.path, writing=True):
            self.path.unlink(missing_ok=True)


def is_evidence_log(path: files.PathLike) -> bool:
    return "unfinished" in files.first_keys(path)


def load_evidence_log(path: files.PathLike) -> Sealed:
    """The report of a run that failed at the moment of the log's last line."""
    return read_log(path)[0]


def read_log(path: files.PathLike) -> tuple[Sealed, Json]:
    """That report, and what a resumed `collect` must keep to."""
    report, budget, arrived, resume = None, None, {}, {}
    lines = enumerate(files.whole_lines(path, MAX_REPORT_BYTES), 1)
    documents = {f"{path}:{number}": files.parse_json(line, path) for number, line in lines}
    for record in validate_all(documents, "evidence"):
        if "unfinished" in record:
            report = open_report(record["unfinished"], path).report
            resume = record.get("resume", {})
        elif record.keys() == {"place", "budget", "observation"}:
            observation = observation_from_json(record["observation"], path, "evidence")
            arrived[observation.id] = record["place"], observation
            counts = record["budget"]
            budget = BudgetRecord(*counts[:6])._replace(failed=tuple(counts[6:9]))
    if report is None:
        raise invalid(path, "evidence", "it was cut short before its first line")
    observations = [each for _, each in sorted(arrived.values(), key=lambda pair: pair[0])]
    budget = (budget or report.evidence.budget)._replace(price=report.evidence.budget.price)
    evidence = replace(report.evidence, observations=observations, budget=budget)
    return seal_report(replace(report, evidence=evidence)), resume
