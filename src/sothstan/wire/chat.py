"""OpenAI Chat Completions, and the servers that imitate it."""

from __future__ import annotations

import json
from typing import Any

from ..types import TIERS, Attachment, Json, Reply, Request, Shape, ToolUse
from .codec import Codec, Join, finish_of, not_a_reply, tool_call, with_usage
from .faults import Fault
from .fields import (
    as_cached,
    as_cost,
    as_count,
    as_dict,
    as_dicts,
    as_logprobs,
    as_text,
    first,
    first_text,
    joined,
)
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

SWITCHES: dict[str, Json] = {
    "thinking_disabled": {"thinking": {"type": "disabled"}},  # DeepSeek, Moonshot, Zhipu
    "enable_thinking_false": {"enable_thinking": False},  # Qwen
    "template_false": {"chat_template_kwargs": {"enable_thinking": False}},  # vLLM, llama.cpp
}
_OTHER_CACHE_READS = (
    "cache_read_input_tokens",  # gateways to Claude
    "prompt_cache_hit_tokens",  # DeepSeek
    "cached_tokens",  # Moonshot
)


def _tool_use(use: ToolUse, call_id: str) -> list[Json]:
    function = {"name": use.call.name, "arguments": json.dumps(use.call.arguments)}
    calls = [{"id": call_id, "type": "function", "function": function}]
    return [
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_call_id": call_id, "content": use.result},
    ]


def _attached(attachment: Attachment) -> Json:
    if attachment.media_type == "application/pdf":
        return {"type": "file", "file": {"filename": PDF_NAME, "file_data": data_url(attachment)}}
    return {"type": "image_url", "image_url": {"url": data_url(attachment)}}


def _say(from_user: bool, text: str, attachments: Attachments) -> Json:
    parts = [*map(_attached, attachments), {"type": "text", "text": text}]
    return message(from_user, parts if attachments else text)


def _encode(request: Request, model: str, shape: Shape) -> Json:
    prompt = whole_system(request)
    system = [] if prompt is None else [{"role": "system", "content": prompt}]
    tools = [{"type": "function", "function": declaration(tool)} for tool in request.tools]
    return without_none(
        {
            "model": model,
            "messages": system + conversation(request, _tool_use, _say),
            "max_completion_tokens" if shape.completion_cap else "max_tokens": request.cap or None,
            "temperature": request.temperature,
            "logprobs": request.logprobs or None,
            "top_logprobs": 1 if request.logprobs else None,
            "n": request.choices if request.choices > 1 else None,
            "tools": tools or None,
            "prompt_cache_key": request.session,
            "stream": shape.stream or None,
            "stream_options": {"include_usage": True} if shape.stream else None,
            "reasoning_effort": shape.effort if shape.effort in TIERS else None,
            **SWITCHES.get(shape.effort or "", {}),
        }
    )


def _content(value: Any) -> Any:
    return joined(part.get("text") for part in as_dicts(value)) if type(value) is list else value


def _name(pieces: list[Json]) -> str:
    """Some servers give the whole name again with each piece of the arguments."""
    return joined(dict.fromkeys(as_text(piece.get("name")) for piece in pieces))


def _fold(bodies: list[Json], field: str, join: Join = joined) -> Reply:
    """A whole reply is a stream of one chunk, with `message` in place of `delta`."""
    every = [choice for body in bodies for choice in as_dicts(body.get("choices"))]
    choices = [choice for choice in every if not choice.get("index")]
    if field == "message":
        choices = every[:1]
    parts = [as_dict(choice.get(field)) for choice in choices]
    finish = next((as_text(c["finish_reason"]) for c in choices if c.get("finish_reason")), "")
    # Gateways add [DONE] to a stream that was cut, so only a finish reason shows that it ended.
    if field == "delta" and not finish:
        raise Fault("cut")
    calls: dict[str, list[Json]] = {}
    for part in parts:
        for position, call in enumerate(as_dicts(part.get("tool_calls"))):
            index = call.get("index", position) if field == "delta" else position
            calls.setdefault(str(index), []).append(as_dict(call.get("function")))
    usage = next((as_dict(body["usage"]) for body in reversed(bodies) if body.get("usage")), {})
    refused = any(
        p.get("refusal") for part in parts for p in (part, *as_dicts(part.get("content")))
    )
    reply = Reply(
        text=join(_content(part.get("content")) for part in parts),
        thinking=join(part.get("reasoning_content") or part.get("reasoning") for part in parts),
        finish="filter" if refused else finish_of(finish),
        model=first_text(bodies, "model"),
        reply_id=first_text(bodies, "id"),
        stated_cost=as_cost(usage.get("cost")),
        logprobs=as_logprobs(
            entry for c in choices for entry in as_dicts(as_dict(c.get("logprobs")).get("content"))
        ),
        choices=len(every)
        if field == "message"
        else len({str(c.get("index") or 0) for c in every}),
        tool_calls=tuple(
            tool_call(_name(call), join(f.get("arguments") for f in call))
            for call in calls.values()
        ),
    )
    details = as_dict(usage.get("prompt_tokens_details"))
    return with_usage(
        reply,
        as_count(usage.get("prompt_tokens")),
        as_count(usage.get("completion_tokens")),
        as_dict(usage.get("completion_tokens_details")).get("reasoning_tokens"),
        usage.get("total_tokens"),
        as_cached(details.get("cached_tokens"), *map(usage.get, _OTHER_CACHE_READS)),
        as_cached(details.get("cache_write_tokens"), usage.get("cache_creation_input_tokens")),
    )


def _decode(body: Json) -> Reply:
    if not first(body.get("choices")):
        raise not_a_reply(body)
    return _fold([body], "message")


CODEC = Codec(
    path=lambda model, stream: "/chat/completions",
    headers=bearer,
    encode=_encode,
    decode=_decode,
    decode_stream=lambda events, join: _fold(events, "delta", join),
    capped={"choices": [{"finish_reason": "length"}]},
)
