"""Which endpoint a command is about: the one typed, or the one that `--from` finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ..errors import UsageError
from ..runner.options import OneEndpointOptions, option
from ..text import Text
from ..wire.urls import Endpoint
from . import Listener, models
from .arguments import Sending, key_of, refuse_pasted_keys
from .sources import SOURCES
from .sources.connection import Connection, Key, in_shell, same_address


@dataclass(frozen=True, kw_only=True)
class AtEndpoint(Sending, OneEndpointOptions):
    url: str = option(
        "",
        "the endpoint, such as https://relay.example/v1",
        "接口地址，如 https://relay.example/v1",
        "URL",
        "positional",
    )
    model: str = option("", "the model that you pay for", "你买的模型", "MODEL")


AnySending = TypeVar("AnySending", bound=Sending)
AnyAtEndpoint = TypeVar("AnyAtEndpoint", bound=AtEndpoint)

_GIVEN = Text("the option api_key", "参数 api_key")


def _choose(found: Sequence[Connection], call: Sending, url: str, model: str) -> Connection:
    """Only the environment can hold two: Anthropic's variables, and OpenAI's."""
    if url:
        found = [each for each in found if same_address(each.url, url)]
    if not found:
        raise UsageError(
            f"--from {call.from_} is set up for another address, and its key goes nowhere else. "
            "Leave out the URL, or give it with --api-key-env in place of --from.",
            f"--from {call.from_} 里配置的是另一个地址，它的密钥不会发往别处。"
            "请去掉接口地址；或者去掉 --from，改用 --api-key-env。",
        )
    if len(found) > 1 and call.api != "auto":
        return found[0 if call.api == "messages" else 1]
    if len(found) > 1 and model:
        return found[0 if "claude" in model.lower() else 1]
    if len(found) > 1:
        raise UsageError(
            "The environment sets both ANTHROPIC_BASE_URL and OPENAI_BASE_URL. "
            "Choose with --model, or give the URL as well.",
            "环境变量里同时有 ANTHROPIC_BASE_URL 和 OPENAI_BASE_URL。"
            "请用 --model 指明模型，或同时写上接口地址。",
        )
    return found[0]


def address_of(connection: Connection) -> Endpoint:
    try:
        return Endpoint.parse(connection.url)
    except UsageError as error:
        where, (en, zh) = connection.origin, error.text
        raise UsageError(f"See {where.en}: {en}", f"请检查 {where.zh}：{zh}") from None


def tell_route(connection: Connection, key: Key | None, listener: Listener) -> None:
    host, where = address_of(connection).origin, connection.origin
    none = Text("none is set for this address", "这个地址没有配置密钥")
    whose = key.origin if key else none
    listener.tell(Text(f"Endpoint: {host} ({where.en})", f"接口：{host}（{where.zh}）"))
    listener.tell(Text(f"Key: {whose.en}", f"密钥：{whose.zh}"))


def from_tool(call: AnySending, url: str, model: str) -> tuple[AnySending, Connection]:
    """Take the address, and what the call leaves open, from the tool that it names."""
    connection = _choose(SOURCES[call.from_ or ""](), call, url, model)
    address_of(connection)
    if call.api_key:
        key: Key | None = Key(call.api_key, _GIVEN)
    elif call.api_key_env and (named := key_of(call.api_key_env)):
        key = Key(named, in_shell(call.api_key_env))
    else:
        key = connection.usable_key()
    call = replace(
        call,
        api=(connection.api or "auto") if call.api == "auto" else call.api,
        api_key=key and key.value,
        headers={**connection.usable_headers(), **call.headers},
    )
    tell_route(connection, key, call.listener)
    refuse_pasted_keys(vars(call) | {"url": connection.url})  # they may hold the tool's key
    return call, connection


def resolve_endpoint(call: AnyAtEndpoint) -> AnyAtEndpoint:
    """The arguments with `url` and `model` set, from `--from` if need be."""
    if call.from_:
        call, connection = from_tool(call, call.url, call.model)
        model = models.meant(call.model, connection, call)
        call.options.refuse_key("--model", model)
        return replace(call, url=connection.url, model=model)
    if not call.url:
        raise UsageError(
            "Give the endpoint's URL and --model, or take them from a tool's settings with "
            f"--from {' | '.join(SOURCES)}. `sothstan` alone asks for each in turn.",
            f"请写明接口地址和 --model，或用 --from {' | '.join(SOURCES)} 从已有的配置中读取。"
            "也可以只输入 `sothstan`，按提示一步步来。",
        )
    if not call.model:
        raise UsageError(
            "Name the model that you pay for with --model.", "请用 --model 指明你买的是哪个模型。"
        )
    return call
