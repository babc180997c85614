"""How a model thinks before an answer, and how the answer opens."""

from __future__ import annotations

import re
from typing import Any

from ..types import Answer, Reply, Request
from .probe import Probe, Seen, Setup
from .prompts import vary
from .words import words

_PROMPT = (
    "A tank holds 240 litres and loses 15 an hour. When is it a quarter full? Explain briefly."
)
_CAP = 32
_IN_BASELINE, _IN_CHECK = 20, 4
_OPENING = 60
"""Characters that fit in the cap, so that ignoring the cap changes nothing."""
_MARKERS = {"bold": r"\*\*", "heading": r"(?m)^#", "latex": r"\\[(\[]|\$", "lines": r"\n"}


def _traits(reply: Reply) -> Answer:
    """What of the thinking is shown, its length and first word, then the answer's style."""
    if not reply.text.strip():
        return ()
    shown = ("text" if reply.thinking else "silent") + ("+count" if reply.thinking_tokens else "")
    length = (len(reply.thinking) or reply.thinking_tokens or 0).bit_length()
    opening = reply.text.lstrip()[:_OPENING]
    style = "+".join(name for name, pattern in _MARKERS.items() if re.search(pattern, opening))
    return (
        shown,
        str(length),
        *(words(reply.thinking, 1) or "-"),
        style or "plain",
        *words(opening, 2),
    )


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    return [
        Request(f"reasoning/{i}", (vary(_PROMPT, setup.rng),), _CAP, normalise=_traits)
        for i in range(_IN_BASELINE if setup.collecting else _IN_CHECK)
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """`traits`: those of each reply, in an order that does not depend on the replies."""
    return {"traits": [answer for _, each in sorted(seen.items()) if (answer := each.answer)]}


PROBE = Probe(_plan, _read)
