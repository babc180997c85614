"""The model that a tool's settings stand for, where they hold a short name such as `opus`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...catalog.names import read_name
from .claude_code import DEFAULT_MODEL, TIERS
from .connection import Connection

_STANDS_FOR = {
    **{tier: (tier,) for tier in TIERS},
    "opusplan": ("sonnet",),
    "best": ("fable", "opus"),
}
"""Claude Code's short names, and the tiers that each may mean."""


def as_sent(name: str, connection: Connection) -> str:
    """Claude Code keeps `[1m]` to itself, and sends what a short name or an override is set to."""

    def plain(typed: str) -> str:
        return re.sub(r"(?i)\[1m\]$", "", typed)

    if not connection.of_claude_code:
        return name
    name = DEFAULT_MODEL if plain(name).lower() == "default" else plain(name)
    tiers = _STANDS_FOR.get(name.lower(), ())
    name = next(
        (plain(connection.aliases[tier]) for tier in tiers if tier in connection.aliases), name
    )
    overridden = _newest_of_tier(name, list(connection.renames)) or name
    return plain(connection.renames.get(overridden, name))


def is_open(name: str) -> bool:
    """Whether the name leaves the choice of model to the tool."""
    return name.lower() in ("", *_STANDS_FOR)


def _newest_of_tier(name: str, names: Sequence[str]) -> str | None:
    for tier in _STANDS_FOR.get(name.lower(), ()):
        read = {each: read_name(each) for each in names}
        if fitting := [n for n, it in read.items() if (it.stem, it.tier) == ("claude", (tier,))]:
            return max(fitting, key=lambda n: (read[n].version, not read[n].effort, -len(n)))
    return None


def newest(name: str, names: Sequence[str]) -> str | None:
    """The listed model that an open name most likely stands for."""
    return _newest_of_tier(name, names) or (names[0] if len(names) == 1 else None)
