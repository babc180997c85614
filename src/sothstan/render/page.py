"""A page's content, apart from any format. Writers escape every string in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text import Lang, Text, join, printable
from ..types import Area
from ..verdict.lines import Status
from .words import AREAS, STATUSES, TONES

Words = Text | str
Fact = tuple[Words, Words | None]


def say(words: Words, lang: Lang) -> str:
    return printable(words.to(lang) if isinstance(words, Text) else words)


@dataclass(frozen=True)
class Facts:
    """Labelled sentences."""

    items: Sequence[tuple[Words, Words]]
    heading: Words = ""

    @classmethod
    def of(cls, facts: Iterable[Fact]) -> Facts:
        """Without those that have nothing to say."""
        return cls([(name, text) for name, text in facts if text and any(text)])


class Line(NamedTuple):
    area: Area
    status: Status
    sentences: Sequence[Text]

    @property
    def text(self) -> Text:
        return join(self.sentences)

    @property
    def only_clues(self) -> bool:
        return self.area is Area.CHANNEL and self.status is Status.UNSETTLED

    @property
    def state(self) -> Text:
        return Text("clues only", "仅供参考") if self.only_clues else STATUSES[self.status]

    @property
    def tone(self) -> str:
        return "none" if self.only_clues else TONES[self.status]


@dataclass(frozen=True)
class Summary:
    lines: Sequence[Line]
    heading: Words = ""


@dataclass(frozen=True)
class Steps:
    items: Sequence[Words]
    heading: Words = ""


@dataclass(frozen=True)
class Letter:
    """Paragraphs for the reader to copy."""

    paragraphs: Sequence[Words]
    heading: Words = ""


@dataclass(frozen=True)
class Table:
    header: Sequence[Words]
    rows: Sequence[Sequence[Words]]
    heading: Words = ""
    caption: Words = ""
    folded: bool = False
    """Whether HTML keeps it closed until it is asked for."""
    statuses: Sequence[Sequence[Line]] = ()
    """For each row, if given, the lines of a result. They are shown under it."""


def in_words(lines: Sequence[Line]) -> Text:
    """Each line's status, in as few words as say it."""
    parts = []
    for status in (Status.FAILED, Status.UNSETTLED, Status.NOT_CHECKED):
        en, zh = join((AREAS[each.area] for each in lines if each.status is status), ", ", "、")
        name = STATUSES[status]
        parts += [Text(f"{name.en}: {en}", f"{name.zh}：{zh}")] if en else []
    if any(each.status is Status.PASSED for each in lines):
        passed = Text("the other lines passed", "其余各项通过")
        parts.append(passed if parts else Text("every line passed", "各项全部通过"))
    return join(parts, "; ", "；")


@dataclass(frozen=True)
class Figure:
    """Shown only in HTML. Whatever text `svg` holds is escaped already."""

    svg: Words
    heading: Words
    caption: Words
    legend: Sequence[tuple[str, Words]] = ()
    """Each series' style, and its name."""


Section = Facts | Summary | Steps | Letter | Table | Figure


@dataclass(frozen=True)
class Page:
    label: str
    """A verdict's label or the like. It sets the colour."""
    title: Words
    subject: Words
    sections: Sequence[Section]
    details: Sequence[Section] = ()
    """Left out on a terminal."""
    closing: Sequence[Section] = ()
    """After the details, on a terminal too."""
    badge: Words = ""
    """The label as it stands before the title."""
    caveats: Sequence[Words] = ()
    """What must be read with the title."""
    brief: Callable[[], Brief] | None = None
    """Makes the form for one screen of a terminal, if there is one."""

    def full_title(self, lang: Lang) -> str:
        parts = [say(part, lang) for part in (self.badge, self.title) if part]
        return Text(": ", "：").to(lang).join(parts)


class Brief(NamedTuple):
    page: Page
    expendable: Sequence[Text]
    """Its sentences that may go to make it fit, the most missed first."""


CANNOT_SHOW = Facts(
    [
        (
            Text("Other times", "其他时间"),
            Text(
                "It covers these requests only. A relay can serve other models at other hours, "
                "to other buyers, or for requests that do not look like a test.",
                "结论只针对这些请求。中转可以在别的时段、对别的用户、或对不像测试的请求提供别的模型。",
            ),
        ),
        (
            Text("Intent", "意图"),
            Text(
                "It describes behaviour. The cause may lie with the seller, "
                "its supplier or the vendor.",
                "结论只描述行为。原因可能在卖家、上游供应商或厂商。",
            ),
        ),
        (
            Text("Origin", "来源"),
            Text(
                "It is only as good as what it was compared with. Its hash chain is unsigned, and "
                "proves integrity only against a head published elsewhere.",
                "结论的可信度取决于用来对照的数据。"
                "哈希链没有签名，只有对照在别处公布的链头才能证明未被改动。",
            ),
        ),
    ],
    Text("What this cannot show", "它不能说明什么"),
)
