from dataclasses import replace

import pytest
from support import URL

from sothstan import ApiClient
from sothstan.mock import AQUA, BREEZE, Relay, changes
from sothstan.types import Request, RequestId, Shape, ToolCall, ToolUse

USE = ToolUse(ToolCall("Read", {"path": "a"}), "some text")
TURNS = ("u1", USE, "a1", "u2", "a2", "u3")
FIRST = Request(RequestId("t"), TURNS[:1], 16, "code 1", "word " * 5000, session="s" * 36)


def usages(relay, model, api, *requests):
    client = ApiClient(URL, model, shape=Shape(api), transport=relay)
    growing = [replace(FIRST, turns=TURNS[:length]) for length in (1, 2, 4, 6)]
    return [client.observe(each).usage for each in requests or growing]


@pytest.mark.parametrize(
    ("model", "api", "writes", "step"),
    [
        ("claude-opus-4-6", "messages", True, 1),
        ("gpt-6-sol", "responses", True, 1),
        ("gpt-5.2", "chat", False, 128),
        ("gemini-3.5-flash", "gemini", False, 1),
    ],
)
def test_a_growing_conversation_reads_its_last_request(model, api, writes, step):
    seen = usages(Relay(AQUA), model, api)
    expected = [0] + [(each.input - 3) // step * step for each in seen[:-1]]
    assert [each.cache_reads for each in seen] == expected
    assert seen[0].cache_writes == (seen[0].input - 3 if writes else None)


@pytest.mark.parametrize(
    ("model", "api", "first", "second", "hits"),
    [
        ("claude-opus-4-6", "messages", {}, {"turns": ("other",)}, True),
        ("gpt-6-sol", "responses", {}, {"turns": ("other",)}, False),
        ("claude-opus-4-6", "messages", {}, {"system": "code 2"}, False),
        ("claude-opus-4-6", "chat", {}, {}, False),
        ("claude-opus-4-6", "messages", {"cached_system": "word " * 2000}, {}, False),
        ("claude-opus-5-5", "messages", {"cached_system": "word " * 600}, {}, True),
    ],
)
def test_what_misses(model, api, first, second, hits):
    one = replace(FIRST, **first)
    assert bool(usages(Relay(AQUA), model, api, one, replace(one, **second))[1].cache_reads) == hits


def test_pools_and_no_cache():
    def hits(**options):
        return [each.cache_reads for each in usages(Relay(AQUA, **options), "m", "messages")[1:]]

    assert hits(cache=False) == [None] * 3
    assert not any(hits(accounts=10**6))
    assert all(hits(accounts=10**6, sticky=True))


def test_changes_act_on_the_totals_and_a_substitute_is_cached():
    true, padded, doubled, swapped = (
        usages(Relay(AQUA, *change), "m", "messages")[1]
        for change in ([], [changes.pad(9)], [changes.mark_up(2)], [changes.swap(BREEZE)])
    )
    assert padded == true._replace(fresh_input=true.fresh_input + 9)
    assert doubled[:3] == tuple(2 * count for count in true[:3])
    assert swapped[:3] == true[:3]


def test_hooks_serve_a_ledger():
    log = []
    relay = Relay(
        AQUA,
        changes.pad(100),
        on_get=lambda url, headers: (200, {}, b"%d" % sum(log)) if "/api/" in url else None,
        on_exchange=lambda call, reply: log.append(reply.input_tokens),
    )
    client = ApiClient(URL, "m", transport=relay)
    billed = client.ask("Hi").input_tokens
    assert (client.get("/api/log")[2], client.list_models()) == (b"%d" % billed, ["aqua"])
