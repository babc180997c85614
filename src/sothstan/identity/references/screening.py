"""Why a reply is no list. Such a reply is never evidence, for or against.

Of the recorded lists, these tests set aside fewer than 1 in 100.
"""

from __future__ import annotations

import enum
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from ...text import Text
from ...types import Threshold
from ..standing import Path
from .features import HIGHEST, SHORTEST
from .parsing import Numbers, read_numbers, shows_code
from .references import References

LONGEST = 333

FEWEST_NUMBERS = Threshold("list_fewest_numbers", 10, "Numbers under which a reply is a refusal")
OUT_OF_RANGE = Threshold(
    "list_out_of_range", 0.25, "Share of numbers out of range above which a reply is set aside"
)
MISREAD = Threshold(
    "list_misread",
    0.9,
    "Share of numbers from about the list's length up that shows a misread range",
)
LOOPING = Threshold(
    "list_looping",
    0.5,
    "Share of repeated passages from which the rest of a list is cut off as a loop",
)
DISTINCT = Threshold(
    "list_distinct", 0.6, "Share of distinct passages under which a list is set aside as a cycle"
)
ONE_STEP = Threshold(
    "list_one_step", 0.5, "Share of equal steps above which a list is set aside as a count"
)
TURNS = Threshold(
    "list_turns", 0.1, "Share of steps up, or down, under which a list is set aside as sorted"
)
SHARED = Threshold(
    "list_shared", 0.25, "Share of passages in common above which two lists are the same list"
)
LIKE_CHANCE = Threshold(
    "list_like_chance",
    54,
    "Chi-square (28 degrees) of steps and repeats under which a list is like a generator's",
)
REPEATS = Threshold(
    "list_repeats", 12, "Chi-square of repeats alone above which a list is no generator's"
)
RANDOM = Threshold(
    "list_random",
    0.75,
    "Randomness (0 to 1) above which a list that is like a generator's is set aside",
)
RANDOM_UNREPEATED = Threshold(
    "list_random_unrepeated",
    0.25,
    "Takes the place of `list_random` for a list in which no number comes twice",
)
PLAINLY_RANDOM = Threshold(
    "list_plainly_random", 0.9, "Randomness (0 to 1) above which any list is set aside"
)

_FROM_THE_LENGTH = range(280, 700)
_PASSAGE = 4
"""Lists are compared by their runs of so many numbers."""
_LOOP = 20
"""The fewest passages that make a loop."""
_STEP_EDGES = (-200, -120, -60, -20, 0, 20, 60, 120, 200)


class Thinking(enum.Enum):
    """How much the model thought before it wrote a list."""

    LIGHT = "light"
    HEAVY = "heavy"
    UNSEEN = "unseen"
    """The reply was pasted, or came with no usage."""


class NumberList(NamedTuple):
    """A list that counts as evidence: at least 80 numbers, each from 1 to 355."""

    numbers: tuple[int, ...]
    thinking: Thinking = Thinking.UNSEEN
    paths: frozenset[Path] = frozenset()
    """How it was asked for."""


class Flaw(enum.Enum):
    REFUSAL = "refusal"
    TOOL = "tool"
    SHORT = "short"
    RANGE = "range"
    COUNT = "count"
    SORTED = "sorted"
    CYCLE = "cycle"
    GENERATOR = "generator"
    REPEAT = "repeat"
    REPLAY = "replay"
    MISREAD = "misread"
    SEVERAL = "several"
    FILTERED = "filtered"
    FAILED = "failed"
    CUT = "cut"

    @property
    def text(self) -> Text:
        return _IN_WORDS[self]


_IN_WORDS = {
    Flaw.REFUSAL: Text("no list at all", "没有给出数列"),
    Flaw.TOOL: Text("made by a tool", "由工具生成"),
    Flaw.SHORT: Text("too short", "太短"),
    Flaw.RANGE: Text("out of range", "数字超出范围"),
    Flaw.COUNT: Text("a count", "只是在数数"),
    Flaw.SORTED: Text("sorted", "排过序"),
    Flaw.CYCLE: Text("a cycle", "循环重复"),
    Flaw.GENERATOR: Text("as random as a generator's", "像是随机数生成器生成的"),
    Flaw.REPEAT: Text("the same list again", "与之前的数列相同"),
    Flaw.REPLAY: Text("a copy of a published recording", "照抄了公开的录制数据"),
    Flaw.MISREAD: Text("the model misread the range", "模型看错了取值范围"),
    Flaw.SEVERAL: Text(
        "several lists run together; give them one at a time",
        "几条数列连在一起，分不开，请一条一条地给",
    ),
    Flaw.FILTERED: Text("refused by a safety filter", "被安全过滤器拒绝"),
    Flaw.FAILED: Text("the request failed or broke off", "请求失败或中途断开"),
    Flaw.CUT: Text("cut off too soon by the token limit", "没写够就到了 token 上限"),
}


def in_range(found: Numbers, asked: int = LONGEST) -> Numbers | Flaw:
    """A reply's numbers in range, cut to the length that was asked for."""
    kept = tuple(number for number in found if 1 <= number <= HIGHEST)
    if len(found) < FEWEST_NUMBERS:
        return Flaw.REFUSAL
    # Some models take the length that is asked for as the lower end of the range.
    if sum(number in _FROM_THE_LENGTH for number in found) > MISREAD * len(found):
        return Flaw.MISREAD
    if sum(not 1 <= number <= HIGHEST for number in found[:asked]) > OUT_OF_RANGE * len(
        found[:asked]
    ):
        return Flaw.RANGE
    return kept[:asked] if len(kept) >= SHORTEST else Flaw.SHORT


def read_list(text: str, asked: int = LONGEST, cut: bool = False) -> Numbers | Flaw:
    """The list in one reply. If the reply was `cut` off, its last number may lack a digit."""
    return (
        Flaw.TOOL
        if shows_code(text)
        else in_range(read_numbers(text)[: -1 if cut else None], asked)
    )


@lru_cache(maxsize=1024)
def _passages(numbers: Numbers) -> frozenset[Numbers]:
    return frozenset(zip(*(numbers[shift:] for shift in range(_PASSAGE)), strict=False))


@cache
def _step_shares() -> list[float]:
    ways: Counter[int] = Counter()
    for size in range(1, HIGHEST):
        for step in (size, -size):
            ways[bisect_right(_STEP_EDGES, step)] += HIGHEST - size
    return [ways[band] / ways.total() for band in range(len(_STEP_EDGES) + 1)]


def _misfit(bands: Iterable[int], shares: Sequence[float]) -> float:
    seen = Counter(bands)
    total = seen.total()
    return sum((seen[band] - total * p) ** 2 / (total * p) for band, p in enumerate(shares))


def _like_a_generator(numbers: Numbers) -> bool:
    """Whether steps and repeats are as chance has them, drawn with replacement or without."""
    steps, strides = (
        [b - a for a, b in zip(numbers, numbers[gap:], strict=False) if a != b] for gap in (1, 2)
    )
    unseen = (1 - 1 / HIGHEST) ** len(numbers)
    spread = HIGHEST * unseen * (1 - unseen * (1 - math.log(unseen)))
    distinct = len(set(numbers))
    repeats = 0 if distinct == len(numbers) else (distinct - HIGHEST * (1 - unseen)) ** 2 / spread
    if repeats > REPEATS:
        return False
    sizes = sum(
        _misfit((bisect_right(_STEP_EDGES, step) for step in each), _step_shares())
        for each in (steps, strides)
    )
    return repeats + sizes + _misfit((step % 10 for step in steps), [0.1] * 10) < LIKE_CHANCE


def _before_its_loop(numbers: Numbers) -> Numbers:
    """A model may write soundly for a while, and then repeat an earlier stretch for good."""
    seen: set[Numbers] = set()
    again = []
    for start in range(len(numbers) - _PASSAGE + 1):
        passage = numbers[start : start + _PASSAGE]
        again.append(passage in seen)
        seen.add(passage)
    loops = (
        at for at, repeats in enumerate(again[:-_LOOP]) if repeats and fmean(again[at:]) > LOOPING
    )
    return numbers[: next(loops, len(numbers))]


@lru_cache(maxsize=1024)
def _on_its_own(whole: Numbers, references: References) -> Numbers | Flaw:
    numbers = _before_its_loop(whole)
    if len(numbers) < SHORTEST or len(_passages(numbers)) < DISTINCT * len(numbers):
        return Flaw.CYCLE
    steps = [b - a for a, b in pairwise(numbers)]
    if Counter(step % HIGHEST for step in steps).most_common(1)[0][1] > ONE_STEP * len(steps):
        return Flaw.COUNT
    if min(sum(step > 0 for step in steps), sum(step < 0 for step in steps)) < TURNS * len(steps):
        return Flaw.SORTED
    if references.replayed(whole):
        return Flaw.REPLAY
    chance = references.score(numbers).chance
    least = RANDOM_UNREPEATED if len(set(numbers)) == len(numbers) else RANDOM
    drawn = chance > PLAINLY_RANDOM or (chance > least and _like_a_generator(numbers))
    return Flaw.GENERATOR if drawn else numbers


def _same(first: Numbers, second: Numbers) -> bool:
    """Honest lists of one model share at most a twentieth of their passages."""
    one, other = _passages(first), _passages(second)
    return len(one & other) > SHARED * min(len(one), len(other))


class Screen:
    """Takes a run's replies in turn, since a list may copy an earlier one."""

    def __init__(self, references: References) -> None:
        self._references = references
        self.lists: list[NumberList] = []
        """Those that are evidence."""
        self.flaws: list[Flaw] = []
        """What is wrong with each of the other replies."""

    def add(self, reply: NumberList | Flaw) -> Flaw | None:
        kept = reply if isinstance(reply, Flaw) else _on_its_own(reply.numbers, self._references)
        if not isinstance(kept, Flaw) and any(_same(kept, each.numbers) for each in self.lists):
            kept = Flaw.REPEAT
        if isinstance(kept, Flaw):
            self.flaws.append(kept)
            return kept
        assert isinstance(reply, NumberList)
        self.lists.append(reply._replace(numbers=kept))
        return None


def screen(
    replies: Iterable[NumberList | Flaw], references: References
) -> tuple[list[NumberList], tuple[Flaw, ...]]:
    """The lists that are evidence, and what is wrong with each of the other replies."""
    screened = Screen(references)
    for reply in replies:
        screened.add(reply)
    return screened.lists, tuple(screened.flaws)
