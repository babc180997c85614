"""Clues to the channel behind a relay. Any of them can be forged or removed on the way."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..text import Text
from ..types import Reply

CHANNELS = {
    "claude_subscription": Text("a Claude subscription", "Claude 订阅账号"),
    "chatgpt_subscription": Text("a ChatGPT subscription", "ChatGPT 订阅账号"),
    "kiro": Text("Kiro proxies", "Kiro 反代"),
    "antigravity": Text("Antigravity proxies", "Antigravity 反代"),
    "copilot": Text("Copilot proxies", "Copilot 反代"),
    "cursor": Text("Cursor proxies", "Cursor 反代"),
    "bedrock": Text("Bedrock", "Bedrock"),
    "vertex": Text("Vertex", "Vertex"),
    "azure": Text("Azure", "Azure"),
    "anthropic": Text("Anthropic's API or subscriptions", "Anthropic 的 API 或订阅账号"),
    "kiro_like": Text("Kiro proxies, among others", "Kiro 反代（也可能是其他转换程序）"),
    "windsurf_like": Text(
        "Windsurf proxies, among others", "Windsurf 反代（也可能是其他转换程序）"
    ),
}

_IDS = Text("ids", "编号")
_HEADERS = Text("headers", "响应头")
_FIELDS = Text("fields", "字段")
_TOOL_IDS = Text("tool call ids", "工具调用编号")
_SIGNATURES = Text("thinking signatures", "思考签名")
_COUNTS = Text("fixed token counts", "用量")


class Clue(NamedTuple):
    channel: str
    sign: Text
    """What carries it, as a plural."""
    place: Literal["id", "headers", "body", "counts"]
    pattern: str
    """Searched for in the reply's id, its header names (one a line), its raw body, or its input
    and output tokens. A quote in the model's own text is escaped, so it matches no field."""


CLUES = {
    "unified_limits": Clue(
        "claude_subscription", _HEADERS, "headers", r"anthropic-ratelimit-unified-"
    ),
    "codex_headers": Clue("chatgpt_subscription", _HEADERS, "headers", r"x-codex-"),
    "kiro_credits": Clue("kiro", _FIELDS, "body", r'"credit_usage"\s*:'),
    "kiro_signature": Clue("kiro", _SIGNATURES, "body", r'"signature":\s*"kiro-rs-'),
    "antigravity_id": Clue("antigravity", _IDS, "id", r"req_vrtx_"),
    "antigravity_signature": Clue("antigravity", _SIGNATURES, "body", r'"signature":\s*"R\w{20}'),
    "copilot_usage": Clue("copilot", _FIELDS, "body", r'"copilot_usage"\s*:'),
    "cursor_counts": Clue("cursor", _COUNTS, "counts", r"^100 100$"),
    "bedrock_id": Clue("bedrock", _IDS, "id", r"msg_bdrk_"),
    "bedrock_tool_id": Clue("bedrock", _TOOL_IDS, "body", r'id":\s*"toolu_bdrk_'),
    "vertex_id": Clue("vertex", _IDS, "id", r"msg_vrtx_"),
    "azure_filters": Clue("azure", _FIELDS, "body", r'_filter_results"\s*:'),
    "azure_header": Clue("azure", _HEADERS, "headers", r"apim-request-id"),
    "anthropic_id": Clue("anthropic", _IDS, "id", r"msg_01(?![0-9a-f]+$)[0-9A-Za-z]{22}$"),
    "anthropic_limits": Clue("anthropic", _HEADERS, "headers", r"anthropic-ratelimit-(?!unified)"),
    "anthropic_geo": Clue("anthropic", _FIELDS, "body", r'"inference_geo":\s*"'),
    "hex32_id": Clue("kiro_like", _IDS, "id", r"^msg_[0-9a-f]{32}$"),
    "tooluse_id": Clue("kiro_like", _TOOL_IDS, "body", r'id":\s*"tooluse_'),
    "hex24_id": Clue("windsurf_like", _IDS, "id", r"^msg_[0-9a-f]{24}$"),
}
"""By the names that reports store."""
_SEARCHES = [(name, clue.place, re.compile(clue.pattern).search) for name, clue in CLUES.items()]


def clues_in(reply: Reply, headers: Mapping[str, str], body: bytes) -> tuple[str, ...]:
    places = {
        "id": reply.reply_id[:200],
        "headers": "\n".join(headers),
        "body": body.decode("latin-1"),
        "counts": f"{reply.input_tokens} {reply.output_tokens}",
    }
    return tuple(name for name, place, search in _SEARCHES if search(places[place]))
