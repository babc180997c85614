"""One reader for each gateway's ledger. docs/ledgers.md gives the source of every field."""

from __future__ import annotations

from collections.abc import Callable

from . import relay_service, stated_costs, sub2api
from .interface import Fetch, Ledger, amount, at
from .new_api import NewApi
from .one_api import OneApi, OneHub

Finder = Callable[[Fetch, str], Ledger | None]
"""Gives a reader for this model's charges, if the site is of its kind."""


def _find_one_api(fetch: Fetch, model: str) -> Ledger | None:
    """The whole family has one public page of settings."""
    status = at(fetch("/api/status", False).body, "data")
    quota = amount(status, "quota_per_unit")
    if not quota or quota < 1:
        return None
    shown = at(status, "quota_display_type")
    yuan = amount(status, "usd_exchange_rate") if shown == "CNY" else None
    if shown == "CNY" and not yuan:
        return None
    raw = shown == "TOKENS" if shown else at(status, "display_in_currency") is False
    site = fetch, model, 1 / quota, yuan, quota if raw else yuan or 1.0
    if shown or at(status, "usd_exchange_rate") or at(status, "price"):
        return NewApi(*site)
    prices = at(fetch("/api/prices", False).body, "data")
    return OneHub(*site, prices) if isinstance(prices, list) else OneApi(*site)


def finders(gateway: str | None, states_cost: bool) -> list[list[Finder]]:
    """Those to try first, given what the first reply showed, and those to try if they fail."""
    public: list[Finder] = [_find_one_api, relay_service.find, sub2api.find]
    if gateway == "LiteLLM":
        return [[stated_costs.find_litellm], public]
    if gateway:
        return [public[:1], public[1:]]
    return [[*public, stated_costs.find_openrouter] if states_cost else public]
