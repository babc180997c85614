"""What one stated coding session would cost on this relay, from what the probes measured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from ..catalog.prices import Currency, Price, list_price
from ..probes.judgement import Metering
from ..types import Usage

TURNS, FIRST_INPUT, GROWTH, OUTPUT = 50, 20_000, 2_000, 500
"""The session: its input starts at so many tokens, and grows by so many with each turn."""
_WORTH_NAMING = 1.1
"""A cause is named if it raises the cost by this factor."""

Basis = Literal["charged", "quoted", "published", "list"]
Cause = Literal["cache_misses", "no_cache_discount", "counts", "rate"]
_Billed = tuple[Callable[[Usage], Usage], ...]
"""The steps from a turn's true usage to what the relay bills for it."""


class SessionCost(NamedTuple):
    low: float
    high: float
    currency: Currency
    basis: Basis
    """Where the price comes from: the ledger's charges, `--price`, the relay's public price, or
    the vendor's list price for want of any other."""
    advertised: float | None = None
    """At `--price` or else the public price, with true counts and a working cache."""
    vendor: float | None = None
    """The same at the vendor's list price, in dollars."""
    cache_measured: bool = True
    causes: tuple[Cause, ...] = ()
    """Why `high` is above the advertised cost, the largest first."""


def _turn(number: int, hit: bool, misses_are_writes: bool) -> Usage:
    size = FIRST_INPUT + number * GROWTH
    if hit and number:
        return Usage(0, size - GROWTH, GROWTH, OUTPUT)
    return Usage(0, 0, size, OUTPUT) if misses_are_writes else Usage(size, 0, 0, OUTPUT)


@lru_cache(maxsize=256)
def _turns(price: Price, hit: bool, misses_are_writes: bool, billed: _Billed = ()) -> float:
    """What the session costs if every follow-up hits the cache, or if none does."""
    total = 0.0
    for number in range(TURNS):
        usage = _turn(number, hit, misses_are_writes)
        for bill in billed:
            usage = bill(usage)
        total += price.cost(usage)
    return total


def _cost(
    price: Price, hits: float = 1, misses_are_writes: bool = True, billed: _Billed = ()
) -> float:
    shares = ((True, hits), (False, 1 - hits))
    return sum(
        share * _turns(price, hit, misses_are_writes, billed) for hit, share in shares if share
    )


def session_cost(
    measured: Sequence[Metering], model: str, given: Price | None
) -> SessionCost | None:
    """`measured` is in the order of the probes. `given` is `--price`, or else the list price."""
    listed = given if given and given.listed else list_price(model)
    quoted = None if given is None or given.listed else given
    charged = next((each.charged for each in measured if each.charged), None)
    advertised = next((each.advertised for each in measured if each.advertised), None)
    if not (charged or advertised):
        advertised = quoted
    price = charged or advertised or listed
    if price is None:
        return None
    basis: Basis = "quoted" if quoted else "published"
    basis = "charged" if charged else basis if advertised else "list"
    cache = next((each for each in measured if each.cache_hits), None)
    least, most = cache.cache_hits if cache and cache.cache_hits else (0.0, 1.0)
    # A cache that always hits wrote the first turn. One not measured may write every turn.
    writes = cache is None or cache.misses_are_writes or least == 1
    billed = tuple(each.billed for each in measured if each.billed)
    low, high = sorted(_cost(price, hits, writes, billed) for hits in (most, least))
    fair, ideal, counted = _cost(advertised or price), _cost(price), _cost(price, billed=billed)
    at_usual_discount = ideal
    if charged and charged.cache_read in (None, charged.input):
        at_usual_discount = _cost(replace(charged, cache_read=None).with_cache_ratios_of(listed))
    factors: dict[Cause, float] = {
        "cache_misses": high / counted if cache and counted else 1,
        "no_cache_discount": ideal / at_usual_discount if ideal else 1,
        "counts": counted / ideal if ideal else 1,
        "rate": at_usual_discount / fair if fair else 1,
    }
    causes = sorted((c for c in factors if factors[c] > _WORTH_NAMING), key=lambda c: -factors[c])
    return SessionCost(
        round(low, 6),
        round(high, 6),
        price.currency,
        basis,
        round(fair, 6) if advertised else None,
        round(_cost(listed), 6) if listed else None,
        cache is not None,
        tuple(causes),
    )
