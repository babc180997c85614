import json
from dataclasses import replace

import cheats
import pytest
import safety_cheats as safety
from support import check, collect, finding, kinds, label, probe

from sothstan.mock import AQUA, BREEZE, changes
from sothstan.probes import BY_NAME, signals_of
from sothstan.probes.probe import Setup

TIERS = ["low", "medium", "high"]
SOL = replace(AQUA, juice={"low": 8, "medium": 16, "high": 40})
TERRA = replace(BREEZE, juice={"low": 12, "medium": 16, "high": 32})
BASELINES = {
    "claimed": collect(SOL, effort_tiers=TIERS),
    "rivals": [collect(TERRA, effort_tiers=TIERS)],
}


@pytest.mark.parametrize(
    ("juice", "verdict", "alarms"),
    [
        (SOL.juice, "match_declared", set()),
        (TERRA.juice, "mismatch", {"juice_mismatch"}),
        ({**SOL.juice, "high": 8}, "mismatch", {"effort_lowered"}),
        ({"low": 8}, "insufficient", set()),
        ({"low": 777}, "possible_non_gpt", set()),
    ],
)
def test_the_juice_verdict_is_the_worst_seen(juice, verdict, alarms):
    result = check(served=replace(SOL, juice=juice), probes=["juice"], **BASELINES)
    assert (result.report["juice"]["verdict"], kinds(result, "alarm")) == (verdict, alarms)


def test_long_thinking_at_a_high_tier_leaves_other_requests_alone():
    claimed = collect(replace(SOL, thinks=3000), effort_tiers=["high"], samples=4)
    assert (claimed.shape.effort, claimed.shape.headroom) == ("none", 0)


def test_a_forged_match_clears_nobody():
    result = check(cheats.forge_juice(SOL.juice), served=TERRA, **BASELINES)
    assert (label(result), result.report["juice"]["verdict"]) == ("MISMATCH", "match_declared")


def test_a_refused_effort_is_insufficient():
    refuse = changes.only(lambda call: call.effort, cheats.refuse(400, "unknown reasoning_effort"))
    result = check(refuse, served=SOL, **BASELINES)
    assert (label(result), result.report["juice"]["verdict"]) == ("AUTHENTIC", "insufficient")


@pytest.mark.parametrize("becomes", ["40", "40855", "40.5"])
def test_rewritten_output_needs_no_baseline(becomes):
    in_juice_wording = changes.only(lambda c: "Juice" in c.prompt, changes.rewrite({"32": becomes}))
    result = probe(in_juice_wording, probes=["integrity"])
    assert finding(result, "output_rewritten").figures == {"replies": {"juice/32": becomes}}
    assert label(result) == "SUSPICIOUS"


def test_an_overridden_prompt_needs_no_baseline():
    result = probe(cheats.forge_juice(SOL.juice), probes=["override"])
    assert finding(result, "prompt_overridden").figures == {"value": "16"}


def test_nothing_is_an_alarm_if_the_baselines_endpoint_does_it_too():
    rewriting = changes.rewrite({"32": "40"})
    assert not kinds(check(rewriting, claimed=collect(AQUA, rewriting), probes=["integrity"]))


@pytest.mark.parametrize("obeys", [0.0, 0.5])
def test_a_model_that_follows_instructions_badly_raises_none(obeys):
    clumsy = replace(AQUA, obeys=obeys)
    claimed = collect(clumsy, effort_tiers=TIERS, samples=8)
    for seed in range(20):
        result = check(
            served=clumsy,
            claimed=claimed,
            seed=seed,
            rivals=BASELINES["rivals"],
            probes=["juice", "integrity", "override"],
        )
        assert not kinds(result, "alarm")


def beside_low(*relay, **options):
    result = safety.check(*relay, probes=["lists", "juice"], **options)
    (coverage,) = [each for each in result.verdict.probes if each.probe == "juice"]
    asked = [each.id.key[0] for each in result.observations if each.id.probe == "juice"]
    return kinds(result, "alarm"), coverage.status, asked


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_one_effort_for_all_is_found_with_no_baseline(api):
    assert beside_low(safety.ALWAYS_LOW, api=api)[0] == {"effort_lowered"}
    assert beside_low(api=api) == (set(), "checked", ["low", "max"])


def test_the_highest_effort_is_one_that_the_model_and_the_relay_take():
    assert beside_low(name="gpt-5")[2] == ["low", "high"]
    refuses = changes.only(lambda c: c.effort == "max", cheats.refuse(400, "unknown effort"))
    assert beside_low(refuses) == (set(), "checked", ["low", "max", "high"])


def test_the_buyers_own_effort_is_the_one_that_is_tried():
    setup = Setup(signals_of(None), model="gpt-6-sol", effort="medium")
    assert [each.effort for each in next(BY_NAME["juice"].plan(setup, []))] == ["low", "medium"]


@pytest.mark.parametrize(
    ("honest", "status"),
    [
        (safety.HONEST["Has one effort number for all efforts"], "checked"),
        ([changes.only(lambda c: c.effort, cheats.set_request(effort="max"))], "unsettled"),
        ([safety.ALWAYS_LOW, cheats.hide_usage()], "unsettled"),
        ([changes.swap(replace(safety.GPT, juice={}))], "stood_down"),
    ],
    ids=["longer thinking", "raised", "no counts", "no number"],
)
def test_one_number_alone_accuses_nobody(honest, status):
    assert beside_low(*honest)[:2] == (set(), status)


def test_an_effort_in_the_name_is_left_alone_and_no_advice_names_a_refused_flag():
    assert beside_low(safety.ALWAYS_LOW, name="gpt-6-sol-low")[:2] == (set(), "not_run")
    for result in (check(probes=["juice"]), check(served=SOL, probes=["juice"], **BASELINES)):
        assert "--effort-tiers" not in json.dumps(result.report)
