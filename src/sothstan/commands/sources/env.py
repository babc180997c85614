"""The variables that Anthropic's and OpenAI's own libraries read."""

from __future__ import annotations

from ...errors import UsageError
from . import claude_code
from .connection import Connection, Key, NoRelay, refuse_proxy
from .settings import in_shell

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


def read() -> list[Connection]:
    if found := [each for each in (claude_code.connect([claude_code.shell()]), _openai()) if each]:
        return found
    raise NoRelay(
        f"Neither {claude_code.ADDRESS} nor {_ADDRESS} is set. Give the URL in place of --from.",
        f"环境变量 {claude_code.ADDRESS} 和 {_ADDRESS} 都没有设置。请去掉 --from，直接写接口地址。",
    )
