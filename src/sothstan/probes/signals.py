"""All that was read from one run or baseline: each probe's reading, and what every reply shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..types import Observation, Signal, Threshold

Reading = TypeVar("Reading")

SMALL_REQUEST = Threshold(
    "small_request", 300, "Estimated tokens below which a request counts as short"
)
_CACHE_HIT = Threshold(
    "surplus_cache_hit", 1000, "Cached tokens in a reply that shows whether a surplus is cached too"
)
_UNCACHED = Threshold(
    "surplus_uncached", 0.8, "Share of a surplus that every cache hit must bill as fresh input"
)


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


@dataclass(frozen=True, eq=False)
class Traffic:
    observations: Sequence[Observation]
    """All of the endpoint's own, failures included."""
    plain: Sequence[Observation]
    """The replies to requests that carry no setting of their own."""
    short: Sequence[Observation]
    """The replies to requests that are far from any context window."""
    bare: Sequence[Observation]
    """The replies to requests whose input is their text alone."""

    @cached_property
    def replies(self) -> list[Observation]:
        return [each for each in self.observations if each.fault is None]

    @property
    def labels(self) -> list[str]:
        """The commonest values of the `model` field."""
        labels = Counter(each.model for each in self.replies if each.model)
        return [label for label, _ in labels.most_common(5)]

    @property
    def gateways(self) -> list[str]:
        return sorted({each.gateway for each in self.observations if each.gateway})

    @property
    def counted(self) -> float | None:
        """The share of replies that give their input tokens."""
        return _share([each.input_tokens is not None for each in self.replies])

    @property
    def thinking(self) -> float | None:
        """The share of plain replies that think."""
        return _share([each.thought for each in self.plain])

    def inputs_beside(self, other: Traffic) -> list[tuple[int, int]]:
        """The other's input tokens and these, for each small request that both have counted."""
        theirs = {each.id: each.input_tokens for each in other.bare}
        small = (each for each in self.short if (each.sent or 0) < SMALL_REQUEST)
        pairs = ((theirs.get(each.id), each.input_tokens) for each in small)
        return [(there, here) for there, here in pairs if there and here]

    def never_cached(self, surplus: Callable[[int], float]) -> bool:
        """Whether even hits on the prompt cache bill as fresh what an input count has too much."""
        hits = (each.usage for each in self.replies if (each.cache_reads or 0) >= _CACHE_HIT)
        fresh = [(u.fresh_input or 0) >= _UNCACHED * surplus(u.input or 0) for u in hits]
        return bool(fresh) and all(fresh)

    @property
    def dropped(self) -> set[str]:
        return {name for each in self.replies for name in each.dropped}


class Signals:
    def __init__(self, signals: Iterable[Signal], traffic: Traffic) -> None:
        self._readings = {type(signal.reading): signal.reading for signal in signals}
        self.traffic = traffic

    def of(self, kind: type[Reading]) -> Reading:
        """Every probe has a reading, which is empty if it asked nothing."""
        reading = self._readings[kind]
        assert isinstance(reading, kind)
        return reading
