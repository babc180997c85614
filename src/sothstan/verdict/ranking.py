"""Ranking the relays that sell one model.

Passes with no failed line come first, then other passes, the unsettled, the flagged, and those that
could not be tested. Within each they go by a session's cost, which is compared only in one unit.
"""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..probes import PROBES
from ..probes.judgement import number
from ..types import Area, Threshold
from .lines import Status

if TYPE_CHECKING:
    from .report import Report

LEVEL_COST = Threshold(
    "level_cost", 0.05, "Share by which two sessions' costs may differ and be level"
)
LEVEL_SPEED = Threshold("level_speed", 1.5, "Factor by which two speeds may differ and be level")


class Measures(NamedTuple):
    """What a ranking shows of one report."""

    lines: Mapping[str, str]
    cost_low: float | None
    cost_high: float | None
    currency: str | None
    at_list_price: bool
    """The relay's own price is unknown, so the cost shows only what its counts and cache do."""
    cache_hits: float | None
    follow_ups: float | None
    first_token_ms: float | None
    tokens_per_second: float | None
    requests: int
    failures: int

    @classmethod
    def of(cls, report: Report) -> Measures:
        verdict, service = report.verdict, report.service
        cost = verdict.session_cost if verdict else None
        sections = verdict.sections if verdict else {}
        named = (p.section.name for p in PROBES if p.area is Area.CACHE and p.section)
        cache = sections.get(next(named))
        return cls(
            report.lines.statuses,
            cost.low if cost else None,
            cost.high if cost else None,
            cost.currency if cost else None,
            bool(cost and cost.basis == "list"),
            number(cache, "hits") if cache else None,
            number(cache, "follow_ups") if cache else None,
            service.first_token_ms,
            service.tokens_per_second,
            service.requests,
            service.failures,
        )

    @property
    def unit(self) -> tuple[str, bool] | None:
        """Costs can be compared only if this is the same."""
        return (self.currency, self.at_list_price) if self.currency else None

    @property
    def cost(self) -> float:
        return ((self.cost_low or 0) + (self.cost_high or 0)) / 2

    def level_with(self, dearer: Measures) -> bool:
        overlap = (dearer.cost_low or 0) <= (self.cost_high or 0) * (1 + LEVEL_COST)
        return self.unit == dearer.unit and overlap


class Tier(enum.IntEnum):
    CLEAN_PASS = enum.auto()
    PASS = enum.auto()
    UNSETTLED = enum.auto()
    FLAGGED = enum.auto()
    UNTESTED = enum.auto()

    @classmethod
    def of(cls, label: str, measures: Measures) -> Tier:
        if label == "AUTHENTIC":
            return cls.PASS if Status.FAILED in measures.lines.values() else cls.CLEAN_PASS
        return {"INCONCLUSIVE": cls.UNSETTLED, "ERROR": cls.UNTESTED}.get(label, cls.FLAGGED)


class Place(NamedTuple):
    at: int
    """Its index among the results that were ranked."""
    rank: int
    """Those that are level, or whose costs cannot be compared, share one."""
    tier: Tier


def rank(results: Sequence[tuple[str, Measures]]) -> list[Place]:
    """Best first, from each relay's label and measures."""
    tiers = [Tier.of(*each) for each in results]
    places: list[Place] = []
    for tier in sorted(set(tiers)):
        own = {at: each[1] for at, each in enumerate(results) if tiers[at] is tier}
        first, ranked = len(places) + 1, []
        for unit, _ in Counter(each.unit for each in own.values()).most_common():
            alike = sorted((at for at in own if own[at].unit == unit), key=lambda at: own[at].cost)
            leader = 0
            for position, at in enumerate(alike):
                leader = leader if own[alike[leader]].level_with(own[at]) else position
                ranked.append(Place(at, first + leader, tier))
        places += sorted(ranked, key=lambda place: (place.rank, own[place.at].unit is None))
    return places
