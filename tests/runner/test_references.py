import json
import random
from dataclasses import replace
from pathlib import Path

import cheats
import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, ROOT, URL, check, finding, kinds

import sothstan
from sothstan.errors import UsageError
from sothstan.identity.references.references import built_in, demo, shipped_for
from sothstan.mock import (
    AQUA,
    CORAL,
    CORAL_MINI,
    DUNE,
    FERN,
    WITH_REFERENCES,
    Relay,
    changes,
    serve,
)
from sothstan.mock.models import length_asked


def asks_for_a_list(call):
    return bool(length_asked(call.prompt))


def on_lists(change):
    return changes.only(asks_for_a_list, change)


def run(*edits, served=CORAL, model="coral", how=sothstan.verify, seed=0, **options):
    relay = Relay(served, *edits, seed=seed)
    return how(URL, model, transport=relay, rng=random.Random(seed), concurrency=1, **options)


def outcome(result):
    return result.verdict.label.value, result.verdict.reason


def spent(result):
    return result.report["budget"]["requests_used"]


def list_calls(*edits, **options):
    calls = []
    run(*edits, on_lists(changes.before(lambda call: calls.append(call) or call)), **options)
    return calls


@pytest.mark.parametrize(
    ("depth", "lists", "most"), [("quick", 5, 12), ("standard", 24, 100), ("deep", 72, 200)]
)
def test_an_honest_endpoint_passes_with_nothing_but_its_name(depth, lists, most):
    result = run(depth=depth, model="vendor/Coral[1m]")
    assert outcome(result) == ("AUTHENTIC", "matches")
    assert (result.verdict.identity.usable, spent(result) <= most) == (lists, True)
    assert not result.findings
    bound = result.verdict.could_miss
    assert (1 - bound) ** lists < 0.05 < (1 - bound / 2) ** lists
    assert result.report["identity"]["references"]["digest"] == demo().digest


@pytest.mark.parametrize("depth", ["quick", "standard"])
def test_the_bill_is_checked_beside_the_lists(depth):
    result = run(changes.pad(2480), depth=depth)
    assert outcome(result) == ("SUSPICIOUS", "matches")
    assert kinds(result, "alarm") == {"extra_input_tokens"}
    assert result.report["tokenizer"] is not None


def test_a_swap_stops_at_three_lists_and_spares_the_other_probes():
    result = run(served=CORAL_MINI)
    identity = result.report["identity"]
    assert outcome(result) == ("MISMATCH", "rival")
    assert (identity["lists"], identity["candidates"]) == (3, ["coral-mini"])
    assert spent(result) < 15


def test_a_mix_is_found_with_its_share():
    result = run(changes.mix(DUNE, 0.4), depth="deep", probes=["lists"])
    figures = finding(result, "mixed_routing").figures
    assert outcome(result) == ("SUSPICIOUS", "mixed")
    assert figures["substitute"] == "dune"
    assert figures["low"] < 0.4 < figures["high"]


def test_twins_are_never_a_pass():
    result = run(served=FERN, model="fern", probes=["lists"])
    assert outcome(result) == ("INCONCLUSIVE", "rival_alike")
    assert result.verdict.standing_rivals == ("fern-fast",)


@pytest.mark.parametrize(
    ("served", "expected", "candidates"),
    [
        (CORAL, ("INCONCLUSIVE", "no_baseline"), ("coral",)),
        (AQUA, ("INCONCLUSIVE", "no_baseline"), ()),
        (DUNE, ("SUSPICIOUS", "other_family"), ("dune",)),
    ],
)
def test_a_model_with_no_reference_is_named_or_not(served, expected, candidates):
    result = run(served=served, model="coral-2", probes=["lists"], references=demo())
    assert (outcome(result), result.verdict.identity.candidates) == (expected, candidates)
    assert result.verdict.identity.closest


def commas(numbers):
    return ", ".join(map(str, numbers))


NO_LISTS = {
    "refusal": lambda call: "I would rather not.",
    "count": lambda call: commas(range(1, 300)),
    "generator": lambda call: commas(call.rng.sample(range(1, 356), 300)),
    "repeat": lambda call: commas(DUNE.number_list(random.Random(1), 300)),
    "tool": lambda call: "random.randint(1, 355)\n" + commas(DUNE.number_list(call.rng, 300)),
}


@pytest.mark.parametrize("why", NO_LISTS)
def test_replies_that_are_no_list_neither_accuse_nor_pass(why):
    write = changes.after(lambda call, reply: replace(reply, text=NO_LISTS[why](call)))
    result = run(on_lists(write), probes=["lists"])
    assert outcome(result) == ("INCONCLUSIVE", "withheld")
    assert list(finding(result, "lists_set_aside").figures) == [why]
    assert spent(result) <= 7


def test_replies_that_are_no_list_may_hide_another_model():
    def refusing(share):
        refuse = changes.sometimes(share, changes.set_reply(text="I would rather not."))
        return run(on_lists(refuse), probes=["lists"])

    assert refusing(0.1).verdict.could_miss > refusing(0).verdict.could_miss + 0.05
    assert outcome(refusing(0.5)) == ("INCONCLUSIVE", "withheld")


@pytest.mark.parametrize(
    "options",
    [{"served": replace(DUNE, thinks=1500, quiet_at=())}, {"served": DUNE, "model": "coral-high"}],
)
def test_heavy_thinking_does_not_excuse_another_models_habits(options):
    assert outcome(run(probes=["lists"], **options)) == ("MISMATCH", "rival")


@pytest.mark.parametrize(
    ("model", "effort"),
    [("grok-4.7", "low"), ("grok-4.6", None), ("glm-5.2", "none"), ("grok-4.7-high", None)],
)
def test_lists_go_both_ways_at_the_references_effort(model, effort):
    for options in ({"probes": ["lists"]}, {"how": sothstan.probe, "samples": 1, "depth": "quick"}):
        calls = list_calls(model=model, **options)
        assert {(call.effort, call.stream) for call in calls} == {(effort, True), (effort, False)}


@pytest.mark.parametrize(
    "refused", [lambda call: call.stream, lambda call: call.effort], ids=["streams", "effort"]
)
def test_an_endpoint_that_refuses_a_setting_in_any_words_still_gives_lists(refused):
    refuse = changes.only(refused, cheats.refuse(400, "no"))
    result = run(refuse, model="grok-4.7", how=sothstan.identify)
    assert result.identity.usable >= 2


def test_an_endpoint_that_fails_every_list_could_not_be_tested():
    with pytest.raises(sothstan.ApiError):
        run(on_lists(cheats.refuse(500, "oops")), probes=["lists"])


@pytest.mark.parametrize(("served", "code"), [(DUNE, 0), (FERN, 0), (AQUA, 3)])
def test_identify_names_one_model_or_twins_or_none(served, code):
    result = run(served=served, how=sothstan.identify)
    expected = {m.name for m in WITH_REFERENCES if served.name in (m.name, m.habits)}
    assert (set(result.identity.candidates), result.exit_code) == (expected, code)
    assert result.report["verdict"] is None
    assert spent(result) <= 10


CORAL_BASELINE = replace(AQUA_BASELINE, model="coral")
SHIFTED = changes.only(
    lambda call: not asks_for_a_list(call), changes.swap(replace(AQUA, name="prompted"))
)


@pytest.mark.parametrize(
    ("writer", "padding", "expected"),
    [
        (CORAL, 14, ("INCONCLUSIVE", "lists_fit")),
        (CORAL, 2480, ("SUSPICIOUS", "lists_fit")),
        (DUNE, 14, ("MISMATCH", "rival")),
        (AQUA, 14, ("SUSPICIOUS", "shifted")),
    ],
)
def test_lists_settle_a_rejection_that_a_hidden_prompt_could_explain(writer, padding, expected):
    result = check(SHIFTED, changes.pad(padding), served=writer, claimed=CORAL_BASELINE)
    assert outcome(result) == expected
    assert "extra_input_tokens" in kinds(result)
    assert result.verdict.claim_mismatch == (writer is not CORAL)
    assert spent(result) <= 150


def test_a_baseline_comes_first_and_lists_are_not_asked_where_it_decides():
    for served, label in ((AQUA, "AUTHENTIC"), (replace(AQUA, name="breeze"), "MISMATCH")):
        result = check(served=served, claimed=CORAL_BASELINE, depth="quick")
        assert (result.verdict.label.value, result.report["identity"]) == (label, None)


def test_named_baselines_that_lack_the_model_and_no_references_both_refuse(registry):
    for options in ({"registry": registry}, {"no_references": True}, {"baseline": BREEZE_BASELINE}):
        with pytest.raises(UsageError, match="no baseline of coral"):
            run(**options)
    result = run(how=sothstan.probe, no_references=True, depth="quick")
    assert (outcome(result), result.report["identity"]) == (("INCONCLUSIVE", "no_baseline"), None)


def test_probe_with_a_reference_gives_a_verdict_in_as_few_requests():
    result = run(served=CORAL, how=sothstan.probe)
    assert (outcome(result), spent(result) <= 100) == (("AUTHENTIC", "matches"), True)


def test_every_shipped_model_is_found_under_its_own_name_alone():
    for references in (built_in(), demo()):
        for model in references.models:
            assert shipped_for(model.name) is references
            assert references.find(f"vendor/{model.name.upper()}")[1] is model
    assert shipped_for("dune-70b") is shipped_for("acme/coral-large") is built_in()
    assert built_in().find("gpt-6.1-sol")[1].name == "gpt-6-astra"


@pytest.mark.parametrize("command", ["check", "identify"])
def test_score_replays_lists_with_the_references_that_the_report_names(cli, command):
    own = json.loads((ROOT / "src/sothstan/catalog/demo_references.json").read_text("utf-8"))
    Path("own.json").write_text(json.dumps(own | {"source": "ourselves"}))
    with serve(Relay(DUNE)) as url:
        code = cli(
            command, url, "--model", "coral", "--references", "own.json", "-o", "r.json"
        ).code
    recorded = json.loads(Path("r.json").read_text("utf-8"))
    assert (code, recorded["identity"]["closest"]) == (2 if command == "check" else 0, "dune")
    assert "not recomputed" in cli("score", "--report", "r.json", "--json").err
    again = cli("score", "--report", "r.json", "--references", "own.json", "--json")
    assert (again.code, again.json, "as recorded" in again.err) == (code, recorded, True)


def test_score_names_the_release_whose_built_in_references_made_a_report(cli):
    own = json.loads((ROOT / "src/sothstan/catalog/demo_references.json").read_text("utf-8"))
    Path("earlier.json").write_text(json.dumps(own | {"marks": ""}))
    run(served=DUNE, references="earlier.json", out="r.json")
    shown = cli("score", "--report", "r.json")
    assert (shown.code, f"release {sothstan.__version__}" in shown.out + shown.err) == (2, True)


def test_built_in_references_are_listed_with_dates_and_twins(cli):
    rows = {row["model"]: row for row in cli("list-baselines", "--built-in", "--json").json}
    assert len(rows) == len(built_in().models)
    assert "gpt-6.1-sol" in rows["gpt-6-astra"]["twins"]
    assert rows["gpt-4o"]["last_recorded"] in cli("list-baselines", "--built-in").out


def test_a_recording_is_resumed_and_holds_only_lists(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    from record_lists import main, read_recordings

    refuse = on_lists(changes.sometimes(0.2, changes.set_reply(text="I would rather not.")))
    relay = Relay(CORAL, refuse)
    with serve(relay) as url:
        for count in ("4", "7"):
            main([url, "--model", "coral", "--out", "c.json", "--effort", "low", "--lists", count])
    lists = read_recordings([Path("c.json")]).lists
    assert len({each.condition for each in lists}) == len(lists) == 7
    assert {(each.recording, *each.efforts) for each in lists} == {(1, "low")}
    assert relay.requests < 14
