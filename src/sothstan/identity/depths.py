"""The table of depths."""

from __future__ import annotations

from typing import NamedTuple


class Depth(NamedTuple):
    """How much each kind of run asks at one `--depth`. Every count of requests includes retries."""

    baseline_requests: int
    """The most that a check against baselines sends."""
    excluded_share: float
    """Its questions go on until a diverted share above this is excluded."""
    collect_samples: int
    """The replies to each question that a baseline needs for that."""
    reference_requests: int
    """The most that a check against references sends."""
    lists_to_pass: int
    most_lists: int
    """The most that are asked for while in doubt, where lists are whole."""
    short_lists: int
    """Where lists can be cut short, a check goes on to so many, to bound a diverted share."""
    most_lists_to_name: int
    """The most that `identify` asks for."""
    probe_samples: int
    """The replies to each question that `probe` keeps for a later baseline."""
    compare_requests: int
    """The most that `compare` sends to each side."""


DEPTHS = {
    "quick": Depth(40, 0.25, 36, 12, 5, 9, 5, 5, 3, 50),
    "standard": Depth(210, 0.10, 60, 130, 9, 15, 24, 9, 10, 100),
    "deep": Depth(460, 0.025, 130, 230, 30, 36, 72, 15, 30, 200),
}
