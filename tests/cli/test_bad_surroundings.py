"""Hostile text, bad destinations and narrow consoles."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cheats
import pytest
from failing import ALL_FORMATS, AS_AQUA, leaks
from support import (
    KEY,
    everything_written,
)

from sothstan.mock import AQUA, BREEZE, Relay, changes, serve

HOSTILE = "\x1b[2J\u202e<script>x</script> | [a](http://e.example) `c`\n# h"


@pytest.mark.parametrize("change", [changes.set_reply(model=HOSTILE), cheats.refuse(400, HOSTILE)])
def test_server_text_stays_text(cli, registry, change):
    with serve(Relay(AQUA, change)) as url:
        result = cli("check", url, *AS_AQUA, *ALL_FORMATS, "--depth", "quick")
    assert "script" in result.out
    assert not {"\x1b", "\u202e"} & set(result.text + everything_written())
    assert "<script>" not in Path("r.html").read_text("utf-8")
    markdown = Path("r.md").read_text("utf-8")
    assert not [
        part for part in ("<script>", "[a](", "http://e", " `c` ", "\n# h") if part in markdown
    ]


@pytest.mark.parametrize("command", ["collect", "check"])
@pytest.mark.parametrize("out", ["baselines/aqua.json", "copy.json", "copy.json/inside.json"])
def test_a_bad_destination_is_refused_before_spending(cli, registry, command, out):
    kept = (registry / "aqua.json").read_bytes()
    Path("copy.json").write_bytes(kept)
    relay = Relay(AQUA)
    with serve(relay) as url:
        result = cli(command, url, *AS_AQUA, "--out", out)
    assert (result.code, relay.requests) == (4, 0)
    assert (registry / "aqua.json").read_bytes() == Path("copy.json").read_bytes() == kept


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda text: text[:900], "not valid JSON"),
        (lambda text: text.replace('"schema_version": ', '"schema_version": 9'), "newer"),
        (lambda text: text.replace('"design"', '"plan"'), "questions/0: missing 'design'"),
    ],
)
def test_a_bad_baseline_is_named_before_spending(cli, registry, damage, fault):
    path = registry / "breeze.json"
    path.write_text(damage(path.read_text("utf-8")), "utf-8")
    relay = Relay(AQUA)
    with serve(relay) as url:
        result = cli("check", url, *AS_AQUA)
    assert (result.code, relay.requests) == (4, 0)
    assert "breeze.json" in result.err
    assert fault in result.err


@pytest.mark.parametrize("encoding", ["gbk", "cp1252", "ascii"])
def test_a_narrow_console(registry, encoding):
    with serve(Relay(replace(BREEZE, name="模型😀"))) as url:
        command = [
            sys.executable,
            "-m",
            "sothstan",
            "check",
            url,
            "--model",
            "aqua",
            "--lang",
            "zh",
        ]
        done = subprocess.run(
            command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding}
        )
    assert (done.returncode, b"MISMATCH" in done.stdout) == (2, True)


def test_a_crash_exits_4_without_its_message(cli, monkeypatch):
    def crash(*arguments):
        raise RuntimeError(KEY)

    monkeypatch.setattr("sothstan.commands.list_baselines.load_registry", crash)
    result = cli("list-baselines")
    assert (result.code, "RuntimeError" in result.err, leaks(result.text)) == (4, True, False)
