"""The benchmark's splits: which lists are held out of each fit, and which a trial may serve."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sothstan.catalog.names import FILED_UNDER, read_name

from .recordings import Recorded, Recordings

LONG_CONTEXTS = {8, 9, 11, 12}
"""The conditions with 3,900 characters or more in front of the request."""
_CONDITIONS = ({1, 7, 12}, {2, 8, 10}, {3, 4, 11}, {5, 6, 9})
_ENGLISH = {1, 2, 3, 5, 6}


class Fold(NamedTuple):
    training: Recordings
    held: list[Recorded]


def line_of(model: str) -> str:
    """Dated versions share a line, and so do models whose lists are filed together."""
    return read_name(FILED_UNDER.get(model, model)).line


@dataclass(frozen=True, eq=False)
class Part:
    """Folds whose held-out lists are served together, since one alone has too few for a run."""

    split: str
    folds: Sequence[Fold]
    families: dict[str, str]

    @property
    def known(self) -> list[str]:
        return sorted(self.folds[0].training.models)

    def pools(self) -> list[list[Recorded]]:
        """The held-out lists of each recording."""
        pools = defaultdict(list)
        for each in (each for fold in self.folds for each in fold.held):
            pools[each.model, each.recording].append(each)
        return [pool for _, pool in sorted(pools.items())]

    def is_swap(self, model: str, other: str, kin: bool) -> bool:
        related = self.families[other] == self.families[model]
        return line_of(other) != line_of(model) and (related or not kin)


def _fold(
    data: Recordings,
    out: Callable[[Recorded], bool],
    heavy: bool = False,
    unused: Callable[[Recorded], bool] = lambda _: False,
) -> Fold:
    """Lists with heavy thinking are served only by the splits that are about it."""
    used = [each for each in data.lists if not unused(each)]
    training = [each for each in used if not out(each)]
    models = {each.model: data.models[each.model] for each in training}
    held = [each for each in used if out(each) and each.heavy == heavy]
    return Fold(Recordings(models, training), held)


def _group(each: Recorded) -> int:
    """A list of any other condition goes to a group by the sum of its numbers."""
    named = (at for at, group in enumerate(_CONDITIONS) if each.condition in group)
    return next(named, sum(each.numbers) % len(_CONDITIONS))


def _by_recording(data: Recordings) -> Iterator[Fold]:
    plain = defaultdict(set)
    for each in data.lists:
        if not each.heavy:
            plain[each.model].add(each.recording)
    several = {model: sorted(numbers) for model, numbers in plain.items() if len(numbers) > 1}
    for turn in range(max(map(len, several.values()), default=0)):
        out = {(model, numbers[turn]) for model, numbers in several.items() if numbers[turn:]}
        yield _fold(data, lambda each, out=out: (each.model, each.recording) in out)


def parts(data: Recordings, other_wording: Recordings | None = None) -> list[Part]:
    models = data.models | (other_wording.models if other_wording else {})
    families = {name: model.family for name, model in models.items()}

    def language(english: bool) -> Fold:
        return _fold(
            data,
            lambda each: (each.condition in _ENGLISH) == english,
            unused=lambda each: each.condition not in range(1, 13),
        )

    unknown = (sorted(data.models)[start::8] for start in range(8))
    found = [
        ("conditions", [_fold(data, lambda e, at=at: _group(e) == at) for at in range(4)]),
        ("language", [language(True), language(False)]),
        *(("recording", [fold]) for fold in _by_recording(data)),
        *([("wording", [Fold(data, other_wording.lists)])] if other_wording else []),
        *(("unknown", [_fold(data, lambda e, out=out: e.model in out)]) for out in unknown),
        ("thinking", [_fold(data, lambda each: each.heavy, heavy=True)]),
        ("thinking_max", [_fold(data, lambda each: each.efforts == {"max"}, heavy=True)]),
    ]
    return [Part(split, folds, families) for split, folds in found if folds[0].held]
