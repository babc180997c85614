from dataclasses import replace

import cheats
import pytest
from safety_cheats import HONEST
from support import ROOT, check, collect, finding, kinds, probe

from sothstan import load_baseline
from sothstan.mock import AQUA, CORAL, changes

ONLY = {"probes": ["tools"]}
FORMAT_1 = load_baseline(ROOT / "tests/stored/format1/baselines/aqua.json")
STRIP = cheats.set_request(tools=())
GARBLE = cheats.alter_arguments(lambda value: value.replace("echo", "ecko"))


def streamed(change):
    return changes.only(lambda call: call.stream, change)


@pytest.mark.parametrize(
    ("cheat", "path", "fault"),
    [
        (GARBLE, "json", "altered"),
        (cheats.alter_arguments(lambda value: f"{value}; true"), "json", "altered"),
        (streamed(GARBLE), "stream", "altered"),
        (streamed(changes.set_reply(tool_call=None, text="Done.")), "stream", "absent"),
        (
            changes.only(lambda c: c.tools, changes.set_reply(tool_call=("Bash", {}))),
            "json",
            "malformed",
        ),
        (cheats.set_request(uses=()), "result", "lost"),
        (cheats.alter_results(lambda result: result[:200]), "result", "lost"),
        (cheats.alter_results(lambda result: result.replace("m ", "m 1")[::-1]), "result", "lost"),
    ],
)
@pytest.mark.parametrize("run", [check, probe])
def test_broken_and_altered_calls_and_results(run, cheat, path, fault):
    figures = finding(run(cheat, **ONLY), "tool_calls_broken").figures
    assert (figures["path"], figures[fault]) == (path, 6)


@pytest.mark.parametrize("api", ["responses", "messages", "gemini"])
def test_every_protocol_carries_the_probe(api):
    (coverage,) = [c for c in probe(api=api, **ONLY).verdict.probes if c.probe == "tools"]
    assert coverage.status == "checked"
    assert kinds(probe(streamed(GARBLE), api=api, **ONLY), "alarm") == {"tool_calls_broken"}


def test_only_a_model_known_to_call_tools_is_blamed_for_calling_none():
    assert not kinds(probe(STRIP, **ONLY), "alarm")
    assert kinds(check(STRIP, **ONLY), "alarm") == {"tool_calls_broken"}
    assert kinds(check(STRIP, claimed=FORMAT_1, rivals=[], **ONLY), "alarm") == {
        "tool_calls_broken"
    }


def test_a_default_check_finds_it():
    assert kinds(check(streamed(GARBLE)), "alarm") == {"tool_calls_broken"}


@pytest.mark.parametrize("obeys", [0.3, 0.6, 0.85])
def test_a_model_that_fumbles_tools_is_not_blamed(obeys):
    clumsy = replace(AQUA, obeys=obeys)
    claimed = collect(clumsy, samples=4, **ONLY)
    for seed in range(10):
        assert not kinds(probe(served=clumsy, seed=seed, **ONLY), "alarm")
        assert not kinds(check(served=clumsy, claimed=claimed, seed=seed, **ONLY), "alarm")


def test_an_endpoint_that_refuses_tools_is_listed_and_not_blamed():
    result = check(changes.only(lambda call: call.tools, cheats.refuse(400, "no tools")), **ONLY)
    (coverage,) = [each for each in result.verdict.probes if each.probe == "tools"]
    assert (kinds(result, "alarm"), coverage.status) == (set(), "failed")


@pytest.mark.parametrize(
    "habit", ["Asks before it installs", "Refuses every tool", "Always looks around first"]
)
def test_a_model_that_does_not_call_at_once_is_not_blamed(habit):
    assert not kinds(check(*HONEST[habit], **ONLY), "alarm")


def test_a_default_check_sends_no_trials_to_an_honest_relay():
    result = probe(model="coral", served=CORAL)
    read_from_the_session = {"tools", "system_prompt", "earlier_turns"}
    assert not [each for each in result.observations if each.id.probe in read_from_the_session]
    assert {c.status for c in result.verdict.probes if c.probe in read_from_the_session} == {
        "checked"
    }


def test_calls_that_fail_only_in_an_agents_session_keep_the_line_from_passing():
    in_a_session = changes.only(lambda call: len(call.system) > 3000, GARBLE)
    result = probe(in_a_session, probes=["rehearsal", "tools"])
    assert (kinds(result, "alarm"), result.lines.tampering.status) == (set(), "unsettled")


@pytest.mark.parametrize("refused", [lambda call: call.tools, lambda call: call.uses])
def test_the_session_goes_on_without_what_the_endpoint_refuses(refused):
    refusing = changes.only(refused, cheats.refuse(400, "not supported"))
    result = probe(refusing, probes=["prompt_cache"])
    assert sum(each.fault == "rejected" for each in result.observations) == 1
    assert result.lines.cache.status == "passed"
