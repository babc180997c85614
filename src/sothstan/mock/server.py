"""Serving a mock endpoint on loopback."""

from __future__ import annotations

import os
import socket
import socketserver
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

Responder = Callable[[str, Mapping[str, str], bytes], tuple[int, Mapping[str, str], bytes]]


class _Server(socketserver.ThreadingTCPServer):
    """`HTTPServer` looks its own name up when it binds, which can take seconds."""

    daemon_threads = True
    # Lets a restart take its port at once. On Windows it would take another program's, too.
    allow_reuse_address = os.name != "nt"
    request_queue_size = 512


@contextmanager
def serve(
    relay: Responder, latency: float = 0.0, port: int = 0, tls: ssl.SSLContext | None = None
) -> Iterator[str]:
    """Yield the base URL. Each reply takes `latency` seconds. Connections are kept alive."""
    connections: set[socket.socket] = set()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def do_POST(self) -> None:
            ready = time.monotonic() + latency
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, content = relay(self.path, dict(self.headers), body)
            time.sleep(max(0.0, ready - time.monotonic()))
            self.send_response_only(status)
            for name, value in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def do_GET(self) -> None:
            self.do_POST()

        def handle(self) -> None:
            connections.add(self.connection)
            # A client that gave up is not the mock's fault.
            with suppress(ConnectionError, ssl.SSLError):
                super().handle()
            connections.discard(self.connection)

    with _Server(("127.0.0.1", port), Handler) as server:
        if tls:  # each handshake is left to its connection's own thread
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_address[1]}/v1"
        finally:
            server.shutdown()
            for connection in list(connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
