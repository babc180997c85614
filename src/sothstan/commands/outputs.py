"""Where results go. Every destination is checked before anything is spent."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import FileError, UsageError
from ..render.view import FORMATS, View, unknown_format
from ..storage import files
from ..storage.files import default_registry
from ..text import Text
from .arguments import Saving, SavingAudit, Sending, WithRegistry

if TYPE_CHECKING:
    from ..render.check import ReportView
    from ..storage.report import Sealed

_RESULTS_START = ({"schema_version", "kind"}, {"chain", "head"})
"""The first keys of a saved result: in the order that we write them, and when sorted."""


def _holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_result(path: Path) -> bool:
    start = files.first_keys(path)
    return any(keys <= start for keys in _RESULTS_START) or not _holds_something(path)


def spare_name(subject: str, date: str, head: str) -> Path:
    return Path(f"sothstan-{files.safe_name(subject)}-{date[:10]}-{head[:6]}.json")


def spare_for(sealed: Sealed) -> Path:
    run = sealed.report.evidence.run
    return spare_name(run.model, run.date, sealed.report.head)


def kept_as(path: Path, copy: Path) -> Text:
    return Text(f"The earlier {path} is kept as {copy}.", f"原来的 {path} 已另存为 {copy}。")


def how_to_resume(path: Path) -> Text:
    return Text(
        f"Paid work is in {path}; the same command resumes.",
        f"已付费的结果保存在 {path}，重复同一命令即可继续。",
    )


class Outputs:
    def __init__(self, call: Saving, formats: Sequence[str] = FORMATS) -> None:
        self.listener, self._lang = call.listener, call.lang
        self.keeps_unasked = call.listener.is_console and isinstance(call, Sending)
        """Whether paid work that would otherwise be lost goes to the working folder."""
        self._to_keep: set[Path] = set()
        """Files that get a dated copy before they are replaced."""
        self.paths = {Path(path): Path(path).suffix.lower() for path in call.out}
        if isinstance(call, SavingAudit) and call.json_out:
            self.paths[Path(call.json_out)] = ".json"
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

    def keep_json(self, sealed: Sealed) -> None:
        """Paid evidence that only a later `score` can use is saved even if nobody asked."""
        if self.keeps_unasked and sealed.report.evidence.observations and not self.json_paths():
            self.paths[spare_for(sealed)] = ".json"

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
        self._tell_saved(done.values())

    def write_report(self, view: ReportView) -> None:
        paid = self.keeps_unasked and view.observations
        self.write(view, spare_for(view.sealed) if paid else None, bool(view.sealed.report.error))

    def _tell_saved(self, outcomes: Collection[Text | FileError]) -> None:
        """Raises the first failure, once the other files have been named."""
        for outcome in outcomes:
            if isinstance(outcome, Text):
                self.listener.tell(outcome)
        for outcome in outcomes:
            if isinstance(outcome, FileError):
                raise outcome

    def write_json_only(self, view: ReportView) -> Path:
        """To a JSON file that holds no earlier result."""
        free = (path for path in self.json_paths() if not _holds_something(path))
        path = next(free, spare_for(view.sealed))
        self._tell_saved([self._save(path, ".json", view)])
        return path
