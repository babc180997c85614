"""The same cheats with no baseline, where only references are at hand."""

import json
import random

import cheats
import pytest
from support import URL, finding, kinds, label

import sothstan
from sothstan.mock import CORAL, CORAL_MINI, DUNE, Relay, changes
from sothstan.mock.__main__ import demo_relays
from sothstan.render.check.headline import caveats

CHEAPER = changes.swap(CORAL_MINI)


def check(*added, seed=0, **options):
    relay = Relay(CORAL, *added, changes.set_reply(model="coral"), seed=seed)
    options = {"transport": relay, "rng": random.Random(seed), "concurrency": 1, **options}
    return sothstan.verify(URL, "coral", **options)


def test_a_pass_fits_its_budget_and_says_how_many_requests_it_covers():
    result = check()
    used = result.report["budget"]["requests_used"]
    assert (label(result), kinds(result), used <= 100) == ("AUTHENTIC", set(), True)
    assert result.report["requests_covered"] == used
    assert f"covers {used} requests" in caveats(result.sealed.report)[0].en


def test_a_cheaper_model_for_long_requests_is_flagged():
    result = check(changes.only(lambda call: len(json.dumps(call.body)) >= 3000, CHEAPER))
    assert finding(result, "mixed_routing").figures["substitute"] == "coral-mini"


@pytest.mark.parametrize("substitute", [CORAL_MINI, DUNE])
@pytest.mark.parametrize("when", [lambda call: call.tools, lambda call: len(call.turns) > 1])
def test_tools_and_turns_withhold_a_pass_and_never_accuse(when, substitute):
    assert label(check(changes.only(when, changes.swap(substitute)))) == "INCONCLUSIVE"


def test_an_endpoint_that_refuses_tools_still_passes():
    refuse = changes.only(lambda call: call.tools, cheats.refuse(400, "tools are not supported"))
    assert label(check(refuse)) == "AUTHENTIC"


def test_a_swap_late_in_a_run_is_flagged():
    assert check(cheats.after_requests(30, CHEAPER)).verdict.claim_mismatch


def test_a_model_with_a_reference_is_blamed_for_calling_no_tool():
    assert kinds(check(cheats.set_request(tools=())), "alarm") == {"tool_calls_broken"}


@pytest.mark.parametrize("served", [changes.recount(cheats.by_character_class), changes.pad(0)])
def test_a_recount_and_a_vendors_tokens_for_tools_raise_nothing(served):
    for_tools = changes.only(lambda call: call.tools, changes.pad(700))
    assert label(check(for_tools, served)) == "AUTHENTIC"


def test_a_long_hidden_prompt_is_found_at_quick_depth():
    result = check(changes.pad(2480), depth="quick")
    assert finding(result, "extra_input_tokens").figures["tokens"] == pytest.approx(2480, abs=60)
    assert result.report["budget"]["requests_used"] <= 12


def test_the_served_mock_obeys_every_probe():
    options = {"transport": demo_relays()["v1"], "rng": random.Random(0), "concurrency": 1}
    baseline = sothstan.collect_baseline_signals(URL, "aqua", effort_tiers=["max"], **options)
    result = sothstan.verify(URL, "aqua", baseline, context_tokens=2000, **options)
    unchecked = [each.probe for each in result.verdict.probes if each.status != "checked"]
    not_offered = {"lists", "ledger", "attachments", "extended_thinking"}
    assert (set(unchecked) - not_offered, kinds(result)) == (set(), set())
