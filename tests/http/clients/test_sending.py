"""The sender that has a client write its requests: what each side sees, and what is left."""

import json
import os
import tempfile
import threading
import time
from pathlib import Path

import pytest
from installed import Installed
from support import KEY, URL, raw_server

from sothstan.errors import BudgetExceeded, UsageError
from sothstan.http import Budget, Spend
from sothstan.http.client import ApiClient
from sothstan.http.clients import load, route_through
from sothstan.mock import CORAL, Relay, changes
from sothstan.types import Request, RequestId, Shape

HELLO = "Please reply with just the word OK."


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where scratch homes go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def through(fake, via="claude-code", url=URL, key=KEY, **options):
    route = route_through(via, fake.program, CORAL.name)
    shape = Shape(load(via).api, stream=True)
    return ApiClient(url, CORAL.name, key, via=route.sender, shape=shape, retries=0, **options)


def recording(relay, sent):
    def transport(url, headers, body, seconds):
        sent.append((url, dict(headers), body.decode()))
        return relay(url, headers, body)

    return transport


def test_the_request_goes_on_unchanged_but_for_the_host_the_encoding_and_the_key(tmp_path):
    fake, arrived = Installed(tmp_path / "bin"), []

    def answer(connection, request):
        arrived.append(request.decode())
        body = Relay(CORAL)("/v1/messages", {}, request.partition(b"\n\n")[2])[2]
        connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + body)

    with raw_server(answer) as url:
        assert through(fake, url=url, headers={"X-Group": "vip"}).ask(HELLO).text == "OK"
    body = fake.runs[-1]["body"]
    assert json.loads(body)["max_tokens"] == 64
    assert arrived[0].split("\n") == [
        "POST /v1/messages?beta=true HTTP/1.1",
        f"Authorization: Bearer {KEY}",
        "User-Agent: claude-cli/9.0.0",
        "x-app: cli",
        f"Host: {url.split('/')[2]}",
        "accept-encoding: gzip, deflate",
        f"Content-Length: {len(body)}",
        "X-Group: vip",
        "",
        body,
    ]


@pytest.mark.parametrize("via", ["claude-code", "codex"])
def test_the_client_sees_neither_the_key_nor_the_reply_nor_our_environment(
    via, tmp_path, scratch, monkeypatch
):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    fake = Installed(tmp_path / "bin")
    relay = Relay(CORAL, changes.set_reply(text="the relay's words"), key=KEY)
    client = through(fake, via, transport=relay)
    assert client.ask(HELLO).text == "the relay's words"
    run = fake.runs[-1]
    assert '"OK"' in run["reply"] and "relay's words" not in run["reply"]
    assert KEY not in json.dumps(run) and "http_proxy" not in run["environment"]
    assert scratch.resolve() in Path(run["environment"]["HOME"]).parents
    assert os.listdir(run["cwd"]) == []
    client.disconnect()
    assert os.listdir(scratch) == []


@pytest.mark.parametrize(
    ("options", "signed"),
    [
        ({"headers": {"x-api-key": KEY}}, {"X-Api-Key": KEY}),
        ({"url": "https://api.anthropic.com"}, {"X-Api-Key": KEY}),
        ({"key": None}, {}),
    ],
)
def test_the_key_goes_where_the_user_has_it_and_no_other_goes(options, signed, tmp_path):
    fake, sent = Installed(tmp_path / "bin", headers={"authorization": "the-firms-key"}), []
    through(fake, transport=recording(Relay(CORAL), sent), **options).ask(HELLO)
    ((_, headers, _),) = sent
    assert {n: v for n, v in headers.items() if n.lower().endswith(("key", "tion"))} == signed


def test_claude_code_is_given_the_session(tmp_path):
    calls = []
    relay = Relay(CORAL, on_exchange=lambda call, reply: calls.append(call))
    request = Request(RequestId("a"), (HELLO,), 64, session="one")
    through(Installed(tmp_path / "bin"), transport=relay).observe(request)
    assert calls[0].session == "one"


def test_codex_gets_its_shell_only_once_it_is_known_to_send_to_us(tmp_path):
    fake = Installed(tmp_path / "bin")
    through(fake, "codex", transport=Relay(CORAL)).ask(HELLO)
    assert ["exec_command" in run["body"] for run in fake.runs] == [False, True]


def test_codex_is_hung_up_on_at_our_cap(tmp_path):
    pieces = []

    def endless(url, headers, body, seconds):
        def stream():
            while True:
                pieces.append(f"word{len(pieces)} ")
                event = {"type": "response.output_text.delta", "delta": pieces[-1]}
                yield f"data: {json.dumps(event)}\n\n".encode()

        return 200, {}, stream()

    reply = through(Installed(tmp_path / "bin"), "codex", transport=endless).ask(HELLO, cap=100)
    assert reply.finish == "length"
    assert 300 < len("".join(pieces)) < 400


def test_the_clients_prompt_is_charged_before_the_first_request(tmp_path):
    relay, budget = Relay(CORAL), Budget(Spend(10, 5000, 10_000))
    with pytest.raises(BudgetExceeded, match="--max-prompt-tokens"):
        through(Installed(tmp_path / "bin"), transport=relay, budget=budget).ask(HELLO)
    assert relay.requests == 0


def test_a_client_that_fails_midway_is_neither_charged_nor_blamed_on_the_relay(tmp_path):
    client = through(Installed(tmp_path / "bin", fails_on="Please"), transport=Relay(CORAL))
    with pytest.raises(UsageError, match=r"without writing a request.*unknown option"):
        client.ask(HELLO)
    assert client.budget.used == Spend()


@pytest.mark.skipif(os.name == "nt", reason="signal 0 ends a process there")
def test_closing_ends_a_running_client_and_removes_its_home(tmp_path, scratch):
    fake, relay, errors = Installed(tmp_path / "bin", hangs_on="Please"), Relay(CORAL), []
    client = through(fake, transport=relay)

    def ask():
        with pytest.raises(Exception) as raised:
            client.ask(HELLO)
        errors.append(raised.value.kind)

    threads = [threading.Thread(target=ask) for _ in range(2)]
    for thread in threads:
        thread.start()
    while "hangs" not in (fake.folder / "runs.jsonl").read_text():
        time.sleep(0.01)
    client.close()
    assert os.listdir(scratch) == []
    with pytest.raises(ProcessLookupError):
        os.kill(fake.runs[-1]["pid"], 0)
    for thread in threads:
        thread.join()
    assert (errors, relay.requests, len(fake.runs)) == (["deadline"] * 2, 0, 2)
    assert os.listdir(scratch) == []
