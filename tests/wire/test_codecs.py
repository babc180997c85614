import json
import random
from contextlib import suppress

import pytest
from support import KEY, URL

from sothstan import ApiClient
from sothstan.mock import AQUA, Relay, changes
from sothstan.mock.calls import Completion
from sothstan.mock.replies import write_reply
from sothstan.types import Parameter, Request, RequestId, Shape, Tool, ToolCall, ToolUse
from sothstan.wire.faults import Fault
from sothstan.wire.protocols import CODECS, read_reply
from sothstan.wire.streams import parse_events

FORMS = [(api, stream) for api in CODECS for stream in (False, True)]


FULL = Completion(
    "id1", "m", "蓝色\u2028 otter", 90, 30, False, "hm", 7, (-0.5,), 1, ("f", {"a": 1})
)


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_every_protocol_gives_the_same_reply(api, stream):
    reply = read_reply(CODECS[api], 200, {}, b"\n\n" + write_reply(api, FULL, stream))
    assert (reply.text, reply.thinking, reply.model, reply.reply_id) == (
        FULL.text,
        "hm",
        "m",
        "id1",
    )
    assert (reply.input_tokens, reply.output_tokens, reply.thinking_tokens) == (90, 30, 7)
    assert reply.tool_calls == (ToolCall("f", {"a": 1}),)
    assert reply.logprobs == (() if api == "messages" else (-0.5,))


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_every_protocol_carries_the_whole_request(api, stream):
    calls = []
    relay = Relay(AQUA, changes.before(lambda call: calls.append(call) or call), key=KEY)
    client = ApiClient(
        URL, "a/b", KEY, shape=Shape(api, stream, effort="low", headroom=4), transport=relay
    )
    observation = client.observe(
        Request(RequestId("limits"), ("u", "a", "Count from 1 to 30"), 16, "s", temperature=0.0)
    )
    (call,) = calls
    assert (call.api, call.stream, call.model, call.system, call.turns[:2]) == (
        api,
        stream,
        "a/b",
        "s",
        ("u", "a"),
    )
    assert (call.cap, call.temperature, call.effort, observation.finish) == (20, 0, "low", "length")


@pytest.mark.parametrize("api", CODECS)
def test_a_stream_cut_anywhere_before_its_finish_is_a_fault(api):
    body = write_reply(api, FULL, stream=True)
    finish = {
        "chat": b"finish_reason",
        "responses": b"response.completed",
        "messages": b"stop_reason",
    }
    for end in range(0, body.rindex(finish.get(api, b"finishReason")), 7):
        with pytest.raises(Fault):
            read_reply(CODECS[api], 200, {}, body[:end] + b"\n\ndata: [DONE]\n\n")


def mutate(value, rng):
    if rng.random() < 0.08:
        return rng.choice(
            [None, [], {}, "", "x", -1, 1e400, 10**30, True, [[1]], {"a": None}, "\ud800"]
        )
    if isinstance(value, dict):
        return {k: mutate(v, rng) for k, v in value.items() if rng.random() > 0.04}
    return [mutate(v, rng) for v in value] if isinstance(value, list) else value


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_any_json_is_a_reply_or_a_fault(api, stream):
    rng = random.Random(api)
    body = write_reply(api, FULL, stream)
    replies = 0
    for _ in range(400):
        events = [
            json.dumps(mutate(e, rng))
            for e in (parse_events(body) if stream else [json.loads(body)])
        ]
        changed = "".join(f"data: {e}\n\n" for e in events) if stream else events[0]
        with suppress(Fault):
            reply = read_reply(CODECS[api], 200, {}, changed.encode())
            (reply.text + reply.model + reply.thinking).encode()
            assert reply.input_tokens is None or reply.input_tokens > 0
            replies += 1
    assert replies > 40


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_sse_framing(ending):
    body = b': PING\n\nevent: x\ndata: {"a":\ndata: 1}\n\ndata:{"b": 2}\ndata: {"c": 3}\n\n'
    body += b'{\n "error": 4\n}\n'
    assert parse_events(body.replace(b"\n", ending)) == [{"a": 1}, {"b": 2}, {"c": 3}, {"error": 4}]


@pytest.mark.parametrize(
    ("usage", "expected"),
    [('{"prompt_tokens": "12"}', 12), ('{"prompt_tokens": 12.0}', 12)]
    + [(f'{{"prompt_tokens": {bad}}}', None) for bad in ("0", "-3", "NaN", "null", '"x"', "true")]
    + [("null", None), ("[]", None)],
)
def test_unusable_usage_is_missing(usage, expected):
    body = f'{{"choices": [{{"message": {{"content": "a\\ud800"}}}}], "usage": {usage}}}'
    reply = read_reply(CODECS["chat"], 200, {}, body.encode())
    assert (reply.input_tokens, reply.output_tokens, reply.text) == (expected, None, "a\ufffd")


def usage_body(api, read, written, total, **more):
    body = json.loads(write_reply(api, Completion("i", "m", "OK", 1, 1), stream=False))
    field, *names = {
        "chat": ("usage", "prompt_tokens", "completion_tokens", "total_tokens"),
        "gemini": ("usageMetadata", "promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
    }.get(api, ("usage", "input_tokens", "output_tokens", "total_tokens"))
    usage = dict(zip(names, (read, written, total), strict=True))
    return json.dumps(body | {field: usage | more}).encode()


@pytest.mark.parametrize("api", CODECS)
@pytest.mark.parametrize(
    ("counts", "expected"),
    [((20, 5, 325), (305, 300)), ((20, 5, 26), (5, None)), ((20, None, 25), (5, None))],
)
def test_thinking_that_only_the_total_counts(api, counts, expected):
    reply = read_reply(CODECS[api], 200, {}, usage_body(api, *counts))
    assert (reply.output_tokens, reply.thinking_tokens) == expected


@pytest.mark.parametrize(
    ("total", "more", "expected"),
    [
        (925, {"cache_read_input_tokens": 900}, (920, 5, False)),
        (None, {"completion_tokens_details": {"reasoning_tokens": 90}}, (20, 95, True)),
        (115, {"completion_tokens_details": {"reasoning_tokens": 90}}, (20, 95, True)),
    ],
)
def test_counts_that_stand_beside_the_main_ones(total, more, expected):
    reply = read_reply(CODECS["chat"], 200, {}, usage_body("chat", 20, 5, total, **more))
    assert (reply.input_tokens, reply.output_tokens, reply.thought) == expected


@pytest.mark.parametrize(("api", "stream"), FORMS)
@pytest.mark.parametrize(
    ("outer", "field"), [({"success": True}, "data"), ({"code": 0}, "result"), ({}, "response")]
)
def test_a_wrapped_reply_is_read(api, stream, outer, field):
    body = write_reply(api, FULL, stream)
    events = parse_events(body) if stream else [json.loads(body)]
    wrapped = [json.dumps({**outer, field: event}) for event in events]
    changed = "".join(f"data: {each}\n\n" for each in wrapped) if stream else wrapped[0]
    assert read_reply(CODECS[api], 200, {}, changed.encode()) == read_reply(
        CODECS[api], 200, {}, body
    )


@pytest.mark.parametrize(
    "body",
    [
        {"success": False, "message": "余额不足", "data": {"choices": [{}]}},
        {"success": True, "data": {"error": {"message": "余额不足"}}},
        {"code": 402, "msg": "pay", "data": None},
        {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}},
    ],
)
def test_a_wrapped_error_keeps_its_cause(body):
    with pytest.raises(Fault, match="quota"):
        read_reply(CODECS["chat"], 200, {}, json.dumps(body).encode())


@pytest.mark.parametrize("api", CODECS)
def test_every_protocol_carries_tools_and_their_earlier_uses(api):
    calls = []
    relay = Relay(AQUA, changes.before(lambda call: calls.append(call) or call))
    client = ApiClient(URL, "m", shape=Shape(api), transport=relay)
    path = Parameter("path", description="Where")
    mode = Parameter("mode", required=False, choices=("a", "b"))
    tools = Tool("read", "Read a file.", (path, mode)), Tool("list", "List files.", (path,))
    read, listed = (ToolUse(ToolCall(t.name, {"path": "."}), f"{t.name} gave") for t in tools)
    client.observe(Request(RequestId("tools"), ("u1", read, "a1", "u2", listed), 16, tools=tools))
    client.observe(Request(RequestId("tools"), ("u1", read, listed, "a1", "u2"), 16, tools=tools))
    uses = (("read", {"path": "."}, "read gave"), ("list", {"path": "."}, "list gave"))
    assert [(c.tools, c.turns, c.uses, c.awaits_reading) for c in calls] == [
        (("read", "list"), ("u1", "a1", "u2"), uses, awaits) for awaits in (True, False)
    ]
    schema = '"enum": ["a", "b"]}}, "required": ["path"]'
    assert schema in json.dumps(calls[0].body)


def test_an_earlier_reply_has_its_type_over_responses():
    request = Request(RequestId.of("template", "turns"), ("Hi", "Hello", "Go on"), cap=16)
    sent = CODECS["responses"].encode(request, "m", Shape("responses"))["input"]
    assert sent[1] == {"type": "message", "role": "assistant", "content": "Hello"}
