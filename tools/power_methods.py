"""The methods that the benchmark runs: ours, through the product's own code, and two rivals."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from power_cases import Trial, jensen_shannon

from sothstan import Baseline, Verdict, decide
from sothstan.probes import read
from sothstan.probes.questions import Block
from sothstan.registry import demo_baselines
from sothstan.runner.check import Check
from sothstan.runner.compare import likeness_of, rounds
from sothstan.runner.options import Options
from sothstan.types import Answer, Observation
from sothstan.verdict.examination import Examination
from sothstan.verdict.likeness import Likeness
from sothstan.verdict.planner import Planner
from sothstan.verdict.thresholds import ALPHA, DEPTHS

Serve = Callable[[str], Answer]
_PERMUTATIONS = 199
_JS_THRESHOLD = 0.25


@cache
def questions_budget(depth: str) -> int:
    """What a default check at this depth leaves for questions after its other probes."""
    claimed, rival = demo_baselines()
    return Check("localhost", claimed.model, Options(depth=depth), [claimed], [rival]).plan[
        "questions"
    ]


def _observed(stem: str, replies: Sequence[Answer]) -> list[Observation]:
    return [Observation(f"{stem}/{index}", answer=reply) for index, reply in enumerate(replies)]


def run_check(
    claimed: Baseline,
    rivals: Sequence[Baseline],
    serve: Serve,
    depth: str,
    budget: int | None = None,
    for_history: bool = False,
) -> tuple[Verdict, int]:
    """The verdict, and the questions that it took."""
    examination = Examination([claimed], rivals)
    planner = Planner(
        examination, budget or questions_budget(depth), DEPTHS[depth].share, for_history
    )
    observations: list[Observation] = []
    while asks := planner.next_round():
        for question, stage, size in asks:
            replies = tuple(serve(question) for _ in range(size))
            examination.add(Block(question, stage, replies, size))
            observations += _observed(f"questions/{question}/{stage}", replies)
    return decide(read(observations), claimed, rivals), len(observations)


def run_compare(trial: Trial, requests: int, stop_early: bool = True) -> Likeness:
    """The claimed model on one side, and the trial's endpoint on the other."""
    observations: list[Observation] = []
    for blocks in rounds(list(trial.cells), requests):
        for question, stage, size in blocks:
            for side, serve in (("questions", trial.serve_claimed), ("peer/0", trial.serve)):
                observations += _observed(
                    f"{side}/{question}/{stage}", [serve(question) for _ in range(size)]
                )
        if stop_early and likeness_of(observations).outcome == "different":
            break
    return likeness_of(observations)


def even_sample(trial: Trial, budget: int) -> list[tuple[Sequence[Answer], list[Answer]]]:
    """Baseline and new replies for each question. The rivals spread their whole budget evenly."""
    questions = trial.claimed.questions
    return [
        (question.replies, [trial.serve(question.id) for _ in range(size)])
        for at, question in enumerate(questions)
        if (size := len(range(at, budget, len(questions))))
    ]


def mmd_flags(sample: Sequence[tuple[Sequence[Answer], list[Answer]]], rng: random.Random) -> bool:
    """A permutation test at our alpha on the unbiased squared MMD, summed over questions.

    The kernel counts the positions at which two replies agree, and replies are permuted within
    their question.
    """
    observed, permuted = 0.0, [0.0] * _PERMUTATIONS
    for old, new in sample:
        if len(new) < 2:
            continue
        pooled = [tuple(enumerate(reply)) for reply in (*new, *old)]
        everywhere = Counter(place for reply in pooled for place in reply)
        rows = [(reply, sum(everywhere[place] for place in reply)) for reply in pooled]
        whole = sum(row for _, row in rows)
        m, n, width = len(new), len(old), len(pooled[0])

        def mmd(chosen, m=m, n=n, width=width, whole=whole):
            counts = Counter(place for reply, _ in chosen for place in reply)
            inside = sum(count * count for count in counts.values())
            across = sum(row for _, row in chosen) - inside
            outside = whole - inside - 2 * across
            return (
                (inside - m * width) / (m * (m - 1))
                + (outside - n * width) / (n * (n - 1))
                - 2 * across / (m * n)
            )

        observed += mmd(rows[:m])
        permuted = [total + mmd(rng.sample(rows, m)) for total in permuted]
    as_large = sum(total >= observed - 1e-9 for total in permuted)
    return (1 + as_large) / (1 + _PERMUTATIONS) <= ALPHA + 1e-12


def js_flags(sample: Sequence[tuple[Sequence[Answer], list[Answer]]]) -> bool:
    """The mean Jensen-Shannon divergence over cells, against one fixed threshold."""
    divergences = [
        jensen_shannon(*columns)
        for old, new in sample
        for columns in zip(zip(*old, strict=True), zip(*new, strict=True), strict=True)
    ]
    return sum(divergences) / len(divergences) > _JS_THRESHOLD
