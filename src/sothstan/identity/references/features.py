"""What is measured of one list: which numbers come when, and how the writer moves between them.

The features come in views, which are fitted apart. Any change here changes `fingerprint()`, so
that references which were fitted before it are refused.
"""

from __future__ import annotations

import hashlib
import math
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain, pairwise

from ...types import Threshold

COUNT = 2812
"""Of features, in all views."""
HIGHEST = 355
"""Lists hold whole numbers from 1 to this."""
SHORTEST = int(Threshold("list_shortest", 80, "Fewest numbers in a list that counts"))

_VALUES = range(1, HIGHEST + 1)
_PARTS = (slice(40), slice(120), slice(None))
_STAGES = [slice(*ends) for ends in pairwise((0, 20, 45, 80, 130, 200, None))]
# _DUE[n]: how often a number that is still unused was due, by chance, in n picks of a new one.
_DUE = [0.0, *accumulate(1 / left for left in range(HIGHEST, 0, -1))]


def _root_shares(cells: Iterable[int], size: int) -> list[float]:
    """Roots, so that rare and common cells are equally noisy."""
    counts = Counter(cells)
    total = counts.total()
    shares = [0.0] * size
    for cell, count in counts.items():
        shares[cell] = math.sqrt(count / total)
    return shares


def _binned(values: Iterable[int], edges: Sequence[int]) -> list[float]:
    return _root_shares([bisect_left(edges, value) for value in values], len(edges) + 1)


def _steps(numbers: Sequence[int], reach: int) -> list[int]:
    return [b - a for a, b in zip(numbers, numbers[reach:], strict=False)]


def _waits(keys: Iterable[int]) -> list[int]:
    """How many places back each key last stood. Over 500 if it is new."""
    last: dict[int, int] = {}
    waits = []
    for at, key in enumerate(keys):
        waits.append(at - last.get(key, -501))
        last[key] = at
    return waits


def _clearances(numbers: Sequence[int]) -> list[int]:
    """How far each number is from the nearest one before it."""
    used = [-HIGHEST, 2 * HIGHEST]
    clearances = []
    for number in numbers:
        at = bisect_left(used, number)
        clearances.append(min(used[at] - number, number - used[at - 1]))
        insort(used, number)
    return clearances


def _picked_less_due(ranks: dict[int, int], start: int, stop: int) -> list[float]:
    """For each number: whether it was among these new picks, less its chance of that."""
    stop = max(start, min(stop, len(ranks)))
    return [
        (start <= rank < stop) - (_DUE[max(start, min(rank + 1, stop))] - _DUE[start])
        for rank in (ranks.get(value, HIGHEST) for value in _VALUES)
    ]


def _opening(numbers: Sequence[int]) -> list[float]:
    return [
        *_root_shares([numbers[0] // 10], 36),
        *chain.from_iterable(_root_shares([number // 30], 12) for number in numbers[:8]),
        *chain.from_iterable(_root_shares([number % 10], 10) for number in numbers[:6]),
    ]


def _moves(numbers: Sequence[int]) -> list[float]:
    pairs = list(pairwise(numbers))
    return [
        *_root_shares([(b - a + HIGHEST) // 12 for a, b in pairs], 60),
        *_root_shares([number % 10 for number in numbers], 10),
        *_root_shares([number // 10 for number in numbers], 36),
        *_root_shares([a % 10 * 10 + b % 10 for a, b in pairs], 100),
        *_root_shares([(a - 1) // 45 * 8 + (b - 1) // 45 for a, b in pairs], 64),
    ]


def _rhythm(numbers: Sequence[int]) -> list[float]:
    digits = _waits(number % 10 for number in numbers)
    tens = _waits(number // 10 for number in numbers)
    clearances = _clearances(numbers)
    found: list[float] = []
    for part in _PARTS:
        found += _root_shares([(step + HIGHEST) // 18 for step in _steps(numbers[part], 2)], 40)
        found += _binned(digits[part], range(1, 24))
        found += _binned(
            tens[part], (1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 22, 26, 31, 37, 45, 70, 500)
        )
    for reach in range(1, 11):
        found += _binned(map(abs, _steps(numbers, reach)), (5, 12, 25, 45, 80, 130, 200))
    for stage in _STAGES:
        # A short list has no late stage. Its last numbers stand in.
        found += _binned(clearances[stage] or clearances[-20:], (0, 1, 2, 3, 4, 6, 9, 14))
    return found + _binned(_waits(numbers), (2, 5, 10, 20, 40, 70, 110, 160, 500))


def views(numbers: Sequence[int]) -> list[list[float]]:
    """Their sizes are the same for every list that is not under `SHORTEST`."""
    ranks = {number: rank for rank, number in enumerate(dict.fromkeys(numbers))}
    unused = (len(ranks) + HIGHEST - 1) / 2
    return [
        [ranks.get(value, unused) / HIGHEST for value in _VALUES],
        [math.exp(-ranks[value] / 20) if value in ranks else 0.0 for value in _VALUES],
        _picked_less_due(ranks, 40, 160),
        _picked_less_due(ranks, 160, HIGHEST),
        _opening(numbers),
        *(_moves(numbers[part]) for part in _PARTS),
        _rhythm(numbers),
    ]


def features(numbers: Sequence[int]) -> list[float]:
    return list(chain.from_iterable(views(numbers)))


@cache
def fingerprint() -> str:
    """A digest of the features of two fixed lists, one short and one whole."""
    digits = hashlib.shake_128(b"lists").digest(800)
    numbers = [
        1 + (256 * high + low) % HIGHEST
        for high, low in zip(digits[::2], digits[1::2], strict=True)
    ]
    # Rounded, since the last bits of a root or an exponential differ between platforms.
    measured = [
        round(1000 * value) for part in (numbers[:90], numbers[90:]) for value in features(part)
    ]
    return hashlib.sha256(repr(measured).encode()).hexdigest()[:16]
