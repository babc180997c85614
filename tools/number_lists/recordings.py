"""Reading files of recorded lists, as `record_lists.py` writes them."""

from __future__ import annotations

import datetime
import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sothstan.identity.references.features import HIGHEST, SHORTEST

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_HEAVY = {"high", "xhigh", "max"}


class DataError(Exception):
    """The recordings cannot be used. The message says why."""


@dataclass(frozen=True)
class Model:
    family: str
    channels: frozenset[str]
    days: frozenset[str]


@dataclass(frozen=True, eq=False)
class Recorded:
    model: str
    recording: int
    efforts: frozenset[str]
    """Those that its recording was asked at. Empty if none was sent."""
    condition: int | None
    """Lists of one condition had one wording and context."""
    numbers: tuple[int, ...]
    thinking_tokens: int | None = None

    @property
    def heavy(self) -> bool:
        return bool(self.efforts) and self.efforts <= _HEAVY


@dataclass(frozen=True)
class Recordings:
    models: dict[str, Model]
    lists: list[Recorded]


def _model(entry: dict, earlier: Model | None) -> Model:
    dates = (entry["first_recorded"], entry.get("last_recorded") or entry["first_recorded"])
    days = frozenset(datetime.date.fromisoformat(date[:10]).isoformat() for date in dates)
    model = Model(entry.get("family") or "", frozenset(entry.get("channels", ())), days)
    if earlier is None:
        return model
    return Model(
        earlier.family or model.family, earlier.channels | model.channels, earlier.days | days
    )


def _recorded(entry: dict, models: dict[str, Model], screened: bool) -> Recorded:
    name, numbers = entry["model"], tuple(entry["numbers"])
    if name not in models:
        raise ValueError(f"{name!r} has lists, but is not among the models")
    sound = all(type(n) is int and (1 <= n <= HIGHEST or not screened) for n in numbers)
    if len(numbers) < SHORTEST or not sound:
        raise ValueError(f"a list of {name!r} is not {SHORTEST} or more of 1 to {HIGHEST}")
    efforts = frozenset(EFFORTS).intersection((entry.get("effort") or "").split("/"))
    condition = None if entry.get("condition") is None else int(entry["condition"])
    thinking = None if entry.get("thinking_tokens") is None else int(entry["thinking_tokens"])
    return Recorded(name, int(entry.get("recording", 1)), efforts, condition, numbers, thinking)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise DataError(f"{path} holds no recordings: {error} is missing.") from None
    except (OSError, EOFError, zlib.error, ValueError, TypeError, AttributeError) as error:
        raise DataError(f"Cannot read recordings from {path}: {error}.") from None


def read_document(path: Path) -> dict:
    with _blaming(path):
        data = path.read_bytes()
        return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)


def recordings_from(documents: Iterable[tuple[Path, dict]], screened: bool = True) -> Recordings:
    """All the documents as one. A list that stands twice counts once. Lists that are only to be
    served, and not fitted, need not be `screened` for their range."""
    models: dict[str, Model] = {}
    lists: dict[tuple[int, ...], Recorded] = {}
    for path, document in documents:
        with _blaming(path):
            for name, entry in document["models"].items():
                models[name] = _model(entry, models.get(name))
            for entry in document["lists"]:
                each = _recorded(entry, models, screened)
                lists.setdefault(each.numbers, each)
    return Recordings(models, list(lists.values()))


def read_recordings(paths: Iterable[Path], screened: bool = True) -> Recordings:
    return recordings_from(((path, read_document(path)) for path in paths), screened)
