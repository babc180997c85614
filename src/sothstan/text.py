"""Messages in both languages, making foreign text safe to show, and fitting it to a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

Lang = Literal["en", "zh"]

# Controls, odd spaces and line separators; invisible marks such as bidi overrides; surrogates.
_STAND_INS = {"Cc": " ", "Zs": " ", "Zl": " ", "Zp": " ", "Cf": "", "Cs": "?"}


class Text(NamedTuple):
    """One message. Both languages are written where it arises, so neither can fall behind."""

    en: str
    zh: str

    def to(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en


def join(parts: Iterable[Text], en: str = " ", zh: str = "") -> Text:
    """Join messages, with a separator for each language."""
    items = list(parts)
    return Text(en.join(part.en for part in items), zh.join(part.zh for part in items))


def printable(text: str, limit: int | None = None) -> str:
    """One line with nothing that a terminal would act on. Redact before calling with a limit."""
    if limit is not None and len(text) > limit:
        text = text[: limit - 3] + "..."
    if text.isprintable():
        return text
    return text.translate({ord(c): _STAND_INS.get(unicodedata.category(c), c) for c in set(text)})


def first_few(names: Iterable[str], most: int = 8) -> str:
    """Each once, and how many more there are."""
    each = list(dict.fromkeys(names))
    shown = ", ".join(printable(name, 80) for name in each[:most])
    return shown + (f" (+{len(each) - most})" if each[most:] else "")


def comma_list(typed: str) -> list[str]:
    return [name.strip() for name in typed.replace("，", ",").split(",") if name.strip()]


_WIDE = "\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60"
_OPENS, _CLOSES = "（“‘「《", "，。、；：！？）”’」》"
# A line may break at a space or beside a wide character, but punctuation stays with its word.
_PIECE = re.compile(rf" *[{_OPENS}]*(?:[{_WIDE}]|[^ {_WIDE}]+)[{_CLOSES}]*")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def wrap(text: str, columns: int | None) -> list[str]:
    """A word is cut only if it is longer than a line. With no `columns`, there is one line."""
    if columns is None:
        return [text]
    if width(text) <= columns:
        return [text.rstrip(" ")]
    lines, used = [""], 0
    for whole in _PIECE.findall(text):
        for piece in [whole] if width(whole.lstrip()) <= columns else whole:
            if used + width(piece) > columns:
                lines += [""] * bool(used)
                piece, used = piece.lstrip(), 0
            lines[-1] += piece
            used += width(piece)
    return lines
