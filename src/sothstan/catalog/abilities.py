"""What each public model takes and can do. `tools/gen_abilities.py` writes the table."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from .names import find_name, read_name


class Abilities(NamedTuple):
    images: bool = False
    pdfs: bool = False
    thinking: bool = False
    efforts: tuple[str, ...] = ()
    """Of a GPT that reasons: those from `low` up that it takes, lowest first."""


@cache
def _table() -> dict[str, str]:
    document = json.loads(files("sothstan.catalog").joinpath("abilities.json").read_bytes())
    return dict(document["models"])


@cache
def abilities_of(model: str) -> Abilities:
    """A model newer than the table has its predecessor's. An unknown one has none."""
    table, name = _table(), read_name(model)
    earlier = (each for each in table if name.succeeds(read_name(each)))
    known = find_name(model, table) or max(earlier, key=lambda e: read_name(e).version, default="")
    words = table.get(known, "").split()
    flags = "images", "pdfs", "thinking"
    images, pdfs, thinking = (flag in words for flag in flags)
    efforts = tuple(word for word in words if word not in flags)
    return Abilities(images, pdfs, thinking or name.effort == "thinking", efforts)
