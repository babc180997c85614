"""Connections that are kept open: plain, over TLS, and through a proxy, all on loopback."""

import gc
import json
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from support import KEY

from sothstan import ApiClient, ApiError
from sothstan.http import connections
from sothstan.http.transport import ExactHeaders, Network, read_body
from sothstan.mock import AQUA, Relay, serve

BODY = json.dumps({"choices": [{"message": {"content": "hi"}}]}).encode()
REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
CHUNKED %= len(BODY), BODY
TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"


def read_request(incoming):
    head = b"".join(iter(lambda: incoming.readline() or b"\r\n", b"\r\n"))
    length = head.lower().partition(b"content-length:")[2].split()[:1] or [0]
    return head + incoming.read(int(length[0]))


@contextmanager
def listening(talk):
    """Yields the port, and an event for each connection that is set once it has ended."""
    ended = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            ended.append(over := threading.Event())
            with suppress(OSError):
                talk(self.connection, self.rfile)
                self.connection.shutdown(socket.SHUT_RDWR)
            over.set()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1], ended
        finally:
            server.shutdown()


def answering(*replies):
    """Gives each connection these replies in turn, and closes it."""

    def talk(connection, incoming):
        for reply in replies:
            if read_request(incoming):
                connection.sendall(reply)

    return talk


def client_at(port, **options):
    return ApiClient(f"http://127.0.0.1:{port}/v1", "m", retries=0, **options)


@pytest.mark.parametrize("reply", [REPLY, CHUNKED])
def test_one_connection_serves_many_requests_until_it_is_closed(reply):
    network = Network(use_proxy=False)
    with listening(answering(*[reply] * 9)) as (port, ended):
        client = client_at(port, transport=network)
        assert [client.ask("a").text for _ in range(5)] == ["hi"] * 5
        assert [over.is_set() for over in ended] == [False]
        network.close()
        assert ended[0].wait(5)
        assert (client.ask("a").text, len(ended)) == ("hi", 2)


def test_exact_headers_keep_their_order_and_spelling(monkeypatch):
    asked = []
    headers = {"x-B": "1", "host": "r", "ACCEPT-ENCODING": "identity", "content-length": "2"}

    def record(connection, incoming):
        asked.append(read_request(incoming).decode())
        connection.sendall(REPLY)

    with listening(record) as (port, _):
        use_proxy(monkeypatch, "http", port)
        network = Network(use_proxy=True)
        read_body(network("http://relay.test/", ExactHeaders(headers), b"{}", 5)[2])
    expected = [f"{name}: {value}" for name, value in headers.items()]
    assert asked[0].splitlines()[1:] == [*expected, "Proxy-Authorization: Basic bWU6cGFzcw==", "{}"]


def test_a_forgotten_client_leaves_no_connection():
    with listening(answering(REPLY, REPLY)) as (port, ended):
        client_at(port).ask("a")
        gc.collect()
        assert ended[0].wait(5)


@pytest.mark.parametrize(
    "replies",
    [(REPLY,), (REPLY, b""), (REPLY, TIMED_OUT)],
    ids=["while idle", "as a request arrives", "with 408"],
)
def test_a_stale_connection_is_neither_a_failure_nor_charged(replies):
    with listening(answering(*replies)) as (port, ended):
        client = client_at(port)
        assert [client.ask("a").text for _ in range(3)] == ["hi"] * 3
    assert (client.budget.used.requests, len(ended)) == (3, 3)


def test_a_connection_lost_late_may_have_been_billed_and_is_not_sent_again(monkeypatch):
    monkeypatch.setattr(connections, "_STALE_WITHIN", -1)
    with listening(answering(REPLY, b"")) as (port, ended):
        client = client_at(port)
        client.ask("a")
        with pytest.raises(ApiError, match="connection failed"):
            client.ask("a")
    assert len(ended) == 1


def test_a_long_idle_connection_is_not_trusted(monkeypatch):
    monkeypatch.setattr(connections, "_LONGEST_IDLE", -1)
    with listening(answering(REPLY, REPLY)) as (port, ended):
        client = client_at(port)
        assert (client.ask("a").text, client.ask("a").text, len(ended)) == ("hi", "hi", 2)


def test_a_reply_that_is_left_unread_hangs_up():
    def endless(connection, incoming):
        read_request(incoming)
        connection.sendall(CHUNKED.removesuffix(b"0\r\n\r\n"))
        incoming.read()

    network = Network(use_proxy=False)
    with listening(endless) as (port, ended):
        read_body(network(f"http://127.0.0.1:{port}/", {}, b"{}", 5)[2], lambda body: True)
        assert ended[0].wait(5)


def test_the_mock_ends_its_connections_when_it_stops():
    with serve(Relay(AQUA)) as url:
        client = ApiClient(url, "m", retries=0)
        client.ask("a")
    with pytest.raises(ApiError, match="connection failed"):
        client.ask("a")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    pem = tmp_path_factory.mktemp("tls") / "relay.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = "-subj /CN=relay.test -addext subjectAltName=DNS:relay.test,IP:127.0.0.1"
    files = "-keyout", pem.with_suffix(".key"), "-out", pem
    subprocess.run([*command.split(), *names.split(), *files], check=True, capture_output=True)
    return pem


@pytest.fixture
def secure(certificate, monkeypatch):
    """A mock's URL over TLS, the calls that it gets, and the thread that served each."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(certificate, certificate.with_suffix(".key"))
    trusting = ssl.create_default_context(cafile=certificate)
    monkeypatch.setattr(connections, "_tls_context", lambda: trusting)
    calls = []
    relay = Relay(
        AQUA, on_exchange=lambda call, _: calls.append((call, threading.current_thread()))
    )
    with serve(relay, tls=server) as url:
        yield url, calls


def test_tls_is_set_up_once(secure):
    url, calls = secure
    client = ApiClient(url, "m", KEY, retries=0)
    assert [client.ask("Just reply OK.").text for _ in range(3)] == ["OK"] * 3
    assert len({thread for _, thread in calls}) == 1


def test_an_unknown_certificate_is_refused(secure, monkeypatch):
    monkeypatch.setattr(connections, "_tls_context", ssl.create_default_context)
    with pytest.raises(ApiError, match="certificate verify failed"):
        ApiClient(secure[0], "m", KEY, retries=0).ask("a")
    assert secure[1] == []


def use_proxy(monkeypatch, scheme, port):
    monkeypatch.setenv(f"{scheme}_proxy", f"http://me:pass@127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")


def test_a_tunnel_is_kept_and_dug_again_when_the_proxy_drops_it(secure, monkeypatch):
    (url, calls), asked, tunnels = secure, [], []

    def tunnel(near, incoming):
        asked.append(read_request(incoming))
        tunnels.append(near)
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as far:
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if ready is near else near).sendall(data)

    with listening(tunnel) as (port, ended):
        use_proxy(monkeypatch, "https", port)
        client = ApiClient("https://relay.test/v1", "m", KEY, retries=0)
        assert ([client.ask("Just reply OK.").text for _ in range(3)], len(ended)) == (
            ["OK"] * 3,
            1,
        )
        tunnels[0].shutdown(socket.SHUT_RDWR)
        assert (client.ask("Just reply OK.").text, client.budget.used.requests) == ("OK", 4)
    assert [each.split()[:2] for each in asked] == [[b"CONNECT", b"relay.test:443"]] * 2
    assert all(b"Basic bWU6cGFzcw==" in each and KEY.encode() not in each for each in asked)
    assert not any("proxy-authorization" in call.headers for call, _ in calls)
    assert {call.headers["host"] for call, _ in calls} == {"relay.test"}


def test_a_plain_proxy_is_kept_too(monkeypatch):
    asked = []

    def forward(connection, incoming):
        while request := read_request(incoming):
            asked.append(request)
            connection.sendall(REPLY)

    with listening(forward) as (port, ended):
        use_proxy(monkeypatch, "http", port)
        client = ApiClient("http://relay.test/v1", "m", retries=0)
        assert (client.ask("a").text, client.ask("a").text, len(ended)) == ("hi", "hi", 1)
    assert all(each.startswith(b"POST http://relay.test/v1/chat") for each in asked)
    assert all(b"Basic bWU6cGFzcw==" in each for each in asked)
