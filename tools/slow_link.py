"""A mock relay as a distant, hosted one would answer: over TLS, far away, and writing slowly."""

from __future__ import annotations

import asyncio
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from sothstan.mock import Relay, changes, serve

ROUND_TRIP, FIRST_TOKEN, TOKENS_A_SECOND = 0.15, 1.5, 50
CERTIFICATE = Path("relay.pem")
"""In the working folder. A client trusts it through `SSL_CERT_FILE`."""


def write_certificate() -> None:
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = "-subj /CN=relay.test -addext subjectAltName=IP:127.0.0.1"
    files = "-keyout", CERTIFICATE.with_suffix(".key"), "-out", CERTIFICATE
    subprocess.run([*command.split(), *names.split(), *files], check=True, capture_output=True)


def writing(took: list[float]) -> changes.Change:
    """Take as long as a hosted model would, and note each reply's time with its round trip."""

    def write(call: object, reply: changes.Completion) -> changes.Completion:
        seconds = FIRST_TOKEN + (reply.output_tokens or 0) / TOKENS_A_SECOND
        took.append(seconds + ROUND_TRIP)
        time.sleep(seconds)
        return reply

    return changes.after(write)


async def _carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    later = asyncio.get_running_loop().call_later
    with suppress(ConnectionError):
        while chunk := await reader.read(1 << 20):
            later(ROUND_TRIP / 2, writer.write, chunk)
    later(ROUND_TRIP / 2, writer.close)


def server_tls() -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATE, CERTIFICATE.with_suffix(".key"))
    return tls


@contextmanager
def far_away(relay: Relay) -> Iterator[str]:
    """Yield the URL of a link that delays every packet, those of the handshakes too."""
    with serve(relay, tls=server_tls()) as url:

        async def link(near_in: asyncio.StreamReader, near_out: asyncio.StreamWriter) -> None:
            await asyncio.sleep(ROUND_TRIP)  # TCP's own handshake
            far_in, far_out = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
            await asyncio.gather(_carry(near_in, far_out), _carry(far_in, near_out))

        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(link, "127.0.0.1", 0))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        finally:
            loop.call_soon_threadsafe(server.close)
