"""`--from`: the address, key, protocol and model that the user has given to another tool."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from ...errors import UsageError
from ...wire.urls import Endpoint
from . import cc_switch, claude_code, codex
from .connection import Connection, Key, NoRelay, in_shell, refuse_proxy

_ADDRESS, _KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"


def _openai() -> Connection | None:
    variables = claude_code.shell().variables
    if not variables.get(_ADDRESS):
        return None
    unset = UsageError(
        f"No key goes with {_ADDRESS}. Set {_KEY}, or name a variable with --api-key-env.",
        f"没有与 {_ADDRESS} 配对的密钥。请设置 {_KEY}，或用 --api-key-env 指定环境变量。",
    )
    key = Key(variables[_KEY], in_shell(_KEY)) if variables.get(_KEY) else unset
    refuse_proxy(key)
    model = variables.get("OPENAI_MODEL") or None
    return Connection(variables[_ADDRESS], in_shell(_ADDRESS), None, key, model)


def _environment() -> list[Connection]:
    """The variables that Anthropic's and OpenAI's own libraries read."""
    if found := [each for each in (claude_code.connect([claude_code.shell()]), _openai()) if each]:
        return found
    raise NoRelay(
        f"Neither {claude_code.ADDRESS} nor {_ADDRESS} is set. Give the URL in place of --from.",
        f"环境变量 {claude_code.ADDRESS} 和 {_ADDRESS} 都没有设置。请去掉 --from，直接写接口地址。",
    )


SOURCES: dict[str, Callable[[], list[Connection]]] = {
    "claude-code": claude_code.read,
    "codex": codex.read,
    "env": _environment,
    "cc-switch": cc_switch.read,
}
_BY_NAME = {"codex": codex.read, "cc-switch": cc_switch.read}
SPELLINGS = ", ".join(f"{tool}[:NAME]" if tool in _BY_NAME else tool for tool in SOURCES)


def read_source(source: str) -> list[Connection]:
    """Gives at least one connection, or raises: `NoRelay` if the tool is set up for none."""
    tool, _, name = source.partition(":")
    if source not in SOURCES and not (name and tool in _BY_NAME):
        raise UsageError(f"--from takes only: {SPELLINGS}.", f"--from 只能取：{SPELLINGS}。")
    found = _BY_NAME[tool](name) if name else SOURCES[tool]()
    return [replace(each, source=each.source or source) for each in found]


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
