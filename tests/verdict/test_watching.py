"""What a history calls a change, and what it tells a scheduler."""

import json
import os
import re
import subprocess
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from support import AQUA_BASELINE, ROOT, check, kinds

from sothstan.cli import build_parser
from sothstan.cli.console import Console
from sothstan.mock import AQUA, BREEZE, CORAL, DUNE, Relay, changes
from sothstan.render.history import history_page, news
from sothstan.storage import chain
from sothstan.verdict.history import Entry, History


def entry(*changed, **settings):
    return Entry.of(check(*changed, depth="quick", **settings).sealed.report)


@pytest.fixture(scope="module")
def entries():
    honest = entry()
    flagged = replace(honest, label="SUSPICIOUS", agrees=False, rejected=True, log_e=6.0)
    return {
        ".": honest,
        "m": replace(flagged, alarms=["mixed_routing"]),
        "S": replace(flagged, label="MISMATCH", log_e=20.0),
        "a": replace(honest, label="SUSPICIOUS", alarms=["usage_inflated"]),
        "?": replace(honest, label="INCONCLUSIVE", agrees=False),
        "n": replace(honest, label="INCONCLUSIVE", agrees=False, reason="no_baseline"),
        "c": replace(honest, lines={**honest.lines, "cache": "failed"}),
        "p": replace(honest, lines={**honest.lines, "cache": "passed"}),
        "x": replace(honest, label=None, agrees=False, error="connection"),
    }


@pytest.mark.parametrize(
    ("days", "code", "said"),
    [
        ("..", 0, ""),
        (".x", 0, ""),
        (".m", 0, "raises no change alarm"),
        (".S", 1, "changed between"),
        ("S", 1, "clearly differed"),
        (".Sx?m", 1, "changed between"),
        (".S.", 0, "again"),
        (".Sa", 1, "again"),
        ("xaa", 0, ""),
        (".a", 1, "usage_inflated is new"),
        (".ax?a", 1, "still stands"),
        (".a?", 1, "still stands"),
        (".a.", 0, "was gone"),
        ("nan", 0, "was gone"),
        ("a.a", 1, "is new"),
        ("mmm", 1, "3 of the last 3"),
        ("SSSSS.", 1, "3 of the last 4"),
        ("mmxm.", 1, "3 of the last 4"),
        ("mmmm..", 0, ""),
        ("m.m.", 0, "raises no change alarm"),
        ("pc", 0, "Cache line turned to failed"),
        ("pc.", 0, "Cache line turned to failed"),
        ("pcp", 0, "passed again"),
        ("cc", 0, ""),
    ],
)
def test_what_stands_and_what_the_last_check_says(entries, days, code, said):
    history = History([entries[day] for day in days])
    told = " ".join(text.en for text in news(history))
    assert (history.exit_code, said in told, bool(told)) == (code, True, bool(said))


def test_the_answers_agree_with_no_rival_and_under_an_alarm():
    for each in (entry(rivals=()), entry(changes.mark_up(1.5))):
        assert (each.label != "AUTHENTIC", each.agrees) == (True, True)


def test_a_scheduler_sees_a_swap_and_a_new_alarm(cli, registry, hosts):
    serving, codes = [], []
    url = hosts.add(lambda *request: serving[-1](*request))
    for relay in (Relay(AQUA), Relay(BREEZE), Relay(AQUA), Relay(AQUA, changes.mark_up(1.5))):
        serving.append(relay)
        told = cli("check", url, "--model", "aqua", "--history", "h.jsonl", "--depth", "quick").err
        codes.append(cli("history", "h.jsonl", "--exit-code").code)
    assert (codes, "usage_inflated is new" in told) == ([0, 1, 0, 1], True)
    shown = cli("history", "h.jsonl")
    assert (shown.code, "NEW ALARM" in shown.out, "breeze 100%" in shown.out) == (0, True, True)


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({}, False),
        ({"label": "SUSPICIOUS", "alarms": ["mixed_routing"]}, True),
        ({"schema_version": 2, "runner_up_fits": False}, False),
        ({"schema_version": 2, "runner_up_fits": True}, True),
    ],
)
def test_a_rival_is_shown_only_if_it_fitted(cli, fields, shown):
    line = json.loads((ROOT / "tests/stored/format1/history.jsonl").read_text().splitlines()[0])
    del line["link"]
    share = {"estimate": 0.82, "low": 0.6, "high": 0.95}
    line |= {"label": "MISMATCH", "rejected": True, "runner_up": "cheap", "share": share, **fields}
    Path("h.jsonl").write_text(json.dumps({**line, "link": chain.digest(line)}))
    assert ("cheap 82%" in cli("history", "h.jsonl").out) == shown


@pytest.mark.parametrize(("age", "noted"), [(75, False), (76, True), (90, True), (91, False)])
def test_a_baseline_gives_notice_before_it_goes_stale(age, noted):
    date = datetime.now(timezone.utc) - timedelta(days=age, hours=1)
    baseline = replace(AQUA_BASELINE, date=date.isoformat(timespec="seconds"))
    result = check(claimed=baseline, depth="quick")
    assert (result.exit_code, "baseline_nearly_stale" in kinds(result, "note")) == (0, noted)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("check_code", "history_code", "alerts"),
    [(0, 0, False), (1, 0, False), (2, 1, True), (4, 0, True)],
)
def test_the_cron_line_and_the_workflow_alert_on_a_change_or_a_failure_alone(
    check_code, history_code, alerts
):
    """A shell function stands in for the program, and keeps what it is asked."""
    stub = f"""sothstan() {{ echo "$@" | tee -a ~/asked; [ $1 = check ] && return {check_code}
        return {history_code}; }}
        RELAY_URL=localhost RELAY_MODEL=m
    """
    (Path.home() / "watch").mkdir()
    (Path.home() / "watch/env.sh").write_text(stub)
    cron = re.search(r"^(\S+ ){2}\* \* \* (.*)", (ROOT / "docs/watching.md").read_text(), re.M)[2]
    steps = re.findall(
        r"sothstan (?:check .*\n|history).*", (ROOT / "docs/examples/watch.yml").read_text()
    )
    mailed = subprocess.run(["sh", "-c", cron], capture_output=True).stdout
    failed = [subprocess.run(["sh", "-c", stub + s], capture_output=True).returncode for s in steps]
    assert (bool(mailed), any(failed), len(steps)) == (alerts, alerts, 2)
    for asked in (Path.home() / "asked").read_text().splitlines():
        build_parser(Console("en")).parse_args(asked.split())


def test_a_history_on_references(cli, hosts):
    serving, codes = [], []
    url = hosts.add(lambda *request: serving[-1](*request))
    for model in (CORAL, DUNE, CORAL):
        serving.append(Relay(model))
        cli("check", url, "--model", "coral", "--history", "h.jsonl", "--depth", "quick")
        codes.append(cli("history", "h.jsonl", "--exit-code").code)
    assert (codes, "dune" in cli("history", "h.jsonl").out) == ([0, 1, 0], True)


@pytest.mark.parametrize("days", ["m", "..m.", "aa", "mmmm..", "pc"])
def test_the_headline_never_says_no_change_over_flagged_checks(entries, days):
    def title(these):
        return history_page(History([entries[day] for day in these])).title.en

    assert "No change" not in title(days)
    assert "No change" in title("." * len(days))
