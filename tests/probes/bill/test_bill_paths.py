"""The bill on every path that a client uses, and on every reply of a run."""

from collections import Counter
from dataclasses import replace

import cheats
import pytest
from counters import counting_as
from support import AQUA_BASELINE, check, collect, finding, kinds, label, probe

from sothstan.mock import AQUA, changes
from sothstan.probes import BY_NAME, gathered, read, signals_of
from sothstan.probes.bill import template
from sothstan.probes.bill.counting import TokenCounts
from sothstan.probes.judgement import Case
from sothstan.types import Usage

COUNTS = {"probes": ["token_count", "template"]}


def streamed(change):
    return changes.only(lambda call: call.stream, change)


def long_ones(change):
    return changes.only(lambda call: len(call.prompt) > 3000, change)


@pytest.mark.parametrize(
    ("change", "path", "on_input", "on_output"),
    [
        (streamed(changes.mark_up(2.0, 1.0)), "stream", 1.0, 0.0),
        (streamed(changes.mark_up(1.05, 1.0)), "stream", 0.05, 0.0),
        (streamed(changes.mark_up(1.0, 1.5)), "stream", 0.0, 0.5),
        (changes.only(lambda c: not c.stream, changes.mark_up(1.3, 1.0)), "json", 0.3, 0.0),
        (cheats.on_repeats(changes.mark_up(1.8, 1.0)), "repeated", 0.8, 0.0),
        (long_ones(changes.mark_up(1.2, 1.0)), "long", 0.2, 0.0),
    ],
)
def test_a_markup_on_one_path_is_found_and_the_path_named(change, path, on_input, on_output):
    result = check(change, **COUNTS)
    figures = finding(result, "usage_inflated").figures
    assert (kinds(result, "alarm"), figures["paths"]) == ({"usage_inflated"}, [path])
    found = figures["input_markup"], figures["output_markup"]
    assert found == pytest.approx((on_input, on_output), abs=0.035)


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


def test_an_estimate_of_streams_that_is_evenly_high_on_long_prompts_is_no_markup():
    def estimate(text):
        return round(1.25 * AQUA.count(text)) if len(text) > 1000 else len(text) // 2

    assert not kinds(probe(streamed(changes.recount(estimate)), **COUNTS), "alarm")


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


@pytest.mark.parametrize(("tokens", "severity"), [(300, "shortfall"), (1500, "alarm")])
@pytest.mark.parametrize("share", [0.2, 1.0])
def test_with_no_baseline_fewer_requests_are_judged_as_all_are(tokens, severity, share):
    result = probe(changes.sometimes(share, changes.pad(tokens)), **COUNTS)
    found = finding(result, "extra_input_tokens")
    assert (found.severity, result.lines.bill.status) == (severity, "failed")
    assert found.figures["tokens"] == pytest.approx(tokens, abs=40)
    assert kinds(result, "alarm") <= {"extra_input_tokens"}
    gist = template.PROBE.alarms[0].gist(found.figures).en
    assert gist.startswith("every") == found.message.startswith("Every") == (share == 1)


def above(tokens, change):
    return changes.only(lambda call: AQUA.count(call.system + call.prompt) > tokens, change)


PATHS = {
    "long": lambda change: above(500, change),
    "system": lambda change: changes.only(lambda call: call.system, change),
    "tools": lambda change: changes.only(lambda call: call.tools, change),
}
NAMED = [("gpt-5.4", counting_as("o200k")), ("house-model", AQUA)]


@pytest.mark.parametrize(("model", "served"), NAMED, ids=["known", "unknown"])
@pytest.mark.parametrize("path", PATHS)
def test_with_no_baseline_a_factor_and_a_surplus_each_name_their_path(path, model, served):
    options = {"model": model, "served": replace(served, name=model), **COUNTS}
    marked_up = probe(PATHS[path](changes.mark_up(1.2, 1.0)), **options)
    assert kinds(marked_up) == {"usage_inflated"}
    figures = finding(marked_up, "usage_inflated").figures
    assert (figures["paths"], figures["input_markup"]) == ([path], 0.2)
    padded = probe(PATHS[path](changes.pad(2500)), **options)
    assert kinds(padded) == kinds(padded, "alarm") == {"extra_input_tokens"}
    figures = finding(padded, "extra_input_tokens").figures
    assert (figures["shapes"], figures["tokens"]) == ([path], pytest.approx(2500, abs=30))


@pytest.mark.parametrize(
    ("change", "path"),
    [
        (above(2000, changes.mark_up(1.3, 1.0)), "agent"),
        (
            changes.after(
                lambda call, reply: replace(
                    reply,
                    input_tokens=reply.input_tokens
                    + (extra := reply.cache_reads // 2 * bool(call.system)),
                    cache_reads=reply.cache_reads + extra,
                )
            ),
            "cached",
        ),
    ],
)
def test_a_markup_that_only_the_rehearsal_shows_is_confirmed(change, path):
    result = probe(change, probes=["token_count", "rehearsal"], api="messages")
    assert finding(result, "usage_inflated").figures["paths"] == [path]


def test_what_no_tokenizer_could_count_is_a_markup_on_everything():
    assert not kinds(probe(changes.mark_up(1.5), **COUNTS))
    figures = finding(probe(changes.mark_up(2.0), **COUNTS), "usage_inflated").figures
    assert figures == {"input_markup": 1.0, "output_markup": 1.0}


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_cached_tokens_that_are_reported_twice_are_no_markup(api):
    def twice(call, reply):
        cached = reply.cache_reads + (reply.cache_writes or 0)
        return replace(reply, input_tokens=reply.input_tokens + cached)

    result = probe(changes.after(twice), probes=[*COUNTS["probes"], "rehearsal"], api=api)
    assert any(each.cache_reads for each in result.observations)
    assert result.lines.bill.status == "passed"


def test_cached_tokens_twice_are_no_markup_where_the_repeat_has_another_template():
    def edit(call, reply):
        more = reply.cache_reads and reply.cache_reads + 18
        return replace(reply, input_tokens=reply.input_tokens + more)

    assert not kinds(probe(changes.after(edit), **COUNTS))


def test_cached_tokens_twice_are_no_markup_beside_a_hidden_prompt_that_varies():
    rungs = []

    def edit(call, reply):
        hidden = 1500 * bool(call.session)  # the rehearsal looks high, and a ladder follows
        if call.session and "first light" in call.system:
            rungs.append(len(call.system))
            hidden = 300 * (len(call.system) == rungs[0])
        return replace(reply, input_tokens=reply.input_tokens + reply.cache_reads + hidden)

    results = (
        probe(changes.after(edit), probes=["token_count", "rehearsal"], seed=n) for n in range(3)
    )
    for result in results:
        assert rungs and "usage_inflated" not in kinds(result)
        rungs.clear()


def test_the_long_passage_is_the_one_that_the_bank_and_old_baselines_hold():
    assert signals_of(AQUA_BASELINE).of(TokenCounts).passage


def test_an_honest_relay_takes_22_requests_and_none_to_confirm():
    asked = Counter(each.id.probe for each in check().observations)
    assert (asked["token_count"] + asked["template"], asked["markups"]) == (22, 0)


def billed_for(*added, true):
    result = probe(
        *added,
        model="gpt-5.4",
        served=counting_as("o200k"),
        api="messages",
        probes=[*COUNTS["probes"], "rehearsal"],
    )
    signals = read(result.observations)
    case = Case(result.sealed.report.evidence.run, gathered(signals), signals_of(None))
    for each in signals:
        billed = BY_NAME[each.probe].judge(each.reading, case).metering.billed
        true = billed(true) if billed else true
    return true


@pytest.mark.parametrize(
    ("change", "billed"),
    [
        (changes.pad(0), (100, 20_000, 2000, 500)),
        (changes.mark_up(1.5, 2.0), (150, 30_000, 3000, 1000)),
        (PATHS["tools"](changes.mark_up(2.0, 1.0)), (200, 40_000, 4000, 500)),
        (
            changes.only(lambda call: not call.stream, changes.mark_up(2.0)),
            (100, 20_000, 2000, 500),
        ),
        (changes.pad(600), (700, 20_000, 2000, 500)),
        (cheats.inject("be nice " * 300), (100, 20_600, 2000, 500)),
        (
            changes.after(lambda call, r: replace(r, input_tokens=2 * r.input_tokens)),
            (22_200, 20_000, 2000, 500),
        ),
    ],
    ids=["honest", "markup", "tools", "not streamed", "padding", "hidden prompt", "all as fresh"],
)
def test_what_an_agents_turn_is_billed_for(change, billed):
    found = billed_for(change, true=Usage(100, 20_000, 2000, 500))
    assert found[:4] == pytest.approx(billed, rel=0.02)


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
    for seed in range(5):
        options = {"served": wordy, "seed": seed, **COUNTS}
        assert not kinds(check(pool, claimed=claimed, **options), "alarm"), seed
        assert not kinds(probe(pool, **options), "alarm"), seed


def test_a_costly_tokenizer_is_no_padding():
    assert not kinds(probe(served=counting_as("smollm"), samples=2), "alarm")
