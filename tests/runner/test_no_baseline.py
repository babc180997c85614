"""The routes for people who have no official key."""

import random
from dataclasses import replace
from pathlib import Path

import cheats
import publish_registry
import pytest
from counters import counting_as
from support import KEY, URL, check, finding, kinds, label, probe

import sothstan
from sothstan.catalog.tokenizer_bank import BANK
from sothstan.mock import AQUA, BREEZE, Model, Relay, changes, serve
from sothstan.probes.bill import tokenizers
from sothstan.render.check.advice import advice


@pytest.mark.parametrize("name", BANK)
@pytest.mark.parametrize(("offset", "markup"), [(0, 1.0), (517, 1.0), (11, 1.2)])
def test_each_tokenizer_is_named_only_while_it_is_in_the_bank(name, offset, markup, monkeypatch):
    def run():
        added = changes.pad(offset), changes.mark_up(markup)
        return probe(*added, served=counting_as(name), probes=["token_count"])

    assert run().report["tokenizer"]["matches"] == [name]
    assert ("usage_inflated" in kinds(run())) == (markup > 1)
    monkeypatch.delitem(tokenizers.COUNTS, name)
    assert run().report["tokenizer"]["matches"] == []


@pytest.mark.parametrize(
    ("model", "served", "recount"),
    [
        ("gpt-5.4", "qwen", False),
        ("claude-opus-5", "deepseek", False),
        ("claude-opus-5", "o200k", True),
        ("gpt-4o-mini", "o200k", None),
        ("DeepSeek-R1-Distill-Qwen-7B", "qwen", None),
        ("deepseek-r1-distill-llama-70b", "llama3", None),
        ("house-model", "llama3", None),
    ],
)
def test_a_tokenizer_of_another_family(model, served, recount):
    result = probe(served=counting_as(served), model=model, probes=["token_count"])
    if recount is None:
        assert (label(result), kinds(result, "alarm")) == ("INCONCLUSIVE", set())
    else:
        assert ("recount" in finding(result, "tokenizer_differs").message) == recount
        assert label(result) == ("INCONCLUSIVE" if recount else "SUSPICIOUS")


def test_a_gateways_recount_does_not_cross_the_hard_floor():
    stranger = Model("stranger", kinship=0)
    assert (
        label(check(changes.recount(counting_as("cl100k").count), served=stranger)) == "SUSPICIOUS"
    )
    assert label(check(changes.recount(counting_as("qwen").count), served=stranger)) == "MISMATCH"


def test_padding_shows_without_a_baseline():
    assert finding(probe(changes.pad(2000)), "extra_input_tokens").severity == "alarm"


def test_check_without_a_baseline_points_to_the_other_routes(cli):
    result = cli("check", URL, "--model", "aqua", "--no-references")
    assert result.code == 4
    assert all(route in result.err for route in ("probe", "--cheaper", "compare", "--registry"))


@pytest.mark.parametrize(("served", "code"), [(AQUA, 0), (BREEZE, 2)])
def test_score_judges_a_probe_once_there_is_a_baseline(cli, request, served, code):
    with serve(Relay(served)) as url:
        assert cli("probe", url, "--model", "aqua").code == 3
    (saved,) = Path().glob("sothstan-*.json")
    assert cli("score", "--report", saved).code == 3
    request.getfixturevalue("registry")
    assert cli("score", "--report", saved).code == code


def compare(first, second, seed=0, **options):
    relay = Relay({"a": first, "b": second}, seed=seed)
    return sothstan.compare(
        URL, "a", other_model="b", transport=relay, rng=random.Random(seed), **options
    )


def test_compare():
    same, other = compare(AQUA, AQUA), compare(AQUA, BREEZE)
    assert (same.exit_code, other.exit_code) == (0, 2)
    assert 0 < same.likeness.could_miss < other.likeness.distance
    assert other.report["budget"]["requests_used"] < same.report["budget"]["requests_used"] <= 200
    assert compare(AQUA, AQUA, max_requests=30).exit_code == 3


def test_two_steady_models_are_still_told_apart():
    steady = (replace(model, falloff=0.006) for model in (AQUA, BREEZE))
    assert compare(*steady).exit_code == 2


def test_a_failure_names_its_side():
    with pytest.raises(sothstan.ApiError, match="b @ http://localhost/v1: The endpoint refused"):
        compare(AQUA, cheats.refuse(401, "no")(AQUA))


def test_a_cache_on_one_side_is_not_a_difference():
    assert compare(AQUA, cheats.semantic_cache()(AQUA)).exit_code == 3


def test_compare_says_when_a_hidden_prompt_could_be_the_cause():
    findings = compare(AQUA, changes.pad(300)(BREEZE)).report["findings"]
    assert [each["kind"] for each in findings] == ["extra_input_tokens"]


def test_the_key_and_headers_stay_with_their_host(cli):
    seen = []
    relay = Relay(AQUA)

    def recording(path, headers, body):
        seen.append(str(headers))
        return relay(path, headers, body)

    with serve(Relay(AQUA, key=KEY, seed=1)) as ours, serve(recording) as theirs:
        secrets = "--api-key-env", "RELAY_KEY", "--header", "X-Private: hunter22"
        result = cli(
            "compare", ours, "--model", "m", "--other-url", theirs, *secrets, "-o", "c.json"
        )
    assert (result.code, "could have been missed" in result.out, len(seen) > 40) == (0, True, True)
    assert not [line for line in seen if KEY in line or "hunter22" in line]
    assert cli("score", "--report", "c.json").code == 0


def test_same_as_cheaper_needs_positive_evidence():
    relay = {"dear": BREEZE, "cheap": BREEZE, "other": AQUA}
    result = probe(served=relay, model="dear", cheaper=["other", "cheap"])
    alarm = finding(result, "same_as_cheaper_model")
    assert (label(result), alarm.figures["model"]) == ("SUSPICIOUS", "cheap")
    assert "A few honest pairs" in alarm.message
    few = probe(served=relay, model="dear", cheaper=["cheap"], samples=3, seed=1)
    assert not kinds(few, "alarm")
    assert "not told apart from cheap" in advice(few.sealed.report)[0].en


def test_a_published_registry_can_be_checked_against(cli):
    with serve(Relay({"aqua": AQUA, "breeze": BREEZE}, key=KEY)) as url:
        rows = "".join(f"demo,{url},{model},RELAY_KEY\n" for model in ("aqua", "breeze", "gone"))
        Path("models.csv").write_text("name,base_url,model,key_env\n" + rows)
        assert publish_registry.main(["models.csv", "--out", "all.zip"]) == 4
        assert not Path("all.zip").exists()
        Path("models.csv").write_text("name,base_url,model,key_env\n" + rows.rpartition("demo")[0])
        assert publish_registry.main(["models.csv", "--out", "all.zip"]) == 0
        result = cli(
            "check", url, "--model", "aqua", "--api-key-env", "RELAY_KEY", "--registry", "all.zip"
        )
    assert result.code == 0
