"""`history`: one endpoint's checks over time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..errors import FileError
from ..render.history import history_page
from ..render.page import Page
from ..render.view import View, json_text
from ..storage import files
from ..storage.history import history_of, history_to_json, read_lines
from ..types import Json
from ..verdict.history import History
from .arguments import HistoryArguments
from .outputs import Outputs


class HistoryResult(History, View):
    def __init__(self, lines: Sequence[Json], watching: bool) -> None:
        history = history_of(lines)
        super().__init__(history.entries, history.head)
        self._history, self._lines, self._watching = history, lines, watching

    @property
    def exit_code(self) -> int:
        return super().exit_code if self._watching else 0

    def page(self) -> Page:
        return history_page(self._history)

    def _json(self) -> Iterable[str]:
        return [json_text(history_to_json(self._history, self._lines))]


def history(file: files.PathLike, **options: object) -> HistoryResult:
    """Read a log and check its chain. Raises `FileError` if it is damaged or empty."""
    call = HistoryArguments.read(options, file=file)
    if not (lines := read_lines(call.file)):
        raise FileError(f"{call.file} holds no checks.", f"{call.file} 中没有任何检测记录。")
    result = HistoryResult(lines, call.exit_code)
    Outputs(call).write(result)
    return result
