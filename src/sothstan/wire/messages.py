"""Anthropic Messages."""

from __future__ import annotations

from ..catalog.names import read_name
from ..types import TIERS, Attachment, Json, Reply, Request, Shape, ToolUse
from .codec import Codec, Join, finish_of, not_a_reply, tool_call, with_usage
from .faults import Fault
from .fields import as_cached, as_cost, as_count, as_dict, as_dicts, as_text, joined
from .writing import Attachments, conversation, declaration, in_base64, message, without_none

_VERSION = "2023-06-01"  # later versions refuse any temperature
THINKING_BUDGET = 1024
"""The least that Anthropic takes. A request's cap must be above it."""
_NEWEST = (1000,)
"""The version of a name that gives none, such as `claude-sonnet-latest`."""
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_INPUT_FIELDS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _headers(key: str | None) -> dict[str, str]:
    """Relays made for Claude Code may read either header alone, and Anthropic takes both."""
    signed = {"x-api-key": key, "Authorization": f"Bearer {key}"} if key else {}
    return {"anthropic-version": _VERSION, **signed}


def _tool_use(use: ToolUse, call_id: str) -> list[Json]:
    call = {"type": "tool_use", "id": call_id, "name": use.call.name, "input": use.call.arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": use.result}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _attached(attachment: Attachment) -> Json:
    kind = "document" if attachment.media_type == "application/pdf" else "image"
    source = {"type": "base64", "media_type": attachment.media_type, "data": in_base64(attachment)}
    return {"type": kind, "source": source}


def _say(from_user: bool, text: str, attachments: Attachments) -> Json:
    return message(from_user, [*map(_attached, attachments), _text(text)] if attachments else text)


def _prompt(request: Request) -> tuple[str | list[Json] | None, list[Json]]:
    """The system prompt and the messages, with their cache marks."""
    messages = conversation(request, _tool_use, _say)
    if not request.cached_system:
        return request.system, messages
    for last in [each for each in messages if each["role"] == "user"][-1:]:
        if isinstance(last["content"], str):
            last["content"] = [_text(last["content"])]
        last["content"][-1] |= _CACHE_MARK
    unmarked = [_text(request.system)] if request.system else []
    return [*unmarked, _text(request.cached_system) | _CACHE_MARK], messages


def _thinking(request: Request, model: str, effort: str | None) -> Json | None:
    if not request.think and (not effort or effort in TIERS[1:]):
        return None
    name = read_name(model)
    words, version = {name.stem, *name.tier}, name.version or _NEWEST
    if not request.think:
        return {"type": "between_tools" if "sonnet" in words and version >= (5, 5) else "disabled"}
    if "claude" in words and version >= (4, 6):
        return {"type": "adaptive"}
    return {"type": "enabled", "budget_tokens": THINKING_BUDGET}


def _encode(request: Request, model: str, shape: Shape) -> Json:
    system, messages = _prompt(request)
    tier = "low" if shape.effort == "minimal" else shape.effort
    return without_none(
        {
            "model": model,
            "max_tokens": request.cap or None,
            "system": system,
            "messages": messages,
            "metadata": request.session and {"user_id": request.session},
            "temperature": request.temperature,
            "tools": [declaration(tool, "input_schema") for tool in request.tools] or None,
            "stream": shape.stream or None,
            "thinking": _thinking(request, model, shape.effort),
            "output_config": {"effort": tier} if tier in TIERS[1:] else None,
        }
    )


def _decode(body: Json) -> Reply:
    if "content" not in body:
        raise not_a_reply(body)
    blocks = as_dicts(body["content"])
    usage = as_dict(body.get("usage"))
    # A block's signature is never read: anyone can forge or replay one.
    reply = Reply(
        text=joined(block.get("text") for block in blocks),
        thinking=joined(block.get("thinking") for block in blocks),
        finish=finish_of(body.get("stop_reason")),
        model=as_text(body.get("model")),
        reply_id=as_text(body.get("id")),
        silent_thinking=any(b.get("type") in ("thinking", "redacted_thinking") for b in blocks),
        stated_cost=as_cost(usage.get("cost")),
        tool_calls=tuple(
            tool_call(block.get("name"), block.get("input"))
            for block in blocks
            if block.get("type") == "tool_use"
            and body.get("stop_reason") != "schema_enforcement_failed"
        ),
    )
    return with_usage(
        reply,
        as_count(*(usage.get(name) for name in _INPUT_FIELDS)),
        as_count(usage.get("output_tokens")),
        as_dict(usage.get("output_tokens_details")).get("thinking_tokens"),
        usage.get("total_tokens"),  # only gateways add a total
        *(as_cached(usage.get(name)) for name in _INPUT_FIELDS[1:]),
    )


def _decode_stream(events: list[Json], join: Join) -> Reply:
    head: Json = {}
    usage: Json = {}
    pieces: dict[str, list[Json]] = {}
    for event in events:
        kind = event.get("type")
        if kind == "message_start":
            head = as_dict(event.get("message"))
            usage = as_dict(head.get("usage"))
        elif kind in ("content_block_start", "content_block_delta"):
            piece = as_dict(event.get("content_block") or event.get("delta"))
            pieces.setdefault(str(event.get("index")), []).append(piece)
        elif kind == "message_delta":
            head["stop_reason"] = as_dict(event.get("delta")).get("stop_reason")
            # These counts are cumulative. A gateway that converts a stream sends 0 or null
            # for those it has already given.
            latest = as_dict(event.get("usage"))
            if as_count(*(latest.get(name) for name in _INPUT_FIELDS)):
                usage.update({k: v for k, v in latest.items() if v is not None})
            else:
                usage.update({k: v for k, v in latest.items() if k not in _INPUT_FIELDS})
    if not head.get("stop_reason"):
        raise Fault("cut")
    blocks = [
        {
            **block[0],
            "text": join(piece.get("text") for piece in block),
            "thinking": join(piece.get("thinking") for piece in block),
            "input": join(piece.get("partial_json") for piece in block) or block[0].get("input"),
        }
        for block in pieces.values()
    ]
    return _decode({**head, "content": blocks, "usage": usage})


CODEC = Codec(
    path=lambda model, stream: "/messages",
    headers=_headers,
    encode=_encode,
    decode=_decode,
    decode_stream=_decode_stream,
    capped={"type": "message_delta", "delta": {"stop_reason": "max_tokens"}},
    models="/models?limit=1000",
    lacks=frozenset({"n", "logprobs"}),
)
