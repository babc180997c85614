"""The manual stays true: its commands run, and it names what the program has."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import KEY, ROOT

from sothstan.cli import build_parser
from sothstan.cli.console import Console
from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, Relay, serve
from sothstan.verdict import THRESHOLDS_DOC

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tools/*/*.md")])


def read(name):
    return (ROOT / name).read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(name):
    lines = [line for block in blocks(read(name), "sh") for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sothstan ")]


@pytest.mark.parametrize(
    "pair", [("README.md", "README.en.md"), ("docs/guide.zh.md", "docs/guide.md")]
)
def test_both_languages_give_the_same_commands(pair):
    assert commands(pair[0]) == commands(pair[1]) != []


def test_the_readmes_commands_run_against_the_mock(cli, monkeypatch):
    monkeypatch.setenv("OFFICIAL_KEY", "sk-official-0123456789")
    models = {"coral": CORAL, "CHEAPER_coral": CORAL_MINI}
    with (
        serve(Relay(models, key="sk-official-0123456789")) as official,
        serve(Relay(models, key=KEY, seed=1)) as relay,
    ):

        def local(text):
            text = text.replace("https://relay.example/v1", relay).replace("MODEL", "coral")
            return text.replace("https://vendor.example/v1", official)

        Path("targets.csv").write_text(local(blocks(read("README.en.md"), "csv")[0]))
        results = [cli(*map(local, command)) for command in commands("README.en.md")]
    assert [result.code for result in results] == [0] * 8
    assert ["number lists" in results[at].out for at in (0, 3)] == [True, False]


def test_the_guides_practice_run(cli):
    mock = subprocess.Popen(
        [sys.executable, "-m", "sothstan.mock", "--port", "0"], stdout=subprocess.PIPE, text=True
    )
    try:
        origin = mock.stdout.readline().split()[1].removesuffix("/v1")
        practice = [c for c in commands("docs/guide.md") if "127.0.0.1:8000" in " ".join(c)]
        codes = [
            cli(*(part.replace("http://127.0.0.1:8000", origin) for part in c)).code
            for c in practice
        ]
    finally:
        mock.kill()
        mock.communicate()
    assert codes == [0, 2, 1, 0, 0, 1]


def test_the_mock_restarts_on_its_port_and_names_a_taken_one(cli):
    with serve(Relay(AQUA)) as url:
        port = urlsplit(url).port
        cli("probe", url, "--model", "aqua", "--depth", "quick")
        command = [sys.executable, "-m", "sothstan.mock", "--port", str(port)]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "Choose another with --port" in second.stderr
    with serve(Relay(AQUA), port=port) as again:
        assert again == url


def test_the_library_example_runs(capsys, monkeypatch):
    monkeypatch.setenv("OFFICIAL_KEY", KEY)
    with serve(Relay({"MODEL": AQUA, "CHEAPER_MODEL": BREEZE})) as url:
        exec(
            re.sub(r"https://\w+\.example/v1", url, blocks(read("docs/library.md"), "python")[0]),
            {},
        )
    assert capsys.readouterr().out.startswith("AUTHENTIC CHEAPER_MODEL")


def test_every_command_and_flag_is_in_the_reference():
    (subparsers,) = build_parser(Console("en"))._subparsers._group_actions
    flags = {
        f for sub in subparsers.choices.values() for f in sub._option_string_actions if "--" in f
    }
    reference = read("docs/commands.md")
    assert set(re.findall(r"--[a-z][a-z-]+", reference)) == flags
    assert [name for name in subparsers.choices if f"`{name}" not in reference] == []


def test_every_threshold_and_finding_is_documented():
    assert THRESHOLDS_DOC in read("docs/method.md")
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    kinds = set(re.findall(r'Finding\(\s*"(\w+)"', source))
    assert len(kinds) > 20
    assert [kind for kind in kinds if f"`{kind}`" not in read("docs/results.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
