"""Replies and errors in the forms that current SDKs and gateways use."""

import json

import pytest
from failing import Canned
from support import KEY, URL, check, error_body, label

import sothstan
from sothstan import ApiClient, ApiError
from sothstan.mock import AQUA, Refusal, Relay, changes
from sothstan.types import Request, RequestId, Shape, ToolCall
from sothstan.wire.faults import Fault
from sothstan.wire.protocols import CODECS, read_reply
from sothstan.wire.refusals import classify


def read(api, body):
    events = body if isinstance(body, list) else []
    raw = "".join(f"data: {json.dumps(each)}\n\n" for each in events) or json.dumps(body)
    return read_reply(CODECS[api], 200, {}, raw.encode())


@pytest.mark.parametrize(
    ("status", "code", "message", "kind"),
    [
        (403, "new_api_error", "This token has no access to model gpt-6-sol", "model"),
        (403, "new_api_error", "该令牌无权访问模型 gpt-6-sol", "model"),
        (403, "error", "Project `p` does not have access to model `o3`", "model"),
        (401, "authentication_error", "key not allowed to access model. Tried x", "model"),
        (404, "not_found_error", "model: claude-opus-9", "model"),
        (404, "NOT_FOUND", "models/gemini-9 is not found for API version v1beta", "model"),
        (404, "not_found_error", "Not Found", "not_found"),
        (403, "billing_error", "Please see your plan.", "quota"),
        (400, "billing_error", "Please see your plan.", "quota"),
        (403, "forbidden_error", "It requires a non-empty instructions field", "rejected"),
        (401, "authentication_error", "bad key for this model", "auth"),
    ],
)
def test_an_error_is_about_what_it_names(status, code, message, kind):
    assert classify(status, {}, error_body(message, code)).kind == kind


def test_a_demand_for_instructions_with_status_403_is_met():
    def demand(call):
        if not call.system:
            raise Refusal(403, "OpenAI codex passthrough requires a non-empty instructions field")
        return call

    assert label(check(changes.before(demand), api="responses")) == "AUTHENTIC"


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("", "model"),
        ("bad response status code 400 (request id: 2027010209 abc)", "model"),
        ("请求参数错误", "model"),
        ("This group only takes requests whose first message is from the user", "rejected"),
    ],
)
def test_a_bare_400_gives_way_to_an_error_about_the_model(said, kind):
    bare, missing = Canned(400, error_body(said)), Canned(404, error_body("model x does not exist"))
    with pytest.raises(ApiError) as caught:
        sothstan.probe(
            URL,
            "claude-opus-9",
            transport=lambda url, *rest: (bare if "/messages" in url else missing)(url, *rest),
        )
    assert caught.value.kind == kind


def message(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


REMARK, FINAL = message("On it.", phase="commentary"), message("blue", phase="final_answer")
CUSTOM = {"type": "custom_tool_call", "name": "exec", "input": "ls -l"}


def streamed(items, announced):
    events = []
    for item in items:
        events += [{"type": "response.output_item.added", "item": item}] * announced
        for part in item.get("content", ()):
            events.append({"type": "response.output_text.delta", "delta": part.get("text")})
        events.append({"type": "response.output_item.done", "item": item})
    return [*events, {"type": "response.completed", "response": {"output": []}}]


FORMS = [lambda it: {"output": it}, lambda it: streamed(it, True), lambda it: streamed(it, False)]


@pytest.mark.parametrize("form", FORMS)
def test_commentary_is_no_part_of_the_answer(form):
    reply = read("responses", form([REMARK, FINAL]))
    assert (reply.text, reply.thinking, reply.unparted) == ("blue", "On it.", "On it.\nblue")
    reply = read("responses", form([REMARK, CUSTOM]))
    assert (reply.text, reply.finish) == ("", "tool")
    assert reply.tool_calls == (ToolCall("exec", "ls -l"),)


NO = {"type": "refusal", "refusal": "No."}


@pytest.mark.parametrize(
    ("api", "body"),
    [
        *(("responses", form([{"type": "message", "content": [NO]}])) for form in FORMS),
        ("chat", {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
        ("chat", {"choices": [{"message": {"content": [NO]}}]}),
        ("chat", [{"choices": [{"delta": {"refusal": "No."}, "finish_reason": "stop"}]}]),
    ],
)
def test_a_refusal_part_is_a_withheld_reply(api, body):
    assert read(api, body).finish == "filter"


ENDING = {
    "chat": lambda reason: {"choices": [{"message": {}, "finish_reason": reason}]},
    "messages": lambda reason: {"content": [], "stop_reason": reason},
    "gemini": lambda reason: {"candidates": [{"finishReason": reason}]},
}


@pytest.mark.parametrize(
    ("api", "reason", "finish"),
    [
        ("messages", "model_context_window_exceeded", "length"),
        ("messages", "pause_turn", "length"),
        ("messages", "compaction", "length"),
        ("messages", "schema_enforcement_failed", "filter"),
        ("messages", "server_timeout", "cut"),
        ("chat", "refusal", "filter"),
        ("gemini", "CONTINUATION", "length"),
        ("gemini", "MODEL_ARMOR", "filter"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "cut"),
        ("gemini", "MALFORMED_RESPONSE", "cut"),
        ("gemini", "FINISH_REASON_UNSPECIFIED", "stop"),
    ],
)
def test_newer_stop_reasons(api, reason, finish):
    try:
        ended = read(api, ENDING[api](reason)).finish
    except Fault as fault:
        ended = fault.kind
    assert ended == finish


def test_redacted_thinking_is_thinking():
    assert read("messages", {"content": [{"type": "redacted_thinking", "data": "x"}]}).thought


@pytest.mark.parametrize(
    ("model", "switch"),
    [
        ("claude-sonnet-5-5", "between_tools"),
        ("anthropic/claude-sonnet-6", "between_tools"),
        ("claude-sonnet-5", "disabled"),
        ("claude-3-7-sonnet-20250219", "disabled"),
        ("claude-haiku-5-5", "disabled"),
    ],
)
def test_thinking_is_turned_off_as_the_model_needs(model, switch):
    request, shape = Request(RequestId("t"), ("Hi",), 16), Shape("messages", effort="none")
    assert CODECS["messages"].encode(request, model, shape)["thinking"] == {"type": switch}


def test_nothing_that_is_sent_names_this_tool():
    sent, relay = [], Relay(AQUA)
    check(transport=lambda *request: sent.append(request) or relay(*request), depth="deep")
    assert {headers["User-Agent"][:9] for _, headers, *_ in sent} == {"python/3."}
    assert "sothstan" not in str(sent).lower()


@pytest.mark.parametrize("given", [{"Authorization": f"Bearer {KEY}"}, {"X-Api-Key": KEY}])
def test_a_key_that_the_caller_has_placed_goes_in_that_header_alone(given):
    calls = []
    relay = Relay(AQUA, key=KEY, on_exchange=lambda call, reply: calls.append(call))
    ApiClient(URL, "m", KEY, headers=given, shape=Shape("messages"), transport=relay).ask("Hi")
    assert [name for name, value in calls[0].headers.items() if KEY in value] == [
        name.lower() for name in given
    ]
