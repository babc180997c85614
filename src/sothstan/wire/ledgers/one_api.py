"""one-api, and the forks that kept its dashboard: they all count in *quota*, a whole number."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...catalog.prices import Price
from ..fields import as_dict, as_dicts
from .interface import Entry, Fetch, Ledger, Totals, amount, at, for_each_group, ratio
from .new_api import Pricing


@dataclass
class OneApi(Ledger):
    """It shows a key one running total, and neither a log nor prices."""

    shown_per_dollar: float = 1.0
    """The dashboard's figure for one dollar: the site may show yuan or raw quota."""

    name = "one-api"
    holds_money = True
    discounts_cache = False

    def totals(self, fetch: Fetch) -> Totals | None:
        cents = amount(fetch("/v1/dashboard/billing/usage", True).body, "total_usage")
        return None if cents is None else Totals(cents / 100 / self.shown_per_dollar)


class OneHub(OneApi):
    """one-hub and done-hub also publish prices, in quota a token."""

    name = "one-hub"
    discounts_cache = True


@dataclass(kw_only=True)
class NewApi(OneApi):
    """It also logs every request with its ratios, joined to ours by `X-Oneapi-Request-Id`."""

    pricing: Pricing

    name = "new-api"
    log_is_rationed = True
    dues_are_complete = True
    discounts_cache = True

    def log(self, fetch: Fetch) -> list[Entry]:
        return self.pricing.entries(at(fetch("/api/log/token", True).body, "data"))


def _one_hub_price(rows: Any, model: str, dollars_a_quota: float) -> Price | None:
    row = next((each for each in as_dicts(rows) if each.get("model") == model), None)
    read, written = amount(row, "input"), amount(row, "output")
    if not read:
        return None
    if at(row, "type") == "times":
        return Price(request=1000 * read * dollars_a_quota)
    # Claude's cache reads have a ratio of their own, and a discount by default.
    extra = at(row, "extra_ratios")
    reads = ratio(extra, "cached_tokens", 1)
    if "claude" in model.lower():
        reads = ratio(extra, "cached_read_tokens", 0.1)
    writes = ratio(extra, "cached_write_tokens", 1.25)
    price = Price(read, written or 0, cache_read=read * reads, cache_write=read * writes)
    return price.times(1e6 * dollars_a_quota)


def find(fetch: Fetch, model: str) -> Ledger | None:
    """The whole family has one public page of settings."""
    status = at(fetch("/api/status", False).body, "data")
    quota, shown = amount(status, "quota_per_unit"), at(status, "quota_display_type")
    yuan = amount(status, "usd_exchange_rate") if shown == "CNY" else None
    if not quota or quota < 1 or (shown == "CNY" and not yuan):
        return None
    raw = shown == "TOKENS" if shown else at(status, "display_in_currency") is False
    unit, per_dollar = 1 / quota, quota if raw else yuan or 1.0
    if shown or at(status, "usd_exchange_rate") or at(status, "price"):
        pricing = Pricing(fetch("/api/pricing", False).body, model, unit)
        return NewApi(unit, yuan, pricing.published(), shown_per_dollar=per_dollar, pricing=pricing)
    rows = at(fetch("/api/prices", False).body, "data")
    if not isinstance(rows, list):
        return OneApi(unit, yuan, shown_per_dollar=per_dollar)
    price = _one_hub_price(rows, model, unit)
    groups = as_dict(price and at(fetch("/api/user_group_map", False).body, "data")).values()
    published = for_each_group(price, (amount(group, "ratio") for group in groups))
    return OneHub(unit, yuan, published, shown_per_dollar=per_dollar)
