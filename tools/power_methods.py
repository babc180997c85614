"""The methods that the benchmark runs: ours, through the product's own loop, and two rivals."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, count
from unittest.mock import patch

from power_cases import Trial, jensen_shannon, written

import sothstan
from sothstan import Baseline
from sothstan.identity.baselines.questions import QUESTIONS as BUILT_IN
from sothstan.identity.baselines.words import choices
from sothstan.identity.depths import DEPTHS
from sothstan.mock import AQUA, Call, Completion, Relay
from sothstan.runner.check import SAMPLES_WITH_CHEAPER, Check
from sothstan.runner.identity_tests import identity_test_for
from sothstan.runner.options import Options
from sothstan.runner.results import Result
from sothstan.storage.registry import demo_baselines
from sothstan.types import Answer, Question, Reply, text_id
from sothstan.verdict.thresholds import THRESHOLDS

Serve = Callable[[str], str]
"""Gives the text of a reply to the question with this id."""
URL = "http://localhost/v1"
QUESTIONS = "questions"
_PERMUTATIONS = 199
_JS_THRESHOLD = 0.25


def answering(serve: Serve, prompts: Sequence[str]) -> Callable[[Call], Completion]:
    """A model whose answers to the questions are `serve`'s. All else, usage included, is the
    mock's, as it is in every baseline here: only the answers tell the models apart."""

    def model(call: Call) -> Completion:
        reply, prompt = AQUA(call), call.prompt.rpartition("\n")[0]
        if prompt not in prompts:
            return reply
        text = serve(text_id(prompt))
        return replace(reply, text=text, output_tokens=2 * len(text.split()), capped=False)

    return model


def as_collected(baseline: Baseline) -> Baseline:
    """With the replies as the product keeps them, and the mock's record of the other probes."""

    def kept(replies: Sequence[Answer]) -> tuple[Answer, ...]:
        return tuple(filter(None, (choices(Reply(written(reply))) for reply in replies)))

    recorded = next(each for each in demo_baselines() if each.model == AQUA.name)
    return replace(
        baseline,
        questions=tuple(
            Question(q.prompt, kept(q.design), kept(q.calibration)) for q in baseline.questions
        ),
        observations=recorded.observations,
        probe_versions=recorded.probe_versions,
    )


def _planned(depth: str, requests: int | None = None) -> int:
    claimed = demo_baselines()[0]
    options = Options(depth=depth, probes=requests and [QUESTIONS])
    with patch.dict(
        DEPTHS, {depth: DEPTHS[depth]._replace(baseline_requests=requests)} if requests else {}
    ):
        test = identity_test_for(claimed.model, options, [claimed])
        return Check(URL, claimed.model, options, test).plan[QUESTIONS]


@cache
def questions_budget(depth: str) -> int:
    """What a default check at this depth plans for questions."""
    return _planned(depth)


@cache
def _requests_for(questions: int, depth: str) -> int:
    return next(n for n in count(questions) if _planned(depth, n) >= questions)


def run_check(
    claimed: Baseline,
    rivals: Sequence[Baseline],
    serve: Serve,
    seed: object,
    depth: str = "standard",
    questions: int | None = None,
    for_history: bool = False,
) -> Result:
    """A default check, or with `questions` one that asks at most so many and nothing else."""
    model = answering(serve, [question.prompt for question in claimed.questions])
    rng = random.Random(str(seed))
    options = Options(
        depth=depth,
        probes=questions and [QUESTIONS],
        context_tokens=1000 if depth == "deep" else None,
        transport=Relay(model, seed=rng.getrandbits(32)),
        rng=rng,
        concurrency=1,
    )
    requests = _requests_for(questions, depth) if questions else DEPTHS[depth].baseline_requests
    with patch.dict(DEPTHS, {depth: DEPTHS[depth]._replace(baseline_requests=requests)}):
        test = identity_test_for(claimed.model, options, [claimed], rivals, for_history)
        return Check(URL, claimed.model, options, test).run()


def questions_asked(result: Result) -> int:
    return sum(each.id.probe == QUESTIONS and each.id.peer is None for each in result.observations)


def run_pair(trial: Trial, seed: object, cheaper: bool):
    """`compare` or `probe --cheaper`, of the claimed model and the trial's endpoint."""
    prompts = [question.prompt for question in trial.claimed.questions]
    sides = {"a": answering(trial.say_claimed, prompts), "b": answering(trial.say, prompts)}
    rng = random.Random(str(seed))
    options = {"questions": prompts, "transport": Relay(sides), "rng": rng, "concurrency": 1}
    if not cheaper:
        return sothstan.compare(URL, "a", other_model="b", **options).likeness
    # As many replies as the built-in questions would get.
    samples = SAMPLES_WITH_CHEAPER * len(BUILT_IN) // len(prompts)
    result = sothstan.probe(URL, "a", ["b"], probes=[QUESTIONS], samples=samples, **options)
    return result.verdict.cheaper["b"]


def even_sample(trial: Trial, budget: int) -> list[tuple[Sequence[Answer], list[Answer]]]:
    """Baseline and new replies for each question. The rivals spread their whole budget evenly,
    over as many questions as can have the two replies that the MMD needs."""
    questions = trial.claimed.questions[: budget // 2]
    return [
        (question.replies, [trial.serve(question.id) for _ in range(size)])
        for at, question in enumerate(questions)
        if (size := len(range(at, budget, len(questions))))
    ]


class _Pooled:
    """One question's replies, the new ones first. The kernel counts positions that agree."""

    def __init__(self, old: Sequence[Answer], new: Sequence[Answer]) -> None:
        replies = [tuple(enumerate(reply)) for reply in (*new, *old)]
        everywhere = Counter(chain.from_iterable(replies))
        self.rows = [(reply, sum(everywhere[place] for place in reply)) for reply in replies]
        self.whole = sum(row for _, row in self.rows)
        self.m, self.n, self.width = len(new), len(old), len(replies[0])

    def mmd(self, chosen: Sequence[tuple[tuple, int]]) -> float:
        """The unbiased squared MMD between the chosen replies and the others."""
        m, n = self.m, self.n
        replies, rows = zip(*chosen, strict=True)
        inside = sum(count * count for count in Counter(chain.from_iterable(replies)).values())
        across = sum(rows) - inside
        outside = self.whole - inside - 2 * across
        return (
            (inside - m * self.width) / (m * (m - 1))
            + (outside - n * self.width) / (n * (n - 1))
            - 2 * across / (m * n)
        )


def mmd_flags(sample: Sequence[tuple[Sequence[Answer], list[Answer]]], rng: random.Random) -> bool:
    """A permutation test at our alpha, on the MMD summed over questions, each permuted alone."""
    pools = [_Pooled(old, new) for old, new in sample if len(new) >= 2]
    observed = sum(pool.mmd(pool.rows[: pool.m]) for pool in pools)
    as_large = 1
    for _ in range(_PERMUTATIONS):
        as_large += sum(p.mmd(rng.sample(p.rows, p.m)) for p in pools) >= observed - 1e-9
        if as_large / (1 + _PERMUTATIONS) > THRESHOLDS["alpha"] + 1e-12:
            return False
    return True


def js_flags(sample: Sequence[tuple[Sequence[Answer], list[Answer]]]) -> bool:
    """The mean Jensen-Shannon divergence over cells, against one fixed threshold."""
    divergences = [
        jensen_shannon(*columns)
        for old, new in sample
        for columns in zip(zip(*old, strict=True), zip(*new, strict=True), strict=True)
    ]
    return sum(divergences) / len(divergences) > _JS_THRESHOLD
