"""What a protocol must provide, and readers for JSON that may hold anything."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from ..types import Attachment, Json, Reply, Request, Shape, Tool, ToolCall, ToolUse, Usage
from .faults import Fault, classify

TIERS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""Effort tiers, lowest first. Any other effort is a vendor's switch that turns thinking off."""
_MAX_COUNT = 10**9
_ROUNDING = 2
"""A gateway that scales each count on its own leaves the total a little off."""

Join = Callable[[Iterable[object]], str]
"""Makes one text of a stream's deltas."""
Finish = Literal["stop", "length", "filter", "tool"]
Attachments = tuple[Attachment, ...]
PDF_NAME = "document.pdf"

# One table for all protocols, since a gateway may pass its upstream's reason on as it is.
_REASONS: dict[Finish, str] = {
    "stop": "stop end_turn stop_sequence",
    "length": "length max_tokens model_context_window_exceeded pause_turn compaction continuation",
    "filter": "content_filter sensitive refusal schema_enforcement_failed safety recitation "
    "blocklist prohibited_content spii",
    "tool": "tool_calls tool_use",
}
_FINISHES = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons.split()}
_BROKEN_OFF = frozenset(
    "error network_error insufficient_system_resource server_timeout malformed_response "
    "malformed_function_call unexpected_tool_call too_many_tool_calls "
    "missing_thought_signature".split()
)


class Codec(NamedTuple):
    path: Callable[[str, bool], str]
    """What follows the base, given the model and whether to stream."""
    headers: Callable[[str | None], dict[str, str]]
    encode: Callable[[Request, str, Shape], Json]
    """The request's effort, streaming and headroom are already folded into its arguments.
    A cap of 0 is left out."""
    decode: Callable[[Json], Reply]
    decode_stream: Callable[[list[Json], Join], Reply]
    capped: Json
    """The event with which a stream ends at its cap."""
    models: str = "/models"
    """The path of the model list."""
    lacks: frozenset[str] = frozenset()
    """Optional parameters that the protocol cannot express."""
    session_header: str | None = None
    """The header that carries a request's session, beside the body's field."""


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def message(from_user: bool, content: str | list[Json]) -> Json:
    return {"role": "user" if from_user else "assistant", "content": content}


def whole_system(request: Request) -> str | None:
    """Both parts of the system prompt as one text."""
    if not request.cached_system:
        return request.system
    return "\n\n".join(filter(None, [request.system, request.cached_system]))


def in_base64(attachment: Attachment) -> str:
    return base64.b64encode(attachment.data).decode()


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{in_base64(attachment)}"


def conversation(
    request: Request,
    tool_use: Callable[[ToolUse, str], list[Json]],
    say: Callable[[bool, str, Attachments], Json],
) -> list[Json]:
    """`tool_use` writes a call and its result, given the id that pairs them."""
    written: list[Json] = []
    texts = [place for place, turn in enumerate(request.turns) if isinstance(turn, str)]
    users = texts[::2]
    for place, turn in enumerate(request.turns):
        if isinstance(turn, str):
            attached = request.attachments if place == users[-1] else ()
            written.append(say(place in users, turn, attached))
        else:
            # Nine letters and digits are the one form that every server takes.
            written += tool_use(turn, f"call{len(written):05}")
    return written


def declaration(tool: Tool, schema_field: str = "parameters") -> Json:
    properties = {
        each.name: without_none(
            {
                "type": each.type,
                "description": each.description or None,
                "enum": list(each.choices) or None,
            }
        )
        for each in tool.parameters
    }
    required = [each.name for each in tool.parameters if each.required]
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": tool.name, "description": tool.description, schema_field: schema}


def without_none(body: Json) -> Json:
    return {name: value for name, value in body.items() if value is not None}


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_dicts(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(value: Any) -> Json:
    return next(iter(as_dicts(value)), {})


def as_text(value: Any) -> str:
    """A string that can be written out: JSON allows lone surrogates, UTF-8 does not."""
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def joined(values: Iterable[Any]) -> str:
    """Join fragments. A stream may cut a surrogate pair in two, so they are paired up first."""
    text = "".join(value for value in values if isinstance(value, str))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_count(*values: Any) -> int | None:
    """The sum of the usable token counts, or `None`: gateways send 0 for "unknown"."""
    total = 0
    for value in values:
        if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
            value = int(value)
        if type(value) in (int, float) and 0 < value < _MAX_COUNT:
            total += int(value)
    return total or None


def as_cached(*values: Any) -> int | None:
    """The first cache count that is given. Here a 0 is known: it says that nothing was cached."""
    return next(filter(None, map(as_count, values)), 0 if 0 in values else None)


def as_cost(value: Any) -> float | None:
    """A stated charge, as a number or a header's text. Gateways send 0 for "unknown"."""
    try:
        return float(value) if value is not True and 0 < float(value) < _MAX_COUNT else None
    except (TypeError, ValueError, OverflowError):
        return None


def with_usage(
    reply: Reply, read: int | None, written: int | None, thought: Any, total: Any, *cached: Any
) -> Reply:
    """Add a reply's token counts: `read` is all input, `written` all output, and `cached` the
    cache's reads and writes. Cached or thinking tokens that only the `total` holds are added."""
    # At the lowest efforts, OpenAI sends an empty thinking block and counts no tokens for it.
    silent = reply.silent_thinking and not reply.thinking and thought != 0
    thought, output = as_count(thought), written or 0
    rest = (as_count(total) or 0) - read - output if read else 0
    if read and rest > 0 and rest != thought and rest == as_count(*cached):
        read, rest = read + rest, 0
    if rest > _ROUNDING:
        if output or not (reply.text or reply.tool_calls):
            thought = max(thought or 0, rest)
        written = output + rest
    elif thought and thought > output:
        written = output + thought
    return replace(reply, usage=Usage.of(read, written, thought, *cached), silent_thinking=silent)


def as_logprobs(entries: Iterable[Json], name: str = "logprob") -> tuple[float, ...]:
    values = (entry.get(name) for entry in entries)
    return tuple(
        round(float(value), 4)
        for value in values
        if isinstance(value, int | float) and -1e6 < value <= 0 and math.isfinite(value)
    )


def finish_of(reason: object, unknown: Finish = "stop") -> Finish:
    """Raises `Fault` for a reason that means that the server failed midway."""
    name = as_text(reason).lower()
    if name in _BROKEN_OFF:
        raise Fault("cut", name)
    return _FINISHES.get(name, unknown)


def tool_call(name: Any, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    return ToolCall(as_text(name), arguments)


def not_a_reply(body: Json) -> Fault:
    """Some gateways answer 200 with only a message."""
    fault = classify(200, {}, body)
    return Fault("malformed", fault.detail) if fault.kind == "server" else fault


def first_text(bodies: list[Json], name: str) -> str:
    return as_text(next((body[name] for body in bodies if body.get(name)), ""))
