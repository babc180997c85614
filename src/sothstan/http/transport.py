"""One request over urllib, with a deadline, a size limit and no redirects."""

from __future__ import annotations

import http.client
import io
import re
import socket
import ssl
import time
import urllib.request
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import cache, partial

from ..wire.faults import Fault

MAX_REPLY_BYTES = 4 * 2**20
_CHUNK = 2**16
_FAILURES = (OSError, http.client.HTTPException, ValueError, zlib.error)
_BAD_PROXY = re.compile(r"proxy URL|Tunnel connection failed: 407|unknown url type|no host given")

Body = bytes | Iterable[bytes]
"""Whole, or in pieces as it arrives."""
Response = tuple[int, Mapping[str, str], Body]
"""Status, headers with lower-case names, and body."""
Transport = Callable[[str, Mapping[str, str], bytes, float], Response]
"""Takes the URL, headers, body and seconds allowed. With no body it is a GET. Raises `Fault`."""


class _DeadlineReader(io.RawIOBase):
    """A socket's timeout is per read, so a trickle of headers or body would outlive it."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int | None:  # type: ignore[override]
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._sock.settimeout(left)
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


class _Handler(urllib.request.AbstractHTTPHandler):
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(request, http.client.HTTPConnection)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(request, partial(http.client.HTTPSConnection, context=_tls_context()))

    def _open(
        self, request: urllib.request.Request, base: Callable[..., http.client.HTTPConnection]
    ) -> http.client.HTTPResponse:
        deadline = time.monotonic() + (request.timeout or 0)

        def respond(
            sock: socket.socket, debuglevel: int = 0, method: str | None = None
        ) -> http.client.HTTPResponse:
            response = http.client.HTTPResponse(sock, debuglevel, method)
            response.fp.close()
            response.fp = io.BufferedReader(_DeadlineReader(sock, deadline))
            return response

        def connect(host: str, **settings: object) -> http.client.HTTPConnection:
            connection = base(host, **settings)
            vars(connection)["response_class"] = respond
            return connection

        return self.do_open(connect, request)


def _chunks(response: http.client.HTTPResponse) -> Iterator[bytes]:
    # We ask for no compression, but some gateways pass their upstream's on.
    packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS + 32)
    size = 0
    while chunk := response.read1(_CHUNK):
        size += len(chunk)
        _check_size(size)
        yield unpacker.decompress(chunk, MAX_REPLY_BYTES + 1) if packed else chunk
    if response.length:
        raise Fault("cut")


def _check_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        raise Fault("too_large", f"{MAX_REPLY_BYTES // 2**20} MiB")


def read_body(content: Body, enough: Callable[[bytes], bool] | None = None) -> bytes:
    """All of a body, or as much as is `enough`. Leaving early hangs up."""
    body = bytearray()
    looked_at = 0
    chunks = iter([content] if isinstance(content, bytes) else content)
    try:
        for chunk in chunks:
            body += chunk
            _check_size(len(body))
            # `enough` parses the whole body, so it is asked only after each 20% of growth.
            if enough and chunk is not content and len(body) > 1.2 * looked_at:
                looked_at = len(body)
                if enough(bytes(body)):
                    break
    finally:
        if isinstance(chunks, Generator):
            chunks.close()
    return bytes(body)


def _fault(error: Exception, seconds: float) -> Fault:
    cause = getattr(error, "reason", error)
    if isinstance(error, http.client.IncompleteRead | zlib.error):
        return Fault("cut")
    if isinstance(cause, TimeoutError):
        return Fault("timeout", f"{seconds:.3g} s")
    # Our own URL has been checked, so a bad one is the proxy's, and its text may hold the login.
    if _BAD_PROXY.match(str(cause)) or isinstance(error, http.client.InvalidURL):
        return Fault("proxy")
    return Fault("connection", str(cause))


def over_network(use_proxy: bool) -> Transport:
    # With no redirect or error handler, every status comes back as it is.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(_Handler())
    opener.add_handler(urllib.request.UnknownHandler())
    if use_proxy:
        opener.add_handler(urllib.request.ProxyHandler())

    def arriving(response: http.client.HTTPResponse, seconds: float) -> Iterator[bytes]:
        try:
            with response:
                yield from _chunks(response)
        except _FAILURES as error:
            fault = _fault(error, seconds)
            raise Fault("cut") if fault.kind == "connection" else fault from None

    def send(url: str, headers: Mapping[str, str], body: bytes, seconds: float) -> Response:
        request = urllib.request.Request(url, body or None, dict(headers))
        try:
            response = opener.open(request, timeout=seconds)
        except _FAILURES as error:
            raise _fault(error, seconds) from None
        received = {name.lower(): value for name, value in response.headers.items()}
        return response.status, received, arriving(response, seconds)

    return send
