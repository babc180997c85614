"""Keeping the output cap from deciding what a reply is.

Where both sides were cut by one cap, their replies are alike as they stand. Where one side may
have had more room, only the first few items are compared: as many as neither side's cap reaches.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...types import Answer, Baseline
from .blocks import Block

Widths = Mapping[str, int]
"""The items that are compared, for each question whose replies are shortened."""
_SHORT_BY_CHOICE = 8
"""One design reply in so many may be short for another reason than the cap."""


def _had_more_room(baseline: Baseline) -> bool:
    """An endpoint that applies caps cuts some other probe's reply short, and overruns no cap."""
    replies = baseline.observations
    overran = any((r.output_tokens or 0) > r.cap * r.choices + 1 for r in replies if not r.thought)
    return bool(baseline.shape.headroom) or overran or all(r.finish != "length" for r in replies)


def _width(lengths: Iterable[int | None]) -> int | None:
    """The last item of a reply that was cut may itself be cut."""
    known = [length for length in lengths if length is not None]
    return max(1, min(known) - 1) if known else None


def _usual_least(replies: Sequence[Answer]) -> int:
    return sorted(map(len, replies))[len(replies) // _SHORT_BY_CHOICE]


def against_baselines(blocks: Sequence[Block], variants: Sequence[Baseline]) -> Widths:
    """A baseline does not say which of its replies were cut, so its shortest are taken to be."""
    differing = {block.question for block in blocks if block.other_cap}
    cut = {block.question for block in blocks if block.shortest_cut}
    if cut and any(map(_had_more_room, variants)):
        differing |= cut
    widths = {}
    for key in differing:
        theirs = [_usual_least(q.design) for v in variants for q in v.questions if q.id == key]
        ours = [block.shortest_cut for block in blocks if block.question == key]
        widths[key] = _width([*theirs, *ours]) or 1
    return widths


def between_endpoints(blocks: Sequence[Block]) -> Widths:
    """`blocks` are those of both sides."""
    differing = {block.question for block in blocks if block.other_cap}
    widths = {k: _width(b.shortest_cut for b in blocks if b.question == k) for k in differing}
    return {key: width for key, width in widths.items() if width}


def _first(replies: Iterable[Answer], width: int | None) -> tuple[Answer, ...]:
    return tuple(reply[:width] for reply in replies)


def narrow_block(block: Block, widths: Widths) -> Block:
    return block._replace(replies=_first(block.replies, widths.get(block.question)))


def narrow_baseline(baseline: Baseline, widths: Widths) -> Baseline:
    if not widths:
        return baseline
    questions = tuple(
        replace(
            question,
            design=_first(question.design, widths.get(question.id)),
            calibration=_first(question.calibration, widths.get(question.id)),
        )
        for question in baseline.questions
    )
    return replace(baseline, questions=questions)
