"""The questions of a guided run: which relay, which key, which model, and at what price."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from ..catalog.quotes import price_for
from ..commands import from_tool, models
from ..commands.sources import SOURCES, model_names, read_source
from ..commands.sources.claude_code import DEFAULT_MODEL
from ..commands.sources.connection import Connection, Key, NoRelay, checked, distinct
from ..errors import SothstanError, UsageError
from ..identity.references.references import built_in
from ..text import Text, printable
from ..wire.urls import Endpoint
from .console import Console, Declined

_TOOLS = {
    "claude-code": Text("Claude Code", "Claude Code"),
    "codex": Text("Codex", "Codex"),
    "cc-switch": Text("cc-switch", "cc-switch"),
    "env": Text("Environment variables", "环境变量"),
}
_TYPED = Text("what you typed", "手动输入")
KEY_VARIABLE = "RELAY_KEY"
_MENU = 20


class Dialogue(Console):
    """The console of a guided run, which asks before anything is spent."""

    def gap(self) -> None:
        self.tell(Text("", ""))

    def number(self, choices: Sequence[Text]) -> None:
        for at, (en, zh) in enumerate(choices, 1):
            self.tell(Text(f"{at:>3}. {en}", f"{at:>3}. {zh}"))

    @contextmanager
    def explaining(self, kind: type[SothstanError] = UsageError) -> Iterator[None]:
        """Tell the user of such an error, and go on after the block."""
        try:
            yield
        except kind as error:
            self.tell(error.text)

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


class Setup(NamedTuple):
    connection: Connection
    arguments: list[str]
    """How a command names this connection."""


def _found(dialogue: Dialogue) -> list[Setup]:
    found: list[Connection] = []
    for source in SOURCES:
        with dialogue.explaining(SothstanError), suppress(NoRelay):
            for each in (each for each in read_source(source) if each.url):
                with dialogue.explaining():
                    from_tool.address_of(each)
                    found.append(each)
    uses = Counter(each.source for each in found)
    return [
        Setup(each, [*[each.url] * (uses[each.source] > 1), "--from", each.source])
        for each in sorted(distinct(found), key=lambda connection: not connection.current)
    ]


def _label(connection: Connection) -> Text:
    tool, host = _TOOLS[connection.tool], Endpoint.parse(connection.url).host
    where = host if connection.name == host else f"{connection.name} ({host})"
    return Text(f"{tool.en}: {where}", f"{tool.zh}：{where}")


def ask_relays(dialogue: Dialogue) -> list[Setup]:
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
    question = Text(
        "The relay's address, such as https://relay.example/v1",
        "中转的接口地址，如 https://relay.example/v1",
    )
    while True:
        with dialogue.explaining():
            Endpoint.parse(url := dialogue.ask(question))
            return [Setup(Connection(url, _TYPED, None, None), [url])]


def ask_price(name: str, model: str, dialogue: Dialogue) -> str | None:
    question = Text(
        f"What does {name} charge? Type 3/15 (a million input/output tokens), 0.3x (times the list "
        "price) or 0.02/request, with cny after it for yuan. Press Enter if you do not know.",
        f"{name} 怎么收费？可输入 3/15（每百万输入/输出 token）、0.3x（官方价的倍率）或 0.02/次，"
        "人民币在后面加“元”。不清楚就直接按回车。",
    )
    if model_names.is_open(model):  # the relay's list settles it later, so any priced one will do
        model = DEFAULT_MODEL
    while typed := dialogue.ask(question):
        with dialogue.explaining():
            price_for([model], typed)
            return typed
    return None


def ask_key(start: Setup, dialogue: Dialogue) -> Setup:
    """The tool's key if it may be used, and otherwise one that is typed."""
    connection = start.connection
    with dialogue.explaining():
        if connection.usable_key():
            return start
    question = Text(
        "Paste the key and press Enter. It is not shown, and never stored.",
        "粘贴密钥后按回车。密钥不会显示在屏幕上，也不会被保存。",
    )
    while typed := dialogue.ask(question, secret=True):
        with dialogue.explaining():
            key = checked(Key(typed, _TYPED), connection.url)
            keyed = replace(connection, key=key, key_headers={}, notes=())
            return Setup(keyed, [*start.arguments, "--api-key-env", KEY_VARIABLE])
    return start._replace(connection=replace(connection, key=None, notes=()))


def ask_about_http(connection: Connection, dialogue: Dialogue) -> bool:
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


def ask_model(connection: Connection, names: Sequence[str], dialogue: Dialogue) -> str:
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
