"""The reported counts of the texts, and how they stand to the claimed model's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...catalog.names import tokenizers_of
from ...types import Threshold
from ..probe import Case
from . import paths, tokenizers
from .tokenizers import MARKUP, Fit, fit, overbilling

_MIN_REPEATS = Threshold(
    "count_min_repeats", 5, "Texts counted twice that show whether a relay counts consistently"
)
_TEMPLATE = Threshold(
    "template_tokens", 10, "Tokens that a vendor is taken to put around one message"
)


@dataclass(frozen=True)
class Counting:
    kind: str | None = None
    """A `Fit`'s kind, or `None` if there was too little to compare."""
    slope: float = 1.0
    offsets: Sequence[int] = ()
    """Tokens added to every text, one figure a channel."""
    added: Sequence[int] = ()
    """The `offsets` that the runner-up model's template does not explain."""
    faithful: bool = False
    """The counts come from the claimed model's tokenizer, so a hidden prompt would show."""
    recount: float = 1.0
    """If another tokenizer counts: what it bills in sum, over what the claimed model's would."""
    by_path: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The further markups on input and output, of each path that has any."""

    @property
    def steepest(self) -> float:
        """The highest factor on input, whatever the path."""
        further = max((markup for markup, _ in self.by_path.values()), default=0.0)
        return max(1.0, self.slope, self.recount) * (1 + further)

    @property
    def differs(self) -> bool:
        return self.kind == "other"

    @property
    def channels(self) -> int:
        return len(self.offsets)


@dataclass(frozen=True)
class TokenCounts:
    counts: Mapping[str, int]
    """By the text's key."""
    again: Mapping[str, int]
    """Of the texts that were sent a second time."""
    bills: paths.Bills
    asked: bool

    @property
    def repeat(self) -> bool | None:
        """Whether the texts that were counted twice got one count. `None` if too few were."""
        same = [
            count == self.counts[key] for key, count in self.again.items() if key in self.counts
        ]
        return all(same) if len(same) >= _MIN_REPEATS else None

    @cached_property
    def matches(self) -> dict[str, Fit] | None:
        """The bank's tokenizers that fit. `None` if too few texts are the bank's."""
        return tokenizers.identify(self.counts)

    def counting(self, case: Case) -> Counting:
        counting = self._against_baseline(case) if case.baseline else self._against_bank(case.model)
        if counting.kind == "channels":  # two paths may then differ just by their channels
            return counting
        theirs = case.claimed.of(TokenCounts)
        own = counting.faithful or not (
            counting.differs or tokenizers.could_be_recount(self.counts)
        )
        markups = {
            path: paths.on_path(self.bills, path).markups(own and counting.slope > 1 - MARKUP)
            for path in paths.PATHS[1:]
            if not any(paths.on_path(theirs.bills, path).markups(True))
        }
        if not case.rejected:
            markups["long"] = self.on_long_prompts(theirs).markups(True)
        return replace(counting, by_path={p: each for p, each in markups.items() if any(each)})

    def on_long_prompts(self, baseline: TokenCounts) -> paths.Counts:
        curve = fit(self.counts, baseline.counts)
        if curve is None:
            return paths.Counts([], [])
        slope, offset = max(1.0, curve.slope), max((0, *curve.offsets))
        if curve.kind == "other":
            pairs = [(n, self.counts[k]) for k, n in baseline.counts.items() if k in self.counts]
            true, billed = min(pairs)
            slope, offset = max(1.0, overbilling(pairs)), max(0, billed - true)
        return paths.on_long_prompts(self.bills, baseline.bills, slope, offset)

    def _against_baseline(self, case: Case) -> Counting:
        theirs = case.claimed.of(TokenCounts).counts
        curve = fit(self.counts, theirs)
        if curve is None:
            return Counting()
        if curve.kind == "other" and self.repeat is False:
            return Counting("channels")
        rivals_own = fit(case.suspect.of(TokenCounts).counts, theirs) if case.suspect else None
        added = [o for o in curve.offsets if not (rivals_own and o in rivals_own.offsets)]
        faithful = curve.kind in ("same", "scaled")
        recount = 1.0
        if curve.kind == "other":
            recount = overbilling(case.endpoint.traffic.inputs_beside(case.claimed.traffic))
        return Counting(curve.kind, curve.slope, curve.offsets, added, faithful, recount)

    def _against_bank(self, model: str) -> Counting:
        matches, expected = self.matches, tokenizers_of(model)
        if matches is None:
            return Counting()
        allowed = expected.allowed if expected else frozenset()
        slope = min((each.slope for each in matches.values()), default=1.0)
        if matches and (expected is None or allowed & matches.keys()):
            recounters = tokenizers.OPENAI - allowed
            return Counting("same", slope, faithful=recounters.isdisjoint(matches))
        if not (expected and expected.certain):
            return Counting("other", slope) if matches else Counting()
        (own,) = (tokenizers.COUNTS[name] for name in allowed)
        # A hidden prompt that varies, or a pool, leaves no exact match but is no other tokenizer.
        near = fit(self.counts, own)
        if near and near.kind != "other" and all(m.kind != "same" for m in matches.values()):
            return Counting(near.kind, near.slope, near.offsets, faithful=near.kind != "channels")
        pairs = [(own[key], count) for key, count in self.counts.items() if key in own]
        # A gateway may scale tiktoken's count to come nearer the model's own.
        scaled = slope if tokenizers.OPENAI.isdisjoint(matches) else 1.0
        return Counting("other", scaled, recount=overbilling(pairs, _TEMPLATE))
