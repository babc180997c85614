"""Markdown."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence

from ..text import Lang, Text
from .page import Facts, Letter, Page, Section, Steps, Summary, Table, Words, in_words, say
from .words import AREAS

# Markup, and the starts of what GitHub links or typesets unasked. An underscore inside a word
# is no markup.
_ACTIVE = re.compile(r"[\\`*\[\]|#~$@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")


def _text(words: Words, lang: Lang) -> str:
    return html.escape(_ACTIVE.sub(r"\\\g<0>", say(words, lang)), quote=False)


def _body(section: Section, lang: Lang) -> str:
    def text(words: Words) -> str:
        return _text(words, lang)

    def row(cells: Sequence[Words]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    lines: list[str] = []
    if isinstance(section, Summary):
        for each in section.lines:
            lines.append(f"- **{text(AREAS[each.area])} · {text(each.state)}** {text(each.text)}")
    elif isinstance(section, Facts):
        lines = [f"- **{text(name)}** {text(value)}" for name, value in section.items]
    elif isinstance(section, Steps):
        lines = [f"- {text(item)}" for item in section.items]
    elif isinstance(section, Letter):
        lines = ["\n>\n".join(f"> {text(each)}" for each in section.paragraphs)]
    elif isinstance(section, Table):
        lines = [text(section.caption), ""] if section.caption else []
        header, rows = section.header, section.rows
        if section.statuses:
            header = [*header, Text("Lines", "各项")]
            rows = [[*r, in_words(own)] for r, own in zip(rows, section.statuses, strict=True)]
        lines += [row(header), "|" + "---|" * len(header), *map(row, rows)]
    return "\n".join(lines)


def write(page: Page, lang: Lang) -> str:
    parts = [f"# {_text(page.full_title(lang), lang)}"]
    parts += [_text(each, lang) for each in (*page.caveats, page.subject)]
    for section in (*page.sections, *page.details, *page.closing):
        if body := _body(section, lang):
            parts += [section.heading and f"## {_text(section.heading, lang)}", body]
    return "\n\n".join(filter(None, parts)) + "\n"
