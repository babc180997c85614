"""Money as the fields of a report."""

from __future__ import annotations

from dataclasses import asdict

from ..catalog.prices import Price, Tier
from ..types import Json


def price_to_json(price: Price) -> Json:
    return {**asdict(price), "tiers": [tier._asdict() for tier in price.tiers]}


def price_from_json(record: Json) -> Price:
    values: Json = {**record, "tiers": tuple(Tier(**tier) for tier in record.get("tiers", ()))}
    return Price(**values)
