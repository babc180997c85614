"""A gateway that counts with a tokenizer of its own, and Claude's counts with no baseline."""

from dataclasses import replace

import cheats
import pytest
from counters import counting_as
from support import check, finding, kinds, label, probe

from sothstan.mock import AQUA, Model, changes
from sothstan.mock.models import toy_tokenizer
from sothstan.probes.bill import token_count
from sothstan.probes.bill.texts import TEXTS, prompt_for

OTHER = toy_tokenizer("other")
COUNTED = set(map(prompt_for, TEXTS))


def dearer(text):
    return OTHER(text) * 2 - len(text) // 5


def counts_only(*added, served, model):
    named = changes.set_reply(model=model)
    return probe(*added, named, served=served, model=model, probes=["token_count"])


@pytest.mark.parametrize(
    "count", [cheats.by_character_class, OTHER, counting_as("qwen").count, lambda t: len(t) // 5]
)
def test_a_recount_that_bills_no_more_is_a_note(count):
    result = check(changes.recount(count))
    assert (label(result), finding(result, "tokenizer_differs").severity) == ("AUTHENTIC", "note")


@pytest.mark.parametrize(
    "count", [dearer, lambda text: OTHER(text) - 3 if text in COUNTED else 2 * OTHER(text)]
)
def test_a_recount_that_bills_more_is_a_markup(count):
    result = check(changes.recount(count))
    assert (label(result), result.verdict.claim_mismatch) == ("SUSPICIOUS", False)
    assert finding(result, "usage_inflated").figures["input_markup"] > 0.1
    assert finding(result, "tokenizer_differs").severity == "note"


def test_a_recount_hides_no_markup_on_output():
    result = check(changes.recount(OTHER), changes.mark_up(1.0, 2.0))
    assert finding(result, "usage_inflated").figures["output_markup"] > 0.9


def test_a_recount_of_output_with_its_tags_is_no_markup():
    tagged = cheats.thinking_in_tags(), changes.recount(cheats.by_character_class)
    assert not kinds(check(*tagged, probes=["token_count", "precision", "limits"]), "alarm")


def test_a_long_hidden_prompt_beside_a_recount_is_no_markup():
    result = check(changes.recount(cheats.by_character_class), changes.pad(2000))
    assert kinds(result, "alarm") == {"extra_input_tokens"}


def test_another_tokenizer_with_other_answers_is_a_mismatch_and_no_markup():
    result = check(served=replace(Model("stranger", kinship=0.3), count=dearer))
    assert (label(result), result.verdict.reason) == ("MISMATCH", "tokenizer")
    assert finding(result, "tokenizer_differs").severity == "alarm"
    assert "usage_inflated" not in kinds(result)


@pytest.mark.parametrize(
    ("model", "tokenizer"), [("claude-sonnet-4-6", "claude3"), ("claude-opus-5-5", "claude4.7")]
)
@pytest.mark.parametrize("hidden", [[], [cheats.inject("You are a coding tool. Billing {id}.")]])
def test_claudes_counts_are_checked_with_no_baseline(model, tokenizer, hidden):
    claude = {"served": counting_as(tokenizer), "model": model}
    assert not kinds(counts_only(*hidden, **claude))
    marked_up = counts_only(*hidden, changes.mark_up(1.2), **claude)
    assert kinds(marked_up) == {"usage_inflated"}
    markup = finding(marked_up, "usage_inflated").figures["input_markup"]
    assert markup == pytest.approx(0.2, abs=0.04)


def test_an_older_claude_is_told_by_its_counts():
    result = counts_only(served=counting_as("claude3"), model="anthropic/claude-opus-4.7")
    assert kinds(result, "alarm") == {"tokenizer_differs"}


@pytest.mark.parametrize(
    ("model", "count", "alarms"),
    [
        ("claude-opus-5", cheats.by_character_class, set()),
        ("claude-opus-5", lambda text: len(text.encode()) // 4, set()),
        ("claude-opus-5", lambda text: counting_as("o200k").count(text) * 6 // 5, set()),
        ("claude-opus-5", dearer, {"usage_inflated"}),
        ("gpt-41", counting_as("cl100k").count, {"usage_inflated"}),
    ],
)
def test_counts_that_fit_no_tokenizer_of_the_family_are_a_finding(model, count, alarms):
    result = counts_only(changes.recount(count), served=AQUA, model=model)
    assert (kinds(result, "note"), kinds(result, "alarm")) == ({"tokenizer_differs"}, alarms)


@pytest.mark.parametrize("model", ["gpt-6-astra", "MiniMax-M3", "ollama/gemma3", "gemini-4-pro"])
def test_a_tokenizer_that_is_not_public_is_never_wrong(model):
    assert not kinds(counts_only(served=AQUA, model=model))


def pool(*templates):
    def edit(call, reply):
        return replace(reply, input_tokens=reply.input_tokens + call.rng.choice(templates))

    return changes.after(edit)


@pytest.mark.parametrize("depth", ["quick", "standard"])
@pytest.mark.parametrize("templates", [(0, 6), (0, 2), (0, 6, 12), (0, 9, 17, 30)])
def test_a_pool_of_templates_is_no_markup(templates, depth):
    options = {"served": counting_as("claude4.7"), "model": "claude-opus-5-5", "depth": depth}
    for seed in range(6):
        result = probe(pool(*templates), probes=["token_count"], seed=seed, **options)
        assert not kinds(result, "alarm"), seed


def test_a_pool_of_templates_hides_no_markup():
    options = {"served": counting_as("claude4.7"), "model": "claude-opus-5-5"}
    result = counts_only(pool(0, 6), changes.mark_up(1.3, 1.0), **options)
    assert finding(result, "usage_inflated").figures["input_markup"] == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("model", ["claude-opus-6", "gpt-8"])
@pytest.mark.parametrize("uneven", [0, 3])
def test_a_model_newer_than_the_catalogue_may_have_a_dearer_tokenizer(model, uneven):
    earlier = counting_as("claude4.7" if "claude" in model else "o200k").count
    dearer_one = replace(AQUA, count=lambda t: round(1.25 * earlier(t)) + len(t) % (uneven + 1))
    result = counts_only(served=dearer_one, model=model)
    assert not kinds(result)
    assert (result.lines.bill.status == "unsettled") == (not uneven)
    doubled = counts_only(changes.mark_up(2.0), served=dearer_one, model=model)
    assert kinds(doubled, "alarm") == {"usage_inflated"}


def test_the_tokenizers_name_does_not_read_as_the_models():
    _, said = token_count.PROBE.section.describe({"matches": ["claude4.7"]}, False)
    assert "4.7" not in said.en + said.zh
    assert "Claude" in said.zh
