import json
import subprocess
import sys
from pathlib import Path

from support import ROOT, check

import sothstan
from sothstan.mock import AQUA, BREEZE, CORAL, Relay, serve
from sothstan.storage import chain, history


def test_a_swap_between_two_checks_shows_as_a_change(cli, registry):
    serving = [AQUA]
    with serve(Relay(lambda call: serving[0](call))) as url:
        command = "check", url, "--model", "aqua", "--history", "h.jsonl"
        noon = cli(*command)
        serving[0] = BREEZE
        one = cli(*command)
        assert (noon.code, one.code, "behaviour changed between" in one.err) == (0, 2, True)
        assert "CHANGED" in cli("history", "h.jsonl", "-o", "h.html").out
        serving[0] = AQUA
        cli(*command)
        assert (
            "one file for each"
            in cli("check", url, "--model", "breeze", "--history", "h.jsonl").err
        )
    found = cli("history", "h.jsonl", "--json").json["changes"]
    assert [(each["kind"], each["index"]) for each in found] == [("left", 1), ("returned", 2)]
    assert Path("h.html").read_text("utf-8").count("<rect") == 2


def test_an_edited_or_dropped_line_breaks_the_chain(cli):
    for served in (BREEZE, AQUA):
        history.append("h.jsonl", check(served=served).sealed.report)
    lines = Path("h.jsonl").read_text().splitlines(keepends=True)
    for damaged in (lines[1], lines[0].replace("MISMATCH", "AUTHENTIC") + lines[1]):
        Path("h.jsonl").write_text(damaged)
        assert "chain is broken" in cli("history", "h.jsonl").err


def test_concurrent_writers_and_a_kill_lose_nothing(cli, registry):
    with serve(Relay(BREEZE)) as url:
        cli("check", url, "--model", "aqua", "-o", "r.json")
    script = (
        "import sys; from sothstan.storage import chain, history, audit\n"
        "report = audit.load_result('r.json').report\n"
        "for _ in range(int(sys.argv[1])): history.append('h.jsonl', report); print(flush=True)"
    )
    endless = subprocess.Popen([sys.executable, "-c", script, "100000"], stdout=subprocess.PIPE)
    endless.stdout.readline()
    endless.kill()
    endless.communicate()
    before = len(history.read_lines("h.jsonl"))
    writers = [subprocess.Popen([sys.executable, "-c", script, "6"]) for _ in range(3)]
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    assert len(history.read_lines("h.jsonl")) == before + 18


def test_a_log_of_format_2_with_a_token_in_its_address_goes_on_and_hides_it(cli):
    token = "u7Kq2Zp9Lm4Xw8Rt5Bn3"
    url = f"https://relay.example/{token}/v1"
    line = json.loads((ROOT / "tests/stored/format2/history.jsonl").read_text().splitlines()[0])
    line |= {"url": url, "model": "coral"}
    del line["link"]
    Path("h.jsonl").write_text(json.dumps(line | {"link": chain.digest(line, "")}) + "\n")
    sothstan.verify(url, "coral", transport=Relay(CORAL), history="h.jsonl", depth="quick")
    shown = cli("history", "h.jsonl")
    assert (len(history.read_lines("h.jsonl")), shown.code) == (2, 0)
    assert token not in shown.text
