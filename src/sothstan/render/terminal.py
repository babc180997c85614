"""Plain text, which a terminal may have wrapped and coloured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..text import Lang, Text, width, wrap
from .page import Facts, Page, Section, Steps, Summary, Table, in_words, say
from .words import AREAS, TONES

_CODES = {"good": "1;32", "warn": "1;33", "bad": "1;31", "ours": "1;34", "none": "1", "faint": "2"}
_ONE_SCREEN = 80, 30
_LEAST_ROOM = 24
"""A last column that would be narrower than this goes under the others."""


class Screen(NamedTuple):
    columns: int | None = None
    colour: bool = False
    verbose: bool = True
    """Whether a page is written whole, where it has a form for one screen."""

    def paint(self, text: str, tone: str | None) -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.colour and tone and text else text

    def lines(self, text: str, tone: str | None = None, indent: int = 0) -> list[str]:
        room = self.columns and self.columns - indent
        return [" " * indent + self.paint(line, tone) for line in wrap(text, room)]


_PLAIN = Screen()


def aligned(
    rows: Sequence[Sequence[str]],
    screen: Screen = _PLAIN,
    tones: Sequence[Sequence[str | None]] = (),
    gap: int = 2,
    under: Sequence[str] = (),
) -> list[str]:
    """Columns side by side, with the last one wrapped. `tones` colour the others' cells, and
    each row may have a remark `under` it."""
    widths = [max(map(width, column)) + gap for column in zip(*rows, strict=True)][:-1]
    indent, room = sum(widths), screen.columns or float("inf")
    stacked = indent + min(_LEAST_ROOM, max((width(r[-1]) for r in rows), default=0)) > room
    lines = []
    for at, (*cells, last) in enumerate(rows):
        colours = tones[at] if tones else [None] * len(cells)
        start = "".join(
            screen.paint(cell, tone) + " " * (columns - width(cell))
            for cell, tone, columns in zip(cells, colours, widths, strict=True)
        )
        if stacked:
            lines += [start] if indent - gap <= room else screen.lines("  ".join(cells))
            lines += screen.lines(last, indent=2)
        else:
            first, *others = screen.lines(last, indent=indent)
            lines += [start + first[indent:], *others]
        if under and under[at]:
            lines += screen.lines(under[at], indent=widths[0])
    return [line.rstrip() for line in lines]


def _body(section: Section, lang: Lang, screen: Screen) -> list[str]:
    if isinstance(section, Summary):
        cells = [(AREAS[each.area], each.state, each.text) for each in section.lines]
        tones = [(None, each.tone) for each in section.lines]
        return aligned([[say(cell, lang) for cell in row] for row in cells], screen, tones)
    if isinstance(section, Steps):
        return aligned([["-", say(item, lang)] for item in section.items], screen, gap=1)
    if isinstance(section, Facts):
        rows = [[say(cell, lang) for cell in item] for item in section.items]
        return aligned(rows, screen, [["faint"]] * len(rows))
    if isinstance(section, Table):
        rows = [[say(cell, lang) for cell in row] for row in (section.header, *section.rows)]
        caption = screen.lines(say(section.caption, lang)) if section.caption else []
        under = ["", *(say(in_words(each), lang) for each in section.statuses)]
        return [*caption, *aligned(rows, screen, under=under if section.statuses else ())]
    return []


def _whole(page: Page, lang: Lang, screen: Screen) -> str:
    lines = screen.lines(page.full_title(lang), TONES[page.label])
    lines += [line for caveat in page.caveats for line in screen.lines(say(caveat, lang))]
    lines += screen.lines(say(page.subject, lang), "faint")
    for section in (*page.sections, *page.closing):
        if body := _body(section, lang, screen):
            heading = screen.lines(say(section.heading, lang), "none") if section.heading else []
            lines += ["", *heading, *body]
    return "\n".join(lines) + "\n"


def _without(page: Page, gone: Sequence[Text]) -> Page:
    def kept(section: Section) -> Section:
        if isinstance(section, Summary):
            lines = (
                line._replace(sentences=[each for each in line.sentences if each not in gone])
                for line in section.lines
            )
            return replace(section, lines=[e for e in lines if e.sentences or not e.only_clues])
        if isinstance(section, Steps):
            return replace(section, items=[each for each in section.items if each not in gone])
        if isinstance(section, Facts):
            return replace(section, items=[each for each in section.items if each[1] not in gone])
        return section

    caveats = [each for each in page.caveats if each not in gone]
    return replace(page, caveats=caveats, sections=list(map(kept, page.sections)))


def write(page: Page, lang: Lang, screen: Screen = _PLAIN) -> str:
    if screen.verbose or page.brief is None:
        return _whole(page, lang, screen)
    (columns, rows), (brief, expendable) = _ONE_SCREEN, page.brief()

    def fits(gone: Sequence[Text]) -> bool:
        return _whole(_without(brief, gone), lang, Screen(columns)).count("\n") <= rows

    # The most missed are put back first, each if there is room for it.
    gone = list(expendable)
    for sentence in expendable:
        if fits(rest := [each for each in gone if each != sentence]):
            gone = rest
    return _whole(_without(brief, gone), lang, screen)
