"""Bare `sothstan` in a terminal: it asks for what `check` or `audit` needs, and runs it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..commands import from_tool, models, via
from ..commands.sources import model_names
from ..commands.sources.connection import Connection
from ..errors import COULD_NOT_TEST, ApiError
from ..http.clients import load
from ..runner.options import Options
from ..storage import files
from ..text import Lang, Text
from ..wire.urls import Endpoint
from .console import Declined
from .dialogue import (
    KEY_VARIABLE,
    Dialogue,
    Setup,
    ask_about_http,
    ask_key,
    ask_model,
    ask_price,
    ask_relays,
)
from .parser import run_command


def _program() -> list[str]:
    """How this process was started."""
    python, script = Path(sys.executable).stem, Path(sys.argv[0])
    if script.suffix == ".pyz":
        return [python, str(script)]
    return [python, "-m", "sothstan"] if script.name == "__main__.py" else ["sothstan"]


def _tell_command(arguments: list[str], dialogue: Dialogue) -> None:
    dialogue.gap()
    if KEY_VARIABLE in arguments:
        dialogue.tell(
            Text(
                f"To do the same in one command, put the key in the variable {KEY_VARIABLE} "
                "and run:",
                f"下次可以把密钥放进环境变量 {KEY_VARIABLE}，然后直接运行：",
            )
        )
    else:
        dialogue.tell(Text("To do the same in one command:", "下次可以直接运行："))
    dialogue.show(via.command_line([*_program(), *arguments]) + "\n")


def _wants_to_paste(dialogue: Dialogue) -> bool:
    dialogue.gap()
    question = Text(
        "Some relays answer only their own app or web chat. You can paste our prompts there and "
        "bring the replies back. Try that now?",
        "有些中转只接受官方客户端或网页的请求。你可以把提示词粘贴到那里，再把回复粘贴回来。"
        "现在试试吗？",
    )
    return dialogue.confirm(question, default=False)


def _client_to_try(connection: Connection, model: str, dialogue: Dialogue) -> str | None:
    """The installed client, if the relay has just refused all others. Its cost is shown next."""
    refusal = dialogue.explained
    if not isinstance(refusal, ApiError) or refusal.kind != "client":
        return None
    client = load(via.likely_client(connection.source, model, refusal.detail))
    if not client.installed():
        return None
    dialogue.gap()
    dialogue.tell(
        Text(
            f"{client.title} is installed here, and can write the requests. Your settings for it "
            "stay as they are, and nothing that the relay says reaches it.",
            f"这台电脑装有 {client.title}，可以由它来生成请求。"
            "不会改动你的配置，中转的回复也不会交给它。",
        )
    )
    return client.name


def _page(subject: str) -> str:
    return f"sothstan-{files.safe_name(subject)}-{datetime.now():%Y%m%d-%H%M%S}.html"


def _compare(connections: Sequence[Connection], dialogue: Dialogue) -> int:
    sources = list(dict.fromkeys(each.tool for each in connections))
    sold = {each.name: model_names.as_sent(each.model or "", each) for each in connections}
    prices = [
        f"{name}={price}"
        for name, model in sold.items()
        if (price := ask_price(name, model, dialogue))
    ]
    command = [
        "audit",
        *(f"--from={each}" for each in sources),
        *(f"--price-of={each}" for each in prices),
    ]
    dialogue.gap()
    try:
        flags = {"from_": sources, "price_of": prices, "yes": True, "out": _page("audit")}
        return run_command("audit", flags, dialogue)
    finally:
        _tell_command([*command, "-o", "audit.html"], dialogue)


def _check(setup: Setup, dialogue: Dialogue) -> int:
    allow_http = ask_about_http(setup.connection, dialogue)
    connection, arguments = ask_key(setup, dialogue)
    key, url = connection.usable_key(), connection.url_for(connection.api or "")
    headers = {**connection.key_headers, **connection.usable_headers()}
    dialogue.gap()
    from_tool.tell_route(connection, key, dialogue)
    route = {
        "api_key": key and key.value,
        "headers": headers,
        "query": connection.query,
        "allow_http": allow_http,
    }
    model = ask_model(connection, models.listed(url, Options(**route)), dialogue)
    price, page = (
        ask_price(connection.name or Endpoint.parse(url).host, model, dialogue),
        _page(model),
    )

    if Endpoint.parse(url).path_secrets:  # the printed command is likely to be copied around
        arguments = ["URL" if each == connection.url else each for each in arguments]
    named = [f"--model={model}"] if model.startswith("-") else ["--model", model]
    command = ["check", *arguments, *named, *["--allow-http"] * allow_http]
    command += ["--price", price] if price else []
    flags = {"url": url, "model": model, "price": price, "effort": connection.effort, **route}
    dialogue.gap()
    try:
        code = run_command("check", {**flags, "api": connection.api, "out": page}, dialogue)
        if client := _client_to_try(connection, model, dialogue):
            flags |= {"via": client, "out": page.replace(".html", "-via.html")}
            with suppress(Declined), dialogue.explaining():
                code = run_command("check", flags, dialogue)
                command += ["--via", client]
        if code == COULD_NOT_TEST and _wants_to_paste(dialogue):
            command, page = ["identify", "--paste", *named], page.replace(".html", "-pasted.html")
            code = run_command("identify", {"paste": True, "model": model, "out": page}, dialogue)
    finally:
        _tell_command([*command, "-o", "report.html"], dialogue)
    return code


def run(lang: Lang) -> int:
    """Raises `Declined` if the user stops before anything is spent."""
    dialogue = Dialogue(lang)
    dialogue.tell(
        Text(
            "sothstan checks whether a relay serves the model that you pay for. "
            "Nothing is spent until you agree, and Ctrl-C leaves.",
            "sothstan 帮你查中转提供的是不是你买的那个模型。"
            "你确认之前不会产生费用，随时可按 Ctrl-C 退出。",
        )
    )
    dialogue.gap()
    setups = ask_relays(dialogue)
    if len(setups) > 1:
        return _compare([each.connection for each in setups], dialogue)
    return _check(setups[0], dialogue)
