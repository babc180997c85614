from dataclasses import replace

import cheats
import pytest
from support import check, collect, finding, kinds, label, probe

from sothstan.mock import AQUA, BREEZE, changes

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
