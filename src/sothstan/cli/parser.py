"""argparse, with help in both languages and errors that never repeat what might be a key."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from ..errors import UsageError
from ..text import Lang, Text, wrap
from .console import Console

Args = argparse.Namespace
Outcome = TypeVar("Outcome")

_IN_CHINESE = (
    (r"^argument (\S+): ", r"\1 "),
    (r"the following arguments are required: (.*)", r"缺少 \1"),
    (r"unrecognized arguments$", "有多余的参数"),
    (r"unrecognized arguments", "无法识别的参数"),
    (r"invalid choice.*\(choose from (.*)\)", r"只能是 \1 之一"),
    (r"invalid int value", "必须是整数"),
    (r"invalid float value", "必须是数字"),
    (r"invalid \S+ value", "的值无效"),
    (r"expected (one|at least one) argument", "后面缺少取值"),
    (r"ignored explicit argument", "后面不能带值"),
    (r"not allowed with argument (\S+)", r"不能与 \1 同时使用"),
    (r"one of the arguments (.*) is required", r"必须指定 \1 之一"),
    (r"'?, '?", "、"),
    (r"'", ""),
    (r"COMMAND ?", "命令"),
    (r"缺少 (?=命令)", "缺少"),
)
"""argparse's own messages, put into Chinese step by step."""


class _Formatter(argparse.HelpFormatter):
    """argparse counts a wide character as one column, and breaks lines only at spaces."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrap(text, width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in wrap(text, width - len(indent)))


class Parser(argparse.ArgumentParser):
    def __init__(self, lang: Lang, **settings: object) -> None:
        # With abbreviations, `--api-key sk-...` would be taken for `--api-key-env`.
        start: Callable[..., None] = super().__init__
        start(allow_abbrev=False, add_help=False, formatter_class=_Formatter, **settings)
        self.lang = lang
        self._group = self.add_argument_group(Text("arguments", "参数").to(lang))
        self.add("-h --help", "show this help", "显示这份帮助", action="help")
        self.add(
            "--lang",
            "language of messages (default: the locale's)",
            "消息语言（默认跟随系统）",
            choices=["zh", "en"],
        )

    def add(self, names: str, en: str, zh: str, **settings: object) -> None:
        add: Callable[..., object] = self._group.add_argument
        add(*names.split(), help=Text(en, zh).to(self.lang), **settings)

    @contextmanager
    def section(self, en: str, zh: str) -> Iterator[None]:
        """The flags that are added meanwhile stand under this heading in the help."""
        usual, self._group = self._group, self.add_argument_group(Text(en, zh).to(self.lang))
        yield
        self._group = usual

    def format_help(self) -> str:
        label = Text("usage: ", "用法： ").to(self.lang)  # as wide, so the lines under it align
        return super().format_help().replace("usage: ", label, 1)

    def error(self, message: str) -> NoReturn:
        problem, unknown, given = message.partition("unrecognized arguments: ")
        if unknown:
            flags = re.findall(r"(?<!\S)--[a-z-]{2,24}(?=[=\s]|$)", given)
            problem = f"unrecognized arguments {' '.join(flags)}".strip()
        problem = chinese = re.sub(
            r"(invalid [^:]*|explicit argument):? .*?(?= \(choose from|$)",
            r"\1",
            problem,
            flags=re.DOTALL,
        )
        for pattern, replacement in _IN_CHINESE:
            chinese = re.sub(pattern, replacement, chinese)
        raise UsageError(
            f"{problem}. See `{self.prog} --help`.",
            f"{chinese}。用法见 `{self.prog} --help`。",
        )


def call(command: Callable[..., Outcome], args: Args, console: Console) -> Outcome:
    """Call the library with the flags as its options."""
    flags = {name: value for name, value in vars(args).items() if name != "run"}
    return command(**flags | {"lang": console.lang, "listener": console})
