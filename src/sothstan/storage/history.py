"""History files: a log with one hash-chained JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UsageError
from ..types import SCHEMA_VERSION, Json
from ..verdict.history import Entry, History
from ..wire.urls import Endpoint
from . import chain, files
from .lock import alone
from .records import from_json, to_json
from .schema import validate_all

if TYPE_CHECKING:
    from ..verdict.report import Report

MAX_BYTES = 64 * 2**20
_PATIENCE = 120
"""Seconds to wait for overlapping checks to add their lines."""


def _link(line: Json, previous: str) -> str:
    return chain.digest({name: value for name, value in line.items() if name != "link"}, previous)


def _head(lines: Sequence[Json]) -> str:
    return str(lines[-1]["link"]) if lines else ""


def read_lines(path: files.PathLike) -> list[Json]:
    """As they were written, in whichever format, with the chain checked."""
    texts = enumerate(files.read_text(path, MAX_BYTES).split("\n"), 1)
    named = ((f"{path}:{number}", text) for number, text in texts if text.strip())
    documents = {name: files.parse_json(text, name) for name, text in named}
    lines, link = validate_all(documents, "history"), ""
    for name, line in documents.items():
        if (link := _link(line, link)) != line["link"]:
            raise chain.broken(name)
    return lines


@lru_cache(maxsize=16)
def _address(url: str) -> str:
    """Formats 1 and 2 kept any token that was in the URL's path."""
    with suppress(UsageError):
        if (endpoint := Endpoint.parse(url)).path_secrets:
            return endpoint.shown
    return url


def _entry_from_json(line: Json) -> Entry:
    # Format 1 did not say whether the runner-up fitted. Only a mix was known to name one that did.
    fits = line["label"] == "SUSPICIOUS" and "mixed_routing" in line["alarms"]
    return from_json(Entry, {"runner_up_fits": fits} | line, url=_address(line["url"]))


def history_of(lines: Sequence[Json]) -> History:
    return History([_entry_from_json(line) for line in lines], _head(lines))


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
    if lines and (_address(lines[0]["url"]), lines[0]["model"]) != (url, model):
        other = f"{lines[0]['model']} @ {_address(lines[0]['url'])}"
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
    line = {"schema_version": SCHEMA_VERSION, **to_json(entry)}
    with alone(path, _PATIENCE):
        lines = _lines_of(path, entry.url, entry.model)
        lines.append({**line, "link": _link(line, _head(lines))})
        files.write_text(path, (json.dumps(each) + "\n" for each in lines))
    return history_of(lines)
