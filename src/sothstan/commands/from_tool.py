"""Filling in a command's arguments from the connection that `--from` finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ..errors import UsageError
from ..text import Text, printable
from ..wire.urls import Endpoint
from . import Listener, models
from .arguments import AtEndpoint, Sending, key_of, refuse_pasted_keys
from .sources import read_source
from .sources.connection import Connection, Key, same_address
from .sources.model_names import as_sent, is_open, newest
from .sources.settings import in_shell

AnySending = TypeVar("AnySending", bound=Sending)
AnyAtEndpoint = TypeVar("AnyAtEndpoint", bound=AtEndpoint)

_GIVEN = Text("the option api_key", "参数 api_key")


def choose(found: Sequence[Connection], api: str, url: str, model: str) -> Connection:
    """Of several, the one that suits what was typed, and then the one that the tool is using."""
    tool = found[0].tool
    if url:
        found = [each for each in found if same_address(each.url, url)]
    if not found:
        raise UsageError(
            f"--from {tool} is set up for another address, and its key goes nowhere else. "
            "Leave out the URL, or give it with --api-key-env in place of --from.",
            f"--from {tool} 里配置的是另一个地址，它的密钥不会发往别处。"
            "请去掉接口地址；或者去掉 --from，改用 --api-key-env。",
        )
    found = [each for each in found if each.current] or found
    found = [each for each in found if each.url] or found
    if api != "auto" or model:
        claude = api == "messages" if api != "auto" else "claude" in model.lower()
        found = [each for each in found if each.of_claude_code == claude] or found
    if len(found) > 1 and tool == "env":
        raise UsageError(
            "The environment sets both ANTHROPIC_BASE_URL and OPENAI_BASE_URL. "
            "Choose with --model, or give the URL as well.",
            "环境变量里同时有 ANTHROPIC_BASE_URL 和 OPENAI_BASE_URL。"
            "请用 --model 指明模型，或同时写上接口地址。",
        )
    if len(found) > 1:
        listed = ", ".join(each.source for each in found)
        raise UsageError(
            f"Give --from as one of: {listed}.", f"请把 --from 写成其中之一：{listed}。"
        )
    return found[0]


def address_of(connection: Connection) -> Endpoint:
    try:
        if not connection.url:
            connection.usable_key()  # raises the reason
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
    for note in connection.notes if key == connection.key else ():
        listener.tell(note)
    if connection.url_for(connection.api or "") != connection.url:
        listener.tell(
            Text(
                f"The client adds just {connection.path} to that address, and so does this test. "
                "If the path is not found, add or remove the address's /v1.",
                f"客户端会在这个地址后面直接加上 {connection.path}，本次检测也照此发送。"
                "如果提示路径不存在，请在地址末尾加上或去掉 /v1。",
            )
        )


def connected(call: AnySending, connection: Connection) -> AnySending:
    """The arguments, with what they leave open taken from the connection."""
    address_of(connection)
    api = (connection.api or "auto") if call.api == "auto" else call.api
    key_headers: Mapping[str, str] = {}
    if call.api_key:
        key: Key | None = Key(call.api_key, _GIVEN)
    elif call.api_key_env and (named := key_of(call.api_key_env)):
        key = Key(named, in_shell(call.api_key_env))
    else:
        key = connection.usable_key()
        key_headers = connection.key_headers if api == connection.api else {}
    headers = {**key_headers, **connection.usable_headers(), **call.headers}
    call = replace(
        call,
        api=api,
        api_key=key and key.value,
        headers=headers,
        query=connection.query,
        effort=call.effort or connection.effort,
    )
    refuse_pasted_keys(vars(call) | {"url": connection.url})  # they may hold the tool's key
    tell_route(connection, key, call.listener)
    return call


def model_meant(model: str, connection: Connection, call: Sending) -> str:
    """The model that `--model`, or else the tool's settings, stand for."""
    name = as_sent((model or connection.model or "").strip(), connection)
    if not is_open(name):
        return name
    names = [] if call.dry_run else models.listed(connection.url_for(call.api), call.options)
    if chosen := newest(name, names):
        shown = printable(chosen, 80)
        call.listener.tell(
            Text(
                f"Model: {shown}, from the relay's list, since the settings leave it open. "
                "--model names another.",
                f"模型：{shown}（配置里没写具体的模型，选自中转的模型列表；可用 --model 另选）",
            )
        )
        return chosen
    offered = models.some_of(names) if names else Text("", "")
    raise UsageError(
        f"The settings name no exact model. Give yours with --model. {offered.en}".strip(),
        f"配置里没有写具体的模型，请用 --model 指明你买的是哪一个。{offered.zh}",
    )


def filled_in(call: AnyAtEndpoint, source: str) -> AnyAtEndpoint:
    """The arguments with the tool's address, key and model."""
    connection = choose(read_source(source), call.api, call.url, call.model)
    call = connected(call, connection)
    if call.request_model:  # it is the name that is sent, so the model keeps its own
        connection = replace(connection, renames={})
    model = model_meant(call.model, connection, call)
    call.options.refuse_key("--model", model)
    return replace(call, url=connection.url_for(call.api), model=model)
