"""Markups on output, and the hidden thinking that looks like one."""

import random
from dataclasses import replace

import cheats
import pytest
from counters import counting_as
from support import URL, check, finding, kinds, label, probe

import sothstan
from sothstan.mock import CORAL, Relay, changes
from sothstan.mock.models import length_asked
from sothstan.probes import gathered, read, signals_of
from sothstan.probes.bill import markups
from sothstan.probes.judgement import Case
from sothstan.probes.probe import Setup
from sothstan.types import Ability, Observation, Reply, Request, RequestId, Run, ToolCall

COUNTS = {"probes": ["token_count"]}


def thinking(tokens, itemised=False, quiet_at=None):
    def edit(call, reply):
        thought = (
            0 if quiet_at and call.effort == quiet_at else tokens(call.rng, reply.output_tokens)
        )
        output = reply.output_tokens + thought
        return replace(reply, output_tokens=output, thinking_tokens=thought * itemised)

    return changes.after(edit)


def a_little(rng, written):
    return rng.randint(10, 200)


def a_draft(rng, written):
    return round(written * rng.uniform(0.95, 1.2)) + rng.randint(0, 20)


def said(result):
    return next(each.said for each in result.verdict.probes if each.probe == "markups")


@pytest.mark.parametrize("tokens", [a_little, a_draft, lambda rng, written: 40])
def test_thinking_that_is_not_itemised_is_no_markup(tokens):
    for seed in range(5):
        result = probe(thinking(tokens), seed=seed, **COUNTS)
        assert not kinds(result), seed
        assert "Thinking, which cannot be counted" in said(result).en
    assert "markups" in result.lines.bill.not_checked
    assert "output was not checked" in said(result).en
    assert not kinds(check(thinking(tokens), **COUNTS), "alarm")


@pytest.mark.parametrize("times", [0, 2], ids=["beside the output", "twice"])
def test_thinking_that_is_reported_in_an_unusual_way_is_no_markup(times):
    def split(call, reply):
        return replace(
            reply, output_tokens=reply.output_tokens + (times - 1) * reply.thinking_tokens
        )

    exact_draft = thinking(lambda rng, written: written, itemised=True)
    result = probe(exact_draft, changes.after(split), **COUNTS)
    assert (kinds(result), "markups" in result.lines.bill.not_checked) == (set(), False)


@pytest.mark.parametrize("factor", [1.2, 5])
@pytest.mark.parametrize(
    "thinks",
    [[], [thinking(a_little, itemised=True)], [thinking(a_little, quiet_at="none")]],
    ids=["no thinking", "itemised", "hidden until turned off"],
)
def test_a_markup_on_output_needs_no_baseline_and_no_known_tokenizer(factor, thinks):
    result = probe(*thinks, changes.mark_up(1.0, factor), **COUNTS)
    figures = finding(result, "usage_inflated").figures
    assert figures == pytest.approx({"input_markup": 0, "output_markup": factor - 1}, abs=0.011)


def test_a_markup_on_output_is_found_under_a_dearer_tokenizer_with_itemised_thinking():
    dearer = replace(CORAL, count=lambda text: round(1.25 * CORAL.count(text)))
    added = thinking(a_little, itemised=True), changes.mark_up(1.0, 1.3)
    figures = finding(probe(*added, served=dearer, **COUNTS), "usage_inflated").figures
    assert figures == pytest.approx({"input_markup": 0, "output_markup": 0.3}, abs=0.02)


def test_hidden_thinking_does_not_hide_a_whole_multiple():
    result = probe(thinking(a_little), changes.mark_up(1.0, 2.0), **COUNTS)
    assert finding(result, "usage_inflated").figures["output_markup"] == 1


@pytest.mark.parametrize(("factor", "status"), [(5, "failed"), (4.5, "unsettled")])
def test_high_output_never_passes_where_the_budget_ends_before_it_is_confirmed(factor, status):
    result = probe(thinking(a_little), changes.mark_up(1.0, factor), max_requests=17, **COUNTS)
    assert result.lines.bill.status == status


@pytest.mark.parametrize(
    ("when", "path"), [(lambda call: not call.stream, "json"), (lambda call: call.tools, "agent")]
)
def test_a_markup_on_one_paths_output_names_it(when, path):
    result = probe(changes.only(when, changes.mark_up(1.0, 1.3)), **COUNTS)
    assert finding(result, "usage_inflated").figures["paths"] == [path]


def test_a_gateways_estimate_of_the_output_alone_is_no_markup():
    def estimate(call, reply):
        return replace(reply, output_tokens=round(1.5 * len(reply.text.split())) or 1)

    assert not kinds(probe(changes.after(estimate), **COUNTS))


def as_o200k(call, reply):
    """The mock's tokenizer takes none for the spaces of a list, and real ones do."""
    spaces = reply.text.count(" ") if length_asked(call.prompt) else 0
    return replace(reply, output_tokens=reply.output_tokens + spaces)


def test_a_markup_on_long_replies_alone_shows_in_the_lists():
    def long_ones(call, reply):
        return replace(reply, output_tokens=reply.output_tokens * (1 + (reply.output_tokens > 450)))

    served = replace(CORAL, count=counting_as("o200k").count)
    relay = Relay(served, cheats.set_request(cap=None), *map(changes.after, (as_o200k, long_ones)))
    result = sothstan.verify(URL, "coral", transport=relay, rng=random.Random(0), concurrency=1)
    assert label(result) == "SUSPICIOUS"
    assert finding(result, "usage_inflated").figures["paths"] == ["long_replies"]


@pytest.mark.parametrize(
    ("probe", "calls", "counted"),
    [("lists", (), True), ("rehearsal", (), False), ("lists", (ToolCall("Read", {}),), False)],
)
def test_only_a_list_that_was_asked_for_and_came_alone_has_a_known_count(probe, calls, counted):
    """A weak model may fill any reply with digits and codes, and a call is billed as output."""
    reply = Reply(", ".join(map(str, range(100))), tool_calls=calls)
    assert (
        bool(markups.PROBE.watch(Request(RequestId.of(probe, 0), ("Go.",), 256), reply)) == counted
    )


def through_a_client(factor, thought=lambda: 0):
    """The probe's plan and judgement, where a client adds its prompt to lists and copies alike."""
    rng = random.Random(0)

    def answered(request, text, tokens):
        reply = Reply(text)
        return Observation(
            request.id,
            200,
            input_tokens=round(factor * (17_000 + CORAL.count(request.turns[0]))),
            output_tokens=round(factor * (tokens + 3 + thought())),
            finish="stop",
            answer=request.normalise and request.normalise(reply),
            noted=((markups.NAME, markups.PROBE.watch(request, reply)),),
        )

    texts = [", ".join(map(str, CORAL.number_list(rng, 300 + n))) for n in range(3)]
    lists = [
        answered(Request(RequestId.of("lists", n), ("A list.",), 4096), text, 898 + 3 * n)
        for n, text in enumerate(texts)
    ]
    seen = []
    lacking = {"lacks_abilities": list(Ability), "observed": lambda: lists + seen}
    for batch in markups.PROBE.plan(Setup(signals_of(None), model="gpt-5.4", **lacking), seen):
        for request in (each for each in batch if each.id not in {done.id for done in seen}):
            assert not (request.system or request.tools or request.effort)
            line = request.turns[0].splitlines()[-1]
            seen.append(answered(request, line, CORAL.count(line)))
    signals = gathered(read(lists + seen))
    case = Case(Run("gpt-5.4", via="codex"), signals, signals_of(None))
    return len(seen), markups.PROBE.judge(signals.of(markups.Confirmations), case)


def test_output_is_checked_through_the_buyers_client():
    asked, honest = through_a_client(1.0)
    assert (asked, honest.findings, honest.unchecked) == (0, (), None)
    asked, thinker = through_a_client(1.0, iter(range(100, 9000, 170)).__next__)
    assert (asked, thinker.findings) == (3, ())
    asked, cheat = through_a_client(1.3)
    assert (asked, cheat.findings[0].figures) == (5, {"input_markup": 0, "output_markup": 0.3})
