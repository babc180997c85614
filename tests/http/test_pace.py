"""Rate limits and outages. The clock is the tests' own, so no wait is really taken."""

import itertools
import random
import threading
import time

import cheats
import pytest
from bench_pace import LIMITERS, simulate
from failing import AS_AQUA, Canned
from support import URL, check, error_body, kinds, label

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.http import Budget, Spend, clock
from sothstan.mock import AQUA, Relay, changes, serve
from sothstan.wire.faults import Fault

REFUSAL = 429, {}, error_body("slow down")


class Limited:
    def __init__(self, allows, refusal=REFUSAL):
        self.relay, self.refused, self._allows, self._refusal = Relay(AQUA), 0, allows, refusal
        self._lock = threading.Lock()

    def __call__(self, *request):
        with self._lock:
            allowed = self._allows(clock.now())
            self.refused += not allowed
        if allowed:
            return self.relay(*request)
        if isinstance(self._refusal, str):
            raise Fault(self._refusal)
        return self._refusal


def every_probe_ran(result):
    return "too few requests" not in str(result.report["skipped"])


@pytest.mark.parametrize("limiter", LIMITERS)
@pytest.mark.parametrize("rpm", [20, 60])
def test_the_pace_comes_within_1_3_times_the_limit(limiter, rpm):
    for seed in range(10):
        assert simulate(limiter, rpm, random.Random(seed)).ratio < 1.3


def test_a_window_that_a_ledgers_reads_made_look_small_is_corrected():
    runs = [simulate("sliding window", 20, random.Random(seed)) for seed in range(40)]
    assert max(run.ratio for run in runs) < 1.15


@pytest.mark.parametrize("limiter", ["fixed window", "sliding window, counting refusals", "bucket"])
def test_a_check_gets_through_a_rate_limit_and_is_refunded(pauses, limiter):
    endpoint = Limited(LIMITERS[limiter](20))
    result = check(transport=endpoint)
    assert (label(result), every_probe_ran(result)) == ("AUTHENTIC", True)
    assert result.report["budget"]["requests_used"] == endpoint.relay.requests
    assert 0 < endpoint.refused < endpoint.relay.requests
    assert sum(pauses) < 1.3 * 3 * endpoint.relay.requests


def test_the_wait_is_shown_and_rpm_sets_the_pace_outright(cli, registry):
    endpoint = Limited(LIMITERS["sliding window"](20))
    with serve(endpoint) as url:
        result = cli("check", url, *AS_AQUA, "--depth", "quick")
    assert (result.code, "rate limiting. Waiting" in result.err) == (0, True)
    endpoint = Limited(LIMITERS["sliding window"](25))
    with serve(endpoint) as url:
        result = cli(
            "compare", url, *AS_AQUA, "--other-model", "b", "--depth", "quick", "--rpm", 20
        )
    assert (endpoint.relay.requests > 50, endpoint.refused) == (True, 0)


@pytest.mark.parametrize("headers", [{}, {"retry-after": "1"}])
def test_rpm_holds_during_a_pause(headers):
    sent = []
    endpoint = Limited(lambda now: sent.append(now) or len(sent) not in (2, 3), (429, headers, b""))
    client = ApiClient(URL, "m", rpm=6, transport=endpoint)
    for _ in range(3):
        client.ask("hi")
    assert endpoint.refused == 2
    assert min(later - earlier for earlier, later in itertools.pairwise(sent)) > 9


@pytest.mark.parametrize(
    "refusal", [REFUSAL, (429, {"retry-after": "5"}, b""), (403, {}, error_body("并发数超过限制"))]
)
def test_an_endpoint_that_takes_one_request_at_a_time(refusal):
    relay, busy = Relay(AQUA), threading.Lock()

    def alone(*request):
        if not busy.acquire(blocking=False):
            return refusal
        time.sleep(0.002)
        busy.release()
        return relay(*request)

    result = check(transport=alone, concurrency=4)
    assert (label(result), every_probe_ran(result)) == ("AUTHENTIC", True)
    assert result.report["budget"]["requests_used"] == relay.requests


def test_a_limit_that_never_lifts_ends_the_run(pauses):
    endpoint = Canned(*REFUSAL[::2])
    with pytest.raises(ApiError, match="rate limiting"):
        check(transport=endpoint)
    assert (endpoint.requests, round(sum(pauses), -1)) == (7, 60)
    endpoint = Limited(lambda now: endpoint.relay.requests < 30)
    with pytest.raises(ApiError, match="rate limiting"):
        check(transport=endpoint, concurrency=4)
    assert (endpoint.refused <= 25, sum(pauses) < 500) == (True, True)


def test_refunds_have_a_limit():
    endpoint = Limited(lambda now: endpoint.refused == 10 * endpoint.relay.requests)
    client = ApiClient(URL, "m", budget=Budget(Spend.default_for(20)), transport=endpoint)
    with pytest.raises(sothstan.BudgetExceeded):
        for _ in range(20):
            client.ask("hi")
    assert endpoint.refused + endpoint.relay.requests == 20 + 40


def test_a_wait_that_would_pass_the_deadline_is_not_taken(pauses):
    endpoint = Canned(429, b"", {"retry-after": "60"})
    with pytest.raises(ApiError, match="used up its time"):
        ApiClient(URL, "m", deadline=30, transport=endpoint).ask("hi")
    assert not pauses


def down_for(seconds, refusal, after=40):
    began = []

    def allows(now):
        if endpoint.relay.requests >= after and not began:
            began.append(now)
        return not began or now > began[0] + seconds

    endpoint = Limited(allows, refusal)
    return endpoint


DOWN = [(503, {}, error_body("busy")), (502, {}, b"<html>"), "connection"]


@pytest.mark.parametrize("refusal", DOWN)
@pytest.mark.parametrize(("seconds", "concurrency"), [(15, 1), (15, 4), (50, 4)])
def test_an_outage_is_waited_out(refusal, seconds, concurrency):
    endpoint = down_for(seconds, refusal)
    result = check(transport=endpoint, concurrency=concurrency)
    assert (label(result), kinds(result, "alarm")) == ("AUTHENTIC", set())
    assert every_probe_ran(result)
    assert endpoint.refused <= 12


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_endpoint_that_dies_midway_ends_the_run_within_a_few_requests(concurrency):
    endpoint = down_for(10**6, DOWN[0])
    with pytest.raises(ApiError, match="busy") as caught:
        check(transport=endpoint, concurrency=concurrency)
    assert endpoint.refused <= 13
    assert len(caught.value.report["observations"]) >= 40


def test_requests_that_fail_for_what_they_ask_are_no_outage(pauses):
    failing = changes.only(lambda call: "Count" in call.prompt, cheats.refuse(503, "no"))
    client = ApiClient(URL, "m", transport=Relay(AQUA, failing))
    client.ask("hi")
    for _ in range(3):
        with pytest.raises(ApiError):
            client.ask("Count")
    assert (client.ask("Just reply OK.").text, max(pauses) <= 2) == ("OK", True)
