"""No command destroys an earlier result, or pays for one that it cannot save."""

import builtins
import json
import os
import shutil
from pathlib import Path

import pytest
from support import AQUA_BASELINE, error_body

from sothstan import load_baseline
from sothstan.cli import main
from sothstan.mock import AQUA, BREEZE, Relay
from sothstan.storage.baseline import digest_of
from sothstan.storage.registry import load_registry

AS_AQUA = "--model", "aqua", "--depth", "quick"
SMALL = "--model", "aqua", "--samples", 4, "--probes", "questions"
OUT = "-o", "r.json", "-o", "r.html", "-o", "r.md"


def write_targets(*urls):
    rows = "".join(f"t{n},{url},aqua,\n" for n, url in enumerate(urls))
    Path("t.csv").write_text("name,base_url,model,key_env\n" + rows)


def saved():
    return {path.name: path.read_bytes() for path in Path().glob("r.*")}


def spare():
    (path,) = Path().glob("sothstan-*.json")
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("command", [["check"], ["probe"], ["compare", "--other-model", "b"]])
def test_a_rerun_that_fails_leaves_the_good_report_and_keeps_its_own_evidence(
    cli, registry, command, hosts
):
    relay, credit = Relay(AQUA), [10**6]

    def metered(*request):
        credit[0] -= 1
        return relay(*request) if credit[0] > 0 else (402, {}, error_body("Insufficient balance"))

    with hosts.serve(metered) as url:
        assert cli(*command, url, *AS_AQUA, *OUT).code != 4
        good, credit[0] = saved(), 12
        result = cli(*command, url, *AS_AQUA, *OUT)
    assert (result.code, saved(), "keeps its earlier result" in result.err) == (4, good, True)
    assert spare()["error"]["kind"] == "quota"


def test_a_first_run_that_fails_is_saved_where_it_was_asked(cli, registry, hosts):
    assert cli("check", hosts.DEAD, *AS_AQUA, *OUT).code == 4
    assert json.loads(saved()["r.json"])["error"]["kind"] == "connection"


def test_an_audit_with_no_network_leaves_the_last_one(cli, registry, hosts):
    with hosts.serve(Relay(BREEZE)) as url:
        write_targets(url)
        assert cli("audit", "t.csv", *OUT).code == 2
    good = saved()
    assert (cli("audit", "t.csv", *OUT).code, saved()) == (4, good)
    assert list(Path().glob("sothstan-*")) == []


def hold(monkeypatch, name):
    """What Windows does to others while Excel has a file open."""

    def refusing(act, refused):
        def attempt(*arguments, **settings):
            if refused(*arguments):
                raise PermissionError(13, "Permission denied")
            return act(*arguments, **settings)

        return attempt

    def writes(path, mode="r", *_):
        return str(path).endswith(os.sep + name) and mode not in ("r", "rb")

    monkeypatch.setattr(builtins, "open", refusing(open, writes))
    monkeypatch.setattr(os, "replace", refusing(os.replace, lambda _, to: Path(to).name == name))


def test_an_output_that_excel_holds_is_found_before_spending(cli, registry, monkeypatch, hosts):
    Path("r.csv").write_text("last month")
    hold(monkeypatch, "r.csv")
    relay = Relay(AQUA)
    with hosts.serve(relay) as url:
        write_targets(url)
        result = cli("audit", "t.csv", "-o", "r.csv")
    assert (result.code, relay.requests, "Excel" in result.err) == (4, 0, True)


def test_an_output_that_is_taken_during_the_run_costs_nothing(cli, registry, monkeypatch, hosts):
    relay = Relay(BREEZE)

    def opening(*request):
        if not relay.requests:
            hold(monkeypatch, "r.html")
        return relay(*request)

    with hosts.serve(opening) as url:
        assert cli("check", url, *AS_AQUA, "-o", "r.html").code == 4
    assert spare()["verdict"]["label"] == "MISMATCH"


@pytest.mark.parametrize("out", ["x" * 300 + ".json", "baselines", os.devnull])
def test_a_name_that_cannot_be_a_file_is_found_before_spending(cli, registry, out, hosts):
    relay = Relay(AQUA)
    with hosts.serve(relay) as url:
        write_targets(url)
        result = cli("audit", "t.csv", "--json-out", out)
    assert (result.code, relay.requests, "crashed" in result.err) == (4, 0, False)


def test_a_report_that_powershell_or_jq_rewrote_is_still_a_report(cli, registry, hosts):
    with hosts.serve(Relay(BREEZE)) as url:
        report = cli("check", url, *AS_AQUA, "--json").json
        Path("r.json").write_text(json.dumps(report, indent=2, sort_keys=True), "utf-16")
        assert cli("check", url, *AS_AQUA, "-o", "r.json").code == 2


def test_merge_expands_wildcards_itself(cli, registry, hosts):
    with hosts.serve(Relay(BREEZE)) as url:
        write_targets(url, url)
        for n in (1, 2):
            cli("audit", "t.csv", "--shard", f"{n}/2", "--json-out", f"shard-{n}.json")
    assert len(cli("merge", "shard-*.json", "--json").json["rows"]) == 2
    assert "Cannot read none-*.json" in cli("merge", "none-*.json").err


@pytest.mark.parametrize("command", ["collect", "audit"])
def test_a_second_run_on_one_file_is_refused_before_spending(cli, command, hosts):
    first, second, outcomes = Relay(AQUA), Relay(AQUA), []

    def arguments(url, out):
        write_targets(url)
        if command == "audit":
            return ["audit", "t.csv", "--depth", "quick", "-o", out]
        return ["collect", url, *map(str, SMALL), "--force", "-o", out]

    def overlapping(*request):
        if request[2] and not first.requests:  # a GET has no body
            outcomes.append(cli(*arguments(other, str(Path("out.json").resolve()))))
        return first(*request)

    with hosts.serve(overlapping) as url, hosts.serve(second) as other:
        assert main(arguments(url, "out.json")) != 4
    assert [(o.code, "already writing" in o.err) for o in outcomes] == [(4, True)]
    assert (second.requests, sorted(os.listdir())) == (0, ["out.json", "t.csv"])


def test_force_keeps_every_earlier_baseline_out_of_the_registrys_sight(cli, registry, hosts):
    digests = [digest_of(AQUA_BASELINE)]
    with hosts.serve(Relay(AQUA)) as url:
        for _ in range(2):
            assert "is kept as" in cli("collect", url, *SMALL, "--force").err
            digests.append(digest_of(load_baseline(registry / "aqua.json")))
    kept = [digest_of(load_baseline(path)) for path in registry.glob("aqua.json.20??-*")]
    assert sorted(kept) == sorted(digests[:2])
    assert [digest_of(b) for b in load_registry() if b.model == "aqua"] == digests[2:]


def test_force_keeps_a_baseline_that_a_report_replaces(cli, registry, hosts):
    shutil.copy(registry / "aqua.json", "b.json")
    with hosts.serve(Relay(BREEZE)) as url:
        assert cli("check", url, *AS_AQUA, "-o", "b.json", "--force").code == 2
    assert [load_baseline(path).model for path in Path().glob("b.json.*")] == ["aqua"]


def test_collect_saves_where_check_will_look(cli, monkeypatch, hosts):
    relay = Relay(AQUA)
    with hosts.serve(relay) as url:
        monkeypatch.setenv("SOTHSTAN_REGISTRY", "shared.zip")
        assert ("--out" in cli("collect", url, *SMALL).err, relay.requests) == (True, 0)
        monkeypatch.setenv("SOTHSTAN_REGISTRY", "mine/new")
        assert "run `sothstan check`" in cli("collect", url, *SMALL).out
        assert "check --baseline b.json" in cli("collect", url, *SMALL, "-o", "b.json").out
    assert ([b.model for b in load_registry()], Path("baselines").exists()) == (["aqua"], False)
