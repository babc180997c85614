import csv
import json
import re
from pathlib import Path

from support import KEY, Gauged

from sothstan.http import clock
from sothstan.mock import AQUA, BREEZE, Relay, changes
from sothstan.runner.check import Check
from sothstan.wire.faults import Fault


def labels(result):
    return [row["label"] for row in result.json["rows"]]


def test_an_audit_in_every_format_and_scored_again(cli, registry, hosts):
    name = "=cmd|' /C x'!A0 <b>\x1b[31m"
    mixed = Relay(AQUA, changes.mix(BREEZE, 0.3))
    hosts.write_csv(
        {"honest": Relay(AQUA), name: Relay(BREEZE), "mixed": mixed, "dead": hosts.DEAD}
    )
    result = cli(
        "audit",
        "t.csv",
        "-o",
        "a.md",
        "-o",
        "a.html",
        "-o",
        "a.csv",
        "--json-out",
        "a.json",
        "--json",
    )
    assert (result.code, labels(result)) == (2, ["AUTHENTIC", "MISMATCH", "SUSPICIOUS", "ERROR"])
    assert "at most 840 requests" in result.err
    assert result.json["expected_false_flags"] == 0.03
    sheet = list(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    assert (sheet[1]["name"][:5], "breeze" in sheet[1]["reason"]) == ("'=cmd", True)
    assert r"cmd\|" in Path("a.md").read_text("utf-8")
    assert "A0 &lt;b&gt;" in Path("a.html").read_text("utf-8")
    assert not list(Path().glob("*.partial"))

    again = cli("score", "--report", "a.json", "--json")
    assert (again.code, again.json) == (2, result.json)
    Path("a.json").write_text(
        Path("a.json").read_text().replace('"latency_ms": ', '"latency_ms": 1', 1)
    )
    assert "chain is broken" in cli("score", "--report", "a.json").err


def test_rows_read_in_plain_words_and_a_pass_says_what_it_could_miss(cli, registry, hosts):
    hosts.write_csv({"MISMATCH": Relay(AQUA), "dead": hosts.DEAD})
    result = cli("audit", "t.csv", "-o", "a.html", "--json-out", "a.json", "--lang", "zh")
    bound = json.loads(Path("a.json").read_bytes())["reports"][0]["verdict"]["could_miss"]
    stated = int(re.search(r"至多 (\d+)% ", result.out)[1])
    assert 100 * bound - 1e-6 <= stated < 100 * bound + 1
    coloured = re.findall(r'"cell (\w+)".*?<b>(.*?)</b>', Path("a.html").read_text("utf-8"))
    assert coloured == [("error", "无法测试"), ("good", "AUTHENTIC 一致")]
    assert "Could not test: 1, AUTHENTIC: 1" in cli("score", "--report", "a.json").out


def test_a_target_that_hangs_or_crashes_is_an_error_row(cli, registry, hosts, monkeypatch):
    def hanging(url, headers, body, seconds):
        clock.sleep_until(clock.now() + seconds, None)
        raise Fault("timeout")

    run = Check.run
    monkeypatch.setattr(Check, "run", lambda job: 1 / 0 if "crash" in job.url else run(job))
    hosts.write_csv({"hangs": hanging, "crashes": "localhost/crash", "fine": Relay(AQUA)})
    result = cli("audit", "t.csv", "--json", "--max-workers", 1, "--target-timeout", 90)
    assert (result.code, labels(result)) == (4, ["ERROR", "ERROR", "AUTHENTIC"])


def test_every_key_variable_is_checked_before_spending(cli, registry, hosts):
    relay = Relay(AQUA)
    hosts.write_csv({"a": relay}, key_env="RELAY_KEY")
    with open("t.csv", "a") as file:
        file.write(f"b,localhost,aqua,{KEY}\n")
    result = cli("audit", "t.csv")
    assert (result.code, relay.requests, "line 3" in result.err, KEY in result.text) == (
        4,
        0,
        True,
        False,
    )


def test_a_header_is_not_sent_to_several_hosts(cli, registry, hosts):
    hosts.write_csv({"a": Relay(AQUA), "b": Relay(AQUA)})
    assert "several hosts" in cli("audit", "t.csv", "--header", "A: b").err


def test_the_limit_per_host(cli, registry, hosts):
    gauged = Gauged(Relay(BREEZE))
    with hosts.serve(gauged) as url:
        hosts.write_csv({f"t{i}": url for i in range(6)})
        cli("audit", "t.csv", "--max-workers", 6, "--max-per-host", 2, "--concurrency", 1)
    assert gauged.most == 2


def test_targets_without_a_baseline_are_grouped_and_shards_merge(cli, registry, hosts):
    hosts.write_csv(
        {"a": Relay(AQUA, seed=1), "b": Relay(BREEZE), "c": Relay(AQUA, seed=2)}, model="new"
    )
    for shard in (1, 2):
        assert (
            cli("audit", "t.csv", "--shard", f"{shard}/2", "--json-out", f"{shard}.json").code == 3
        )
    assert "one is missing" in cli("merge", "1.json").err
    result = cli("merge", "2.json", "1.json", "--json-out", "all.json")
    rows = json.loads(Path("all.json").read_bytes())["rows"]
    assert [(row["name"], row["group"]) for row in rows] == [("a", 1), ("b", 2), ("c", 1)]
    assert (result.code, "lone one may be the honest one" in result.out) == (3, True)
