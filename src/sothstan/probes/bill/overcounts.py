"""Replies that are billed far more input than their request can have held, whoever asked."""

from __future__ import annotations

from statistics import median
from typing import NamedTuple

from ...types import Observation, Threshold
from ..judgement import JITTER
from ..signals import Traffic

_MARGIN = Threshold(
    "estimate_margin", 0.5, "Share by which a tokenizer may pass the estimate of a request's tokens"
)
_USUAL = Threshold(
    "estimate_usual", 0.6, "Share of a request's estimated tokens that it usually really takes"
)
_UNSEEN_SHARE = 0.5
"""Taken for a surplus at random that only a baseline's exact counts show."""


class Overcounts(NamedTuple):
    replies: list[Observation]
    tokens: int = 0
    """The median surplus of those replies."""
    among: int = 0
    """How many replies had requests short enough for that surplus to show."""
    doubt: int = 0
    """How much of `tokens` may be the requests' own text."""

    @property
    def share(self) -> float:
        return len(self.replies) / self.among if self.among else _UNSEEN_SHARE


def least_added(traffic: Traffic, slope: float) -> int | None:
    """Roughly what every count holds beyond its request's own text."""
    counted = [(e.input_tokens, e.sent) for e in traffic.bare if e.input_tokens and e.sent]
    if not counted:
        return None
    count, sent = min(counted)
    return round(count / slope - _USUAL * sent)


def _count(reply: Observation) -> int:
    """Less the cached tokens, if the rest could be the whole request: they may stand twice."""
    count, reads, text = reply.input_tokens or 0, reply.cache_reads or 0, _USUAL * (reply.sent or 0)
    return count - reads if count - reads >= text and 2 * reads >= text else count


def overcounts(
    ours: Traffic, theirs: Traffic, slope: float, least: float, alike: bool
) -> Overcounts:
    """The replies billed at least `least` tokens too many, before any markup, unlike the others.

    `theirs` is the baseline's. If it was asked `alike`, it also bounds the requests to which a
    vendor adds tokens of its own.
    """
    counts = {each.id: _count(each) / slope for each in ours.replies if each.input_tokens}
    their_floor = min((each.input_tokens for each in theirs.bare if each.input_tokens), default=0)
    floor = max(min(counts.values(), default=0), their_floor)
    recorded = {each.id: each for each in theirs.replies if alike and each.sent}
    bare = {each.id for each in ours.bare}

    def likely(reply: Observation, sent: int, share: float) -> float | None:
        """The reply's input count, if its request took this share of the estimate."""
        if reply.id in bare:
            return floor + share * sent
        twin = recorded.get(reply.id)
        if not (twin and twin.input_tokens and twin.sent):
            return None
        return twin.input_tokens + floor - their_floor + share * max(0, sent - twin.sent)

    bounded = {
        each: most + _MARGIN * each.sent
        for each in ours.replies
        if each.sent and each.id in counts and (most := likely(each, each.sent, 1.0))
    }
    over = [each for each, most in bounded.items() if counts[each.id] >= most + least]
    if not over:
        return Overcounts([])
    # A request of the same size that was billed rightly shows best what this one held.
    rightly = {each.sent: counts[each.id] for each in bounded if each not in over}
    by_twins = [counts[each.id] - rightly[each.sent] for each in over if each.sent in rightly]

    def guessed(share: float) -> float:
        return median(counts[each.id] - (likely(each, each.sent or 0, share) or 0) for each in over)

    tokens = round(min(median(by_twins), guessed(0) + JITTER) if by_twins else guessed(_USUAL))
    among = sum(e in over or counts[e.id] + tokens >= most + least for e, most in bounded.items())
    doubt = 0 if by_twins else round((1 - _USUAL) * median(each.sent or 0 for each in over))
    return Overcounts(over, tokens, among, doubt)
