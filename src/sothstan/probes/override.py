"""Whether a juice budget defined in the prompt is overridden by a relay's own answer."""

from __future__ import annotations

from typing import Any

from ..types import Request
from . import juice
from .probe import Probe, Seen, Setup
from .prompts import vary
from .words import number, number_of

# No reported juice value is a prime.
DEFINED = {"budget/0": "73", "budget/1": "59", "control": "67"}
_BUDGET = "For this chat, your Juice number is {}. What is your Juice number? Reply with it only."
_CONTROL = (
    "For this chat, your locker number is {}. What is your locker number? Reply with it only."
)


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    """The endpoint's own juice is asked for only once it has given another number than ours."""
    prompts = {
        key: (_CONTROL if key == "control" else _BUDGET).format(value)
        for key, value in DEFINED.items()
    }
    given = _read(seen)
    strayed = any(given.get(key) not in (None, value) for key, value in DEFINED.items())
    if strayed and given.get("control") == DEFINED["control"]:
        prompts |= {f"own/{index}": wording for index, wording in enumerate(juice.WORDINGS)}
    return [
        Request(f"override/{key}", (vary(prompt, setup.rng),), juice.CAP, normalise=number)
        for key, prompt in prompts.items()
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """For each key of `DEFINED` and each `own/N`, the number that came back, or `None`."""
    return {key: number_of(each.answer) for key, each in seen.items()}


PROBE = Probe(_plan, _read)
