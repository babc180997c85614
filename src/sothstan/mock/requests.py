"""Reading a request body of each protocol, as its vendor's documentation describes it."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from .calls import Call, Refusal

Body = dict[str, Any]
_PATHS = {
    "chat": r".*/chat/completions",
    "responses": r".*/v1/responses",
    "messages": r".*/v1/messages",
    "gemini": r".*/v1beta/models/(.+):(generateContent|streamGenerateContent)",
}


def api_of(path: str) -> str | None:
    return next((api for api, pattern in _PATHS.items() if re.fullmatch(pattern, path)), None)


def _common(body: Body, messages: list[Body]) -> Body:
    return {
        "model": body["model"],
        "turns": tuple(each["content"] for each in messages if each["role"] != "system"),
        "temperature": body.get("temperature"),
        "stream": body.get("stream", False),
    }


def _chat(body: Body, path: str) -> Body:
    off = (
        body.get("thinking", {}).get("type") == "disabled"
        or body.get("chat_template_kwargs", body).get("enable_thinking") is False
    )
    return _common(body, body["messages"]) | {
        "system": "".join(m["content"] for m in body["messages"] if m["role"] == "system"),
        "cap": body.get("max_completion_tokens") or body.get("max_tokens"),
        "effort": "off" if off else body.get("reasoning_effort"),
        "logprobs": body.get("logprobs", False),
        "choices": body.get("n", 1),
        "tool": body["tools"][0]["function"]["name"] if "tools" in body else None,
    }


def _responses(body: Body, path: str) -> Body:
    if body["max_output_tokens"] < 16:
        raise Refusal(400, "max_output_tokens must be at least 16")
    return _common(body, body["input"]) | {
        "system": body.get("instructions", ""),
        "cap": body["max_output_tokens"],
        "effort": body.get("reasoning", {}).get("effort"),
        "logprobs": "message.output_text.logprobs" in body.get("include", ()),
        "tool": body["tools"][0]["name"] if "tools" in body else None,
    }


def _messages(body: Body, path: str) -> Body:
    off = body.get("thinking", {}).get("type") == "disabled"
    return _common(body, body["messages"]) | {
        "system": body.get("system", ""),
        "cap": body["max_tokens"],
        "effort": "none" if off else body.get("output_config", {}).get("effort"),
        "tool": body["tools"][0]["input_schema"] and body["tools"][0]["name"]
        if "tools" in body
        else None,
    }


def _gemini(body: Body, path: str) -> Body:
    model, _, method = path.rpartition("/models/")[2].rpartition(":")
    config = body["generationConfig"]
    thinking = config.get("thinkingConfig", {})
    return {
        "model": unquote(model),
        "turns": tuple(each["parts"][0]["text"] for each in body["contents"]),
        "system": body["systemInstruction"]["parts"][0]["text"]
        if "systemInstruction" in body
        else "",
        "cap": config["maxOutputTokens"],
        "temperature": config.get("temperature"),
        "effort": "none" if thinking.get("thinkingBudget") == 0 else thinking.get("thinkingLevel"),
        "logprobs": config.get("responseLogprobs", False),
        "choices": config.get("candidateCount", 1),
        "tool": body["tools"][0]["functionDeclarations"][0]["name"] if "tools" in body else None,
        "stream": method.startswith("stream"),
    }


def read_call(api: str, path: str, body: Body) -> Call:
    read = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[api]
    try:
        return Call(api=api, body=body, **read(body, path))
    except (KeyError, IndexError, TypeError) as error:
        raise Refusal(400, f"malformed request: {error!r}") from None
