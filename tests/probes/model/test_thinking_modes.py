"""Thinking that comes and goes by itself, and thinking that a relay shortens."""

from dataclasses import replace
from functools import cache

import cheats
import pytest
from support import check, collect, finding, kinds, label

from sothstan.mock import AQUA, BREEZE, changes

THINKS = changes.set_reply(thinking="Hmm.", thinking_tokens=2)
BY_CHANCE = changes.sometimes(0.5, THINKS)
ON_QUESTIONS = changes.only(lambda call: call.prompt.count("\n") > 8, THINKS)
RECORDED = {"probes": ["token_count", "template", "reasoning"], "samples": 40}


@cache
def adaptive(habit):
    return {
        "claimed": collect(AQUA, habit, **RECORDED),
        "rivals": [collect(BREEZE, habit, **RECORDED)],
    }


@pytest.mark.parametrize("habit", [BY_CHANCE, ON_QUESTIONS])
def test_chance_in_adaptive_thinking_is_no_other_mode(habit):
    verdicts = {label(check(habit, served=BREEZE, seed=n, **adaptive(habit))) for n in range(8)}
    assert verdicts == {"MISMATCH"}


@pytest.mark.parametrize("habit", [BY_CHANCE, ON_QUESTIONS])
def test_thinking_that_was_turned_off_is_another_mode(habit):
    result = check(served=BREEZE, **adaptive(habit))
    assert (label(result), result.verdict.shifts) == ("SUSPICIOUS", ("thinking",))


def test_no_thinking_at_all_is_another_mode_however_few_replies_show_it():
    """A rival's answers end a check after a dozen replies, too few for `thinking_chance`."""
    recorded = adaptive(BY_CHANCE)
    result = check(
        served=BREEZE, **{**recorded, "claimed": replace(recorded["claimed"], thinking=0.3)}
    )
    assert (label(result), result.verdict.shifts) == ("SUSPICIOUS", ("thinking",))


def by_effort(inner):
    """A model with no effort number, which thinks longer the more it is asked to."""
    lengths = {"low": 40, "high": 200, "max": 900}

    def handler(call):
        thinks = round(lengths.get(call.effort, 0) * call.rng.uniform(0.8, 1.2))
        return replace(AQUA, thinks=thinks)(call)

    return handler


def lowering(tier, to):
    return changes.only(lambda call: call.effort == tier, cheats.set_request(effort=to))


def effort(result):
    return next(each for each in result.verdict.probes if each.probe == "juice")


def test_the_length_of_thinking_shows_a_lowered_effort():
    only = {"probes": ["juice"]}
    claimed = collect(AQUA, by_effort, effort_tiers=["low", "high", "max"], samples=4, **only)
    honest = check(by_effort, claimed=claimed, **only)
    assert (kinds(honest), effort(honest).status) == (set(), "checked")
    lowered = check(by_effort, lowering("max", "high"), claimed=claimed, **only)
    assert finding(lowered, "effort_lowered").figures["served"] == "high"


@pytest.mark.parametrize("tiers", [[], ["max"], ["low", "medium"]])
def test_effort_that_the_baseline_cannot_show_is_listed(tiers):
    model = replace(AQUA, juice={"low": 8, "medium": 16, "high": 40, "max": 960})
    claimed = collect(model, effort_tiers=tiers, samples=4, probes=["limits"])
    result = check(lowering("max", "high"), served=model, claimed=claimed, probes=["juice"])
    assert (kinds(result, "alarm"), "a baseline that recorded" in effort(result).why.en) == (
        set(),
        True,
    )
