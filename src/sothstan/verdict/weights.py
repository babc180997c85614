"""Whether the weights are coarser than the baseline's, from temperature-0 continuations.

Exact repeats cannot be demanded: servers differ from themselves, and 8-bit weights are as good
as full ones. So the measure is the chance, at each word, of leaving the baseline's path, and it
must pass the endpoints' own chance of leaving their paths plus an allowance for 8-bit weights.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from statistics import median

from ..probes.precision import REPEATS, Run, agreement, closest
from ..stats import binomial_tail
from ..text import Text
from ..types import Finding
from . import thresholds

Runs = Mapping[str, list[Run]]
_STEADY = 4
"""Of the repeated prompts, so many must agree with themselves longer than with the baseline."""


def _partings(pairs: Iterable[tuple[Run, Run]]) -> tuple[int, int]:
    """How many pairs part, and at how many words they had the chance to."""
    agreed = [agreement(*pair) for pair in pairs]
    return sum(parted for _, parted in agreed), sum(length + parted for length, parted in agreed)


def _own_pairs(runs: Runs) -> list[tuple[Run, Run]]:
    return [(each[0], each[1]) for each in runs.values() if len(each) > 1]


def _logprob_gap(pairs: Iterable[tuple[Run, Run]]) -> float | None:
    """The typical gap between logprobs, over words that both runs share."""
    gaps = []
    for first, second in pairs:
        # A word is at least one token, so this many tokens are surely the same on both sides.
        shared = agreement(first, second)[0]
        values = zip(first.logprobs[:shared], second.logprobs, strict=False)
        # Near-certain tokens differ by nothing, and some servers report 0 for all at temperature 0.
        gaps += [abs(a - b) for a, b in values if max(a, b) < -0.1]
    return median(gaps) if len(gaps) >= 20 else None


def ignores_temperature(here: Runs, claimed: Runs) -> bool:
    """The endpoint parts from itself on most repeats, where the baseline's mostly does not."""
    ours, theirs = _own_pairs(here), _own_pairs(claimed)
    if len(ours) < _STEADY or not theirs:
        return False
    return _partings(ours)[0] > 0.8 * len(ours) and _partings(theirs)[0] < 0.5 * len(theirs)


def precision_findings(here: Runs, claimed: Runs) -> list[Finding]:
    pairs = {
        key: (runs[0], closest(runs[0], claimed[key]))
        for key, runs in here.items()
        if key in claimed
    }
    repeated = {key: here[key] for key in pairs if len(here[key]) > 1}
    steady = sum(
        agreement(*runs[:2])[0] > agreement(*pairs[key])[0] for key, runs in repeated.items()
    )
    # An endpoint that ignores temperature, or a baseline whose endpoint did, shows nothing.
    if len(repeated) < REPEATS - 1 or steady < _STEADY or not _own_pairs(claimed):
        return []
    noise = max(
        parted / max(chances, 1)
        for parted, chances in map(_partings, (_own_pairs(claimed), _own_pairs(repeated)))
    )
    parted, chances = _partings(pairs.values())
    allowed = noise + thresholds.PRECISION_ALLOWANCE
    by_words = binomial_tail(parted, chances, allowed) < thresholds.ALPHA_PRECISION
    gap, own_gap = _logprob_gap(pairs.values()), _logprob_gap(_own_pairs(claimed))
    by_logprobs = (
        gap is not None and own_gap is not None and gap > 2 * own_gap + thresholds.LOGPROB_ALLOWANCE
    )
    if not (by_words or by_logprobs):
        return []
    text = Text(
        f"At temperature 0, {parted} of {len(pairs)} replies leave the baseline's wording, by "
        "more than 8-bit weights would cause: the weights are coarser, or not the same.",
        f"温度为 0 时，{len(pairs)} 条回复中有 {parted} 条偏离基线，幅度超过 8 位量化所能造成的："
        "权重精度更低，或者不是同一份权重。",
    )
    figures = {
        "parted": parted,
        "prompts": len(pairs),
        "rate": round(parted / chances, 3),
        "allowed_rate": round(allowed, 3),
        "logprob_gap": gap and round(gap, 3),
    }
    return [Finding("precision_differs", "alarm", text, figures)]
