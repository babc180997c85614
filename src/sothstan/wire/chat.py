"""OpenAI Chat Completions, and the servers that imitate it."""

from __future__ import annotations

from typing import Any, Literal

from ..types import Json, Reply, Request, Shape
from .codec import (
    TIERS,
    Codec,
    as_count,
    as_dict,
    as_dicts,
    as_logprobs,
    as_text,
    bearer,
    conversation,
    first,
    joined,
    not_a_reply,
    tool_call,
    without_none,
)
from .faults import Fault

SWITCHES: dict[str, Json] = {
    "thinking_disabled": {"thinking": {"type": "disabled"}},  # DeepSeek, Moonshot, Zhipu
    "enable_thinking_false": {"enable_thinking": False},  # Qwen
    "template_false": {"chat_template_kwargs": {"enable_thinking": False}},  # vLLM, llama.cpp
}
_FINISHES: dict[str, Literal["length", "filter", "tool"]] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "filter",
    "sensitive": "filter",
    "tool_calls": "tool",
}
_BROKEN_OFF = ("error", "network_error", "insufficient_system_resource")


def _encode(request: Request, model: str, shape: Shape) -> Json:
    return without_none(
        {
            "model": model,
            "messages": conversation(request, system_role=True),
            "max_completion_tokens" if shape.completion_cap else "max_tokens": request.cap,
            "temperature": request.temperature,
            "logprobs": request.logprobs or None,
            "top_logprobs": 1 if request.logprobs else None,
            "n": request.choices if request.choices > 1 else None,
            "tools": request.tool and [{"type": "function", "function": request.tool}],
            "stream": shape.stream or None,
            "stream_options": {"include_usage": True} if shape.stream else None,
            "reasoning_effort": shape.effort if shape.effort in TIERS else None,
            **SWITCHES.get(shape.effort or "", {}),
        }
    )


def _content(value: Any) -> Any:
    return joined(part.get("text") for part in as_dicts(value)) if type(value) is list else value


def _fold(bodies: list[Json], field: str) -> Reply:
    """A whole reply is a stream of one chunk, with `message` in place of `delta`."""
    every = [choice for body in bodies for choice in as_dicts(body.get("choices"))]
    choices = [choice for choice in every if not choice.get("index")]
    if field == "message":
        choices = every[:1]
    parts = [as_dict(choice.get(field)) for choice in choices]
    finish = next((as_text(c["finish_reason"]) for c in choices if c.get("finish_reason")), "")
    # Gateways add [DONE] to a stream that was cut, so only a finish reason shows that it ended.
    if finish in _BROKEN_OFF or (field == "delta" and not finish):
        raise Fault("cut")
    calls: dict[str, list[Json]] = {}
    for part in parts:
        for position, call in enumerate(as_dicts(part.get("tool_calls"))):
            index = call.get("index", position) if field == "delta" else position
            calls.setdefault(str(index), []).append(as_dict(call.get("function")))
    usage = next((as_dict(body["usage"]) for body in reversed(bodies) if body.get("usage")), {})
    return Reply(
        text=joined(_content(part.get("content")) for part in parts),
        thinking=joined(part.get("reasoning_content") or part.get("reasoning") for part in parts),
        finish=_FINISHES.get(finish, "stop"),
        input_tokens=as_count(usage.get("prompt_tokens")),
        output_tokens=as_count(usage.get("completion_tokens")),
        thinking_tokens=as_count(
            as_dict(usage.get("completion_tokens_details")).get("reasoning_tokens")
        ),
        model=as_text(next((body["model"] for body in bodies if body.get("model")), "")),
        reply_id=as_text(bodies[-1].get("id")),
        logprobs=as_logprobs(
            entry for c in choices for entry in as_dicts(as_dict(c.get("logprobs")).get("content"))
        ),
        choices=len(every)
        if field == "message"
        else len({str(c.get("index") or 0) for c in every}),
        tool_calls=tuple(
            tool_call(joined(f.get("name") for f in call), joined(f.get("arguments") for f in call))
            for call in calls.values()
        ),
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
    decode_stream=lambda events: _fold(events, "delta"),
)
