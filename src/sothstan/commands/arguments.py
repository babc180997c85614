"""Each command's arguments, and reading them as a caller gives them.

They stand apart from the commands' functions so that `--help` loads nothing that does the work.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from ..http.secrets import KeyFinder, key_from_environment
from ..runner import options as groups
from ..runner.options import Options, check_choices, flag_name, option
from ..storage import files
from ..storage.files import PathLike
from ..text import Lang, Text, comma_list
from . import Listener
from .sources import SPELLINGS

if TYPE_CHECKING:
    from ..audits.targets import Target
    from ..identity.references.references import References
    from ..types import Baseline

Self = TypeVar("Self", bound="Common")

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


@dataclass(init=False, repr=False, eq=False)
class Common(groups.Group):
    """What every command takes."""

    lang: Lang = "en"
    notify: Callable[[Text], None] | None = None
    """Called, from any thread, with each message that the command line prints on stderr."""
    listener: Listener = field(default_factory=Listener)
    inputs: Sequence[str] = ()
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
        listener = Listener(cast("Callable[[Text], None] | None", given.get("notify")))
        return cls(**{"listener": listener, **given}, inputs=files.expand(inputs))


@dataclass(init=False, repr=False, eq=False)
class WithJson(Common):
    heading = Text("output", "输出")

    json: bool = option(False, "print JSON in place of text", "输出 JSON 而不是文字")


@dataclass(init=False, repr=False, eq=False)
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


@dataclass(init=False, repr=False, eq=False)
class WithEncoding(Common):
    encoding: str = option("utf-8", "of the text file", "文本文件的编码", "ENCODING")


@dataclass(init=False, repr=False, eq=False)
class WithRegistry(Common):
    heading = groups.ReferenceFileOptions.heading

    registry: PathLike | None = option(
        None,
        "a folder or zip of baselines (default: $SOTHSTAN_REGISTRY, else ./baselines)",
        "基线所在的文件夹或 zip（默认 $SOTHSTAN_REGISTRY，其次 ./baselines）",
        "PATH",
    )
    include_demo: bool = option(False, "add the mock models' baselines", "加入模拟模型的基线")


@dataclass(init=False, repr=False, eq=False)
class WithBaselines(WithRegistry):
    baseline: Sequence[Baseline | PathLike] = option(
        (), "a baseline file; repeatable", "基线文件，可重复", "FILE", "repeated", is_input=True
    )
    ignore_rival: Sequence[str] = option(
        (), "leave this model out; repeatable", "不与该模型比较，可重复", "M", "repeated"
    )


@dataclass(init=False, repr=False, eq=False)
class Sending(Common, groups.DepthOptions, groups.BudgetOptions, groups.RequestOptions):
    heading = groups.Group.heading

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


@dataclass(init=False, repr=False, eq=False)
class AtEndpoint(Sending, groups.OneEndpointOptions):
    url: str = option(
        "",
        "the endpoint, such as https://relay.example/v1",
        "接口地址，如 https://relay.example/v1",
        "URL",
        "positional",
    )
    model: str = option("", "the model that you pay for", "你买的模型", "MODEL")
    from_: str | None = option(
        None,
        f"take the address, key and model from a tool's settings: {SPELLINGS}",
        f"从工具的配置里读取接口地址、密钥和模型：{SPELLINGS}",
        "TOOL",
    )


@dataclass(init=False, repr=False, eq=False)
class Reporting(AtEndpoint, Saving):
    """Of a command that runs one job and saves its report."""


@dataclass(init=False, repr=False, eq=False)
class WithPrevious(Saving):
    previous: PathLike | None = option(
        None,
        "an earlier audit's JSON, to show what has changed since",
        "上一次审计的 JSON，用来显示此后的变化",
        "FILE",
    )


@dataclass(init=False, repr=False, eq=False)
class SavingAudit(WithPrevious):
    json_out: PathLike | None = option(
        None,
        "also save the JSON, which `score` can check",
        "同时保存 JSON，供 `score` 复核",
        "FILE",
    )


@dataclass(init=False, repr=False, eq=False)
class CheckArguments(Reporting, WithBaselines, groups.CheckOptions, groups.ViaOptions):
    history: PathLike | None = option(
        None, "append the result to this log", "把结果追加到这个记录文件", "FILE", is_input=True
    )
    rivals: Sequence[Baseline] | None = None
    effort_tiers: Sequence[str] = ()
    """Ask for GPT's juice number at these efforts, in place of the baseline's."""


@dataclass(init=False, repr=False, eq=False)
class ProbeArguments(Reporting, WithEncoding, groups.JudgingOptions, groups.RecordingOptions):
    cheaper: Sequence[str] = option(
        (),
        "a cheaper model on the same relay that might stand in; repeatable",
        "同一中转上可能被用来顶替的便宜模型，可重复",
        "MODEL",
        "repeated",
    )


@dataclass(init=False, repr=False, eq=False)
class CompareArguments(Reporting, WithEncoding, groups.QuestionOptions, groups.ProbeOptions):
    """The `groups.ProbeOptions` are accepted and have no effect, as the manual says."""

    other_url: str | None = option(
        None, "the other endpoint (default: the same)", "另一个接口（默认同一个）", "URL"
    )
    other_model: str | None = option(
        None, "the other model (default: the same)", "另一个模型（默认同一个）", "MODEL"
    )
    other_api_key_env: str | None = option(
        None, "the variable that holds the other key", "存放另一个密钥的环境变量名", "NAME"
    )
    other_api_key: str | None = None


@dataclass(init=False, repr=False, eq=False)
class CollectArguments(AtEndpoint, WithEncoding, groups.ProbeOptions, groups.CollectOptions):
    family: str = option(
        "", "the model's family, for listings", "模型所属系列，用于列表显示", "FAMILY"
    )
    out: PathLike | None = option(
        None,
        "where to save it (default: MODEL.json in $SOTHSTAN_REGISTRY, else in ./baselines)",
        "保存位置（默认为 $SOTHSTAN_REGISTRY 或 ./baselines 下的 模型名.json）",
        "FILE",
    )
    force: bool = option(
        False,
        "replace an existing baseline, keeping a dated copy",
        "覆盖已有的基线，旧的按日期另存",
    )


class ReplyText(NamedTuple):
    """A reply that a program passed as a `str`, wrapped so that it is not taken for a file name."""

    text: str


@dataclass(init=False, repr=False, eq=False)
class IdentifyArguments(Reporting, WithEncoding, groups.ReferenceFileOptions, groups.ViaOptions):
    paste: Callable[[str], str | None] | None = option(
        None,
        "no API: show prompts to put to a chat, and take its replies",
        "不用接口：显示提示词，再把网页或应用里的回复粘贴回来",
    )
    """Takes a prompt and gives the chat's reply, or `None` to stop."""
    prompts: bool = option(False, "print prompts, and stop", "只打印提示词")
    replies: Sequence[ReplyText | PathLike] = option(
        (),
        "judge saved replies to those prompts",
        "判定已保存的回复",
        "FILE",
        "words",
        is_input=True,
    )


@dataclass(init=False, repr=False, eq=False)
class ScoreArguments(WithBaselines, WithPrevious, groups.ReferenceOptions):
    report: PathLike = option(
        "", "a JSON report or audit", "JSON 格式的报告或审计结果", "FILE", "required", is_input=True
    )
    only: str | None = option(
        None,
        "take this target's report out of the audit: NAME, or NAME/MODEL",
        "从审计结果中取出这个目标的报告：名称，或“名称/模型”",
        "NAME",
    )


@dataclass(init=False, repr=False, eq=False)
class AuditArguments(
    Sending,
    WithBaselines,
    SavingAudit,
    WithEncoding,
    groups.AuditOptions,
    groups.CheckOptions,
    groups.ViaOptions,
):
    targets: PathLike | Sequence[Target] | None = option(
        None,
        "a CSV with the columns name,base_url,model,key_env",
        "含 name,base_url,model,key_env 列的 CSV",
        "TARGETS",
        "positional",
        is_input=True,
    )
    url: str = option("", "one relay, in place of a CSV", "只测一家中转，不用 CSV", "URL")
    from_: Sequence[str] = option(
        (),
        f"take the relay from a tool's settings: {SPELLINGS}; repeatable. "
        "cc-switch gives all of its providers",
        f"从工具的配置里读取中转：{SPELLINGS}；可重复。cc-switch 表示它的全部供应商",
        "TOOL",
        "repeated",
    )
    model: Sequence[str] = option(
        (), "one of its models; repeatable", "要测的模型，可重复", "MODEL", "repeated"
    )
    all_models: bool = option(
        False,
        "all on its list that have a baseline or reference",
        "它的模型列表里所有带基线或内置参考的模型",
    )
    yes: bool = option(
        False,
        "with --all-models or several setups, spend without asking",
        "配合 --all-models 或多个配置：不再询问，直接开始",
    )
    concurrency: int = option(
        2,  # an audit gets its speed from checking many targets at once
        "requests at once to one target",
        "单个目标的并发请求数",
        between=groups.CONCURRENCY_RANGE,
    )
    partial: PathLike | None = None
    """The folder in which paid work waits. By default it is beside the first output."""

    @property
    def file(self) -> PathLike | None:
        return self.targets if isinstance(self.targets, str | os.PathLike) else None


@dataclass(init=False, repr=False, eq=False)
class MergeArguments(SavingAudit):
    shards: Sequence[PathLike] = option(
        (),
        "the JSON of each `audit --shard`, or of an audit and its retests",
        "各个 `audit --shard` 的 JSON，或一次审计及其复测的 JSON",
        "SHARD",
        "positionals",
        is_input=True,
    )


@dataclass(init=False, repr=False, eq=False)
class HistoryArguments(Saving):
    file: PathLike = option(
        "",
        "a log written by `check --history`",
        "`check --history` 写下的记录文件",
        "FILE",
        "required positional",
        is_input=True,
    )
    exit_code: bool = option(
        True,
        "exit 1 while a change, a new alarm or a run of rejections stands",
        "只要变化、新警报或连续的不符尚未消除，就以退出码 1 结束",
    )
    """The library always gives the code, and the command line only with the flag."""


@dataclass(init=False, repr=False, eq=False)
class ListingArguments(WithRegistry, WithJson):
    built_in: bool = option(False, "list the built-in references", "列出内置的参考数据")
    references: References | None = option(
        None, "list this file's references", "列出这个文件里的参考数据", "FILE"
    )


ARGUMENTS: Mapping[str, type[Common]] = {
    "selftest": Common,
    "probe": ProbeArguments,
    "compare": CompareArguments,
    "collect": CollectArguments,
    "check": CheckArguments,
    "identify": IdentifyArguments,
    "score": ScoreArguments,
    "audit": AuditArguments,
    "merge": MergeArguments,
    "history": HistoryArguments,
    "list-baselines": ListingArguments,
}
