"""The groups of options that commands share, and reading them as a caller gives them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TypeVar, cast

from ..errors import UsageError
from ..http.secrets import KeyFinder, key_from_environment
from ..runner.options import (
    BudgetOptions,
    DepthOptions,
    Group,
    Options,
    RequestOptions,
    check_choices,
    flag_name,
    option,
)
from ..storage import files
from ..storage.files import PathLike
from ..storage.registry import BaselinePool
from ..text import Lang, Text, comma_list
from ..types import Baseline
from . import Listener

Self = TypeVar("Self", bound="Common")

_QUESTIONS_BYTES = 2**18
_KEYS, _KEY_VARIABLES = ("api_key", "other_api_key"), ("api_key_env", "other_api_key_env")


def as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) for each in values if isinstance(each, str | os.PathLike)]


def refuse_pasted_keys(given: Mapping[str, object]) -> None:
    """A key that was pasted into another option would be repeated in a message or a file name."""
    keys = [key for name in _KEYS for key in _texts(given.get(name))]
    named = [os.environ.get(each) for name in _KEY_VARIABLES for each in _texts(given.get(name))]
    headers = [header.partition(":")[2] for header in _texts(given.get("header"))]
    if isinstance(more := given.get("headers"), Mapping):
        headers += more.values()
    finder = KeyFinder([*keys, *named], headers)
    for name, value in given.items():
        if name not in ("header", "headers", *_KEYS, *_KEY_VARIABLES):
            where = name.upper() if name in ("url", "targets") else flag_name(name)
            finder.refuse(where, *_texts(value))


def key_of(variable: str | None) -> str | None:
    """There is no default variable: without `--from`, a key goes only where it is sent by name."""
    return None if variable is None else key_from_environment(variable)


def _read_questions(path: PathLike, encoding: str) -> list[str]:
    if questions := files.read_text(path, _QUESTIONS_BYTES, encoding).splitlines():
        return questions
    raise UsageError(f"{path} holds no questions.", f"{path} 中没有任何问题。")


@dataclass(frozen=True, kw_only=True)
class Common(Group):
    """What every command takes."""

    lang: Lang = "en"
    notify: Callable[[Text], None] | None = None
    """Called, from any thread, with each message that the command line prints on stderr."""
    listener: Listener = field(default_factory=Listener, repr=False)
    inputs: Sequence[str] = field(default=(), repr=False)
    """The files that the options name for reading, which no output may replace."""

    @classmethod
    def read(cls: type[Self], options: Mapping[str, object], **positional: object) -> Self:
        """`None` means the default, and an option that takes several values also takes one.
        Raises `TypeError` for an option that the command does not have."""
        given = {"from_" if n == "from" else n: v for n, v in {**options, **positional}.items()}
        known, flags = {each.name for each in fields(cls)} - {"inputs"}, cls.flags()
        if unknown := sorted(set(given) - known - {"json", "verbose"}):
            raise TypeError(f"this command has no option {', '.join(unknown)}")
        given = {n: v for n, v in given.items() if n in known and v is not None}
        inputs: list[str] = []
        for name, value in given.items():
            flag = flags.get(name)
            takes_list = flag and flag.form in ("repeated", "words", "positionals")
            if flag and flag.form == "commas" and isinstance(value, str):
                given[name] = comma_list(value)
            elif takes_list or isinstance(value, Iterator):
                given[name] = as_list(value)
            if flag and flag.is_input and (takes_list or isinstance(value, str | os.PathLike)):
                inputs += _texts(given[name])
        refuse_pasted_keys(given)
        check_choices("lang", [str(given.get("lang", "en"))], ("zh", "en"))
        if isinstance(path := given.get("questions"), str | os.PathLike):
            given["questions"] = _read_questions(path, str(given.get("encoding", "utf-8")))
        listener = Listener(cast("Callable[[Text], None] | None", given.get("notify")))
        build: Callable[..., Self] = cls
        return build(**{"listener": listener, **given}, inputs=files.expand(inputs))


@dataclass(frozen=True, kw_only=True)
class WithJson(Common):
    json: bool = option(False, "print JSON in place of text", "输出 JSON 而不是文字")


@dataclass(frozen=True, kw_only=True)
class Saving(WithJson):
    out: Sequence[PathLike] = option(
        (),
        "also save as .json, .html, .md or .txt, or an audit as .csv; repeatable",
        "同时保存为 .json、.html、.md 或 .txt，审计还可存为 .csv；可重复",
        "FILE",
        "repeated",
    )
    force: bool = option(
        False,
        "let --out replace a JSON file that is no report",
        "允许 --out 覆盖不是报告的 JSON 文件",
    )
    verbose: bool = option(
        False,
        "also print the probes, statistics and credits",
        "同时显示各项探测、统计数字和数据来源",
    )


@dataclass(frozen=True, kw_only=True)
class WithEncoding(Common):
    encoding: str = option("utf-8", "of the text file", "文本文件的编码", "ENCODING")


@dataclass(frozen=True, kw_only=True)
class WithRegistry(Common):
    registry: PathLike | None = option(
        None,
        "a folder or zip of baselines (default: $SOTHSTAN_REGISTRY, else ./baselines)",
        "基线所在的文件夹或 zip（默认 $SOTHSTAN_REGISTRY，其次 ./baselines）",
        "PATH",
    )
    include_demo: bool = option(False, "add the mock models' baselines", "加入模拟模型的基线")


@dataclass(frozen=True, kw_only=True)
class WithBaselines(WithRegistry):
    baseline: Sequence[Baseline | PathLike] = option(
        (), "a baseline file; repeatable", "基线文件，可重复", "FILE", "repeated", is_input=True
    )
    ignore_rival: Sequence[str] = option(
        (), "leave this model out; repeatable", "不与该模型比较，可重复", "M", "repeated"
    )

    def pool(self) -> BaselinePool:
        given: list[Baseline | PathLike] = []
        for each in self.baseline:
            given += [each] if isinstance(each, Baseline) else files.expand([os.fspath(each)])
        return BaselinePool.load(
            self.registry, given, self.ignore_rival, self.include_demo, self.listener.tell
        )


@dataclass(frozen=True, kw_only=True)
class Sending(Common, DepthOptions, BudgetOptions, RequestOptions):
    api_key_env: str | None = option(
        None, "the environment variable that holds the key", "存放密钥的环境变量名", "NAME"
    )
    header: Sequence[str] = option(
        (), "an extra header; repeatable", "附加请求头，可重复", "NAME:VALUE", "repeated"
    )
    dry_run: bool = option(
        False, "print what it would spend, and send nothing", "只显示会花多少，不发送请求"
    )

    @cached_property
    def options(self) -> Options:
        """For the job, with the key read from its variable and `header` added to `headers`."""
        values = {f.name: vars(self)[f.name] for f in fields(Options) if f.name in vars(self)}
        typed = (header.partition(":") for header in self.header)
        values["headers"] = {**self.headers, **{name: value for name, _, value in typed}}
        values["api_key"] = self.api_key or key_of(self.api_key_env)
        return Options(**values)
