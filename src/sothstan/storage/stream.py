"""Reading a JSON object whose one long list would not fit in memory."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from ..types import Json
from . import files

_Taker = Callable[[Any, str], object]
_CHUNK = 2**20
_MARGIN = 16
"""A value or a fault this near the end of what was read may be only a cut number or escape."""
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(object_pairs_hook=files.without_repeats)


class _TooLong(Exception):
    pass


class _Scanner:
    """Walks the punctuation of the outer levels. Each value in them is left to `json`."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._dropped = 0

    @property
    def position(self) -> int:
        return self._dropped + self._at

    def _read(self, size: int) -> bool:
        more = self._file.read(size)
        self._text, self._dropped, self._at = self._text[self._at :] + more, self.position, 0
        return bool(more)

    def _fault(self, problem: str) -> ValueError:
        return ValueError(f"{problem} at character {self.position}")

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read(_CHUNK):
                return self._text[self._at : self._at + 1]

    def take(self, *expected: str) -> str:
        if (mark := self.peek()) not in expected:
            raise self._fault(f"Expecting {' or '.join(each or 'the end' for each in expected)}")
        self._at += len(mark)
        return mark

    def value(self, limit: int) -> tuple[Any, str]:
        """The next value, and its text."""
        self.peek()
        more = True
        while True:
            have, settled = len(self._text) - self._at, len(self._text) - _MARGIN
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not more or (error.pos < settled and not error.msg.startswith("Unterminated")):
                    self._at = error.pos
                    raise self._fault(error.msg.removesuffix(" at")) from None
            else:
                if end - self._at > limit:
                    raise _TooLong
                if end < settled or not more:
                    start, self._at = self._at, end
                    return value, self._text[start:end]
            if have > limit + _MARGIN:
                raise _TooLong
            more = self._read(max(_CHUNK, min(3 * have, limit - have + _CHUNK)))

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Yields before each member, which the caller then reads."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(",", closing) == ",":
            yield


def _object(scanner: _Scanner, long: str, each: _Taker, limit: int) -> Json:
    pairs: list[tuple[str, Any]] = []
    left = limit
    for _ in scanner.members("{", "}"):
        start = scanner.position
        key, _ = scanner.value(left)
        if not isinstance(key, str):
            raise ValueError("a key is not a string")
        scanner.take(":")
        if key == long and scanner.peek() == "[":
            pairs.append((key, [each(*scanner.value(limit)) for _ in scanner.members("[", "]")]))
        else:
            pairs.append((key, scanner.value(left)[0]))
            left -= scanner.position - start
    scanner.take("")
    return files.without_repeats(pairs)


def read_object(path: files.PathLike, long: str, each: _Taker, limit: int, file_limit: int) -> Json:
    """The object in a file. In its list `long`, each item gives way to what `each` makes of it
    and its text. An item may have `limit` characters, and so may all other members together."""
    with files.reporting(path), open(path, "rb") as raw:
        if os.fstat(raw.fileno()).st_size > file_limit:
            raise files.too_large(path, file_limit)
        try:
            with io.TextIOWrapper(raw, files.encoding_of(raw.peek(3)), newline="") as text:
                return _object(_Scanner(text), long, each, limit)
        except _TooLong:
            raise files.too_large(path, limit) from None
        except (ValueError, RecursionError) as error:
            raise files.not_json(path, error) from None
