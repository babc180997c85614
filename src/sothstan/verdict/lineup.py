"""Which baselines can stand beside the claimed model's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..text import Text
from ..types import Baseline


class Lineup(NamedTuple):
    variants: list[Baseline]
    """The claimed model's baselines, newest first. The newest gives the prompts and the shape."""
    rivals: list[Baseline]
    skipped: list[Text]


def line_up(claimed: Baseline | Sequence[Baseline] | None, rivals: Sequence[Baseline]) -> Lineup:
    """A baseline among the rivals that bears the claimed name is a variant."""
    given = [claimed] if isinstance(claimed, Baseline) else list(claimed or ())
    if not given:
        return Lineup([], [], [])
    lead = max(given, key=lambda baseline: baseline.date)
    names = {baseline.model.casefold() for baseline in given}
    asked = {question.id for question in lead.questions}
    lineup = Lineup([lead], [], [])
    for baseline in dict.fromkeys([*given, *rivals]):
        if not asked <= {question.id for question in baseline.questions}:
            name = f"{baseline.model} ({baseline.date[:10]})"
            lineup.skipped.append(
                Text(
                    f"The baseline of {name} was collected with other prompts and is skipped.",
                    f"{name} 的基线用的是另一套提问，已跳过。",
                )
            )
        elif baseline is not lead:
            (lineup.variants if baseline.model.casefold() in names else lineup.rivals).append(
                baseline
            )
    lineup.variants[1:] = sorted(lineup.variants[1:], key=lambda b: b.date, reverse=True)
    return lineup
