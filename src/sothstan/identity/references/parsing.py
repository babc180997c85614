"""Finding the list in a reply, among prose, code fences, line numbers and any separators."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_CODE = re.compile(
    r"\b(import (random|numpy|secrets)|random\.[a-z]+\(|randint\(|randrange\(|RANDBETWEEN\("
    r"|Math\.random\(|shuf -)|<tool_(call|result|response)"
)
_THINKING = re.compile(r"\A.*</think(ing)?>", re.DOTALL)
_HEADING = re.compile(r"^(?:[^\d:]*\d+(?!\d)){0,3}[^\d:]*:(?!\d+:)")
"""Such as `Row 2:` or `21-30:`."""
_NUMBER = re.compile(r"([0-9]+)")
_GUTTER = re.compile(r"\W*([0-9]{1,6})(?![0-9])(.*)")
_BREAK = re.compile(r"[^\W\d_]|[:?!]")
_AMID_PROSE = 5
"""On a line with words, fewer numbers in a row than this belong to the words."""


class _Token(NamedTuple):
    value: int
    after: str
    """What stands between it and the next number of its line."""


Line = list[_Token]


def shows_code(text: str) -> bool:
    """Whether the reply holds code that draws random numbers."""
    return bool(_CODE.search(_THINKING.sub("", text)))


def _stretches(line: str) -> Iterator[Line | None]:
    """The line's runs of numbers, with `None` wherever words interrupt."""
    before, *parts = _NUMBER.split(_HEADING.sub("", line))
    wordy = any(_BREAK.search(gap) for gap in (before, *parts[1::2]))
    if _BREAK.search(before):
        yield None
    run: Line = []
    for digits, gap in zip(parts[::2], parts[1::2], strict=True):
        run.append(_Token(int(digits[:9]), gap))
        if _BREAK.search(gap):
            yield run if len(run) >= _AMID_PROSE else None
            yield None
            run = []
    if run:
        yield run if not wordy or len(run) >= _AMID_PROSE else None


def _counts_up(values: list[int]) -> bool:
    steps = Counter(b - a for a, b in pairwise(values))
    return any(step > 0 and times >= 0.9 * steps.total() for step, times in steps.items())


def _without_labels(lines: list[Line]) -> Line:
    """Drop the numbers that count lines, or that count items as in `1) 47 2) 203`."""
    firsts = [line[0].value for line in lines]
    labelled = sum(len(line) > 1 for line in lines) > len(lines) / 2
    # A few lines may be evenly spaced by chance, but hardly from 0 or 1 on.
    if labelled and _counts_up(firsts) and (len(lines) > 4 or firsts[0] <= 1):
        lines = [line[1:] for line in lines]
    tokens = [token for line in lines for token in line]
    in_place = sum(token.value == at for at, token in enumerate(tokens[::2], 1))
    counted = in_place > max(_AMID_PROSE, 0.45 * len(tokens))
    return tokens[1::2] if counted else tokens


def _without_stray_ends(tokens: Line) -> Line:
    """A first or last number that is set off unlike any other is a label, or part of a remark."""
    gaps = [token.after.strip() for token in tokens[:-1]]
    if len(gaps) < _AMID_PROSE:
        return tokens
    return tokens[gaps.count(gaps[0]) == 1 : len(tokens) - (gaps.count(gaps[-1]) == 1)]


def _without_gutter(lines: list[str]) -> list[str]:
    """An editor numbers every line, those of prose and the empty ones too."""
    found = [_GUTTER.match(line) for line in lines if line.strip()]
    numbers = [int(each[1]) for each in found if each]
    rest = [each[2] for each in found if each]
    numbered = len(numbers) == len(found) > 1 and {b - a for a, b in pairwise(numbers)} == {1}
    return rest if numbered and any(map(_NUMBER.search, rest)) else lines


def read_numbers(text: str) -> tuple[int, ...]:
    """The longest run of whole numbers that no words interrupt."""
    text = _THINKING.sub("", unicodedata.normalize("NFKC", text)).replace("\\n", "\n")
    runs: list[list[Line]] = [[]]
    for line in _without_gutter(text.splitlines()):
        for stretch in _stretches(line):
            if stretch is None:
                runs.append([])
            else:
                runs[-1].append(stretch)
    longest = max(runs, key=lambda lines: sum(map(len, lines)))
    return tuple(token.value for token in _without_stray_ends(_without_labels(longest)))
