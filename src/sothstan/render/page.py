"""A page's content, apart from any format. Writers escape every string in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..text import Lang, Text, printable

Words = Text | str
VERDICTS = {
    "AUTHENTIC": Text("AUTHENTIC", "AUTHENTIC 一致"),
    "SUSPICIOUS": Text("SUSPICIOUS", "SUSPICIOUS 可疑"),
    "MISMATCH": Text("MISMATCH", "MISMATCH 不符"),
    "INCONCLUSIVE": Text("INCONCLUSIVE", "INCONCLUSIVE 无法判定"),
    "ERROR": Text("Could not test", "无法测试"),
}
"""Each label as people read it."""


def say(words: Words, lang: Lang) -> str:
    return printable(words.to(lang) if isinstance(words, Text) else words)


@dataclass(frozen=True)
class Facts:
    """Labelled sentences."""

    items: Sequence[tuple[Words, Words]]
    heading: Words = ""


@dataclass(frozen=True)
class Table:
    header: Sequence[Words]
    rows: Sequence[Sequence[Words]]
    heading: Words = ""
    caption: Words = ""


@dataclass(frozen=True)
class Figure:
    """Shown only in HTML. `svg` holds nothing but numbers and our own words."""

    svg: str
    heading: Words
    caption: Words
    legend: Sequence[tuple[str, Words]] = ()
    """Each series' style, and its name."""


@dataclass(frozen=True)
class Page:
    label: str
    """A verdict's label or the like. It sets the colour."""
    title: Words
    subject: Words
    sections: Sequence[Facts | Table | Figure]
    details: Sequence[Facts | Table | Figure] = ()
    """Left out on a terminal."""
