"""What a coding agent adds to a request, and reads of a reply."""

import json
from dataclasses import replace

import pytest
from support import URL

from sothstan import ApiClient
from sothstan.mock import AQUA, Completion, Refusal, Relay, changes
from sothstan.mock.replies import write_reply
from sothstan.types import Attachment, Request, RequestId, Shape, ToolCall, ToolUse
from sothstan.wire.protocols import CODECS, read_reply

FORMS = [(api, stream) for api in CODECS for stream in (False, True)]
FILES = (Attachment("image/png", b"\x89PNG\xff"), Attachment("application/pdf", b"%PDF"))
SESSION = "5d0e7f0c-3b1a-4c55-9d53-0b7e6f1c2a90"
PLAIN = Request(RequestId("t"), ("u1", "a1", "u2"), 16)
FULL = replace(PLAIN, system="code", cached_system="long", session=SESSION, attachments=FILES)
MARK = {"cache_control": {"type": "ephemeral"}}


def arrived(request, shape, *change, model="m"):
    calls = []
    relay = Relay(AQUA, *change, on_exchange=lambda call, reply: calls.append(call))
    client = ApiClient(URL, model, shape=shape, transport=relay)
    client.observe(PLAIN)
    observation = client.observe(request)
    return calls[-1], observation


@pytest.mark.parametrize("api", CODECS)
def test_every_protocol_carries_them(api):
    call, _ = arrived(FULL, Shape(api))
    assert (call.system, call.turns, call.attachments) == ("code\n\nlong", FULL.turns, FILES)
    assert call.cache_marks == (api == "messages")
    assert call.session == (None if api == "gemini" else SESSION)
    assert call.headers.get("session_id") == (SESSION if api == "responses" else None)


def test_messages_marks_the_cached_system_and_the_last_block_alone():
    request = replace(FULL, turns=(*FULL.turns, ToolUse(ToolCall("f", {}), "done")))
    call, _ = arrived(request, Shape("messages"))
    blocks = [{"type": "text", "text": "code"}, {"type": "text", "text": "long", **MARK}]
    assert call.body["system"] == blocks
    assert call.body["messages"][-1]["content"][-1].items() >= MARK.items()
    assert json.dumps(call.body).count("cache_control") == 2
    assert call.awaits_reading


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("claude-opus-4-6", "adaptive"),
        ("anthropic/claude-sonnet-5.5", "adaptive"),
        ("claude-fable-5", "adaptive"),
        ("claude-haiku-4-5-20251001", "enabled"),
        ("claude-sonnet-4-20250514", "enabled"),
        ("glm-5", "enabled"),
    ],
)
def test_thinking_is_asked_for_as_the_model_needs(model, kind):
    call, _ = arrived(replace(PLAIN, think=True), Shape("messages", effort="none"), model=model)
    assert call.body["thinking"]["type"] == kind


@pytest.mark.parametrize("api", ["chat", "responses", "gemini"])
def test_thinking_is_asked_for_by_effort_elsewhere(api):
    assert arrived(replace(PLAIN, think=True), Shape(api, effort="none"))[0].effort == "medium"


@pytest.mark.parametrize(
    ("api", "field", "words", "dropped"),
    [
        ("chat", "session", 'Unknown name "prompt_cache_key"', ("session",)),
        ("chat", "session", "bad request", ("session",)),
        ("messages", "session", "metadata: not allowed", ("session",)),
        ("messages", "cache_marks", "system.1.cache_control: not permitted", ("cache_marks",)),
        ("messages", "cache_marks", "bad request", ("cache_marks", "session")),
        ("messages", "think", "thinking is not supported", ("think",)),
    ],
)
def test_a_refused_option_is_left_out(api, field, words, dropped):
    def refuse(call):
        if getattr(call, field):
            raise Refusal(400, words)
        return call

    call, observation = arrived(replace(FULL, think=True), Shape(api), changes.before(refuse))
    assert (observation.dropped, call.system) == (dropped, "code\n\nlong")


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_cache_figures_costs_and_several_calls_are_read(api, stream):
    sent = Completion("i", "m", "", 90, 9, tool_call=("f", {}), more_tool_calls=(("g", {"a": 1}),))
    sent = replace(sent, cache_reads=50, cache_writes=30, extra_usage={"cost": 0.25})
    reply = read_reply(CODECS[api], 200, {}, write_reply(api, sent, stream))
    assert reply.tool_calls == (ToolCall("f", {}), ToolCall("g", {"a": 1}))
    expected = (40, 50, None, None) if api == "gemini" else (10, 50, 30, 0.25)
    assert (*reply.usage[:3], reply.stated_cost) == expected


@pytest.mark.parametrize(("said", "cost"), [("1e-05", 1e-05), ("0", None), ("nan", None)])
def test_litellms_cost_and_deepseeks_cache(said, cost):
    sent = Completion("i", "m", "OK", 90, 9, extra_usage={"prompt_cache_hit_tokens": 64})
    headers = {"x-litellm-response-cost": said}
    reply = read_reply(CODECS["chat"], 200, headers, write_reply("chat", sent, False))
    assert (reply.stated_cost, reply.usage.cache_reads) == (cost, 64)


@pytest.mark.parametrize("api", ["messages", "responses"])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("counted", [None, 0])
def test_a_thinking_block_with_no_text_is_thinking_unless_counted_as_none(api, stream, counted):
    sent = Completion("i", "m", "OK", 9, 9, thinking_tokens=counted, silent_thinking=True)
    reply = read_reply(CODECS[api], 200, {}, write_reply(api, sent, stream))
    assert reply.thought == reply.silent_thinking == (counted is None)
