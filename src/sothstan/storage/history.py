"""History files: a log with one hash-chained JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path

from ..errors import UsageError
from ..identity.share import Share
from ..types import SCHEMA_VERSION, Json
from ..verdict.history import Entry, History
from ..verdict.report import Report
from ..wire.urls import Endpoint
from . import chain, files
from .lock import alone
from .report import broken_chain
from .schema import validate

MAX_BYTES = 64 * 2**20
_PATIENCE = 120
"""Seconds to wait for overlapping checks to add their lines."""


def _link(line: Json, before: Sequence[Json]) -> str:
    content = {name: value for name, value in line.items() if name != "link"}
    return chain.digest(content, before[-1]["link"] if before else "")


def read_lines(path: files.PathLike) -> list[Json]:
    """As they were written, in whichever format, with the chain checked."""
    lines: list[Json] = []
    for number, text in enumerate(files.read_text(path, MAX_BYTES).split("\n"), 1):
        if text.strip():
            name = f"{path}:{number}"
            line = validate(files.parse_json(text, name), "history", name)
            if line["link"] != _link(line, lines):
                raise broken_chain(name)
            lines.append(line)
    return lines


def _address(line: Json) -> str:
    """Formats 1 and 2 kept any token that was in the URL's path."""
    with suppress(UsageError):
        if (endpoint := Endpoint.parse(line["url"])).path_secrets:
            return endpoint.shown
    return str(line["url"])


def _entry_from_json(line: Json) -> Entry:
    # Format 1 did not say whether the runner-up fitted. Only a mix was known to name one that did.
    fits = line["label"] == "SUSPICIOUS" and "mixed_routing" in line["alarms"]
    values = {"runner_up_fits": fits, **line, "share": line["share"] and Share(**line["share"])}
    values["url"] = _address(line)
    return Entry(
        **{field.name: values[field.name] for field in fields(Entry) if field.name in values}
    )


def history_of(lines: Sequence[Json]) -> History:
    return History([_entry_from_json(line) for line in lines], lines[-1]["link"] if lines else "")


def history_to_json(history: History, lines: Sequence[Json]) -> Json:
    return {
        "schema_version": SCHEMA_VERSION,
        "kind": "history",
        "changes": [
            {"kind": kind, "index": at, "date": date, "since": since}
            for kind, at, date, since in history.changes
        ],
        "new_alarms": [
            {"kind": kind, "index": at, "date": date, "cleared": cleared}
            for kind, at, date, cleared in history.new_alarms
        ],
        "failed_lines": [
            {"line": line, "index": at, "date": date, "cleared": cleared}
            for line, at, date, cleared in history.failed_lines
        ],
        "stands": bool(history.exit_code),
        "entries": list(lines),
    }


def _lines_of(path: files.PathLike, url: str, model: str) -> list[Json]:
    lines = read_lines(path) if Path(path).exists() else []
    if lines and (_address(lines[0]), lines[0]["model"]) != (url, model):
        other = f"{lines[0]['model']} @ {_address(lines[0])}"
        raise UsageError(
            f"{path} is the history of {other}. Use one file for each endpoint and model.",
            f"{path} 记录的是 {other}。每个接口和模型请各用一个文件。",
        )
    return lines


def check_appendable(path: files.PathLike, url: str, model: str) -> None:
    """Fail now, before anything is spent, unless the log is intact and this endpoint's."""
    files.check_writable(path)
    _lines_of(path, url, model)


def append(path: files.PathLike, report: Report) -> History:
    """Add a check and return the whole log. The file is replaced, so no line is ever torn."""
    entry = Entry.of(report)
    share = entry.share and entry.share._asdict()
    line = {"schema_version": SCHEMA_VERSION, **asdict(entry), "share": share}
    with alone(path, _PATIENCE):
        lines = _lines_of(path, entry.url, entry.model)
        lines.append({**line, "link": _link(line, lines)})
        files.write_text(path, (json.dumps(each) + "\n" for each in lines))
    return history_of(lines)
