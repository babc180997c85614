"""`--via` on the command line: what is refused, what is shown first, and the ways to it."""

import base64
import json
import os
import plistlib
import shlex
import sys
from pathlib import Path

import pytest
from cheats import refuse
from installed import Installed
from real_clients import CLIENT_ONLY, from_a_client
from support import KEY

from sothstan.cli import guided
from sothstan.commands.sources import claude_code, codex
from sothstan.commands.sources.settings import system_path
from sothstan.mock import CORAL, Relay

QUICK = "--model", "coral", "--api-key-env", "RELAY_KEY", "--depth", "quick"


@pytest.fixture(autouse=True)
def only_our_clients(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def set_up_claude(url):
    env = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_AUTH_TOKEN": KEY}
    write(Path.home() / ".claude/settings.json", json.dumps({"env": env, "model": "coral"}))


@pytest.mark.parametrize(
    ("quirks", "flags", "said"),
    [
        ({"command": "other"}, (), "no `claude` on PATH"),
        ({}, ("--client", "nowhere"), "there is none at"),
        ({"version": "2.0.77 (Claude Code)"}, (), "2.0.77 is too old"),
        ({"version": "no such tool"}, (), "did not give its version"),
        ({"body": {"model": "older"}}, (), "asked for older in place of coral"),
        ({"fails_on": ""}, (), "ended without writing a request"),
        ({}, ("--api", "chat"), "speaks only messages"),
        ({}, ("--request-model", "a&b"), "cannot be handed"),
    ],
)
def test_a_client_that_cannot_be_used_is_exit_4_with_nothing_sent(
    quirks, flags, said, cli, hosts, tmp_path
):
    Installed(tmp_path / "bin", **quirks)
    reached = []
    url = hosts.add(lambda *request: reached.append(request))
    result = cli("check", url, *QUICK, "--via", "claude-code", *flags)
    assert (result.code, reached) == (4, [])
    assert said in result.text


def test_client_needs_via_and_the_working_folder_is_never_searched(cli, tmp_path, monkeypatch):
    fake = Installed(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    assert "Add --via" in cli("check", "localhost", *QUICK, "--client", fake.program).err
    assert "not found" in cli("check", "localhost", *QUICK, "--via", "claude-code").err


def _profile(domain, **settings):
    return f"/Library/Managed Preferences/me/{domain}.plist", plistlib.dumps(settings)


_TOML = pytest.mark.skipif(sys.version_info < (3, 11), reason="needs tomllib")
_PACKED = base64.b64encode(b'model_provider = "firm"').decode()


@pytest.mark.parametrize(
    ("via", "file", "refused"),
    [
        ("claude-code", {"env": {"ANTHROPIC_BASE_URL": "http://localhost:1"}}, "ANTHROPIC_BASE"),
        ("claude-code", {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}, "CLAUDE_CODE_USE_BEDROCK"),
        ("claude-code", {"apiKeyHelper": "key.sh"}, "apiKeyHelper"),
        ("claude-code", {"hooks": {"SessionStart": []}}, "hooks"),
        ("claude-code", _profile("com.anthropic.claudecode", apiKeyHelper="k"), "apiKeyHelper"),
        ("claude-code", {"hooks": {}, "allowedMcpServers": [{}], "env": {"EDITOR": "vi"}}, None),
        *(
            pytest.param("codex", file, refused, marks=_TOML)
            for file, refused in [
                ((f"{codex.SYSTEM}/managed_config.toml", 'model_provider = "a"'), "model_provider"),
                ((f"{codex.SYSTEM}/config.toml", 'notify = ["say"]'), "notify"),
                (_profile("com.openai.codex", config_toml_base64=_PACKED), "model_provider"),
                ((f"{codex.SYSTEM}/config.toml", 'model_provider = "under-ours"'), None),
            ]
        ),
    ],
)
def test_managed_settings_that_beat_ours_keep_the_client_from_starting(
    via, file, refused, cli, hosts, tmp_path
):
    fake = Installed(tmp_path / "bin")
    if isinstance(file, dict):
        write(claude_code.managed_files()[-1], json.dumps(file))
    else:
        write(system_path(file[0]), file[1])
    hosts.write_csv({"one": hosts.DEAD}, model="coral", via=via)
    for command in (("check", hosts.DEAD, *QUICK, "--via", via), ("audit", "t.csv")):
        result = cli(*command, "--client", fake.program, "--dry-run")
        assert (result.code, bool(fake.runs)) == ((4, False) if refused else (0, True))
        assert not refused or f"not started: {refused}" in result.err


def test_the_cost_comes_first_with_the_clients_prompt_in_it(cli, hosts, tmp_path):
    Installed(tmp_path / "bin")
    set_up_claude(hosts.DEAD)
    preview = cli("check", "--via", "claude-code", "--dry-run", "--json").json
    assert preview["usual"]["prompt_tokens"] > 7900 * preview["usual"]["requests"]
    assert "about 8,000 tokens of its own prompt" in json.dumps(preview["settings"])


def test_a_refusal_gives_the_command_that_works(cli, hosts, tmp_path, monkeypatch):
    Installed(tmp_path / "bin")
    url = hosts.add(Relay(CORAL, CLIENT_ONLY, key=KEY))
    refused = cli("identify", url, *QUICK, "--max-requests", "9")
    command = shlex.split(refused.out.split("`")[1])
    assert command == ["sothstan", "identify", url, *QUICK, "--max-requests", "9", *command[-2:]]
    monkeypatch.setenv("COLUMNS", "40")
    assert shlex.split(cli(*command[1:-2]).err.splitlines()[-1]) == command
    report = cli(*command[1:], "--json").json
    assert (report["exit_code"], report["target"]["via"]) == (0, "claude-code")


def test_a_refusal_of_the_scripted_mode_offers_pasting(cli, hosts, tmp_path):
    Installed(tmp_path / "bin", "codex")
    url = hosts.add(Relay(CORAL, refuse(403, "This client is not allowed")))
    result = cli("check", url, *QUICK, "--via", "codex")
    assert result.code == 4
    assert "refuses Codex in its scripted mode" in result.out and "--paste" in result.out


def test_an_audit_sends_each_row_as_its_via_cell_says(cli, hosts, tmp_path):
    Installed(tmp_path / "bin", "codex")
    seen = {"codex": set(), "a friend": set()}
    rows = ["name,base_url,model,key_env,via"]
    for cell, own in seen.items():
        relay = Relay(CORAL, on_exchange=lambda call, _, own=own: own.add(from_a_client(call)))
        rows.append(f"{cell},{hosts.add(relay)},coral,,{cell}")
    write(Path("t.csv"), "\n".join(rows))
    assert cli("audit", "t.csv", "--depth", "quick", "-o", "a.html").code == 0
    assert Path("a.html").read_text("utf-8").count(">Through<") == 1
    assert seen == {"codex": {True}, "a friend": {False}}


@pytest.mark.parametrize(("command", "code"), [("claude", 0), ("other", 4)])
def test_the_guided_run_offers_a_client_that_is_installed(
    command, code, hosts, tmp_path, monkeypatch, capsys
):
    Installed(tmp_path / "bin", command)
    set_up_claude(hosts.add(Relay(CORAL, CLIENT_ONLY, key=KEY)))
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    assert guided.run("en") == code
    out, err = capsys.readouterr()
    offer = err.partition("Claude Code is installed here")[2]
    assert ("Usually:" in offer.partition("Start?")[0]) == (code == 0)
    assert ("--via claude-code -o" in out) == (code == 0)
