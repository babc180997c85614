"""What every reply shows, whichever probe asked for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..types import Observation


def _share(flags: list[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def read(observations: Sequence[Observation]) -> dict[str, Any]:
    replies = [each for each in observations if each.fault is None and each.probe != "peer"]
    # These carry no setting of their own, so they show how the questions are served.
    ordinary = [e for e in replies if e.probe in ("questions", "reasoning", "token_count")]
    unthinking = [each for each in replies if each.output_tokens and not each.thought]
    asked = [each for each in observations if each.probe == "questions"]
    return {
        "count": len(replies),
        "models": dict(Counter(each.model for each in replies if each.model).most_common(5)),
        "gateways": sorted({each.gateway for each in observations if each.gateway}),
        "reply_ids": len({each.reply_id for each in replies}),
        "counted": _share([each.input_tokens is not None for each in replies]),
        "counts_asked": any(each.probe == "token_count" for each in observations),
        "thinking": _share([each.thought for each in ordinary]),
        "dropped": sorted({name for each in replies for name in each.dropped}),
        "effort_dropped": any("effort" in each.dropped for each in ordinary),
        # Output tokens billed for a known text, and for replies that stopped at a known cap.
        "billed": {e.sha256: e.output_tokens for e in unthinking if e.choices == 1},
        "at_cap": [
            (each.cap, each.output_tokens)
            for each in unthinking
            if each.finish == "length" and each.choices == 1 and each.probe != "context"
        ],
        "withheld": _share(
            [e.fault == "filtered" or (e.fault is None and e.answer is None) for e in asked]
        ),
    }
