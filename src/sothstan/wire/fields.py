"""Readers for the fields of a server's JSON, which may hold anything."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ..types import Json

_MAX_COUNT = 10**9


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_dicts(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(value: Any) -> Json:
    return next(iter(as_dicts(value)), {})


def as_text(value: Any) -> str:
    """A string that can be written out: JSON allows lone surrogates, UTF-8 does not."""
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def joined(values: Iterable[Any]) -> str:
    """Join fragments. A stream may cut a surrogate pair in two, so they are paired up first."""
    text = "".join(value for value in values if isinstance(value, str))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_count(*values: Any) -> int | None:
    """The sum of the usable token counts, or `None`: gateways send 0 for "unknown"."""
    total = 0
    for value in values:
        if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
            value = int(value)
        if type(value) in (int, float) and 0 < value < _MAX_COUNT:
            total += int(value)
    return total or None


def as_cached(*values: Any) -> int | None:
    """The first cache count that is given. Here a 0 is known: it says that nothing was cached."""
    return next(filter(None, map(as_count, values)), 0 if 0 in values else None)


def as_cost(value: Any) -> float | None:
    """A stated charge, as a number or a header's text. Gateways send 0 for "unknown"."""
    try:
        return float(value) if value is not True and 0 < float(value) < _MAX_COUNT else None
    except (TypeError, ValueError, OverflowError):
        return None


def as_logprobs(entries: Iterable[Json], name: str = "logprob") -> tuple[float, ...]:
    values = (entry.get(name) for entry in entries)
    return tuple(
        round(float(value), 4)
        for value in values
        if isinstance(value, int | float) and -1e6 < value <= 0 and math.isfinite(value)
    )


def first_text(bodies: list[Json], name: str) -> str:
    return as_text(next((body[name] for body in bodies if body.get(name)), ""))
