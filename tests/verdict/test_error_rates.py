"""Seeded simulations behind the stated error rates. tools/ runs larger ones."""

import random

import honest_gateways
import pytest
from power_methods import run_check

from sothstan.storage.records import now
from sothstan.types import Baseline, Question, Shape


def draws(rng, name, kinds, falloff):
    weights = [falloff**rank for rank in range(kinds)]
    words = [random.Random(f"{name}{place}").sample(range(3 * kinds), kinds) for place in range(6)]
    return lambda: tuple(f"w{rng.choices(each, weights)[0]}" for each in words)


def baseline_of(name, draw, rng):
    questions = (Question.split(f"q{i}", [draw() for _ in range(40)], rng) for i in range(4))
    return Baseline(name, "", now(), "", Shape(), 0, tuple(questions))


@pytest.mark.parametrize(("kinds", "falloff"), [(3, 0.02), (60, 0.98)], ids=["constant", "diverse"])
def test_at_most_one_honest_run_in_a_hundred_is_accused(kinds, falloff):
    rng = random.Random(kinds)
    labels = []
    for _ in range(200):
        honest = draws(rng, "a", kinds, falloff)
        rival = baseline_of("b", draws(rng, "b", kinds, falloff), rng)
        claimed = baseline_of("a", honest, rng)
        result = run_check(
            claimed, [rival], lambda _, draw=honest: ", ".join(draw()), rng.random(), questions=84
        )
        labels.append(result.verdict.label.value)
    assert labels.count("SUSPICIOUS") + labels.count("MISMATCH") <= 2
    assert labels.count("AUTHENTIC") > 180


@pytest.mark.parametrize("name", honest_gateways.CHANGES)
def test_each_honest_change_alone(name):
    change = honest_gateways.CHANGES[name]
    allowed = {"AUTHENTIC"}
    allowed |= {"INCONCLUSIVE"} if change.lossy or not change.harmless else set()
    allowed |= set() if change.harmless else {"SUSPICIOUS"}
    assert honest_gateways.run([name], seed=1) in allowed


def test_honest_changes_combined_are_never_a_mismatch():
    rng = random.Random(2)
    mixes = [honest_gateways.combination(rng, harmless=False) for _ in range(25)]
    assert "MISMATCH" not in {honest_gateways.run(names, seed) for seed, names in enumerate(mixes)}


def test_harmless_changes_combined_are_not_flagged():
    rng = random.Random(3)
    mixes = [honest_gateways.combination(rng, harmless=True) for _ in range(12)]
    assert {honest_gateways.run(names, seed) for seed, names in enumerate(mixes)} <= {
        "AUTHENTIC",
        "INCONCLUSIVE",
    }
