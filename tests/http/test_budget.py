"""The budget is a limit."""

import json
import random
import threading
import time
from contextlib import suppress
from dataclasses import replace

import cheats
import pytest
from failing import Canned
from support import (
    URL,
    Gauged,
    check,
    kinds,
    label,
    probe,
)

import sothstan
from sothstan import ApiClient, ApiError, BudgetExceeded
from sothstan.http import Budget, Ceiling, Spend
from sothstan.mock import AQUA, BREEZE, Relay, changes, serve
from sothstan.wire.faults import Fault


def test_retries_are_charged_before_sending():
    endpoint = Canned(500, b"")
    client = ApiClient(URL, "m", budget=Budget(Spend(2, 10**4, 10**4)), transport=endpoint)
    with pytest.raises(BudgetExceeded):
        client.ask("hi", cap=100)
    assert (endpoint.requests, client.budget.used.output_tokens) == (2, 200)


def test_a_cap_that_does_not_fit_is_not_sent_and_real_usage_replaces_it():
    relay = Relay(AQUA)
    client = ApiClient(URL, "m", budget=Budget(Spend(9, 10**4, 100)), transport=relay)
    client.ask("Just reply OK.", cap=100)
    with pytest.raises(BudgetExceeded, match="--max-output-tokens"):
        client.ask("Just reply OK.", cap=100)
    assert (relay.requests, client.budget.used.output_tokens) == (1, 1)


def test_concurrency_and_the_request_budget_are_bounds():
    gauged = Gauged(Relay(AQUA))
    check(transport=gauged, concurrency=3, max_requests=33)
    assert (gauged.most, gauged.relay.requests <= 33) == (3, True)


class Billing:
    """Wraps a relay, and adds up what its model really read and wrote."""

    def __init__(self, model, *more, times_out=lambda call, reply: False, seed=0):
        self.read = self.written = 0
        self._lock = threading.Lock()

        def bill(call, reply):
            with self._lock:
                self.read += reply.input_tokens
                self.written += reply.output_tokens
            time.sleep(0.0002)  # lets other requests start
            if times_out(call, reply):
                raise Fault("timeout")
            return reply

        self.relay = Relay(model, *more, changes.after(bill), seed=seed)

    def __call__(self, *request):
        return self.relay(*request)


def thinking_only_in_the_total(transport):
    def hide(*request):
        status, headers, body = transport(*request)
        reply = json.loads(body)
        if usage := reply.get("usage"):
            thought = usage.pop("completion_tokens_details")["reasoning_tokens"]
            usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]
            usage["completion_tokens"] -= thought
            reply["choices"][0]["message"].pop("reasoning_content", None)
        return status, headers, json.dumps(reply).encode()

    return lambda *request: (transport if b'"stream"' in request[2] else hide)(*request)


def writes_more(tokens):
    """Past any cap."""
    return changes.after(lambda call, r: replace(r, output_tokens=r.output_tokens + tokens(call)))


THINKER = replace(AQUA, thinks=2000, quiet_at=())
UNCAPPED = cheats.set_request(cap=None)


def test_thinking_that_only_the_total_counts_is_charged():
    billing = Billing(THINKER, UNCAPPED)
    transport = thinking_only_in_the_total(billing)
    result = check(transport=transport, max_output_tokens=80_000, concurrency=4)
    assert 60_000 < billing.written <= result.report["budget"]["output_tokens_used"] <= 80_000
    assert all(each["thought"] for each in result.report["observations"] if "sha256" in each)


@pytest.mark.parametrize("shown", ["in the total", "nowhere"])
def test_collect_makes_room_when_later_replies_think_longer(shown):
    brief, long = (replace(THINKER, thinks=tokens) for tokens in (25, 300))
    hidden = [changes.set_reply(thinking="", thinking_tokens=0)] * (shown == "nowhere")
    relay = Relay(lambda call: (long if relay.requests > 1 else brief)(call), *hidden)
    transport = thinking_only_in_the_total(relay)
    baseline = collect_from(transport, samples=12, probes=["questions"])
    assert (baseline.size, baseline.shape.headroom) == (96, 2048)


def test_collect_gives_up_on_replies_that_no_cap_has_room_for():
    relay = Relay(
        lambda call: (replace(THINKER, thinks=10**5) if relay.requests > 9 else AQUA)(call)
    )
    with pytest.raises(ApiError, match="thinking"):
        collect_from(relay, probes=["questions"])
    assert relay.requests < 25


def test_billed_timeouts_are_charged_and_stop_the_run_early():
    billing = Billing(THINKER, UNCAPPED, times_out=lambda call, reply: call.rng.random() < 0.3)
    result = check(transport=billing, max_output_tokens=80_000, seed=3)
    assert billing.written <= result.report["budget"]["output_tokens_used"] <= 80_000
    assert billing.relay.requests < 40


def collect_from(transport, **options):
    options = {"rng": random.Random(0), "concurrency": 1, **options}
    return sothstan.collect_baseline_signals(URL, "aqua", transport=transport, **options)


def test_a_hidden_prompt_shrinks_a_baseline_to_what_can_still_decide(cli):
    billing = Billing(AQUA, changes.pad(2500))
    with serve(billing) as url:
        result = cli("collect", url, "--model", "aqua", "--max-prompt-tokens", 700_000)
    assert (result.code, billing.read <= 700_000) == (0, True)
    assert "a request costs about 2,5" in result.err
    claimed = sothstan.load_baseline("baselines/aqua.json")
    assert label(check(changes.pad(2500), claimed=claimed)) == "AUTHENTIC"
    assert label(check(changes.pad(2500), claimed=claimed, served=BREEZE)) == "MISMATCH"


def test_a_budget_that_can_decide_nothing_is_left_unspent():
    billing = Billing(AQUA, changes.pad(2500))
    with pytest.raises(BudgetExceeded, match="fewest"):
        collect_from(billing, max_prompt_tokens=200_000)
    assert billing.relay.requests <= 8
    billing = Billing(AQUA, changes.pad(2500))
    result = sothstan.compare(
        URL, "a", other_model="b", transport=billing, max_prompt_tokens=50_000
    )
    assert (result.exit_code, billing.relay.requests) == (3, 2)


@pytest.mark.parametrize("run", [check, probe])
def test_a_run_says_when_a_hidden_prompt_leaves_too_few_requests(run):
    result = run(changes.pad(2500), max_prompt_tokens=150_000)
    assert "allows about 5" in json.dumps(result.report["skipped"])
    assert "extra_input_tokens" in kinds(result)


def test_a_markup_is_foreseen_on_a_long_prompt():
    billing = Billing(AQUA, changes.mark_up(6, 1))
    client = ApiClient(URL, "m", budget=Budget(Spend(9, 40_000, 10**4)), transport=billing)
    for words in (20, 200):
        client.ask("an " * words)
    with pytest.raises(BudgetExceeded):
        client.ask("an " * 10_000)


@pytest.mark.parametrize("seed", range(24))
def test_what_is_billed_stays_within_the_budget(seed):
    """Wherever it can be known: the first reply fits, and later ones are at most twice as dear."""
    rng = random.Random(seed)
    hidden, beyond = rng.choice([0, 2500, 9000]), rng.choice([0, 800, 6000])
    limit = Spend(150, rng.randint(10_000, 120_000), rng.randint(7000, 90_000))
    failing = rng.choice([0, 0.2])
    billing = Billing(
        AQUA,
        changes.pad(hidden),
        writes_more(lambda call: call.rng.randint(beyond * 6 // 10, beyond)),
        times_out=lambda call, reply: billing.relay.requests > 2 and call.rng.random() < failing,
        seed=seed,
    )
    options = {
        "transport": billing,
        "concurrency": rng.choice([1, 4, 32]),
        "max_prompt_tokens": limit.prompt_tokens,
        "max_output_tokens": limit.output_tokens,
    }
    run = [
        lambda: check(seed=seed, **options),
        lambda: sothstan.probe(URL, "aqua", ["breeze"], **options),
        lambda: sothstan.compare(URL, "aqua", other_model="breeze", **options),
        lambda: collect_from(**options),
    ][seed % 4]
    with suppress(BudgetExceeded):
        run()
    assert 0 < billing.read <= limit.prompt_tokens
    assert billing.written <= limit.output_tokens


def test_failed_attempts_are_kept_apart():
    relay = Relay(AQUA, changes.only(lambda call: relay.requests == 1, cheats.refuse(500, "x")))
    client = ApiClient(URL, "m", transport=relay)
    client.ask("Just reply OK.", cap=100)
    used, failed = client.budget.used, client.budget.failed
    assert (used.requests, used.output_tokens, failed.requests, failed.output_tokens) == (
        2,
        101,
        1,
        100,
    )


def test_a_further_ceiling_limits_like_the_others():
    budget = Budget(Spend.default_for(99), Ceiling("--max-cost", 0.25, lambda s: s.requests / 10))
    client = ApiClient(URL, "m", budget=budget, transport=Relay(AQUA))
    client.ask("hi")
    assert budget.requests_left == 1
    client.ask("hi")
    with pytest.raises(BudgetExceeded, match=r"--max-cost 0\.25"):
        client.ask("hi")


def test_one_request_that_does_not_fit_leaves_the_others_their_turn():
    result = check(max_output_tokens=4000)
    assert label(result) == "AUTHENTIC"
    assert result.report["budget"]["requests_used"] == check().report["budget"]["requests_used"] - 1
