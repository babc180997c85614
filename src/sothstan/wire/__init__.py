"""The protocols. Everything here maps values to values; `http` does the sending."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from ..types import Reply
from . import chat, gemini, messages, responses, sse
from .codec import Codec, as_dict
from .faults import Fault, classify

CODECS: dict[str, Codec] = {
    "chat": chat.CODEC,
    "responses": responses.CODEC,
    "messages": messages.CODEC,
    "gemini": gemini.CODEC,
}

_THINK_TAGS = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)


def read_reply(codec: Codec, status: int, headers: Mapping[str, str], body: bytes) -> Reply:
    """Decode a response, or raise `Fault`. Header names are lower case.

    Gateways stream when not asked to and mislabel bodies, so the body alone decides its format.
    """
    if not 200 <= status < 300:
        raise classify(status, headers, body)
    start = body.lstrip()[:1]
    if start == b"<":
        raise Fault("html")
    try:
        events = [as_dict(json.loads(body))] if start in (b"{", b"[") else sse.parse(body)
    except (ValueError, RecursionError):
        raise Fault("malformed") from None
    for event in events:
        failed = as_dict(event.get("response")) if event.get("type") == "response.failed" else event
        if failed.get("error") or failed.get("type") == "error" or failed.get("success") is False:
            raise classify(status, headers, failed)
    if not events:
        raise Fault("malformed", body[:2000].decode("utf-8", "replace"))
    reply = codec.decode(events[0]) if start in (b"{", b"[") else codec.decode_stream(events)
    if tagged := _THINK_TAGS.match(reply.text):
        thinking = reply.thinking or tagged[1].strip()
        reply = replace(reply, text=reply.text[tagged.end() :].lstrip(), thinking=thinking)
    return reply
