"""Whose tokenizer made a set of counts: a fit to a baseline's counts or to the bank's."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean, median_low
from typing import Literal, NamedTuple

from ...catalog.tokenizer_bank import BANK
from ...stats import fit_line
from ...types import Threshold
from ..judgement import JITTER
from .texts import TEXTS, TWINS, key_for

MARKUP = Threshold("markup", 0.03, "Markup on the counts of a known tokenizer that is an alarm")
ANY_TOKENIZER = Threshold(
    "markup_any_tokenizer", 0.9, "Markup that is an alarm where the counting tokenizer is unknown"
)
MIN_TEXTS = Threshold("fit_min_texts", 5, "Counted texts needed to compare two tokenizers")
_STRAY_AFTER = Threshold(
    "fit_stray_after", 10, "Counted texts above which one count may miss a tokenizer that fits"
)
_LEAST_SLOPE = Threshold(
    "fit_least_slope", 0.1, "Least factor at which counts are a tokenizer's own, scaled"
)
_TWO_CHANNELS = Threshold(
    "fit_two_channels", 0.9, "Share of counts that two templates must explain to be two channels"
)
_ONE_CHANNEL = Threshold(
    "fit_one_channel", 0.4, "Share of counts that must fit a tokenizer to be one channel of a pool"
)
_ONE_CHANNEL_TEXTS = Threshold(
    "fit_one_channel_texts", 3, "Counts that must fit a tokenizer to be one channel of a pool"
)
_MOST_CHANNELS = Threshold(
    "fit_most_channels", 3, "Most templates that are read as a pool, not as another tokenizer"
)
_SIGNIFICANT = Threshold(
    "fit_standard_errors", 5, "Standard errors that a markup must exceed where counts vary a little"
)
RECOUNT = Threshold(
    "markup_recount",
    0.25,
    "Markup on short texts that is an alarm with no long prompt to bear it out",
)
LONG_HIDDEN_PROMPT = Threshold(
    "extra_tokens_other",
    100,
    "Extra input tokens that are too many for a template or another tokenizer to explain",
)

_KEYS = [key_for(text) for text in TEXTS]
_TWIN_KEYS = [(key_for(first), key_for(second)) for first, second in TWINS]
COUNTS = {name: dict(zip(_KEYS, entry.counts, strict=True)) for name, entry in BANK.items()}
OPENAI = frozenset({"o200k", "cl100k"})
"""Gateways recount with these when an upstream gives no usage."""


FitKind = Literal["same", "scaled", "channels", "other"]
"""The counts are the known ones, a multiple of them, those on some requests, or unrelated."""


class Fit(NamedTuple):
    kind: FitKind
    slope: float = 1.0
    offsets: tuple[int, ...] = ()
    """Tokens added to every text, one figure a channel, before any markup."""


class Line(NamedTuple):
    """The least-squares line of billed counts on true ones."""

    slope: float
    intercept: float
    stray: float
    """How far the farthest count lies from it."""
    error: float
    """The standard error of the slope."""


def line_through(pairs: Sequence[tuple[float, float]]) -> Line:
    """Takes three or more pairs of a true count and a billed one."""
    xs, ys = zip(*pairs, strict=True)
    slope, intercept = fit_line(xs, ys)
    strays = [abs(y - slope * x - intercept) for x, y in pairs]
    spread = math.dist(xs, [fmean(xs)] * len(xs)) * math.sqrt(len(xs) - 2)
    return Line(slope, intercept, max(strays), math.hypot(*strays) / spread if spread else math.inf)


def overbilling(pairs: Sequence[tuple[int, int]], template: float = 0) -> float:
    """By what factor another tokenizer bills more in sum, given each true and billed count.

    The true counts lack a `template` of up to so many tokens. A long hidden prompt, which raises
    every count alike, is a finding of its own and is left out.
    """
    true, billed = min(pairs)  # tokenizers differ least on the shortest text
    added = max(template, billed - true) if template or billed - true >= LONG_HIDDEN_PROMPT else 0
    true, billed = map(sum, zip(*pairs, strict=True))
    return float((billed - len(pairs) * (added - template)) / (true + len(pairs) * template))


def paired(known: Mapping[str, int], reported: Mapping[str, int]) -> list[tuple[int, int]]:
    """The true count and the billed one, for each text that has both."""
    return [(true, reported[key]) for key, true in known.items() if key in reported]


def _clusters(gaps: list[int]) -> list[list[int]]:
    clusters = [gaps[:1]]
    for before, gap in pairwise(gaps):
        if gap - before > JITTER:
            clusters.append([])
        clusters[-1].append(gap)
    return clusters


def fit(reported: Mapping[str, int], known: Mapping[str, int], strict: bool = False) -> Fit | None:
    """`None` if too few texts are in both. Unless `strict`, a hidden prompt may vary in size."""
    pairs = paired(known, reported)
    if len(pairs) < MIN_TEXTS:
        return None
    gaps = sorted(billed - true for true, billed in pairs)
    common = Counter(gaps).most_common(2)
    offset, hits = common[0]
    if hits >= len(pairs) - (len(pairs) > _STRAY_AFTER):
        return Fit("same", offsets=(offset,))

    slope, intercept, stray, error = line_through(pairs)
    varying = not strict and intercept > JITTER
    noisy_line = varying and stray <= JITTER * slope and slope - 1 >= _SIGNIFICANT * error
    # A pool's few templates can lie on a line by chance, unless the texts are many.
    no_pool = len(set(gaps)) > _MOST_CHANNELS or (len(pairs) > _STRAY_AFTER and stray <= 1)
    if (stray <= 1 or noisy_line) and no_pool and slope > _LEAST_SLOPE and abs(slope - 1) >= MARKUP:
        return Fit("scaled", slope, (round(intercept / slope),))
    if varying and gaps[-1] - gaps[0] <= JITTER:
        return Fit("same", offsets=(median_low(gaps),))

    if hits + common[1][1] >= _TWO_CHANNELS * len(pairs):
        return Fit("channels", offsets=(offset, common[1][0]))
    clusters = _clusters(gaps)
    if 1 < len(clusters) <= _MOST_CHANNELS and all(c[-1] - c[0] <= JITTER for c in clusters):
        return Fit("channels", offsets=tuple(map(median_low, clusters)))
    if hits >= max(_ONE_CHANNEL_TEXTS, _ONE_CHANNEL * len(pairs)):
        return Fit("channels", offsets=(offset,))
    return Fit("other")


def identify(counts: Mapping[str, int]) -> dict[str, Fit] | None:
    """The tokenizers that match, with any offset and markup. `None` if too few texts are ours."""
    fits = {name: fit(counts, known, strict=True) for name, known in COUNTS.items()}
    if None in fits.values():
        return None
    return {name: each for name, each in fits.items() if each and each.kind in ("same", "scaled")}


def could_be_recount(counts: Mapping[str, int]) -> bool:
    """Whether a gateway may have made these counts itself, with tiktoken or by character class."""
    twins = [(counts[a], counts[b]) for a, b in _TWIN_KEYS if a in counts and b in counts]
    if not twins or any(abs(a - b) <= 1 for a, b in twins):
        return True
    fits = (fit(counts, known) for name, known in COUNTS.items() if name in OPENAI)
    return any(each and each.kind != "other" for each in fits)
