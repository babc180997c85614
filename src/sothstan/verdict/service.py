"""How reliably and how fast a run was served."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ..types import Observation

_REFUSALS = (None, "rejected", "filtered", "budget")
"""Some requests are meant to be refused, a filter is no outage, and the budget is ours."""
_LONG_REPLY = 40
"""Output tokens. A shorter reply shows the wait for the first token, and not the pace."""
_AT_ONCE = 2000
"""Tokens a second, after the first. No hosted model writes so fast: the stream was held back."""


class Service(NamedTuple):
    requests: int
    failures: int
    """Requests that failed, or needed a retry, though they were meant to succeed."""
    first_token_ms: int | None = None
    tokens_per_second: float | None = None
    arrives_at_once: bool = False
    """Streamed replies come whole, after the model has finished."""


def _like_requests(streamed: Sequence[Observation]) -> Sequence[Observation]:
    """The long replies of one probe, the one that has most: other prompts take other times."""
    by_probe: dict[str, list[Observation]] = {}
    for each in streamed:
        if (each.output_tokens or 0) - (each.thinking_tokens or 0) >= _LONG_REPLY:
            by_probe.setdefault(each.id.probe, []).append(each)
    return max(by_probe.values(), key=len, default=streamed)


def service_of(observations: Sequence[Observation]) -> Service:
    own = [each for each in observations if each.id.peer is None and each.fault != "budget"]
    failures = sum((e.fault not in _REFUSALS and not e.sha256) or e.retries > 0 for e in own)
    like = _like_requests([each for each in own if each.first_token_ms is not None])
    if not like:
        return Service(len(own), failures)
    first = round(median(each.first_token_ms or 0 for each in like))
    long = [each for each in like if (each.output_tokens or 0) >= _LONG_REPLY]
    if not long:
        return Service(len(own), failures, first)
    # Thinking that is not shown ends before the first token. What is shown may start it.
    after_first = median(
        1000
        * ((e.output_tokens or 0) - (e.thinking_tokens or 0))
        / max(1, e.latency_ms - (e.first_token_ms or 0))
        for e in long
    )
    if after_first < _AT_ONCE:
        return Service(len(own), failures, first, round(after_first, 1))
    overall = median(1000 * (e.output_tokens or 0) / max(1, e.latency_ms) for e in long)
    return Service(len(own), failures, first, round(overall, 1), overall < _AT_ONCE)
