"""Finding the lists in a text, however a chat lays them out.

The text becomes tokens, one for each number that is no part of a sentence. Tokens that count rows
or items are dropped. What is left is one list, unless it is too long to be one.
"""

from __future__ import annotations

import enum
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

Numbers = tuple[int, ...]

_CODE = re.compile(
    r"\b(import (random|numpy|secrets)|random\.[a-z]+\(|randint\(|randrange\(|RANDBETWEEN\("
    r"|Math\.random\(|shuf -)|<tool_(call|result|response)"
)
_THINKING = re.compile(r"\A.*</think(ing)?>", re.DOTALL)
_LINE_MARKUP = re.compile(r"\\n|<(br|/li|/p|/tr|/div|/h\d) ?/?>")
_OTHER_MARKUP = re.compile(
    r'</?[a-z][^<>\n]{0,80}>|&#?\w{2,6};|\\q?quad|(?<=, )and(?= \d)|"(count|total|length)": ?\d+'
)
_RANGE = re.compile(r"第?(?<!\d)(\d{1,3}) ?(?:[-‐-―~〜至到]|to) ?(\d{1,3})(?!\d)个?")
_HEADING = re.compile(r"^(?:[^\d:]*\d+(?!\d)){0,3}[^\d:]*:(?!\d+:)")
"""Such as `Row 2:`."""
_NUMBER = re.compile(r"([0-9]+)")
_GUTTER = re.compile(r"[^\w|]*([0-9]{1,6})(?![0-9])(.*)")
_WORDY = re.compile(r"[^\W\d_]|[?!]")
_AMID_PROSE = 5
"""On a line with words, fewer numbers in a row than this belong to the words."""
_HEADING_LETTERS = 16
_A_PART = 25
"""Between sentences, fewer numbers than this are a remark, and no part of the list."""
_ONE_REPLY = range(200, 400)
"""How many numbers a model writes when it is asked for about 300."""


class _Gap(enum.IntEnum):
    """What parts a number from the one before it."""

    SEPARATOR = enum.auto()
    LINE_END = enum.auto()
    HEADING = enum.auto()
    """An empty line, a rule or a few words."""
    SENTENCE = enum.auto()


class _Token(NamedTuple):
    value: int
    gap: _Gap
    shape: tuple[str, str]
    """The signs before and after it on its line. Labels are set off unlike the list's numbers."""


Tokens = Sequence[_Token]


def shows_code(text: str) -> bool:
    """Whether the reply holds code that draws random numbers."""
    return bool(_CODE.search(_THINKING.sub("", text)))


def _without_gutter(lines: list[str]) -> list[str]:
    """An editor numbers every line, those of prose and the empty ones too."""
    found = [_GUTTER.match(line) for line in lines if line.strip()]
    numbers = [int(each[1]) for each in found if each]
    rest = [each[2] for each in found if each]
    numbered = len(numbers) == len(found) > 1 and {b - a for a, b in pairwise(numbers)} == {1}
    return rest if numbered and any(map(_NUMBER.search, rest)) else lines


def _unwrapped(lines: list[str]) -> list[str]:
    """A terminal breaks lines at its width, even within a number or before its comma."""
    broken = (len(line) for line, then in pairwise(lines) if re.match(r"[,、] ?\d", then))
    width = max(broken, default=0)
    if width < 40 or sum(len(line) == width for line in lines) < 3:
        return lines
    return "".join(line + "\n" * (len(line) != width) for line in lines).splitlines()


def _lines(text: str) -> list[str]:
    text = _THINKING.sub("", unicodedata.normalize("NFKC", text))
    text = _OTHER_MARKUP.sub(" ", _LINE_MARKUP.sub("\n", text))
    # Ranges that follow on from each other, as `11-20` and `21-30` do, label rows.
    follow = [int(b[0]) - int(a[1]) in (0, 1) for a, b in pairwise(_RANGE.findall(text))]
    if any(follow) and 3 * sum(follow) >= len(follow):
        text = _RANGE.sub(" ", text)
    return _without_gutter(_unwrapped(text.splitlines()))


def _tokens(lines: Sequence[str]) -> Iterator[_Token]:
    between = row_name = ""
    for line in lines:
        heading = _HEADING.match(line)
        before, *parts = _NUMBER.split(line[heading.end() :] if heading else line)
        between += (heading[0] if heading else "") + before
        signs = [each.strip() for each in (f"^{before}", *parts[1::2])]
        # A word that opened the row before, as in `Row 31`, makes no sentence of a short last row.
        wordy = [each != row_name and bool(_WORDY.search(each)) for each in signs]
        runs: list[list[int]] = [[]]
        for at in range(len(signs) - 1):
            runs[-1].append(at)
            runs += [[]] * wordy[at + 1]
        kept = {at for run in runs if len(run) >= _AMID_PROSE or not any(wordy) for at in run}
        for at, (digits, after) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            if at in kept:
                yield _Token(int(digits[:9]), _gap(between), (signs[at], signs[at + 1]))
                between = ""
            between += after
        between += "\n"
        row_name = signs[0] if 0 in kept else ""


def _gap(between: str) -> _Gap:
    if len(between) < 3 and "\n" not in between:
        return _Gap.SEPARATOR
    letters, lines = len(_WORDY.findall(between)), between.count("\n")
    if letters or lines > 1:
        return _Gap.SENTENCE if letters > _HEADING_LETTERS else _Gap.HEADING
    return _Gap.LINE_END if lines else _Gap.SEPARATOR


def _labels_among(places: Sequence[int], tokens: Tokens) -> set[int]:
    """Those of the places whose tokens count themselves or the numbers between them, if most do."""
    if not 2 <= len(places) <= 0.55 * len(tokens):
        return set()
    counting = [
        (at, then)
        for at, then in pairwise(places)
        if tokens[then].value - tokens[at].value in (1, then - at - 1)
    ]
    # A few numbers may count by chance, but hardly from the start.
    from_start = tokens[places[0]].value in (0, 1, places[0])
    most = len(counting) >= 0.55 * (len(places) - 1) and (from_start or len(counting) > 2)
    return {at for pair in counting for at in pair if most}


def _without(tokens: Tokens, dropped: set[int]) -> list[_Token]:
    """The gap before a dropped token passes to the next one."""
    kept, gap = [], _Gap.SEPARATOR
    for at, token in enumerate(tokens):
        gap = max(gap, token.gap)
        if at not in dropped:
            kept.append(token if gap == token.gap else token._replace(gap=gap))
            gap = _Gap.SEPARATOR
    return kept


def _without_labels(tokens: Tokens) -> list[_Token]:
    places = [token.value for token in tokens[::2]]
    if len(tokens) % 2 == 0 and sorted(places) == list(range(1, len(places) + 1)) != places:
        # A table of several columns gives each number's place in front of it.
        pairs = sorted(zip(places, tokens[1::2], strict=True))
        return [token._replace(shape=("", "")) for _, token in pairs]
    by_shape = defaultdict(list)
    for at, token in enumerate(tokens):
        by_shape[token.shape].append(at)
    groups = [*by_shape.values()]
    groups += [[at for at, token in enumerate(tokens) if token.shape[0][:1] == "^"]]
    groups += [list(range(0, len(tokens), 2))]
    labels = {at for group in groups for at in _labels_among(group, tokens)}
    return _without(tokens, labels)


def _cut(tokens: Tokens, at_least: _Gap) -> list[list[_Token]]:
    pieces: list[list[_Token]] = []
    for token in tokens:
        if token.gap >= at_least or not pieces:
            pieces.append([])
        pieces[-1].append(token)
    return pieces


def _without_column_heads(tokens: Tokens) -> list[_Token]:
    """A table's head may number its columns."""
    rows = _cut(tokens, _Gap.LINE_END)
    heads = (len(row) > 3 and _values(row) == tuple(range(1, len(row) + 1)) for row in rows)
    flags = [head and len(rows) > 1 for head, row in zip(heads, rows, strict=True) for _ in row]
    return _without(tokens, {at for at, head in enumerate(flags) if head})


def _without_stray_ends(tokens: list[_Token]) -> list[_Token]:
    """A first or last number that is set off unlike any other is a label, or part of a remark."""
    gaps = Counter(token.shape[1] for token in tokens[:-1])
    if len(tokens) <= _AMID_PROSE:
        return tokens
    return tokens[gaps[tokens[0].shape[1]] == 1 : len(tokens) - (gaps[tokens[-2].shape[1]] == 1)]


def _values(tokens: Tokens) -> Numbers:
    return tuple(token.value for token in tokens)


def _list_tokens(text: str) -> list[_Token]:
    tokens = _without_labels(_without_column_heads(list(_tokens(_lines(text)))))
    parts = _cut(tokens, _Gap.SENTENCE)
    longest = max(map(len, parts), default=0)
    parts = [part for part in parts if len(part) >= min(_A_PART, longest)]
    # A draft is followed by the list that starts as it did.
    last = {_values(part[:_A_PART]): part for part in parts}
    return [token for part in parts if last[_values(part[:_A_PART])] is part for token in part]


def _as_replies(pieces: Sequence[list[_Token]]) -> list[list[_Token]] | None:
    """The pieces joined into replies, if there is just one way to give each a reply's length."""
    ways: list[list[list[int]]] = [[[0]]]
    for stop in range(1, len(pieces) + 1):
        found: list[list[int]] = []
        size = 0
        for start in reversed(range(stop)):
            size += len(pieces[start])
            if size >= _ONE_REPLY.stop or len(found) > 1:
                break
            found += [[*way, stop] for way in ways[start] if size in _ONE_REPLY]
        ways.append(found[:2])
    if len(ways[-1]) != 1:
        return None
    return [[t for piece in pieces[a:b] for t in piece] for a, b in pairwise(ways[-1][0])]


def read_lists(text: str) -> list[Numbers] | None:
    """Each list in a text that may hold several replies. `None` if they cannot be told apart."""
    tokens = _list_tokens(text)
    replies: list[list[_Token]] | None = [tokens]
    if len(tokens) >= _ONE_REPLY.stop and len(_cut(tokens, _Gap.LINE_END)) > 1:
        ways = (_as_replies(_cut(tokens, gap)) for gap in reversed(_Gap) if gap > _Gap.SEPARATOR)
        replies = next(filter(None, ways), None)
    return [_values(_without_stray_ends(each)) for each in replies] if replies else None


@lru_cache(maxsize=64)
def read_numbers(text: str) -> Numbers:
    """The list in one reply. If sentences part several, it is the longest."""
    tokens = _list_tokens(text)
    if len(tokens) >= _ONE_REPLY.stop:
        longest = max(_cut(tokens, _Gap.SENTENCE), key=len)
        tokens = longest if len(longest) >= _ONE_REPLY.start else tokens
    return _values(_without_stray_ends(tokens))
