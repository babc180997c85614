"""What a protocol must provide, and readers for JSON that may hold anything."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..types import Json, Reply, Request, Shape, ToolCall
from .faults import Fault

TIERS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""Effort tiers, lowest first. Any other effort is a vendor's switch that turns thinking off."""
_MAX_COUNT = 10**9


class Codec(NamedTuple):
    path: Callable[[str, bool], str]
    """What follows the base, given the model and whether to stream."""
    headers: Callable[[str | None], dict[str, str]]
    encode: Callable[[Request, str, Shape], Json]
    """The request's effort, streaming and headroom are already folded into its arguments."""
    decode: Callable[[Json], Reply]
    decode_stream: Callable[[list[Json]], Reply]
    lacks: frozenset[str] = frozenset()
    """Optional parameters that the protocol cannot express."""


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def conversation(request: Request, system_role: bool) -> list[Json]:
    turns = [
        {"role": "assistant" if index % 2 else "user", "content": text}
        for index, text in enumerate(request.turns)
    ]
    if system_role and request.system is not None:
        turns.insert(0, {"role": "system", "content": request.system})
    return turns


def without_none(body: Json) -> Json:
    return {name: value for name, value in body.items() if value is not None}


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


def as_logprobs(entries: Iterable[Json], name: str = "logprob") -> tuple[float, ...]:
    values = (entry.get(name) for entry in entries)
    return tuple(
        round(float(value), 4)
        for value in values
        if isinstance(value, int | float) and -1e6 < value <= 0 and math.isfinite(value)
    )


def tool_call(name: Any, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    return ToolCall(as_text(name), arguments)


def not_a_reply(body: Json) -> Fault:
    """Some gateways answer 200 with only a message."""
    return Fault("malformed", as_text(body.get("message") or body.get("msg") or body.get("detail")))
