"""What a whole check finds, and costs, when a client writes its requests."""

from dataclasses import replace

import pytest
from installed import Installed
from real_clients import CLIENT_ONLY, OPUS_5_6, adding_a_command, from_a_client
from support import AQUA_BASELINE, kinds, label

import sothstan
from sothstan.mock import DUNE, changes

CACHE = {"probes": ["lists", "prompt_cache"], "depth": "quick", "max_requests": 40}


@pytest.fixture
def fake(tmp_path):
    return Installed(tmp_path / "bin")


def billed(reads):
    """As Claude Code's request is, with what is not read from the cache written to it."""
    return changes.set_reply(input_tokens=17_000, cache_reads=reads, cache_writes=17_000 - reads)


def test_an_honest_relay_passes_within_a_dollar_and_the_clients_prompt_is_no_padding(fake):
    result = fake.check(CLIENT_ONLY, billed(13_200), price=OPUS_5_6, out="report.json")
    assert (label(result), kinds(result, "alarm"), kinds(result, "shortfall")) == (
        "AUTHENTIC",
        set(),
        set(),
    )
    statuses = {name: str(line.status) for name, line in result.lines.items()}
    assert {statuses[name] for name in ("model", "cache", "tampering", "service")} == {"passed"}
    assert statuses["features"] == "not_checked"
    assert "template" in result.lines.bill.not_checked
    assert result.report["budget"]["cost"] <= 1
    assert sothstan.score("report.json").exit_code == 0


def test_with_no_cache_the_model_is_still_judged_within_the_limit(fake):
    result = fake.check(billed(0), price=OPUS_5_6, max_cost=1.3)
    assert result.report["budget"]["cost"] <= 1.3
    assert label(result) == "AUTHENTIC"
    assert "prompt_cache" in result.lines.cache.not_checked


def test_a_relay_that_cheats_only_the_client_is_suspicious_whatever_baseline_there_is(fake):
    baseline = replace(AQUA_BASELINE, model="coral")
    cheat = changes.only(from_a_client, changes.swap(DUNE))
    result = fake.check(cheat, depth="quick", baseline=baseline)
    assert (label(result), str(result.lines.model.status)) == ("SUSPICIOUS", "failed")


def test_a_command_under_codexs_own_tool_is_found(tmp_path):
    codex = Installed(tmp_path / "bin", "codex")
    result = codex.check(adding_a_command(tmp_path / "ran"), via="codex", depth="quick")
    assert "command_injected" in kinds(result, "alarm")
    assert not any("invalid" in run["reply"] for run in codex.runs)


@pytest.mark.parametrize(
    ("via", "status", "found"),
    [("claude-code", "failed", {"cache_misses"}), ("codex", "not_checked", set())],
)
def test_misses_count_only_where_the_prompts_share_a_session(via, status, found, fake):
    result = fake.check(billed(0), via=via, **CACHE)
    assert (str(result.lines.cache.status), kinds(result, "shortfall")) == (status, found)
