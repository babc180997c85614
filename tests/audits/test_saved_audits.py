"""Opening an audit again: its chains, its size, one target of it, and the one before it."""

import csv
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT, check

from sothstan.mock import AQUA, BREEZE, Relay
from sothstan.storage import audit as audits
from sothstan.storage import chain, stream

QUICK = "--depth", "quick", "--json"


@pytest.fixture
def published(cli, registry, hosts):
    both = hosts.add(Relay(BREEZE))
    hosts.write_csv(
        {"good": Relay(AQUA), ("一号", "aqua"): both, ("一号", "breeze"): both}, price="=¥2"
    )
    return cli("audit", "t.csv", "-o", "a.json", *QUICK).json


def test_rows_are_tied_to_their_reports(cli, published):
    good, swapped, third = published["reports"]
    another = check().report
    for reports in ([good, another, third], [swapped, good, third], [good, swapped]):
        Path("a.json").write_text(json.dumps({**published, "reports": reports}))
        for command in (["score", "--report"], ["score", "--only=good", "--report"], ["merge"]):
            result = cli(*command, "a.json")
            assert (result.code, "chain is broken" in result.err) == (4, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("source", ["a.json", ROOT / "tests/stored/format1/audit.json"])
def test_an_audit_that_a_tool_has_rewritten_opens_whole(published, source, encoding):
    document = json.loads(Path(source).read_bytes())
    text = json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False)
    Path("jq.json").write_text(text, encoding, newline="\r\n")
    audit = audits.load_audit("jq.json")
    assert audit.head == document["chain"]["head"]
    assert [row.report for row in audit.rows] == document["reports"]
    assert [row.date for row in audit.rows] == [each["date"] for each in document["reports"]]


def test_reports_stay_on_disk(published, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK", 2**15)
    audit = audits.load_audit("a.json")
    many = replace(audit, rows=[replace(audit.rows[0], index=n) for n in range(40)])
    Path("many.json").write_text("".join(audits.audit_json(many)))
    tracemalloc.start()
    opened = audits.load_audit("many.json")
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (len(opened.rows), held < Path("many.json").stat().st_size / 3) == (40, True)


def test_a_file_past_the_limit_is_refused_unread_and_none_such_is_written(
    cli, published, monkeypatch
):
    monkeypatch.setattr(audits, "MAX_BYTES", 2**18)
    Path("big.json").write_bytes(bytes(2**18 + 1))
    assert "over the limit" in cli("score", "--report", "big.json").err
    assert "too large to open again" in cli("audit", "t.csv", "--embed-baselines", "--dry-run").err
    monkeypatch.setattr(audits, "MAX_REPORT_BYTES", 2**16)
    assert (
        "too large"
        in cli("check", "localhost", "--model=aqua", "--embed-baselines", "--dry-run").err
    )


def test_one_targets_report_can_be_checked_against_the_published_head(cli, published, registry):
    (registry / "breeze.json").unlink()
    result = cli("score", "--report", "a.json", "--only", "一号/aqua", "-o", "one.json")
    report = json.loads(Path("one.json").read_bytes())
    assert (result.code, report) == (2, published["reports"][1])
    covered = {k: v for k, v in published.items() if k not in ("reports", "chain")}
    assert covered["rows"][1]["chain_head"] == report["chain"]["head"]
    assert chain.digest(covered) in "".join(result.out.split())
    assert cli("score", "--report", "one.json").code == 2


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        (" GOOD", 0, ""),
        ("breeze", 0, ""),
        ("#2", 2, ""),
        ("一号", 4, "一号/aqua (#2), 一号/breeze (#3)"),
        ("bad", 4, "There are: good, 一号"),
    ],
)
def test_naming_one_target(cli, published, name, code, said):
    result = cli("score", "--report", "a.json", "--only", name)
    assert (result.code, said in result.err) == (code, True)


def test_a_retest_asks_only_that_relay_and_keeps_the_whole_audit(cli, published):
    rows = cli("audit", "t.csv", "--only", "一号", "-o", "a.json", *QUICK).json["rows"]
    assert [(row["index"], row["label"]) for row in rows] == [(1, "MISMATCH"), (2, "AUTHENTIC")]
    assert [json.loads(path.read_bytes()) for path in Path().glob("a.json.*")] == [published]


def test_other_columns_come_through_to_every_format(cli, published):
    outputs = [f"--out=b.{kind}" for kind in ("json", "csv", "md", "html", "txt")]
    cli("score", "--report", "a.json", *outputs)
    assert [
        path.name for path in Path().glob("b.*") if "price" not in path.read_text("utf-8")
    ] == []
    sheet = csv.DictReader(Path("b.csv").read_text("utf-8-sig").splitlines())
    assert [row["price"] for row in sheet] == ["'=¥2"] * 3
    assert json.loads(Path("b.json").read_bytes())["rows"][0]["columns"] == {"price": "=¥2"}


def test_what_changed_since_the_previous_audit(cli, registry, hosts):
    honest, swapped = Relay(AQUA), Relay(BREEZE)
    kept = hosts.add(swapped)
    before = {
        "worse": honest,
        "better": swapped,
        "old name": kept,
        "down": swapped,
        "gone": swapped,
    }
    hosts.write_csv(before)
    first = cli("audit", "t.csv", "-o", "a.json", *QUICK).json
    hosts.write_csv(
        {"new": swapped, "down": hosts.DEAD, "same": kept, "better": honest, "worse": swapped}
    )
    second = cli("audit", "t.csv", "--previous", "a.json", "-o", "a.json", *QUICK).json
    changes = [row["change"] for row in second["rows"]]
    assert changes == ["new", "unclear", "same", "better", "worse"]
    assert [each["name"] for each in second["previous"]["gone"]] == ["gone"]
    assert second["previous"]["head"] == first["chain"]["head"]
    assert cli("score", "--report", "a.json", "--json").json == second
    (earlier,) = Path().glob("a.json.*.bak")
    assert cli("merge", "a.json", "--previous", earlier, "--json").json == second


def test_a_previous_audit_is_checked_before_spending(cli, published, hosts):
    hosts.write_csv({"a": (relay := Relay(AQUA))})
    Path("edited.json").write_text(json.dumps({**published, "targets": 9}))
    Path("report.json").write_text(json.dumps(published["reports"][0]))
    for name, cause in (("edited.json", "chain is broken"), ("report.json", "not the JSON of an")):
        assert (cause in cli("audit", "t.csv", "--previous", name).err, relay.requests) == (True, 0)


def test_an_audit_that_loses_a_verdict_keeps_the_one_that_had_it(cli, registry, hosts):
    other = hosts.add(Relay(BREEZE))
    with hosts.serve(Relay(BREEZE)) as url:
        hosts.write_csv({"a": url, "b": other})
        first = cli("audit", "t.csv", "-o", "a.json", *QUICK).json
    for _ in range(2):
        cli("audit", "t.csv", "-o", "a.json", *QUICK)
    assert [json.loads(path.read_bytes()) for path in Path().glob("a.json.*")] == [first]


def test_an_earlier_row_stands_only_for_the_same_model(cli, registry, hosts):
    url = hosts.add(Relay(BREEZE))
    hosts.write_csv({("one", "aqua"): url})
    cli("audit", "t.csv", "-o", "a.json", *QUICK)
    hosts.write_csv({("one", "breeze"): url})
    audit = cli("audit", "t.csv", "--previous", "a.json", *QUICK).json
    assert [row["change"] for row in audit["rows"]] == ["new"]
    assert [each["model"] for each in audit["previous"]["gone"]] == ["aqua"]


@pytest.mark.parametrize("part", [("--only", "good"), ("--shard", "1/2")])
def test_a_part_of_an_audit_lists_no_target_as_gone(cli, published, part):
    audit = cli("audit", "t.csv", "--previous", "a.json", *part, *QUICK).json
    assert {row["change"] for row in audit["rows"]} == {"same"}
    assert audit["previous"]["gone"] == []


def test_a_retest_is_folded_in_and_both_results_are_kept(cli, registry, hosts):
    served = {"now": Relay(BREEZE)}
    hosts.write_csv({"good": Relay(AQUA), "disputed": lambda *request: served["now"](*request)})
    first = cli("audit", "t.csv", "-o", "a.json", *QUICK).json
    served["now"] = Relay(AQUA)
    cli("audit", "t.csv", "--only", "disputed", "-o", "b.json", *QUICK)
    served["now"] = Relay(AQUA, key="another")
    cli("audit", "t.csv", "--only", "disputed", "-o", "c.json", *QUICK)
    result = cli("merge", "a.json", "b.json", "c.json", "-o", "m.json", "-o", "m.html")
    merged = json.loads(Path("m.json").read_text())
    row = merged["rows"][1]
    assert (result.code, row["label"]) == (0, "AUTHENTIC")
    assert [each["label"] for each in row["other_results"]] == ["MISMATCH", "ERROR"]
    assert merged["reports"][2] == first["reports"][1]
    assert "also MISMATCH" in result.out
    assert "most likely breeze" in Path("m.html").read_text("utf-8")
    assert cli("score", "--report", "m.json", "--json").json == merged
    assert "given twice" in cli("merge", "m.json", "b.json").err
    Path("m.json").write_text(json.dumps({**merged, "reports": merged["reports"][:2]}))
    assert "chain is broken" in cli("score", "--report", "m.json").err
