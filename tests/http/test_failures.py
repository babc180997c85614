"""A failing endpoint never becomes a verdict."""

import json
import os
import random
from pathlib import Path

import pytest
from failing import AS_AQUA, Canned, running_dry
from support import (
    KEY,
    URL,
    check,
    closed_port_url,
    error_body,
    kinds,
    label,
)

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.mock import AQUA, BREEZE, Relay, changes, serve
from sothstan.types import Request, RequestId
from sothstan.wire.faults import Fault


@pytest.mark.parametrize("command", ["check", "collect", "probe"])
@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, error_body("Incorrect API key provided"), "refused the key"),
        (429, error_body("quota", "insufficient_quota"), "out of credit"),
        (404, error_body("The model `aqua` does not exist"), "does not offer this model"),
        (200, b"<!doctype html><html></html>", "HTML page"),
        (200, error_body("upstream broke"), "upstream broke"),
        (200, b'{"choices": [{"message": {"content": null}}]}', "no text"),
    ],
)
def test_an_endpoint_that_always_fails(cli, registry, command, status, body, cause):
    endpoint = Canned(status, body)
    with serve(endpoint) as url:
        result = cli(
            command, url, *AS_AQUA, *(["--out", "new.json"] if command == "collect" else [])
        )
    assert result.code == 4
    assert cause in result.text
    assert endpoint.requests <= 4
    assert os.listdir() == ["baselines"]


def test_a_refused_connection(cli, registry):
    result = cli("check", closed_port_url(), *AS_AQUA, "--json")
    assert (result.code, result.json["error"]["kind"], result.json["verdict"]) == (
        4,
        "connection",
        None,
    )


def flaky(relay, seed):
    rng = random.Random(seed)

    def transport(*request):
        status, headers, body = relay(*request)
        if rng.random() >= 0.2:
            return status, headers, body
        fault = rng.choice([429, 500, 503, 400, 401, 403, 404, "reset", "cut"])
        if fault == "reset":
            raise Fault("connection")
        if fault == "cut":
            return status, headers, body[: len(body) // 2]
        return fault, {"retry-after": "1.5"} if fault == 429 else {}, error_body("try again")

    return transport


@pytest.mark.parametrize("seed", range(6))
def test_one_failure_in_five_changes_no_verdict(seed):
    relay = Relay(AQUA, seed=seed)
    result = check(transport=flaky(relay, seed), seed=seed)
    assert (label(result), kinds(result, "alarm")) == ("AUTHENTIC", set())
    assert result.report["budget"]["requests_used"] <= min(210, relay.requests)
    assert label(check(transport=flaky(Relay(BREEZE), seed), seed=seed)) == "MISMATCH"


def test_retry_after_is_honoured(pauses):
    with pytest.raises(ApiError):
        ApiClient(URL, "m", transport=Canned(429, b"", {"retry-after": "1.5"})).ask("hi")
    assert pauses[:3] == pytest.approx([1.5] * 3, abs=0.5)


def test_collect_survives_one_failure_in_five_within_its_budget():
    transport, statuses = flaky(Relay(AQUA), 1), []

    def counted(*request):
        statuses.append(None)
        response = transport(*request)
        statuses[-1] = response[0]
        return response

    baseline = sothstan.collect_baseline_signals(URL, "aqua", transport=counted, concurrency=1)
    assert len(statuses) - statuses.count(429) <= 702
    assert label(check(claimed=baseline)) == "AUTHENTIC"


def test_an_hour_of_retry_after_is_not_waited_for(pauses):
    with pytest.raises(ApiError, match="rate limiting"):
        check(transport=Canned(429, b"", {"retry-after": "3600"}))
    assert not pauses


def test_credit_running_out_keeps_the_evidence(cli, registry):
    relay = running_dry(after=30)
    with serve(relay) as url:
        result = cli("check", url, *AS_AQUA, "--concurrency", "1")
    assert (result.code, relay.requests <= 36) == (4, True)
    assert "out of credit" in result.text
    (kept,) = Path().glob("sothstan-aqua-*.json")
    assert sum("sha256" in each for each in json.loads(kept.read_bytes())["observations"]) == 30
    assert "recorded ERROR" in cli("score", "--report", kept).out


def in_turn(*outcomes):
    """A transport that fails so, and then answers."""
    waiting, relay = list(outcomes), Relay(AQUA)

    def transport(*request):
        if not waiting:
            return relay(*request)
        outcome = waiting.pop(0)
        if isinstance(outcome, str):
            raise Fault(outcome)
        return outcome, {"x-request-id": "r1"}, error_body("try again")

    return transport


@pytest.mark.parametrize(
    ("outcomes", "retries"), [((), 0), ((429, "connection"), 0), ((503, 429, "cut"), 2)]
)
def test_an_observation_counts_failures_that_the_answer_may_have_caused(outcomes, retries):
    client = ApiClient(URL, "m", transport=in_turn(*outcomes))
    assert client.observe(Request(RequestId("limits"), ("hi",), 16)).retries == retries


def test_a_final_failure_says_when_it_was_sent_and_under_which_id():
    with pytest.raises(ApiError) as caught:
        ApiClient(URL, "m", transport=in_turn(*[500] * 9), retries=1).ask("hi")
    error = caught.value
    assert (error.retries, error.request_id, error.at[-6:]) == (1, "r1", "+00:00")


@pytest.mark.parametrize(
    ("headers", "kept"),
    [
        ({}, "body-id"),
        ({"X-Request-Id": "upstream", "X-Oneapi-Request-Id": "relay"}, "relay"),
        ({"Request-Id": f"\x1b{KEY}" + "x" * 200}, "[redacted]" + "x" * 87 + "..."),
    ],
)
def test_the_relays_own_request_id_is_kept(headers, kept):
    relay = Relay(AQUA, changes.set_reply(id="body-id", headers=headers))
    observation = ApiClient(URL, "m", KEY, transport=relay).observe(
        Request(RequestId("limits"), ("a",), 16)
    )
    assert observation.request_id == kept
