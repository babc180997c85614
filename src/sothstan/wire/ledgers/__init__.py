"""One reader for each gateway's ledger. docs/ledgers.md gives the source of every field."""

from __future__ import annotations

from . import one_api, relay_service, stated_costs, sub2api
from .interface import Finder

PUBLIC_FINDERS: tuple[Finder, ...] = (one_api.find, relay_service.find, sub2api.find)
"""Each starts with a request that needs no key."""


def hinted_finders(gateway: str | None, states_cost: bool) -> list[Finder]:
    """Those that start with the key, and so are tried only if the first reply points to them."""
    if gateway == "LiteLLM":
        return [stated_costs.find_litellm]
    return [stated_costs.find_openrouter] if states_cost and not gateway else []
