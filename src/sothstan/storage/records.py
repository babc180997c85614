"""Typed values as JSON and back, by their fields' annotations. The same in every kind of file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime, timezone
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from ..text import Text
from ..types import Json

Value = TypeVar("Value")
_Reader = Callable[[Any], Any]
_SCALARS = (str, int, float, bool, type(None))


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def text_to_json(text: Text) -> Json:
    return {"message": text.en, "message_zh": text.zh}


def text_from_json(record: Json) -> Text:
    return Text(record["message"], record["message_zh"])


def to_json(value: Any) -> Any:
    """A dataclass or a named tuple becomes an object, and any other sequence an array."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Text):
        return text_to_json(value)
    if is_dataclass(value):
        return fields_to_json(value, *(field.name for field in fields(value)))
    if hasattr(value, "_fields"):
        return fields_to_json(value, *value._fields)
    if isinstance(value, Mapping):
        return {name: to_json(each) for name, each in value.items()}
    return [to_json(each) for each in value] if isinstance(value, list | tuple) else value


def fields_to_json(value: object, *names: str) -> Json:
    return {name: to_json(getattr(value, name)) for name in names}


def _reader(kind: Any) -> _Reader | None:
    """`None` if JSON gives such a value as it is. A null in an array of records is dropped."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # `from_json` passes null through
        return _reader(arguments[0])
    if origin in (tuple, Sequence):
        item, holder = _reader(arguments[0]), tuple if origin is tuple else list
        return (lambda items: holder(map(item, filter(None, items)))) if item else holder
    if kind is Text:
        return text_from_json
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        return partial(from_json, kind)
    return kind if isinstance(kind, type(Enum)) else None


@cache
def _readers(kind: Any) -> dict[str, _Reader | None]:
    # `Figure` names itself, and is JSON already.
    hints = get_type_hints(kind, localns={"Figure": object})
    return {name: _reader(hint) for name, hint in hints.items()}


def from_json(kind: Callable[..., Value], record: Json, /, **given: object) -> Value:
    """From a `record` that has passed its schema, and the fields that are `given` in its place.
    What it lacks keeps its default, and what it has besides is ignored."""
    for name, read in _readers(kind).items():
        if name in record and name not in given:
            value = record[name]
            given[name] = read(value) if read and value is not None else value
    return kind(**given)
