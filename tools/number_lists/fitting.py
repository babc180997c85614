"""From recordings to a references document. `identity/references/scores.py` applies it.

Each view of the features gets a discriminant. Everything that says how far to trust them (their
weights, each model's level and spread, the twins) comes from lists that they were not fitted on,
held out by condition, so that it allows for other wording.
"""

from __future__ import annotations

import base64
import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sothstan.catalog.names import FILED_UNDER, read_name
from sothstan.identity.references import features
from sothstan.identity.references.naming import FITS, TWIN_LEAD
from sothstan.identity.references.references import marks_of
from sothstan.identity.references.scores import FAINTEST, WEIGHT_ZERO, WHOLE

from .discriminants import Discriminant, blend, class_means, discriminant, whitening
from .recordings import EFFORTS, DataError, Recorded, Recordings

FEWEST_LISTS = 12
_FOLDS = 4
_SHARED = 2.0
"""The higher, the more a fit counts what a model shares with others."""
_UNSTEADY = 2.0
_MOVES = slice(-4, None)
"""The views that show whether a list is truly random."""


class _Sum(NamedTuple):
    """Discriminants added up. Each counts as it is, and again with all classes at one size."""

    weights: np.ndarray
    offsets: np.ndarray
    bars: np.ndarray


class _Scorer(NamedTuple):
    document: dict[str, object]
    fit_spreads: np.ndarray
    twins: np.ndarray
    """Patterns by patterns."""


@cache
def _views(numbers: tuple[int, ...]) -> list[np.ndarray]:
    return [np.array(view) for view in features.views(numbers)]


def _matrices(lists: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    return [np.array(view) for view in zip(*map(_views, lists), strict=True)]


def _evened(part: Discriminant) -> np.ndarray:
    return np.sqrt(part.sizes).mean() / np.sqrt(part.sizes)


def _terms(parts: Sequence[Discriminant], views: Sequence[np.ndarray]) -> np.ndarray:
    terms = []
    for part, view in zip(parts, views, strict=True):
        signals = part.signals(view)
        terms += [signals - part.sizes / 2, signals * _evened(part)]
    return np.array(terms)


def _sum(parts: Sequence[Discriminant], weights: np.ndarray) -> _Sum:
    pairs = list(zip(parts, weights.reshape(-1, 2), strict=True))
    matrix = np.vstack([part.weights * (a + b * _evened(part)) for part, (a, b) in pairs])
    centre = np.concatenate([part.centre for part in parts])
    return _Sum(matrix, -centre @ matrix, sum(a * part.sizes / 2 for part, (a, _) in pairs))


def _folds(lists: Sequence[Recorded], classes: np.ndarray) -> np.ndarray:
    """By condition, but in turn for a class that would lose over half its lists at once."""
    conditions = sorted({each.condition or 0 for each in lists})
    folds = np.array([conditions.index(each.condition or 0) % _FOLDS for each in lists])
    for at in range(classes.max() + 1):
        own = np.flatnonzero(classes == at)
        if np.bincount(folds[own]).max() > len(own) / 2:
            folds[own] = np.arange(len(own)) % _FOLDS
    return folds


def _fit_signals(
    views: list[np.ndarray], classes: np.ndarray, folds: np.ndarray
) -> tuple[_Sum, np.ndarray, np.ndarray]:
    """The sum fitted on all lists, and each list's signals and log likelihoods when held out."""
    held = [folds == fold for fold in sorted(set(folds))]
    fitted = [[discriminant(view[~out], classes[~out]) for view in views] for out in held]
    terms = np.zeros((2 * len(views), len(classes), classes.max() + 1))
    for out, parts in zip(held, fitted, strict=True):
        terms[:, out] = _terms(parts, [view[out] for view in views])
    weights = blend(terms, classes)
    likelihoods = np.tensordot(weights, terms, 1)
    signals = likelihoods.copy()
    for out, parts in zip(held, fitted, strict=True):
        signals[out] += _sum(parts, weights).bars
    return _sum([discriminant(view, classes) for view in views], weights), signals, likelihoods


def _contrasts(signals: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A ridge regression of a list on all patterns, from their signals in each other's lists."""
    overlap = class_means(signals, classes)
    values, vectors = np.linalg.eigh((overlap + overlap.T) / 2)
    values = np.maximum(values, 0)
    return vectors / (values / values.mean() + _SHARED) @ vectors.T


def _strength(signals: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    return np.sqrt((signals @ contrasts * signals).sum(1))


def _shares(signals: np.ndarray, contrasts: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Lists by patterns: the fit, before it is divided by the pattern's level."""
    each = _strength(signals, contrasts)[:, None]
    return signals @ contrasts / np.maximum(each, FAINTEST * strengths)


def _levels(
    signals: np.ndarray, contrasts: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pattern's strength, level and spread of fit."""

    def usual(values: np.ndarray) -> np.ndarray:
        return class_means(values[:, None], classes)[:, 0]

    strengths = usual(_strength(signals, contrasts))
    own = _shares(signals, contrasts, strengths)[np.arange(len(classes)), classes]
    # A pattern that its own lists barely show, as between two twins, must not fit everything.
    levels = np.maximum(usual(own), np.sqrt(np.diag(contrasts)).mean() / 10)
    shortfalls = np.sqrt(usual(np.minimum(own / levels[classes] - 1, 0) ** 2))
    return strengths, levels, np.maximum(shortfalls / max(np.median(shortfalls), 0.05), 1)


def _drawn(lengths: Sequence[int]) -> list[np.ndarray]:
    """The views of a generator's lists."""
    rng, values = random.Random(0), range(1, features.HIGHEST + 1)
    return _matrices([tuple(rng.choices(values, k=rng.choice(lengths))) for _ in range(100)])


def _chance(views: list[np.ndarray], drawn: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """Weights and an offset that give 0 for the recorded lists, and 1 for a generator's."""
    recorded = np.hstack(views[_MOVES])
    centre = recorded.mean(0)
    away = np.hstack(drawn[_MOVES]).mean(0) - centre
    white = whitening(recorded - centre, 0.6)
    weights = white @ (away @ white)
    weights /= away @ weights
    return np.pad(weights, (features.COUNT - len(weights), 0)), -centre @ weights


def _aliases(name: str, names: Sequence[str]) -> list[str]:
    return [alias for alias, under in FILED_UNDER.items() if under == name and alias not in names]


def _describe(
    name: str, recordings: Recordings, lists: Sequence[Recorded], near: set[str]
) -> dict[str, object]:
    model, names = recordings.models[name], sorted(recordings.models)
    own = [each for each in lists if each.model == name]
    plainest = [each for each in own if not each.heavy] or own
    aliases, line = _aliases(name, names), read_name(name).line
    filed_together = {*aliases, *(n for pair in FILED_UNDER.items() if name in pair for n in pair)}
    spelt = [each for other in names for each in (other, *_aliases(other, names))]
    twins = near.union(filed_together, *(_aliases(other, names) for other in near))
    return {
        "name": name,
        "family": model.family or read_name(name).family or "",
        "line": line,
        "first_recorded": min(model.days),
        "last_recorded": max(model.days),
        "channels": sorted(model.channels),
        "count": len(own),
        "effort": next((e for e in EFFORTS if any(e in each.efforts for each in plainest)), None),
        "heavy": any(each.heavy for each in own),
        "aliases": aliases,
        "twins": [each for each in spelt if each in twins and read_name(each).line != line],
        "successors": [
            each
            for each in spelt
            if any(read_name(each).succeeds(read_name(old)) for old in (name, *aliases))
        ],
    }


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")


def _base64(values: object, kind: str) -> str:
    return base64.b64encode(np.array(values).astype(kind).tobytes()).decode()


def _scorer(
    lists: Sequence[tuple[int, ...]], classes: np.ndarray, folds: np.ndarray, owners: Sequence[str]
) -> _Scorer:
    views = _matrices(lists)
    total, signals, likelihoods = _fit_signals(views, classes, folds)
    contrasts = _contrasts(np.hstack(views) @ total.weights + total.offsets, classes)
    strengths, levels, fit_spreads = _levels(signals, contrasts, classes)
    expected = class_means(likelihoods, classes)
    leads = np.diag(expected)[:, None] - expected

    drawn = _drawn([len(each) for each in lists])
    # A pattern that mere chance fits is fitted by any model that writes near to chance.
    by_chance = _shares(np.hstack(drawn) @ total.weights + total.offsets, contrasts, strengths)
    fit_spreads = np.maximum(fit_spreads, _UNSTEADY * (by_chance.mean(0) / levels >= FITS))
    chance_weights, chance_offset = _chance(views, drawn)
    weights = np.column_stack([total.weights, chance_weights])
    scales = [_rounded(most / (WEIGHT_ZERO - 2)) for most in np.abs(weights).max(0)]
    document = {
        "patterns": [
            {
                "model": name,
                "signal": [scales[at], _rounded(total.offsets[at])],
                "bar": _rounded(total.bars[at]),
                "strength": _rounded(strengths[at]),
                "level": _rounded(levels[at]),
                "contrast": [round(float(each), 5) for each in contrasts[at]],
            }
            for at, name in enumerate(owners)
        ],
        "chance": [scales[-1], _rounded(chance_offset)],
        "weights": _base64(np.rint(weights / scales) + WEIGHT_ZERO, "<u2"),
    }
    return _Scorer(document, fit_spreads, (leads + leads.T) / 2 < TWIN_LEAD)


def _cut(numbers: tuple[int, ...]) -> tuple[int, ...]:
    """The list at some length that is short. Its sum picks which."""
    return numbers[: features.SHORTEST + sum(numbers) % (WHOLE - features.SHORTEST)]


def fit(recordings: Recordings, source: str, licence: str = "") -> dict[str, object]:
    counts = Counter((each.model, each.heavy) for each in recordings.lists)
    patterns = sorted(pattern for pattern, count in counts.items() if count >= FEWEST_LISTS)
    names = sorted(recordings.models)
    if thin := set(names) - {name for name, _ in patterns}:
        raise DataError(f"{', '.join(sorted(thin))}: a model needs {FEWEST_LISTS} lists or more.")
    if len(names) < 2:
        raise DataError("Models are told from each other, so the fit needs two or more.")
    # Sorted, so that the order of the files does not matter.
    lists = sorted(
        (each for each in recordings.lists if (each.model, each.heavy) in patterns),
        key=lambda each: each.numbers,
    )
    classes = np.array([patterns.index((each.model, each.heavy)) for each in lists])
    owners, folds = [name for name, _ in patterns], _folds(lists, classes)
    whole = _scorer([each.numbers for each in lists], classes, folds, owners)
    short = _scorer([_cut(each.numbers) for each in lists], classes, folds, owners)
    plainest = {name: owners.index(name) for name in names}
    marks = sorted({mark for each in recordings.lists for mark in marks_of(each.numbers)})
    return {
        "schema_version": 2,
        "source": source,
        "licence": licence,
        "features": features.fingerprint(),
        "models": [
            _describe(name, recordings, lists, {n for n in names if whole.twins[at, plainest[n]]})
            | {"wobble": round(float(whole.fit_spreads[at]), 2)}
            for name, at in plainest.items()
        ],
        "whole": whole.document,
        "short": short.document,
        "marks": _base64(marks, "<u4"),
    }
