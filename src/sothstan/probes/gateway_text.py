"""Telling the model's own answer from what a gateway puts in its place or around it.

A *notice* stands in the answer's place. It is known by its wording, or because one text answers
requests that have nothing in common. A *banner* stands before or after the answer, and is known
because it comes with both an open request and another, or again and again with a link or a brand
or without being billed. What is known grows with each reply, in whatever order they come.

A model's own habits, such as a preamble, are left in: baselines hold them. Text that we did not ask
for may be another customer's, so it is quoted only once two replies agree on it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..identity.baselines.words import is_list, starts_an_item
from ..types import Key, Request, Threshold
from .relevance import whole_prompt

_NOTICE = r"""(?ix) ^\W*(error|warning|notice|错误|警告|提示|通知|公告)\s*[\]】:：]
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
    | 负载已?(饱和|过高) | 敏感(词|内容) | 内容违规"""
LONGEST_NOTICE = Threshold(
    "longest_notice",
    400,
    "The most characters that a reply may have to be taken for a gateway's notice by its wording",
)
_ID = r"(?<![0-9a-z_-])[0-9a-z_-]*[0-9][0-9a-z_-]*"
_WORD = r"[\u3400-\u9fff]{2}|[^\W\d_\u3400-\u9fff]{2,}"
_SEGMENT_END = r"\n\s*|[\]】。！：]\s*|(?<![0-9])[.!:]\s+|\s[|—–-]+\s"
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
UNASKED = "?"
"""Opens a word of `Observation.noted` that is to be hashed until another reply holds it too."""
UNBILLED = Threshold(
    "unbilled_share",
    0.8,
    "A line is not billed if the reply's output count is below this share of its words",
)
TERSE_BYTES = Threshold(
    "terse_bytes", 40, "An answer of at most this many bytes is too short to hide an unbilled line"
)
_REFERENCE = (
    r"(?:#|\b(?:ref\w*|id|trace|until)\b\W{0,3})[\w-]*[0-9][\w-]*|\d[\d/-]{7,9}[ t]\d+:[\d:.]+"
)
_BRAND = r"""(?ix) (?:https?://|www\.)[\w.-]+
    | \b[\w-]+\.(?:com|net|org|io|ai|cn|top|xyz|vip|cc|me|invalid|example)\b
    | \A\W*[\[【](?!answer|note|result|output|your|答案|回答|结果|注)[^\W\d][^\]】]{1,60}[\]】]
    | \b(?:powered|served|provided|sponsored|brought\sto\syou)\sby\b | [™®©] | (?<!\w)@\w{4,}
    | \b(?:relay|telegram|discord|wechat|qq)\b
    | 中转|本站|官网|微信|公众号|加群|续费|充值|由.{1,20}提供
    | \b(?:by|from|via|at|to|using|choosing|visit|try)\s
      (?!claude|anthropic|openai|chatgpt|google|gemini|python|bash|npm|pypi)(?-i:[A-Z][a-z]{2,})\w*"""


def has_a_brand(line: str, prompt: str = "") -> bool:
    """Whether it holds a link, a tag or a name that is not from the prompt."""
    return any(found[0].casefold() not in prompt for found in re.finditer(_BRAND, line[:_EDGE]))


def is_unbilled(line: str, output_tokens: int | None) -> bool:
    """No tokenizer makes one token of two words, or of more than three Chinese characters."""
    words = len(re.findall(r"[\u3400-\u9fff]{1,3}|[^\W\u3400-\u9fff]+", line))
    return output_tokens is not None and output_tokens < UNBILLED * words


def without_references(text: str) -> str:
    """Less the request ids and times that a gateway fills in afresh, but with all other numbers."""
    return " ".join(re.sub(_REFERENCE, " ", text[:_EDGE].casefold()).split())


class Parts(NamedTuple):
    own: str
    foreign: str = ""
    """The notice, if `own` is empty, or else the banners."""


_Form = tuple[str, ...]
"""A text's words, less the ids, times and counts that a gateway fills in afresh."""


class _Sightings(NamedTuple):
    topics: set[str]
    others: set[tuple[str, Key]]
    """The requests with a fixed answer that a text came with, as `topics` are the open ones."""


@lru_cache(maxsize=4096)
def _form(text: str) -> _Form:
    return tuple(re.findall(_WORD, re.sub(_ID, " ", text.casefold())))


def _segments(text: str) -> list[str]:
    """Lines and sentences. Joined, they are the text."""
    near_an_end = (m.end() for m in re.finditer(_SEGMENT_END, text))
    ends = [end for end in near_an_end if end <= _EDGE or end >= len(text) - _EDGE]
    return [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if a < b]


def _outer(segments: list[str]) -> Iterator[str]:
    """The segments that lie outside any numbered list, and so could be a banner."""
    marks = [at for at, segment in enumerate(segments) if starts_an_item(segment)]
    yield from segments[: marks[0] if marks else None]
    if marks:
        ended = (at for at in range(marks[-1], len(segments)) if "\n" in segments[at])
        yield from segments[next(ended, len(segments)) + 1 :]


@lru_cache(maxsize=256)
def _wording_of_a_notice(text: str) -> str | None:
    found = None if is_list(text) else re.search(_NOTICE, text)
    return found[0].casefold() if found else None


def reads_as_a_notice(request: Request, text: str) -> bool:
    wording = len(text) <= LONGEST_NOTICE and _wording_of_a_notice(text)
    return bool(wording and wording not in whole_prompt(request).casefold())


def _agreement_key(request: Request, text: str) -> object:
    """Two notices agree if their words do. Other texts must agree in their numbers too."""
    return _form(text[:_EDGE]) if reads_as_a_notice(request, text) else without_references(text)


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
        """The requests with a fixed answer that a banner must have come with."""
        self._whole: dict[_Form, _Sightings] = {}
        self._parts: dict[_Form, _Sightings] = {}
        self._notices: set[_Form] = set()
        self._banners: set[_Form] = set()
        self._given_away: Counter[_Form] = Counter()
        """The replies in which a line had a brand, or was not billed."""
        self._heard: Counter[object] = Counter()
        self._ids: Counter[str] = Counter()
        """The replies that held each whole text, and each word with a digit in it."""

    @property
    def known(self) -> int:
        """Grows whenever earlier replies may have to be read again."""
        return len(self._notices) + len(self._banners)

    @staticmethod
    def _sighted(seen: dict[_Form, _Sightings], form: _Form, request: Request) -> tuple[int, int]:
        """Counts one more sighting. Gives the open topics and the other requests that had it."""
        topics, others = seen.setdefault(form, _Sightings(set(), set()))
        if request.topic:
            topics.add(request.topic)
        else:
            others.add((request.id.probe, request.id.key))
        return len(topics), len(others)

    def learn(
        self, request: Request, text: str, output_tokens: int | None = None, calls: bool = False
    ) -> None:
        """`calls`: the reply has tool calls, so all of its text may be a banner."""
        text = text.strip()
        edges = " ".join({text[:_EDGE], text[-_EDGE:]}).casefold()
        self._ids.update(set(re.findall(_ID, edges)))
        self._heard[_agreement_key(request, text)] += 1
        if form := _form(text[:_EDGE]):
            topics, others = self._sighted(self._whole, form, request)
            if _is_no_answer(text, len(form), topics, others):
                self._notices.add(form)
        segments = _segments(text)
        lines = dict.fromkeys(_outer(segments)) if len(segments) > 1 or calls else ()
        prompt = whole_prompt(request).casefold() if lines else ""
        for line in lines:
            form = _form(line)
            least = 1 if re.search(r"[\]】]|://|www\.", line) else 2 if self._witnesses else 3
            if len(form) < least or line.strip().casefold() in prompt:
                continue
            topics, others = self._sighted(self._parts, form, request)
            terse = not request.topic and len(text.encode()) - len(line.encode()) <= TERSE_BYTES
            unbilled = terse and is_unbilled(line, output_tokens)
            self._given_away[form] += unbilled or has_a_brand(line, prompt)
            everywhere = topics and others >= self._witnesses
            if topics + others >= SUPPORT and (everywhere or self._given_away[form] >= SUPPORT):
                self._banners.add(form)

    def agreed(self, request: Request, text: str) -> bool:
        """Whether another reply had the same text."""
        return self._heard[_agreement_key(request, text.strip())] > 1

    def quote(self, foreign: str) -> str:
        """A notice or banner, less the ids and numbers that only one reply held."""

        def shown(word: re.Match[str]) -> str:
            return word[0] if self._ids[word[0].casefold()] > 1 else "…"

        return re.sub(_ID, shown, foreign[:_EDGE], flags=re.IGNORECASE)

    def _is_notice(self, request: Request, text: str) -> bool:
        if _form(text[:_EDGE]) in self._notices:
            return True
        return not request.tools and reads_as_a_notice(request, text)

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
                own = "".join(segments[start:end]).strip()
                foreign = " ".join("".join(outside).split())
        if not self._witnesses:
            preamble, _, answer = own.rpartition("\n\n")
            if preamble and is_list(answer) and not starts_an_item(preamble):
                own, foreign = answer, foreign or UNQUOTED
        if own and self._is_notice(request, own):
            return Parts("", own)
        return Parts(own, foreign)
