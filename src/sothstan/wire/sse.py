"""Server-sent events (WHATWG HTML, section 9.2), from a body that has been read in full."""

from __future__ import annotations

import json

from ..types import Json


def parse(body: bytes) -> list[Json]:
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
