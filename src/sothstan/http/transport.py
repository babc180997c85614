"""One POST over urllib, with a deadline, a size limit and no redirects."""

from __future__ import annotations

import http.client
import io
import socket
import ssl
import time
import urllib.request
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ..wire.faults import Fault

MAX_REPLY_BYTES = 4 * 2**20

Response = tuple[int, Mapping[str, str], bytes]
"""Status, headers with lower-case names, and body."""
Transport = Callable[[str, Mapping[str, str], bytes, float], Response]
"""Takes the URL, headers, body and seconds allowed. Raises `Fault`."""


class _DeadlineReader(io.RawIOBase):
    """A socket's timeout is per read, so a trickle of headers or body would outlive it."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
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
        return self._open(request, http.client.HTTPSConnection, context=_tls_context())

    def _open(self, request: Any, base: Any, **options: Any) -> http.client.HTTPResponse:
        deadline = time.monotonic() + request.timeout

        def respond(sock: socket.socket, *args: Any, **kwargs: Any) -> http.client.HTTPResponse:
            response = http.client.HTTPResponse(sock, *args, **kwargs)
            response.fp.close()
            response.fp = io.BufferedReader(_DeadlineReader(sock, deadline))
            return response

        def connect(*args: Any, **kwargs: Any) -> Any:
            connection = base(*args, **kwargs)
            connection.response_class = respond
            return connection

        return self.do_open(connect, request, **options)


def _read_body(response: http.client.HTTPResponse) -> bytes:
    body = response.read(MAX_REPLY_BYTES + 1)
    if len(body) <= MAX_REPLY_BYTES:
        if response.length:
            raise Fault("cut")
        # We ask for no compression, but some gateways pass their upstream's on.
        if response.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate"):
            body = zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(body, MAX_REPLY_BYTES + 1)
    if len(body) > MAX_REPLY_BYTES:
        raise Fault("too_large", f"{MAX_REPLY_BYTES // 2**20} MiB")
    return body


def over_network(use_proxy: bool) -> Transport:
    # With no redirect or error handler, every status comes back as it is.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(_Handler())
    opener.add_handler(urllib.request.UnknownHandler())
    if use_proxy:
        opener.add_handler(urllib.request.ProxyHandler())

    def post(url: str, headers: Mapping[str, str], body: bytes, seconds: float) -> Response:
        request = urllib.request.Request(url, body, dict(headers), method="POST")
        try:
            with opener.open(request, timeout=seconds) as response:
                received = {name.lower(): value for name, value in response.headers.items()}
                return response.status, received, _read_body(response)
        except (http.client.IncompleteRead, zlib.error):
            raise Fault("cut") from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise Fault("timeout", f"{seconds:.3g} s") from None
            raise Fault("connection", str(cause)) from None

    return post
