import math
import random
from itertools import combinations

import pytest

from sothstan.identity.baselines.blocks import Block, stages
from sothstan.identity.baselines.exact import ExactTest
from sothstan.identity.baselines.profile import Profile
from sothstan.identity.share import ShareTally
from sothstan.stats import binomial_tail, fit_line, log_e_value, log_mean_exp
from sothstan.types import Baseline, Question, Shape


def every_split(items, m):
    for chosen in combinations(range(len(items)), m):
        yield [x for i, x in enumerate(items) if i not in chosen], [items[i] for i in chosen]


@pytest.mark.parametrize("seed", range(30))
def test_e_has_mean_one_over_every_choice_of_new_replies(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 9)
    weights = [math.exp(rng.choice([0, rng.uniform(-12, 12)])) for _ in range(size)]
    values = [
        math.exp(log_e_value(*split)) for split in every_split(weights, rng.randint(1, size - 1))
    ]
    assert sum(values) / len(values) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(6))
def test_e_has_mean_one_with_the_weights_that_the_product_uses(seed):
    """Fails if the weights ever learn which replies of the block are the new ones."""
    rng = random.Random(seed)

    def replies(count, words="aaabbc"):
        return [tuple(rng.choices(words, k=rng.randint(1, 3))) for _ in range(count)]

    design, bag = tuple(replies(4)), replies(9, "aabcde")
    question_id = Question("q", (), ()).id
    rival = Profile({question_id: replies(12, "bccdde")})
    values = []
    for calibration, new in every_split(bag, 3):
        baseline = Baseline(
            "m", "", "", "", Shape(), 0, (Question("q", design, tuple(calibration)),)
        )
        test = ExactTest(baseline, [rival])
        test.add(Block(question_id, 0, tuple(new), 3))
        values.append(math.exp(test.log_e))
    assert sum(values) / len(values) == pytest.approx(1)
    assert max(values) > 2


def test_e_survives_weights_that_would_overflow_a_plain_product():
    assert log_e_value([1e-30] * 40, [1e30] * 20) == pytest.approx(math.log(math.comb(60, 20)))


def test_a_block_that_is_given_twice_counts_once():
    question = Question("q", (("a",),) * 5, (("a",),) * 15)
    test = ExactTest(Baseline("m", "", "", "", Shape(), 0, (question,)), [])
    test.add(Block(question.id, 0, (("b",),) * 2, 2))
    once = test.log_e
    test.add(Block(question.id, 0, (("b",),) * 2, 2))
    assert test.log_e == once > 0


def test_blocks_divide_the_calibration_replies_without_overlap():
    for pool in range(3, 301):
        replies = tuple((str(i),) for i in range(pool))
        parts = [replies[stage.calibration] for stage in stages(Question("q", (), replies))]
        assert sum(parts, ()) == replies
        assert all(parts)


def test_binomial_tail_matches_the_direct_sum():
    rng = random.Random(0)
    for _ in range(100):
        n, p = rng.randint(1, 30), rng.random()
        k = rng.randint(0, n)
        direct = sum(math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k, n + 1))
        assert binomial_tail(k, n, p) == pytest.approx(direct)


def test_log_mean_exp_and_fit_line():
    assert log_mean_exp([1000, 1000 + math.log(3)]) == pytest.approx(1000 + math.log(2))
    assert fit_line([1, 2, 4], [5, 7, 11]) == pytest.approx((2, 3))


@pytest.mark.parametrize("share", [0.05, 0.3, 0.8])
def test_the_share_interval_covers_at_every_look_at_once(share):
    rng = random.Random(1)
    missed = 0
    for _ in range(200):
        tally, ever = ShareTally(), False
        for _ in range(10):
            like = sum(rng.random() < 0.03 + share * 0.87 for _ in range(6))
            tally.add(like, 6 - like, 0.9, 0.03)
            ever |= not tally.share().low <= share <= tally.share().high
        missed += ever
    assert missed <= 10
    assert tally.share().high - tally.share().low < 0.55


def log_e_of(new, lost=0, stage=0, planned=None):
    """Against a baseline that has only ever said "a", and no rival."""
    question = Question("q", (("a",),) * 15, (("a",),) * 45, lost)
    test = ExactTest(Baseline("m", "", "", "", Shape(), 0, (question,)), [])
    test.add(Block(question.id, stage, tuple((word,) for word in new), planned or len(new)))
    return test.log_e


def test_what_a_baseline_lost_may_have_been_just_what_surprises_now():
    whole, some, half = (log_e_of("bbbb", lost) for lost in (0, 10, 60))
    assert whole > some > half
    # Of 13 calibration replies as many again were lost: 4 of 17 surprising ones are the new.
    assert 0 < half <= math.log(math.comb(30, 4) / math.comb(17, 4))


def test_a_lost_reply_never_adds_to_the_evidence():
    assert log_e_of("bb", planned=4) < log_e_of("bbbb")
    assert log_e_of("aa", planned=4) == pytest.approx(log_e_of("aaaa"))


def test_a_block_with_no_calibration_replies_left_counts_for_nothing():
    assert log_e_of("bbbb", stage=3) == 0 < log_e_of("bbbb", stage=2)


def test_a_model_with_no_baseline_is_rejected_by_surprise_and_then_by_its_own_habits():
    question = Question("q", (("a",) * 6,) * 15, (("a",) * 6,) * 45)
    test = ExactTest(Baseline("m", "", "", "", Shape(), 0, (question,)), [])
    test.add(Block(question.id, 0, (("b",) * 6,) * 2, 2))
    assert test.log_e > math.log(20)
    test.add(Block(question.id, 1, (("b",) * 6,) * 4, 4))
    assert test.log_e > math.log(10**4)
