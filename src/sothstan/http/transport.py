"""One request over urllib, with a deadline, a size limit and no redirects."""

from __future__ import annotations

import http.client
import re
import urllib.request
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from urllib.error import URLError
from urllib.parse import unquote

from ..wire.faults import Fault
from .connections import PROXY_LOGIN, Connections, Incoming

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


def proxy_logins() -> list[str]:
    """Read by hand, since a mistyped address is the one that errors repeat."""
    secrets = []
    for address in urllib.request.getproxies().values():
        login = re.sub(r"^\s*(https?|socks\w*):?/+", "", address, flags=re.I).rpartition("@")[0]
        for form in (login, unquote(login)):
            secrets += [form, form.partition(":")[2]]
    return secrets


class ExactHeaders(dict[str, str]):
    """Sent in this order and spelling. Host, Content-Length and Accept-Encoding are added only
    where they are missing."""


class _Request(urllib.request.Request):
    def __init__(self, url: str, headers: Mapping[str, str], body: bytes) -> None:
        super().__init__(url, body or None, dict(headers))
        self._given = headers

    def header_items(self) -> list[tuple[str, str]]:
        """The headers as they are sent, a proxy's login included."""
        usual = [(name.title(), value) for name, value in super().header_items()]
        if not isinstance(self._given, ExactHeaders):
            return usual
        return [*self._given.items(), *(each for each in usual if each[0] == PROXY_LOGIN)]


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
    cause = error.reason if isinstance(error, URLError) else error
    if isinstance(error, http.client.IncompleteRead | zlib.error):
        return Fault("cut")
    if isinstance(cause, TimeoutError):
        return Fault("timeout", f"{seconds:.3g} s")
    # Our own URL has been checked, so a bad one is the proxy's, and its text may hold the login.
    if _BAD_PROXY.match(str(cause)) or isinstance(error, http.client.InvalidURL):
        return Fault("proxy")
    return Fault("connection", str(cause))


class Network:
    """The `Transport` that sends over sockets."""

    def __init__(self, use_proxy: bool) -> None:
        self._connections = Connections()
        # With no redirect or error handler, every status comes back as it is.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(self._connections)
        self._opener.add_handler(urllib.request.UnknownHandler())
        if use_proxy:
            self._opener.add_handler(urllib.request.ProxyHandler())

    def __call__(
        self, url: str, headers: Mapping[str, str], body: bytes, seconds: float
    ) -> Response:
        request = _Request(url, headers, body)
        try:
            response = self._opener.open(request, timeout=seconds)
        except _FAILURES as error:
            raise _fault(error, seconds) from None
        received = {name.lower(): value for name, value in response.headers.items()}
        return response.status, received, self._arriving(response, seconds)

    def _arriving(self, response: Incoming, seconds: float) -> Iterator[bytes]:
        whole = False
        try:
            yield from _chunks(response)
            whole = True
        except _FAILURES as error:
            fault = _fault(error, seconds)
            raise Fault("cut") if fault.kind == "connection" else fault from None
        finally:
            self._connections.release(response, whole)

    def close(self) -> None:
        """Close the connections that are being kept open."""
        self._connections.close()
