"""Blocks: how many new replies each has, and which calibration replies are its own."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ..probes.questions import Block, block_size
from ..types import Question
from . import thresholds

# The calibration replies of a question's blocks in turn; the last figure repeats.
# A diverted reply is worth about (n + m) / m, so the first block is small and rich: it decides
# a plain swap at once, and leaves most of a good question's calibration for later.
CALIBRATION = (13, 14, 18)
_LARGEST = 6


class Stage(NamedTuple):
    size: int
    calibration: slice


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
