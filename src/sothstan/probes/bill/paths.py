"""The bill on each path that a client uses: a long prompt, the same again, and streamed or not.

One prompt goes down every path. Only if a path bills more do two others follow, of other lengths
and scripts: a markup is one factor on all three, which neither a hidden prompt nor a recount is.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from ...identity.agent_context import briefing
from ...types import Observation, Request, RequestId, Threshold, text_id
from ..probe import JITTER
from .texts import TEXTS
from .tokenizers import ANY_TOKENIZER, MARKUP

RECOUNT = Threshold(
    "markup_recount",
    0.25,
    "Median markup that is an alarm on a path that bills some texts no higher",
)
PATHS = ("first", "repeated", "json", "stream")
_CAP = 48
_SENTENCE = "The notes above were read with care, and nothing in them needs to change this week."
_ENOUGH = Threshold("markup_min_prompts", 3, "Long prompts that must show a markup on one path")


def _passage(briefings: int, texts: Sequence[str] = ()) -> str:
    rng = random.Random(0)
    return "\n".join([*(briefing(rng) for _ in range(briefings)), *texts])


# Each is past the 1,024 tokens below which vendors cache no prompt.
_PASSAGES = (_passage(2)[:5800], _passage(1, TEXTS * 2), _passage(2))
KEYS = tuple(map(text_id, _PASSAGES))

Bills = Mapping[str, Mapping[str, Observation]]
"""By passage and path."""
Pairs = list[tuple[float, float]]
"""For each passage, the count that is taken for true and the one that was billed."""


def requests_for(probe: str, streamed: bool, rng: random.Random) -> list[list[Request]]:
    """For each passage: the first request, its repeat, and one that is streamed the other way."""
    ways = (("first", None), ("repeated", None), ("json" if streamed else "stream", not streamed))
    requests = []
    for key, passage in zip(KEYS, _PASSAGES, strict=True):
        # The ticket keeps the first request out of any cache that an earlier run filled.
        prompt = (
            f"Ticket {rng.randrange(10**5, 10**6)}. For the record only:\n{passage}\n"
            f"Repeat this line and nothing else:\n{_SENTENCE}"
        )
        requests.append(
            [
                Request(RequestId.of(probe, key, path), (prompt,), _CAP, stream=way, may_fail=True)
                for path, way in ways
            ]
        )
    return requests


class Counts(NamedTuple):
    """One path's counts, beside those of the paths before it."""

    inputs: Pairs
    outputs: Pairs

    @property
    def higher(self) -> bool:
        """Whether it is worth asking for the other passages."""
        pairs = self.inputs + self.outputs
        return any(billed > max(true + 1, true * (1 + MARKUP)) for true, billed in pairs)

    def markups(self, anchored: bool) -> tuple[float, float]:
        """The markups on input and output. If `anchored`, the true counts are the model's own."""
        ratios = [billed / true for true, billed in self.inputs]
        one_tokenizer = anchored and max(ratios, default=0) - min(ratios, default=0) < MARKUP
        gaps = [billed - true for true, billed in self.inputs]
        constant = max(gaps, default=0) - min(gaps, default=0) <= JITTER
        outputs = [(true, billed if billed > true + 1 else true) for true, billed in self.outputs]
        return 0.0 if constant else _markup(self.inputs, anchored), _markup(outputs, one_tokenizer)


def _markup(pairs: Pairs, anchored: bool) -> float:
    excess = [billed / true - 1 for true, billed in pairs]
    if len(excess) < _ENOUGH:
        return 0.0
    steady = anchored and min(excess) >= MARKUP
    usual = median(excess)
    return usual if steady or usual >= (RECOUNT if anchored else ANY_TOKENIZER) else 0.0


def on_path(bills: Bills, path: str) -> Counts:
    """The highest earlier count is taken for true, since some gateways leave cached tokens out."""
    counts = Counts([], [])
    for by_path in bills.values():
        ours = by_path.get(path)
        earlier = [by_path[each] for each in PATHS[:2] if each in by_path and each != path]
        if ours and ours.input_tokens and "first" in by_path:
            counts.inputs.append((max(e.input_tokens or 0 for e in earlier), ours.input_tokens))
            same = [e.output_tokens or 0 for e in earlier if e.sha256 == ours.sha256]
            if any(same) and ours.output_tokens and not any(e.thought for e in (ours, *earlier)):
                counts.outputs.append((max(same), ours.output_tokens))
    return counts


def on_long_prompts(bills: Bills, baseline: Bills, slope: float, offset: float) -> Counts:
    """The long prompts' counts beside the baseline's, raised by what short prompts show."""
    firsts = [[each.get(key, {}).get("first") for each in (baseline, bills)] for key in KEYS]
    counted = [(a.input_tokens, b.input_tokens) for a, b in firsts if a and b]
    return Counts([((a + offset) * slope, b) for a, b in counted if a and b], [])
