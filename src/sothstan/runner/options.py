"""What a user can set for a run, and `option`, which declares a setting once for every use.

Settings stand in groups. A command inherits the groups that do something for it, so a field that
is added to a group is at once a flag of those commands and an option of their functions. A field
that is declared without `option` is for the library alone.

Every command's `--help` loads this file, so it imports neither the probes nor the HTTP client.
"""

from __future__ import annotations

import math
import random
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple, NoReturn, TypeVar

from ..errors import UsageError
from ..http.clients import CLIENTS
from ..http.pace import DEFAULT_RETRIES, DEFAULT_TIMEOUT
from ..http.secrets import KeyFinder
from ..identity.depths import DEPTHS
from ..storage.files import PathLike
from ..text import Text
from ..types import TIERS
from ..wire.protocols import CODECS

if TYPE_CHECKING:
    from ..http.transport import Transport
    from ..identity.references.references import References

Value = TypeVar("Value")
Form = Literal[
    "one",  # [--name X]
    "required",  # --name X
    "repeated",  # [--name X --name Y]
    "commas",  # [--name X,Y]
    "words",  # [--name X Y]
    "positional",  # [X]
    "required positional",  # X
    "positionals",  # X Y
]
CONCURRENCY_RANGE = 1, 64


class Flag(NamedTuple):
    """A flag with no `metavar`, `between` or `choices` is a switch."""

    help: Text
    metavar: str
    form: Form
    between: tuple[float, float] | None
    """The range of a number, which must be whole if the lower bound is."""
    choices: Collection[str] | None
    is_input: bool
    """Whether it names files that are read, which no output may replace."""


def option(
    default: Value,
    en: str,
    zh: str,
    metavar: str = "",
    form: Form = "one",
    *,
    between: tuple[float, float] | None = None,
    choices: Collection[str] | None = None,
    is_input: bool = False,
) -> Value:
    """A dataclass field that is also a flag."""
    flag = Flag(Text(en, zh), metavar, form, between, choices, is_input)
    return field(default=default, metadata={"flag": flag})


def flag_name(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        flag = flag_name(name)
        raise UsageError(
            f"{flag} must be from {low} to {high}.", f"{flag} 必须在 {low} 到 {high} 之间。"
        )


def check_name(what: str, name: str) -> str:
    if not (0 < len(name.strip()) <= 200 and name.isprintable()):
        raise UsageError(
            f"{what} must be 1 to 200 printable characters.",
            f"{what} 必须是 1 到 200 个可打印字符。",
        )
    return name.strip()


def check_choices(name: str, values: Sequence[str], known: Collection[str]) -> None:
    if any(value not in known for value in values):
        flag, listed = flag_name(name), ", ".join(known)
        raise UsageError(f"{flag} takes only: {listed}.", f"{flag} 只能取：{listed}。")


@dataclass(init=False, repr=False, eq=False)
class Group:
    """Options that belong together. `--help` lists them under its `heading`.

    Groups are frozen and take only keywords. They get that from here, since having `dataclass`
    write methods for each would add a sixth to every start. They have no `repr`, as they hold keys.
    """

    heading = Text("arguments", "参数")

    def __init__(self, **values: object) -> None:
        for each in fields(self):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            vars(self)[each.name] = values.pop(each.name, default)
        if values:
            raise TypeError(f"there is no option {', '.join(sorted(values))}")
        self._validate()

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{name} is frozen")

    @classmethod
    @cache
    def flags(cls) -> Mapping[str, Flag]:
        return {each.name: each.metadata["flag"] for each in fields(cls) if each.metadata}

    def _validate(self) -> None:
        for name, flag in self.flags().items():
            if (value := getattr(self, name)) is not None and flag.between:
                check_range(name, value, *flag.between)
            if value is not None and flag.choices:
                check_choices(name, value if flag.form == "commas" else [value], flag.choices)


@dataclass(init=False, repr=False, eq=False)
class DepthOptions(Group):
    heading = Text("what to ask", "检测内容")

    depth: str = option("standard", "how much to ask", "检测深度", choices=DEPTHS)
    rng: random.Random = field(default_factory=random.SystemRandom)
    """Draws the prompts' variation and order. Seed it only to repeat a simulation."""
    date: str | None = None
    """When the run takes place, as reports write it. Set it only to repeat a simulation."""


@dataclass(init=False, repr=False, eq=False)
class ProbeOptions(Group):
    heading = DepthOptions.heading

    probes: Sequence[str] | None = option(
        None,
        "only these probes; --dry-run names them",
        "只运行这几项探测；名称见 --dry-run",
        "A,B",
        "commas",
    )
    adversarial: bool = option(
        False, "count texts generated from the seed", "用种子生成的文本测 token 数"
    )
    seed: int | None = option(None, "the seed of those texts", "这些文本的种子", between=(0, 2**53))
    context_tokens: int | None = option(
        None,
        "test this claimed context window",
        "按声称的上下文长度测试",
        between=(1000, 2_000_000),
    )


@dataclass(init=False, repr=False, eq=False)
class QuestionOptions(Group):
    heading = DepthOptions.heading

    questions: Sequence[str] = option(
        (), "private questions, one a line", "私有问题文件，每行一个", "FILE", is_input=True
    )


@dataclass(init=False, repr=False, eq=False)
class RecordingOptions(QuestionOptions):
    samples: int | None = option(
        None, "replies to each question", "每个问题的回复数", between=(1, 400)
    )
    effort_tiers: Sequence[str] = option(
        (),
        "ask for GPT juice at these efforts",
        "在这些推理强度下询问 GPT 的 juice 值",
        "A,B",
        "commas",
        choices=TIERS,
    )


@dataclass(init=False, repr=False, eq=False)
class CollectOptions(RecordingOptions):
    tags: Sequence[str] = option((), "labels to store with it", "随基线保存的标签", "A,B", "commas")
    trials: int = option(
        3, "askings of each juice wording", "每种 juice 问法的次数", between=(1, 20)
    )


@dataclass(init=False, repr=False, eq=False)
class ReferenceFileOptions(Group):
    heading = Text("what to judge against", "判定依据")

    references: References | None = option(
        None,
        "use these references in place of the built-in ones",
        "用这份参考数据代替内置的",
        "FILE",
        is_input=True,
    )


@dataclass(init=False, repr=False, eq=False)
class ReferenceOptions(ReferenceFileOptions):
    no_references: bool = option(
        False, "use no references, and ask for no number lists", "不使用参考数据，也不请模型写数列"
    )


@dataclass(init=False, repr=False, eq=False)
class JudgingOptions(ProbeOptions, ReferenceOptions):
    """Of `check`, `probe` and `audit`."""

    no_ledger: bool = option(
        False, "do not read the relay's own ledger of charges", "不读取中转自己的扣费记录"
    )


@dataclass(init=False, repr=False, eq=False)
class CheckOptions(JudgingOptions):
    embed_baselines: bool = option(
        False,
        "put the baselines in the JSON report; a relay that reads it can replay them",
        "把基线写进 JSON 报告；拿到报告的中转可以照着伪造",
    )


@dataclass(init=False, repr=False, eq=False)
class BudgetOptions(Group):
    heading = Text("what to spend", "花费")

    max_requests: int | None = option(
        None, "the most requests, retries included", "请求数上限（含重试）", between=(1, 10**6)
    )
    max_prompt_tokens: int | None = option(
        None, "the most input tokens", "输入 token 上限", between=(1, 10**10)
    )
    max_output_tokens: int | None = option(
        None, "the most output tokens", "输出 token 上限", between=(1, 10**10)
    )
    price: str | None = option(
        None,
        "the relay's price: 3/15 (a million input/output tokens; cache reads and writes may "
        "follow, as in 3/15/0.3/3.75), 0.3x (times the list price) "
        "or 0.02/request; add cny for yuan (default: the list price)",
        "中转的价格：3/15（每百万输入/输出 token，可接缓存读/写，如 3/15/0.3/3.75）、"
        "0.3x（官方价的倍率）或 0.02/次；"
        "人民币在后面加“元”（默认按官方价）",
        "PRICE",
    )
    max_cost: str | float | None = option(
        None, "the most money, at that price", "花费上限（按上述价格）", "SUM"
    )


@dataclass(init=False, repr=False, eq=False)
class RequestOptions(Group):
    heading = Text("how to send", "请求方式")

    api: str = option("auto", "the protocol", "协议", choices=("auto", *CODECS))
    stream: bool | None = option(None, "always stream", "总是使用流式请求")
    concurrency: int = option(6, "requests at once", "并发请求数", between=CONCURRENCY_RANGE)
    timeout: float = option(
        DEFAULT_TIMEOUT, "seconds for one request", "单个请求的秒数上限", "S", between=(0.01, 3600)
    )
    retries: int = option(
        DEFAULT_RETRIES, "retries of one request", "单个请求的重试次数", between=(0, 10)
    )
    rpm: float | None = option(
        None,
        "the most requests a minute (default: found from the endpoint's refusals)",
        "每分钟最多发多少个请求（默认根据接口的限流自动调整）",
        between=(0.1, 10**6),
    )
    allow_http: bool = option(
        False,
        "send the key unencrypted to an http:// address on the internet",
        "允许把密钥明文发往公网的 http:// 地址",
    )
    api_key: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)
    """Added to the URL of every request and, like `headers`, never stored."""
    effort: str | None = None
    """The reasoning effort that the user's own client is set to. `--from` fills it in."""
    progress: Callable[[int], None] | None = None
    """Called with the number of observations so far."""
    transport: Transport | None = None
    """Stands in for the network."""


@dataclass(init=False, repr=False, eq=False)
class ViaOptions(Group):
    heading = RequestOptions.heading

    via: str | None = option(
        None,
        "have your own client write the requests; with no URL, it implies --from",
        "由你自己的客户端生成请求；不写接口地址时，同时相当于 --from",
        choices=CLIENTS,
    )
    client: PathLike | None = option(
        None,
        "that client's program (default: the one on PATH)",
        "该客户端的程序（默认在 PATH 里查找）",
        "PATH",
    )


@dataclass(init=False, repr=False, eq=False)
class OneEndpointOptions(Group):
    """An audit sets these for each of its targets."""

    request_model: str | None = option(
        None, "the endpoint's own name for the model", "该模型在这个接口上的名字", "ALIAS"
    )
    deadline: float = math.inf
    """Seconds for the whole run."""


@dataclass(init=False, repr=False, eq=False)
class AuditOptions(Group):
    """Of an audit as a whole. Each of its jobs has `Options`."""

    only: Sequence[str] = option(
        (),
        "check only this target: NAME, or NAME/MODEL; repeatable",
        "只检测这个目标：名称，或“名称/模型”；可重复",
        "NAME",
        "repeated",
    )
    shard: str = option("1/1", "check only part I of N", "只检测 N 份中的第 I 份", "I/N")
    max_workers: int = option(4, "targets at once", "同时检测的目标数", between=(1, 256))
    max_per_host: int = option(
        2, "targets at once on one host", "同一主机上同时检测的目标数", between=(1, 256)
    )
    target_timeout: float = option(
        900, "seconds for one target", "单个目标的秒数上限", "S", between=(0.01, 86_400)
    )
    price_of: Sequence[str] = option(
        (),
        "one relay's own price, in place of --price; repeatable",
        "单独指定某家中转的价格，代替 --price；可重复",
        "NAME=PRICE",
        "repeated",
    )

    def prices(self) -> dict[str, str]:
        return {
            name.strip(): price
            for name, _, price in (each.rpartition("=") for each in self.price_of)
        }

    def shard_slice(self) -> slice:
        parts = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", self.shard.strip())
        if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
            raise UsageError(
                "--shard must be I/N, with I from 1 to N.",
                "--shard 必须写成 I/N，其中 I 从 1 到 N。",
            )
        return slice(int(parts[1]) - 1, None, int(parts[2]))


@dataclass(init=False, repr=False, eq=False)
class Options(
    DepthOptions,
    CheckOptions,
    CollectOptions,
    BudgetOptions,
    RequestOptions,
    ViaOptions,
    OneEndpointOptions,
):
    """All that a job reads."""

    def _validate(self) -> None:
        super()._validate()
        check_range("tags", len(self.tags), 0, 20)
        for tag in self.tags:
            check_name("--tags", tag)
        self.refuse_key("--request-model", self.request_model)
        self.refuse_key("--tags", *self.tags)
        self.refuse_key("--questions", *self.questions)
        if self.references is not None and self.no_references:
            raise UsageError(
                "--references and --no-references exclude each other.",
                "--references 和 --no-references 不能同时使用。",
            )

    def refuse_key(self, flag: str, *texts: str | None) -> None:
        """Raises `UsageError` if a key was pasted into text that is stored."""
        if any(texts):
            KeyFinder([self.api_key], self.headers.values()).refuse(flag, *texts)
