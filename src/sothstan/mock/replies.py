"""Writing a reply in each protocol, as one JSON body or as a stream of events."""

from __future__ import annotations

import json
from typing import Any

from .calls import Completion, Refusal

Body = dict[str, Any]
Forms = tuple[Body, list[Body]]
"""The whole reply, and the same as events."""


def _halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _cached(reply: Completion, reads: str, writes: str = "") -> dict[str, int]:
    """The cache figures under a protocol's names. A change may have lowered their total."""
    room, figures = reply.input_tokens or 0, {}
    for name, count in ((reads, reply.cache_reads), (writes, reply.cache_writes)):
        if name and count is not None:
            figures[name] = min(count, room)
            room -= figures[name]
    return figures


def _calls(reply: Completion, prefix: str) -> list[tuple[str, str, Any]]:
    """The id, name and arguments of each tool call."""
    ids = dict(enumerate(reply.tool_call_ids))
    return [(ids.get(i, f"{prefix}_{i}"), *call) for i, call in enumerate(reply.tool_calls)]


def _thinking(reply: Completion) -> str:
    return "" if reply.silent_thinking else reply.thinking


def _logprobs(reply: Completion) -> list[Body]:
    entry: Body = {"token": "", "bytes": None, "top_logprobs": []}
    return [{**entry, "logprob": each} for each in reply.logprobs or ()]


def _chat(reply: Completion) -> Forms:
    usage = reply.input_tokens and {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "prompt_tokens_details": _cached(reply, "cached_tokens", "cache_write_tokens"),
        **reply.extra_usage,
        "completion_tokens_details": {"reasoning_tokens": reply.thinking_tokens},
    }
    message: Body = {"role": "assistant", "content": reply.text or None}
    deltas: list[Body] = [{"reasoning_content": _thinking(reply)}]
    deltas += [{"content": half} for half in _halves(reply.text)]
    if _thinking(reply):
        message["reasoning_content"] = reply.thinking
    for index, (call_id, name, given) in enumerate(_calls(reply, "call")):
        arguments, call = json.dumps(given), {"id": call_id, "type": "function"}
        whole = {**call, "function": {"name": name, "arguments": arguments}}
        message.setdefault("tool_calls", []).append(whole)
        pieces: list[Body] = [{**call, "function": {"name": name}}]
        pieces += [{"function": {"arguments": half}} for half in _halves(arguments)]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    end: Body = {
        "finish_reason": "length" if reply.capped else "tool_calls" if reply.tool_calls else "stop",
        "logprobs": reply.logprobs and {"content": _logprobs(reply)},
    }
    head = {"id": reply.id, "model": reply.model}
    indexes = range(reply.choices)
    events: list[Body] = [
        {"choices": [{"index": i, "delta": delta}]} for delta in deltas for i in indexes
    ]
    events += [{"choices": [{"index": i, "delta": {}, **end}]} for i in indexes]
    return (
        {
            **head,
            "choices": [{"index": i, "message": message, **end} for i in indexes],
            "usage": usage,
        },
        [{**head, **event} for event in (*events, {"choices": [], "usage": usage})],
    )


def _responses(reply: Completion) -> Forms:
    logprobs = _logprobs(reply)
    text = {"type": "output_text", "text": reply.text, "logprobs": logprobs}
    items: list[Body] = [{"type": "message", "content": [text]}]
    if reply.thinking or reply.silent_thinking:
        summary = [{"text": reply.thinking}] if _thinking(reply) else []
        items.insert(0, {"type": "reasoning", "summary": summary})
    for call_id, name, arguments in _calls(reply, "call"):
        item = {"type": "function_call", "arguments": json.dumps(arguments)}
        if isinstance(arguments, str):
            item = {"type": "custom_tool_call", "input": arguments}
        items.append({**item, "call_id": call_id, "name": name})
    status = "incomplete" if reply.capped else "completed"
    body = {
        "id": reply.id,
        "model": reply.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if reply.capped else None,
        "output": items,
        "usage": reply.input_tokens
        and {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": _cached(reply, "cached_tokens", "cache_write_tokens"),
            **reply.extra_usage,
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": reply.thinking_tokens},
        },
    }
    return body, [
        *({"type": "response.output_text.delta", "delta": half} for half in _halves(reply.text)),
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": f"response.{status}", "response": {**body, "output": []}},  # as Codex ends
    ]


def _messages(reply: Completion) -> Forms:
    blocks: list[Body] = [{"type": "text", "text": reply.text}]
    if reply.thinking or reply.silent_thinking:
        thought = {"type": "thinking", "thinking": _thinking(reply), "signature": reply.signature}
        blocks.insert(0, thought)
    for call_id, name, arguments in _calls(reply, "toolu"):
        blocks.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    stop = "max_tokens" if reply.capped else "tool_use" if reply.tool_calls else "end_turn"
    cached = _cached(reply, "cache_read_input_tokens", "cache_creation_input_tokens")
    read = reply.input_tokens and {
        "input_tokens": reply.input_tokens - sum(cached.values()),
        **cached,
    }
    written = {
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"thinking_tokens": reply.thinking_tokens},
        **reply.extra_usage,
    }
    head = {"id": reply.id, "type": "message", "model": reply.model}
    events: list[Body] = [
        {"type": "message_start", "message": {**head, "usage": read}},
        {"type": "ping"},
    ]
    for index, block in enumerate(blocks):
        kind = block["type"]
        field = "partial_json" if kind == "tool_use" else kind
        whole = json.dumps(block["input"]) if kind == "tool_use" else block[kind]
        start = {**block, "input": {}} if kind == "tool_use" else {"type": kind, kind: ""}
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        delta = "input_json_delta" if kind == "tool_use" else f"{kind}_delta"
        deltas = [{"type": delta, field: half} for half in _halves(whole)]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": reply.signature})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": written},
        {"type": "message_stop"},
    ]
    return {
        **head,
        "content": blocks,
        "stop_reason": stop,
        "usage": {**(read or {}), **written},
    }, events


def _gemini(reply: Completion) -> Forms:
    parts: list[Body] = [{"text": half} for half in _halves(reply.text)]
    if _thinking(reply):
        parts.insert(0, {"text": reply.thinking, "thought": True})
    parts += [{"functionCall": {"name": name, "args": args}} for name, args in reply.tool_calls]
    end = {
        "finishReason": "MAX_TOKENS" if reply.capped else "STOP",
        "logprobsResult": {
            "chosenCandidates": [{"logProbability": p} for p in reply.logprobs or ()]
        },
    }
    tail = {
        "responseId": reply.id,
        "modelVersion": reply.model,
        "usageMetadata": reply.input_tokens
        and {
            "promptTokenCount": reply.input_tokens,
            **_cached(reply, "cachedContentTokenCount"),
            **reply.extra_usage,
            "candidatesTokenCount": (reply.output_tokens or 0) - reply.thinking_tokens,
            "thoughtsTokenCount": reply.thinking_tokens,
        },
    }
    return {"candidates": [{"content": {"parts": parts}, **end}] * reply.choices, **tail}, [
        *({"candidates": [{"content": {"parts": [part]}}]} for part in parts),
        {"candidates": [end] * reply.choices, **tail},
    ]


def write_reply(api: str, reply: Completion, stream: bool) -> bytes:
    write = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[api]
    body, events = write(reply)
    if not stream:
        return json.dumps(body).encode()
    lines = [": keep-alive"]
    for event in events:
        named = f"event: {event['type']}\n" if "type" in event else ""
        lines.append(f"{named}data: {json.dumps(event, ensure_ascii=False)}")
    return "\n\n".join([*lines, *(["data: [DONE]"] if api == "chat" else []), ""]).encode()


def write_error(api: str | None, refusal: Refusal) -> bytes:
    error: Body = {"message": str(refusal), "type": refusal.code, "code": refusal.code}
    if api == "gemini":
        error = {"message": str(refusal), "code": refusal.status, "status": refusal.code}
    return json.dumps({"error": error, **({"type": "error"} if api == "messages" else {})}).encode()
