"""Whether the output cap, `logprobs` and `n` are honoured."""

from __future__ import annotations

from typing import Any

from ..types import Request
from .probe import Probe, Seen, Setup
from .token_count import SMALL_CAP
from .words import words

# Longer than the cap in any tokenizer, yet cheap if the cap is ignored.
_LAST = 30
_COUNT = f"Count from 1 to {_LAST}, separated by spaces."
_SHORT = ("Say hello in one word.",)


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    return [
        Request("limits/cap", (_COUNT,), SMALL_CAP, normalise=lambda r: words(r.text, _LAST)),
        Request("limits/logprobs", _SHORT, SMALL_CAP, logprobs=True, may_fail=True),
        Request("limits/n", _SHORT, SMALL_CAP, choices=2, may_fail=True),
    ]


def _read(seen: Seen) -> dict[str, Any]:
    """For `cap`, `logprobs` and `n`: whether it is honoured. Absent if that cannot be told."""
    honoured = {}
    if (cap := seen.get("cap")) and cap.cap == SMALL_CAP and cap.answer:
        if len(cap.answer) == _LAST:
            honoured["cap"] = False
        elif cap.finish == "length":
            honoured["cap"] = True
    for name in ("logprobs", "n"):
        each = seen.get(name)
        if each and each.fault in (None, "rejected") and name not in each.dropped:
            honoured[name] = bool(each.logprobs) if name == "logprobs" else each.choices > 1
    return honoured


PROBE = Probe(_plan, _read)
