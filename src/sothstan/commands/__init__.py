"""The library: one file for each command's function. Their arguments are in `arguments.py`.

The command line makes its flags from those arguments, and calls the same functions. Nothing here
prints or exits: what a person would be told goes to the `Listener`. Every start of the command
line loads this file, so it imports no command.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..text import Text

if TYPE_CHECKING:
    from ..errors import SothstanError
    from ..render.view import View
    from .plain import Plain

COMMANDS = {
    "selftest": Text(
        "check mock endpoints: offline, with no key", "用模拟接口自检：离线，无需密钥"
    ),
    "probe": Text("find what needs no baseline or official key", "无需基线和官方密钥的检测"),
    "compare": Text(
        "are two live endpoints one model? (exit 0 alike, 2 different, 3 cannot tell)",
        "两个接口是不是同一个模型？（退出码 0 相同，2 不同，3 无法判定）",
    ),
    "collect": Text("record a baseline from a trusted endpoint", "从可信的接口采集基线"),
    "check": Text(
        "does an endpoint serve the model you pay for?", "检测接口提供的是不是你买的模型"
    ),
    "identify": Text(
        "name the model behind an endpoint or a chat", "识别接口或聊天窗口背后是哪个模型"
    ),
    "score": Text("check a saved report again, offline", "离线复核已保存的报告"),
    "audit": Text(
        "check and rank many relays, or several models of one",
        "检测多家中转并排名，或检测一家中转的多个模型",
    ),
    "merge": Text(
        "join the shards of an audit, or fold a retest into it",
        "合并审计的各个分片，或把复测结果并入审计",
    ),
    "history": Text("show one endpoint's checks over time", "查看一个接口的历次检测"),
    "list-baselines": Text("list the baselines at hand", "列出手头的基线"),
}
FUNCTIONS = {"check": "verify", "collect": "collect_baseline_signals"}
"""The functions that are not named as their commands are."""


class Listener:
    """Whom a command talks to: a program that called the library, or else the `Console`."""

    is_console = False
    """A console keeps no result in memory, so paid work is saved even if no file was named."""

    def __init__(self, notify: Callable[[Text], None] | None = None) -> None:
        self._notify = notify

    @property
    def is_listening(self) -> bool:
        return self.is_console or self._notify is not None

    def tell(self, text: Text) -> None:
        if self._notify:
            self._notify(text)

    def show_view(self, view: View) -> bool:
        """Returns whether the result was printed whole."""
        return True

    def show_plain(self, result: Plain) -> None:
        """Show a result that has no page."""

    def show_summary(self, lines: Iterable[Text]) -> None:
        for line in lines:
            self.tell(line)

    def failed(self, error: SothstanError) -> None:
        """The next view is of a run that ended in this error, which is then raised."""

    def offer_to_copy(self, command: str) -> None:
        """A command that the last view has named, where wrapping may have broken its line."""

    def before_spending(self) -> None:
        """The cost has been told. Someone who typed the command is not asked again."""

    def consents(self) -> bool | None:
        """Ask for a yes to the cost that has been told. `None` if there is nobody to ask."""
        return None

    def progress(self, total: int) -> Callable[[int], None] | None:
        return None
