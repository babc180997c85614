from dataclasses import replace

import cheats
import pytest
from support import check, collect, finding, kinds, probe

from sothstan.mock import AQUA, CORAL, changes

ONLY = {"probes": ["system_prompt"]}
DROP = cheats.set_request(system="")
ALARM = {"system_prompt_dropped"}


def with_one(change):
    return changes.only(lambda call: call.system, change)


@pytest.mark.parametrize(
    "cheat",
    [
        [DROP],
        [cheats.inject("You are our support agent. Billing id {id}.", replacing=True)],
        [with_one(cheats.set_request(system="Be brief. " * 200))],
        [changes.before(lambda call: replace(call, system=call.system[:200]))],
        [changes.only(lambda call: len(call.system) > 1000, DROP)],
        [DROP, cheats.hide_usage()],
        [DROP, changes.recount(cheats.by_character_class)],
    ],
    ids=["dropped", "replaced", "swapped", "cut", "if long", "no usage", "recounted"],
)
def test_a_system_prompt_that_does_not_arrive_is_found_with_no_baseline(cheat):
    result = probe(*cheat, model="gpt-5.4", probes=["system_prompt", "token_count"], served=AQUA)
    assert kinds(result, "alarm") >= ALARM


def test_one_that_is_dropped_and_billed_is_found_against_a_baseline():
    result = check(DROP, changes.forge_usage(AQUA), **ONLY)
    assert finding(result, "system_prompt_dropped").figures["billed"] is True


def test_the_counts_show_a_drop_even_in_front_of_a_model_that_follows_nothing():
    assert kinds(probe(DROP, served=replace(AQUA, obeys=0.0), **ONLY), "alarm") == ALARM


@pytest.mark.parametrize(
    "honest",
    [
        cheats.inject("You are a coding tool. " * 100),
        changes.before(lambda c: replace(c, system="", turns=(f"{c.system}\n{c.prompt}",))),
        with_one(changes.set_reply(input_tokens=12)),
        with_one(cheats.refuse(400, "no such role")),
    ],
    ids=["prefixed", "moved", "cached and left out", "refused"],
)
def test_honest_handling_raises_nothing(honest):
    assert not kinds(probe(honest, **ONLY), "alarm")


@pytest.mark.parametrize("usage", [[], [cheats.hide_usage()], [changes.set_reply(input_tokens=9)]])
@pytest.mark.parametrize("obeys", [0.0, 0.5])
def test_a_model_that_follows_it_badly_raises_nothing(obeys, usage):
    for seed in range(12):
        result = probe(*usage, served=replace(AQUA, obeys=obeys), seed=seed, **ONLY)
        assert not kinds(result, "alarm")


def test_a_model_that_reads_it_and_never_follows_it_is_listed_as_not_checked():
    result = probe(with_one(changes.set_reply(text="I cannot say.")), **ONLY)
    (coverage,) = [each for each in result.verdict.probes if each.probe == "system_prompt"]
    assert (kinds(result, "alarm"), coverage.status) == (set(), "stood_down")


def test_it_is_no_alarm_if_the_baselines_endpoint_drops_it_too():
    assert not kinds(check(DROP, claimed=collect(AQUA, DROP, samples=4, **ONLY), **ONLY), "alarm")


def test_a_cut_that_only_the_rehearsals_long_prompt_meets_is_found():
    cut = changes.before(lambda call: replace(call, system=call.system[:5000]))
    assert kinds(probe(cut, probes=["rehearsal", "system_prompt"]), "alarm") == ALARM


TURNS = {"probes": ["rehearsal", "earlier_turns"]}


def keep_last(turns):
    return changes.before(lambda call: replace(call, turns=call.turns[-turns:]))


@pytest.mark.parametrize(
    "cheat", [[keep_last(1)], [keep_last(5)], [keep_last(1), cheats.hide_usage()]]
)
def test_earlier_turns_that_do_not_arrive_are_found_with_no_baseline(cheat):
    assert kinds(probe(*cheat, **TURNS), "alarm") == {"history_dropped"}


def test_earlier_turns_that_are_dropped_and_billed_are_found_for_a_model_with_a_reference():
    billed = keep_last(1), changes.forge_usage(CORAL)
    result = probe(*billed, served=CORAL, model="coral", probes=["lists", "earlier_turns"])
    assert finding(result, "history_dropped").figures["billed"] is True


def test_a_forgetful_model_and_a_flattened_conversation_raise_nothing():
    forgets = changes.only(lambda call: len(call.turns) > 3, changes.set_reply(text="No idea."))
    flattens = changes.before(lambda call: replace(call, turns=("\n".join(call.turns),)))
    for honest in (forgets, flattens):
        assert not kinds(probe(honest, **TURNS), "alarm")
