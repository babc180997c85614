"""`--from cc-switch`: every provider of its store, each with its own key."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import KEY, everything_written

from sothstan.mock import CORAL, CORAL_MINI, Relay

OTHER = "sk-other-Hc6Jf1Ys0AZq7Wm3Kd9X"
QUICK = "--depth", "quick", "--json"


def claude(url, key, model="coral"):
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": key, "ANTHROPIC_MODEL": model}
    return "claude", {"env": env}


def codex(url, key):
    config = f'model = "coral"\nmodel_provider = "c"\n[model_providers.c]\nbase_url = "{url}"'
    return "codex", {"auth": {"OPENAI_API_KEY": key}, "config": f'{config}\nenv_key = "RELAY_KEY"'}


def store(*providers, current=0):
    """Each provider is a name, a client with its settings, and perhaps its `meta`."""
    path = Path.home() / ".cc-switch/cc-switch.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(
            "CREATE TABLE providers (id, app_type, name, settings_config, meta, "
            "is_current, sort_index, created_at)"
        )
        for at, (name, (app, settings), *meta) in enumerate(providers):
            row = (
                f"id{at}",
                app,
                name,
                json.dumps(settings),
                json.dumps(*meta or [{}]),
                at == current,
                at,
                0,
            )
            db.execute("INSERT INTO providers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    return path


@pytest.fixture
def relays(hosts):
    """Gives a relay's address, and keeps each request's address and headers."""

    def add(model):
        relay = Relay(model)

        def answer(url, headers, *rest):
            add.seen.append((url, str(headers)))
            return relay(url, headers, *rest)

        return hosts.add(answer)

    add.seen = []
    return add


@pytest.mark.skipif(sys.version_info < (3, 11), reason="tomllib")
def test_an_audit_takes_every_provider_with_its_own_key_and_skips_logins(cli, relays):
    good, bad, never = relays(CORAL), relays(CORAL_MINI), relays(CORAL)
    path = store(
        ("Good", claude(good, KEY)),
        (f"Bad {OTHER}", codex(bad, OTHER)),
        ("Official", ("claude", {"env": {}})),
        ("Copilot", claude(never, "token-0123456789"), {"providerType": "github_copilot"}),
        ("Login", claude(never, "sk-ant-oat01-Zq7Wm3Kd9Xv2Lp5Rt8Bn")),
        ("Keyless", codex(never, "")),
        ("Plain", claude("http://relay.example", KEY)),
        ("Broken", ("codex", {"config": "= ="})),
    )
    before = path.read_bytes()
    asked = cli("audit", "--from", "cc-switch", "--price", "1/2", *QUICK)
    assert (asked.code, "$" in asked.err, "--yes" in asked.err, relays.seen) == (4, True, True, [])
    result = cli("audit", "--from", "cc-switch", "--yes", "-o", "a.html", *QUICK)
    rows = [(row["name"][0], row["label"]) for row in result.json["rows"]]
    assert (rows, result.err.count("Left out")) == ([("G", "AUTHENTIC"), ("#", "MISMATCH")], 6)
    sent = {
        (url.partition("/v1")[0] + "/v1", KEY in h, OTHER in h)
        for url, h in relays.seen
        if "sk-" in h
    }
    assert sent == {(good, True, False), (bad, False, True)}
    assert not [key for key in (KEY, OTHER) if key in result.text + everything_written()]
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_one_provider_is_the_named_or_else_the_current_one(cli, relays):
    first, second = relays(CORAL), relays(CORAL)
    gemini = {"env": {"GOOGLE_GEMINI_BASE_URL": first, "GEMINI_API_KEY": KEY, "GEMINI_MODEL": "g"}}
    store(
        ("甲 A", claude(first, KEY)),
        ("B", claude(second, OTHER), {"apiFormat": "openai_chat"}),
        ("B", ("gemini", gemini)),
        current=1,
    )
    for source in ("cc-switch:甲 a", "cc-switch", "cc-switch:gemini/B"):
        cli("probe", "--from", source, "--max-requests", 1)
    posted = [
        url for url, _ in relays.seen if "essages" in url or "omplet" in url or "enerate" in url
    ]
    assert posted == [
        f"{first}/messages",
        f"{second}/chat/completions",
        f"{first}beta/models/g:generateContent",
    ]
    assert "cc-switch:claude/B" in cli("probe", "--from", "cc-switch:C").err


def test_a_provider_is_not_asked_for_another_vendors_model(cli, relays):
    store(
        ("DeepSeek", claude(relays(CORAL), KEY, "deepseek-v4-pro")),
        ("Relay", claude(relays(CORAL), OTHER, "")),
    )
    result = cli("audit", "--from", "cc-switch", "--model", "claude-opus-5", "--dry-run")
    assert (result.code, result.err.count("Left out"), "Left out DeepSeek" in result.err) == (
        0,
        1,
        True,
    )


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["--api-key-env", "RELAY_KEY"], "its own key"), (["--price-of", "C=1/2"], "There are: A.")],
)
def test_flags_that_suit_no_provider_are_refused(cli, relays, flags, said):
    store(("A", claude(relays(CORAL), KEY)))
    result = cli("audit", "--from", "cc-switch", "--yes", *flags)
    assert (result.code, said in result.err, relays.seen) == (4, True, [])


def test_a_missing_or_damaged_store_is_named(cli):
    assert "no providers in ~/.cc-switch" in cli("audit", "--from", "cc-switch").err
    store().write_text("no database " * 20)
    assert "Cannot read ~/.cc-switch" in cli("audit", "--from", "cc-switch").err
