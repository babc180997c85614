"""Whether tool calls come back, and fit the schema that was sent."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..types import Answer, Reply, Request
from .probe import Probe, Seen, Setup
from .prompts import vary

_TOOL = {
    "name": "get_forecast",
    "description": "Get the weather forecast for a city.",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
        "required": ["city", "days"],
    },
}
_ASKS = (("Oslo", 3), ("Lima", 5), ("Hanoi", 2), ("Accra", 4))
_CAP = 100


def _outcome(reply: Reply) -> Answer:
    if reply.finish == "length":
        return ()
    if not reply.tool_calls:
        return ("absent",)
    call = reply.tool_calls[0]
    given = call.arguments if isinstance(call.arguments, dict) else {}
    days = given.get("days")
    whole = type(days) is int or (type(days) is float and days.is_integer())
    fits = call.name == _TOOL["name"] and isinstance(given.get("city"), str) and whole
    return ("valid" if fits else "malformed",)


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    return [
        Request(
            f"tools/{city.lower()}",
            (vary(f"Use the tool to get the {days}-day forecast for {city}.", setup.rng),),
            _CAP,
            tool=_TOOL,
            may_fail=True,
            normalise=_outcome,
        )
        for city, days in _ASKS
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """How many replies were `valid`, `malformed` and `absent`."""
    return dict(Counter(each.answer[0] for each in seen.values() if each.answer))


PROBE = Probe(_plan, _read)
