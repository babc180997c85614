"""Observations and messages as JSON, the same in every kind of file."""

from __future__ import annotations

import re
import sys
from dataclasses import fields
from datetime import datetime, timezone
from functools import lru_cache
from operator import attrgetter

from ..probes import BY_NAME
from ..text import Text
from ..types import Answer, Json, Observation, RequestId
from .schema import invalid

_DEFAULTS = {field.name: field.default for field in fields(Observation)}
_values_of = attrgetter(*_DEFAULTS)
_REPEATED = ("finish", "model", "gateway", "at")
"""Texts that many observations hold, and that are kept once."""


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def observation_to_json(observation: Observation) -> Json:
    """Fields at their defaults are left out. An answer is its words, joined by spaces."""
    record = {
        name: list(value) if isinstance(value, tuple) else value
        for (name, default), value in zip(_DEFAULTS.items(), _values_of(observation), strict=True)
        if value != default
    }
    probe, key, peer = observation.id
    record["id"] = "/".join((probe, *key))
    if peer is not None:
        record["peer"] = peer
    if observation.answer:
        record["answer"] = " ".join(observation.answer)
    if observation.noted:
        record["noted"] = {name: list(words) for name, words in observation.noted}
    return record


def answer_from_json(text: str) -> Answer:
    """A registry holds few different words, many times over."""
    return tuple(map(sys.intern, text.split(" ")))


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
    values: Json = {k: tuple(v) if isinstance(v, list) else v for k, v in record.items()}
    values["id"] = _id_from_json(record["id"], values.pop("peer", None))
    if values["id"] is None:
        raise invalid(name, kind, f"observations: no probe sends a request {record['id']!r}")
    if "answer" in record:
        values["answer"] = answer_from_json(record["answer"])
    values["noted"] = tuple(
        sorted((n, tuple(words)) for n, words in record.get("noted", {}).items())
    )
    for field in _REPEATED:
        if values.get(field):
            values[field] = sys.intern(values[field])
    return Observation(**values)


def text_to_json(text: Text) -> Json:
    return {"message": text.en, "message_zh": text.zh}


def text_from_json(record: Json) -> Text:
    return Text(record["message"], record["message_zh"])
