"""Bare `sothstan` in a terminal: it asks for what `check` needs, and then runs that command."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..commands import endpoint, models
from ..commands.sources import SOURCES
from ..commands.sources.connection import Connection, Key, NoRelay, checked, same_address
from ..errors import COULD_NOT_TEST, SothstanError, UsageError
from ..identity.references.references import built_in
from ..runner.options import Options
from ..storage import files
from ..text import Text, printable
from ..wire.urls import Endpoint
from .console import Console, Declined
from .parser import run_command

_TOOLS = {
    "claude-code": Text("Claude Code", "Claude Code"),
    "codex": Text("Codex", "Codex"),
    "env": Text("Environment variables", "环境变量"),
}
_TYPED = Text("what you typed", "手动输入")
_VARIABLE = "RELAY_KEY"
_MENU = 20


class Dialogue(Console):
    """The console of a guided run, which asks before anything is spent."""

    def gap(self) -> None:
        self.tell(Text("", ""))

    def number(self, choices: Sequence[Text]) -> None:
        for at, (en, zh) in enumerate(choices, 1):
            self.tell(Text(f"{at:>3}. {en}", f"{at:>3}. {zh}"))

    def before_spending(self) -> None:
        self.tell(
            Text(
                "Some relays ban keys that they catch testing. If that would hurt, make a "
                "separate key for this.",
                "有些中转会封禁用于测试的密钥。如果担心，请单独建一个密钥来测。",
            )
        )
        if not self.confirm(Text("Start?", "现在开始吗？"), default=True):
            raise Declined
        self.gap()


def _picked(answer: str, count: int) -> int | None:
    """The index that a typed number stands for."""
    number = answer.removesuffix(".")
    return int(number) - 1 if number in map(str, range(1, count + 1)) else None


class _Setup(NamedTuple):
    connection: Connection
    arguments: list[str]
    """How a command names this connection."""


def _found(dialogue: Dialogue) -> list[tuple[Text, _Setup]]:
    """Claude Code reads the environment too, so one setup can be found twice."""
    offers: list[tuple[Text, _Setup]] = []
    for source, read in SOURCES.items():
        try:
            connections = read()
            hosts = [endpoint.address_of(each).host for each in connections]
        except NoRelay:
            continue
        except SothstanError as error:
            dialogue.tell(error.text)
            continue
        for each, host in zip(connections, hosts, strict=True):
            others = [start.connection for _, start in offers]
            if not any(same_address(o.url, each.url) and o.origin == each.origin for o in others):
                which = [each.url] if len(connections) > 1 else []
                label = Text(f"{_TOOLS[source].en}: {host}", f"{_TOOLS[source].zh}：{host}")
                offers.append((label, _Setup(each, [*which, "--from", source])))
    return offers


def _typed_address(dialogue: Dialogue) -> _Setup:
    question = Text(
        "The relay's address, such as https://relay.example/v1",
        "中转的接口地址，如 https://relay.example/v1",
    )
    while True:
        url = dialogue.ask(question)
        try:
            Endpoint.parse(url)
        except UsageError as error:
            dialogue.tell(error.text)
            continue
        return _Setup(Connection(url, _TYPED, None, None), [url])


def _relay(dialogue: Dialogue) -> _Setup:
    offers = _found(dialogue)
    if offers:
        dialogue.tell(Text("Relays that you have set up:", "找到了你配置过的中转："))
        dialogue.number([*(label for label, _ in offers), Text("Another one", "其他地址")])
        question = Text("Which one? Type its number. [1]", "测哪一个？请输入序号。[1]")
        while (at := _picked(dialogue.ask(question) or "1", len(offers) + 1)) is None:
            pass
        if at < len(offers):
            return offers[at][1]
    return _typed_address(dialogue)


def _with_key(start: _Setup, dialogue: Dialogue) -> _Setup:
    """The tool's key if it may be used, and otherwise one that is typed."""
    connection = start.connection
    try:
        if connection.usable_key():
            return start
    except UsageError as error:
        dialogue.tell(error.text)
    question = Text(
        "Paste the key and press Enter. It is not shown, and never stored.",
        "粘贴密钥后按回车。密钥不会显示在屏幕上，也不会被保存。",
    )
    while typed := dialogue.ask(question, secret=True):
        try:
            key = checked(Key(typed, _TYPED), connection.url)
        except UsageError as error:
            dialogue.tell(error.text)
            continue
        return _Setup(replace(connection, key=key), [*start.arguments, "--api-key-env", _VARIABLE])
    return start._replace(connection=replace(connection, key=None))


def _allow_http(connection: Connection, dialogue: Dialogue) -> bool:
    if not Endpoint.parse(connection.url).exposed:
        return False
    question = Text(
        "This address is plain http://, so anyone on the way can read your key. Go on?",
        "这个地址是未加密的 http://，密钥在传输途中可能被别人看到。仍要继续吗？",
    )
    if not dialogue.confirm(question, default=False):
        raise Declined
    return True


def _menu(names: Sequence[str], usual: str | None) -> list[str]:
    """A relay may list hundreds. Those that we can recognise come first."""
    return sorted(names, key=lambda name: (name != usual, not built_in().find(name)))[:_MENU]


def _model(connection: Connection, names: Sequence[str], dialogue: Dialogue) -> str:
    usual: str | None = models.as_sent(connection.model or "", connection)
    if usual is not None and models.is_open(usual):
        usual = models.newest(usual, names)
    menu, hint = _menu(names, usual), f" [{printable(usual, 80)}]" if usual else ""
    if menu:
        dialogue.gap()
        dialogue.tell(Text("The relay's models:", "中转提供的模型："))
    if len(names) > len(menu):
        dialogue.tell(
            Text(
                f"There are {len(names)}. Type part of a name to find those not shown.",
                f"共 {len(names)} 个，输入名字的一部分可以查找没列出来的。",
            )
        )
    while True:
        dialogue.number([Text(name, name) for name in menu])
        how = Text("its number or name", "序号或名字") if menu else Text("its name", "名字")
        answer = dialogue.ask(
            Text(
                f"Which model do you pay for? Type {how.en}.{hint}",
                f"你买的是哪个模型？请输入{how.zh}。{hint.strip()}",
            )
        )
        if (at := _picked(answer, len(menu))) is not None:
            return menu[at]
        if not answer and usual:
            return usual
        holding = [name for name in names if answer.casefold() in name.casefold()]
        near = _menu(holding, usual) or models.nearest(answer, names)
        # A name that the relay does not list may still work: typing it twice insists on it.
        if answer and not answer.isdigit() and (answer in names or near in ([], menu)):
            return answer
        menu = near or menu


def _program() -> list[str]:
    """How this process was started."""
    python, script = Path(sys.executable).stem, Path(sys.argv[0])
    if script.suffix == ".pyz":
        return [python, str(script)]
    return [python, "-m", "sothstan"] if script.name == "__main__.py" else ["sothstan"]


def _tell_command(arguments: list[str], dialogue: Dialogue) -> None:
    dialogue.gap()
    if _VARIABLE in arguments:
        dialogue.tell(
            Text(
                f"To do the same in one command, put the key in the variable {_VARIABLE} and run:",
                f"下次可以把密钥放进环境变量 {_VARIABLE}，然后直接运行：",
            )
        )
    else:
        dialogue.tell(Text("To do the same in one command:", "下次可以直接运行："))
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    dialogue.show(printable(quote([*_program(), *arguments])) + "\n")


def _wants_to_paste(dialogue: Dialogue) -> bool:
    dialogue.gap()
    question = Text(
        "Some relays answer only their own app or web chat. You can paste our prompts there and "
        "bring the replies back. Try that now?",
        "有些中转只接受官方客户端或网页的请求。你可以把提示词粘贴到那里，再把回复粘贴回来。"
        "现在试试吗？",
    )
    return dialogue.confirm(question, default=False)


def run(dialogue: Dialogue) -> int:
    """Raises `Declined` if the user stops before anything is spent."""
    dialogue.tell(
        Text(
            "sothstan checks whether a relay serves the model that you pay for. "
            "Nothing is spent until you agree, and Ctrl-C leaves.",
            "sothstan 帮你查中转提供的是不是你买的那个模型。"
            "你确认之前不会产生费用，随时可按 Ctrl-C 退出。",
        )
    )
    dialogue.gap()
    start = _relay(dialogue)
    allow_http = _allow_http(start.connection, dialogue)
    connection, arguments = _with_key(start, dialogue)
    key, headers = connection.usable_key(), connection.usable_headers()
    dialogue.gap()
    endpoint.tell_route(connection, key, dialogue)
    options = Options(api_key=key and key.value, headers=headers, allow_http=allow_http)
    model = _model(connection, models.listed(connection.url, options), dialogue)

    page = f"sothstan-{files.safe_name(model)}-{datetime.now():%Y%m%d-%H%M%S}.html"
    named = [f"--model={model}"] if model.startswith("-") else ["--model", model]
    command = ["check", *arguments, *named, *["--allow-http"] * allow_http]
    flags = {"url": connection.url, "api": connection.api, "model": model, "out": page}
    secrets = {"api_key": options.api_key, "headers": headers, "allow_http": allow_http}
    dialogue.gap()
    try:
        code = run_command("check", {**flags, **secrets}, dialogue)
        if code == COULD_NOT_TEST and _wants_to_paste(dialogue):
            command, page = ["identify", "--paste", *named], page.replace(".html", "-pasted.html")
            code = run_command("identify", {"paste": True, "model": model, "out": page}, dialogue)
    finally:
        _tell_command([*command, "-o", "report.html"], dialogue)
    return code
