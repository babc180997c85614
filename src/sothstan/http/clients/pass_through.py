"""Having a client write one request: it is run against a loopback server that keeps what comes."""

from __future__ import annotations

import json
import secrets
import socketserver
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError
from ...text import printable
from ...wire.fields import as_dict, as_text
from ...wire.protocols import CODECS
from .program import Client, ScratchHome, Task, last_words

_TO_FINISH = 3.0
"""The seconds that a client has to end by itself, once it has its reply."""
_POLL = 0.01


class Written(NamedTuple):
    """A request as the client wrote it."""

    query: str
    headers: Sequence[tuple[str, str]]
    body: bytes
    model: str
    at: float


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_POST(self) -> None:
        path, _, query = self.path.partition("?")
        if path != self.server.path:
            return self._answer(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        model = as_text(as_dict(json.loads(body)).get("model"))
        written = Written(query, self.headers.items(), body, model, time.monotonic())
        self.server.written.append(written)
        self._answer(200, self.server.reply)

    def do_GET(self) -> None:
        """Codex stops asking for a websocket only when it is told 426."""
        self._answer(426 if "Upgrade" in self.headers else 404)

    def _answer(self, status: int, body: bytes = b"") -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(OSError, ValueError):  # what cannot be read counts as no request
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Standard error is the user's."""


class _Server(socketserver.ThreadingTCPServer):
    """Other users of the machine can reach the port, so the path starts with a secret."""

    daemon_threads = True

    def __init__(self, client: Client) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        secret = secrets.token_hex(16)
        self.address = f"http://127.0.0.1:{self.server_address[1]}/{secret}"
        self.path = f"/{secret}/v1{CODECS[client.api].path('', True)}"
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in client.fixed_reply)
        self.reply = "".join(events).encode()
        self.written: list[Written] = []


def _no_request(client: Client, output: str) -> UsageError:
    title, said = client.title, last_words(output)
    return UsageError(
        f"{title} ended without writing a request, so none was sent. Check that it starts, and "
        f"that no managed setting sends it elsewhere. It said: {said}",
        f"{title} 没有写出请求就结束了，所以这个请求没有发送。请确认它能正常启动，"
        f"且没有被托管配置改到别的地址。它的输出：{said}",
    )


def _other_model(client: Client, wanted: str, asked: str) -> UsageError:
    asked = printable(asked, 100)
    return UsageError(
        f"{client.title} asked for {asked} in place of {wanted}, so its request was not sent. "
        "Give --model a full name that it still offers.",
        f"{client.title} 请求的是 {asked} 而不是 {wanted}，所以这个请求没有发送。"
        "请在 --model 里写一个它仍然支持的完整模型名。",
    )


def write(
    client: Client, program: Path, home: ScratchHome, task: Task, cancelled: threading.Event
) -> Written:
    """Raises `UsageError` unless the client writes a request for the task's model."""
    with _Server(client) as server:

        def wanted() -> Written | None:
            return next((each for each in server.written if each.model == task.model), None)

        def stop() -> bool:
            first = wanted() or next(iter(server.written), None)
            return cancelled.is_set() or bool(first and time.monotonic() > first.at + _TO_FINISH)

        launch = client.launch(task, server.address, secrets.token_hex(24), home.settings)
        threading.Thread(target=server.serve_forever, args=(_POLL,), daemon=True).start()
        try:
            output = home.run(program, launch, task.prompt, stop)
        finally:
            server.shutdown()
    if written := wanted():
        return written
    if server.written:
        raise _other_model(client, task.model, server.written[0].model)
    raise _no_request(client, output)
