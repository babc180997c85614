"""The Features line: what a relay loses on the way."""

from dataclasses import replace

import cheats
import pytest
import safety_cheats as safety
from safety_cheats import CHEATS, MODELS, NO_THINKING, drop_files
from support import finding

from sothstan.catalog.abilities import Abilities, abilities_of
from sothstan.mock import changes

PROBES = ["attachments", "extended_thinking", "output_damage"]
SHORTFALLS = {"attachments_dropped", "thinking_ignored", "output_damaged"}


def seen(*relay, **options):
    result = safety.check(*relay, probes=PROBES, **options)
    found = {(each.kind, each.severity) for each in result.findings if each.area == "features"}
    return result.lines.features.status, found


@pytest.mark.parametrize("api", MODELS)
def test_each_loss_is_a_shortfall_on_each_protocol(api):
    assert seen(api=api) == ("passed", set())
    for change, kind, apis, name in CHEATS.values():
        if kind in SHORTFALLS and api in apis:
            assert seen(change, api=api, name=name) == ("failed", {(kind, "shortfall")})


def with_files(change):
    return changes.only(lambda call: call.attachments, change)


def test_a_dropped_file_is_named_whether_the_model_guesses_or_the_relay_bills_it():
    guesses = changes.rewrite({"NONE": "101010"})
    for more in (guesses, with_files(changes.pad(500))):
        result = safety.check(drop_files("image/png"), more, probes=["attachments"])
        assert finding(result, "attachments_dropped").figures == {"kinds": ["image"]}


def test_a_misread_code_is_no_dropped_file():
    assert seen(with_files(changes.set_reply(text="101010"))) == ("unsettled", set())
    one_off = changes.after(lambda call, reply: replace(reply, text=reply.text[:-1] + "0"))
    assert seen(with_files(one_off), cheats.hide_usage()) == ("passed", set())


def test_a_clear_refusal_is_reported_as_such():
    refuse = cheats.refuse(400, "not supported here")
    assert seen(with_files(refuse)) == ("unsettled", {("attachments_refused", "note")})
    refuses_thinking = changes.only(lambda call: call.think, refuse)
    assert seen(refuses_thinking, api="messages") == ("unsettled", {("thinking_refused", "note")})


def test_only_what_the_model_supports_is_tried():
    losses = drop_files("image/png"), drop_files("application/pdf"), NO_THINKING
    assert seen(*losses, name="gpt-3.5-turbo") == seen(*losses, name="coral") == ("passed", set())


def test_thinking_that_is_hidden_is_not_ignored():
    hidden = changes.set_reply(thinking="", thinking_tokens=0)
    assert seen(hidden) == seen(hidden, cheats.hide_usage()) == ("passed", set())


@pytest.mark.parametrize(
    "cheat",
    [
        safety.lose_repeats(piece="."),
        safety.lose_repeats(piece=".{1,4}"),
        safety.lose_repeats(piece=r" ?[A-Za-z]+|\d{1,3}|."),
        changes.only(lambda call: not call.stream, safety.CALLS_CUT_COMPLETE),
        changes.after(lambda call, reply: replace(reply, text=reply.text[:60])),
    ],
    ids=["characters", "fours", "tokens", "unstreamed", "cut by the relay"],
)
def test_other_kinds_of_damage(cheat):
    assert seen(cheat) == ("failed", {("output_damaged", "shortfall")})


def test_a_lazy_counter_an_ignored_cap_and_a_poor_copier_are_no_damage():
    counts = changes.set_reply(text="1 2 3 4 5 6 7 8 9 10", capped=False)
    lazy = changes.only(lambda call: "Count" in call.prompt, counts)
    for honest in (lazy, cheats.set_request(cap=None), *safety.HONEST["Miscopies one in 30"]):
        assert not seen(honest)[1]


def test_a_newer_model_has_its_predecessors_abilities_and_an_unknown_one_has_none():
    assert abilities_of("anthropic/claude-opus-9") == Abilities(True, True, True)
    assert abilities_of("gpt-6-sol").efforts == ("low", "medium", "high", "xhigh", "max")
    assert abilities_of("house-model") == Abilities()
    assert abilities_of("house-model-thinking") == Abilities(thinking=True)


def test_a_model_that_may_need_its_vendors_own_switch_is_no_shortfall():
    assert seen(NO_THINKING, name="deepseek-v3.2") == ("unsettled", set())
