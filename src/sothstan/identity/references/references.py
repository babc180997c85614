"""References: what was fitted from trusted recordings of models' number lists.

`tools/renew_references.py` writes the built-in file, and `tools/gen_demo_references.py` the mock's.
Each holds its source's credit and licence, and meets `schemas/references.json`.
"""

from __future__ import annotations

import base64
import datetime
import hashlib
import json
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from ...catalog.names import find_name
from ...types import Json, Threshold
from ..standing import ReferencesUsed, ReferenceUsed
from . import features
from .scores import WHOLE, Linear, Pattern, Scorer, Scores, score

REPLAYED = Threshold(
    "list_replayed", 2, "Marked passages of published recordings that make a list a copy of one"
)
_FINGERPRINTS = {1: "e579a62d512aeb65"}
"""The tools of 0.2.0 wrote a number in place of their features' fingerprint."""
_PASSAGE = 10
_STARTS = (45, 70, 95, 120, 165, 205)


def _mark(passage: Sequence[int]) -> int:
    digest = hashlib.blake2s(repr(tuple(passage)).encode(), digest_size=4).digest()
    return int.from_bytes(digest, "little")


def marks_of(numbers: Sequence[int]) -> set[int]:
    """Models repeat their openings honestly, so only passages from deep inside a list count."""
    passages = (numbers[start : start + _PASSAGE] for start in _STARTS)
    return {_mark(passage) for passage in passages if len(set(passage)) == _PASSAGE}


def is_replay(numbers: Sequence[int], marks: Collection[int]) -> bool:
    """Marked passages count anywhere in the list. A single one may be chance."""
    passages = (numbers[start : start + _PASSAGE] for start in range(len(numbers) - _PASSAGE + 1))
    return len({mark for mark in map(_mark, passages) if mark in marks}) >= REPLAYED


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    family: str
    line: str
    """Dated versions of one model share a line, and count as each other."""
    first_recorded: str
    last_recorded: str
    """ISO 8601 dates."""
    channels: tuple[str, ...]
    lists: int
    effort: str | None
    """The effort to ask at. `None` sends none."""
    heavy: bool
    """Whether the model was also recorded with heavy thinking."""
    aliases: tuple[str, ...]
    """Other models whose lists are filed under this name."""
    twins: tuple[str, ...]
    """The models that lists cannot tell from this one, its aliases among them."""
    successors: tuple[str, ...]
    """Later versions of the same tier, at which a vendor may point this name."""
    fit_spread: float
    """How much the fit of its own lists varies, as a multiple of the usual model's. At least 1."""

    @property
    def used(self) -> ReferenceUsed:
        return ReferenceUsed(self.name, self.first_recorded, self.last_recorded, self.effort)


@dataclass(frozen=True, eq=False)
class References:
    models: tuple[Reference, ...]
    source: str
    """Who made the recordings."""
    licence: str
    digest: str
    whole: Scorer
    short: Scorer
    marks: frozenset[int]
    """Short hashes of passages of the recorded lists."""

    @cached_property
    def _by_name(self) -> dict[str, Reference]:
        aliases = {alias: model for model in self.models for alias in model.aliases}
        return aliases | {model.name: model for model in self.models}

    def get(self, name: str) -> Reference | None:
        """The reference under exactly this name or alias."""
        return self._by_name.get(name)

    def find(self, spelling: str) -> tuple[str, Reference] | None:
        """The model's name as the references spell it, and the reference that holds its lists."""
        name = find_name(spelling, self._by_name)
        return None if name is None else (name, self._by_name[name])

    @cached_property
    def used(self) -> ReferencesUsed:
        first = min(model.first_recorded for model in self.models)
        last = max(model.last_recorded for model in self.models)
        return ReferencesUsed(self.digest, self.source, len(self.models), first, last)

    def score(self, numbers: tuple[int, ...]) -> Scores:
        return score(self.whole if len(numbers) >= WHOLE else self.short, numbers)

    def replayed(self, numbers: Sequence[int]) -> bool:
        """Whether the list copies one of the recorded lists, which anyone may have."""
        return is_replay(numbers, self.marks)


def _reference(model: Json) -> Reference:
    return Reference(
        name=model["name"],
        family=model["family"],
        line=model["line"],
        first_recorded=datetime.date.fromisoformat(model["first_recorded"]).isoformat(),
        last_recorded=datetime.date.fromisoformat(model["last_recorded"]).isoformat(),
        channels=tuple(model["channels"]),
        lists=model["count"],
        effort=model["effort"],
        heavy=model["heavy"],
        aliases=tuple(model["aliases"]),
        twins=tuple(model["twins"]),
        successors=tuple(model["successors"]),
        fit_spread=model["wobble"],
    )


def _scorer(document: Json, names: list[str]) -> Scorer:
    if {each["model"] for each in document["patterns"]} != set(names):
        raise ValueError("the patterns are not those of the models")
    patterns = tuple(
        Pattern(
            names.index(each["model"]),
            Linear(*each["signal"]),
            each["bar"],
            tuple(each["contrast"]),
            each["strength"],
            each["level"],
        )
        for each in document["patterns"]
    )
    weights = base64.b64decode(document["weights"], validate=True)
    if len(weights) != 2 * features.COUNT * (len(patterns) + 1) or any(
        len(pattern.contrast) != len(patterns) for pattern in patterns
    ):
        raise ValueError("the weights are not those of the patterns")
    return Scorer(patterns, Linear(*document["chance"]), weights)


def unpack(document: Json) -> References:
    """Takes a document that meets the schema. Raises `ValueError` if its parts disagree."""
    if _FINGERPRINTS.get(document["features"], document["features"]) != features.fingerprint():
        raise ValueError("it was fitted with the features of another version of sothstan")
    models = tuple(map(_reference, document["models"]))
    names = [model.name for model in models]
    every = [*names, *(alias for model in models for alias in model.aliases)]
    if len(set(every)) < len(every):
        raise ValueError("a model is named twice")
    marks = base64.b64decode(document["marks"], validate=True)
    # Of the content, so that line ends and indents do not change it.
    content = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return References(
        models,
        document["source"],
        document["licence"],
        hashlib.sha256(content.encode()).hexdigest(),
        _scorer(document["whole"], names),
        _scorer(document["short"], names),
        frozenset(struct.unpack_from(f"<{len(marks) // 4}I", marks)),
    )


@cache
def _shipped(name: str) -> References:
    return unpack(json.loads((files("sothstan") / "catalog" / name).read_bytes()))


def built_in() -> References:
    return _shipped("references.json")


def demo() -> References:
    """Those of the mock's models."""
    return _shipped("demo_references.json")


def shipped_for(model: str) -> References:
    """The mock's references stand only for the mock's own names."""
    return demo() if demo().find(model) else built_in()
