"""The terminal: results on stdout, everything else on stderr."""

from __future__ import annotations

import errno
import getpass
import io
import locale
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout, suppress
from typing import TYPE_CHECKING, TextIO

from ..commands import Listener
from ..text import Lang, Text, printable, wrap

if TYPE_CHECKING:
    from ..commands.plain import Plain
    from ..errors import SothstanError
    from ..render.view import View

_BAR = 30
_NARROWEST = 30
_YES, _NO = ("y", "yes", "是", "好"), ("n", "no", "否", "不")
_READER_GONE = (errno.EPIPE, errno.EINVAL, errno.EBADF)
"""Errors of a stream whose reader has left, as `| head` does. Windows says EINVAL."""


class Declined(Exception):
    """The user said no, or closed the input."""


def language(arguments: Sequence[str]) -> Lang:
    """Known before parsing, since help and usage errors need it."""
    asked = re.findall(r"--lang[= ](zh|en)\b", " ".join(arguments))
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = asked[-1] if asked else next(filter(None, names), locale.setlocale(locale.LC_CTYPE))
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def _write(stream: TextIO | None, text: str) -> OSError | None:
    """A stream that fails must not end a run that is being paid for, so the error is returned."""
    if stream is None or stream.closed:
        return OSError(errno.EBADF, "closed")
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python flushes once more as it exits, and a failure there would replace the exit code.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        return error
    return None


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


def _columns(stream: TextIO | None) -> int | None:
    """Lines in a pipe or a log stay whole, unless $COLUMNS asks otherwise."""
    size = os.terminal_size((0, 0))
    if stream and is_terminal(stream):
        with suppress(OSError):
            size = os.get_terminal_size(stream.fileno())
    elif not os.environ.get("COLUMNS"):
        return None
    return max(_NARROWEST, shutil.get_terminal_size(size).columns or 80)


def _takes_colour(stream: TextIO | None) -> bool:
    """Windows' old console prints the codes; its newer terminals announce themselves."""
    variables = os.environ
    able = os.name != "nt" or any(name in variables for name in ("WT_SESSION", "TERM_PROGRAM"))
    wanted = not variables.get("NO_COLOR") and variables.get("TERM") != "dumb"
    return able and wanted and is_terminal(stream)


class Console(Listener):
    is_console = True

    def __init__(self, lang: Lang, json: bool = False) -> None:
        super().__init__()
        self.explained: SothstanError | None = None
        """The error that a printed page has already explained, so that it is not told twice."""
        self.lang = lang
        self.json = json
        """Whether a program reads stdout, and expects one JSON document there."""
        self.verbose = False
        self.has_shown = False
        self.failure: OSError | None = None
        """Why a result was cut short while somebody was still reading, as on a full disk."""
        self._bar_shown = False
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not stream.closed:
                stream.reconfigure(errors="replace")

    def _clear_bar(self) -> None:
        if self._bar_shown:
            _write(sys.stderr, "\r" + " " * (_BAR + 16) + "\r")
            self._bar_shown = False

    def show(self, result: str) -> bool:
        """Returns whether the result was printed whole."""
        self._clear_bar()
        self.has_shown = True
        error = _write(sys.stdout, result)
        if error and error.errno not in _READER_GONE:
            self.failure = error
        return error is None

    def show_view(self, view: View) -> bool:
        from ..render import terminal

        if self.json:
            return all(map(self.show, view.pieces(".json", self.lang)))
        screen = terminal.Screen(
            _columns(sys.stdout), _takes_colour(sys.stdout), verbose=self.verbose
        )
        return self.show(terminal.write(view.page(), self.lang, screen))

    def show_summary(self, lines: Iterable[Text]) -> None:
        self.show("".join(printable(line.to(self.lang)) + "\n" for line in lines))

    def failed(self, error: SothstanError) -> None:
        self.explained = error
        if self.json:  # otherwise the page says it
            self.tell_failure(error)

    def show_plain(self, result: Plain) -> None:
        if self.json:
            self.show_view(result)
        else:
            self.show(result.text(self.lang, _columns(sys.stdout)))

    def tell_failure(self, error: SothstanError) -> None:
        en, zh = error.text
        self.tell(Text(f"Could not test: {en}", f"无法测试：{zh}"), lines=True)

    def tell(self, text: Text, lines: bool = False) -> None:
        """With `lines`, line breaks are kept."""
        self._clear_bar()
        message = text.to(self.lang)
        for line in message.split("\n") if lines else [message]:
            _write(sys.stderr, "\n".join(wrap(printable(line), _columns(sys.stderr))) + "\n")

    def tell_as_is(self, line: str) -> None:
        """Unwrapped, for something that is to be copied."""
        _write(sys.stderr, printable(line) + "\n")

    def offer_to_copy(self, command: str) -> None:
        if _columns(sys.stdout):
            self.tell_as_is(command)

    def ask(self, question: Text, secret: bool = False) -> str:
        """A Chinese keyboard types full-width digits and signs, which are read as plain ones."""
        self.tell(question)
        try:
            typed = getpass.getpass("> ") if secret else input("> ")
        except EOFError:
            raise Declined from None
        return unicodedata.normalize("NFKC", typed).strip()

    def confirm(self, question: Text, default: bool) -> bool:
        hint = "[Y/n]" if default else "[y/N]"
        while True:
            answer = self.ask(Text(f"{question.en} {hint}", f"{question.zh}{hint}")).lower()
            if answer in ("", *_YES, *_NO):
                return answer in _YES if answer else default

    def consents(self) -> bool | None:
        if not (is_terminal(sys.stdin) and is_terminal(sys.stderr)):
            return None
        with suppress(Declined), redirect_stdout(sys.stderr):  # stdout may be meant for JSON alone
            return self.confirm(Text("Start?", "现在开始吗？"), default=False)
        return False

    def progress(self, total: int) -> Callable[[int], None]:
        """A bar on a terminal, and a line for each quarter in a log."""
        quarters = 0
        live = is_terminal(sys.stderr)

        def advance(done: int) -> None:
            nonlocal quarters
            whole = max(total, done, 1)
            bar = f"[{'#' * (_BAR * done // whole):{_BAR}}] {done}/{whole}"
            if live:
                self._bar_shown = True
                _write(sys.stderr, f"\r{bar}")
            elif 4 * done // whole > quarters:
                quarters = 4 * done // whole
                _write(sys.stderr, f"{bar}\n")

        return advance
