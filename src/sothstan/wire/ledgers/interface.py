"""What a reader of one gateway's ledger provides, and readers for pages that may hold anything.

Every sum is in the site's dollars: the unit in which its prices are set.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ...catalog.prices import Price
from ...types import Usage
from ..fields import as_dict

_SMALLEST, _LARGEST = 1e-12, 1e13
"""Sums and ratios outside this range are junk. Products of those inside it stay finite."""


class Page(NamedTuple):
    status: int | None = None
    body: Any = None
    """Parsed JSON, if the status is 200."""


Fetch = Callable[[str, bool], Page]
"""Gets a path of the relay's own origin, with the key or without. It never raises."""


class Totals(NamedTuple):
    """A reading of the running totals. They may cover more than our own requests."""

    spent: float
    due: float | None = None
    """What the gateway's own base cost and multiplier come to."""
    requests: float | None = None
    tokens: float | None = None


class Entry(NamedTuple):
    """One line of a log, whoever's request it was."""

    request_id: str
    amount: float
    usage: Usage
    due: float | None = None
    """What the line says that it should cost, where it gives a sum in place of rates."""
    logged: Price | None = None
    published: Price | None = None
    """The site's public price for the line's model and group."""
    upstream: str = ""
    """The model that the request was sent on to, if it was renamed."""


@dataclass
class Ledger:
    """A site's terms, and how to read its charges. What a reader does not override, its gateway
    does not show to a key."""

    rounding: float = 1e-9
    """How far one request's charge may be rounded."""
    yuan: float | None = None
    """The yuan that the site shows for a dollar, if it shows yuan."""
    published: Sequence[Price] = ()
    """The model's public prices: one for each group or provider that might serve the key."""
    list_multiple: float | None = None
    """The multiplier of a gateway whose base prices are not public."""

    name: ClassVar[str]
    lag: ClassVar[float] = 6.0
    """The seconds that its totals may take to show a charge."""
    holds_money: ClassVar[bool] = False
    """Whether it takes money before a request, and settles afterwards."""
    replies_state_cost: ClassVar[bool] = False
    log_is_rationed: ClassVar[bool] = False
    dues_are_complete: ClassVar[bool] = False
    """Whether each `due` and `logged` rate holds every factor that an honest site may apply."""
    discounts_cache: ClassVar[bool] = True

    def totals(self, fetch: Fetch) -> Totals | None:
        return None

    def log(self, fetch: Fetch) -> Sequence[Entry]:
        """Newest first."""
        return ()


Finder = Callable[[Fetch, str], Ledger | None]
"""Gives the ledger of this model's charges, if the site is of its kind."""


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = as_dict(value).get(name)
    return value


def amount(value: Any, *path: str) -> float | None:
    """The sum, count or ratio at this path, given as a number or as text."""
    found = at(value, *path)
    with suppress(TypeError, ValueError, OverflowError):
        number = float(found)
        if not isinstance(found, bool) and (number == 0 or _SMALLEST <= number <= _LARGEST):
            return number
    return None


def for_each_group(price: Price | None, ratios: Iterable[float | None]) -> list[Price]:
    return [price.times(each) for each in sorted(set(filter(None, ratios)))] if price else []


def ratio(value: Any, name: str, default: float) -> float:
    found = amount(value, name)
    return default if found is None else found
