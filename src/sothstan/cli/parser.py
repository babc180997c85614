"""The parser that is made from each command's arguments, and running the command that it reads.

Help is in both languages, and errors never repeat what might be a key.
"""

from __future__ import annotations

import argparse
import itertools
import re
from collections.abc import Callable, Container, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from .._version import __version__
from ..commands import COMMANDS, FUNCTIONS
from ..errors import COULD_NOT_TEST, SothstanError, UsageError
from ..text import Lang, Text, wrap
from .console import Console

if TYPE_CHECKING:
    from ..runner.options import Flag, Group

_ABOUT = Text(
    "Find out whether an LLM endpoint serves the model you pay for. "
    "Run it with no command to be guided.",
    "查一查大模型接口提供的是不是你付钱买的那个模型。不带命令直接运行，会一步步引导你。",
)
_CODES = Text(
    "Exit codes: 0 AUTHENTIC, 1 SUSPICIOUS, 2 MISMATCH, 3 INCONCLUSIVE, 4 could not test, "
    "130 interrupted.",
    "退出码：0 一致，1 可疑，2 不符，3 无法判定，4 无法测试，130 被中断。",
)
_MAIN = Text("arguments", "参数")
_FORMS: dict[str, dict[str, object]] = {
    "repeated": {"action": "append"},
    "words": {"action": "extend", "nargs": "+"},
    "positional": {"nargs": "?"},
    "required positional": {},
    "positionals": {"nargs": "+"},
    "required": {"required": True},
}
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


def _settings(flag: Flag, default: object) -> dict[str, object]:
    if flag.between:
        return {"type": type(flag.between[0]), "metavar": flag.metavar or "N"}
    if flag.metavar:
        return {"metavar": flag.metavar, **_FORMS.get(flag.form, {})}
    if flag.choices:
        return {"choices": list(flag.choices)}
    # A switch that is on by default in the library must be passed as off when it is left out.
    return {"action": "store_true", "default": False if default else None}


def _help(flag: Flag, default: object) -> Text:
    en, zh = flag.help
    if flag.choices and flag.form == "commas":
        listed = ", ".join(flag.choices)
        return Text(f"{en}: {listed}", f"{zh}：{listed}")
    if default and default is not True:
        return Text(f"{en} (default: {default})", f"{zh}（默认 {default}）")
    return flag.help


class Parser(argparse.ArgumentParser):
    def __init__(self, lang: Lang, **settings: object) -> None:
        # With abbreviations, `--api-key sk-...` would be taken for `--api-key-env`.
        start: Callable[..., None] = super().__init__
        start(allow_abbrev=False, add_help=False, formatter_class=_Formatter, **settings)
        self.lang = lang
        self._sections: dict[Text, Callable[..., object]] = {}
        self.add(["-h", "--help"], Text("show this help", "显示这份帮助"), action="help")
        about = Text("language of messages (default: the locale's)", "消息语言（默认跟随系统）")
        self.add(["--lang"], about, choices=["zh", "en"])

    def add(self, names: list[str], about: Text, heading: Text = _MAIN, **settings: object) -> None:
        if heading not in self._sections:
            self._sections[heading] = self.add_argument_group(heading.to(self.lang)).add_argument
        self._sections[heading](*names, help=about.to(self.lang), **settings)

    def add_options(self, options: type[Group]) -> None:
        """In the order of the class's groups, its own first. A flag that is left out is `None`."""
        flags = dict(options.flags())
        for group in options.__mro__:
            heading = _MAIN if group is options else getattr(group, "heading", _MAIN)
            for name in [name for name in vars(group) if name in flags]:
                flag = flags.pop(name)
                names, default = [name], getattr(options, name)
                settings = _settings(flag, default)
                if "positional" not in flag.form:
                    names = (
                        ["-o", "--out"]
                        if name == "out"
                        else ["--" + name.strip("_").replace("_", "-")]
                    )
                    settings["dest"] = name
                self.add(names, _help(flag, default), heading, **settings)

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


def build_parser(console: Console, among: Container[str] = COMMANDS) -> Parser:
    """Only the commands that are `among` these get their flags, which take time to load."""
    lang = console.lang
    parser = Parser(lang, prog="sothstan", description=_ABOUT.to(lang), epilog=_CODES.to(lang))
    version = f"sothstan {__version__}"
    parser.add(
        ["--version"], Text("show the version", "显示版本"), action="version", version=version
    )
    title = Text("commands", "命令").to(lang)
    commands = parser.add_subparsers(title=title, metavar="COMMAND", required=True, prog="sothstan")
    for name, about in COMMANDS.items():
        sub = commands.add_parser(name, lang=lang, help=about.to(lang), description=about.to(lang))
        sub.set_defaults(command=name)
        if name in among:
            from ..commands.arguments import ARGUMENTS

            sub.add_options(ARGUMENTS[name])
    return parser


def run_command(command: str, flags: Mapping[str, object], console: Console) -> int:
    """Call the command's function, which shows its own result, and give the exit code."""
    console.verbose = bool(flags.get("verbose"))
    options = {**flags, "lang": console.lang, "listener": console}
    if isinstance(replies := flags.get("replies"), list):
        from pathlib import Path

        options["replies"] = map(Path, replies)
    if flags.get("paste"):
        from .pasting import fetch

        numbers = itertools.count(1)
        options["paste"] = lambda prompt: fetch(prompt, next(numbers), console)
    name = command.replace("-", "_")
    function = getattr(import_module(f"..commands.{name}", __package__), FUNCTIONS.get(name, name))
    try:
        result = function(**options)
    except SothstanError as error:
        if error is console.explained:
            return COULD_NOT_TEST
        raise
    return int(result is False) or getattr(result, "exit_code", 0)  # `selftest` gives a bool
