"""The bill on every path that a client uses, and on every reply of a run."""

from dataclasses import replace

import cheats
import pytest
from counters import counting_as
from support import check, collect, finding, kinds, label, probe

from sothstan.mock import AQUA, changes

COUNTS = {"probes": ["token_count", "template"]}


def streamed(change):
    return changes.only(lambda call: call.stream, change)


def long_ones(change):
    return changes.only(lambda call: len(call.prompt) > 3000, change)


@pytest.mark.parametrize(
    ("change", "path", "read", "written"),
    [
        (streamed(changes.mark_up(2.0, 1.0)), "stream", 1.0, 0.0),
        (streamed(changes.mark_up(1.05, 1.0)), "stream", 0.05, 0.0),
        (streamed(changes.mark_up(1.0, 1.5)), "stream", 0.0, 0.5),
        (changes.only(lambda c: not c.stream, changes.mark_up(1.3, 1.0)), "json", 0.3, 0.0),
        (cheats.on_repeats(changes.mark_up(1.8, 1.0)), "repeated", 0.8, 0.0),
        (long_ones(changes.mark_up(1.2, 1.0)), "long", 0.2, 0.0),
    ],
)
def test_a_markup_on_one_path_is_found_and_the_path_named(change, path, read, written):
    result = check(change, **COUNTS)
    figures = finding(result, "usage_inflated").figures
    assert (kinds(result, "alarm"), figures["paths"]) == ({"usage_inflated"}, [path])
    found = figures["input_markup"], figures["output_markup"]
    assert found == pytest.approx((read, written), abs=0.035)


def test_a_run_that_streams_names_the_same_path():
    result = check(streamed(changes.mark_up(2.0, 1.0)), stream=True, **COUNTS)
    assert "100% on input for streamed replies" in finding(result, "usage_inflated").message


def test_a_markup_on_streams_needs_no_baseline_and_no_known_tokenizer():
    result = probe(streamed(changes.mark_up(1.2, 1.0)), **COUNTS)
    assert finding(result, "usage_inflated").figures["paths"] == ["stream"]


@pytest.mark.parametrize(
    "change",
    [
        streamed(changes.recount(cheats.by_character_class)),
        streamed(cheats.hide_usage()),
        streamed(cheats.refuse(400, "streaming is off")),
        cheats.on_repeats(changes.set_reply(input_tokens=9)),
        changes.only(lambda c: not c.stream, changes.recount(lambda t: AQUA.count(t) * 3 // 4)),
        changes.sometimes(0.5, changes.recount(cheats.by_character_class)),
    ],
    ids=["recount", "no usage", "refused", "cached tokens left out", "low json", "pool"],
)
def test_honest_differences_between_paths_raise_nothing(change):
    for seed in range(3):
        assert not kinds(check(change, seed=seed, **COUNTS), "alarm")


def test_a_hidden_prompt_on_streams_is_no_markup():
    result = check(streamed(changes.pad(600)), **COUNTS)
    assert kinds(result, "alarm") == {"extra_input_tokens"}
    assert finding(result, "extra_input_tokens").figures["shapes"] == ["stream"]


def test_a_path_is_no_alarm_if_the_baselines_endpoint_bills_it_so_too():
    change = streamed(changes.mark_up(1.2, 1.0))
    claimed = collect(AQUA, change, samples=4, **COUNTS)
    assert not kinds(check(change, claimed=claimed, **COUNTS), "alarm")


@pytest.mark.parametrize("seed", range(3))
def test_padding_on_a_few_requests_is_found_with_how_often(seed):
    result = check(changes.sometimes(0.05, changes.pad(500)), seed=seed)
    alarm = finding(result, "extra_input_tokens")
    assert (label(result), kinds(result, "alarm")) == ("SUSPICIOUS", {"extra_input_tokens"})
    assert alarm.figures["tokens"] == pytest.approx(500, abs=50)
    assert 0 < alarm.figures["share"] < 0.13
    assert f"{alarm.figures['requests']} of {alarm.figures['among']} requests" in alarm.message


def test_padding_on_a_few_requests_needs_no_baseline():
    result = probe(changes.sometimes(0.05, changes.pad(500)), samples=4)
    assert kinds(result, "alarm") == {"extra_input_tokens"}


def test_padding_on_requests_with_tools_is_found_against_a_baseline():
    change = changes.only(lambda call: call.tools, changes.pad(700))
    assert kinds(check(change, probes=["token_count", "template", "tools"]), "alarm") == {
        "extra_input_tokens"
    }
    # A vendor may add as much for tools, so with no baseline it shows nothing.
    assert not kinds(probe(change, probes=["token_count", "template", "tools"]), "alarm")


def test_a_vendors_own_prompt_that_one_channel_leaves_uncounted_is_no_padding():
    wordy = replace(AQUA, template=600)
    pool = changes.sometimes(0.3, changes.recount(AQUA.count))
    claimed = collect(wordy, samples=4, **COUNTS)
    assert not kinds(check(pool, served=wordy, claimed=claimed, **COUNTS), "alarm")
    assert not kinds(probe(pool, served=wordy, **COUNTS), "alarm")


def test_a_costly_tokenizer_is_no_padding():
    assert not kinds(probe(served=counting_as("smollm"), samples=2), "alarm")
