"""Hiding secrets in a server's text, however the server has encoded them."""

from __future__ import annotations

import base64
import html
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence

from ..text import printable

REDACTED = "[redacted]"
PIECE = 12
"""A server may echo only part of a key, so any run of this many of its characters is hidden."""
_SHORTEST = 4
_SHORTEST_IN_ANSWERS = 8
"""Local servers take keys such as "none", which a model may also say."""
_LONGEST_MESSAGE = 50_000
_RUNS = re.compile(rb"(\x00+)|\x01+")
# Of URLs (once or more), of JSON and most languages' strings, and of HTML.
_ESCAPE = re.compile(
    r"(?:%(?:25){0,3}|\\{1,4}(?:u00|x))(?P<hex>[0-9a-f]{2})|\\{1,4}(?P<itself>[^\w\s])"
    r"|&#?[0-9a-z]{2,6};"
)


def _folded(text: str) -> str:
    """ASCII-only lowering keeps every index in step with the text."""
    return text.encode("ascii", "replace").lower().decode()


def _forms(secret: str) -> Iterator[str]:
    raw = secret.encode("utf-8", "replace")
    yield from (secret, raw.decode("latin-1"), raw.hex())
    # Base64 depends on what came before. These are the characters that the secret alone decides.
    for before in range(3):
        own = slice((8 * before + 5) // 6, 8 * (before + len(raw)) // 6)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(before) + raw).decode()[own]


def _unescaped(text: str) -> tuple[str, Sequence[int]]:
    """The text with its escapes undone, and where each of its characters began."""
    parts: list[str] = []
    starts = array("L")
    done = 0
    for escape in _ESCAPE.finditer(text):
        meant = chr(int(escape["hex"], 16)) if escape["hex"] else escape["itself"]
        parts += [text[done : escape.start()], (meant or html.unescape(escape[0]) or "?")[0]]
        starts.extend(range(done, escape.start() + 1))
        done = escape.end()
    starts.extend(range(done, len(text) + 1))
    return _folded("".join(parts) + text[done:]), starts


class _Pieces:
    """Finds any of several hundred short strings in a text that seldom holds one."""

    def __init__(self, pieces: set[str]) -> None:
        self._pieces = pieces
        # Any piece in a text covers one of the text's samples, so those are looked up first.
        shortest = min(map(len, pieces), default=PIECE)
        self._width = width = (shortest + 1) // 2
        self._step = shortest - width + 1
        self._samples = {piece[at : at + width] for piece in pieces for at in range(self._step)}

    def places_in(self, text: str) -> Iterator[tuple[int, int]]:
        samples = [text[at : at + self._width] for at in range(0, len(text), self._step)]
        if self._samples.isdisjoint(samples):
            return
        for piece in self._pieces:
            at = text.find(piece)
            while at >= 0:
                yield at, at + len(piece)
                at = text.find(piece, at + len(piece))


class Redactor:
    def __init__(self, secrets: Iterable[str | None], names: Iterable[str] = ()) -> None:
        """What is part of the `names` is no secret, and stays whole."""
        whole = {part for secret in secrets if secret for part in self._parts(secret)}
        self._names = _folded("\n".join(names))
        self._in_messages = self._pieces(s for s in whole if len(s) >= _SHORTEST)
        self._in_answers = self._pieces(
            s for s in whole if len(s) >= (PIECE if s.isalpha() else _SHORTEST_IN_ANSWERS)
        )

    @staticmethod
    def _parts(secret: str) -> list[str]:
        """A header may give a scheme before its secret, or several cookies."""
        secret = re.sub(r"^(bearer|basic|token) +", "", secret, flags=re.IGNORECASE)
        return [secret, *re.findall(r"=([^;=\s]+)", secret)]

    def _pieces(self, secrets: Iterable[str]) -> _Pieces:
        forms = {_folded(form) for secret in secrets for form in _forms(secret)}
        pieces = (f[at : at + PIECE] for f in forms for at in range(max(1, len(f) - PIECE + 1)))
        return _Pieces({piece for piece in pieces if piece not in self._names})

    @staticmethod
    def _hide(text: str, pieces: _Pieces) -> str:
        folded = _folded(text)
        places = list(pieces.places_in(folded))
        if _ESCAPE.search(folded):
            plain, starts = _unescaped(folded)
            places += [(starts[start], starts[end]) for start, end in pieces.places_in(plain)]
        if not places:
            return text
        hidden = bytearray(len(text))
        for start, end in places:
            hidden[start:end] = b"\1" * (end - start)
        runs = _RUNS.finditer(hidden)
        return "".join(text[run.start() : run.end()] if run[1] else REDACTED for run in runs)

    def message(self, text: str, limit: int = 1000) -> str:
        """Made printable first, since dropping invisible marks could join a key up again."""
        spaced = " ".join(printable(text).split())
        return printable(self._hide(spaced[:_LONGEST_MESSAGE], self._in_messages), limit)

    def answer(self, text: str) -> str:
        return text if len(text) < _SHORTEST_IN_ANSWERS else self._hide(text, self._in_answers)
