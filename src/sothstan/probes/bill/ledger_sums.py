"""From a ledger's statement to the charges that are tied to our requests, and the price they show.

A log line, or a cost in a reply, is tied to its request. A running total is not, since the key may
be in other use. It counts only if the ledger itself counts no other request, if it comes to just
what a known price says, or if two samples of different sizes, each sent alone, rose in proportion.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from ...catalog.prices import Price, list_price
from ...types import Threshold, Usage
from ...wire.ledgers.statement import Charge, Purpose, Statement, Stretch

TOLERANCE = Threshold(
    "charge_tolerance",
    1.15,
    "Charges up to this multiple of a price, after rounding, agree with it",
)
FIT = Threshold(
    "charge_fit", 0.05, "Relative error within which tied charges count as following one price"
)
TOTAL_FIT = Threshold(
    "ledger_total_fit",
    0.005,
    "Relative error within which a ledger's running total is explained by our requests alone",
)
SAMPLE_SPREAD = Threshold(
    "ledger_sample_spread",
    1.5,
    "Least ratio of the costs of two requests, sent alone, that can rule out other use of the key",
)
SAMPLES = 2
_NEXT_TO_NOTHING = 1e-15


class Row(NamedTuple):
    """A sum that was charged for these requests together."""

    usages: tuple[Usage, ...]
    amount: float
    due: float | None = None

    def at(self, price: Price) -> float:
        return sum(map(price.cost, self.usages))


class Fit(NamedTuple):
    price: Price
    error: float
    """The mean relative error of the rows, beyond rounding."""


class Kept(NamedTuple):
    """Money that was taken for failed requests."""

    requests: int
    amount: float
    tied: bool = True
    """If not, it is only what a total holds beyond the answered requests' charges."""


def undiscounted(price: Price) -> Price:
    tiers = tuple(tier._replace(cache_read=tier.input) for tier in price.tiers)
    return replace(price, cache_read=None, tiers=tiers)


def _row(stretch: Stretch) -> Row:
    usages = tuple(each.usage for each in stretch.charges if each.outcome == "answered")
    return Row(usages, stretch.deducted or 0.0, stretch.due)


class Sums:
    """All are in the site's dollars. `price` is the buyer's own, or else the list price."""

    def __init__(self, statement: Statement, model: str, price: Price | None) -> None:
        self.statement = statement
        self.listed = price if price and price.listed else list_price(model)
        self.quoted = None if price is None or price.listed else price
        """The buyer's price, unless it is in yuan and the site shows none."""
        if self.quoted and self.quoted.currency == "CNY":
            yuan = statement.yuan
            self.quoted = replace(self.quoted.times(1 / yuan), currency="USD") if yuan else None
        self.advertised: Sequence[Price] = statement.published
        """What the relay itself lets a buyer expect."""
        if statement.list_multiple and self.listed:
            self.advertised = [self.listed.times(statement.list_multiple)]
        self.charges = [each for stretch in statement.stretches for each in stretch.charges]
        self.itemised = [
            Row((each.usage,), each.amount, each.due)
            for each in self.charges
            if each.outcome == "answered" and each.amount is not None
        ]
        self.run = next(iter(self._stretches("run")), Stretch("run", ()))
        self.whole_run = _row(self.run)

    def _stretches(self, *purposes: Purpose) -> list[Stretch]:
        return [each for each in self.statement.stretches if each.purpose in purposes]

    def _singles(self, purpose: Purpose, outcome: str) -> list[Stretch]:
        return [s for s in self._stretches(purpose) if [c.outcome for c in s.charges] == [outcome]]

    def rounding(self, row: Row) -> float:
        return self.statement.rounding * len(row.usages)

    @cached_property
    def _known(self) -> list[Price]:
        known = (*self.statement.logged, *self.advertised, self.quoted, self.listed)
        return [price for price in known if price]

    def _error(self, row: Row, price: Price) -> float:
        off = abs(row.amount - row.at(price)) - self.rounding(row)
        return max(0.0, off) / max(row.amount, _NEXT_TO_NOTHING)

    def _fit(self, rows: Sequence[Row]) -> Fit | None:
        """The known price that fits best once it is scaled, with or without its cache prices."""
        full = [undiscounted(price) for price in self._known]
        flat = [replace(price, cache_write=None) for price in full]
        shapes = [*([] if self.statement.discounts_cache else flat), *self._known, *full, *flat]
        singles = [row.amount for row in rows if len(row.usages) == 1]
        if len(singles) > 1 and max(singles) - min(singles) <= self.statement.rounding / 2:
            shapes.append(Price(request=1))
        total, fits = sum(row.amount for row in rows), []
        for shape in dict.fromkeys(shapes):
            if (cost := sum(row.at(shape) for row in rows)) > _NEXT_TO_NOTHING:
                price = shape.times(total / cost)
                fits.append(Fit(price, fmean(self._error(row, price) for row in rows)))
        return min(fits, key=lambda fit: round(fit.error, 3), default=None)

    @cached_property
    def _itemised_fit(self) -> Fit | None:
        return self._fit(self.itemised)

    def _beyond(self, price: Price) -> float:
        """How far the run's total is from what its requests cost, or 0 if that is next to nothing.

        The charges for what was sent before the run may have reached the total late.
        """

        def cost(charges: Sequence[Charge]) -> float:
            unpriced = [c.usage for c in charges if c.amount is None and c.outcome == "answered"]
            return sum(c.amount or 0 for c in charges) + sum(map(price.cost, unpriced))

        earlier = [c for s in self._stretches("opening", "invalid") for c in s.charges]
        expected = cost(self.run.charges)
        off = (self.run.deducted or 0) - expected
        slack = TOTAL_FIT * expected + self.rounding(self.whole_run)
        return 0.0 if -slack <= off <= slack + cost(earlier) else off

    @cached_property
    def total_gap(self) -> float | None:
        """That distance, at the known price that comes nearest. `None` if there is none."""
        if self._itemised_fit:
            prices = [self._itemised_fit.price]
        else:
            prices = [self.quoted] if self.quoted else self._known
        return min(map(self._beyond, prices), key=abs, default=None)

    @property
    def needs_samples(self) -> bool:
        """Whether the total has risen by a sum that nothing yet explains."""
        gap = self.total_gap
        return bool(self.run.deducted) and (gap is None or (gap > 0 if self.itemised else gap != 0))

    @cached_property
    def _samples(self) -> list[Row]:
        """Empty unless they follow one price, which the run's total does not belie."""
        rows = [_row(each) for each in self._singles("sample", "answered") if each.deducted]
        fit = self._fit(rows) if len(rows) >= SAMPLES else None
        if fit is None or fit.error > FIT / 2:
            return []
        costs, run = [row.at(fit.price) for row in rows], self.whole_run
        spread = fit.price.request or max(costs) >= SAMPLE_SPREAD * min(costs)
        least = run.at(fit.price.with_cache_ratios_of(self.listed)) / TOLERANCE**2
        return rows if spread and run.amount >= least else []

    @cached_property
    def total_is_ours(self) -> bool:
        """Whether other use of the key is ruled out for the whole of the run's total."""
        if not self.run.deducted:
            return False
        if (self.run.alone and self.run.due is not None) or self.total_gap == 0:
            return True
        rows = [*self._samples, self.whole_run]
        fit = self._fit(rows) if self._samples else None
        return bool(fit and all(self._error(row, fit.price) <= FIT for row in rows))

    @cached_property
    def rows(self) -> list[Row]:
        """The charges to judge: those of the total where it shows more than the itemised ones."""
        from_total = [*self._samples, *([self.whole_run] if self.total_is_ours else [])]
        if not self._itemised_fit:
            return self.itemised or from_total
        logged = sum(row.at(self._itemised_fit.price) for row in from_total)
        more = sum(row.amount - self.rounding(row) for row in from_total) > TOLERANCE * logged
        return from_total if more else self.itemised

    @cached_property
    def fit(self) -> Fit | None:
        """The price that was really charged."""
        return self._fit(self.rows)

    @property
    def other_use_ruled_out(self) -> bool:
        """For `rows`. Equal deductions could also come of steady use by someone else."""
        if self.rows is self.itemised or self.run.alone:
            return self.rows is self.itemised or self.total_is_ours
        upset = any(each.outcome != "answered" for each in self.run.charges)
        return (self.total_is_ours or upset) and not (self.fit and self.fit.price.request)

    def times(self, price: Price) -> float:
        """The charges as a multiple of what they come to at this price."""
        cost = sum(row.at(price) for row in self.rows)
        return sum(row.amount for row in self.rows) / cost if cost > _NEXT_TO_NOTHING else 0.0

    def exceed(self, price: Price) -> bool:
        least = sum(row.amount - self.rounding(row) for row in self.rows)
        return bool(self.times(price)) and least > TOLERANCE * sum(r.at(price) for r in self.rows)

    @property
    def invalid_requests_cost(self) -> float:
        """What each of the last two deducted, if they deducted the same."""
        last = [each.deducted or 0.0 for each in self._singles("invalid", "failed")[-SAMPLES:]]
        same = len(last) == SAMPLES and max(last) - min(last) <= self.statement.rounding / 2
        return last[0] if same and last[0] > self.statement.rounding / 2 else 0.0

    def kept_for_failures(self) -> Kept | None:
        failed = [each.amount for each in self.charges if each.outcome == "failed" and each.amount]
        if failed:
            return Kept(len(failed), sum(failed))
        if self.invalid_requests_cost and (self._samples or self.total_is_ours):
            return Kept(SAMPLES, SAMPLES * self.invalid_requests_cost)
        # A log with no line of anyone else's, and samples at its rate, leave only the failures to
        # explain the rest of the total. But some sites total a whole account, not one key.
        count = sum(each.outcome == "failed" for each in self.run.charges)
        lost = any(c.outcome == "lost" and c.amount is None for c in self.run.charges)
        logged = self._itemised_fit if self.statement.logged else None
        if lost or not (count and logged and self._samples):
            return None
        agree = all(self._error(row, logged.price) <= FIT for row in self._samples)
        kept = self._beyond(logged.price)
        return Kept(count, kept, tied=False) if agree and kept > 0 else None
