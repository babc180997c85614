"""`--from`: the address, key, protocol and model that the user has given to another tool.

Each tool has a file with a function `read`, which is loaded only when that tool is named.
"""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from ...errors import UsageError

if TYPE_CHECKING:
    from .connection import Connection

SOURCES = ("claude-code", "codex", "env", "cc-switch")
_TAKE_A_NAME = ("codex", "cc-switch")
SPELLINGS = ", ".join(f"{tool}[:NAME]" if tool in _TAKE_A_NAME else tool for tool in SOURCES)


def read_source(source: str) -> list[Connection]:
    """Gives at least one connection, or raises: `NoRelay` if the tool is set up for none."""
    tool, _, name = source.partition(":")
    if source not in SOURCES and not (name and tool in _TAKE_A_NAME):
        raise UsageError(f"--from takes only: {SPELLINGS}.", f"--from 只能取：{SPELLINGS}。")
    read = import_module(f".{tool.replace('-', '_')}", __name__).read
    found: list[Connection] = read(name) if name else read()
    return [replace(each, source=each.source or source) for each in found]
