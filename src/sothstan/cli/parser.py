"""argparse, with help in both languages and errors that never repeat what might be a key."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ..errors import UsageError
from ..text import Lang, Text
from .console import Console

Args = argparse.Namespace


class Parser(argparse.ArgumentParser):
    def __init__(self, lang: Lang, **settings: Any) -> None:
        # With abbreviations, `--api-key sk-...` would be taken for `--api-key-env`.
        super().__init__(allow_abbrev=False, **settings)
        self.lang = lang
        self.add(
            "--lang",
            "language of messages (default: the locale's)",
            "消息语言（默认跟随系统）",
            choices=["zh", "en"],
        )

    def add(self, names: str, en: str, zh: str, **settings: Any) -> None:
        self.add_argument(*names.split(), help=Text(en, zh).to(self.lang), **settings)

    def error(self, message: str) -> NoReturn:
        problem, unknown, given = message.partition("unrecognized arguments: ")
        if unknown:
            flags = re.findall(r"(?<!\S)--[a-z-]{2,24}(?=[=\s]|$)", given)
            problem = f"unrecognized arguments {' '.join(flags)}".strip()
        problem = re.sub(
            r"(invalid [^:]*|explicit argument):? .*?(?= \(choose from|$)",
            r"\1",
            problem,
            flags=re.DOTALL,
        )
        raise UsageError(
            f"{problem}. See `{self.prog} --help`.",
            f"命令有误：{problem}。请看 `{self.prog} --help`。",
        )


class Command(NamedTuple):
    name: str
    about: Text
    configure: Callable[[Parser], None]
    run: Callable[[Args, Console], int]
