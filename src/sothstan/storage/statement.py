"""Money as the fields of a report: a price, a ledger's statement and a session's cost."""

from __future__ import annotations

from dataclasses import asdict

from ..catalog.prices import Price, Tier
from ..types import Json, Usage
from ..verdict.session_cost import SessionCost
from ..wire.ledgers.statement import Charge, Statement, Stretch


def price_to_json(price: Price) -> Json:
    return {**asdict(price), "tiers": [tier._asdict() for tier in price.tiers]}


def price_from_json(record: Json) -> Price:
    values: Json = {**record, "tiers": tuple(Tier(**tier) for tier in record.get("tiers", ()))}
    return Price(**values)


def _known(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _stretch_to_json(stretch: Stretch) -> Json:
    charges = [_known({**c._asdict(), "usage": _known(c.usage._asdict())}) for c in stretch.charges]
    return _known({**stretch._asdict(), "charges": charges})


def _stretch_from_json(record: Json) -> Stretch:
    charges = (Charge(**{**each, "usage": Usage(**each["usage"])}) for each in record["charges"])
    values: Json = {**record, "charges": tuple(charges)}
    return Stretch(**values)


def statement_to_json(statement: Statement) -> Json:
    return {
        **vars(statement),
        "stretches": [_stretch_to_json(each) for each in statement.stretches],
        "published": [price_to_json(each) for each in statement.published],
        "logged": [price_to_json(each) for each in statement.logged],
        "upstream": list(statement.upstream),
    }


def statement_from_json(record: Json) -> Statement:
    values: Json = {
        **record,
        "stretches": tuple(map(_stretch_from_json, record["stretches"])),
        "published": tuple(map(price_from_json, filter(None, record["published"]))),
        "logged": tuple(map(price_from_json, filter(None, record["logged"]))),
        "upstream": tuple(record["upstream"]),
    }
    return Statement(**values)


def session_cost_to_json(cost: SessionCost) -> Json:
    return {**cost._asdict(), "causes": list(cost.causes)}


def session_cost_from_json(record: Json) -> SessionCost:
    values: Json = {**record, "causes": tuple(record["causes"])}
    return SessionCost(**values)
