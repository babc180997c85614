import random

import pytest

from sothstan.identity.baselines.blocks import Block
from sothstan.identity.baselines.two_sample import judge_pair, measure


def replies(rng, words, count=12):
    """Of a model that keeps to no format: any word can come at any place."""
    return [tuple(rng.sample(words, 6)) for _ in range(count)]


def vocabulary(start, size=150):
    return [f"w{index}" for index in range(start, start + size)]


def bound(sides):
    """As `compare` states it."""
    first, second = (
        [Block(f"q{at}", 0, tuple(pair[side]), len(pair[side])) for at, pair in enumerate(sides)]
        for side in (0, 1)
    )
    return judge_pair(first, second).could_miss


def test_no_shared_word_is_1_and_constant_equal_replies_are_0():
    assert measure([([("a", "b")] * 4, [("c", "d")] * 4)]) == (1, 0)
    assert measure([([("a", "b")] * 4, [("a", "b")] * 4)]) == (0, 0)


def test_shared_labels_bring_two_models_no_closer():
    rng = random.Random(0)
    bare = [replies(rng, vocabulary(start, 20)) for start in (0, 10)]
    labelled = [
        [tuple(f"label{at}_{word}" for at, word in enumerate(reply)) for reply in side]
        for side in bare
    ]
    assert measure([labelled]) == pytest.approx(measure([bare]))


def test_a_model_with_no_format_is_still_bounded_close_to_itself():
    rng = random.Random(1)
    sides = [[replies(rng, vocabulary(0)) for _ in "ab"] for _ in range(8)]
    assert bound(sides) < 0.35


def test_the_bound_holds_the_true_distance():
    rng = random.Random(2)
    bounds = [
        bound([[replies(rng, vocabulary(start, 50)) for start in (0, 10)] for _ in range(8)])
        for _ in range(100)
    ]
    assert sum(each < 10 / 50 for each in bounds) <= 2
