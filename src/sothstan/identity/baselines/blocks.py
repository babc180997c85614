"""Blocks: how many new replies each has, and which calibration replies are its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...types import Answer, Question
from . import thresholds

# The calibration replies of a question's blocks in turn; the last figure repeats.
# With n of them and m new replies, a diverted reply multiplies the e-value by about
# (n + m) / m, so the first block is small: it decides a plain swap at once, and leaves most
# of a good question's calibration for later.
CALIBRATION = (13, 14, 18)
_LARGEST = 6
_FIRST_BLOCKS = (2, 4)
_LATER_BLOCKS = 8


class Block(NamedTuple):
    """New replies to one question, fixed in number before they were sent."""

    question: str
    stage: int
    replies: tuple[Answer, ...]
    """Those that took a retry come last."""
    planned: int
    retried: int = 0
    failures: int = 0
    """Attempts that failed and were made again."""
    shortest_cut: int | None = None
    """The fewest items in a reply that the cap cut short."""
    other_cap: bool = False
    """A reply shows that the endpoint may not have applied the cap that it was sent."""

    @property
    def at_first_try(self) -> tuple[Answer, ...]:
        return self.replies[: len(self.replies) - self.retried]

    @property
    def unknown(self) -> int:
        """The requests whose first attempt gave no answer. What it held may be the reason."""
        return self.planned - len(self.replies) + self.retried

    @property
    def lost(self) -> int:
        """All attempts that gave no answer."""
        return self.planned - len(self.replies) + self.failures


@dataclass(frozen=True)
class AnswerBlocks:
    """All of a run's blocks, in the order they were planned."""

    blocks: tuple[Block, ...] = ()
    peers: Mapping[int, tuple[Block, ...]] = field(default_factory=dict)
    """Those of the other models that were asked, by their place in `Run.peers`."""

    def by_question(self) -> dict[str, list[Answer]]:
        replies: dict[str, list[Answer]] = {}
        for block in self.blocks:
            replies.setdefault(block.question, []).extend(block.replies)
        return replies


class Stage(NamedTuple):
    size: int
    calibration: slice


def block_size(stage: int) -> int:
    return _FIRST_BLOCKS[stage] if stage < len(_FIRST_BLOCKS) else _LATER_BLOCKS


def block_sizes(samples: int) -> list[int]:
    """The blocks that make up so many replies to one question."""
    sizes: list[int] = []
    while sum(sizes) < samples:
        sizes.append(min(samples - sum(sizes), block_size(len(sizes))))
    return sizes


def unanswered(blocks: Sequence[Block]) -> float:
    """The share of requests that ended without an answer."""
    planned = sum(block.planned for block in blocks)
    return 1 - sum(len(block.replies) for block in blocks) / planned if planned else 0.0


def is_void(block: Block) -> bool:
    """Loss can depend on content, so what survives heavy loss is no fair sample."""
    return len(block.replies) < block.planned * (1 - thresholds.MAX_BLOCK_LOSS)


@lru_cache(maxsize=256)
def _stages(pool: int) -> tuple[Stage, ...]:
    wanted: list[tuple[int, int]] = []
    while True:
        size, share = block_size(len(wanted)), CALIBRATION[min(len(wanted), len(CALIBRATION) - 1)]
        # A block may run a little short, so that a few lost replies do not cost a whole one.
        if sum(taken for _, taken in wanted) + share * 2 // 3 > pool:
            break
        wanted.append((size, share))
    if len(wanted) < 2:  # too shallow to divide
        return (Stage(min(_LARGEST, max(1, pool * 3 // 5)), slice(0, pool)),)
    stages, start, whole = [], 0, sum(share for _, share in wanted)
    for size, share in wanted:
        stages.append(Stage(size, slice(start * pool // whole, (start + share) * pool // whole)))
        start += share
    return tuple(stages)


def stages(question: Question) -> tuple[Stage, ...]:
    """The question's blocks. Their calibration replies never overlap."""
    return _stages(len(question.calibration))


def calibration_for(question: Question, stage: int) -> slice | None:
    available = stages(question)
    return available[stage].calibration if stage < len(available) else None
