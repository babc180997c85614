"""A sender turns a request into a reply. The budget, the pace and redaction stand outside it."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

from ..types import Ability, Reply
from ..wire.codec import Codec
from ..wire.faults import Fault
from ..wire.protocols import CODECS, read_reply, read_so_far
from ..wire.quirks import Fitted
from ..wire.streams import Stitcher, holds_a_token
from ..wire.urls import Endpoint
from . import clock
from .transport import Body, Response, Transport, read_body

USER_AGENT = "python/{}.{}".format(*sys.version_info)
"""True, and gives no test away. Cloudflare refuses urllib's own."""
_KEY_HEADERS = ("authorization", "x-api-key")


class Exchange(NamedTuple):
    """A failure is returned, so that no traceback chains to text that holds the key."""

    outcome: Reply | Fault
    status: int | None = None
    headers: Mapping[str, str] = {}
    first_token_at: float | None = None
    """By `clock.now`, if the reply was streamed."""


class Sender(Protocol):
    @property
    def lacks(self) -> Collection[Ability]:
        """What it cannot do. A probe that needs any of it is left out."""

    @property
    def added_prompt(self) -> int:
        """The tokens that it adds to every request."""

    def prepare(self, fitted: Fitted, cancelled: threading.Event) -> Callable[[float], Exchange]:
        """Do the slow work on this machine. What it returns sends, within so many seconds."""

    def disconnect(self) -> None:
        """Free what it holds. A later request takes it again."""


def read_response(fitted: Fitted, response: Response, join: Stitcher) -> Exchange:
    """Read a response as it arrives, and hang up on one that runs past the request's `longest`."""
    (status, headers, content), longest = response, fitted.request.longest
    codec = CODECS[fitted.shape.api]
    cut_off: list[Reply] = []
    first_token: list[float] = []

    def runs_away(body: bytes) -> bool:
        reply = read_so_far(codec, body, join)
        if reply and longest and len(reply.text) > longest:
            cut_off.append(replace(reply, finish="length", usage=reply.usage._replace(output=None)))
        return bool(cut_off)

    def timed(pieces: Iterator[bytes]) -> Iterator[bytes]:
        with closing(pieces) if isinstance(pieces, Generator) else nullcontext():
            for piece in pieces:
                if not first_token and holds_a_token(piece):
                    first_token.append(clock.now())
                yield piece

    arriving: Body = content
    if fitted.shape.stream and not isinstance(content, bytes):
        arriving = timed(iter(content))
    try:
        body = read_body(arriving, runs_away if longest and status == 200 else None)
        reply = cut_off[0] if cut_off else read_reply(codec, status, headers, body, join)
    except Fault as fault:
        return Exchange(fault, status, headers)
    return Exchange(reply, status, headers, next(iter(first_token), None))


@dataclass(eq=False)
class HttpSender:
    """Writes each request itself."""

    endpoint: Endpoint
    model: str
    key: str | None = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    transport: Transport
    lacks: Collection[Ability] = ()
    added_prompt: int = 0
    _join: Stitcher = field(default_factory=Stitcher)

    def _headers(self, codec: Codec, key: str | None) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "User-Agent": USER_AGENT,
            **self.endpoint.sign(codec.headers(key)),
            **self.headers,
        }

    @property
    def _key_is_placed(self) -> bool:
        """Whether the caller has chosen the key's header, as the buyer's own client would."""
        given = (value for name, value in self.headers.items() if name.lower() in _KEY_HEADERS)
        return any(self.key and self.key in value for value in given)

    def get(self, url: str, api: str, seconds: float) -> tuple[int, Mapping[str, str], bytes]:
        """A GET that is signed as this protocol's requests are. Raises `Fault`."""
        status, received, body = self.transport(
            url, self._headers(CODECS[api], self.key), b"", seconds
        )
        return status, received, read_body(body)

    def disconnect(self) -> None:
        """It holds nothing: the transport is closed by whoever made it."""

    def prepare(self, fitted: Fitted, cancelled: threading.Event) -> Callable[[float], Exchange]:
        return partial(self.send, fitted)

    def send(self, fitted: Fitted, seconds: float) -> Exchange:
        shape, codec = fitted.shape, CODECS[fitted.shape.api]
        url = self.endpoint.url(shape.api, codec.path(self.model, shape.stream))
        body = json.dumps(codec.encode(fitted.on_the_wire, self.model, shape)).encode()
        headers = self._headers(codec, None if self._key_is_placed else self.key)
        if codec.session_header and fitted.request.session:
            headers = {codec.session_header: fitted.request.session, **headers}
        try:
            response = self.transport(url, headers, body, seconds)
        except Fault as fault:
            return Exchange(fault)
        return read_response(fitted, response, self._join)
