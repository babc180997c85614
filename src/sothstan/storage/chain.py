"""Digests and hash chains over JSON.

Nothing is signed: whoever edits a record can hash it again. A chain proves integrity only
against a head that was published somewhere else.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable

from ..errors import FileError

_compact = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
).encode
_POINT_ZERO = re.compile(r"\.0(?![^,\]}])")


def plain(number: float) -> float:
    """Tools such as jq rewrite 1.0 as 1, which changes nothing."""
    return int(number) if number % 1 == 0 else number


def _canonical(value: object) -> str:
    """With every number `plain`. Only a text that may hold a whole float is parsed for it."""
    text = _compact(value)
    if "e+" in text or _POINT_ZERO.search(text):
        return _compact(json.loads(text, parse_float=lambda digits: plain(float(digits))))
    return text


def digest(value: object, previous: str = "") -> str:
    """SHA-256 of the previous link followed by the value as compact, sorted, ASCII JSON."""
    return hashlib.sha256((previous + _canonical(value)).encode()).hexdigest()


def head(records: Iterable[object]) -> str:
    link = ""
    for record in records:
        link = digest(record, link)
    return link


def broken(name: object) -> FileError:
    return FileError(
        f"{name}: the hash chain is broken. The file was changed after it was written.",
        f"{name}：哈希链已损坏，文件在写入后被改动过。",
    )
