"""How an endpoint answers invalid requests."""

from __future__ import annotations

import re
from typing import Any

from ..types import Request, text_id
from .probe import Probe, Seen, Setup
from .token_count import SMALL_CAP

_REQUEST_ID = re.compile(r"\(?request[ _-]?id\b[^)]*\)?|\S*\d\S*", re.IGNORECASE)
_OUTCOMES = (None, "rejected", "server")


def wording_of(detail: str) -> str:
    """Names an error's wording, whatever ids and numbers it carries."""
    return text_id(" ".join(_REQUEST_ID.sub("", detail).lower().split()[:8]))


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    return [
        Request("errors/temperature", ("Hello.",), SMALL_CAP, temperature=9.0, may_fail=True),
        Request("errors/no_messages", (), SMALL_CAP, may_fail=True),
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """The family of each reply: `accepted`, or the status and the wording's name."""
    return {
        key: f"{each.status}/{each.sha256}" if each.fault else "accepted"
        for key, each in seen.items()
        if each.fault in _OUTCOMES and not each.dropped
    }


PROBE = Probe(_plan, _read)
