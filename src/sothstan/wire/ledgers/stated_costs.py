"""LiteLLM and OpenRouter: replies state their own cost, and prices are public.

A relay in front of either may pass its upstream's cost on. So the cost counts only once this very
origin has answered as that gateway.
"""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import quote

from ...catalog.prices import Price, list_price
from ..fields import as_dicts
from .interface import Fetch, Ledger, Totals, amount, at, ratio


class LiteLlm(Ledger):
    name = "LiteLLM"
    lag = 12.0
    replies_state_cost = True

    def totals(self, fetch: Fetch) -> Totals | None:
        """Only a proxy with a database keeps one."""
        spent = amount(fetch("/key/info", True).body, "info", "spend")
        return None if spent is None else Totals(spent)


def find_litellm(fetch: Fetch, model: str) -> Ledger | None:
    """Its page gives no cache prices."""
    groups = at(fetch("/model_group/info", True).body, "data")
    row = next((each for each in as_dicts(groups) if each.get("model_group") == model), None)
    read, written = (1e6 * ratio(row, f"{side}_cost_per_token", 0) for side in ("input", "output"))
    prices = [Price(read, written).with_cache_ratios_of(list_price(model))] if read else []
    ledger = LiteLlm(published=prices)
    return ledger if isinstance(groups, list) or ledger.totals(fetch) else None


class OpenRouter(Ledger):
    name = "OpenRouter"
    replies_state_cost = True

    def totals(self, fetch: Fetch) -> Totals | None:
        spent = amount(fetch("/api/v1/key", True).body, "data", "usage")
        return None if spent is None else Totals(spent)


def find_openrouter(fetch: Fetch, model: str) -> Ledger | None:
    if not OpenRouter().totals(fetch):
        return None
    page = fetch(f"/api/v1/models/{quote(model, safe='/:')}/endpoints", True)
    prices = []
    for provider in as_dicts(at(page.body, "data", "endpoints")):
        rates = provider.get("pricing")
        if read := amount(rates, "prompt"):
            reads, writes = (amount(rates, f"input_cache_{use}") for use in ("read", "write"))
            price = Price(read, ratio(rates, "completion", 0), ratio(rates, "request", 0) / 1e6)
            prices.append(replace(price, cache_read=reads, cache_write=writes).times(1e6))
    return OpenRouter(1e-6, published=prices)
