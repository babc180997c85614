"""What one list says of each model. `tools/number_lists/fitting.py` fits the figures used here."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import mul
from typing import NamedTuple

from ...types import Threshold
from .features import features

WEIGHT_ZERO = 2**15
"""Weights are 16 bits, low byte first, with no sign, and this one stands for 0."""
FAINTEST = Threshold(
    "list_faintest",
    0.7,
    "Share of a model's usual signal strength under which a list's fit is marked down",
)
WHOLE = 200
"""Shorter lists lack much of the signal, and have a scorer of their own."""
_UNIT = 2**20


class Linear(NamedTuple):
    """Turns a sum of whole-number weights times features into a value."""

    scale: float
    offset: float


class Pattern(NamedTuple):
    """One way in which a model writes. Heavy thinking has a pattern of its own."""

    model: int
    signal: Linear
    """How much of the pattern a list holds."""
    bar: float
    """Signal less bar is the log likelihood, up to a constant that all patterns share."""
    contrast: tuple[float, ...]
    """Weights on all signals that leave what is this pattern's own."""
    strength: float
    """The usual size of all contrasts together, in the model's held-out lists."""
    level: float
    """The usual part of that which is its own contrast."""


@dataclass(frozen=True, eq=False)
class Scorer:
    patterns: tuple[Pattern, ...]
    chance: Linear
    weights: bytes
    """Feature by feature: a weight for each pattern, then one for `chance`."""

    @cached_property
    def _lanes(self) -> struct.Struct:
        return struct.Struct(f"<{len(self.patterns) + 1}Q")

    @cached_property
    def _packed(self) -> list[int]:
        wide, size = bytearray(4 * len(self.weights)), self._lanes.size
        wide[0::8], wide[1::8] = self.weights[0::2], self.weights[1::2]
        return [int.from_bytes(wide[at : at + size], "little") for at in range(0, len(wide), size)]

    def apply(self, measured: Sequence[float]) -> list[float]:
        """Each pattern's signal, then the chance.

        A feature's weights lie side by side in one long integer, 64 bits apart, so one product
        serves all patterns. That is ten times faster than a loop over them.
        """
        whole = [round(value * _UNIT) for value in measured]
        # Features may be negative. Each lane starts high, so that none borrows from the next.
        start = int.from_bytes(self._lanes.pack(*[2**62] * (len(self.patterns) + 1)), "little")
        total = sum(map(mul, self._packed, whole), start)
        zero = 2**62 + WEIGHT_ZERO * sum(whole)
        sums = self._lanes.unpack(total.to_bytes(self._lanes.size, "little"))
        lines = (*(pattern.signal for pattern in self.patterns), self.chance)
        return [
            (lane - zero) / _UNIT * line.scale + line.offset
            for lane, line in zip(sums, lines, strict=True)
        ]


class Scores(NamedTuple):
    """`gaps` and `fits` are in the order of the references' models."""

    gaps: tuple[float, ...]
    """How far each model's log likelihood is behind the best one's."""
    fits: tuple[float, ...]
    """A model's own lists get about 1, and a stranger's about 0."""
    chance: float
    """1 for numbers that are truly random, and 0 for a model's first instinct."""


@lru_cache(maxsize=1024)
def score(scorer: Scorer, numbers: tuple[int, ...]) -> Scores:
    *signals, chance = scorer.apply(features(numbers))
    contrasts = [sum(map(mul, pattern.contrast, signals)) for pattern in scorer.patterns]
    strength = math.sqrt(max(0.0, sum(map(mul, contrasts, signals))))
    models = 1 + max(pattern.model for pattern in scorer.patterns)
    likelihoods, fits = [-math.inf] * models, [-math.inf] * models
    for pattern, signal, contrast in zip(scorer.patterns, signals, contrasts, strict=True):
        fit = contrast / max(strength, FAINTEST * pattern.strength) / pattern.level
        fits[pattern.model] = max(fits[pattern.model], fit)
        likelihoods[pattern.model] = max(likelihoods[pattern.model], signal - pattern.bar)
    best = max(likelihoods)
    return Scores(tuple(best - each for each in likelihoods), tuple(fits), chance)
