"""Markdown."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence

from ..text import Lang
from .page import Facts, Page, Table, Words, say

# Markup, and the starts of what GitHub links or typesets unasked. An underscore inside a word
# is no markup.
_ACTIVE = re.compile(r"[\\`*\[\]|#~$@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")


def write(page: Page, lang: Lang) -> str:
    def text(words: Words) -> str:
        return html.escape(_ACTIVE.sub(r"\\\g<0>", say(words, lang)), quote=False)

    def row(cells: Sequence[Words]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    parts = [f"# {text(page.title)}", text(page.subject)]
    for section in (*page.sections, *page.details):
        if isinstance(section, Facts | Table) and section.heading:
            parts.append(f"## {text(section.heading)}")
        if isinstance(section, Facts):
            parts.append(
                "\n".join(f"- **{text(name)}** {text(value)}" for name, value in section.items)
            )
        elif isinstance(section, Table):
            rule = "|" + "---|" * len(section.header)
            parts += [
                text(section.caption),
                "\n".join([row(section.header), rule, *map(row, section.rows)]),
            ]
    return "\n\n".join(filter(None, parts)) + "\n"
