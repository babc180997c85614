"""LiteLLM and OpenRouter: replies state their own cost, and prices are public.

A relay in front of either may pass its upstream's cost on. So the cost counts only once this very
origin has answered as that gateway.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from ...catalog.prices import Price, list_price
from ..codec import as_dicts
from .interface import Fetch, Ledger, Totals, amount, at, ratio


@dataclass
class LiteLlm(Ledger):
    groups: Any = None

    name = "LiteLLM"
    lag = 12.0
    replies_state_cost = True

    def totals(self) -> Totals | None:
        """Only a proxy with a database keeps one."""
        spent = amount(self.fetch("/key/info", True).body, "info", "spend")
        return None if spent is None else Totals(spent)

    def published(self) -> Sequence[Price]:
        """The page gives no cache prices."""
        row = next((g for g in as_dicts(self.groups) if g.get("model_group") == self.model), None)
        read, written = (ratio(row, f"{side}_cost_per_token", 0) for side in ("input", "output"))
        price = Price(1e6 * read, 1e6 * written)
        return [price.with_cache_ratios_of(list_price(self.model))] if price.input else ()


def find_litellm(fetch: Fetch, model: str) -> Ledger | None:
    groups = at(fetch("/model_group/info", True).body, "data")
    ledger = LiteLlm(fetch, model, groups=groups)
    return ledger if isinstance(groups, list) or ledger.totals() else None


@dataclass
class OpenRouter(Ledger):
    name = "OpenRouter"
    replies_state_cost = True

    def totals(self) -> Totals | None:
        spent = amount(self.fetch("/api/v1/key", True).body, "data", "usage")
        return None if spent is None else Totals(spent)

    def published(self) -> Sequence[Price]:
        page = self.fetch(f"/api/v1/models/{quote(self.model, safe='/:')}/endpoints", True)
        prices = []
        for provider in as_dicts(at(page.body, "data", "endpoints")):
            rates = provider.get("pricing")
            if read := amount(rates, "prompt"):
                reads, writes = (amount(rates, f"input_cache_{use}") for use in ("read", "write"))
                price = Price(read, ratio(rates, "completion", 0), ratio(rates, "request", 0) / 1e6)
                prices.append(replace(price, cache_read=reads, cache_write=writes).times(1e6))
        return prices


def find_openrouter(fetch: Fetch, model: str) -> Ledger | None:
    ledger = OpenRouter(fetch, model, rounding=1e-6)
    return ledger if ledger.totals() else None
