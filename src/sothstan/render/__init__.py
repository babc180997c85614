"""Results for people. A view builds a `Page`, and a writer turns any page into one format."""

from __future__ import annotations

from ..text import Lang
from . import html, markdown, terminal
from .page import Page

WRITERS = {
    ".txt": terminal.write,
    ".md": markdown.write,
    ".html": html.write,
    ".htm": html.write,
}


def render(page: Page, extension: str, lang: Lang) -> str:
    return WRITERS[extension](page, lang)
