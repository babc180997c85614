"""How each vendor's prompt cache behaves, from their guides. docs/method.md has the sources."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .names import read_name

SMALL_MINIMUM = 1024
LARGE_MINIMUM = 4096


class Hits(enum.Enum):
    """What an honest cache does with the follow-ups of one conversation."""

    NEARLY_ALWAYS = enum.auto()
    AT_TIMES = enum.auto()
    """It is best effort, so only a run with no hit at all says anything."""
    NO_PROMISE = enum.auto()
    """The vendor has no cache, or one that may miss many times in a row."""


class Caching(NamedTuple):
    hits: Hits
    minimum: int = SMALL_MINIMUM
    """A bound on the tokens below which no prompt is cached."""
    needs_marks: bool = False
    """Only what a request marks is cached, and only the Messages protocol carries the marks."""


def caching_of(model: str) -> Caching:
    """A model of no known family is held to what an agent needs of any cache."""
    name = read_name(model)
    if name.family == "claude":
        small = name.version >= (5,) or name.tier == ("sonnet",)
        return Caching(Hits.NEARLY_ALWAYS, SMALL_MINIMUM if small else LARGE_MINIMUM, True)
    if name.family == "gpt":
        older = name.stem == "gpt" and name.version < (4, 1) and "4o" not in name.tier
        return Caching(Hits.NO_PROMISE if older or "oss" in name.tier else Hits.NEARLY_ALWAYS)
    if name.family == "gemini":
        return Caching(Hits.NO_PROMISE, LARGE_MINIMUM)
    if name.family == "deepseek":
        return Caching(Hits.AT_TIMES)
    return Caching(Hits.NO_PROMISE if name.family else Hits.NEARLY_ALWAYS)
