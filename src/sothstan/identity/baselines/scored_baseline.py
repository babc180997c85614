"""A whole baseline as a profile: how its own replies score under it, and how others' fit it."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, repeat, zip_longest
from weakref import WeakKeyDictionary

from ...types import Answer, Baseline
from . import thresholds
from .profile import Profile, columns, tally
from .words import HASHED, hashed


@lru_cache(maxsize=2**14)
def _hash_of(word: str) -> str:
    return word if word.startswith(HASHED) else hashed(word)


class ScoredBaseline:
    def __init__(self, baseline: Baseline) -> None:
        self.questions = {question.id: question for question in baseline.questions}
        self.profile = Profile({key: q.replies for key, q in self.questions.items()})
        self._own: dict[str, Sequence[float]] = {}
        self._ranked: dict[str, Sequence[float]] = {}
        self._theirs: WeakKeyDictionary[ScoredBaseline, dict[str, Sequence[float]]] = (
            WeakKeyDictionary()
        )

    @cached_property
    def design(self) -> Profile:
        """Of the design replies alone."""
        return Profile({key: question.design for key, question in self.questions.items()})

    @cached_property
    def _spellings(self) -> Mapping[str, str]:
        """Each recorded word, by its hash."""
        recorded = {word for q in self.questions.values() for reply in q.replies for word in reply}
        return {_hash_of(word): word for word in recorded}

    @cached_property
    def repeat_rates(self) -> Mapping[str, float]:
        """For each question, about how often the model gives its commonest reply."""
        return {
            key: (max(Counter(each.replies).values()) + 1) / (len(each.replies) + 1)
            for key, each in self.questions.items()
        }

    def respelt(self, replies: Iterable[Answer]) -> tuple[Answer, ...]:
        """With each word hashed or not as it is here. Either side may have hashed a word that the
        other kept, and new replies would then look stranger than the baseline's own."""
        known = self._spellings
        return tuple(tuple(known.get(_hash_of(word), word) for word in reply) for reply in replies)

    def own_scores(self, question: str) -> Sequence[float]:
        """The baseline's replies, design first, each scored as if it were new."""
        if question not in self._own:
            scores = self.profile.scores(question, self.questions[question].replies, held_out=True)
            self._own[question] = array("d", scores)
        return self._own[question]

    def scores_of(self, other: ScoredBaseline, question: str) -> Sequence[float]:
        """Another baseline's replies, scored under this one."""
        known = self._theirs.setdefault(other, {})
        if question not in known:
            scores = self.profile.scores(question, other.questions[question].replies)
            known[question] = array("d", scores)
        return known[question]

    def _lowest_first(self, question: str) -> Sequence[float]:
        if question not in self._ranked:
            self._ranked[question] = array("d", sorted(self.own_scores(question)))
        return self._ranked[question]

    def ranks(self, question: str, scores: Iterable[float]) -> list[float]:
        """Where each score stands among the model's own, from 0 to 1. Its own average a half."""
        own = self._lowest_first(question)
        return [(bisect_left(own, s) + bisect_right(own, s)) / (2 * len(own)) for s in scores]

    def fit_floor(self, question: str) -> float:
        """A reply that scores below this is not one of this model's."""
        return self._lowest_first(question)[0] - thresholds.FIT_MARGIN

    def rare_below(self, question: str) -> float:
        """A reply that scores below this is one that the model almost never gives."""
        ranked = self._lowest_first(question)
        return ranked[int(len(ranked) * thresholds.FLOOR_QUANTILE)]


_SCORED: WeakKeyDictionary[Baseline, ScoredBaseline] = WeakKeyDictionary()


def scored(baseline: Baseline) -> ScoredBaseline:
    """Scored once for as long as the baseline lives, since an audit reuses it for every target."""
    found = _SCORED.get(baseline)
    if found is None:
        found = _SCORED[baseline] = ScoredBaseline(baseline)
    return found


def _log_likelihood(
    ours: Sequence[Counter[str]], theirs: Sequence[Counter[str]], kinds: Sequence[int]
) -> float:
    """Each holds one item a position."""
    total = 0.0
    for seen, counts, words in zip(ours, chain(theirs, repeat(Counter())), kinds, strict=False):
        whole = counts.total() + 0.5 * words
        for word, times in seen.items():
            total += times * math.log((counts.get(word, 0) + 0.5) / whole)
    return total


def match(replies: Mapping[str, list[Answer]], baselines: Sequence[Baseline]) -> dict[str, float]:
    """How well each model fits the replies, for display only: it is no chance of anything.

    A softmax over models of the mean log likelihood of a question, with add-0.5 smoothing.
    """
    if not replies:
        return {}
    totals = [0.0] * len(baselines)
    for question, answers in replies.items():
        ours = list(map(tally, columns(tuple(answers))))
        every = [scored(baseline).profile.positions(question) for baseline in baselines]
        kinds = [len(set(chain(*place))) for place in zip_longest(ours, *every, fillvalue=())]
        for at, theirs in enumerate(every):
            totals[at] += _log_likelihood(ours, theirs, kinds) / len(answers) / len(replies)
    top = max(totals)
    best: dict[str, float] = {}
    for baseline, total in zip(baselines, totals, strict=True):
        best[baseline.model] = max(best.get(baseline.model, 0.0), math.exp(total - top))
    whole = sum(best.values())
    return {model: weight / whole for model, weight in sorted(best.items(), key=lambda x: -x[1])}
