"""How likely a model is to give a reply, estimated from replies it gave.

All of this is tuning. A poor estimate costs power; it cannot raise the rate of false rejections.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, zip_longest

from ...types import Answer

_END = ""  # stands after a reply's last word, so that its length counts as one more answer
_PAST = " "  # fills the positions after that; no word holds a space
NEW_WORD = 0.01
"""The chance given to a word that the model has never used."""
FLAT = 0.03
"""Added at each position, so that one rare word cannot outweigh the rest of a reply."""
NOVELTY = 1.0
"""Weight of the next broader estimate, for each distinct word seen (after Witten and Bell)."""


_LogChances = dict[int, dict[str, float]]
"""Of words, by position."""


@lru_cache(maxsize=64)
def columns(answers: tuple[Answer, ...]) -> tuple[tuple[str, ...], ...]:
    """What is modelled of replies, position by position. A habit of labelling answers
    ("color_blue") counts once, where it would otherwise count at every position and drown the
    answers themselves."""
    labels = (":",) * len(answers)
    if "_" in "".join(map("".join, answers)):
        labels = tuple(answer[0].rpartition("_")[0] + ":" if answer else ":" for answer in answers)
        answers = tuple(tuple(item.rpartition("_")[2] for item in answer) for answer in answers)
    end: Answer = (_END,)
    return labels, *zip_longest(*[answer + end for answer in answers], fillvalue=_PAST)


def tally(words: Iterable[str]) -> Counter[str]:
    counts = Counter(words)
    counts.pop(_PAST, None)
    return counts


def _blend(
    counts: Mapping[str, int],
    broader: Mapping[str, float],
    words: Iterable[str],
    flat: float,
    own: int,
) -> dict[str, float]:
    """Smooth words' counts towards a broader estimate, leaving out `own` sightings of each."""
    rest, seen = sum(counts.values()) - own, counts.get
    usual, if_unseen = NOVELTY * (len(counts) or 1), NOVELTY * ((len(counts) - own) or 1)
    blended = {}
    for word in words:
        count = seen(word, 0) - own
        weight = usual if count else if_unseen
        blended[word] = (count + weight * (broader[word] + flat)) / (rest + weight)
    return blended


def _sums(known: _LogChances, words: Sequence[Sequence[str]]) -> list[float]:
    looked_up = [map(known[index].__getitem__, column) for index, column in enumerate(words)]
    return list(map(sum, zip(*looked_up, strict=True)))


class Profile:
    """A product over positions. Each position backs off to the words of its question, and those
    to all the model's words, which is what tells models apart when they ignore the format."""

    def __init__(self, replies: Mapping[str, Sequence[Answer]], flat: float = FLAT) -> None:
        self._flat = flat
        self._replies = {question: tuple(answers) for question, answers in replies.items()}
        self._model = tally(chain.from_iterable(chain(*map(columns, self._replies.values()))))
        self._counts: dict[str, tuple[Counter[str], list[Counter[str]]]] = {}
        self._known: dict[str, _LogChances] = {}

    def copy(self) -> Profile:
        profile = Profile({}, self._flat)
        profile._replies, profile._model = dict(self._replies), self._model.copy()
        return profile

    def add(self, question: str, answers: Sequence[Answer]) -> None:
        self._model.update(chain(*columns(tuple(answers))))
        self._model.pop(_PAST, None)
        self._set(question, (*self._replies.get(question, ()), *answers))

    def remove_last(self, question: str, count: int) -> None:
        replies = self._replies[question]
        kept = len(replies) - count
        self._model -= tally(chain(*columns(replies[kept:])))
        self._set(question, replies[:kept])

    def _set(self, question: str, replies: tuple[Answer, ...]) -> None:
        self._replies[question] = replies
        self._counts.pop(question, None)
        self.forget()

    def forget(self) -> None:
        """Free the memory of the chances worked out so far."""
        self._known = {}

    def _counted(self, question: str) -> tuple[Counter[str], list[Counter[str]]]:
        """The question's words: all together, and at each position."""
        if question not in self._counts:
            words = columns(self._replies.get(question, ()))
            self._counts[question] = tally(chain(*words)), list(map(tally, words))
        return self._counts[question]

    def positions(self, question: str) -> Sequence[Counter[str]]:
        """The count of each word at each position."""
        return self._counted(question)[1]

    def scores(
        self, question: str, answers: Sequence[Answer], held_out: bool = False
    ) -> list[float]:
        """Each reply's log likelihood. `held_out` is for replies that the profile contains."""
        known = {} if held_out else self._known.setdefault(question, {})
        words = columns(tuple(answers))
        try:
            return _sums(known, words)
        except KeyError:
            self._work_out(known, question, words, int(held_out))
            return _sums(known, words)

    def _work_out(
        self, known: _LogChances, question: str, words: Sequence[Sequence[str]], own: int
    ) -> None:
        missing = [
            set(column).difference(known.setdefault(index, {_PAST: 0.0}))
            for index, column in enumerate(words)
        ]
        anywhere, positions = self._counted(question)
        broader = dict.fromkeys(chain(*missing), NEW_WORD)
        for counts in (self._model, anywhere):
            broader = _blend(counts, broader, broader, 0.0, own)
        for index, new in enumerate(missing):
            if new:
                here = positions[index] if index < len(positions) else {}
                chances = _blend(here, broader, new, self._flat, own)
                known[index].update(zip(chances, map(math.log, chances.values()), strict=True))
