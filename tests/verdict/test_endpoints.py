"""What relays do, and the right result for each."""

import random
from dataclasses import replace

import cheats
import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, check, collect, finding, kinds, label

from sothstan import ApiError, decide
from sothstan.mock import AQUA, BREEZE, Model, Relay, changes
from sothstan.mock.models import toy_tokenizer
from sothstan.probes import read
from sothstan.render import render
from sothstan.render.check.page import report_page

STRANGER = Model("stranger", kinship=0)
AS_AQUA = changes.set_reply(model="aqua")
OLD = "2020-01-01T00:00:00+00:00"


def text_of(result, lang="en"):
    return render(report_page(result.sealed.report), ".txt", lang)


def test_an_honest_endpoint_passes_within_the_budget_and_says_what_it_could_miss():
    result = check()
    assert (label(result), result.exit_code, kinds(result)) == ("AUTHENTIC", 0, set())
    assert result.verdict.strong_match
    assert 0 < result.verdict.could_miss <= 0.1
    assert result.report["budget"]["requests_used"] <= 150
    assert "% of requests going to" in text_of(result)


def test_every_chat_call_failing_authentication_is_no_verdict():
    with pytest.raises(ApiError) as caught:
        check(cheats.refuse(401, "invalid token"))
    assert caught.value.kind == "auth"
    assert (caught.value.report["exit_code"], caught.value.report["verdict"]) == (4, None)


def test_a_sibling_with_the_right_label_and_counts_is_named():
    result = check(AS_AQUA, served=BREEZE)
    assert (label(result), result.verdict.runner_up, result.exit_code) == ("MISMATCH", "breeze", 2)
    assert result.verdict.margin < 0
    assert next(iter(result.verdict.match)) == "breeze"
    assert result.report["budget"]["requests_used"] <= 25
    assert AQUA_BASELINE.date[:10] in text_of(result)
    assert "collect it again" in text_of(result)


@pytest.mark.parametrize(("shown", "rival"), [("aqua-2026-05-01", None), ("breeze-0105", "breeze")])
def test_the_model_field_weighs_nothing(shown, rival):
    result = check(changes.set_reply(model=shown))
    assert label(result) == "AUTHENTIC"
    note = finding(result, "model_field_differs")
    assert note.figures["rival"] == rival
    assert ("ANOTHER MODEL, breeze" in note.message) == bool(rival)


def test_partial_routing_gives_the_substitute_the_share_and_its_interval():
    result = check(changes.mix(BREEZE, 0.3), AS_AQUA)
    figures = finding(result, "mixed_routing").figures
    assert (label(result), figures["substitute"]) == ("SUSPICIOUS", "breeze")
    assert 0 < figures["low"] < 0.3 < figures["high"] < 0.8
    assert [event["kind"] for event in result.report["hard_events"]] == ["mixed_routing"]


def test_padding_is_found_and_identity_holds():
    result = check(changes.pad(2000))
    alarm = finding(result, "extra_input_tokens")
    assert (label(result), result.verdict.claim_mismatch) == ("SUSPICIOUS", False)
    assert (alarm.figures["tokens"], kinds(result)) == (2000, {"extra_input_tokens"})
    assert "hidden prompt or padding" in alarm.message


def test_a_few_extra_tokens_are_only_a_note():
    result = check(changes.pad(9))
    assert (label(result), kinds(result, "note")) == ("AUTHENTIC", {"extra_input_tokens"})


@pytest.mark.parametrize(("read_by", "written_by"), [(1.2, 1.2), (1.2, 1.0), (1.0, 1.5)])
def test_a_markup_is_measured_and_identity_holds(read_by, written_by):
    result = check(changes.mark_up(read_by, written_by))
    assert (kinds(result), result.verdict.claim_mismatch) == ({"usage_inflated"}, False)
    assert finding(result, "usage_inflated").figures == pytest.approx(
        {"input_markup": read_by - 1, "output_markup": written_by - 1}, abs=0.011
    )


def test_a_prompt_injected_on_one_shape_is_found_with_the_shape_named():
    result = check(changes.only(lambda call: call.cap > 2000, cheats.inject("be nice " * 100)))
    assert finding(result, "extra_input_tokens").figures["shapes"] == ["large_cap"]
    assert "large output cap" in text_of(result)


def test_hiding_usage_does_not_hide_a_sibling():
    result = check(cheats.hide_usage(), served=BREEZE)
    assert label(result) == "MISMATCH"
    assert "usage_unavailable" in kinds(result)


def test_silent_truncation_is_bracketed():
    result = check(cheats.truncate(3000), context_tokens=32_000)
    figures = finding(result, "context_truncated").figures
    assert figures["low"] <= 3000 <= figures["high"] <= 1.6 * figures["low"]


def test_a_whole_window_and_an_honest_refusal_raise_nothing():
    too_long = changes.only(lambda call: len(call.prompt) > 20_000, cheats.refuse(400, "too long"))
    assert (
        label(check(depth="deep")) == label(check(too_long, context_tokens=32_000)) == "AUTHENTIC"
    )


def test_a_model_that_never_calls_tools_is_not_blamed():
    clumsy = replace(AQUA, obeys=0.0)
    assert not kinds(
        check(served=clumsy, claimed=collect(clumsy), probes=["tools", "context"]), "alarm"
    )


def test_what_a_model_says_of_itself_is_never_asked():
    asked = []

    def record(call):
        asked.append(call.prompt.lower())
        return call

    assert label(check(changes.before(record))) == "AUTHENTIC"
    assert not [p for p in asked if any(w in p for w in ("sothstan", "who are you", "which model"))]
    assert str(AQUA_BASELINE.seed) not in "".join(asked)


@pytest.mark.parametrize("served", [BREEZE, replace(STRANGER, count=toy_tokenizer("other"))])
def test_an_old_baseline_gives_at_most_suspicious(served):
    result = check(served=served, claimed=replace(AQUA_BASELINE, date=OLD))
    assert label(result) == "SUSPICIOUS"
    assert "stale_baseline" in kinds(result)


def test_ignored_parameters_and_reworded_errors_are_notes():
    result = check(cheats.set_request(temperature=None, cap=None), cheats.wrap_errors())
    assert label(result) == "AUTHENTIC"
    assert finding(result, "parameter_ignored").figures["parameters"] == ["cap", "temperature"]
    assert {"errors_differ", "gateway"} <= kinds(result, "note")


def test_an_endpoint_that_overruns_caps_stops_at_the_budget():
    result = check(changes.set_reply(output_tokens=5000), max_output_tokens=22_000)
    assert 10_000 < result.report["budget"]["output_tokens_used"] <= 22_000
    assert label(result) != "MISMATCH"
    assert "--max-output-tokens" in text_of(result)


def test_an_exact_cache_is_a_note():
    result = check(cheats.cache())
    assert (label(result), kinds(result)) == ("AUTHENTIC", {"cached_replies"})


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("reach", [lambda call: True, lambda call: call.prompt.isascii()])
def test_a_cache_that_defeats_the_variation_is_never_an_accusation(seed, reach):
    result = check(changes.only(reach, cheats.semantic_cache()), seed=seed)
    assert (label(result), result.verdict.reason) == ("INCONCLUSIVE", "cached")


def test_a_cache_that_confuses_other_probes_too_raises_no_alarm():
    result = check(
        cheats.cache(lambda call: call.prompt[:60] if call.cap == 60 else call.prompt[:12])
    )
    assert (label(result), kinds(result, "alarm")) == ("INCONCLUSIVE", set())


def test_a_consistent_model_is_not_called_cached():
    steady, rival = replace(AQUA, falloff=0.0), replace(BREEZE, falloff=0.0)
    baselines = {"claimed": collect(steady), "rivals": [collect(rival)]}
    result = check(served=steady, **baselines)
    assert (label(result), kinds(result)) == ("AUTHENTIC", set())
    assert label(check(served=rival, **baselines)) == "MISMATCH"


def test_an_invented_thinking_signature_earns_nothing():
    thinker, cheap = (replace(model, thinks=80, quiet_at=()) for model in (AQUA, BREEZE))
    baselines = {"claimed": collect(thinker, api="messages"), "rivals": [collect(cheap)]}
    assert label(check(served=cheap, **baselines)) == "MISMATCH"


def test_an_unknown_model_crosses_the_hard_floor():
    result = check(AS_AQUA, served=STRANGER)
    assert (label(result), result.verdict.reason) == ("MISMATCH", "unfamiliar")
    assert "mixed_routing" not in kinds(result)


@pytest.mark.parametrize(
    ("change", "shift"),
    [
        (cheats.inject("You are a pirate of the seven seas."), ("hidden_prompt",)),
        (changes.set_reply(thinking="hm"), ("thinking",)),
        (cheats.hide_usage(), ()),
        (changes.recount(cheats.by_character_class), ()),
    ],
)
def test_answers_that_may_have_shifted_honestly_give_at_most_suspicious(change, shift):
    result = check(change, served=STRANGER)
    assert (label(result), result.verdict.shifts) == ("SUSPICIOUS", shift)


def test_a_rivals_own_template_is_no_hidden_prompt():
    rival = replace(BREEZE, template=40)
    result = check(served=rival, rivals=[collect(rival)])
    assert (label(result), kinds(result, "alarm")) == ("MISMATCH", set())


@pytest.mark.parametrize("seed", range(10))
def test_a_pool_of_channels_that_count_in_three_ways_is_no_other_tokenizer(seed):
    pool = (
        changes.sometimes(0.5, cheats.inject("Be brief and polite at all times.")),
        changes.sometimes(0.6, changes.recount(cheats.by_character_class)),
    )
    assert label(check(*pool, served=STRANGER, seed=seed)) == "SUSPICIOUS"


def test_two_templates_alone_are_several_channels():
    result = check(changes.mix(replace(AQUA, template=5), 0.5))
    assert (label(result), kinds(result)) == ("AUTHENTIC", {"several_channels"})


def test_coarse_weights_are_found_without_logprobs():
    result = check(cheats.set_request(logprobs=False), served=replace(AQUA, rounding=0.25))
    assert (label(result), kinds(result, "alarm")) == ("SUSPICIOUS", {"precision_differs"})


@pytest.mark.parametrize("more", [[], [cheats.cache(lambda call: call.prompt + call.system)]])
def test_precision_stands_down_where_temperature_is_ignored(more):
    result = check(cheats.set_request(temperature=None), *more, served=replace(AQUA, rounding=0.25))
    assert "precision_differs" not in kinds(result)


def test_thinking_of_another_length_is_rejected_at_equal_effort():
    thinker = replace(AQUA, thinks=400, quiet_at=())
    only = {"probes": ["questions", "reasoning"]}
    claimed = collect(thinker, samples=40, **only)
    result = check(served=replace(thinker, thinks=24), claimed=claimed, **only)
    assert (label(result), result.verdict.reason) == ("SUSPICIOUS", "rejected")


def test_a_claim_stands_if_any_of_its_variants_does():
    other_channel = replace(STRANGER, name="aqua", template=60)
    variants = [AQUA_BASELINE, replace(collect(other_channel), date=OLD)]
    assert label(check(served=other_channel, claimed=variants)) == "AUTHENTIC"
    assert label(check(served=BREEZE, claimed=variants)) == "MISMATCH"


def test_no_rival_or_one_too_alike_is_inconclusive():
    assert check(rivals=[]).verdict.reason == "no_rival"
    twin = replace(collect(AQUA, seed=5, rng=random.Random(5)), model="twin")
    result = check(rivals=[BREEZE_BASELINE, twin])
    assert (label(result), result.verdict.standing_rivals) == ("INCONCLUSIVE", ("twin",))
    assert "--ignore-rival" in text_of(result)


def test_a_rival_with_other_prompts_is_skipped_with_a_note():
    private = collect(BREEZE, questions=["a?", "b?", "c?"], samples=12)
    result = check(rivals=[private])
    assert result.verdict.reason == "no_rival"
    assert "other prompts" in text_of(result)


def test_replies_lost_to_a_filter_are_no_evidence():
    favourite = AQUA_BASELINE.questions[0].design[0][0]
    drop = changes.after(
        lambda call, r: replace(r, text="") if len(r.text) % 2 or favourite in r.text else r
    )
    result = check(changes.only(lambda call: call.prompt.count("\n") > 8, drop))
    assert (label(result), result.verdict.reason) == ("INCONCLUSIVE", "withheld")


@pytest.mark.parametrize(("depth", "most"), [("quick", 40), ("standard", 210), ("deep", 460)])
def test_depth_bounds_the_requests(depth, most):
    twin = replace(AQUA_BASELINE, model="twin")  # never ruled out, so nothing stops early
    relay = Relay(AQUA)
    result = check(rivals=[twin], depth=depth, transport=relay)
    assert most / 3 < relay.requests == result.report["budget"]["requests_used"] <= most
    assert ("--samples 130" in text_of(result)) == (depth == "deep")


def test_adversarial_texts_follow_the_baselines_seed():
    claimed = collect(AQUA, adversarial=True, seed=11, samples=40)
    assert "usage_inflated" in kinds(check(changes.mark_up(1.2), claimed=claimed))
    assert "token_count: the baseline was collected with another" in text_of(
        check(adversarial=True)
    )


def test_decide_is_pure():
    result = check(changes.mix(BREEZE, 0.3))
    run = result.sealed.report.evidence.run
    assert (
        decide(read(result.observations), AQUA_BASELINE, [BREEZE_BASELINE], run) == result.verdict
    )
    assert decide([], AQUA_BASELINE, [BREEZE_BASELINE]).reason == "too_few"


def test_concurrency_changes_no_verdict():
    one, many = (check(changes.mix(BREEZE, 0.3), concurrency=n).verdict for n in (1, 8))
    assert (one.share, one.log_e) == (many.share, many.log_e)
