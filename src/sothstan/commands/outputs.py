"""Where results go. Every destination is checked before anything is spent."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import FileError, UsageError
from ..render.check import ReportView
from ..render.view import FORMATS, View, unknown_format
from ..storage import files
from ..storage.evidence_log import EvidenceLog
from ..storage.registry import default_registry
from ..storage.report import Sealed
from ..text import Text
from .arguments import Saving, Sending, WithRegistry

_RESULTS_START = ({"schema_version", "kind"}, {"chain", "head"})
"""The first keys of a saved result: in the order that we write them, and when sorted."""


def _holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_result(path: Path) -> bool:
    start = files.first_keys(path)
    return any(keys <= start for keys in _RESULTS_START) or not _holds_something(path)


def spare_name(subject: str, date: str, head: str) -> Path:
    return Path(f"sothstan-{files.safe_name(subject)}-{date[:10]}-{head[:6]}.json")


def _spare_for(sealed: Sealed) -> Path:
    run = sealed.report.evidence.run
    return spare_name(run.model, run.date, sealed.report.head)


def _new_partial_file(beside: Path) -> Path:
    for n in itertools.count(1):
        path = beside.with_name(f"{beside.name}{f'.{n}' if n > 1 else ''}.partial")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


def kept_as(path: Path, copy: Path) -> Text:
    return Text(f"The earlier {path} is kept as {copy}.", f"原来的 {path} 已另存为 {copy}。")


def how_to_resume(path: Path) -> Text:
    return Text(
        f"Paid work is in {path}; the same command resumes.",
        f"已付费的结果保存在 {path}，重复同一命令即可继续。",
    )


class Outputs:
    def __init__(
        self, call: Saving, formats: Sequence[str] = FORMATS, json_out: files.PathLike | None = None
    ) -> None:
        self.listener, self._lang = call.listener, call.lang
        self.keeps_unasked = call.listener.is_console and isinstance(call, Sending)
        """Whether paid work that would otherwise be lost goes to the working folder."""
        self._to_keep: set[Path] = set()
        """Files that get a dated copy before they are replaced."""
        self._log: EvidenceLog | None = None
        self.paths = {Path(path): Path(path).suffix.lower() for path in call.out}
        if json_out:
            self.paths[Path(json_out)] = ".json"
        used = {Path(path).resolve() for path in call.inputs}
        named = call.registry if isinstance(call, WithRegistry) else None
        registry = Path(named or default_registry()).resolve()
        for path, kind in self.paths.items():
            if kind not in formats:
                raise unknown_format(path, formats)
            among_baselines = kind == ".json" and path.resolve().parent == registry
            if path.resolve() in used or among_baselines:
                raise UsageError(
                    f"{path} is an input of this command, or among the baselines. Save elsewhere.",
                    f"{path} 是本命令的输入文件，或位于基线目录中。请另选位置。",
                )
            if kind == ".json" and os.path.isfile(path) and not _is_result(path):
                if not call.force:
                    raise UsageError(
                        f"{path} exists and is no report; it may be a baseline. "
                        "Add --force to replace it.",
                        f"{path} 已存在且不是报告，可能是基线。确需覆盖请加 --force。",
                    )
                self._to_keep.add(path)
            if not (isinstance(call, Sending) and call.dry_run):
                files.check_writable(path)

    def json_paths(self) -> list[Path]:
        return [path for path, kind in self.paths.items() if kind == ".json"]

    def open_log(self, model: str) -> EvidenceLog:
        """Where a run's evidence waits until its report is safe: beside the first output."""
        unnamed = Path(f"sothstan-{files.safe_name(model)}")
        try:
            path = _new_partial_file([*self.json_paths(), *self.paths, unnamed][0])
        except OSError:  # with no output named, the working folder need not be writable
            with files.reporting(unnamed, writing=True):
                path = _new_partial_file(tempfile.gettempdir() / unnamed)
        self._log = EvidenceLog(path)
        return self._log

    def keep_json(self, sealed: Sealed) -> None:
        """Paid evidence that only a later `score` can use is saved even if nobody asked."""
        if self.keeps_unasked and not self.json_paths():
            self.paths[_spare_for(sealed)] = ".json"

    def keep_earlier(self, paths: Iterable[Path]) -> None:
        wanted = {path.resolve() for path in paths}
        self._to_keep |= {path for path in self.paths if path.resolve() in wanted}

    def _save(self, path: Path, kind: str, view: View) -> Text | FileError:
        try:
            if path in self._to_keep and path.exists():
                self.listener.tell(kept_as(path, files.keep_dated(path)))
            files.write_text(path, view.pieces(kind, self._lang))
        except FileError as error:
            return error
        return Text(f"Saved {path}", f"已保存 {path}")

    def write(self, view: View, spare: Path | None = None, failed: bool = False) -> None:
        """Save every file, and only then print, since printing can block.

        A run that `failed` replaces no earlier result. Work that was paid for goes to `spare` if
        it did not get to where it was sent.
        """
        left = [path for path in self.paths if failed and _holds_something(path)]
        done = {p: self._save(p, kind, view) for p, kind in self.paths.items() if p not in left}
        saved = [self.paths[path] for path, outcome in done.items() if isinstance(outcome, Text)]
        shown = self.listener.show_view(view)
        not_delivered = len(saved) < len(self.paths) or not (shown or saved)
        if spare and not_delivered and ".json" not in saved:
            done[spare] = self._save(spare, ".json", view)
        for path in left:
            self.listener.tell(
                Text(
                    f"This run failed, so {path} keeps its earlier result.",
                    f"本次运行失败，{path} 仍保留上一次的结果。",
                )
            )
        self._finish(done.values())

    def _finish(self, outcomes: Iterable[Text | FileError]) -> None:
        """Say what was saved. The evidence log is deleted only if everything was."""
        failures = []
        for outcome in outcomes:
            if isinstance(outcome, FileError):
                failures.append(outcome)
            else:
                self.listener.tell(outcome)
        if failures:
            raise failures[0]
        if self._log:
            self._log.discard()

    def write_report(self, view: ReportView) -> None:
        spare = _spare_for(view.sealed) if self.keeps_unasked and view.observations else None
        self.write(view, spare, bool(view.sealed.report.error))

    def write_interrupted(self, sealed: Sealed) -> None:
        """Only the JSON, for `score` to judge."""
        if not sealed.report.evidence.observations:
            return self._finish([])
        if not self.keeps_unasked:  # a program's evidence stays in the log, if it has one
            return None
        free = (path for path in self.json_paths() if not _holds_something(path))
        path = next(free, _spare_for(sealed))
        self._finish([self._save(path, ".json", ReportView(sealed))])
        self.listener.tell(
            Text(
                f"To judge what was seen: sothstan score --report {path}",
                f"要根据已有的证据判定，请运行：sothstan score --report {path}",
            )
        )
