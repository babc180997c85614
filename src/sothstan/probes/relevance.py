"""Whether a reply has anything to do with its request. One that has not may be a stranger's."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..types import Request, Threshold, ToolUse

RELATED = Threshold(
    "related_words", 0.25, "Share of content words in common that relates a reply to its prompt"
)
_READ = 4000
"""The characters of a reply, and of the end of a prompt, that are compared."""
_STEM = r"(?=([\u3400-\u9fff]{2}))|\b([^\W\d_\u3400-\u9fff]{4})"
_COMMON = frozenset(
    "abou afte agai also answ been befo both brie coul does done each else ever from give have "
    "here into just like make more most much must need next noth only orde othe over plea repl "
    "same sent shor shou some such sure than that thei them then ther thes they this thos turn "
    "very want were what when wher whic whil will with woul writ your "
    "一个 可以 这个 什么 没有 不要 不是 已经 需要 使用 或者 以及 其他 直接 我们 你的 下面".split()
)
_ITEM_END = r"[\n,;，；、|]"
_NUMBERED = r"(?m)^\W{0,3}[0-9][.)、]"
_WORD = r"[\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+"


def word_count(text: str) -> int:
    """Two Chinese characters count as a word."""
    return len(re.findall(_WORD, text[:_READ]))


def _stems(text: str) -> set[str]:
    return {pair or start for pair, start in re.findall(_STEM, text.casefold())} - _COMMON


def last_message(request: Request) -> str:
    """The user's last words, with the results of any tools that were used since."""
    said = ""
    for turn in reversed(request.turns):
        if not isinstance(turn, ToolUse):
            return f"{turn}\n{said}".strip()
        said = f"{turn.result}\n{said}"
    return said


def whole_prompt(request: Request) -> str:
    turns = (each.result if isinstance(each, ToolUse) else each for each in request.turns)
    return "\n".join(filter(None, [request.system, request.cached_system, *turns]))


class Overlap(NamedTuple):
    """Counts of content words, by their first four letters or by pairs of Chinese characters."""

    shared: int
    in_reply: int
    in_prompt: int

    @property
    def related(self) -> bool:
        return self.shared >= max(1, RELATED * min(self.in_reply, self.in_prompt))


def overlap(request: Request, text: str) -> Overlap:
    ours, theirs = _stems(last_message(request)[-_READ:]), _stems(text[:_READ])
    return Overlap(len(ours & theirs), len(theirs), len(ours))


def is_itemised(text: str) -> bool:
    """Whether it is a row of short items or a numbered list, as answers to open questions are."""
    text = text[:_READ]
    items = [each for each in re.split(_ITEM_END, text) if each.strip()]
    short = len(items) >= 5 and word_count(re.sub(_NUMBERED, "", text)) <= 2 * len(items)
    return short or len(re.findall(_NUMBERED, text)) >= 6
