"""Bare `sothstan` in a terminal: it asks for what `check` or `audit` needs, and runs it."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..catalog.quotes import price_for
from ..commands import from_tool, models, via
from ..commands.sources import SOURCES, model_names, read_source
from ..commands.sources.connection import Connection, Key, NoRelay, checked, distinct
from ..errors import COULD_NOT_TEST, ApiError, SothstanError, UsageError
from ..http.clients import load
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
    "cc-switch": Text("cc-switch", "cc-switch"),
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

    def offer_to_copy(self, command: str) -> None:
        """The guided run offers to do it, and ends with the whole command."""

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


def _found(dialogue: Dialogue) -> list[_Setup]:
    found: list[Connection] = []
    for source in SOURCES:
        try:
            connections = [each for each in read_source(source) if each.url]
        except NoRelay:
            continue
        except SothstanError as error:
            dialogue.tell(error.text)
            continue
        for each in connections:
            try:
                from_tool.address_of(each)
                found.append(each)
            except UsageError as error:
                dialogue.tell(error.text)
    uses = Counter(each.source for each in found)
    return [
        _Setup(each, [*[each.url] * (uses[each.source] > 1), "--from", each.source])
        for each in sorted(distinct(found), key=lambda connection: not connection.current)
    ]


def _label(connection: Connection) -> Text:
    tool, host = _TOOLS[connection.tool], Endpoint.parse(connection.url).host
    where = host if connection.name == host else f"{connection.name} ({host})"
    return Text(f"{tool.en}: {where}", f"{tool.zh}：{where}")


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


def _relays(dialogue: Dialogue) -> list[_Setup]:
    """One to check, or several to compare."""
    if offers := _found(dialogue):
        choices = [*(_label(each.connection) for each in offers), Text("Another one", "其他地址")]
        if len(offers) > 1:
            choices.append(Text("Compare all of these", "把上面的中转全部测一遍，比较哪家好"))
        dialogue.tell(Text("Relays that you have set up:", "找到了你配置过的中转："))
        dialogue.number(choices)
        question = Text("Which one? Type its number. [1]", "测哪一个？请输入序号。[1]")
        while (at := _picked(dialogue.ask(question) or "1", len(choices))) is None:
            pass
        if at != len(offers):
            return offers[at : at + 1] or offers
    return [_typed_address(dialogue)]


def _price(name: str, model: str, dialogue: Dialogue) -> str | None:
    question = Text(
        f"What does {name} charge? Type 3/15 (a million input/output tokens), 0.3x (times the list "
        "price) or 0.02/request, with cny after it for yuan. Press Enter if you do not know.",
        f"{name} 怎么收费？可输入 3/15（每百万输入/输出 token）、0.3x（官方价的倍率）或 0.02/次，"
        "人民币在后面加“元”。不清楚就直接按回车。",
    )
    while typed := dialogue.ask(question):
        try:
            price_for([model], typed)
        except UsageError as error:
            dialogue.tell(error.text)
            continue
        return typed
    return None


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
        return _Setup(
            replace(connection, key=key, key_headers={}, notes=()),
            [*start.arguments, "--api-key-env", _VARIABLE],
        )
    return start._replace(connection=replace(connection, key=None, notes=()))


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
    usual: str | None = model_names.as_sent(connection.model or "", connection)
    if usual is not None and model_names.is_open(usual):
        usual = model_names.newest(usual, names)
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
        if (price := _price(name, model, dialogue))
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


def _check(setup: _Setup, dialogue: Dialogue) -> int:
    allow_http = _allow_http(setup.connection, dialogue)
    connection, arguments = _with_key(setup, dialogue)
    key, url = connection.usable_key(), connection.url_for(connection.api or "")
    headers = {**connection.key_headers, **connection.usable_headers()}
    dialogue.gap()
    from_tool.tell_route(connection, key, dialogue)
    options = Options(
        api_key=key and key.value, headers=headers, query=connection.query, allow_http=allow_http
    )
    model = _model(connection, models.listed(url, options), dialogue)
    price, page = _price(Endpoint.parse(url).host, model, dialogue), _page(model)

    if Endpoint.parse(url).path_secrets:  # the printed command is likely to be copied around
        arguments = ["URL" if each == connection.url else each for each in arguments]
    named = [f"--model={model}"] if model.startswith("-") else ["--model", model]
    command = ["check", *arguments, *named, *["--allow-http"] * allow_http]
    command += ["--price", price] if price else []
    flags = {
        "url": url,
        "api": connection.api,
        "model": model,
        "price": price,
        "out": page,
        "effort": connection.effort,
    }
    route = {name: getattr(options, name) for name in ("api_key", "headers", "query", "allow_http")}
    dialogue.gap()
    try:
        code = run_command("check", {**flags, **route}, dialogue)
        if client := _client_to_try(connection, model, dialogue):
            try:
                through = {"via": client, "api": None, "out": page.replace(".html", "-via.html")}
                code = run_command("check", {**flags, **route, **through}, dialogue)
                command += ["--via", client]
            except UsageError as error:
                dialogue.tell(error.text)
            except Declined:
                pass
        if code == COULD_NOT_TEST and _wants_to_paste(dialogue):
            command, page = ["identify", "--paste", *named], page.replace(".html", "-pasted.html")
            code = run_command("identify", {"paste": True, "model": model, "out": page}, dialogue)
    finally:
        _tell_command([*command, "-o", "report.html"], dialogue)
    return code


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
    setups = _relays(dialogue)
    if len(setups) > 1:
        return _compare([each.connection for each in setups], dialogue)
    return _check(setups[0], dialogue)
