"""The terminal: results on stdout, everything else on stderr."""

from __future__ import annotations

import io
import locale
import os
import re
import sys
from collections.abc import Callable, Sequence

from ..text import Lang, Text, printable

_BAR = 30


def language(arguments: Sequence[str]) -> Lang:
    """Known before parsing, since help and usage errors need it."""
    asked = re.findall(r"--lang[= ](zh|en)\b", " ".join(arguments))
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = asked[-1] if asked else next(filter(None, names), locale.setlocale(locale.LC_CTYPE))
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


class Console:
    def __init__(self, lang: Lang) -> None:
        self.lang = lang
        self._bar_shown = False
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")

    def _clear_bar(self) -> None:
        if self._bar_shown:
            sys.stderr.write("\r" + " " * (_BAR + 16) + "\r")
            sys.stderr.flush()
            self._bar_shown = False

    def show(self, result: str) -> None:
        self._clear_bar()
        try:
            sys.stdout.write(result)
            sys.stdout.flush()
        except BrokenPipeError:  # `| head` has seen enough, and the exit code still stands
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def tell(self, text: Text, lines: bool = False) -> None:
        """With `lines`, line breaks are kept."""
        self._clear_bar()
        message = text.to(self.lang)
        for line in message.split("\n") if lines else [message]:
            print(printable(line), file=sys.stderr)

    def progress(self, total: int) -> Callable[[int], None]:
        """A bar on a terminal, and a line for each quarter in a log."""
        quarters = 0

        def advance(done: int) -> None:
            nonlocal quarters
            whole = max(total, done, 1)
            bar = f"[{'#' * (_BAR * done // whole):{_BAR}}] {done}/{whole}"
            if sys.stderr.isatty():
                self._bar_shown = True
                print(f"\r{bar}", end="", file=sys.stderr, flush=True)
            elif 4 * done // whole > quarters:
                quarters = 4 * done // whole
                print(bar, file=sys.stderr, flush=True)

        return advance
