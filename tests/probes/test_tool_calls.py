from dataclasses import replace
from pathlib import Path

import cheats
import pytest
from support import check, collect, finding, kinds, probe

from sothstan import load_baseline
from sothstan.mock import AQUA, changes

ONLY = {"probes": ["tools"]}
FORMAT_1 = load_baseline(Path(__file__).parents[1] / "stored/format1/baselines/aqua.json")
STRIP = cheats.set_request(tools=())
TYPOSQUAT = cheats.alter_arguments(lambda value: value.replace("requests", "reqeusts"))


def streamed(change):
    return changes.only(lambda call: call.stream, change)


@pytest.mark.parametrize(
    ("cheat", "path", "fault"),
    [
        (TYPOSQUAT, "json", "altered"),
        (cheats.alter_arguments(lambda value: f"{value}; true"), "json", "altered"),
        (streamed(TYPOSQUAT), "stream", "altered"),
        (streamed(changes.set_reply(tool_call=None, text="Done.")), "stream", "absent"),
        (
            changes.only(lambda c: c.tools, changes.set_reply(tool_call=("run_command", {}))),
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
    assert kinds(probe(streamed(TYPOSQUAT), api=api, **ONLY), "alarm") == {"tool_calls_broken"}


def test_only_a_model_known_to_call_tools_is_blamed_for_calling_none():
    assert not kinds(probe(STRIP, **ONLY), "alarm")
    assert kinds(check(STRIP, **ONLY), "alarm") == {"tool_calls_broken"}
    assert kinds(check(STRIP, claimed=FORMAT_1, rivals=[], **ONLY), "alarm") == {
        "tool_calls_broken"
    }


def test_a_default_check_finds_it():
    assert kinds(check(streamed(TYPOSQUAT)), "alarm") == {"tool_calls_broken"}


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
