"""`audit --url`, and the library's audits, scores and histories."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from mock_ledgers import GATEWAYS, Terms
from support import AQUA_BASELINE, BREEZE_BASELINE, KEY, URL, everything_written

import sothstan
from sothstan.errors import UsageError
from sothstan.mock import AQUA, BREEZE, CORAL, Relay
from sothstan.storage import history

QUICK = "--depth", "quick", "--json"
WITH_KEY = "--api-key-env", "RELAY_KEY"


@pytest.fixture
def relay(registry, hosts):
    relay = Relay({"aqua": BREEZE, "breeze": BREEZE, "embedder": AQUA}, key=KEY)
    relay.paid = []

    def counting(url, headers, body, seconds):
        relay.paid += [json.loads(body)["model"]] if body else []
        return relay(url, headers, body, seconds)

    relay.url = hosts.add(counting)
    return relay


def found(result):
    return [(row["model"], row["label"]) for row in result.json["rows"]]


BOTH = [("aqua", "MISMATCH"), ("breeze", "AUTHENTIC")]


def test_named_models_need_no_csv_and_no_yes(cli, relay):
    models = "--model", "aqua", "--model", "breeze,aqua"
    result = cli("audit", "--url", relay.url, *models, *WITH_KEY, *QUICK, "-o", "a.json")
    assert (result.code, found(result), sorted(os.listdir())) == (2, BOTH, ["a.json", "baselines"])
    assert KEY not in result.text + everything_written()
    assert cli("score", "--report", "a.json", "--only", "breeze").code == 0


@pytest.mark.parametrize("consent", [["--yes"], ["--max-cost", "5", "--price", "1/2"]])
def test_all_models_are_those_that_can_be_judged(cli, relay, consent):
    result = cli("audit", relay.url, "--all-models", *WITH_KEY, *QUICK, *consent)
    assert (found(result), "embedder" in result.err) == (BOTH, True)


@pytest.mark.parametrize(("typed", "code"), [(None, 4), ("", 4), ("n", 4), ("y", 2)])
def test_all_models_shows_the_cost_and_spends_only_after_a_yes(
    cli, relay, monkeypatch, typed, code
):
    if typed is not None:
        monkeypatch.setattr("sothstan.cli.console.is_terminal", lambda stream: True)
        monkeypatch.setattr("builtins.input", lambda prompt: print(prompt) or typed)
    result = cli("audit", "--url", relay.url, "--all-models", *WITH_KEY, *QUICK, "--price", "1/2")
    assert (result.json["exit_code"], bool(relay.paid), "$" in result.err) == (
        code,
        code == 2,
        True,
    )


def test_the_address_and_key_come_from_a_tools_settings(cli, relay, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", relay.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert found(cli("audit", "--from", "env", "--all-models", "--yes", *QUICK)) == BOTH
    assert found(cli("audit", "--from", "env", "--model", "aqua", *QUICK)) == BOTH[:1]
    assert "another address" in cli("audit", "--from", "env", "--url", URL, "--model", "a").err


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--model", "aqua"],
        ["--url", URL],
        ["--url", URL, "--model", "aqua", "--all-models"],
        ["--url", URL, "--model", KEY, *WITH_KEY],
        ["t.csv", *WITH_KEY],
        ["t.csv", "--from", "env"],
        ["t.csv", "--model", "aqua"],
    ],
)
def test_a_file_and_a_relay_do_not_mix(cli, relay, hosts, arguments):
    hosts.write_csv({"a": relay.url})
    result = cli("audit", *arguments)
    assert (result.code, relay.paid, "crashed" in result.err, KEY in result.text) == (
        4,
        [],
        False,
        False,
    )


def test_a_relay_with_no_list_says_what_to_do(cli, hosts):
    assert "name them with --model" in cli("audit", hosts.DEAD, "--all-models", "--yes").err


def test_max_cost_covers_the_whole_audit_and_a_cheap_model_does_not_starve_a_dear_one(
    cli, hosts, monkeypatch
):
    names = "gpt-4o", "gpt-4o-mini"
    for name, baseline in zip(names, (AQUA_BASELINE, BREEZE_BASELINE), strict=True):
        sothstan.save_baseline(replace(baseline, model=name), f"baselines/{name}.json")
    url = hosts.add(Relay(dict(zip(names, (AQUA, BREEZE), strict=True))))
    rows = sothstan.audit(url=url, model=names, max_cost=0.02).rows
    budgets = [row.open().report.evidence.budget for row in rows]
    dear, cheap = (budget.cost(*budget[:3]) for budget in budgets)
    assert 0.01 < dear < dear + cheap <= 0.02


def test_the_library_gives_what_the_command_line_does(cli, relay, hosts, capsys):
    with pytest.raises(UsageError, match="--yes"):
        sothstan.audit(url=relay.url, all_models=True, api_key=KEY)
    first = sothstan.audit(url=relay.url, all_models=True, yes=True, api_key=KEY, depth="quick")
    assert (first.exit_code, [(row.model, row.label) for row in first.rows]) == (2, BOTH)
    first.save("a.json")
    targets = [sothstan.Target("a", relay.url, model, "RELAY_KEY") for model in ("aqua", "breeze")]
    for n in (1, 2):
        sothstan.audit(targets, shard=f"{n}/2", depth="quick", partial="work").save(f"s{n}.json")
    merged = sothstan.merge("s?.json", previous="a.json")
    assert [row.change for row in merged.rows] == ["same", "same"]
    one = sothstan.score("a.json", only="aqua", ignore_rival=[])
    assert (one.verdict.runner_up, one.report) == ("breeze", first.rows[0].report)
    history.append("h.jsonl", one.sealed.report)
    log = sothstan.history("h.jsonl")
    assert [entry.label for entry in log.entries] == ["MISMATCH"]
    assert (capsys.readouterr(), Path("work").exists()) == (("", ""), False)

    commands = {
        "merge s1.json s2.json --previous a.json": merged,
        "score --report a.json": sothstan.score("a.json"),
        "score --report a.json --only aqua": one,
        "history h.jsonl": log,
    }
    for command, result in commands.items():
        cli(*command.split(), "--lang=zh", *(f"--out=out{kind}" for kind in result.formats))
        for kind in result.formats:
            assert Path(f"out{kind}").read_bytes().decode() == result.render(kind, "zh")


def test_a_shared_key_is_not_sent_to_several_hosts():
    targets = [sothstan.Target(name, f"http://localhost:{name}", "m") for name in "12"]
    with pytest.raises(UsageError, match="several hosts"):
        sothstan.audit(targets, api_key=KEY, transport=Relay(AQUA))


@pytest.mark.parametrize("flags", [["--max-cost", "5"], ["--price", "0.3x"]])
def test_all_models_names_and_leaves_out_what_it_cannot_price(cli, hosts, flags):
    url = hosts.add(Relay({"gpt-4o": AQUA, "coral": AQUA}))
    result = cli("audit", url, "--all-models", "--dry-run", *flags)
    assert (result.code, "no known price: coral" in result.err) == (0, True)
    assert "To test (1): gpt-4o" in result.err


def test_all_models_keeps_to_the_limit_on_targets(cli, relay, monkeypatch):
    monkeypatch.setattr("sothstan.audits.plan.MAX_TARGETS", 1)
    result = cli("audit", relay.url, "--all-models", "--yes", *WITH_KEY)
    assert (result.code, "at most 1 targets" in result.err, relay.paid) == (4, True, [])


def test_a_target_is_priced_by_its_flag_then_its_cell_then_the_audits_price(cli, hosts):
    url, cells = hosts.add(Relay(AQUA)), {"a": "1/2", "b": "3/4", "c": "ask us"}
    rows = [f"{name},{url},aqua,,{cell}" for name, cell in cells.items()]
    Path("t.csv").write_text("\n".join(["name,base_url,model,key_env,Price", *rows]))
    audit = sothstan.audit("t.csv", price="5/6", price_of="a=7/8", max_requests=1)
    assert [row.open().report.evidence.budget.price.input for row in audit.rows] == [7, 3, 5]
    assert "one currency" in cli("audit", "t.csv", "--price=5/6cny", "--max-cost=1").err


@pytest.mark.parametrize("factor", [1, 5])
def test_targets_on_one_key_read_its_log_once_and_get_only_their_own_charges(factor):
    terms = Terms(model="claude-opus-5-5", rates=(4, 0.2, 5, 20), factor=factor)
    site = GATEWAYS["new-api"](lambda meter: Relay(CORAL, meter), terms, 0)
    targets = [sothstan.Target(name, URL, terms.model, "RELAY_KEY") for name in "abc"]
    probes = "rehearsal,prompt_cache,ledger"
    audit = sothstan.audit(targets, transport=site, probes=probes, partial="work")
    found = [{each["kind"] for each in row.report["findings"]} for row in audit.rows]
    assert ["overcharged" in each for each in found] == [factor > 1] * 3
    assert site.pages["/api/log/token"] == 1


def test_few_finished_targets_wait_for_their_logs_however_many_hosts_there_are(hosts, monkeypatch):
    monkeypatch.setattr("sothstan.audits.run._MOST_IN_ALL", 1)
    terms = Terms(model="claude-opus-5-5", rates=(4, 0.2, 5, 20))
    sites = [GATEWAYS["new-api"](lambda meter: Relay(CORAL, meter), terms, 0) for _ in "ab"]
    urls = [hosts.add(site) for site in sites]
    targets = [
        sothstan.Target(name, url, terms.model, "RELAY_KEY") for url in urls for name in "ab"
    ]
    sothstan.audit(targets, probes="rehearsal,ledger", max_workers=1)
    assert [site.pages["/api/log/token"] for site in sites] == [2, 1]


def test_a_host_with_no_ledger_is_asked_for_one_only_once():
    gets = []
    relay = Relay(CORAL, on_get=lambda url, headers: gets.append(url))
    targets = [sothstan.Target(name, URL, "coral") for name in "abc"]
    sothstan.audit(targets, transport=relay, probes="rehearsal,ledger", max_workers=1)
    assert len(gets) == len(set(gets)) == 3
