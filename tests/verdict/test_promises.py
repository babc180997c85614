"""The stated rates and bounds, held by what `decide` does and not by its constants."""

import math
import random
import re
from dataclasses import replace
from statistics import mode

import cheat_matrix
import cheats
import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, ROOT, check, finding, kinds, label

from sothstan import decide
from sothstan.errors import UsageError
from sothstan.identity.baselines.blocks import Block, stages
from sothstan.identity.baselines.two_sample import judge_pair
from sothstan.identity.baselines.words import hashed
from sothstan.mock import AQUA, BREEZE, changes
from sothstan.probes import read
from sothstan.render import render
from sothstan.render.check.page import report_page
from sothstan.storage.records import now
from sothstan.types import Baseline, Observation, Question, RequestId, Shape
from sothstan.verdict import THRESHOLDS_DOC
from sothstan.verdict.thresholds import THRESHOLDS


def model(name, borrows=None):
    """A draw of six words. With `borrows`, half of the places have that model's favourites."""
    owners = [borrows if borrows and place % 2 else name for place in range(6)]
    words = [random.Random(f"{owner}{at}").sample(range(12), 4) for at, owner in enumerate(owners)]
    return lambda rng: tuple(f"w{rng.choices(each, [8, 4, 2, 1])[0]}" for each in words)


def mix(usual, other, share):
    return lambda rng: (other if rng.random() < share else usual)(rng)


def baseline_of(name, draw, rng):
    questions = (Question.split(f"q{i}", [draw(rng) for _ in range(60)], rng) for i in range(4))
    return Baseline(name, "", now(), "", Shape(), 0, tuple(questions))


def asked(claimed, draw, rng, blocks=3):
    return [
        Observation(RequestId.of("questions", question.id, stage, index), answer=draw(rng))
        for stage in range(blocks)
        for question in claimed.questions
        for index in range(stages(question)[stage].size)
    ]


A, B = model("a"), model("b")
RNG = random.Random(0)
OF_A, OF_B = baseline_of("a", A, RNG), baseline_of("b", B, RNG)


def verdict_on(observations, claimed=OF_A, rivals=(OF_B,)):
    return decide(read(observations), claimed, rivals)


def test_the_claim_is_rejected_just_where_e_bears_out_the_stated_rate():
    rng = random.Random(1)
    verdicts = [verdict_on(asked(OF_A, mix(A, B, 0.15), rng, blocks=2)) for _ in range(80)]
    assert sum(15 < math.exp(each.log_e) < 100 for each in verdicts) >= 5
    for verdict in verdicts:
        e = math.exp(verdict.log_e)
        assert not (verdict.claim_mismatch and e < 100)
        assert verdict.claim_mismatch or e < 200
    assert {"leaning", "matches", "mixed"} <= {each.reason for each in verdicts}


def test_two_endpoints_are_different_just_where_e_bears_out_the_stated_rate():
    rng = random.Random(2)

    def side(draw):
        return [
            Block(f"q{i}", s, tuple(draw(rng) for _ in range(4)), 4)
            for s in (0, 1)
            for i in range(3)
        ]

    pairs = [judge_pair(side(A), side(mix(A, B, 0.6))) for _ in range(80)]
    assert sum(10 < math.exp(each.log_e) < 100 for each in pairs) >= 5
    assert all((each.outcome == "different") == (math.exp(each.log_e) >= 100) for each in pairs)


def test_the_parts_of_alpha_add_up_to_the_rate_that_is_stated():
    parts = [value for name, value in THRESHOLDS.items() if name.startswith("alpha_")]
    assert sum(parts) == pytest.approx(0.01)
    assert "| `alpha` | 0.01 |" in THRESHOLDS_DOC


def test_every_threshold_in_the_source_is_published():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r'Threshold\(\s*"(\w+)"', source)) - THRESHOLDS.keys() == set()


def test_a_pass_excludes_no_share_that_so_few_replies_could_have_hidden():
    result = check()
    bound, replies = result.verdict.could_miss, result.verdict.replies
    assert (label(result), (1 - bound) ** replies < 0.05) == ("AUTHENTIC", True)
    assert (1 - bound / 2) ** replies > 0.05


def test_a_pass_seldom_states_a_bound_below_the_true_share():
    rng = random.Random(3)
    verdicts = [verdict_on(asked(OF_A, mix(A, B, 0.12), rng, blocks=2)) for _ in range(100)]
    passes = [each for each in verdicts if each.label.value == "AUTHENTIC"]
    assert len(passes) >= 5
    assert sum(each.could_miss < 0.12 for each in passes) <= 1


def test_the_model_that_really_answers_is_seldom_ruled_out():
    rng = random.Random(4)
    ruled_out = 0
    for _ in range(60):
        claimed, twin = (baseline_of(name, A, rng) for name in ("a", "twin"))
        ruled_out += not verdict_on(asked(claimed, A, rng), claimed, [twin]).standing_rivals
    assert ruled_out <= 2


def lose(observations, lost):
    return [replace(each, answer=None) if lost(each.id.key) else each for each in observations]


def test_a_block_that_lost_most_of_its_replies_is_void():
    observations = asked(OF_A, A, random.Random(5))
    first = OF_A.questions[0].id
    whole = verdict_on(observations).replies
    for lost, counted in ((4, whole - 4), (5, whole - 8)):
        thinned = lose(
            observations, lambda key, n=lost: key[:2] == (first, "2") and int(key[2]) < n
        )
        assert verdict_on(thinned).replies == counted


def test_replies_that_were_lost_for_what_they_held_accuse_nobody():
    rng = random.Random(6)
    usual = mode(A(rng)[0] for _ in range(99))

    def survivor(rng):
        return next(reply for reply in iter(lambda: A(rng), None) if reply[0] != usual)

    def as_retried(each):
        return replace(each, answer=survivor(rng), retries=1) if each.answer[0] == usual else each

    like_the_survivors = baseline_of("b", survivor, rng)
    for _ in range(10):
        observations = list(map(as_retried, asked(OF_A, A, rng)))
        assert not verdict_on(observations, rivals=[like_the_survivors]).claim_mismatch
    unmarked = [replace(each, retries=0) for each in observations]
    assert verdict_on(unmarked, rivals=[like_the_survivors]).claim_mismatch


def test_a_rival_is_named_only_if_the_replies_fit_it_as_its_own_do():
    rng = random.Random(7)
    swapped = [verdict_on(asked(OF_A, B, rng)) for _ in range(10)]
    resembling = [verdict_on(asked(OF_A, model("c", borrows="b"), rng)) for _ in range(10)]
    assert all(each.runner_up_fits for each in swapped)
    assert all(each.claim_mismatch and not each.runner_up_fits for each in resembling)
    assert not [f for each in resembling for f in each.findings if f.kind == "mixed_routing"]


def test_the_page_says_closest_to_and_gives_only_the_rate_that_it_stands_on():
    report = check(served=BREEZE).sealed.report
    page = " ".join(render(report_page(report), ".txt", "en").split())
    assert ("fits breeze" in page, "1,000" in page, "Drift" in page) == (True, False, True)
    unfit = replace(report, verdict=replace(report.verdict, runner_up_fits=False))
    page = " ".join(render(report_page(unfit), ".txt", "en").split())
    assert ("closest to breeze" in page, "likely breeze" in page) == (True, False)


@pytest.mark.parametrize("dated", [True, False])
def test_the_library_knows_an_old_baseline_without_being_told_the_date(dated):
    observations = check(served=BREEZE).observations
    signals = read(each if dated else replace(each, at=None) for each in observations)
    old = replace(AQUA_BASELINE, date="2020-01-01T00:00:00+00:00")
    assert decide(signals, AQUA_BASELINE, [BREEZE_BASELINE]).label.value == "MISMATCH"
    assert decide(signals, old, [BREEZE_BASELINE]).label.value == "SUSPICIOUS"


def recorded_by_an_older(probe, baseline=AQUA_BASELINE):
    return replace(baseline, probe_versions={**baseline.probe_versions, probe: 0})


def test_the_record_of_an_older_probe_is_skipped_with_a_note():
    coarse = replace(AQUA, rounding=0.25)
    result = check(served=coarse, claimed=recorded_by_an_older("precision"))
    assert (label(result), "older version of precision" in result.verdict.left_out[0].en) == (
        "AUTHENTIC",
        True,
    )
    result = check(rivals=[recorded_by_an_older("questions", BREEZE_BASELINE)])
    assert (result.verdict.reason, "all of it" in result.verdict.left_out[0].en) == (
        "no_rival",
        True,
    )
    with pytest.raises(UsageError, match="older version of questions"):
        check(claimed=recorded_by_an_older("questions"))


def test_a_baseline_with_no_calibration_replies_is_an_error():
    hollow = replace(OF_A, questions=tuple(replace(q, calibration=()) for q in OF_A.questions))
    for claimed, rival in ((hollow, OF_B), (OF_B, hollow)):
        with pytest.raises(UsageError, match="calibration"):
            decide([], claimed, [rival])


def test_a_pass_lists_each_probe_and_why_it_was_not_checked():
    result = check(cheats.hide_usage(), probes=["questions", "template"])
    listed = {each["name"]: each for each in result.report["probes"]}
    statuses = [listed[name]["status"] for name in ("questions", "template", "context")]
    assert (label(result), statuses) == ("AUTHENTIC", ["checked", "stood_down", "not_run"])
    assert all(bool(each["reason"]) == (each["status"] != "checked") for each in listed.values())
    page = render(report_page(result.sealed.report), ".md", "en")
    assert all(name in page for name in listed)


def test_a_probe_whose_requests_fail_is_listed_as_failed():
    failing = changes.only(lambda call: "small cafe" in call.prompt, cheats.refuse(500, "no"))
    (cache,) = (each for each in check(failing).verdict.probes if each.probe == "cache")
    assert (cache.status, "server" in cache.why.en) == ("failed", True)


def parting_late(logprob_shift):
    def edit(call, reply):
        logprobs = tuple(each - logprob_shift for each in reply.logprobs)
        return replace(
            reply, text=" ".join([*reply.text.split()[:17], "zzz", "zzz"]), logprobs=logprobs
        )

    return changes.only(lambda call: call.temperature == 0, changes.after(edit))


def test_logprobs_show_coarse_weights_that_the_words_do_not():
    assert not kinds(check(parting_late(0.05), probes=["precision"]), "alarm")
    alarm = finding(check(parting_late(0.3), probes=["precision"]), "precision_differs")
    assert alarm.figures["logprob_gap"] == pytest.approx(0.3)


@pytest.mark.parametrize(("odd", "rejected"), [(2, False), (3, False), (4, True)])
def test_the_reasoning_probe_rejects_only_at_its_own_part_of_alpha(odd, rejected):
    def traits(index, word):
        return Observation(
            RequestId.of("reasoning", index), answer=("silent", "0", "-", "plain", word)
        )

    claimed = replace(OF_A, observations=tuple(traits(index, "the") for index in range(20)))
    observations = asked(claimed, A, random.Random(8))
    observations += [traits(index, "well" if index < odd else "the") for index in range(4)]
    assert verdict_on(observations, claimed).claim_mismatch == rejected


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_stranger_with_a_rivals_commonest_answers_is_only_closest_to_it(seed):
    steady = check(served=replace(BREEZE, falloff=0.12), seed=seed).verdict
    assert (steady.claim_mismatch, steady.runner_up, steady.runner_up_fits) == (
        True,
        "breeze",
        False,
    )
    assert check(served=BREEZE, seed=seed).verdict.runner_up_fits


@pytest.mark.parametrize("hashed_side", ["baseline", "endpoint"])
def test_a_word_that_only_one_side_hashed_is_still_the_same_word(hashed_side):
    def hidden(rng):
        return tuple(map(hashed, A(rng)))

    recorded, served = (hidden, A) if hashed_side == "baseline" else (A, hidden)
    claimed = baseline_of("a", recorded, random.Random(9))
    assert not verdict_on(asked(claimed, served, random.Random(10)), claimed).claim_mismatch


@pytest.mark.parametrize("seed", [1, 4])
def test_a_run_that_needs_all_its_questions_can_still_confirm_a_fault(seed):
    cheat = cheats.inject("You are our agent.", replacing=True)
    result = cheat_matrix.check(cheat_matrix.DEAR, [cheat], "aqua", seed, effort_tiers=("high",))
    assert (result.verdict.replies > 70, "system_prompt_dropped" in kinds(result)) == (True, True)
