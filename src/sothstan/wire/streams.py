"""Streamed replies: their server-sent events, and joining their pieces of text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from itertools import pairwise

from ..types import Json
from .fields import joined


def parse_events(body: bytes) -> list[Json]:
    """The JSON objects of a stream. Raises `ValueError` if one is cut short."""
    events: list[object] = []
    data: list[bytes] = []
    bare: list[bytes] = []

    def dispatch() -> None:
        payload = b"\n".join(data)
        data.clear()
        if payload.strip() not in (b"", b"[DONE]"):
            events.append(json.loads(payload.decode("utf-8", "replace")))

    # Bytes split only at CR and LF; text would also split at U+2028 inside a string.
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        if line.startswith(b"data:"):
            # Some gateways leave out the blank line between events.
            if data and data[-1].rstrip().endswith(b"}") and line[5:].lstrip()[:1] in b"{[":
                dispatch()
            data.append(line[5:])
        elif not line:
            dispatch()
        elif bare or line.startswith(b"{"):
            bare.append(line)  # Gemini ends a failing stream with plain JSON
    dispatch()
    data.extend(bare)
    dispatch()
    return [event for event in events if isinstance(event, dict)]


# The least characters that show a server repeating earlier text in its deltas. Shorter repeats
# are honest: "1", "1" is eleven, and "4", "42" may be 442.
_TELLING = 8
_WHOLE_AGAIN = 16
_UNSETTLED = " \n\ufffd"
"""What a repeating server may end one delta with and leave out of the next."""


def _loops(text: str) -> bool:
    """A model that is stuck says one thing again and again, and its deltas look alike."""
    return len(set(text.split())) < 3 and len(set(text)) < _TELLING


class Stitcher:
    """Joins deltas, also those of a server that repeats all the text so far in each.

    Keep one for each endpoint: what its long replies showed decides how its short ones are read.
    """

    def __init__(self) -> None:
        self._repeats = False

    def __call__(self, deltas: Iterable[object]) -> str:
        pieces = [delta for delta in deltas if isinstance(delta, str) and delta]
        if len(pieces) > 1 and all(
            later.startswith(earlier.rstrip(_UNSETTLED) or earlier)
            for earlier, later in pairwise(pieces)
        ):
            last = pieces[-1]
            grew = len(last) >= _TELLING and not "".join(pieces).startswith(last)
            self._repeats |= grew and len(pieces[-2].strip()) >= _TELLING // 2
            if grew or self._repeats:
                return joined([last])
        text = ""
        for piece in pieces:
            again = len(text) >= _WHOLE_AGAIN and piece.startswith(text) and not _loops(text)
            text = piece if again else text + piece
        return joined([text])


_TOKEN = re.compile(
    rb'"(content|text|delta|thinking|reasoning|reasoning_content|partial_json|arguments)": ?"[^"]'
)


def holds_a_token(piece: bytes) -> bool:
    """Whether a piece of a stream, in any protocol, carries something that the model wrote."""
    return bool(_TOKEN.search(piece))
