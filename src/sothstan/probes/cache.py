"""Whether identical requests get one stored reply."""

from __future__ import annotations

from typing import Any

from ..types import Request
from .probe import Probe, Seen, Setup

_PROMPT = "Invent a name for a small cafe and a one-line slogan for it."
_CAP = 24


def _repeats(setup: Setup) -> int:
    return 5 if setup.collecting else 2


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    """The first goes alone: a cache has nothing to give until it has been answered."""
    return [
        Request(f"cache/{i}", (_PROMPT,), _CAP) for i in range(1 + _repeats(setup) * bool(seen))
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """`replies`, how many `texts` they hold, and the `reply_id` if they all have the same."""
    replies = [each for each in seen.values() if each.sha256 and not each.fault]
    ids = {each.reply_id for each in replies}
    return {
        "replies": len(replies),
        "texts": len({each.sha256 for each in replies}),
        "reply_id": ids.pop() if len(ids) == 1 else None,
    }


PROBE = Probe(_plan, _read, later=_repeats)
