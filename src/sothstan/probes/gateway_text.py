"""Telling the model's own answer from what a gateway puts in its place or around it.

A *notice* stands in the answer's place. It is known by its wording, or because one text answers
requests that have nothing in common. A *banner* stands before or after the answer, and is known
because it comes with both an open request and another. No model does either. So what is known
grows with each reply, and does not depend on the order in which they came.

A model's own habits, such as a preamble, are left in: baselines hold them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..identity.baselines.words import is_list, starts_an_item
from ..types import Key, Request, Threshold

_NOTICE = re.compile(
    r"""^\W*(error|warning|notice|错误|警告|提示|通知|公告)\s*[\]】:：]
    | \bupstream\b | (try|retry)\w*\s(\w+\s)?(later|again|in\s\d)
    | \brate.?limit | too\smany\srequests
    | no\slonger\s(supported|available) | please\s(update|upgrade|recharge|top.up|contact|retry)
    | (server|service|system|model|channel)s?\s(is\s|are\s)?(currently\s|temporarily\s)?
      (busy|overloaded|unavailable|error)
    | (insufficient|exceeded|out\sof)\s(\w+\s)?(quota|balance|credits?) | quota\s(is\s)?exceeded
    | \bapi.?key\b | request.?id\b | under\smaintenance
    | (request|gateway)\s(timed.?out|failed|blocked)
    | 上游 | 稍[后候](再|重)?试 | 请重试 | (余额|额度|积分)(不足|已用)
    | (系统|服务器?|渠道)(繁忙|维护|异常|不可用)
    | 请(升级|更新|充值|联系) | 请求(过于频繁|失败|超时)
    | 负载已?(饱和|过高) | 敏感(词|内容) | 内容违规""",
    re.IGNORECASE | re.VERBOSE,
)
LONGEST_NOTICE = Threshold(
    "longest_notice",
    400,
    "The most characters that a reply may have to be taken for a gateway's notice by its wording",
)
_ID = re.compile(r"[0-9a-z_-]*[0-9][0-9a-z_-]*")
_WORD = re.compile(r"[\u3400-\u9fff]{2}|[^\W\d_\u3400-\u9fff]{2,}")
_SEGMENT_END = re.compile(r"\n\s*|[\]】。！：]\s*|(?<![0-9])[.!:]\s+|\s[|—–-]+\s")
_EDGE = 1000
"""Banners are looked for in so many characters at each end of a reply."""
SUPPORT = Threshold(
    "banner_support",
    3,
    "A line is set apart as a gateway's once it has come with this many different requests",
)
CLEARLY_FAMILIAR = Threshold(
    "preamble_gain",
    3,
    "A preamble is set apart if that makes this many more of a reply's items known to a baseline",
)
UNQUOTED = "..."
"""Stands for text before an answer, which may be thinking that repeats a private prompt."""


class Parts(NamedTuple):
    own: str
    foreign: str = ""
    """The notice, if `own` is empty, or else the banners."""


class _Sightings(NamedTuple):
    topics: set[str]
    others: set[tuple[str, Key]]
    """The requests with a fixed answer that a text came with, as `topics` are the open ones."""


@lru_cache(maxsize=4096)
def _form(text: str) -> tuple[str, ...]:
    """A text's words, less the ids, times and counts that a gateway fills in afresh."""
    return tuple(_WORD.findall(_ID.sub(" ", text.casefold())))


def _segments(text: str) -> list[str]:
    """Lines and sentences. Joined, they are the text."""
    near_an_end = (m.end() for m in _SEGMENT_END.finditer(text))
    ends = [end for end in near_an_end if end <= _EDGE or end >= len(text) - _EDGE]
    return [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if a < b]


def _outer(segments: list[str]) -> Iterator[str]:
    """The segments that lie outside any numbered list, and so could be a banner."""
    marks = [at for at, segment in enumerate(segments) if starts_an_item(segment)]
    yield from segments[: marks[0] if marks else None]
    if marks:
        ended = (at for at in range(marks[-1], len(segments)) if "\n" in segments[at])
        yield from segments[next(ended, len(segments)) + 1 :]


def _prompt(request: Request) -> str:
    return " ".join(turn for turn in (request.system, *request.turns) if isinstance(turn, str))


def _is_no_answer(text: str, words: int, topics: int, others: int) -> bool:
    """Whether one text came for too many open topics, and other requests, to be an answer.
    A steady model can give two questions one list, or one short answer."""
    if topics and others:
        return topics >= (1 if words > 2 else 2 if words == 2 else SUPPORT)
    if words < 2 or starts_an_item(text):
        return False
    return topics >= (2 if words > 3 and not is_list(text) else SUPPORT + 1)


class GatewayText:
    """What one run's replies have shown of their gateway's own text."""

    def __init__(self, only_open_requests: bool = False) -> None:
        """With `only_open_requests`, a banner cannot be told from a model's own preamble, so both
        are set apart. That is fair only between replies that are all read in this way."""
        self._witnesses = 0 if only_open_requests else 1
        self._whole: dict[tuple[str, ...], _Sightings] = {}
        self._parts: dict[tuple[str, ...], _Sightings] = {}
        self._notices: set[tuple[str, ...]] = set()
        self._banners: set[tuple[str, ...]] = set()

    @property
    def known(self) -> int:
        """Grows whenever earlier replies may have to be read again."""
        return len(self._notices) + len(self._banners)

    @staticmethod
    def _sighted(
        seen: dict[tuple[str, ...], _Sightings], form: tuple[str, ...], request: Request
    ) -> tuple[int, int]:
        topics, others = seen.setdefault(form, _Sightings(set(), set()))
        if request.topic:
            topics.add(request.topic)
        else:
            others.add((request.id.probe, request.id.key))
        return len(topics), len(others)

    def learn(self, request: Request, text: str) -> None:
        text = text.strip()
        if form := _form(text[:_EDGE]):
            topics, others = self._sighted(self._whole, form, request)
            if _is_no_answer(text, len(form), topics, others):
                self._notices.add(form)
        segments, prompt = _segments(text), _prompt(request).casefold()
        for segment in _outer(segments) if len(segments) > 1 else ():
            form = _form(segment)
            least = 1 if re.search(r"[\]】]|://|www\.", segment) else 2 if self._witnesses else 3
            if len(form) >= least and segment.strip().casefold() not in prompt:
                topics, others = self._sighted(self._parts, form, request)
                if topics and others >= self._witnesses and topics + others >= SUPPORT:
                    self._banners.add(form)

    def _is_notice(self, request: Request, text: str) -> bool:
        if _form(text[:_EDGE]) in self._notices:
            return True
        if request.tools or len(text) > LONGEST_NOTICE or is_list(text):
            return False
        worded = _NOTICE.search(text)
        return worded is not None and worded[0].casefold() not in _prompt(request).casefold()

    def _own_span(self, segments: list[str]) -> tuple[int, int]:
        """Rules and other wordless lines between a banner and the answer go with the banner."""
        forms = [_form(segment) for segment in segments]
        own = [
            at
            for at, form in enumerate(forms)
            if form not in self._banners and (form or re.search(r"\w", segments[at]))
        ]
        return (own[0], own[-1] + 1) if own else (0, 0)

    def split(self, request: Request, text: str) -> Parts:
        """Part a reply into the model's text and the gateway's, without outer white space."""
        own = text = text.strip()
        foreign = ""
        if self._banners and _form(text[:_EDGE]) not in self._notices:
            segments = _segments(text)
            start, end = self._own_span(segments)
            outside = [*segments[:start], *segments[end:]]
            if any(_form(segment) in self._banners for segment in outside):
                own, foreign = (
                    "".join(segments[start:end]).strip(),
                    " ".join("".join(outside).split()),
                )
        if not self._witnesses:
            preamble, _, answer = own.rpartition("\n\n")
            if preamble and is_list(answer) and not starts_an_item(preamble):
                own, foreign = answer, foreign or UNQUOTED
        if own and self._is_notice(request, own):
            return Parts("", own)
        return Parts(own, foreign)
