import json
import math
import random
import struct
from statistics import fmean

import pytest
from fit_references import PINNED, pinned_scores

from sothstan.identity.references.features import COUNT, HIGHEST, SHORTEST, features
from sothstan.identity.references.references import built_in, demo, is_replay, marks_of
from sothstan.identity.references.scores import WEIGHT_ZERO
from sothstan.mock import AQUA, CORAL


def drawn(rng, length=300):
    return tuple(rng.choices(range(1, HIGHEST + 1), k=length))


def odd_lists():
    rng = random.Random(0)
    yield from (drawn(rng, length) for length in (SHORTEST, 81, 130, 199, 200, 201, 333, 2000))
    yield from ((1,) * 80, (355,) * 333, (1, 355) * 100, tuple(range(1, 356)))
    yield tuple(range(355, 0, -1))


@pytest.mark.parametrize(
    "numbers", [*odd_lists()], ids=lambda numbers: f"{numbers[:2]}{len(numbers)}"
)
def test_every_list_has_all_features_and_finite_scores(numbers):
    assert len(features(numbers)) == COUNT
    gaps, fits, chance = built_in().score(numbers)
    assert len(gaps) == len(fits) == len(built_in().models)
    assert min(gaps) == 0
    assert all(map(math.isfinite, (*gaps, *fits, chance)))


def test_the_built_in_scores_are_those_that_were_pinned_when_they_were_fitted():
    pinned = json.loads(PINNED.read_text("utf-8"))
    expected = {name: pytest.approx(scores, abs=0.002) for name, scores in pinned.items()}
    assert pinned_scores(built_in()) == expected


@pytest.mark.parametrize("seed", range(3))
def test_packed_weights_give_the_plain_sums(seed):
    rng, scorer = random.Random(seed), demo().whole
    measured = [rng.uniform(-7, 7) for _ in range(COUNT)]
    lines = [*(pattern.signal for pattern in scorer.patterns), scorer.chance]
    weights = struct.unpack(f"<{COUNT * len(lines)}H", scorer.weights)
    plain = [
        offset + scale * sum((w - WEIGHT_ZERO) * x for w, x in zip(column, measured, strict=True))
        for (scale, offset), column in zip(
            lines, (weights[at :: len(lines)] for at in range(len(lines))), strict=True
        )
    ]
    assert scorer.apply(measured) == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("length", [SHORTEST, 150, 199, 200, 333])
def test_a_models_own_lists_fit_it_at_every_length_and_a_strangers_do_not(length):
    rng, at = random.Random(length), demo().models.index(demo().get("coral"))
    own, foreign = (
        fmean(demo().score(tuple(model.number_list(rng, length))).fits[at] for _ in range(6))
        for model in (CORAL, AQUA)
    )
    assert own == pytest.approx(1, abs=0.12)
    assert foreign < 0.4


def test_a_generators_lists_are_true_chance():
    rng = random.Random(0)
    assert fmean(built_in().score(drawn(rng)).chance for _ in range(8)) == pytest.approx(
        1, abs=0.15
    )


def test_a_replay_is_seen_cut_or_shifted_but_a_shared_opening_is_none():
    rng = random.Random(0)
    recorded, fresh = (tuple(CORAL.number_list(rng, 300)) for _ in range(2))
    marks = marks_of(recorded)
    for copy in (recorded, recorded[:SHORTEST], recorded[7:], fresh[:50] + recorded[60:]):
        assert is_replay(copy, marks)
    assert not is_replay(recorded[:60] + fresh[60:], marks)
