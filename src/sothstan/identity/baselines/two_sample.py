"""Are two live endpoints one model? The exact test again, with no baseline.

Each side's replies calibrate the other's, and the weights come from finished blocks. Failing to
tell two endpoints apart is not enough to call them alike, so their distance is bounded as well.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from statistics import mean
from typing import Literal, NamedTuple

from ...stats import log_e_value, log_mean_exp
from ...types import Answer
from . import caps, thresholds
from .blocks import AnswerBlocks, Block, unanswered
from .exact import centred, ratios
from .profile import Profile

_MIN_SIDE = 3
_LABEL_SHARE = 0.25
Words = frozenset[str]


def _as_words(*sides: Sequence[Answer]) -> list[list[Words]]:
    """Labels ("color_blue") are left out: models that share them would seem closer than they are.
    A label is a word that opens a two-word answer in many of the replies."""
    split = [[[item.rpartition("_") for item in reply] for reply in side] for side in sides]
    openers = Counter(word for reply in chain(*split) for word in {item[0] for item in reply})
    least = max(2, _LABEL_SHARE * sum(map(len, sides)))
    labels = {"", *(word for word, count in openers.items() if count >= least)}
    return [
        [
            frozenset(({item[0] for item in reply} - labels) | {item[2] for item in reply})
            for reply in side
        ]
        for side in split
    ]


def _agreements(replies: Sequence[Words], others: Sequence[Words]) -> list[int]:
    """For each reply, how often the others give one of its words."""
    counts = Counter(chain.from_iterable(others))
    return [sum(counts[word] for word in reply) for reply in replies]


def measure(sides: Iterable[tuple[list[Answer], list[Answer]]]) -> tuple[float, float] | None:
    """The distance and its jackknife standard error, from both sides' replies to each question.

    The distance is 1 - (words shared across the sides) / (words shared within them). Words count
    wherever they stand in a reply: a model that keeps to no format seldom gives one answer at one
    place twice, and so few coincidences would bound nothing.
    """
    within = across = 0.0
    changes: list[list[tuple[float, float]]] = []  # what leaving out each reply does to both sums
    for pair in sides:
        if min(map(len, pair)) < _MIN_SIDE:
            continue
        first, second = _as_words(*pair)
        for ours, theirs in ((first, second), (second, first)):
            n, m = len(ours), len(theirs)
            inside = [a - len(r) for a, r in zip(_agreements(ours, ours), ours, strict=True)]
            outside = _agreements(ours, theirs)
            own, other = sum(inside) / (n * (n - 1)), sum(outside) / (n * m)
            within, across = within + own, across + other
            changes.append(
                [
                    (
                        (sum(inside) - 2 * a) / ((n - 1) * (n - 2)) - own,
                        2 * ((sum(outside) - b) / ((n - 1) * m) - other),
                    )
                    for a, b in zip(inside, outside, strict=True)
                ]
            )
    if within <= 0:
        return None
    ratio = across / within
    variance = sum(
        (len(group) - 1) / len(group) * sum((b - ratio * a) ** 2 for a, b in group)
        for group in changes
    )
    return 1 - ratio, math.sqrt(variance) / within


_EXIT_CODES = {"alike": 0, "different": 2, "cannot_tell": 3}
_POWERS = (0.15, 0.35)
_FLAT = 0.003
"""Close models differ mostly in their rare words, so those count for more here."""
_Z = 2.33
"""The bound on the distance is one-sided at 99%, by the normal approximation."""
_PIECE = 2
Replies = tuple[Answer, ...]


@dataclass(frozen=True)
class TwoSample:
    outcome: Literal["alike", "different", "cannot_tell"]
    log_e: float
    replies: int
    """On the side that has fewer."""
    distance: float | None
    """0 if the sides give each word equally often, 1 if they never give the same one."""
    could_miss: float | None
    """The largest distance that is not excluded."""
    repetitive: bool
    """One side repeats itself as a cache would, so its replies may not be separate draws."""

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    @property
    def closer_than_siblings(self) -> bool:
        return self.outcome == "alike" and (self.could_miss or 0.0) < thresholds.SIBLING_DISTANCE


def _places_apart(first: Answer, second: Answer) -> int:
    return sum(a != b for a, b in zip_longest(first, second))


def _like_a_cache(sides: Iterable[Sequence[list[Answer]]]) -> bool:
    """Whether the first side repeats itself as a cache of the second's model would.

    A cache's rare misses are fresh draws, as far from its usual reply as the other side's are.
    A steady model's rare departures change only a word or so.
    """
    chances, departures, others = 0, [], []
    for ours, theirs in sides:
        ((usual, _),) = Counter(ours).most_common(1)
        chances += len(ours) - 1
        departures += [_places_apart(usual, reply) for reply in ours if reply != usual]
        others += [_places_apart(usual, reply) for reply in theirs]
    if len(departures) >= (1 - thresholds.PEER_REPEATS) * chances:
        return False
    return not departures or mean(departures) > mean(others) / 2


class _Piece(NamedTuple):
    question: str
    sides: list[Replies]
    unknown: list[int]
    """Each side's first attempts that gave no answer."""


def _pieces(first: Sequence[Block], second: Sequence[Block]) -> Iterator[_Piece]:
    """Pair blocks by question and stage, and cut them up, so that weights are learnt sooner."""
    widths = caps.between_endpoints([*first, *second])
    others = {(block.question, block.stage): block for block in second}
    for ours in first:
        if theirs := others.get((ours.question, ours.stage)):
            pair = [caps.narrow_block(block, widths) for block in (ours, theirs)]
            count = -(-min(ours.planned, theirs.planned) // _PIECE)
            # What was lost cannot be dealt out among pieces, so such a block stays whole.
            count = 1 if ours.unknown or theirs.unknown else count
            for at in range(count):
                sides = [block.at_first_try[at::count] for block in pair]
                if any(sides):
                    yield _Piece(ours.question, sides, [block.unknown for block in pair])


def judge_pair(first: Sequence[Block], second: Sequence[Block]) -> TwoSample:
    profiles = Profile({}, _FLAT), Profile({}, _FLAT)
    replies: dict[str, tuple[list[Answer], list[Answer]]] = {}
    log_es = [0.0] * len(_POWERS)
    peak = 0.0
    for question, (ours, theirs), unknown in _pieces(first, second):
        # A lost reply weighs as the one, of all seen so far, that speaks least for a difference.
        earlier = tuple(chain(*replies.get(question, ()))) if any(unknown) else ()
        scores = [profile.scores(question, ours + theirs + earlier) for profile in profiles]
        gaps = centred([b - a for a, b in zip(*scores, strict=True)])
        for index, power in enumerate(_POWERS):
            weights = ratios(gaps, power)
            log_es[index] += log_e_value(
                weights[: len(ours)] + [max(weights)] * unknown[0],
                weights[len(ours) : len(ours) + len(theirs)] + [min(weights)] * unknown[1],
            )
        peak = max(peak, log_mean_exp(log_es))
        kept = replies.setdefault(question, ([], []))
        for profile, side, new in zip(profiles, kept, (ours, theirs), strict=True):
            profile.add(question, new)
            side.extend(new)

    count = min(sum(len(sides[side]) for sides in replies.values()) for side in (0, 1))
    lost = max(unanswered(first), unanswered(second))
    both = [sides for sides in replies.values() if all(sides)]
    repetitive = any(_like_a_cache(sides[::way] for sides in both) for way in (1, -1))
    distance = bound = None
    if measured := measure(both):
        # Constant replies have no spread, yet 3/n of them could still go elsewhere unseen,
        # as could all that were lost.
        distance = max(measured[0], 0.0)
        bound = min(1.0, distance + _Z * measured[1] + (3 / count + lost) ** 2)
    outcome: Literal["alike", "different", "cannot_tell"] = "cannot_tell"
    if len(both) >= thresholds.MIN_QUESTIONS:
        if peak >= -math.log(thresholds.ALPHA):
            outcome = "cannot_tell" if repetitive else "different"
        elif (
            bound is not None
            and bound <= thresholds.ALIKE_DISTANCE
            and count >= thresholds.ALIKE_REPLIES
            and lost <= thresholds.MAX_CONTENT_LOSS
        ):
            leaning = log_mean_exp(log_es) >= math.log(thresholds.LEANING_E)
            outcome = "cannot_tell" if leaning else "alike"
    return TwoSample(outcome, peak, count, distance, bound, repetitive)


def judge_peer(answers: AnswerBlocks, peer: int) -> TwoSample:
    return judge_pair(answers.blocks, answers.peers.get(peer, ()))
