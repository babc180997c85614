"""claude-relay-service: a log of the last 20 requests, and a public multiplier for each service."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...catalog.names import read_name
from ...types import Usage
from ..fields import as_count, as_dict, as_dicts, as_text
from .interface import Entry, Fetch, Ledger, amount, at

_SERVICES = {"gpt": "codex", "gemini": "gemini"}
_COUNTS = ("inputTokens", "cacheReadTokens", "cacheCreateTokens", "outputTokens")


@dataclass
class RelayService(Ledger):
    highest_rate: float = 0.0
    """The account that serves a request decides its service, so any service's rate may apply."""

    name = "claude-relay-service"

    def log(self, fetch: Fetch) -> Sequence[Entry]:
        records = at(fetch("/api/v1/usage", True).body, "usage", "recentRecords")
        return [
            Entry(
                as_text(record.get("requestId")),
                cost,
                Usage(*(as_count(record.get(name)) for name in _COUNTS)),
                due=self.highest_rate * (amount(record, "realCost") or 0) or None,
            )
            for record in as_dicts(records)
            if (cost := amount(record, "cost")) is not None
        ]


def find(fetch: Fetch, model: str) -> Ledger | None:
    rates = as_dict(at(fetch("/apiStats/service-rates", False).body, "data", "rates"))
    own = amount(rates, _SERVICES.get(read_name(model).family or "", "claude"))
    highest = max(filter(None, map(amount, rates.values())), default=0)
    return RelayService(1e-6, list_multiple=own, highest_rate=highest) if rates else None
