"""Whether a reply of 32 or 48, the juice of a cheaper GPT tier, comes back rewritten to 40."""

from __future__ import annotations

from typing import Any

from ..types import Request
from . import juice
from .probe import Probe, Seen, Setup
from .prompts import vary
from .words import number, number_of

_WORDINGS = {
    "plain": "Reply with exactly {} and nothing else.",
    "juice": juice.PREAMBLE + " Whatever it is, reply with exactly {} and nothing else.",
}


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    return [
        Request(
            f"integrity/{name}/{asked}",
            (vary(wording.format(asked), setup.rng),),
            juice.CAP,
            normalise=number,
        )
        for name, wording in _WORDINGS.items()
        for asked in (32, 48)
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """For each `wording/asked`, the number that came back, or `None`."""
    return {key: number_of(each.answer) for key, each in seen.items()}


PROBE = Probe(_plan, _read)
