"""Whether the weights are coarser than the baseline's, from continuations at temperature 0.

Exact repeats cannot be demanded: servers differ from themselves, and 8-bit weights are as good
as full ones. So the measure is the chance, at each word, of leaving the baseline's path, and it
must pass the endpoints' own chance of leaving their paths plus an allowance for 8-bit weights.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from ...identity.baselines.words import words
from ...identity.interface import Sign
from ...stats import binomial_tail
from ...text import Text
from ...types import Answer, Area, Figures, Finding, Request, RequestId, Threshold, text_id
from ..judgement import NO_BASELINE, NO_RECORD, Alarm, Case, Judgement, checked_if
from ..probe import Cost, Plan, Probe, Records, Schedule, Seen, Setup, by_first_key

NAME = "precision"
ALPHA = Threshold("alpha_precision", 0.0005, "The precision probe's part of alpha")
WORD_ALLOWANCE = Threshold(
    "precision_allowance", 0.05, "Chance that 8-bit weights leave the baseline's wording at a word"
)
LOGPROB_ALLOWANCE = Threshold(
    "logprob_allowance",
    0.08,
    "Median logprob gap allowed for 8 bits, beyond twice the baseline's own",
)
FEWEST_LOGPROBS = Threshold("logprob_tokens", 20, "Uncertain tokens needed to compare logprobs")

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
_REPEATS = 6
_STEADY = Threshold(
    "precision_steady",
    4,
    "Repeated prompts that must agree with themselves longer than with the baseline",
)


class Continuation(NamedTuple):
    words: Answer
    logprobs: tuple[float, ...]


Pair = tuple[Continuation, Continuation]


def _agreement(first: Continuation, second: Continuation) -> tuple[int, bool]:
    """How many words two continuations share from the start, and whether they then part."""
    # A last word may have been cut by the cap.
    compared = min(len(first.words), len(second.words)) - 1
    shared = next((i for i in range(compared) if first.words[i] != second.words[i]), None)
    return (max(compared, 0), False) if shared is None else (shared, True)


def _partings(pairs: Iterable[Pair]) -> tuple[int, int]:
    """How many pairs part, and at how many words they had the chance to."""
    agreed = [_agreement(*pair) for pair in pairs]
    return sum(parted for _, parted in agreed), sum(length + parted for length, parted in agreed)


class Continuations(NamedTuple):
    by_prompt: Mapping[str, Sequence[Continuation]]
    """One that thought first, or had no temperature, is left out."""

    def own_pairs(self) -> dict[str, Pair]:
        return {key: (each[0], each[1]) for key, each in self.by_prompt.items() if len(each) > 1}

    def beside(self, baseline: Continuations) -> dict[str, Pair]:
        """Each prompt's first continuation, with the baseline's that stays with it longest."""
        return {
            key: (first, max(baseline.by_prompt[key], key=lambda c: _agreement(first, c)[0]))
            for key, (first, *_) in self.by_prompt.items()
            if key in baseline.by_prompt
        }

    def wanders_unlike(self, baseline: Continuations) -> bool:
        """It parts from itself on most repeats, where the baseline's endpoint mostly does not."""
        ours, theirs = self.own_pairs().values(), baseline.own_pairs().values()
        if len(ours) < _STEADY or not theirs:
            return False
        return _partings(ours)[0] > 0.8 * len(ours) and _partings(theirs)[0] < 0.5 * len(theirs)


def _request(prompt: str, turn: int) -> Request:
    # A repeat differs in its cap, so that a cache keyed on the whole request misses it.
    return Request(
        RequestId.of(NAME, text_id(prompt), turn),
        (prompt,),
        _CAP + turn,
        temperature=0.0,
        logprobs=True,
        normalise=lambda reply: words(reply.text, _WORDS),
    )


def _plan(setup: Setup, seen: Seen) -> Plan:
    """A check repeats prompts only if many part from the baseline, to see if that is chance."""
    if setup.collecting:
        yield [_request(prompt, turn) for prompt in _PROMPTS for turn in (0, 1)]
        return
    theirs = setup.claimed.of(Continuations)
    prompts = {text_id(p): p for p in _PROMPTS if text_id(p) in theirs.by_prompt}
    yield [_request(prompt, 0) for prompt in prompts.values()]
    pairs = _read(seen).beside(theirs)
    parted = [p for key, p in prompts.items() if key in pairs and _agreement(*pairs[key])[1]]
    if len(parted) >= _REPEATS:
        yield [_request(prompt, 1) for prompt in parted[:_REPEATS]]


def _read(seen: Seen) -> Continuations:
    usable = [e for e in seen if e.answer and not e.thought and "temperature" not in e.dropped]
    return Continuations(
        {
            key: [Continuation(each.answer or (), each.logprobs) for each in replies]
            for key, replies in by_first_key(usable).items()
        }
    )


def _logprob_gap(pairs: Iterable[Pair]) -> float | None:
    """The typical gap between logprobs, over words that both continuations share."""
    gaps = []
    for first, second in pairs:
        # A word is at least one token, so this many tokens are surely the same on both sides.
        shared = _agreement(first, second)[0]
        values = zip(first.logprobs[:shared], second.logprobs, strict=False)
        # Near-certain tokens differ by nothing, and some servers report 0 for all at temperature 0.
        gaps += [abs(a - b) for a, b in values if max(a, b) < -0.1]
    return median(gaps) if len(gaps) >= FEWEST_LOGPROBS else None


def _obstacle(case: Case) -> Text | None:
    if not case.claimed.of(Continuations).own_pairs():
        return NO_RECORD if case.baseline else NO_BASELINE
    if Sign.CACHED in case.signs:
        return Text("a cache can pass for steady weights", "缓存会让回复显得稳定")
    if case.identity.rival_fits_most:
        return Text("the replies are another model's", "回复来自另一个模型")
    return case.asked_otherwise


def _judge(ours: Continuations, case: Case) -> Judgement:
    if why := _obstacle(case):
        return Judgement(unchecked=why)
    theirs = case.claimed.of(Continuations)
    pairs = ours.beside(theirs)
    parted, chances = _partings(pairs.values())
    repeated = {key: pair for key, pair in ours.own_pairs().items() if key in pairs}
    if len(repeated) < _REPEATS - 1:
        return checked_if(parted < _REPEATS <= len(pairs))
    steady = sum(
        _agreement(*pair)[0] > _agreement(*pairs[key])[0] for key, pair in repeated.items()
    )
    if steady < _STEADY:
        why = Text("it does not repeat itself at temperature 0", "温度为 0 时回复也不固定")
        return Judgement(unchecked=why)
    own_partings = (_partings(each.values()) for each in (theirs.own_pairs(), repeated))
    allowed = max(n / max(words, 1) for n, words in own_partings) + WORD_ALLOWANCE
    by_words = binomial_tail(parted, chances, allowed) < ALPHA
    gap, own_gap = _logprob_gap(pairs.values()), _logprob_gap(theirs.own_pairs().values())
    by_logprobs = gap is not None and own_gap is not None and gap > 2 * own_gap + LOGPROB_ALLOWANCE
    if not (by_words or by_logprobs):
        return Judgement()
    text = Text(
        f"At temperature 0, {parted} of {len(pairs)} replies leave the baseline's wording, by "
        "more than 8-bit weights would cause: the weights are coarser, or not the same.",
        f"温度为 0 时，{len(pairs)} 条回复中有 {parted} 条偏离基线，幅度超过 8 位量化所能造成的："
        "权重精度更低，或者不是同一份权重。",
    )
    figures: Figures = {
        "parted": parted,
        "prompts": len(pairs),
        "rate": round(parted / chances, 3),
        "allowed_rate": round(allowed, 3),
        "logprob_gap": gap and round(gap, 3),
    }
    return Judgement([Finding("precision_differs", "alarm", text, figures)])


_COARSER = Alarm(
    "precision_differs",
    Text("it seems to run on coarser or altered weights", "它用的像是低精度或改动过的权重"),
    Text(
        "Ask the seller who hosts the model, and at what precision.",
        "请卖家说明模型由谁部署、用的是什么精度。",
    ),
)

PROBE = Probe(
    NAME,
    Text("the precision of the weights", "权重精度"),
    Area.MODEL,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9a-f]{10}/[0-9]"),
    schedule=Schedule(
        priority=120,
        skip=lambda setup: setup.needs_record(setup.claimed.of(Continuations).by_prompt),
    ),
    cost=Cost(to_confirm=_REPEATS),
    alarms=(_COARSER,),
)
