"""The reported counts of the short texts, and how they stand to the claimed model's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...catalog.prices import list_price
from ...catalog.tokenizer_bank import BANK
from ...catalog.tokenizers import tokenizers_of
from ...types import Observation, Threshold, text_id
from ..judgement import JITTER, Case
from . import tokenizers
from .texts import PASSAGES
from .tokenizers import ANY_TOKENIZER, MARKUP, RECOUNT, Fit, FitKind, fit, overbilling, paired

_MIN_REPEATS = Threshold(
    "count_min_repeats", 5, "Texts counted twice that show whether a relay counts consistently"
)
_TEMPLATE = Threshold(
    "template_tokens", 10, "Tokens that a vendor is taken to put around one message"
)
PASSAGE_KEYS = tuple(map(text_id, PASSAGES))
Bills = Mapping[str, Mapping[str, Observation]]
"""By the text's key and the path that it was sent on."""


class Counting(NamedTuple):
    """How an endpoint counts short texts, beside how the claimed model does."""

    kind: FitKind | None = None
    """`None` if there was too little to compare."""
    slope: float = 1.0
    offsets: Sequence[int] = ()
    """Tokens added to every text, one figure a channel."""
    faithful: bool = False
    """The counts come from the claimed model's tokenizer, so a hidden prompt would show."""
    recount: float = 1.0
    """If another tokenizer counts: what it bills in sum, over what the claimed model's would."""
    tokenizer: str | None = None
    """The one in the bank that makes the counts, if that is known with no baseline."""
    certain: bool = False
    """The model's own tokenizer is in the bank, though these counts do not fit it."""
    above_predecessor: float | None = None
    """Of a model newer than the catalogue: its counts' factor on its family's last tokenizer."""

    @property
    def factor(self) -> float:
        return max(1.0, self.slope, self.recount)

    @property
    def differs(self) -> bool:
        return self.kind == "other"

    @property
    def is_pool(self) -> bool:
        """Several templates explain the counts, and one tokenizer."""
        return self.kind == "channels" and len(self.offsets) > 1


class Known(NamedTuple):
    """The true counts of the texts, and of the first long passage."""

    counts: Mapping[str, int]
    passage: int | None


def _in_bank(name: str) -> Known:
    return Known(tokenizers.COUNTS[name], BANK[name].passage)


def in_catalogue(model: str) -> bool:
    """A model that is newer than the catalogue may have any tokenizer."""
    expected = tokenizers_of(model)
    return bool(expected and (expected.certain or list_price(model)))


@dataclass(frozen=True)
class TokenCounts:
    counts: Mapping[str, int]
    """By the text's key."""
    again: Mapping[str, int]
    """Of the texts that were sent a second time."""
    bills: Bills
    asked: bool

    @property
    def repeats(self) -> bool | None:
        """Whether the texts that were counted twice got one count. `None` if too few were."""
        same = [first == second for first, second in paired(self.counts, self.again)]
        return all(same) if len(same) >= _MIN_REPEATS else None

    @property
    def floor(self) -> int | None:
        """The lowest count, which no occasional hidden prompt has raised."""
        return min(self.counts.values(), default=None)

    @property
    def passage(self) -> int | None:
        first = self.bills.get(PASSAGE_KEYS[0], {}).get("first")
        return first.input_tokens if first else None

    @cached_property
    def matches(self) -> dict[str, Fit] | None:
        """The bank's tokenizers that fit. `None` if too few texts are the bank's."""
        return tokenizers.identify(self.counts)

    @cached_property
    def could_be_recount(self) -> bool:
        return tokenizers.could_be_recount(self.counts)

    def gaps(self, known: Mapping[str, int]) -> list[int]:
        return [billed - true for true, billed in paired(known, self.counts)]

    def counting(self, case: Case) -> Counting:
        """As `beside`, but a recount is measured on every small request that the baseline has."""
        theirs = case.claimed.of(TokenCounts) if case.baseline else None
        small = case.endpoint.traffic.inputs_beside(case.claimed.traffic)
        counting = self.beside(theirs, case.model, small)
        other_model = case.rejected or self.is_another_models(counting, case)
        return counting._replace(recount=1.0) if other_model else counting

    def is_another_models(self, counting: Counting, case: Case) -> bool:
        """Who counts does not matter to a buyer who gets the right model and pays no more."""
        foreign = counting.differs and not self.could_be_recount
        return foreign and (case.rejected or (bool(self.matches) and not case.identity.agrees))

    def beside(
        self, baseline: TokenCounts | None, model: str, small: Sequence[tuple[int, int]] = ()
    ) -> Counting:
        """Against the baseline's counts, or with none against the bank's for the model's name."""
        if baseline is None:
            return self._against_bank(model)
        known = Known(baseline.counts, baseline.passage)
        curve = fit(self.counts, known.counts)
        if curve is None:
            return Counting()
        if curve.kind != "other":
            return self._along(curve, known)
        if self.repeats is False:
            return Counting("channels")
        return Counting(
            "other", recount=self._recount(known, small or paired(known.counts, self.counts))
        )

    def _grows(self, known: Known) -> bool | None:
        """Whether the long passage strays further from its true count than the short texts do. If
        not, they differ by templates or hidden prompts, which cost no more on a long prompt."""
        if not (self.passage and known.passage):
            return None
        gaps = self.gaps(known.counts)
        slack = max(JITTER, (max(gaps) - min(gaps)) / 2)
        return not min(gaps) - slack <= self.passage - known.passage <= max(gaps) + slack

    def _along(self, curve: Fit, known: Known, tokenizer: str | None = None) -> Counting:
        if curve.kind == "scaled" and curve.slope < 1 + RECOUNT and self._grows(known) is False:
            curve = Fit("same", offsets=curve.offsets)
        return Counting(*curve, faithful=curve.kind != "channels", tokenizer=tokenizer)

    def _recount(
        self, known: Known, pairs: Sequence[tuple[int, int]], template: float = 0
    ) -> float:
        factor, grows = overbilling(pairs, template), self._grows(known)
        if grows is None:
            grows = self.repeats or factor >= 1 + RECOUNT
        return factor if grows or self.matches else 1.0

    def _against_bank(self, model: str) -> Counting:
        matches, expected = self.matches, tokenizers_of(model)
        if matches is None:
            return Counting()
        allowed = expected.allowed if expected else frozenset()
        slope = min((each.slope for each in matches.values()), default=1.0)
        if own := [name for name in matches if expected is None or name in allowed]:
            if expected and not in_catalogue(model) and 1 + MARKUP <= slope < 1 + ANY_TOKENIZER:
                return Counting(above_predecessor=slope)
            counting = self._along(matches[own[0]], _in_bank(own[0]), own[0])
            return counting._replace(faithful=(tokenizers.OPENAI - allowed).isdisjoint(matches))
        # A hidden prompt that varies, or a pool, leaves no exact match but is no other tokenizer.
        for name in sorted(allowed) if all(m.kind != "same" for m in matches.values()) else ():
            near = fit(self.counts, tokenizers.COUNTS[name])
            if near and near.kind != "other" and in_catalogue(model):
                # Another tokenizer can look like a pool on short texts, but not on a long one.
                sure = near.kind != "channels" or self._grows(_in_bank(name)) is False
                return self._along(near, _in_bank(name), name if sure else None)
        if not (expected and expected.certain):
            unexplained = slope if slope >= 1 + ANY_TOKENIZER else 1.0
            return Counting("other", unexplained) if matches else Counting()
        (known,) = map(_in_bank, allowed)
        # A gateway may scale tiktoken's count to come nearer the model's own.
        scaled = slope if tokenizers.OPENAI.isdisjoint(matches) else 1.0
        recount = self._recount(known, paired(known.counts, self.counts), _TEMPLATE)
        return Counting("other", scaled, recount=recount, certain=True)
