"""Validation against the shipped schemas, which use only the draft-07 keywords read here."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import chain, filterfalse
from pkgutil import get_data
from typing import Any

from ..errors import FileError
from ..types import SCHEMA_VERSION, Json

_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


class _Invalid(Exception):
    def __init__(self, problem: str, value: object) -> None:
        self.problem, self.value = problem, value
        self.path: list[str] = []

    def within(self, places: Iterable[tuple[object, object, object]]) -> _Invalid:
        """Go one level up. `places` gives each container, a key of it, and the value there."""
        self.value, key = next((owner, key) for owner, key, value in places if value is self.value)
        self.path.insert(0, str(key)[:40])
        return self


@cache
def load_schema(kind: str) -> Json:
    schema: Json = json.loads(get_data("sothstan", f"schemas/{kind}.json") or b"")
    return schema


@cache
def _definition(reference: str) -> Json:
    file, _, name = reference.partition(".json#/definitions/")
    rules: Json = load_schema(file)["definitions"][name]
    return rules


def _check_range(
    values: list[Any], size: Callable[[Any], float] | None, rules: Json, least: str, most: str
) -> None:
    if least in rules and min(map(size, values) if size else values) < rules[least]:
        raise _Invalid(f"out of range ({least} {rules[least]})", min(values, key=size))
    if most in rules and max(map(size, values) if size else values) > rules[most]:
        raise _Invalid(f"out of range ({most} {rules[most]})", max(values, key=size))


def _check_texts(texts: list[str], rules: Json) -> None:
    _check_range(texts, len, rules, "minLength", "maxLength")
    if "pattern" in rules:
        for text in filterfalse(re.compile(rules["pattern"]).fullmatch, set(texts)):
            raise _Invalid("not in the expected form", text)


def _check_numbers(numbers: list[float], rules: Json) -> None:
    if isinstance(numbers[0], float):
        for number in filterfalse(math.isfinite, numbers):
            raise _Invalid("not a finite number", number)
    _check_range(numbers, None, rules, "minimum", "maximum")


def _check_arrays(arrays: list[list[object]], rules: Json) -> None:
    _check_range(arrays, len, rules, "minItems", "maxItems")
    try:
        _check(list(chain.from_iterable(arrays)), rules.get("items", {}))
    except _Invalid as fault:
        raise fault.within((each, *item) for each in arrays for item in enumerate(each)) from None


def _check_objects(objects: list[Json], rules: Json) -> None:
    known, others = rules.get("properties", {}), rules.get("additionalProperties", {})
    by_keys: dict[tuple[str, ...], list[Json]] = {}
    for each in objects:
        by_keys.setdefault(tuple(each), []).append(each)
    columns: dict[str | None, list[object]] = {}
    for keys, alike in by_keys.items():
        for name in filterfalse(keys.__contains__, rules.get("required", ())):
            raise _Invalid(f"missing {name!r}", alike[0])
        for name, column in zip(keys, zip(*map(dict.values, alike), strict=True), strict=True):
            if others is False and name not in known:
                raise _Invalid(f"unknown field {name[:40]!r}", alike[0])
            columns.setdefault(name if name in known else None, []).extend(column)
    for field, values in columns.items():
        try:
            _check(values, known.get(field, others))
        except _Invalid as fault:
            places = ((each, *item) for each in objects for item in each.items())
            raise fault.within(p for p in places if field in (None, p[1])) from None


_CHECKS: dict[type, Callable[[Any, Json], None]] = {
    str: _check_texts,
    int: _check_numbers,
    float: _check_numbers,
    list: _check_arrays,
    dict: _check_objects,
}


def _check(values: list[Any], rules: Json) -> None:
    """All the values at one place of a schema together, so that built-ins do the looping."""
    rules = _definition(rules["$ref"]) if "$ref" in rules else rules
    wanted, kinds = rules.get("type"), dict.fromkeys(map(type, values))
    for kind in kinds:
        own = values if len(kinds) == 1 else [each for each in values if type(each) is kind]
        if wanted and _TYPES[kind] not in wanted and not (kind is int and "number" in wanted):
            raise _Invalid(f"expected {wanted}", own[0])
        if "enum" in rules:
            for value in filterfalse(rules["enum"].__contains__, own):
                raise _Invalid(f"expected one of {rules['enum']}", value)
        elif kind in _CHECKS:
            _CHECKS[kind](own, rules)


def invalid(name: object, kind: str, problem: str) -> FileError:
    return FileError(
        f"{name} is not a valid {kind}: {problem}.", f"{name} 不是有效的 {kind} 文件：{problem}。"
    )


def validate_all(documents: Mapping[str, Any], kind: str) -> list[Json]:
    """Return the documents, or raise `FileError` with the name of a faulty one and its fault."""
    for name, document in documents.items():
        version = document.get("schema_version") if isinstance(document, dict) else None
        if isinstance(version, int) and version > SCHEMA_VERSION:
            raise FileError(
                f"{name} has format version {version}, newer than this program's "
                f"{SCHEMA_VERSION}. Update sothstan.",
                f"{name} 的格式版本是 {version}，比本程序的 {SCHEMA_VERSION} 新。请升级 sothstan。",
            )
    try:
        _check(list(documents.values()), load_schema(kind))
    except _Invalid as fault:
        name = next(name for name, document in documents.items() if document is fault.value)
        place = "/".join(fault.path) or "top level"
        raise invalid(name, kind, f"{place}: {fault.problem}") from None
    except RecursionError:
        raise invalid(next(iter(documents)), kind, "nested too deeply") from None
    return list(documents.values())


def validate(document: Any, kind: str, name: object) -> Json:
    return validate_all({str(name): document}, kind)[0]
