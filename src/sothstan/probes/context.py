"""Whether all of a long prompt reaches the model. Sizes climb, so a cut is found cheaply."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import Any

from ..types import Answer, Reply, Request
from .probe import Probe, Seen, Setup

MARKERS = 8
_SMALLEST = 400
_GROWTH = 4
_WINDOW_USED = 0.8
"""Sizes are counted in words, so room is left for a tokenizer that takes more."""
_CLOSE_ENOUGH = 1.5
_CAP = 80
# Each is one token in the common vocabularies.
_FILLER = (
    "the old road runs past a small farm and down to the river where people "
    "come to fish in the early light while birds call from tall trees and "
    "rain moves over green hills far away"
).split()
# It stands at both ends, since a cut may take either.
_TASK = "The notes hold several five-digit codes. List every code, separated by spaces."


def _request(size: int, turn: int, rng: random.Random) -> Request:
    codes = [str(code) for code in rng.sample(range(10_000, 100_000), MARKERS)]
    gap = size // (MARKERS - 1)
    lines = [f"One code is {codes[0]}."]
    for code in codes[1:]:
        lines += [" ".join(rng.choices(_FILLER, k=gap)) + ".", f"One code is {code}."]

    def found(reply: Reply) -> Answer:
        if reply.finish == "length" or not reply.text.strip():
            return ()
        return ("".join("1" if code in reply.text else "0" for code in codes),)

    prompt = "\n".join([_TASK, *lines, _TASK])
    return Request(f"context/{size}/{turn}", (prompt,), _CAP, may_fail=True, normalise=found)


def _stretch_lost(found: str) -> int:
    """Truncation removes one unbroken stretch of markers. A model that forgets leaves holes."""
    missing = found.strip("1")
    return len(missing) if "1" in found and "1" not in missing else 0


def _outcome(found: list[str]) -> str:
    if found and "0" not in found[-1]:
        return "whole"
    lost = min(map(_stretch_lost, found), default=0)
    if lost < 2:
        return "nearly" if lost else "unclear"
    if len(found) == 1:
        return "again"
    return "cut" if sum(a != b for a, b in zip(*found[:2], strict=False)) <= 1 else "unclear"


def _read(seen: Seen) -> dict[str, Any]:
    """For each size: `whole`, `nearly` whole, `cut` twice alike, once (`again`), or `unclear`."""
    tries: dict[str, list[str]] = {}
    for key, each in sorted(seen.items()):
        tries.setdefault(key.partition("/")[0], []).extend(each.answer or ())
    return {size: _outcome(found) for size, found in tries.items()}


def _sizes(outcomes: Mapping[str, str], *wanted: str) -> list[int]:
    return sorted(int(size) for size, outcome in outcomes.items() if outcome in wanted)


def bracket(outcomes: Mapping[str, str]) -> tuple[int, int | None]:
    """The largest size that arrived whole (0 if none), and the smallest that was cut.

    One lost marker proves no cut, but it narrows one that a larger size has proved.
    """
    whole = max(_sizes(outcomes, "whole"), default=0)
    if max(_sizes(outcomes, "cut"), default=0) <= whole:
        return whole, None
    return whole, next(size for size in _sizes(outcomes, "cut", "nearly") if size > whole)


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    outcomes = _read(seen)
    if again := _sizes(outcomes, "again"):
        return [_request(again[0], 1, setup.rng)]
    whole, cut = bracket(outcomes)
    largest = int(setup.context_tokens * _WINDOW_USED)
    if not seen:
        size = min(_SMALLEST, largest)
    elif not whole or (cut and cut <= whole * _CLOSE_ENOUGH):
        return []
    elif cut:
        size = int((whole * cut) ** 0.5)
    else:
        size = _sizes(outcomes, "whole", "nearly")[-1] * _GROWTH
        size = largest if size * _CLOSE_ENOUGH > largest else size
    return [] if str(size) in outcomes else [_request(size, 0, setup.rng)]


PROBE = Probe(
    _plan, _read, later=lambda setup: int(math.log(setup.context_tokens / _SMALLEST, _GROWTH))
)
