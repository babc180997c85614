"""one-api, and the forks that kept its dashboard: they all count in *quota*, a whole number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...catalog.prices import Price
from ..codec import as_dict, as_dicts
from .interface import Ledger, Totals, amount, at, ratio


@dataclass
class OneApi(Ledger):
    """It shows a key one running total, and neither a log nor prices."""

    shown_per_dollar: float = 1.0
    """The dashboard's figure for one dollar: the site may show yuan or raw quota."""

    name = "one-api"
    holds_money = True
    discounts_cache = False

    def totals(self) -> Totals | None:
        cents = amount(self.fetch("/v1/dashboard/billing/usage", True).body, "total_usage")
        return None if cents is None else Totals(cents / 100 / self.shown_per_dollar)


@dataclass
class OneHub(OneApi):
    """one-hub and done-hub also publish prices, in quota a token."""

    prices: Any = None

    name = "one-hub"
    discounts_cache = True

    def published(self) -> Sequence[Price]:
        row = next((r for r in as_dicts(self.prices) if r.get("model") == self.model), None)
        read, written = amount(row, "input"), amount(row, "output")
        if not read:
            return ()
        if at(row, "type") == "times":
            price = Price(request=1000 * read * self.rounding)
        else:
            # Claude's cache reads have a ratio of their own, and a discount by default.
            extra = at(row, "extra_ratios")
            reads = ratio(extra, "cached_tokens", 1)
            if "claude" in self.model.lower():
                reads = ratio(extra, "cached_read_tokens", 0.1)
            writes = ratio(extra, "cached_write_tokens", 1.25)
            price = Price(read, written or 0, cache_read=read * reads, cache_write=read * writes)
            price = price.times(1e6 * self.rounding)
        groups = as_dict(at(self.fetch("/api/user_group_map", False).body, "data")).values()
        ratios = {amount(group, "ratio") for group in groups}
        return [price.times(each) for each in sorted(filter(None, ratios))]
