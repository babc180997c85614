"""Comparing two sets of token counts for the same texts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median_low
from typing import Literal, NamedTuple

from ...stats import fit_line
from ...types import Threshold
from ..probe import JITTER

MARKUP = Threshold("markup", 0.03, "Markup on token counts that is an alarm")
ANY_TOKENIZER = Threshold(
    "markup_any_tokenizer", 0.9, "The same, where it is not known whose tokenizer counts"
)

_MIN_TEXTS = 5
_ALMOST_ALL = 0.9
_ONE_CHANNEL = 0.4
_MOST_CHANNELS = 3
_LONG_PROMPT = 100


class Fit(NamedTuple):
    kind: Literal["same", "scaled", "channels", "other"]
    """One tokenizer; the same, marked up; the same on some requests only; or another."""
    slope: float = 1.0
    offsets: tuple[int, ...] = ()
    """Tokens added to every text, one figure a channel, before any markup."""


def overbilling(pairs: Sequence[tuple[int, int]], template: int = 0) -> float:
    """By what factor another tokenizer bills more in sum, given each true and billed count.

    The true counts lack a `template` of up to so many tokens. A long hidden prompt, which raises
    every count alike, is a finding of its own and is left out.
    """
    true, billed = min(pairs)  # tokenizers differ least on the shortest text
    added = max(template, billed - true) if template or billed - true >= _LONG_PROMPT else 0
    true, billed = map(sum, zip(*pairs, strict=True))
    return float((billed - len(pairs) * (added - template)) / (true + len(pairs) * template))


def _clusters(gaps: list[int]) -> list[list[int]]:
    clusters = [gaps[:1]]
    for before, gap in pairwise(gaps):
        if gap - before > JITTER:
            clusters.append([])
        clusters[-1].append(gap)
    return clusters


def fit(
    reported: Mapping[str, int], reference: Mapping[str, int], strict: bool = False
) -> Fit | None:
    """`None` if too few texts are in both. `strict` allows for no hidden prompt that varies."""
    keys = [key for key in reference if key in reported]
    if len(keys) < _MIN_TEXTS:
        return None
    xs, ys = [reference[key] for key in keys], [reported[key] for key in keys]
    gaps = sorted(y - x for x, y in zip(xs, ys, strict=True))
    common = Counter(gaps).most_common(2)
    offset, hits = common[0]
    if hits >= len(keys) - (len(keys) > 10):  # one stray count proves nothing
        return Fit("same", offsets=(offset,))

    slope, intercept = fit_line(xs, ys)
    varying = not strict and intercept > JITTER
    stray = max(abs(y - slope * x - intercept) for x, y in zip(xs, ys, strict=True))
    if varying and gaps[-1] - gaps[0] <= JITTER and abs(slope - 1) < MARKUP:
        return Fit("same", offsets=(median_low(gaps),))
    on_a_line = slope > 0.1 and stray <= (JITTER * slope if varying and slope > 1 else 1)
    two_offsets = hits + common[1][1] >= _ALMOST_ALL * len(keys)
    if on_a_line and (abs(slope - 1) >= MARKUP or not two_offsets):
        return Fit("scaled", slope, (round(intercept / slope),))

    if two_offsets:
        return Fit("channels", offsets=(offset, common[1][0]))
    clusters = _clusters(gaps)
    if 1 < len(clusters) <= _MOST_CHANNELS and all(c[-1] - c[0] <= JITTER for c in clusters):
        return Fit("channels", offsets=tuple(map(median_low, clusters)))
    if hits >= max(3, _ONE_CHANNEL * len(keys)):
        return Fit("channels", offsets=(offset,))
    return Fit("other")
