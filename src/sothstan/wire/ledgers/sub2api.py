"""sub2api: totals that also count requests and tokens, and the key's multiplier."""

from __future__ import annotations

from dataclasses import dataclass

from .interface import Fetch, Ledger, Totals, amount, at, ratio

_USAGE = "/v1/usage"


@dataclass
class Sub2Api(Ledger):
    highest_multiplier: float = 0.0
    """A run may cross into the peak hours, or out of them."""

    name = "sub2api"
    dues_are_complete = True

    def totals(self, fetch: Fetch) -> Totals | None:
        total = at(fetch(_USAGE, True).body, "usage", "total")
        spent, base = amount(total, "actual_cost"), amount(total, "cost")
        if spent is None or base is None:
            return None
        due = base * self.highest_multiplier if self.highest_multiplier else None
        return Totals(spent, due, amount(total, "requests"), amount(total, "total_tokens"))


def find(fetch: Fetch, model: str) -> Ledger | None:
    """It has no public page, so the key is sent only once the path is known to be served."""
    unsigned = fetch(_USAGE, False)
    if not ((unsigned.status in (401, 403) or unsigned.body) and Sub2Api().totals(fetch)):
        return None
    billing = fetch("/v1/sub2api/billing", True).body
    now = amount(billing, "effective_rate_multiplier")
    usual = ratio(billing, "resolved_rate_multiplier", 0)
    peak = usual * ratio(billing, "peak_rate_multiplier", 1)
    return Sub2Api(list_multiple=now, highest_multiplier=max(now or 0, usual, peak))
