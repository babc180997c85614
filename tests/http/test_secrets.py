"""No secret goes anywhere but to its own host."""

import base64
import json
import os
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

import cheats
import pytest
from failing import ALL_FORMATS, AS_AQUA, Canned, leaks
from support import (
    KEY,
    URL,
    check,
    closed_port_url,
    collect,
    everything_written,
    probe,
)

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.errors import UsageError
from sothstan.http.transport import Network
from sothstan.mock import AQUA, Relay, changes, serve


@pytest.mark.parametrize(
    "change",
    [
        cheats.refuse(401, f"bad key {KEY}"),
        cheats.refuse(500, "x" * 220 + KEY),
        cheats.refuse(401, f"bad key {KEY[:20]}..."),
        cheats.refuse(401, "\u200b".join(KEY)),
        changes.set_reply(model="m" * 80 + KEY, id=KEY),
        changes.set_reply(text=f"{KEY}, {KEY.upper()}"),
    ],
)
def test_an_echoed_key_appears_nowhere(cli, registry, change):
    with serve(Relay(AQUA, change)) as url:
        shown = cli(
            "check", url, *AS_AQUA, *ALL_FORMATS, "--depth", "quick", "--history", "h.jsonl"
        ).text
        shown += cli(
            "collect", url, *AS_AQUA, "--out", "b.json", "--samples", 4, "--depth", "quick"
        ).text
    assert Path("r.html").exists()
    assert not leaks(shown + everything_written())


def test_a_header_value_is_sent_and_never_stored(cli, registry):
    seen = []
    relay = Relay(AQUA, changes.set_reply(model=KEY))
    with serve(
        lambda path, headers, body: seen.append(headers["X-Token"]) or relay(path, headers, body)
    ) as url:
        result = cli("check", url, "--model", "aqua", "--header", f"X-Token: {KEY}", *ALL_FORMATS)
    assert (result.code, set(seen)) == (0, {KEY})
    assert not leaks(result.text + everything_written())


def test_no_traceback_holds_the_key():
    with pytest.raises(ApiError) as caught:
        check(cheats.refuse(401, KEY), api_key=KEY)
    assert not leaks("".join(traceback.format_exception(caught.value)) + repr(vars(caught.value)))
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "arguments",
    [
        ["--api-key-env", KEY],
        ["--api-key-env", KEY.replace("-", "_")],
        ["--api-key", KEY],
        [f"--key={KEY}"],
        [KEY],
        ["--api", KEY],
        ["--seed", KEY],
        [f"--json={KEY}"],
        ["--header", KEY],
        ["--api-key-env", "BROKEN_KEY"],
    ],
)
def test_a_misplaced_or_broken_key_is_never_repeated(cli, registry, monkeypatch, arguments):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\n{KEY}")
    relay = Relay(AQUA)
    with serve(relay) as url:
        result = cli("check", url, "--model", "aqua", *arguments)
    assert (result.code, relay.requests, leaks(result.text)) == (4, 0, False)


def test_a_key_pasted_with_a_line_break_after_it_works(cli, registry, monkeypatch):
    monkeypatch.setenv("RELAY_KEY", f" {KEY}\r\n")
    with serve(Relay(AQUA, key=KEY)) as url:
        assert cli("check", url, *AS_AQUA, "--depth", "quick").code == 0


def test_an_unset_key_variable_stops_before_any_request(cli, registry):
    relay = Relay(AQUA)
    with serve(relay) as url:
        result = cli("check", url, "--model", "aqua", "--api-key-env", "NO_SUCH_KEY")
    assert (result.code, relay.requests, "NO_SUCH_KEY" in result.err) == (4, 0, True)


OTHER_KEY = "9f3c1d7e5b2a4c68.Xq7Lm2Rt9Vb4"
"""In no vendor's form, so it is known only from its variable."""


@pytest.mark.parametrize(
    "arguments",
    [
        "check {url}/{key} --model aqua",
        "check {url} --model {key}",
        "check {url} --model aqua --request-model x/{key}",
        "check {url} --model aqua --ignore-rival {key}",
        "check {url} --model aqua --baseline {key}",
        "check {url} --model aqua --history {key}.jsonl",
        "probe {url} --model aqua --cheaper {key}",
        "probe {url} --model aqua -o {key}.json",
        "collect {url} --model {key}",
        "collect {url} --model new --family {key}",
        "collect {url} --model new --tags a,{key}",
        "collect {url} --model new --questions asked.txt",
        "compare {url} --model aqua --other-model {key}",
        "compare {url} --model aqua --other-url {url}/{key}",
    ],
)
@pytest.mark.parametrize("key", [OTHER_KEY, OTHER_KEY[:14], KEY])
def test_a_pasted_key_is_refused_before_sending(cli, registry, monkeypatch, arguments, key):
    monkeypatch.setenv("RELAY_KEY", OTHER_KEY)
    Path("asked.txt").write_text(f"Name a colour.\n{key}\n")
    words = arguments.format(url=closed_port_url(), key=key).split()
    result = cli(*words, "--api-key-env", "RELAY_KEY")
    assert (result.code, "seems to hold a key" in result.err) == (4, True)
    assert key[:12] not in result.text
    assert sorted(os.listdir()) == ["asked.txt", "baselines"]


@pytest.mark.parametrize(
    "call",
    [
        lambda **more: sothstan.verify(URL, OTHER_KEY, **more),
        lambda **more: sothstan.probe(f"{URL}/{quote(OTHER_KEY).replace('.', '%2E')}", "m", **more),
        lambda **more: sothstan.probe(URL, "m", [OTHER_KEY], **more),
        lambda **more: sothstan.probe(URL, "m", request_model=OTHER_KEY.upper(), **more),
        lambda **more: sothstan.collect_baseline_signals(URL, "m", OTHER_KEY, **more),
        lambda **more: sothstan.collect_baseline_signals(URL, "m", tags=[OTHER_KEY], **more),
        lambda **more: sothstan.compare(URL, "m", "http://localhost:9", OTHER_KEY, **more),
        lambda api_key, **more: sothstan.compare(URL, api_key, other_api_key=api_key, **more),
        lambda **more: ApiClient(URL, OTHER_KEY, **more),
    ],
)
def test_the_library_refuses_a_pasted_key_too(call):
    relay = Relay(AQUA)
    with pytest.raises(UsageError, match="seems to hold a key") as caught:
        call(api_key=OTHER_KEY, transport=relay)
    assert (relay.requests, OTHER_KEY in str(caught.value)) == (0, False)


@pytest.mark.parametrize(
    ("key", "model"),
    [
        ("lm-studio", "lm-studio/qwen3"),
        ("ollama", "ollama/llama3"),
        ("sk-local-qwen2.5-7b-instruct-1", "qwen2.5-7b-instruct"),
        (KEY, "sk-telecom/A.X-4.0-Light"),
    ],
)
def test_a_name_that_shares_words_with_a_key_is_no_key(key, model):
    result = probe(changes.set_reply(model=model), model=model, api_key=key, depth="quick")
    assert result.report["target"]["model"] == result.report["observations"][0]["model"] == model


@pytest.mark.parametrize("value", ["aqua", "aqua-large", "aqua-large-2026", "eu/aqua-large-2026/1"])
def test_a_header_value_that_is_part_of_the_models_name_leaves_it_whole(value):
    name, headers = "aqua-large-2026", {"X-Route": value}
    model = replace(AQUA, name=name)
    claimed = collect(model, headers=headers, samples=12, probes=["questions"])
    result = check(served=model, claimed=claimed, headers=headers, request_model="x", depth="quick")
    assert {claimed.model, result.report["target"]["model"]} == {name}
    assert "redacted" not in json.dumps(result.report)


def test_a_header_value_that_is_a_word_is_still_an_answer():
    relay = Relay(AQUA, changes.set_reply(text="elephant"))
    client = ApiClient(URL, "m", headers={"X-Team": "elephant"}, transport=relay)
    assert client.ask("hi").text == "elephant"


@pytest.mark.parametrize(
    "arguments",
    [
        "check {far} --model aqua --api-key-env RELAY_KEY",
        "check {far} --model aqua --header X-Token:abcd",
        "probe {far} --model aqua --api-key-env RELAY_KEY",
        "collect {far} --model new --api-key-env RELAY_KEY",
        "compare {near} --model aqua --other-url {far} --other-api-key-env RELAY_KEY",
        "audit targets.csv",
    ],
)
def test_plain_http_to_another_machine_needs_the_flag(cli, registry, arguments):
    far = "http://relay.example/v1"
    Path("targets.csv").write_text(f"name,base_url,model,key_env\na,{far},aqua,RELAY_KEY\n")
    words = [*arguments.format(far=far, near=URL).split(), "--dry-run"]
    refused = cli(*words)
    assert (refused.code, "--allow-http" in refused.err) == (4, True)
    assert cli(*words, "--allow-http").code == 0


@pytest.mark.parametrize(
    ("host", "allowed"),
    [(host, True) for host in "localhost 127.0.0.9 [::1] 10.1.2.3 172.31.0.1:80 [fd00::1]".split()]
    + [(host, False) for host in "203.0.113.5 172.32.0.1 localhost.example nas 10.example".split()],
)
def test_where_a_key_may_go_in_the_clear(host, allowed):
    relay, url = Relay(AQUA), f"http://{host}/v1"
    with suppress(UsageError):
        ApiClient(url, "m", KEY, transport=relay).ask("hi")
    assert relay.requests == allowed
    ApiClient(url, "m", KEY, transport=relay, allow_http=True).ask("hi")
    ApiClient(url, "m", transport=relay).ask("hi")


PASSWORD = "Tr0ub4dor/x#3"


@pytest.mark.parametrize(
    "proxy", ["http:/user:{}@{}", "http://user:{}@{}", "user:{}@{}", "htp:/user:{}@{}"]
)
@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe=""), "pw"])
@pytest.mark.parametrize("status", [407, 502])
def test_a_proxys_password_is_never_shown(monkeypatch, proxy, password, status):
    login = f"user:{unquote(password)}"
    echo = f"bad login {login} Basic {base64.b64encode(login.encode()).decode()}"
    with serve(Canned(status, echo.encode())) as url:
        monkeypatch.setenv("http_proxy", proxy.format(password, url.split("/")[2]))
        monkeypatch.setenv("no_proxy", "")
        client = ApiClient(url, "m", retries=0, transport=Network(use_proxy=True))
        with pytest.raises(ApiError) as caught:
            client.ask("hi")
    shown = "".join(traceback.format_exception_only(caught.value)) + repr(vars(caught.value))
    assert not [part for part in ("Tr0ub", ":pw", echo.split()[-1][4:8]) if part in shown]
