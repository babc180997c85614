"""Plain text."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from ..text import Lang
from .page import Facts, Page, Table, say


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell + " " * (w - _width(cell)) for cell, w in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def write(page: Page, lang: Lang) -> str:
    lines = [say(page.title, lang), say(page.subject, lang)]
    for section in page.sections:
        if isinstance(section, Facts | Table):
            rows = section.items if isinstance(section, Facts) else [section.header, *section.rows]
            lines += ["", *([say(section.heading, lang)] if section.heading else [])]
            lines += aligned([[say(cell, lang) for cell in row] for row in rows])
    return "\n".join(lines) + "\n"
