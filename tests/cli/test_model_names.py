import json
from pathlib import Path

import pytest
from support import KEY

from sothstan.commands.models import nearest
from sothstan.commands.sources.model_names import newest
from sothstan.mock import AQUA, Relay, serve

NAMES = [
    "gpt-6-sol",
    "claude-opus-4-8",
    "claude-opus-5-5-thinking",
    "claude-opus-5-5",
    "claude-sonnet-5-5",
    "deepseek-v4-pro",
]


def test_other_spellings_come_first_and_strangers_never():
    assert nearest("Claude Opus 5.5", NAMES) == ["claude-opus-5-5", "claude-opus-5-5-thinking"]
    assert nearest("claude-sonet-5.5", NAMES)[0] == "claude-sonnet-5-5"
    assert nearest("deepseek", NAMES) == ["deepseek-v4-pro"]
    assert nearest("kimi-k3", NAMES) == []


def test_a_short_name_means_the_newest_of_its_tier():
    meant = [newest(name, NAMES) for name in ("opus", "sonnet", "opusplan", "haiku", "")]
    assert meant == ["claude-opus-5-5", "claude-sonnet-5-5", "claude-sonnet-5-5", None, None]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["probe", "--model", "gpt-6-soll"], "that it lists: gpt-6-sol."),
        (["collect", "--model", "gpt-6-soll"], "that it lists: gpt-6-sol."),
        (["probe", "--model", "gpt-6-sol", "--cheaper", "deepseek"], "lists: deepseek-v4-pro."),
        (["probe", "--model", "kimi-k3"], "The relay lists "),
    ],
)
def test_an_unknown_model_gets_the_nearest_names(cli, command, said):
    with serve(Relay(dict.fromkeys(NAMES, AQUA))) as url:
        result = cli(*command, url)
    assert (result.code, result.text.count(said)) == (4, 1)


def test_settings_with_a_short_name_take_one_from_the_list_but_not_in_a_dry_run(cli):
    path = Path.home() / ".claude/settings.json"
    path.parent.mkdir()
    with serve(Relay(dict.fromkeys(NAMES, AQUA), key=KEY)) as url:
        env = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_API_KEY": KEY}
        path.write_text(json.dumps({"env": env, "model": "opus"}))
        result = cli("probe", "--from", "claude-code", "--max-requests", 1, "--json")
        dry = cli("probe", "--from", "claude-code", "--dry-run")
    assert result.json["target"]["model"] == "claude-opus-5-5"
    assert (dry.code, "--model" in dry.err) == (4, True)
