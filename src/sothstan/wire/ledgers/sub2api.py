"""sub2api: totals that also count requests and tokens, and the key's multiplier."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .interface import Fetch, Ledger, Totals, amount, at, ratio

_USAGE = "/v1/usage"


@dataclass
class Sub2Api(Ledger):
    name = "sub2api"
    dues_are_complete = True

    @cached_property
    def _billing(self) -> Any:
        return self.fetch("/v1/sub2api/billing", True).body

    def list_multiple(self) -> float | None:
        return amount(self._billing, "effective_rate_multiplier")

    def _highest_multiplier(self) -> float:
        """A run may cross into the peak hours, or out of them."""
        usual = ratio(self._billing, "resolved_rate_multiplier", 0)
        peak = usual * ratio(self._billing, "peak_rate_multiplier", 1)
        return max(self.list_multiple() or 0, usual, peak)

    def totals(self) -> Totals | None:
        total = at(self.fetch(_USAGE, True).body, "usage", "total")
        spent, base = amount(total, "actual_cost"), amount(total, "cost")
        if spent is None or base is None:
            return None
        multiplier = self._highest_multiplier()
        due = base * multiplier if multiplier else None
        return Totals(spent, due, amount(total, "requests"), amount(total, "total_tokens"))


def find(fetch: Fetch, model: str) -> Ledger | None:
    """It has no public page, so the key is sent only once the path is known to be served."""
    ledger, unsigned = Sub2Api(fetch, model), fetch(_USAGE, False)
    return ledger if (unsigned.status in (401, 403) or unsigned.body) and ledger.totals() else None
