"""Baseline files. A stranger's is safe to load: the schema bounds all that it can make us send."""

from __future__ import annotations

from collections.abc import Set
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from ..probes import BY_NAME
from ..types import Baseline, Json, Question
from . import chain, files, records
from .observations import answer_from_json, observation_from_json, observation_to_json
from .schema import invalid, load_schema, validate

MAX_BYTES = 4 * 2**20
_COMMON = frozenset({"model", "date", "tags", "observations"})
_TELLING = 4
"""A file with so many of a baseline's own fields is meant for one, even if it is damaged."""
_DIGESTS: WeakKeyDictionary[Baseline, str] = WeakKeyDictionary()


def to_json(baseline: Baseline) -> Json:
    return {
        **records.fields_to_json(baseline, "schema_version", "model", "family", "date", "host"),
        "demo": baseline.demo,
        **({} if baseline.thinking is None else {"thinking": chain.plain(baseline.thinking)}),
        **records.fields_to_json(
            baseline, "tags", "shape", "seed", "adversarial", "probe_versions"
        ),
        "questions": [
            {
                "prompt": question.prompt,
                "design": [" ".join(reply) for reply in question.design],
                "calibration": [" ".join(reply) for reply in question.calibration],
                **({"lost": question.lost} if question.lost else {}),
            }
            for question in baseline.questions
        ],
        "observations": [observation_to_json(each) for each in baseline.observations],
    }


def from_json(document: Any, name: object) -> Baseline:
    checked = validate(document, "baseline", name)
    try:
        datetime.fromisoformat(checked["date"])
    except ValueError:
        raise invalid(name, "baseline", "date: no such day") from None
    for probe, version in checked["probe_versions"].items():
        if probe not in BY_NAME or version > BY_NAME[probe].records.version:
            raise invalid(name, "baseline", f"probe {probe[:40]!r} is from a newer sothstan")
    questions = tuple(
        Question(
            each["prompt"],
            tuple(map(answer_from_json, each["design"])),
            tuple(map(answer_from_json, each["calibration"])),
            each.get("lost", 0),
        )
        for each in checked["questions"]
    )
    if len({question.id for question in questions}) < len(questions):
        raise invalid(name, "baseline", "questions: a prompt is repeated")
    seen = tuple(observation_from_json(each, name, "baseline") for each in checked["observations"])
    return records.from_json(Baseline, checked, questions=questions, observations=seen)


def resembles(keys: Set[str], whole: bool) -> bool:
    """Whether a file is meant for a baseline, by its keys: all of them if it is `whole`."""
    fields = set(load_schema("baseline")["properties"])
    nothing_else = keys <= fields and ("schema_version" in keys or not whole)
    return nothing_else or len(keys & (fields - _COMMON)) >= _TELLING


def digest_of(baseline: Baseline) -> str:
    """Names the content, however the file is called, indented or encoded."""
    if baseline not in _DIGESTS:
        _DIGESTS[baseline] = chain.digest(to_json(baseline))
    return _DIGESTS[baseline]


def load_baseline(path: files.PathLike) -> Baseline:
    """Raises `FileError`, naming the file and the fault."""
    return from_json(files.read_json(path, MAX_BYTES), path)


def save_baseline(baseline: Baseline, path: files.PathLike) -> None:
    """Replaces any file at `path` in one step. Nothing is written that would not load again."""
    text = files.to_json(validate(to_json(baseline), "baseline", path))
    if len(text.encode("utf-8", "replace")) > MAX_BYTES:
        raise files.too_large(path, MAX_BYTES)
    files.write_text(path, text)
