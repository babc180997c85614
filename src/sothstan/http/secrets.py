"""Checking keys and headers, and where they may go."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

from ..errors import UsageError
from ..text import printable
from ..wire.urls import Endpoint
from .redaction import PIECE

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SAFE_TO_SHOW = re.compile(
    r"([A-Z]{1,14}[0-9]{0,4}|[0-9]{1,4})(_([A-Z]{1,14}[0-9]{0,4}|[0-9]{1,4}))*"
)
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# The forms that vendors and gateways issue, for a key that we were not told of.
_KEY_SHAPE = re.compile(
    r"(?<![A-Za-z0-9])"
    r"((sk[-_][\w-]{0,40}?|(gsk|cr|hf)_|(xai|nvapi|pplx)-)[A-Za-z0-9]{20}|AIza[\w-]{35})",
    re.ASCII,
)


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


def check_route(endpoint: Endpoint, secret: bool, allow_http: bool) -> None:
    if endpoint.exposed and secret and not allow_http:
        raise UsageError(
            "With http://, anyone on the way could read the key. Use https://, or add "
            "--allow-http if the endpoint has no other address.",
            "http:// 会明文传输密钥，沿途任何人都能看到。请改用 https://；"
            "如果接口只有 http 地址，请加上 --allow-http。",
        )


def _random_pieces(text: str) -> Iterator[str]:
    """Stretches of letters and digits that no word or name would hold by chance."""
    for run in re.findall(rf"[A-Za-z0-9]{{{PIECE},}}", text):
        for at in range(len(run) - PIECE + 1):
            piece = run[at : at + PIECE]
            if not piece.isalpha() or len(re.findall("[a-z][A-Z]", piece)) > 2:
                yield piece.lower()


class KeyFinder:
    """Finds a key that was pasted where it would be shown, stored or sent to another host."""

    def __init__(self, keys: Iterable[str | None], headers: Iterable[str] = ()) -> None:
        given = {key.strip() for key in keys if key}
        # Local servers take any key, and people choose words such as "lm-studio".
        self._whole = {
            key.lower() for key in given if len(key) >= (8 if re.search("[0-9]", key) else PIECE)
        }
        self._lengths = {len(key) for key in self._whole}
        self._pieces = {piece for secret in (*given, *headers) for piece in _random_pieces(secret)}

    def finds(self, text: str) -> bool:
        text = printable(unquote(text))
        lowered = text.lower()
        return bool(_KEY_SHAPE.search(text)) or any(
            lowered[at : at + length] in among
            for length, among in ((PIECE, self._pieces), *((n, self._whole) for n in self._lengths))
            for at in range(len(text) - length + 1)
        )

    def refuse(self, where: str, *texts: str | None) -> None:
        """`where` names the flag or column that the texts came from."""
        if any(self.finds(text) for text in texts if text):
            raise UsageError(
                f"{where} seems to hold a key, which would end up in reports. Remove it, and keep "
                "the key in an environment variable.",
                f"{where} 里似乎有密钥，它会被写进报告。请去掉，并把密钥放在环境变量里。",
            )
