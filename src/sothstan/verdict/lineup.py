"""Which baselines can stand beside the claimed model's."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import UsageError
from ..identity.baselines.baseline_test import Lineup
from ..identity.baselines.thresholds import MIN_QUESTIONS
from ..probes import outdated_in
from ..probes.probe import Phase
from ..text import Text
from ..types import Baseline

_FEWEST_CALIBRATION = 3


def _named(baseline: Baseline) -> str:
    return f"{baseline.model} ({baseline.date[:10]})"


def _check_whole(baseline: Baseline) -> None:
    """A file is held to this by its schema; one made in memory must be too."""
    questions = baseline.questions
    if len(questions) < MIN_QUESTIONS or any(
        not each.design or len(each.calibration) < _FEWEST_CALIBRATION for each in questions
    ):
        raise UsageError(
            f"The baseline of {_named(baseline)} cannot be tested against: it needs "
            f"{MIN_QUESTIONS} questions, each with design and calibration replies.",
            f"{_named(baseline)} 的基线无法用于检验：至少需要 {MIN_QUESTIONS} 个问题，"
            "且每个问题都有设计用和校准用的回复。",
        )


def _is_current(baseline: Baseline) -> bool:
    return all(probe.schedule.phase is not Phase.IDENTITY for probe in outdated_in(baseline))


def _outdated(baseline: Baseline) -> list[Text]:
    names = ", ".join(probe.name for probe in outdated_in(baseline))
    lost = Text("that record", "该记录") if _is_current(baseline) else Text("all of it", "整份基线")
    text = Text(
        f"The baseline of {_named(baseline)} was recorded by an older version of {names}, so "
        f"{lost.en} is skipped. Collect it again.",
        f"{_named(baseline)} 的基线是用旧版 {names} 采集的，{lost.zh}已跳过。请重新采集。",
    )
    return [text] if names else []


def line_up(claimed: Baseline | Sequence[Baseline] | None, rivals: Sequence[Baseline]) -> Lineup:
    """A baseline among the rivals that bears the claimed name is a variant."""
    given = [claimed] if isinstance(claimed, Baseline) else list(claimed or ())
    every = list(dict.fromkeys([*given, *rivals])) if given else []
    for baseline in every:
        _check_whole(baseline)
    skipped = [text for baseline in every for text in _outdated(baseline)]
    lead = max(filter(_is_current, given), key=lambda baseline: baseline.date, default=None)
    if lead is None:
        return Lineup([], [], skipped)
    names = {baseline.model.casefold() for baseline in given}
    asked = {question.id for question in lead.questions}
    lineup = Lineup([lead], [], skipped)
    for baseline in filter(_is_current, every):
        if not asked <= {question.id for question in baseline.questions}:
            skipped.append(
                Text(
                    f"The baseline of {_named(baseline)} was collected with other prompts and is "
                    "skipped.",
                    f"{_named(baseline)} 的基线用的是另一套提问，已跳过。",
                )
            )
        elif baseline is not lead:
            side = lineup.variants if baseline.model.casefold() in names else lineup.rivals
            side.append(baseline)
    lineup.variants[1:] = sorted(lineup.variants[1:], key=lambda b: b.date, reverse=True)
    return lineup
