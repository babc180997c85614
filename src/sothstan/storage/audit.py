"""Audit files: a row for each target, and behind it a whole report, which stays on disk."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from .._version import __version__
from ..errors import COULD_NOT_TEST, FileError, UsageError
from ..identity.baselines.thresholds import ALPHA
from ..text import Text
from ..types import SCHEMA_VERSION, Baseline, Json
from ..verdict.ranking import Measures
from . import chain, files, stream
from .baseline import to_json as baseline_to_json
from .records import fields_to_json, from_json, to_json
from .report import MAX_REPORT_BYTES, Sealed, checked, open_report, report_from_json, seal
from .spill import SpilledText, SpillFile

MAX_BYTES = 4 * 2**30
WORST_FIRST = ("MISMATCH", "SUSPICIOUS", "ERROR", "INCONCLUSIVE", "AUTHENTIC")
_CODES_WORST_FIRST = (2, 1, COULD_NOT_TEST, 3)
_NO_VERDICT = ("ERROR", "INCONCLUSIVE")


class Earlier(NamedTuple):
    """A target as a previous audit found it."""

    name: str
    url: str
    model: str
    label: str
    date: str


class Previous(NamedTuple):
    """The audit that this one is compared with."""

    head: str
    date: str
    gone: Sequence[Earlier]
    """Its targets that no row of this one stands for."""


@dataclass(frozen=True)
class Row:
    index: int
    name: str
    url: str
    model: str
    label: str
    exit_code: int
    reason: Text
    runner_up: str | None
    group: int | None
    requests_used: int
    tokens_used: int
    chain_head: str
    date: str
    spilled: SpilledText = field(repr=False, compare=False)
    columns: Mapping[str, str] = field(default_factory=dict)
    """The other columns of the targets file."""
    previous: Earlier | None = None
    measures: Measures | None = None
    """Audits of formats 1 and 2 have none, and a ranking then takes them from the report."""
    other_results: Sequence[Row] = ()
    """Those of the same target that `merge` folded in beside this one, oldest first."""

    def open(self) -> Sealed:
        return report_from_json(self.report, self.name)

    @property
    def report(self) -> Json:
        """The target's own report, as `check --json` prints one."""
        document: Json = json.loads(self.spilled.text())
        return document

    @property
    def change(self) -> str:
        """Since the previous audit. Having no verdict now is neither better nor worse."""
        if self.previous is None:
            return "new"
        was = self.previous.label
        if was == self.label:
            return "same"
        if self.label in _NO_VERDICT:
            return "unclear"
        return "better" if WORST_FIRST.index(self.label) > WORST_FIRST.index(was) else "worse"


@dataclass(frozen=True)
class Audit:
    rows: Sequence[Row]
    date: str
    targets_digest: str
    targets: int
    """How many the targets file lists. A shard has fewer rows."""
    previous: Previous | None = None
    head: str = ""

    @property
    def exit_code(self) -> int:
        codes = {row.exit_code for row in self.rows}
        return next((code for code in _CODES_WORST_FIRST if code in codes), 0)

    @property
    def expected_false_flags(self) -> float:
        return round(ALPHA * sum(row.exit_code != COULD_NOT_TEST for row in self.rows), 2)


_OF_ROW = (
    "index name url model label exit_code runner_up group requests_used tokens_used chain_head "
    "reason date columns"
).split()


def _embedded_size(baseline: Baseline) -> int:
    return len(json.dumps(baseline_to_json(baseline), indent=1))


def check_embedding(lineups: Iterable[tuple[Sequence[Baseline], int]]) -> None:
    """Refuse to write what could not be read. Each line-up comes with how many reports hold it."""
    size_of = cache(_embedded_size)
    sizes = [(sum(map(size_of, baselines)), reports) for baselines, reports in lineups]
    # Half of each limit is left for the observations, and for a tool that indents them further.
    too_large = any(2 * size > MAX_REPORT_BYTES for size, _ in sizes)
    if too_large or 2 * sum(size * reports for size, reports in sizes) > MAX_BYTES:
        raise UsageError(
            "--embed-baselines would make the file too large to open again. Share the baselines "
            "as a registry; every report names them by digest.",
            "--embed-baselines 会使文件大到无法再打开。请把基线作为基线库单独分享，"
            "每份报告都记有它们的摘要。",
        )


def spill(spill_file: SpillFile, report: Json) -> SpilledText:
    return spill_file.put(json.dumps(report))


def _row_to_json(row: Row, compared: bool) -> Json:
    present = (name for name in ("measures", "previous") if getattr(row, name))
    record = fields_to_json(row, *_OF_ROW, *["change"] * compared, *present)
    if row.other_results:
        record["other_results"] = [_row_to_json(each, False) for each in row.other_results]
    return record


def _without_reports(audit: Audit) -> Json:
    return seal(
        {
            "schema_version": SCHEMA_VERSION,
            "kind": "audit",
            "tool_version": __version__,
            **fields_to_json(audit, "date", "targets_digest", "targets", "exit_code"),
            "expected_false_flags": audit.expected_false_flags,
            "previous": to_json(audit.previous),
            "rows": [_row_to_json(row, audit.previous is not None) for row in audit.rows],
        }
    )


def seal_audit(audit: Audit) -> Audit:
    return replace(audit, head=_without_reports(audit)["chain"]["head"])


def audit_json(audit: Audit) -> Iterator[str]:
    """The file, a piece at a time. Each report has one line."""
    yield json.dumps(_without_reports(audit), indent=1).removesuffix("\n}") + ',\n "reports": ['
    others = (each for row in audit.rows for each in row.other_results)
    for n, row in enumerate((*audit.rows, *others)):
        yield f"{',' if n else ''}\n{row.spilled.text()}"
    yield "\n ]\n}\n"


class _Filed(NamedTuple):
    """What stays in memory of a report whose chain has been checked."""

    head: str
    date: str
    spilled: SpilledText


def _audit_from_json(document: Json, filed: Sequence[_Filed], name: object) -> Audit:
    records = document["rows"]
    others = [each for record in records for each in record.get("other_results", ())]
    if [each.head for each in filed] != [row["chain_head"] for row in (*records, *others)]:
        raise chain.broken(name)
    later = iter(filed[len(records) :])

    def row(record: Json, report: _Filed) -> Row:
        retests = [row(each, next(later, report)) for each in record.get("other_results", ())]
        return from_json(
            Row, record, date=report.date, spilled=report.spilled, other_results=retests
        )

    rows = list(map(row, records, filed))
    return from_json(Audit, document, rows=rows, head=document["chain"]["head"])


def load_result(path: files.PathLike, spill_file: SpillFile | None = None) -> Audit | Sealed:
    """An audit or a report, validated and with every chain checked."""
    filed: list[_Filed] = []

    def file(item: Any, text: str) -> Json:
        nonlocal spill_file
        spill_file = spill_file or SpillFile()
        report = checked(item, f"{path}, reports/{len(filed)}")
        as_we_write_it = text.isascii() and "\n" not in text
        spilled = spill_file.put(text) if as_we_write_it else spill(spill_file, report)
        filed.append(_Filed(report["chain"]["head"], report["date"], spilled))
        return {}

    document = stream.read_object(path, "reports", file, MAX_REPORT_BYTES, MAX_BYTES)
    if document.get("kind") == "audit":
        return _audit_from_json(checked(document, path, "audit"), filed, path)
    return open_report(document, path)


def _no_audit(path: files.PathLike) -> FileError:
    return FileError(f"{path} is not the JSON of an audit.", f"{path} 不是审计结果的 JSON 文件。")


def load_audit(path: files.PathLike, spill_file: SpillFile | None = None) -> Audit:
    if isinstance(result := load_result(path, spill_file), Audit):
        return result
    raise _no_audit(path)


def load_previous(path: files.PathLike) -> Previous:
    """Its rows alone, all of them as yet `gone`. The audit's own chain covers them."""
    document = stream.read_object(path, "reports", lambda *_: {}, MAX_REPORT_BYTES, MAX_BYTES)
    if document.get("kind") != "audit":
        raise _no_audit(path)
    date = checked(document, path, "audit")["date"]
    rows = [from_json(Earlier, {"date": date} | row) for row in document["rows"]]
    return Previous(document["chain"]["head"], date, rows)
