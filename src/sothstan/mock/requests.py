"""Reading a request body of each protocol, as its vendor's documentation describes it."""

from __future__ import annotations

import base64
import json
import re
from itertools import dropwhile
from typing import Any
from urllib.parse import unquote

from .calls import Call, Refusal, Use

Body = dict[str, Any]
_PATHS = {
    "chat": r".*/chat/completions",
    "responses": r".*/v1/responses",
    "messages": r".*/v1/messages",
    "gemini": r".*/v1beta/models/(.+):(generateContent|streamGenerateContent)",
}
_TOOL_BLOCKS = ("tool_use", "tool_result")


def api_of(path: str) -> str | None:
    return next((api for api, pattern in _PATHS.items() if re.fullmatch(pattern, path)), None)


def _blocks(content: Any) -> list[Body]:
    """Content is a text or a list of blocks, in every protocol."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content: Any, between: str = "\n") -> str:
    return between.join(block["text"] for block in _blocks(content) if "text" in block)


def _attachment(block: Body) -> tuple[str, bytes] | None:
    if source := block.get("source") or block.get("inlineData"):
        kind, data = source.get("media_type") or source["mimeType"], source["data"]
    elif url := block.get("image_url") or block.get("file", block).get("file_data"):
        url = url if isinstance(url, str) else url["url"]
        kind, data = url.removeprefix("data:").split(";base64,")
    else:
        return None
    return kind, base64.b64decode(data, validate=True)


def _is_turn(message: Body) -> bool:
    """Text that comes with a tool's call or result is no turn of its own."""
    blocks = _blocks(message.get("content"))
    with_tool = "tool_calls" in message or any(b.get("type") in _TOOL_BLOCKS for b in blocks)
    said = any("text" in block for block in blocks)
    return message.get("role") in ("user", "assistant", "model") and said and not with_tool


def _system_blocks(messages: list[Body]) -> list[Body]:
    systems = (each for each in messages if each.get("role") in ("system", "developer"))
    return [block for each in systems for block in _blocks(each.get("content"))]


def _conversation(messages: list[Body], system: Any = None) -> Body:
    # Anthropic takes Claude Code's billing line out before the model or the cache sees it.
    systems = [b for b in _blocks(system) if not b["text"].startswith("x-anthropic-billing-header")]
    systems += _system_blocks(messages)
    later = list(dropwhile(lambda each: each.get("role") != "user", messages))
    blocks = [block for each in messages for block in _blocks(each.get("content"))]
    return {
        "turns": tuple(_text(each["content"]) for each in messages if _is_turn(each)),
        "system": _text(systems, "\n\n"),
        "late_system": _text(_system_blocks(later), "\n\n"),
        "attachments": tuple(filter(None, map(_attachment, blocks))),
        "cache_marks": any("cache_control" in block for block in systems + blocks),
    }


def _common(body: Body, messages: list[Body], system: Any = None) -> Body:
    return _conversation(messages, system) | {
        "model": body["model"],
        "temperature": body.get("temperature"),
        "stream": body.get("stream", False),
        "session": body.get("prompt_cache_key") or body.get("metadata", {}).get("user_id"),
    }


def _tool_names(tools: list[Body]) -> tuple[str, ...]:
    """A built-in tool has only a type, and a namespace holds further tools."""
    return tuple(
        name
        for tool in tools
        for name in _tool_names(tool.get("tools", [])) or [tool.get("name") or tool["type"]]
    )


def _uses(calls: list[tuple[str, str, Any]], results: list[tuple[str, Any]]) -> tuple[Use, ...]:
    """Calls are (id, name, arguments), and results (id, content)."""
    if [call[0] for call in calls] != [result[0] for result in results]:
        raise Refusal(400, "every tool call must be followed by its result")
    return tuple(
        Use(*call[1:], _text(result[1])) for call, result in zip(calls, results, strict=True)
    )


def _chat(body: Body, path: str) -> Body:
    messages = body["messages"]
    calls = [
        (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for each in messages
        for call in each.get("tool_calls", ())
    ]
    results = [(m["tool_call_id"], m["content"]) for m in messages if m["role"] == "tool"]
    off = (
        body.get("thinking", {}).get("type") == "disabled"
        or body.get("chat_template_kwargs", body).get("enable_thinking") is False
    )
    return _common(body, body["messages"]) | {
        "cap": body.get("max_completion_tokens") or body.get("max_tokens"),
        "effort": "off" if off else body.get("reasoning_effort"),
        "logprobs": body.get("logprobs", False),
        "choices": body.get("n", 1),
        "tools": tuple(each["function"]["name"] for each in body.get("tools", ())),
        "uses": _uses(calls, results),
        "awaits_reading": bool(results) and messages[-1]["role"] == "tool",
    }


def _responses(body: Body, path: str) -> Body:
    if body.get("max_output_tokens", 16) < 16:
        raise Refusal(400, "max_output_tokens must be at least 16")
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    calls = [
        (i["call_id"], i["name"], i["input"] if "input" in i else json.loads(i["arguments"]))
        for i in items
        if i.get("type") in ("function_call", "custom_tool_call")
    ]
    results = [(i["call_id"], i["output"]) for i in items if "output" in i]
    added = [tool for i in items if i.get("type") == "additional_tools" for tool in i["tools"]]
    return _common(body, items, body.get("instructions")) | {
        "cap": body.get("max_output_tokens"),
        "effort": body.get("reasoning", {}).get("effort"),
        "logprobs": "message.output_text.logprobs" in body.get("include", ()),
        "tools": _tool_names(body.get("tools", []) + added),
        "uses": _uses(calls, results),
        "awaits_reading": bool(results) and "output" in items[-1],
    }


def _messages(body: Body, path: str) -> Body:
    thinking, messages = body.get("thinking", {}), body["messages"]
    if thinking.get("type") == "enabled" and not (
        1024 <= thinking["budget_tokens"] < body["max_tokens"]
    ):
        raise Refusal(400, "max_tokens must be greater than thinking.budget_tokens")
    blocks = [block for each in messages for block in _blocks(each["content"])]
    calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
    results = [(b["tool_use_id"], b.get("content")) for b in blocks if b["type"] == "tool_result"]
    off = thinking.get("type") in ("disabled", "between_tools")
    said = [each for each in messages if each["role"] != "system"]
    return _common(body, messages, body.get("system")) | {
        "cap": body["max_tokens"],
        "effort": "none" if off else body.get("output_config", {}).get("effort"),
        "think": thinking.get("type") in ("adaptive", "enabled"),
        "tools": tuple(
            (each.get("type") or each["input_schema"]) and each["name"]
            for each in body.get("tools", ())
        ),
        "uses": _uses(calls, results),
        "awaits_reading": bool(results) and not _is_turn(said[-1]),
    }


def _gemini(body: Body, path: str) -> Body:
    model, _, method = path.rpartition("/models/")[2].rpartition(":")
    config = body["generationConfig"]
    thinking = config.get("thinkingConfig", {})
    parts = [part for each in body["contents"] for part in each["parts"]]
    if any("functionCall" in part and "thoughtSignature" not in part for part in parts):
        raise Refusal(400, "Function call is missing a thought_signature")
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    results = [part["functionResponse"] for part in parts if "functionResponse" in part]
    messages = [{"role": c.get("role", "user"), "content": c["parts"]} for c in body["contents"]]
    return _conversation(messages, body.get("systemInstruction", {}).get("parts")) | {
        "model": unquote(model),
        "think": thinking.get("includeThoughts", False),
        "cap": config.get("maxOutputTokens"),
        "temperature": config.get("temperature"),
        "effort": "none" if thinking.get("thinkingBudget") == 0 else thinking.get("thinkingLevel"),
        "logprobs": config.get("responseLogprobs", False),
        "choices": config.get("candidateCount", 1),
        "tools": tuple(d["name"] for t in body.get("tools", ()) for d in t["functionDeclarations"]),
        "uses": _uses(
            [(call["name"], call["name"], call["args"]) for call in calls],
            [(result["name"], result["response"]["output"]) for result in results],
        ),
        "awaits_reading": bool(results) and "functionResponse" in parts[-1],
        "stream": method.startswith("stream"),
    }


def read_call(api: str, path: str, content: bytes, **more: Any) -> Call:
    """`more` are the fields of `Call` that do not come from the body."""
    read = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[api]
    try:
        body = json.loads(content)
        given = {name: value for name, value in body.items() if value is not None}
        return Call(api=api, body=body, **read(given, path), **more)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise Refusal(400, f"malformed request: {error!r}") from None
