"""An audit's targets arranged as relays against models, worst first."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from ...storage.audit import WORST_FIRST, Row
from ...verdict.ranking import Tier

_MOST_COLUMNS = 8
_SHORTEST_NAME = 2


class Relay(NamedTuple):
    name: str
    rows: Sequence[Row]

    @property
    def columns(self) -> dict[str, str]:
        """Those of the targets file that say the same of all its models."""
        first = self.rows[0].columns
        return {
            name: cell
            for name, cell in first.items()
            if cell and all(row.columns.get(name) == cell for row in self.rows)
        }

    def of(self, model: str) -> list[Row]:
        return [row for row in self.rows if row.model.casefold() == model.casefold()]


class Grid(NamedTuple):
    relays: Sequence[Relay]
    models: Mapping[str, Sequence[Row]]
    """The most widely offered first."""

    @property
    def rows(self) -> list[Row]:
        return [row for relay in self.relays for row in relay.rows]

    @property
    def is_table(self) -> bool:
        """With more models, most cells would be empty and none would fit a page."""
        return len(self.relays) > 1 and len(self.models) <= _MOST_COLUMNS


def has_failed_line(row: Row) -> bool:
    """Of a pass. It must not look like the healthy ones."""
    return bool(row.measures and Tier.of(row.label, row.measures) is Tier.PASS)


def badness(row: Row) -> tuple[int, bool]:
    """Least for the worst."""
    return WORST_FIRST.index(row.label), not has_failed_line(row)


def _rank(relay: Relay) -> list[int]:
    counts = Counter(row.label for row in relay.rows)
    return [*(-counts[label] for label in WORST_FIRST[:-1]), -sum(map(has_failed_line, relay.rows))]


def _shared_name(rows: Sequence[Row]) -> str:
    """The whole words that their names start with, or else the host."""
    places = zip(*(re.findall(r"[^\W_]+|[\W_]", row.name) for row in rows), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, places)
    name = re.sub(r"[\W_]+$", "", "".join(words[0] for words in shared))
    return name if len(name) >= _SHORTEST_NAME else urlsplit(rows[0].url).netloc or rows[0].url


def _relays(rows: Iterable[Row]) -> list[Relay]:
    """Targets of one name are one relay. So are those at one address that were each named apart,
    such as "acme gpt" and "acme glm", unless a model is there twice, as under two plans."""
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        by_name.setdefault(row.name, []).append(row)
    by_url: dict[str, list[Row]] = {}
    for first, *others in by_name.values():
        if not others:
            by_url.setdefault(first.url, []).append(first)
    joined = [
        Relay(_shared_name(same), same)
        for same in by_url.values()
        if 1 < len(same) == len({row.model.casefold() for row in same})
    ]
    taken = {row.name for relay in joined for row in relay.rows}
    return [*joined, *(Relay(name, same) for name, same in by_name.items() if name not in taken)]


def arrange(rows: Sequence[Row]) -> Grid:
    relays = sorted(_relays(rows), key=lambda relay: (_rank(relay), relay.rows[0].index))
    by_model: dict[str, list[Row]] = {}
    for row in rows:
        by_model.setdefault(row.model.casefold(), []).append(row)
    offered = sorted(by_model.values(), key=len, reverse=True)
    return Grid(
        [Relay(name, sorted(own, key=badness)) for name, own in relays],
        {same[0].model: same for same in offered},
    )
