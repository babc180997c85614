"""Matching a run's own attempts with a ledger's totals and log, to draw up their statement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...types import Usage
from .interface import Entry, Ledger, Totals
from .statement import Charge, Purpose, Statement, Stretch

_MOST_RATES, _MOST_NAMES = 50, 5


class Sent(NamedTuple):
    request_id: str | None
    charge: Charge
    """With the cost that its reply stated."""


class Reading(NamedTuple):
    """The totals after a stretch of attempts."""

    purpose: Purpose
    attempts: int
    """How many had ended by then."""
    totals: Totals | None


def _tokens(usage: Usage) -> tuple[int, ...]:
    return tuple(count or 0 for count in usage[:4])


def _charged(charge: Charge, lines: Sequence[Entry]) -> Charge:
    """The log may count thinking, or a kind of cached tokens, that the reply left out. Beyond that,
    input that the reply does not show is not due."""
    line, shown = max(lines, key=lambda each: each.amount), charge.usage
    limits = shown.input, shown.cache_reads, shown.cache_writes
    fresh, reads, writes = (
        min(count, most or count) for count, most in zip(_tokens(line.usage), limits, strict=False)
    )
    usage = Usage(fresh, reads, writes, line.usage.output)
    dues = [price.cost(usage) for price in (line.logged, line.published) if price]
    total = max(0.0, sum(each.amount for each in lines))
    return charge._replace(amount=total, due=min(dues, default=line.due))


@dataclass
class Books:
    """What has been sent, and what has been read of the ledger."""

    ledger: Ledger
    sent: Sequence[Sent]
    readings: list[Reading] = field(default_factory=list)
    log: Sequence[Entry] = ()

    def _own_lines(self) -> dict[int, list[Entry]]:
        """By the place of their attempt. A log that is not joined by id is by its exact counts."""
        places = {each.request_id: n for n, each in enumerate(self.sent) if each.request_id}
        own: dict[int, list[Entry]] = {}
        for line in self.log:
            if line.request_id in places:
                own.setdefault(places[line.request_id], []).append(line)
        if own or self.ledger.log_is_rationed:
            return own
        for line in self.log:
            alike = (
                n
                for n, (_, charge) in enumerate(self.sent)
                if n not in own
                and charge.usage.input
                and _tokens(charge.usage) == _tokens(line.usage)
            )
            if (place := next(alike, None)) is not None:
                own[place] = [line]
        return own

    def _stretch(self, place: int, charges: Sequence[Charge]) -> tuple[Stretch, bool]:
        """The stretch that ends at this reading, and whether the totals count others' requests."""
        purpose, end, after = self.readings[place]
        _, start, before = self.readings[place - 1] if place else (None, 0, None)
        stretch = Stretch(purpose, tuple(charges[start:end]))
        if not (before and after):
            return stretch, False
        spent, due, requests, tokens = (
            None if old is None or new is None else max(0.0, new - old)
            for old, new in zip(before, after, strict=True)
        )
        if requests is None:
            return stretch._replace(deducted=spent, due=due), False
        answered = sum(each.outcome == "answered" for each in stretch.charges)
        so_far = sum(sum(_tokens(each.usage)) for each in charges[:end])
        late = start if purpose == "run" else 0  # the opening's charge may come in after it
        alone = answered <= requests <= answered + late and (tokens or 0) <= so_far
        return stretch._replace(deducted=spent, due=due, alone=alone), requests > end

    def statement(
        self, shared: bool, log_is_shared: bool, shown: Callable[[str], str]
    ) -> Statement:
        """`shared` and `log_is_shared` say that other runs of ours move the totals, or fill the
        log. `shown` makes the log's text fit for a report."""
        ledger, own = self.ledger, self._own_lines()
        charges = [
            _charged(charge, own[n])
            if n in own
            else charge._replace(amount=(ledger.replies_state_cost and charge.amount) or None)
            for n, (_, charge) in enumerate(self.sent)
        ]
        lines = [line for each in own.values() for line in each]
        drawn = [self._stretch(place, charges) for place in range(len(self.readings))]
        # The log is newest first, so a line among ours is of a request made during the run.
        ours = set(map(id, lines))
        oldest = max((n for n, line in enumerate(self.log) if id(line) in ours), default=-1)
        others = oldest >= len(lines) and not log_is_shared
        shared = shared or others or any(counted for _, counted in drawn)
        logged = tuple(dict.fromkeys(line.logged for line in lines if line.logged))
        published = tuple(dict.fromkeys(line.published for line in lines if line.published))
        upstream = dict.fromkeys(shown(line.upstream) for line in lines if line.upstream)
        return Statement(
            gateway=ledger.name,
            stretches=tuple(Stretch(*each[:2]) if shared else each for each, _ in drawn),
            rounding=ledger.rounding,
            yuan=ledger.yuan,
            dues_are_complete=ledger.dues_are_complete,
            discounts_cache=ledger.discounts_cache,
            list_multiple=ledger.list_multiple,
            published=(published or logged)[:_MOST_RATES] or tuple(ledger.published)[-_MOST_RATES:],
            logged=logged[:_MOST_RATES],
            upstream=tuple(upstream)[:_MOST_NAMES],
            shared=shared,
        )
