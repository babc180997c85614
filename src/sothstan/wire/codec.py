"""What a protocol must provide, and the parts of a reply that all of them read alike."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from ..types import Json, Reply, Request, Shape, ToolCall, Usage
from .faults import Fault
from .fields import as_count, as_text
from .refusals import classify

_ROUNDING = 2
"""A gateway that scales each count on its own leaves the total a little off."""

Join = Callable[[Iterable[object]], str]
"""Makes one text of a stream's deltas."""
Finish = Literal["stop", "length", "filter", "tool"]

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
