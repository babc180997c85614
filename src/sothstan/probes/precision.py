"""Continuations at temperature 0. Coarser weights leave the baseline's path sooner."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..types import Answer, Request, text_id
from .probe import Probe, Seen, Setup
from .words import words

_TOPICS = (
    "a lighthouse keeper's morning",
    "why bread goes stale",
    "the smell of a library",
    "a city after heavy snow",
    "how to calm a nervous dog",
    "an old bicycle",
    "what makes a good neighbour",
    "a night market",
    "learning to swim as an adult",
    "the last train home",
    "a garden left alone for years",
    "why people keep diaries",
)
_PROMPTS = tuple(f"Write two sentences about {topic}." for topic in _TOPICS)
_CAP = 32
_WORDS = 24
REPEATS = 6


class Run(NamedTuple):
    words: Answer
    logprobs: tuple[float, ...]


def agreement(first: Run, second: Run) -> tuple[int, bool]:
    """How many words two runs share from the start, and whether they then part."""
    # A last word may have been cut by the cap.
    compared = min(len(first.words), len(second.words)) - 1
    shared = next((i for i in range(compared) if first.words[i] != second.words[i]), None)
    return (max(compared, 0), False) if shared is None else (shared, True)


def closest(run: Run, references: list[Run]) -> Run:
    return max(references, key=lambda reference: agreement(run, reference)[0])


def _request(prompt: str, turn: int) -> Request:
    # A repeat differs in its cap, so that a cache keyed on the whole request misses it.
    return Request(
        f"precision/{text_id(prompt)}/{turn}",
        (prompt,),
        _CAP + turn,
        temperature=0.0,
        logprobs=True,
        normalise=lambda reply: words(reply.text, _WORDS),
    )


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    """A check repeats prompts only if many part from the baseline, to see if that is chance."""
    if setup.collecting:
        return [_request(prompt, turn) for prompt in _PROMPTS for turn in (0, 1)]
    reference = setup.reference.get("precision", {})
    prompts = [prompt for prompt in _PROMPTS if text_id(prompt) in reference]
    runs = _read({key: each for key, each in seen.items() if key.endswith("/0")})
    parted = [
        prompt
        for prompt in prompts
        for run in runs.get(text_id(prompt), [])
        if agreement(run, closest(run, reference[text_id(prompt)]))[1]
    ]
    repeated = parted[:REPEATS] if len(parted) >= REPEATS else []
    return [_request(prompt, 0) for prompt in prompts] + [_request(p, 1) for p in repeated]


def _read(seen: Seen) -> dict[str, Any]:
    """For each prompt, its `Run`s. One that thought first, or had no temperature, is no run."""
    runs: dict[str, list[Run]] = {}
    for key, each in sorted(seen.items()):
        if each.answer and not each.thought and "temperature" not in each.dropped:
            runs.setdefault(key.partition("/")[0], []).append(Run(each.answer, each.logprobs))
    return runs


PROBE = Probe(_plan, _read)
