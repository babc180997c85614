"""Trials: the product's identity test, answered from recordings.

Its own planner asks, its own parser reads and its own rule judges. Only the wire is left out, which
would take five times as long; a test holds such a run to one of `sothstan.verify`.
"""

from __future__ import annotations

import datetime
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from statistics import fmean
from typing import NamedTuple

from sothstan.catalog.names import read_name
from sothstan.identity.depths import DEPTHS
from sothstan.identity.interface import Clues, RunState
from sothstan.identity.references.asking import pasted_lists
from sothstan.identity.references.contest import is_cheaper
from sothstan.identity.references.features import SHORTEST
from sothstan.identity.references.reference_test import ReferenceTest
from sothstan.identity.references.references import References
from sothstan.identity.references.rule import FEWEST
from sothstan.identity.references.scores import Scores
from sothstan.identity.references.screening import Flaw, in_range
from sothstan.identity.standing import Reason, Standing
from sothstan.types import Observation, Reply, Request, Run, Shape, Usage
from sothstan.wire.quirks import with_more_room

from .recordings import Recorded
from .splits import LONG_CONTEXTS, Part, line_of

DAY = datetime.date(2026, 9, 1)
"""No reference is old on this day, so none of the mismatches is softened."""
MIXED_IN = {"quick": 0.6, "standard": 0.2}
"""By depth: a share just over what a pass usually says that it could miss. No recording has
the lists for a deep check."""
TOKENS_A_NUMBER = 3
"""A number, a comma and a space, as OpenAI's tokenizers count them."""
_BARE_PROMPT = 170
_OPENING = 325
"""The input tokens of a run's first request, in such a tokenizer."""
_INPUT_PRICE = 1 / 5
_UNRECORDED = ("claude-opus-99", "gpt-99")
_THINKING: dict[str, Callable[[Recorded], int | None]] = {
    "light": lambda each: 0,
    "recorded": lambda each: each.thinking_tokens or 0,
    "thinks": lambda each: 3000,
    "shown": lambda each: 6000,
    "hidden": lambda each: None,
}
"""The thinking tokens that a reply's usage gives. `None` leaves the usage out."""


@dataclass(frozen=True, eq=False)
class Pooled(References):
    """The references of one fold, which score each list by the fit that left it out."""

    left_out_by: dict[tuple[int, ...], References] = field(default_factory=dict)
    """By a list's first numbers, since the cap may cut it."""
    scores: dict[tuple[int, ...], Scores] = field(default_factory=dict)

    @classmethod
    def of(cls, part: Part, fits: Sequence[References]) -> list[Pooled]:
        pairs, scores = zip(part.folds, fits, strict=True), {}
        by = {each.numbers[:SHORTEST]: fit for fold, fit in pairs for each in fold.held}
        return [cls(*(getattr(fit, f.name) for f in fields(fit)), by, scores) for fit in fits]

    def _fit_for(self, numbers: Sequence[int]) -> References:
        return self.left_out_by.get(tuple(numbers[:SHORTEST])) or super()

    def score(self, numbers: tuple[int, ...]) -> Scores:
        if numbers not in self.scores:
            self.scores[numbers] = self._fit_for(numbers).score(numbers)
        return self.scores[numbers]

    def replayed(self, numbers: Sequence[int]) -> bool:
        return self._fit_for(numbers).replayed(numbers)


@dataclass(frozen=True)
class Result:
    model: str
    """The one whose recording was served."""
    lists: int = 0
    cost: float = 0
    """In whole lists with their prompts. Input counts a fifth of output."""
    flagged: bool = False
    mismatch: bool = False
    authentic: bool = False
    alike: bool = False
    """The verdict was "A or B"."""
    no_cheaper: bool = False
    """The substitute is a relative of the claim that lists at no lower a price."""
    decisive: bool = False
    could_miss: float | None = None
    interval: tuple[float, float] | None = None
    named: frozenset[str] = frozenset()
    """The lines of the candidates."""
    closest: str | None = None

    @property
    def line(self) -> str:
        return line_of(self.model)


def served(
    own: Sequence[Recorded], other: Sequence[Recorded], share: float, rng: random.Random
) -> list[Recorded]:
    """Lists in random order, each `other`'s with chance `share`, until either runs out."""
    mine, theirs = rng.sample(own, len(own)), rng.sample(other, len(other))
    order = []
    while pool := theirs if rng.random() < share else mine:
        order.append(pool.pop())
    return order


def _text(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))


class Endpoint:
    """Serves recorded lists in turn, cut where the request's cap would cut them."""

    def __init__(self, order: Sequence[Recorded], usage: str) -> None:
        self.waiting, self._thinking = deque(order), _THINKING[usage]
        a_list = TOKENS_A_NUMBER * fmean(len(each.numbers) for each in order)
        self._whole_list, self.cost = a_list + _INPUT_PRICE * _BARE_PROMPT, 0.0

    def reply(self, cap: int, context: str) -> Reply:
        numbers, thinking = self.waiting[0].numbers, self._thinking(self.waiting[0])
        thought = min(thinking or 0, cap)
        shown = numbers[: (cap - thought) // TOKENS_A_NUMBER]
        if len(shown) > SHORTEST:  # otherwise nothing was learnt of it, and it is served again
            self.waiting.popleft()
        read, written = _BARE_PROMPT + len(context) // 4, thought + TOKENS_A_NUMBER * len(shown)
        self.cost += (written + _INPUT_PRICE * read) / self._whole_list
        usage = Usage() if thinking is None else Usage.of(read, written, thought)
        return Reply(_text(shown), finish="length" if shown != numbers else "stop", usage=usage)

    def _observe(self, request: Request, headroom: int) -> Observation:
        cap = request.cap + (0 if request.cut_by_cap else headroom)
        context = "".join(map(str, (request.system or "", *request.turns[:-1], *request.tools)))
        reply = self.reply(cap, context)
        eaten = reply.finish == "length" and reply.thought and not request.cut_by_cap
        return Observation(
            request.id,
            cap=cap,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            thinking_tokens=reply.thinking_tokens,
            finish=reply.finish,
            answer=None if eaten else request.normalise(reply) or None,
        )

    def run(self, test: ReferenceTest, rng: random.Random) -> Standing:
        """It ends early if the recording does."""
        seen, shape = [], Shape()
        for each in test.rounds(RunState(rng, seen, opening_tokens=_OPENING)):
            for request in [*rng.sample(each.requests, len(each.requests)), *each.closing]:
                if not self.waiting:
                    return test.standing(seen, Run(), Clues())
                seen.append(self._observe(request, shape.headroom))
                if seen[-1].answer is None and seen[-1].cap > shape.headroom:
                    shape = with_more_room(shape)
        return test.standing(seen, Run(), Clues())


class Trial(NamedTuple):
    """One recording's held-out lists, and the references that were fitted without them."""

    part: Part
    fits: Sequence[References]
    pool: list[Recorded]
    pools: Sequence[list[Recorded]]
    """Those of all recordings."""
    rng: random.Random

    @property
    def model(self) -> str:
        return self.pool[0].model

    def _test(self, model: str, depth: str = "standard", **options: bool) -> ReferenceTest:
        return ReferenceTest(self.rng.choice(self.fits), model, DEPTHS[depth], DAY, **options)

    def _no_cheaper(self, claim: str, substitute: str) -> bool:
        known, families = self.fits[0].get(substitute), self.part.families
        related = known is not None and families.get(claim) == families[substitute]
        return related and not is_cheaper(known, claim)

    def check(
        self,
        claim: str,
        other: Sequence[Recorded] = (),
        share: float = 0,
        depth: str = "standard",
        usage: str | None = None,
        client: bool = False,
    ) -> Result:
        if self.part.split == "wording":  # its recordings are short, and have thinking counts
            depth, usage = "quick", usage or "recorded"
        endpoint = Endpoint(served(self.pool, other, share, self.rng), usage or "light")
        found = endpoint.run(self._test(claim, depth, through_client=client), self.rng)
        return Result(
            self.model,
            found.identity.usable + found.identity.set_aside,
            endpoint.cost,
            flagged=found.reason.accuses,
            mismatch=found.reason.label == "MISMATCH",
            authentic=found.reason is Reason.MATCHES,
            alike=found.reason is Reason.RIVAL_ALIKE,
            no_cheaper=self._no_cheaper(claim, other[0].model if other else self.model),
            decisive=found.identity.decisive,
            could_miss=found.could_miss,
            interval=found.share[1:] if found.reason is Reason.MIXED else None,
        )

    def _named(self, found: Standing, cost: float = 0) -> Result:
        identity = found.identity
        lines, lists = frozenset(map(line_of, identity.candidates)), identity.usable
        return Result(self.model, lists, cost, named=lines, closest=identity.closest)

    def identify(self) -> Iterator[Result]:
        endpoint = Endpoint(served(self.pool, (), 0, self.rng), "light")
        yield self._named(endpoint.run(self._test("any", claimed=False), self.rng), endpoint.cost)

    def triples(self) -> Iterator[Result]:
        """Every three lists of one condition, as saved replies."""
        for condition in sorted({each.condition for each in self.pool} - {None}):
            texts = [_text(each.numbers) for each in self.pool if each.condition == condition]
            for start in range(0, len(texts) - 2, 3):
                pasted = [o for at in range(start, start + 3) for o in pasted_lists(at, texts[at])]
                yield self._named(self._test("any", claimed=False).standing(pasted, Run(), Clues()))

    def honest(self, depth: str = "standard", usage: str | None = None) -> Iterator[Result]:
        if len(self.pool) >= DEPTHS[depth].lists_to_pass or self.part.split == "wording":
            yield self.check(self.model, depth=depth, usage=usage)

    def _false_claim(self, kin: bool) -> list[str]:
        claims = [name for name in self.part.known if self.part.is_swap(self.model, name, kin)]
        return self.rng.sample(claims, min(1, len(claims)))

    def swap(self, kin: bool, usage: str | None = None) -> Iterator[Result]:
        """Lists of a misread range are left out, since they are evidence of nothing."""
        pool = [each for each in self.pool if in_range(each.numbers) is not Flaw.MISREAD]
        for claim in self._false_claim(kin) if len(pool) >= FEWEST else ():
            yield self._replace(pool=pool).check(claim, usage=usage)

    def unrecorded(self) -> Iterator[Result]:
        """Sold as a model of another family that has no reference."""
        family = self.part.families[self.model]
        yield self.check(next(name for name in _UNRECORDED if read_name(name).family != family))

    def mix(
        self, kin: bool, share: float = 0.3, depth: str = "standard", twins: bool = True
    ) -> Iterator[Result]:
        alike = set() if twins else {t for fit in self.fits for t in fit.get(self.model).twins}
        able = {pool[0].model for pool in self.pools} - alike
        others = sorted(name for name in able if self.part.is_swap(self.model, name, kin))
        if others and len(self.pool) >= DEPTHS[depth].lists_to_pass:
            name = self.rng.choice(others)
            other = self.rng.choice([pool for pool in self.pools if pool[0].model == name])
            yield self.check(self.model, other, share, depth)

    def through_client(self, kin: bool | None, long: bool = False) -> Iterator[Result]:
        """Honest if `kin` is `None`. With `long`, only lists that followed a long prompt."""
        pool = [each for each in self.pool if each.condition in LONG_CONTEXTS or not long]
        for claim in [self.model] if kin is None else self._false_claim(kin):
            if len(pool) >= DEPTHS["standard"].lists_to_pass:
                yield self._replace(pool=pool).check(claim, client=True)

    def days(self, count: int) -> Iterator[Result]:
        return (self.check(self.model) for _ in range(count))


CASES: dict[str, Callable[[Trial], Iterator[Result]]] = {
    "identify": Trial.identify,
    "triples": Trial.triples,
    "honest": Trial.honest,
    "swap_any": partial(Trial.swap, kin=False),
    "swap_family": partial(Trial.swap, kin=True),
    "swap_thinks": partial(Trial.swap, kin=False, usage="thinks"),
    "mix15_any": partial(Trial.mix, kin=False, share=0.15),
    "mix30_any": partial(Trial.mix, kin=False),
    "mix30_family": partial(Trial.mix, kin=True),
    "unrecorded": Trial.unrecorded,
    **{usage: partial(Trial.honest, usage=usage) for usage in ("light", "shown", "hidden")},
    **{f"honest_{depth}": partial(Trial.honest, depth=depth) for depth in MIXED_IN},
    **{
        f"mix_{depth}": partial(Trial.mix, kin=True, share=share, depth=depth, twins=False)
        for depth, share in MIXED_IN.items()
    },
    **{
        f"client_{name}{'_long' * long}": partial(Trial.through_client, kin=kin, long=long)
        for name, kin in (("honest", None), ("any", False), ("family", True))
        for long in (False, True)
    },
}
_EVERYWHERE = {"honest": 20, "swap_any": 6, "swap_family": 6, "swap_thinks": 4, "identify": 5}
_MIXES = {"mix15_any": 6, "mix30_any": 6, "mix30_family": 6}
_CLIENT = {"client_honest": 10, "client_any": 3, "client_family": 3}
PLAN = {
    "conditions": {**_EVERYWHERE, **_MIXES, "triples": 1, "unrecorded": 3}
    | {"honest_quick": 5, "mix_quick": 3, "mix_standard": 4}
    | {f"{case}_long": times for case, times in _CLIENT.items()},
    "language": {**_EVERYWHERE, **_MIXES, **_CLIENT, "triples": 1},
    "recording": {case: 2 * times for case, times in _EVERYWHERE.items()} | {"triples": 1},
    "wording": {"honest": 20, "swap_any": 20},
    "unknown": {"honest": 3, "swap_any": 8, "swap_family": 6, "swap_thinks": 2, "identify": 1},
    "thinking": dict.fromkeys(("shown", "hidden", "light"), 20),
    "thinking_max": dict.fromkeys(("shown", "hidden", "light"), 10),
}
"""For each split and case, how many trials a recording serves."""
