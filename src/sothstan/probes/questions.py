"""Open choices, several in one reply: the main evidence."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import Any, NamedTuple

from ..types import Answer, Request, text_id
from .probe import Probe, Seen, Setup
from .prompts import vary
from .words import choices

CAP = 60
_FIRST_BLOCKS = (2, 4)
_LATER_BLOCKS = 8


class Block(NamedTuple):
    """New replies to one question, fixed in number before they were sent."""

    question: str
    stage: int
    replies: tuple[Answer, ...]
    planned: int


def block_size(stage: int) -> int:
    return _FIRST_BLOCKS[stage] if stage < len(_FIRST_BLOCKS) else _LATER_BLOCKS


def block_sizes(samples: int) -> list[int]:
    """The blocks that make up so many replies to one question."""
    sizes: list[int] = []
    while sum(sizes) < samples:
        sizes.append(min(samples - sum(sizes), block_size(len(sizes))))
    return sizes


def block_requests(prompt: str, stage: int, size: int, rng: random.Random) -> list[Request]:
    stem = f"questions/{text_id(prompt)}/{stage}"
    return [
        Request(f"{stem}/{i}", (vary(prompt, rng),), CAP, normalise=choices) for i in range(size)
    ]


def for_peer(index: int, requests: list[Request]) -> list[Request]:
    """The same requests, addressed to another model."""
    return [replace(r, id=f"peer/{index}/{r.id.partition('/')[2]}") for r in requests]


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    """`samples` replies to each question. A check has `verdict.planner` choose instead."""
    if setup.collecting:
        return [r for prompt in setup.prompts for r in _until_enough(prompt, setup, seen)]
    return [
        request
        for stage, size in enumerate(block_sizes(setup.samples))
        for prompt in setup.prompts
        for request in block_requests(prompt, stage, size, setup.rng)
    ]


def _until_enough(prompt: str, setup: Setup, seen: Seen) -> list[Request]:
    """A baseline asks again for what was lost, up to half as many again."""
    name = text_id(prompt)
    lost = sum(key.startswith(name) and each.answer is None for key, each in seen.items())
    return block_requests(prompt, 0, setup.samples + min(lost, setup.samples // 2), setup.rng)


def read_blocks(seen: Seen) -> dict[str, Any]:
    """One `Block` for each question and stage, in the order they were planned."""
    grouped: dict[str, list[Answer | None]] = {}
    for key, observation in seen.items():
        grouped.setdefault(key.rpartition("/")[0], []).append(observation.answer)
    blocks = {}
    for key, answers in grouped.items():
        *_, question, stage = key.split("/")
        blocks[key] = Block(question, int(stage), tuple(filter(None, answers)), len(answers))
    return blocks


PROBE = Probe(_plan, read_blocks)
