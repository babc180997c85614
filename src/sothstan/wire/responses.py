"""OpenAI Responses."""

from __future__ import annotations

import json
from dataclasses import replace

from ..types import TIERS, Attachment, Json, Reply, Request, Shape, ToolCall, ToolUse
from .codec import Codec, Finish, Join, not_a_reply, tool_call, with_usage
from .faults import Fault
from .fields import as_cached, as_cost, as_count, as_dict, as_dicts, as_logprobs, as_text, joined
from .writing import (
    PDF_NAME,
    Attachments,
    bearer,
    conversation,
    data_url,
    declaration,
    message,
    whole_system,
    without_none,
)


def _tool_use(use: ToolUse, call_id: str) -> list[Json]:
    call = {"name": use.call.name, "arguments": json.dumps(use.call.arguments)}
    return [
        {"type": "function_call", "call_id": call_id, **call},
        {"type": "function_call_output", "call_id": call_id, "output": use.result},
    ]


def _attached(attachment: Attachment) -> Json:
    if attachment.media_type == "application/pdf":
        return {"type": "input_file", "filename": PDF_NAME, "file_data": data_url(attachment)}
    return {"type": "input_image", "image_url": data_url(attachment), "detail": "auto"}


def _say(from_user: bool, text: str, attachments: Attachments) -> Json:
    parts = [*map(_attached, attachments), {"type": "input_text", "text": text}]
    said = message(from_user, parts if attachments else text)
    # The type is optional, but llama.cpp refuses an earlier reply that lacks it.
    return said if from_user else said | {"type": "message"}


def _encode(request: Request, model: str, shape: Shape) -> Json:
    effort = shape.effort if shape.effort in TIERS else "none"
    return without_none(
        {
            "model": model,
            "input": conversation(request, _tool_use, _say),
            "instructions": whole_system(request),
            "prompt_cache_key": request.session,
            "max_output_tokens": request.cap or None,
            "store": False,
            "temperature": request.temperature,
            "include": ["message.output_text.logprobs"] if request.logprobs else None,
            "tools": [{"type": "function", **declaration(tool)} for tool in request.tools] or None,
            "stream": shape.stream or None,
            "reasoning": shape.effort and {"effort": effort},
        }
    )


def _call(item: Json) -> ToolCall:
    if item["type"] == "custom_tool_call":  # its input is free text, not JSON
        return ToolCall(as_text(item.get("name")), as_text(item.get("input")))
    return tool_call(item.get("name"), item.get("arguments"))


def _kind(item: Json) -> object:
    """Commentary is a message that the model writes on the way to its answer."""
    return "commentary" if item.get("phase") == "commentary" else item.get("type")


def _decode(body: Json, streamed_text: str = "") -> Reply:
    if not isinstance(body.get("output"), list):
        raise not_a_reply(body)
    if body.get("status") in ("failed", "cancelled", "in_progress", "queued"):
        raise Fault("cut")
    items = as_dicts(body["output"])

    def parts(kind: str, field: str) -> list[Json]:
        return [p for item in items if _kind(item) == kind for p in as_dicts(item.get(field))]

    written, remarks = parts("message", "content"), parts("commentary", "content")
    calls = [item for item in items if item.get("type") in ("function_call", "custom_tool_call")]
    finish: Finish = "tool" if calls else "stop"
    if body.get("status") == "incomplete":
        reason = as_dict(body.get("incomplete_details")).get("reason")
        finish = "filter" if reason == "content_filter" else "length"
    if any(part.get("type") == "refusal" for part in written):
        finish = "filter"
    usage = as_dict(body.get("usage"))
    thoughts = parts("reasoning", "summary") + parts("reasoning", "content")
    remarked = joined(part.get("text") for part in remarks)
    text = joined(part.get("text") for part in written) or streamed_text.removeprefix(remarked)
    reply = Reply(
        text=text,
        thinking=joined(part.get("text") for part in thoughts) + remarked,
        unparted=remarked and f"{remarked}\n{text}",
        finish=finish,
        model=as_text(body.get("model")),
        reply_id=as_text(body.get("id")),
        logprobs=as_logprobs(entry for part in written for entry in as_dicts(part.get("logprobs"))),
        tool_calls=tuple(map(_call, calls)),
        silent_thinking=any(item.get("type") == "reasoning" for item in items),
        stated_cost=as_cost(usage.get("cost")),
    )
    details = as_dict(usage.get("input_tokens_details"))
    return with_usage(
        reply,
        as_count(usage.get("input_tokens")),
        as_count(usage.get("output_tokens")),
        as_dict(usage.get("output_tokens_details")).get("reasoning_tokens"),
        usage.get("total_tokens"),
        as_cached(details.get("cached_tokens")),
        as_cached(details.get("cache_write_tokens")),
    )


def _answer_deltas(events: list[Json]) -> list[object]:
    """The pieces of text, without those of an item that was announced as commentary."""
    deltas, commentary = [], False
    for event in events:
        if event.get("type") == "response.output_item.added":
            commentary = _kind(as_dict(event.get("item"))) == "commentary"
        elif event.get("type") == "response.output_item.done":
            commentary = False
        elif event.get("type") == "response.output_text.delta" and not commentary:
            deltas.append(event.get("delta"))
    return deltas


def _decode_stream(events: list[Json], join: Join) -> Reply:
    def of_type(*names: str) -> list[Json]:
        return [event for event in events if event.get("type") in names]

    ends = of_type("response.completed", "response.incomplete")
    if not ends:
        raise Fault("cut")
    final = as_dict(ends[0].get("response"))
    # Codex can end with an empty `output`, so fall back on the items, then on the deltas.
    items = [event.get("item") for event in of_type("response.output_item.done")]
    deltas = _answer_deltas(events)
    output = final.get("output") or items
    reply = _decode({**final, "output": output}, joined(deltas))
    if of_type("response.refusal.delta", "response.refusal.done"):
        reply = replace(reply, finish="filter")
    # A gateway that converts a stream makes its final text by adding up the deltas.
    return replace(reply, text=join(deltas)) if reply.text == joined(deltas) else reply


CODEC = Codec(
    path=lambda model, stream: "/responses",
    headers=bearer,
    encode=_encode,
    decode=_decode,
    decode_stream=_decode_stream,
    capped={"type": "response.incomplete", "response": {"status": "incomplete"}},
    lacks=frozenset({"n"}),
    session_header="session_id",
)
