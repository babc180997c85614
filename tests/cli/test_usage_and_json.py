import re
from pathlib import Path

import pytest
from support import KEY, URL, closed_port_url

from sothstan.text import width

ENDPOINT = [URL, "--model", "aqua", "--include-demo"]


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["check", *ENDPOINT, "--api-key-env", "UNSET"], "usage"),
        (["check", "--nonsense"], "usage"),
        (["check", "--from", "env"], "usage"),
        (["score", "--report", "missing.json"], "file"),
    ],
)
def test_every_failure_gives_json(cli, arguments, kind):
    result = cli(*arguments, "--json")
    assert (result.code, result.json["exit_code"], result.json["error"]["kind"]) == (4, 4, kind)


def test_a_dry_run_gives_json(cli):
    planned = cli("check", *ENDPOINT, "--dry-run", "--json", "--max-requests", 99).json
    assert (planned["most"]["requests"], planned["plan"]["questions"] > 0) == (99, True)


def test_an_error_is_printed_once(cli):
    result = cli("check", closed_port_url(), *ENDPOINT[1:])
    assert result.text.count("The connection failed") == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--lang", "zh"], "缺少命令"),
        ([KEY], "命令只能是 selftest、"),
        (["score"], "缺少 --report"),
        (["check", "--depth", KEY], "--depth 只能是 quick、standard、deep 之一"),
        (["check", "--seed", KEY], "--seed 必须是整数"),
        (["check", "--timeout", KEY], "--timeout 必须是数字"),
        (["check", "--model"], "--model 后面缺少取值"),
        (["check", f"--json={KEY}"], "--json 后面不能带值"),
        (["check", URL, KEY], "有多余的参数"),
        (["check", URL, "--api-key", KEY], "无法识别的参数 --api-key"),
    ],
)
def test_usage_errors_are_in_chinese(cli, monkeypatch, arguments, said):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    result = cli(*arguments)
    assert (result.code, said in result.err, KEY in result.text) == (4, True, False)
    assert not re.search("argument|invalid|expected", result.err)


@pytest.mark.parametrize("command", [[], ["check"], ["audit"]])
def test_chinese_help_is_chinese_and_fits(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    shown = cli(*command, "--lang", "zh", "--help").out
    assert not re.search(r"usage:|options:|arguments|\bshow\b", shown)
    assert max(map(width, shown.splitlines())) <= 80


@pytest.mark.parametrize(
    ("terminal", "variables", "coloured"),
    [
        (True, {}, True),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {}, False),
    ],
)
def test_colour_and_width_follow_the_terminal(cli, monkeypatch, terminal, variables, coloured):
    monkeypatch.setattr("sothstan.cli.console.is_terminal", lambda stream: terminal)
    usual = {"TERM": "xterm", "WT_SESSION": "1", **({"COLUMNS": "40"} if terminal else {})}
    for name, value in (usual | variables).items():
        monkeypatch.setenv(name, value)
    result = cli("check", closed_port_url(), *ENDPOINT[1:], "--lang", "zh", "-o", "r.txt")
    plain = re.sub(r"\x1b\[[\d;]+m", "", result.text)
    assert (plain != result.text, max(map(width, plain.splitlines())) <= 40) == (coloured, terminal)
    assert "\x1b" not in Path("r.txt").read_text("utf-8")
