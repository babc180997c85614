"""Files written by each released format open whole, keep their chains and get their verdicts.

The files stay as they are for good. A release with a new format adds a folder of its own.
"""

import json
import shutil
from pathlib import Path

import pytest

from sothstan import load_baseline, save_baseline
from sothstan.storage.baseline import digest_of
from sothstan.storage.report import open_report

FORMATS = sorted(Path(__file__).parent.glob("format*"))
REPORTS = [path for each in FORMATS for path in sorted(each.glob("[cip]*.json"))]
in_each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
each_report = pytest.mark.parametrize("path", REPORTS, ids=lambda p: f"{p.parent.name}/{p.name}")


def stored(path):
    return json.loads(path.read_bytes())


def conclusions(report):
    verdict = report["verdict"] or {}
    return (
        report["exit_code"],
        [verdict.get(name) for name in ("label", "reason", "runner_up", "replies")],
        (report["comparison"] or {}).get("outcome"),
        [each["outcome"] for each in report["cheaper"]],
        sorted((each["kind"], each["severity"]) for each in report["findings"]),
    )


@in_each_format
def test_a_baseline_keeps_its_digest_and_all_its_content(folder):
    named = {each["digest"] for each in stored(folder / "check-honest.json")["baselines"]}
    paths = list(folder.glob("baselines/*.json"))
    assert {digest_of(load_baseline(path)) for path in paths} == named
    for path in paths:
        save_baseline(load_baseline(path), "again.json")
        assert stored(Path("again.json")) == stored(path)


@each_report
def test_a_report_opens_whole_and_gets_its_verdict(cli, path):
    recorded = stored(path)
    if recorded["baselines"]:
        shutil.copytree(path.parent / "baselines", "baselines")
    report = open_report(json.loads(path.read_bytes()), path).report
    assert report.head == recorded["chain"]["head"]
    assert len({each.id for each in report.evidence.observations}) == len(recorded["observations"])
    result = cli("score", "--report", path, "--json", "-o", "page.html")
    assert conclusions(result.json) == conclusions(recorded)
    assert (result.code, "as recorded" in result.err) == (
        recorded["exit_code"],
        not recorded["error"],
    )


@in_each_format
def test_a_report_is_shown_as_recorded_without_its_baselines(cli, folder):
    path = folder / "check-mixed.json"
    assert cli("score", "--report", path, "--json").json == stored(path)
    assert "breeze" in cli("score", "--report", path).out


@each_report
def test_a_changed_report_breaks_its_chain(cli, path):
    Path("r.json").write_text(json.dumps(stored(path) | {"depth": "deep"}))
    assert "chain is broken" in cli("score", "--report", "r.json").err


@in_each_format
def test_an_audit_opens_whole_and_gets_its_verdicts(cli, folder):
    shutil.copytree(folder / "baselines", "baselines")
    recorded = stored(folder / "audit.json")
    result = cli("score", "--report", folder / "audit.json", "--json", "-o", "page.html")
    assert (result.code, recorded["chain"]["head"] in result.err) == (recorded["exit_code"], True)
    assert [*map(conclusions, result.json["reports"])] == [*map(conclusions, recorded["reports"])]
    assert cli("merge", folder / "audit.json", "--json").json["reports"] == recorded["reports"]


@in_each_format
def test_a_history_opens_whole_and_shows_its_changes(cli, folder):
    path = folder / "history.jsonl"
    shown = cli("history", path, "--json", "-o", "page.html").json
    assert shown["entries"] == [json.loads(line) for line in path.read_text().splitlines()]
    assert [(each["kind"], each["index"]) for each in shown["changes"]] == [
        ("left", 1),
        ("returned", 3),
    ]
