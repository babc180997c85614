"""Turning a reply into words. Baselines and checks must use the very same rule."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from ...types import Answer, Reply, text_id

_LIST_MARK = re.compile(r"^[ \t>#*_-]*\(?[0-9]{1,2}(?:\.(?![0-9])|[)、])[ \t]*(?=\S)", re.MULTILINE)
# A run of Chinese has no spaces, so a sentence counts by its first four characters.
_WORD = re.compile(r"([\u3400-\u9fff]{1,4})[\u3400-\u9fff]*|([^\W_\u3400-\u9fff]{1,24})")
_BETWEEN_ITEMS = re.compile(r"[\n,;、。|]| [2-9]\. ")
_READ = 2000
_LIST_ITEMS = 6
HASHED = "#"
QUESTION_CAP = 60
CHOICES_KEPT = 8
"""Few enough to fit in the questions' cap, unless a model is wordy (see `caps.py`)."""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_READ]).casefold()


def words(text: str, most: int) -> Answer:
    """The first words, case folded, with no list marks, Markdown or punctuation."""
    found = _WORD.findall(_LIST_MARK.sub("", folded(text)))
    return tuple(han or other for han, other in found[:most])


@lru_cache(maxsize=2**14)
def _choice(item: str) -> str:
    """Two words at most: "new_york", or of "Name a color: blue" the label's and the answer's."""
    label, _, answer = item.partition(":")
    return "_".join((words(label, 1) + words(answer, 2))[:2] if answer.strip() else words(item, 2))


def choices(reply: Reply) -> Answer:
    """The answers to a question. A refusal or an off-format reply is just other words."""
    items = _BETWEEN_ITEMS.split(_LIST_MARK.sub("", folded(reply.text)))
    found = tuple(filter(None, map(_choice, items)))
    return found[:CHOICES_KEPT] if len(found) > 1 else words(reply.text, CHOICES_KEPT)


def starts_an_item(text: str) -> bool:
    return bool(_LIST_MARK.match(folded(text).rstrip("\n") + "x"))


def is_list(text: str) -> bool:
    """Whether it has as many items as an answer to a question, and a sentence seldom has."""
    return sum(bool(item.strip()) for item in _BETWEEN_ITEMS.split(folded(text))) >= _LIST_ITEMS


def hashed(text: str) -> str:
    """What is kept in place of text that may be another customer's."""
    return HASHED + text_id(text)[:6]
