"""What a probe is: `plan` gives requests, `read` turns observations into signals."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..types import Observation, Request, Signal
from .prompts import QUESTIONS

DEFAULT_WINDOW = 32_000

Readings = Mapping[str, Mapping[str, Any]]
"""Signals' values, by probe and key."""
Seen = Mapping[str, Observation]
"""One probe's observations so far, by key."""


def by_probe(signals: Iterable[Signal]) -> Readings:
    readings: dict[str, dict[str, Any]] = {}
    for signal in signals:
        readings.setdefault(signal.probe, {})[signal.key] = signal.value
    return readings


@dataclass(frozen=True)
class Setup:
    """All that a plan may depend on."""

    rng: random.Random = field(default_factory=random.Random)
    """For what must be fresh in every run. Request ids never depend on it."""
    collecting: bool = False
    brief: bool = False
    seed: int = 0
    adversarial: bool = False
    prompts: Sequence[str] = QUESTIONS
    samples: int = 0
    reference: Readings = field(default_factory=dict)
    """The claimed model's baseline, if there is one."""
    effort_tiers: Sequence[str] = ()
    trials: int = 3
    context_tokens: int = DEFAULT_WINDOW


class Probe(NamedTuple):
    plan: Callable[[Setup, Seen], list[Request]]
    """Every request wanted, given those answered so far. It is called until none is new."""
    read: Callable[[Seen], dict[str, Any]]
    version: int = 1
    """Raised when old and new observations stop being comparable."""
    later: Callable[[Setup], int] = lambda setup: 0
    """How many requests usually follow the first ones."""

    def usual_requests(self, setup: Setup) -> int:
        return len(self.plan(setup, {})) + self.later(setup)
