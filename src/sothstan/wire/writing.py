"""The parts of a request that the protocols write alike."""

from __future__ import annotations

import base64
from collections.abc import Callable

from ..types import Attachment, Json, Request, Tool, ToolUse

Attachments = tuple[Attachment, ...]
PDF_NAME = "document.pdf"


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
