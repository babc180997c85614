"""Checking keys and headers, and keeping them out of everything that is shown or stored."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from ..errors import UsageError
from ..text import printable

REDACTED = "[redacted]"
_PIECE = 12
"""A server may echo only part of a key, so any run of this many of its characters is hidden."""
_SHORTEST = 4
_SHORTEST_IN_ANSWERS = 8
"""Local servers take keys such as "none", which a model may also say."""
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SAFE_TO_SHOW = re.compile(
    r"([A-Z]{1,14}[0-9]{0,4}|[0-9]{1,4})(_([A-Z]{1,14}[0-9]{0,4}|[0-9]{1,4}))*"
)
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_RUNS = re.compile(rb"(\x00+)|\x01+")


def clean_key(key: str | None) -> str | None:
    """Drop the white space that copying adds. urllib would quote a bad key in its own error."""
    key = (key or "").strip()
    if key and not re.fullmatch(r"[!-~]+", key):
        raise UsageError(
            "The key holds a space, a line break or a non-ASCII character. Copy it again.",
            "密钥中含有空格、换行或非 ASCII 字符。请重新复制。",
        )
    return key or None


def key_from_environment(name: str) -> str | None:
    """A name that might be the key itself is never repeated."""
    if _VARIABLE.fullmatch(name) and os.environ.get(name, "").strip():
        return clean_key(os.environ[name])
    if _SAFE_TO_SHOW.fullmatch(name):
        raise UsageError(
            f"The environment variable {name} is unset or empty. Set it to the key.",
            f"环境变量 {name} 未设置或为空。请把密钥放进去。",
        )
    raise UsageError(
        "The key's environment variable is not set. Give the variable's name, such as "
        "RELAY_KEY, not the key itself.",
        "存放密钥的环境变量未设置。请填变量名（如 RELAY_KEY），不要填密钥本身。",
    )


def clean_headers(headers: Mapping[str, str]) -> dict[str, str]:
    cleaned = {name.strip(): value.strip() for name, value in headers.items()}
    for name, value in cleaned.items():
        if not (_HEADER_NAME.fullmatch(name) and re.fullmatch(r"[ -~]+", value)):
            raise UsageError(
                "A header must be NAME:VALUE, in ASCII and on one line.",
                "请求头必须写成 NAME:VALUE，只含 ASCII 字符且不换行。",
            )
    return cleaned


class Redactor:
    def __init__(self, secrets: Iterable[str | None]) -> None:
        whole = {s.split()[-1] if s.lower().startswith("bearer ") else s for s in secrets if s}
        self._in_messages = self._pieces(s for s in whole if len(s) >= _SHORTEST)
        self._in_answers = self._pieces(s for s in whole if len(s) >= _SHORTEST_IN_ANSWERS)

    @staticmethod
    def _pieces(secrets: Iterable[str]) -> list[str]:
        forms = {
            form.lower()
            for secret in secrets
            for form in (secret, quote(secret, safe=""), base64.b64encode(secret.encode()).decode())
        }
        return sorted(
            {
                form[at : at + _PIECE]
                for form in forms
                for at in range(max(1, len(form) - _PIECE + 1))
            }
        )

    @staticmethod
    def _hide(text: str, pieces: list[str]) -> str:
        # ASCII-only lowering keeps every index in step with the text.
        lowered = text.encode("ascii", "replace").lower().decode()
        hidden = bytearray(len(text))
        for piece in pieces:
            at = lowered.find(piece)
            while at >= 0:
                hidden[at : at + len(piece)] = b"\1" * len(piece)
                at = lowered.find(piece, at + len(piece))
        kept = [
            text[run.start() : run.end()] if run[1] else REDACTED for run in _RUNS.finditer(hidden)
        ]
        return "".join(kept)

    def message(self, text: str) -> str:
        """Made printable first, since dropping invisible marks could join a key up again."""
        return self._hide(printable(text), self._in_messages)

    def answer(self, text: str) -> str:
        return self._hide(text, self._in_answers)
