"""What the wire's quirks, addresses and connections mean for a whole run."""

import gc
import random
import threading

import pytest
from failing import ALL_FORMATS, AS_AQUA, Canned
from support import URL, check, error_body, everything_written, kinds, label

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.mock import AQUA, CORAL, CORAL_MINI, Relay, changes, serve
from sothstan.types import Request, RequestId, Shape
from sothstan.wire.protocols import CODECS

TOKEN = "5d0e7f0c-3b1a-4c55-9d53-0b7e6f1c2a90"
NULL_UNLESS_STREAMED = changes.only(
    lambda call: not call.stream, changes.set_reply(text="", tool_call=None, capped=False)
)


@pytest.mark.parametrize("api", CODECS)
@pytest.mark.parametrize(("served", "verdict"), [(CORAL, "AUTHENTIC"), (CORAL_MINI, "MISMATCH")])
def test_a_relay_whose_replies_are_null_unless_streamed_gets_a_verdict(api, served, verdict):
    relay = Relay(served, changes.set_reply(model="coral"), NULL_UNLESS_STREAMED)
    result = sothstan.verify(
        URL, "coral", api=api, transport=relay, rng=random.Random(1), concurrency=1
    )
    assert (label(result), kinds(result, "alarm")) == (verdict, set())


def test_so_does_one_whose_body_is_null():
    relay = Relay(AQUA)

    def null(url, headers, body, seconds):
        return relay(url, headers, body) if b'"stream"' in body else (200, {}, b"null")

    assert label(check(transport=null, depth="quick")) == "AUTHENTIC"


def test_a_request_that_had_to_be_streamed_says_so():
    relay = Relay(AQUA, NULL_UNLESS_STREAMED)
    client = ApiClient(URL, "m", shape=Shape("responses", stream=True), transport=relay)
    request = Request(RequestId("t"), ("Hi",), 16, stream=False)
    assert [client.observe(request).dropped for _ in range(2)] == [("no_stream",)] * 2
    assert relay.requests == 4


def test_one_empty_reply_changes_nothing():
    relay = Relay(AQUA, changes.only(lambda call: relay.requests != 2, changes.set_reply(text="")))
    client = ApiClient(URL, "m", transport=relay)
    assert (client.ask("Just reply OK.").text, client.ask("Hi").text) == ("OK", "")
    assert (client.shape.stream, relay.requests) == (False, 3)


@pytest.mark.parametrize("works", [True, False])
def test_a_token_in_the_path_reaches_no_page_report_or_error(cli, registry, hosts, works):
    relay = Relay(AQUA) if works else Canned(404, error_body(f"no route /{TOKEN}/v1"))
    url = hosts.add(relay).replace("/v1", f"/{TOKEN}/v1")
    said = cli("check", url, *AS_AQUA, "--depth", "quick", *ALL_FORMATS).text
    said += cli("check", url, *AS_AQUA, "--dry-run").text
    said += cli("audit", url, *AS_AQUA, "--depth", "quick").text
    assert ("/hidden-" in said + everything_written(), relay.requests > 0) == (True, True)
    assert TOKEN[-12:] not in said + everything_written()


def test_a_clients_query_is_sent_and_hidden():
    def echo(url, *request):
        return 404, {}, error_body(url)

    with pytest.raises(ApiError, match=r"completions\?sig=\[redacted\]"):
        ApiClient(URL, "m", query={"sig": TOKEN}, transport=echo).ask("Hi")


def test_a_job_shares_its_connections_and_closes_them():
    serving = set()
    relay = Relay(AQUA, on_exchange=lambda call, reply: serving.add(threading.current_thread()))
    gc.disable()
    try:
        with serve(relay) as url:
            sothstan.probe(url, "aqua", concurrency=2, depth="quick")
            for thread in serving:
                thread.join(5)
            assert [thread.is_alive() for thread in serving] in ([False], [False] * 2)
    finally:
        gc.enable()
