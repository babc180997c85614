"""A urllib handler that keeps connections open. urllib's own close theirs after each reply."""

from __future__ import annotations

import http.client
import io
import socket
import ssl
import threading
import time
import urllib.request
import weakref
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple
from urllib.parse import urlsplit

_LONGEST_IDLE = 30.0
"""Seconds. A router may forget an older connection without telling either end."""
_STALE_WITHIN = 2.0
"""Seconds. A connection that the server had already closed fails within a round trip. A later
failure may follow paid work, so the caller must see it."""
_JUST_USED = 0.5
"""Seconds. A connection that has been idle no longer is taken to be open, which saves asking."""
_LATE_BY = 0.01
"""The share of its time by which a read may outlast its deadline. Setting a socket's timeout is a
system call, and in an audit each of those costs a switch between threads."""
_HUNG_UP = (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)
PROXY_LOGIN = "Proxy-Authorization"


class _Route(NamedTuple):
    tls: bool
    host: str
    """The proxy, if there is one."""
    tunnel_to: str | None


class _Idle(NamedTuple):
    route: _Route
    connection: http.client.HTTPConnection
    since: float


class _DeadlineReader(io.RawIOBase):
    """A socket's timeout is per read, so a trickle of headers or body would outlive it."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock = sock
        self._file = sock.makefile("rb", buffering=0)
        self._deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int | None:  # type: ignore[override]
        _time_out_at(self._deadline, self._sock)
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


class Incoming(http.client.HTTPResponse):
    """A response that must have arrived by a deadline."""

    connection: http.client.HTTPConnection
    route: _Route
    generation: int

    def __init__(
        self, deadline: float, sock: socket.socket, debuglevel: int = 0, method: str | None = None
    ) -> None:
        super().__init__(sock, debuglevel, method)
        self.fp.close()
        self.fp = io.BufferedReader(_DeadlineReader(sock, deadline))


def _left_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _time_out_at(deadline: float, sock: socket.socket) -> None:
    left = _left_until(deadline)
    if not left <= (sock.gettimeout() or 0) <= left * (1 + _LATE_BY):
        sock.settimeout(left * (1 + _LATE_BY / 2))


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def _is_alive(idle: _Idle) -> bool:
    """An open connection has nothing to read between replies, and a closed one has its end."""
    seconds = time.monotonic() - idle.since
    if seconds >= _LONGEST_IDLE:
        return False
    if seconds < _JUST_USED:
        return True
    with suppress(OSError):
        idle.connection.sock.setblocking(False)
        try:
            idle.connection.sock.recv(1)
        except (BlockingIOError, ssl.SSLWantReadError):
            return True
    return False


def _close_all(idle: list[_Idle]) -> None:
    while idle:
        idle.pop().connection.close()


def _connect(route: _Route, proxy_login: str | None) -> http.client.HTTPConnection:
    if not route.tls:
        return http.client.HTTPConnection(route.host)
    connection = http.client.HTTPSConnection(route.host, context=_tls_context())
    if route.tunnel_to:
        login = {PROXY_LOGIN: proxy_login} if proxy_login else {}
        connection.set_tunnel(route.tunnel_to, headers=login)
    return connection


class Connections(urllib.request.AbstractHTTPHandler):
    """Safe to share between threads. It holds no more connections than were in use at once."""

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[_Idle] = []
        self._generation = 0
        """Raised by `close`, so that a connection that was then in use is not kept either."""
        self._lock = threading.Lock()
        weakref.finalize(self, _close_all, self._idle)

    def http_open(self, request: urllib.request.Request) -> Incoming:
        deadline = time.monotonic() + (request.timeout or 0)
        target = urlsplit(request.full_url)
        tunnel = target.scheme == "https" and request.host != target.netloc
        route = _Route(request.type == "https", request.host, target.netloc if tunnel else None)
        headers = dict(request.header_items())
        login = headers.pop(PROXY_LOGIN, None) if tunnel else None

        def send(connection: http.client.HTTPConnection) -> Incoming:
            generation = self._generation
            try:
                vars(connection)["response_class"] = partial(Incoming, deadline)
                if not connection.sock:
                    connection.timeout = _left_until(deadline)
                    connection.connect()
                _time_out_at(deadline, connection.sock)
                # http.client would write the head and the body apart, as two packets.
                pieces: list[bytes] = []
                vars(connection)["send"] = pieces.append
                connection.request(request.get_method(), request.selector, request.data, headers)
                connection.sock.sendall(b"".join(pieces))
                response = connection.getresponse()
            except BaseException:
                connection.close()
                raise
            assert isinstance(response, Incoming)
            response.connection, response.route, response.generation = connection, route, generation
            return response

        if kept := self._take(route):
            stale_until = time.monotonic() + _STALE_WITHIN
            try:
                response = send(kept)
                if response.status != 408 or time.monotonic() > stale_until:
                    return response
                self.release(response, whole=False)  # some servers say 408 as they close
            except _HUNG_UP:
                if time.monotonic() > stale_until:
                    raise
        return send(_connect(route, login))

    https_open = http_open

    def _take(self, route: _Route) -> http.client.HTTPConnection | None:
        with self._lock:
            for idle in [each for each in reversed(self._idle) if each.route == route]:
                self._idle.remove(idle)
                if _is_alive(idle):
                    return idle.connection
                idle.connection.close()
        return None

    def release(self, response: Incoming, whole: bool) -> None:
        """Keep a response's connection if it was read `whole`, and otherwise hang up."""
        connection = response.connection
        del response.connection  # they refer to each other, which would delay freeing them
        response.close()
        with self._lock:
            if whole and connection.sock and response.generation == self._generation:
                self._idle.append(_Idle(response.route, connection, time.monotonic()))
            else:
                connection.close()

    def close(self) -> None:
        """A later request opens a new connection."""
        with self._lock:
            self._generation += 1
            _close_all(self._idle)
