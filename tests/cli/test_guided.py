"""Bare `sothstan`: once through a real pseudo-terminal, and its other paths with scripted input."""

import json
import os
import random
import select
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import KEY, everything_written

from sothstan.cli import guided
from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, Relay, serve
from sothstan.text import width

MODELS = {"aqua": AQUA, "breeze": BREEZE}
SWAPPED = {"aqua": BREEZE, "breeze": BREEZE}


def set_up_claude(url, key=KEY, **more):
    path = Path.home() / ".claude/settings.json"
    path.parent.mkdir()
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": key}
    path.write_text(json.dumps({"env": env, **more}))


def read_until(terminal, ending):
    """Everything up to `ending`, or with none, until the program leaves."""
    shown = b""
    while not (ending and shown.endswith(ending)):
        assert select.select([terminal], [], [], 120)[0], shown
        try:
            piece = os.read(terminal, 4096)
        except OSError:
            piece = b""
        if not piece:
            break
        shown += piece
    return shown.decode()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_from_nothing_to_a_page_through_a_terminal(registry):
    relay = Relay(SWAPPED, key=KEY)
    terminal, its_end = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    with (
        serve(relay) as url,
        subprocess.Popen(
            [sys.executable, "-m", "sothstan"], start_new_session=True, **streams
        ) as run,
    ):
        os.close(its_end)
        screens = []
        try:
            for answer in (url, KEY, "1", "", ""):
                screens.append(read_until(terminal, b"\n> "))
                assert relay.requests == 0
                os.write(terminal, f"{answer}\n".encode())
            screens.append(read_until(terminal, None))
        finally:
            os.close(terminal)
    assert run.returncode == 2
    assert "1. aqua" in screens[2]
    assert all(part in screens[4] for part in ("requests", "ban keys", "Start?"))
    (page,) = Path().glob("*.html")
    assert screens[5].split()[-8:] == shlex.split(
        f"check {url} --api-key-env RELAY_KEY --model aqua -o report.html"
    )
    assert "MISMATCH" in page.read_text("utf-8")
    assert KEY not in "".join(screens) + everything_written()
    assert max(map(width, "".join(screens[:5]).splitlines())) <= 80


@pytest.fixture
def guide(cli, monkeypatch):
    def run(*answers):
        waiting = list(answers)

        def answer(prompt=""):
            if not waiting:
                raise EOFError
            return waiting.pop(0)

        monkeypatch.setattr("sothstan.cli.is_terminal", lambda stream: True)
        monkeypatch.setattr("builtins.input", answer)
        monkeypatch.setattr("getpass.getpass", answer)
        monkeypatch.setattr(sys, "argv", ["sothstan"])
        result = cli()
        assert not waiting
        return result

    return run


def test_a_setup_is_offered_and_the_printed_command_does_the_same(guide, cli, registry):
    with serve(Relay(MODELS, key=KEY)) as url:
        set_up_claude(url.removesuffix("/v1"), model="breeze")
        result = guide("7", "", "", "cheap", "３/15元", "maybe", "ｙ")
        command = shlex.split(result.out.splitlines()[-1])
        assert command[:6] == ["sothstan", "check", "--from", "claude-code", "--model", "breeze"]
        assert (command[6:8], "¥" in result.err) == (["--price", "3/15元"], True)
        assert result.code == cli(*command[1:]).code == 0
    assert "1. Claude Code: 127.0.0.1" in result.err


def test_no_spends_nothing(guide, registry):
    relay = Relay(MODELS)
    with serve(relay) as url:
        assert guide("sk-not-an-address", url, "", "aqua", "", "n").code == 130
        assert guide(url).code == 130
    assert (relay.requests, list(Path().glob("*.html"))) == (0, [])


def test_plain_http_is_asked_about_before_the_key(guide, monkeypatch):
    asked = []
    monkeypatch.setattr(guided.models, "listed", lambda *route: asked.append(route) or [])
    result = guide("http://relay.example/v1", "")
    assert (result.code, "plain http://" in result.err, asked) == (130, True, [])
    result = guide("http://relay.example/v1", "y", KEY, "claude-opus-5", "", "n")
    assert "--allow-http" in result.out


def test_an_official_key_is_refused_whether_found_or_typed(guide):
    seen = []
    official = "sk-ant-api03-Zq7Wm3Kd9Xv2Lp5R"
    with serve(lambda path, headers, body: seen.append(str(headers)) or (404, {}, b"")) as url:
        set_up_claude(url, official)
        result = guide("1", official, KEY)
    assert result.err.count("looks like an official Anthropic key") == 2
    assert seen
    assert all(KEY in each and official not in each for each in seen)


def test_part_of_a_name_narrows_a_long_list(guide):
    names = [*(f"filler-{n}" for n in range(40)), "claude-opus-5", "aqua-mini", "aqua-max"]
    with serve(Relay(dict.fromkeys(names, AQUA))) as url:
        result = guide(url, "", "AQUA", "2", "", "n")
    assert "  1. claude-opus-5\n" in result.err
    assert "--model aqua-max" in result.out


def test_a_refusal_leads_to_the_paste_route(guide):
    rng = random.Random(1)
    pasted = [line for _ in range(3) for line in (str(CORAL_MINI.number_list(rng, 310)), "")]
    with serve(Relay(MODELS, key="sk-only-for-the-app")) as url:
        assert guide(url, KEY, "coral", "", "", "n").code == 4
        result = guide(url, KEY, "coral", "", "", "y", *pasted)
    assert result.code == 2
    assert "identify --paste --model coral" in result.out.splitlines()[-1]


def test_the_setups_that_are_found_can_be_compared_at_their_own_prices(
    guide, cli, hosts, monkeypatch
):
    honest, swapped = Relay(CORAL, key=KEY), Relay(CORAL_MINI, key="sk-other-0123456789")
    set_up_claude(hosts.add(honest).removesuffix("/v1"), model="coral")
    monkeypatch.setenv("OPENAI_BASE_URL", hosts.add(swapped))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other-0123456789")
    monkeypatch.setenv("OPENAI_MODEL", "coral")
    assert guide("4", "", "", "n").code == 130
    assert honest.requests + swapped.requests == 0
    result = guide("4", "1/2", "0.01/次 元", "")
    assert (result.code, "Cost: usually $" in result.err, " + ¥" in result.err) == (2, True, True)
    assert len(list(Path().glob("sothstan-audit-*.html"))) == 1
    again = cli(*shlex.split(result.out.splitlines()[-1])[1:], "--dry-run")
    assert (again.code, " + ¥" in again.out) == (0, True)


def test_the_printed_command_leaves_out_an_address_that_holds_a_token(guide, hosts):
    url = hosts.add(Relay(CORAL)).replace("/v1", "/9f2c4e7a1b3d5f60a8c2e4b6d8f01357/v1")
    result = guide(url, "", "coral", "", "n")
    assert ("sothstan check URL --model coral" in result.out, "9f2c4e" in result.text) == (
        True,
        False,
    )


def test_a_price_is_taken_for_a_short_name_and_for_a_setup_that_is_then_left_out(
    guide, hosts, monkeypatch
):
    set_up_claude(hosts.add(Relay({"claude-opus-5": CORAL})).removesuffix("/v1"), model="opus")
    monkeypatch.setenv("OPENAI_BASE_URL", hosts.add(Relay(CORAL)))  # with no key
    result = guide("4", "0.3x", "1/2", "n")
    assert (result.code, "Left out" in result.err, "Start?" in result.err) == (130, True, True)
