"""Money as the fields of a report."""

from __future__ import annotations

from dataclasses import asdict

from ..catalog.prices import Price
from ..types import Json


def price_to_json(price: Price) -> Json:
    return asdict(price)


def price_from_json(record: Json) -> Price:
    return Price(**record)
