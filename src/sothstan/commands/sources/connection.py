"""What a source holds, and which keys may leave it for which address."""

from __future__ import annotations

import base64
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...errors import UsageError
from ...http.secrets import KeyFinder, clean_key
from ...text import Text
from ...types import TIERS
from ...wire.urls import Endpoint

_PROXY_PLACEHOLDER = "PROXY_MANAGED"
"""What cc-switch writes in place of a key while it routes a client through its own proxy."""
_VENDORS = (
    ("Anthropic", r"^sk-ant-", r"api\.anthropic\.com"),
    ("OpenAI", r"^sk-(proj|svcacct|admin|None)-|T3BlbkFJ", r"([a-z]{2}\.)?api\.openai\.com"),
    ("Google", r"^AIza[\w-]{35}$", r"generativelanguage\.googleapis\.com"),
    ("xAI", r"^xai-", r"api\.x\.ai"),
    ("OpenRouter", r"^sk-or-", r"openrouter\.ai"),
    ("Groq", r"^gsk_", r"api\.groq\.com"),
)
"""Each vendor, the form of its keys, and the hosts that they are for."""


class NoRelay(UsageError):
    """The tool is absent, or talks to its vendor."""


class Key(NamedTuple):
    value: str
    origin: Text
    """Where it was found."""

    def __repr__(self) -> str:
        return f"Key(from {self.origin.en})"


@dataclass(frozen=True)
class Connection:
    url: str = field(repr=False)
    origin: Text
    """Where the address was found."""
    api: str | None
    key: Key | UsageError | None
    """An error says why there is none. It is raised unless the user names another key."""
    model: str | None = None
    effort: str | None = None
    of_claude_code: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    """What the tool's short names, such as `opus`, are set to."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """The name that the tool sends in place of a model's own."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    key_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The headers in which the tool sends its keys, where its protocol has a choice of them."""
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    path: str = ""
    """What the tool appends to `url`, whatever that ends in."""
    notes: Sequence[Text] = ()
    """About the keys at hand that are not sent."""
    source: str = ""
    """The value of `--from` that gives this connection."""
    name: str = ""
    """The user's own name for it."""
    current: bool = True
    """Whether the tool is switched to it."""

    def __post_init__(self) -> None:
        if self.effort not in TIERS:  # such as `auto`, or a level that is newer than we are
            object.__setattr__(self, "effort", None)

    @property
    def tool(self) -> str:
        return self.source.partition(":")[0]

    def url_for(self, api: str) -> str:
        """`url`, or the tool's whole URL where we would complete `url` in another way."""
        if not self.path or api != self.api:
            return self.url
        base, mark, query = self.url.partition("?")
        whole = base.rstrip("/") + self.path + mark + query
        ending = "/" + self.path.rpartition("/")[2]
        ours, theirs = (Endpoint.parse(each).url(api, ending) for each in (self.url, whole))
        return self.url if ours == theirs else whole

    def same_setup(self, other: Connection) -> bool:
        one, two = (
            (each.api, each.model, each.headers, getattr(each.key, "value", None))
            for each in (self, other)
        )
        same_place = self.origin == other.origin and not self.name
        return (one == two or same_place) and same_address(self.url, other.url)

    def usable_key(self) -> Key | None:
        if isinstance(self.key, UsageError):
            raise self.key
        return self.key and checked(self.key, self.url)

    def usable_headers(self) -> dict[str, str]:
        """A header can carry a key too, and so can a query."""
        KeyFinder([self.key.value] if isinstance(self.key, Key) else []).refuse(
            "query_params", *self.query.values()
        )
        for value in (*self.headers.values(), *self.query.values()):
            for word in value.split():
                _refuse_misplaced(word, Text("an extra header", "附加请求头"), self.url)
        return dict(self.headers)


def distinct(found: Iterable[Connection]) -> list[Connection]:
    """Each setup once, since Claude Code reads the environment and cc-switch writes its settings.
    Each gets a name that no other of its protocol has."""
    kept: list[Connection] = []
    uses: Counter[tuple[str, str | None]] = Counter()
    for each in sorted(found, key=lambda connection: not connection.name):
        if not any(each.same_setup(other) for other in kept):
            name = each.name or each.source
            with suppress(UsageError):
                name = each.name or Endpoint.parse(each.url).host
            uses[name, each.api] += 1
            count = uses[name, each.api]
            kept.append(replace(each, name=name if count == 1 else f"{name} ({count})"))
    return kept


def _is_login(token: str) -> bool:
    """Claude's are marked. ChatGPT's are JWTs, but so are some vendors' ordinary keys."""
    if claims := re.fullmatch(r"eyJ[\w-]*\.([\w-]+)\.[\w-]*", token):
        with suppress(ValueError):
            return b"openai.com" in base64.urlsafe_b64decode(claims[1] + "==")
    return token.startswith(("sk-ant-oat", "sk-ant-ort", "sk-ant-sid"))


def _refuse_misplaced(secret: str, origin: Text, url: str) -> None:
    endpoint = Endpoint.parse(url)
    if _is_login(secret):
        raise UsageError(
            f"The key from {origin.en} is a subscription's login token, which sothstan never "
            "uses. Put the relay's own key in a variable, and name that with --api-key-env.",
            f"这个密钥（{origin.zh}）是订阅账号的登录令牌，sothstan 不会使用它。"
            "请把中转自己的密钥放进环境变量，再用 --api-key-env 指定。",
        )
    for vendor, form, hosts in _VENDORS:
        at_home = re.fullmatch(rf"https://{hosts}(:443)?", endpoint.origin)
        if re.search(form, secret) and not at_home:
            raise UsageError(
                f"The key from {origin.en} looks like an official {vendor} key, so it was not "
                f"sent to {endpoint.host}. If the relay really issued it, put it in a variable "
                "and name that with --api-key-env.",
                f"这个密钥（{origin.zh}）像是 {vendor} 的官方密钥，所以没有发给 {endpoint.host}。"
                "如果它确实是中转发的，请把它放进环境变量，再用 --api-key-env 指定。",
            )


def checked(key: Key, url: str) -> Key:
    """The key, if it may go to `url` without the user having named its variable."""
    value = clean_key(key.value) or ""
    _refuse_misplaced(value, key.origin, url)
    return key._replace(value=value)


def refuse_proxy(key: Key | UsageError | None) -> None:
    """The proxy maps every model's name to one of its own, so no claim could be tested."""
    if isinstance(key, Key) and key.value == _PROXY_PLACEHOLDER:
        raise UsageError(
            f"{key.origin.en} shows that cc-switch's proxy is on. It sends each model's name on as "
            "another, so an honest relay would look like a swap. Test the relay itself with "
            "`sothstan check --from cc-switch`, or all of them with "
            "`sothstan audit --from cc-switch`.",
            f"从 {key.origin.zh} 看，cc-switch 的代理模式已开启。它会改写模型名，"
            "诚实的中转也会被误判为换了模型。请直接测中转本身：`sothstan check --from cc-switch`；"
            "或者全部测一遍：`sothstan audit --from cc-switch`。",
        )


def not_sent(key: Key, why: Text) -> Text:
    return Text(f"Not sent: {key.origin.en}. {why.en}", f"未发送：{key.origin.zh}。{why.zh}")


def same_address(one: str, other: str) -> bool:
    """The path counts: one host can front several sellers."""

    def place(url: str) -> str:
        endpoint = Endpoint.parse(url)
        return endpoint.origin + endpoint.path.removesuffix("/v1")

    try:
        return place(one) == place(other)
    except UsageError:
        return False
