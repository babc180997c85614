"""Observations as JSON. Most of a file is observations, so they have a fast path of their own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import Any

from ..probes import BY_NAME
from ..types import Answer, Json, Observation, RequestId
from .schema import invalid

_NAMES = [field.name for field in fields(Observation)]
_DEFAULTS: list[Any] = [field.default for field in fields(Observation)]
_values_of = attrgetter(*_NAMES)
_ARRAYS = ("logprobs", "dropped", "clues")
_REPEATED = ("finish", "model", "gateway", "at")
"""Texts that many observations hold, and that are kept in memory once."""


def observation_to_json(observation: Observation) -> Json:
    """Fields at their defaults are left out. An answer is its words, joined by spaces."""
    values = zip(_NAMES, _values_of(observation), _DEFAULTS, strict=True)
    record = {
        name: value for name, value, default in values if value is not default and value != default
    }
    probe, key, peer = observation.id
    record["id"] = "/".join((probe, *key))
    if peer is not None:
        record["peer"] = peer
    if "answer" in record:
        record["answer"] = " ".join(record["answer"])
    if "noted" in record:
        record["noted"] = {name: list(words) for name, words in observation.noted}
    for name in _ARRAYS:
        if name in record:
            record[name] = list(record[name])
    return record


def answer_from_json(text: str) -> Answer:
    """A registry holds few different words, many times over."""
    return tuple(map(intern, text.split(" ")))


@lru_cache(maxsize=4096)
def _id_from_json(text: str, peer: int | None) -> RequestId | None:
    # Format 1 had no `peer`, and wrote it in place of the probe's name.
    if earlier := re.fullmatch(r"peer/([0-9]{1,2})/(.*)", text):
        text, peer = f"questions/{earlier[2]}", int(earlier[1])
    probe, _, key = text.partition("/")
    if probe not in BY_NAME or not re.fullmatch(BY_NAME[probe].records.keys, key):
        return None
    return RequestId(probe, tuple(key.split("/")), peer)


def observation_from_json(record: Json, name: object, kind: str) -> Observation:
    """`record` has passed the schema of this `kind` of file."""
    values = record.copy()
    values["id"] = _id_from_json(record["id"], record.get("peer"))
    if values["id"] is None:
        raise invalid(name, kind, f"observations: no probe sends a request {record['id']!r}")
    if "answer" in record:
        values["answer"] = answer_from_json(record["answer"])
    if "noted" in record:
        values["noted"] = tuple(sorted((n, tuple(words)) for n, words in record["noted"].items()))
    for field in _ARRAYS:
        if field in record:
            values[field] = tuple(record[field])
    for field in _REPEATED:
        if field in record:
            values[field] = intern(record[field])
    in_order: Iterator[Any] = map(values.get, _NAMES, _DEFAULTS)
    return Observation(*in_order)
