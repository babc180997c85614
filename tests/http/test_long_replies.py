"""Replies that take long to write, and those that never end."""

import json
import threading

import pytest
from support import URL, raw_server

from sothstan import ApiClient
from sothstan.mock import AQUA, Completion, Relay
from sothstan.mock.replies import write_reply
from sothstan.types import Request, RequestId, Shape
from sothstan.wire.protocols import CODECS

LIST = Request(
    RequestId("limits"), ("list",), 900, stream=True, longest=600, normalise=lambda r: (r.text,)
)


def test_a_request_may_ask_for_more_time():
    allowed = []
    client = ApiClient(
        URL, "m", timeout=10, transport=lambda *a: allowed.append(a[3]) or Relay(AQUA)(*a)
    )
    client.observe(Request(RequestId("limits"), ("hi",), 16, patience=5))
    assert allowed == [50]


@pytest.mark.parametrize("api", CODECS)
@pytest.mark.parametrize(("numbers", "cut_off"), [(100, False), (5000, True)])
def test_only_a_runaway_is_cut_off_and_it_is_charged_its_cap(monkeypatch, api, numbers, cut_off):
    monkeypatch.setattr("sothstan.mock.replies._halves", lambda text: list(text))
    text = "17, " * numbers
    body = write_reply(api, Completion("i", "m", text, 20, 200), stream=True)
    pieces = iter(body[at : at + 100] for at in range(0, len(body), 100))
    client = ApiClient(
        URL, "m", shape=Shape(api), transport=lambda *_: (200, {}, map(bytes, pieces))
    )
    observation = client.observe(LIST)
    assert text.startswith(observation.answer[0])
    assert (len(observation.answer[0]) < 800, observation.finish == "length") == (True, cut_off)
    assert (next(pieces, None) is not None) == cut_off
    assert client.budget.used.output_tokens == (900 if cut_off else 200)


def test_a_runaway_is_hung_up_on():
    hung_up = threading.Event()

    def endless(connection, request):
        event = json.dumps({"choices": [{"delta": {"content": "17, "}}]})
        try:
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                connection.sendall(f"data: {event}\n\n".encode())
        finally:
            hung_up.set()

    with raw_server(endless) as url:
        assert ApiClient(url, "m").observe(LIST).answer[0].startswith("17, 17")
        assert hung_up.wait(30)
