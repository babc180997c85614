"""The command line. Exit code 4 covers every failure: 1 and 2 would read as verdicts."""

from __future__ import annotations

import gc
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from .._version import __version__
from ..errors import COULD_NOT_TEST, FileError, Interrupted, SothstanError
from ..text import Text
from .console import Console, Declined, is_terminal, language
from .parser import build_parser, run_command

INTERRUPTED = 130
_GC_THRESHOLDS = 50_000, 1, 1
"""At Python's first threshold of 700, loading a large registry spends a fifth of its time on
garbage collection. The other two are low so that an audit's finished jobs are still freed soon."""
_ENDING = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, n)]


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """A scheduler's SIGTERM and a closed terminal end a run as Ctrl-C does: with its evidence
    saved. A signal that is ignored, as under `nohup`, or that the caller handles, is left alone."""
    may = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDING if may and signal.getsignal(each) is signal.SIG_DFL]
    for each in taken:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def _crash(error: Exception) -> SothstanError:
    """Where it happened, but not its message, which could hold a key."""
    if isinstance(error, MemoryError):
        return SothstanError(
            "sothstan ran out of memory. Close other programs, or use a larger machine.",
            "内存不足。请关闭其他程序，或换一台内存更大的机器。",
        )
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-3:]
    path = " > ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    where = f"{type(error).__name__} at {path}"
    return SothstanError(
        f"sothstan crashed ({where}). Please report this.",
        f"sothstan 自身出错（{where}），请反馈。",
    )


def _run(arguments: list[str], console: Console) -> int:
    bare = re.fullmatch(r"(--lang[= ](zh|en))?", " ".join(arguments))
    if bare and all(map(is_terminal, (sys.stdin, sys.stdout, sys.stderr))):
        from . import guided

        return guided.run(console.lang)
    parser = build_parser(console, arguments)
    if not arguments:
        usage = parser.format_help().rstrip()
        console.tell(Text(usage, usage), lines=True)
        return COULD_NOT_TEST
    try:
        with redirect_stdout(io.StringIO()) as printed:
            flags = vars(parser.parse_args(arguments))
    except SystemExit:  # after --help or --version
        console.show(printed.getvalue())
        return 0
    return run_command(flags.pop("command"), flags, console)


def _fail(console: Console, error: SothstanError, code: int) -> int:
    """Under `--json` every failure gives JSON, with the fields that a failed run's report has."""
    if console.json and not console.has_shown:
        from ..render.view import json_text
        from ..storage.report import error_to_json

        failure = {"kind": "error", "exit_code": code, "error": error_to_json(error)}
        console.show(json_text({**failure, "tool_version": __version__, "verdict": None}))
    return code


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    console = Console(language(arguments), "--json" in arguments)
    gc.set_threshold(*_GC_THRESHOLDS)
    try:
        with _signals_as_interrupts():
            code = _run(arguments, console)
        if console.failure:
            cause = console.failure.strerror
            raise FileError(f"Cannot print the result: {cause}.", f"无法输出结果：{cause}。")
        return code
    except Declined:
        console.tell(Text("Stopped.", "已退出。"))
        return INTERRUPTED
    except KeyboardInterrupt:
        stopped = Interrupted()
        console.tell(stopped.text)
        return _fail(console, stopped, INTERRUPTED)
    except Exception as error:
        failure = error if isinstance(error, SothstanError) else _crash(error)
        console.tell_failure(failure)
        return _fail(console, failure, COULD_NOT_TEST)
