import json
import random
from contextlib import suppress
from dataclasses import replace

import pytest
from support import KEY, URL, check, collect, error_body, kinds, label

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.errors import UsageError
from sothstan.mock import AQUA, BREEZE, Relay, changes
from sothstan.mock.calls import Completion
from sothstan.mock.replies import write_reply
from sothstan.types import Request, Shape, ToolCall
from sothstan.wire import CODECS, read_reply, sse
from sothstan.wire.faults import Fault, classify
from sothstan.wire.urls import Endpoint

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
        Request("limits/x", ("u", "a", "Count from 1 to 30"), 16, "s", 0.0)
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
            json.dumps(mutate(e, rng)) for e in (sse.parse(body) if stream else [json.loads(body)])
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
    assert sse.parse(body.replace(b"\n", ending)) == [{"a": 1}, {"b": 2}, {"c": 3}, {"error": 4}]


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


@pytest.mark.parametrize(
    ("status", "body", "kind", "retryable"),
    [
        (429, error_body("You exceeded your current quota", "insufficient_quota"), "quota", False),
        (429, error_body("Allocated quota exceeded", "insufficient_quota"), "rate", True),
        (429, error_body("x", "1113"), "quota", False),
        (403, error_body("x", "insufficient_user_quota"), "quota", False),
        (400, error_body("Your credit balance is too low"), "quota", False),
        (422, error_body("Budget has been exceeded!"), "quota", False),
        (503, error_body("当前分组下对于模型 x 无可用渠道"), "model", True),
        (403, b"error code: 1010", "blocked", False),
        (529, error_body("Overloaded"), "server", True),
        (502, b"<html>invalid token</html>", "server", True),
        (400, b'[{"error": {"message": "API key not valid"}}]', "auth", False),
    ],
)
def test_errors_are_named_by_their_body(status, body, kind, retryable):
    fault = classify(status, {}, body)
    assert (fault.kind, fault.retryable) == (kind, retryable)


@pytest.mark.parametrize(
    ("headers", "body", "wait"),
    [
        ({"retry-after": "3"}, b"", 3),
        ({"retry-after": "3", "retry-after-ms": "250"}, b"", 0.25),
        (
            {
                "retry-after": "Mon, 01 Jun 2026 10:00:09 GMT",
                "date": "Mon, 01 Jun 2026 10:00:00 GMT",
            },
            b"",
            9,
        ),
        ({}, b'{"error": {"details": [{"retryDelay": "7s"}]}}', 7),
        ({"retry-after": "nan"}, b"", None),
    ],
)
def test_the_wait_that_a_server_asks_for(headers, body, wait):
    assert classify(429, headers, body).wait == wait


@pytest.mark.parametrize(
    ("typed", "api", "url"),
    [
        ("relay.example", "chat", "https://relay.example/v1/chat/completions"),
        (" localhost:8080/ ", "chat", "http://localhost:8080/v1/chat/completions"),
        ("https://r.example/v1/chat/completions/", "responses", "https://r.example/v1/responses"),
        ("https://r.example/chat/completions", "chat", "https://r.example/chat/completions"),
        ("https://r.example/api/paas/v4", "chat", "https://r.example/api/paas/v4/chat/completions"),
        ("https://r.example/anthropic", "messages", "https://r.example/anthropic/v1/messages"),
        ("https://r.example/v1", "gemini", "https://r.example/v1beta/models/m:generateContent"),
        (
            "http://[::1]:9/v1beta/models/x:generateContent",
            "gemini",
            "http://[::1]:9/v1beta/models/m:generateContent",
        ),
        ("x.openai.azure.com", "chat", "https://x.openai.azure.com/openai/v1/chat/completions"),
    ],
)
def test_addresses(typed, api, url):
    assert Endpoint.parse(typed).url(api, CODECS[api].path("m", False)) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        KEY,
        "file:///etc/passwd",
        "http://a:b",
        f"https://u:{KEY}@r.example",
        f"r.example?key={KEY}",
        "http://a b",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(typed):
    with pytest.raises(UsageError) as caught:
        Endpoint.parse(typed)
    assert KEY not in str(caught.value)


def test_azure_gets_its_own_url_and_header():
    sent = []

    def transport(url, headers, body, seconds):
        sent.append((url, headers))
        return Relay(AQUA, key=KEY)(url, headers, body)

    base = "https://x.openai.azure.com/openai/deployments/d"
    ApiClient(f"{base}?api-version=2025-01-01", "m", KEY, transport=transport).ask("hi")
    ((url, headers),) = sent
    assert url == f"{base}/chat/completions?api-version=2025-01-01"
    assert (headers["api-key"], "Authorization" in headers) == (KEY, False)


@pytest.mark.parametrize(
    ("name", "offered", "expected"),
    [
        ("gpt-5.6-sol", CODECS, ("responses", True)),
        ("gpt-5.6-sol", ["chat"], ("chat", False)),
        ("claude-opus-5", CODECS, ("messages", False)),
        ("qwen3", CODECS, ("chat", False)),
    ],
)
def test_auto_picks_the_protocol_by_name(name, offered, expected):
    relay = Relay(AQUA, apis=offered)
    shape = sothstan.collect_baseline_signals(
        URL, name, transport=relay, samples=4, probes=["questions"]
    ).shape
    assert (shape.api, shape.stream) == expected


def test_auto_keeps_to_the_baselines_protocol_and_notes_a_change():
    claimed = collect(AQUA, api="gemini")
    assert check(claimed=claimed).report["target"]["shape"]["api"] == "gemini"
    result = check(
        claimed=claimed, transport=Relay(AQUA, changes.wrap_errors(), apis=["chat"], seed=3)
    )
    assert (label(result), kinds(result)) == ("AUTHENTIC", {"gateway"})
    assert "gemini -> chat" in result.verdict.skipped[0].en


@pytest.mark.parametrize(("api", "stream"), FORMS)
def test_verdicts_over_every_protocol(api, stream):
    assert label(check(api=api, stream=stream)) == "AUTHENTIC"
    assert label(check(api=api, stream=stream, served=BREEZE)) == "MISMATCH"


def rejecting(field, message):
    return changes.only(lambda call: field in call.body, changes.refuse(400, message))


def test_a_reasoning_model_that_rejects_parameters():
    strict = [
        rejecting(
            "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        ),
        rejecting("temperature", "Unsupported value: 'temperature'"),
        rejecting("logprobs", "logprobs are not supported"),
        rejecting("thinking", "Unknown parameter: 'thinking'"),
        changes.only(
            lambda c: c.effort in ("none", "off"), changes.refuse(400, "bad reasoning_effort")
        ),
    ]
    thinker = replace(AQUA, thinks=3000, quiet_at=())
    claimed = collect(thinker, *strict, max_output_tokens=10**7)
    assert claimed.shape == Shape("chat", False, True, "minimal", 8192)
    assert (
        label(check(*strict, served=thinker, claimed=claimed, max_output_tokens=10**6))
        == "AUTHENTIC"
    )


def test_thinking_is_switched_off_where_a_switch_works():
    claimed = collect(replace(AQUA, thinks=300, quiet_at=("off",)), samples=4)
    assert claimed.shape == Shape(effort="thinking_disabled")


def test_a_stream_only_model():
    only_streams = changes.only(
        lambda c: not c.stream, changes.refuse(400, "only stream mode is supported")
    )
    assert label(check(only_streams)) == "AUTHENTIC"


def test_a_model_that_never_stops_thinking_could_not_be_tested():
    with pytest.raises(ApiError, match="thinking"):
        check(served=replace(AQUA, thinks=10**5, quiet_at=()))
