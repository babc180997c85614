"""The table of codecs, and reading a response by one of them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace

from ..types import Json, Reply
from . import chat, gemini, messages, responses
from .channels import clues_in
from .codec import Codec, Join, not_a_reply
from .faults import Fault
from .fields import as_cost, as_dict, as_dicts, as_text
from .refusals import classify
from .streams import Stitcher, parse_events
from .thinking import split_thinking

CODECS: dict[str, Codec] = {
    "chat": chat.CODEC,
    "responses": responses.CODEC,
    "messages": messages.CODEC,
    "gemini": gemini.CODEC,
}

_OWN_FIELDS = ("choices", "output", "content", "candidates", "type")
_ENVELOPES = ("data", "result", "response")


def _opened(status: int, headers: Mapping[str, str], event: Json) -> Json:
    """What a gateway has wrapped. Raises the fault that the wrapping or its content names."""
    failed = as_dict(event.get("response")) if event.get("type") == "response.failed" else event
    if failed.get("error") or failed.get("type") == "error" or failed.get("success") is False:
        raise classify(status, headers, failed)
    inner = next(filter(None, (as_dict(event.get(name)) for name in _ENVELOPES)), None)
    if inner is None or any(name in event for name in _OWN_FIELDS):
        return event
    return _opened(status, headers, inner)


def _parse(status: int, headers: Mapping[str, str], body: bytes) -> tuple[list[Json], bool]:
    """The objects in a response, and whether they are a stream's.

    Gateways stream when not asked to and mislabel bodies, so the body alone decides its format.
    """
    if not 200 <= status < 300:
        raise classify(status, headers, body)
    start = body.removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    if start == b"<":
        raise Fault("html")
    try:
        parsed = json.loads(body) if start in (b"{", b"[") else parse_events(body)
        whole = isinstance(parsed, dict)
        events = [_opened(status, headers, e) for e in as_dicts([parsed] if whole else parsed)]
    except (ValueError, RecursionError):
        raise Fault("malformed") from None
    if not events:
        raise Fault("malformed", body[:2000].decode("utf-8", "replace"))
    return events, not whole


def _untagged(reply: Reply) -> Reply:
    thinking, text = split_thinking(reply.text)
    if not thinking and text == reply.text:
        return reply
    unparted = reply.unparted or reply.text
    return replace(reply, text=text, thinking=reply.thinking or thinking, unparted=unparted)


def read_reply(
    codec: Codec, status: int, headers: Mapping[str, str], body: bytes, join: Join | None = None
) -> Reply:
    """Decode a response, or raise `Fault`. Header names are lower case."""
    events, streamed = _parse(status, headers, body)
    reply = codec.decode_stream(events, join or Stitcher()) if streamed else codec.decode(events[0])
    # A stream's headers go out before its cost is known.
    cost = None if streamed else as_cost(headers.get("x-litellm-response-cost"))
    clues = clues_in(reply, headers, body)
    if cost or clues:
        reply = replace(reply, stated_cost=cost or reply.stated_cost, clues=clues)
    return _untagged(reply)


def read_so_far(codec: Codec, body: bytes, join: Join) -> Reply | None:
    """A stream that is still arriving, as if the cap had ended it here."""
    try:
        events, streamed = _parse(200, {}, body[: body.rfind(b"\n") + 1])
        return _untagged(codec.decode_stream([*events, codec.capped], join)) if streamed else None
    except Fault:
        return None


def read_models(status: int, headers: Mapping[str, str], body: bytes) -> list[str]:
    """The names in a model list. Gateways answer in any protocol's form, whichever was asked."""
    events, bare = _parse(status, headers, body)
    listed = events if bare else events[0].get("data", events[0].get("models"))
    if not isinstance(listed, list):
        raise not_a_reply(events[0])
    names = (e.get("id") or e.get("name") if isinstance(e, dict) else e for e in listed)
    return list(dict.fromkeys(filter(None, (as_text(n).removeprefix("models/") for n in names))))
