"""Trials: the library's `verify` or `identify`, against an endpoint that serves recordings."""

from __future__ import annotations

import datetime
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from statistics import fmean
from typing import NamedTuple

import sothstan
from sothstan.catalog.names import read_name
from sothstan.identity.depths import DEPTHS
from sothstan.identity.references.contest import is_cheaper
from sothstan.identity.references.features import SHORTEST
from sothstan.identity.references.references import References
from sothstan.identity.references.rule import Claim, Quota, judge
from sothstan.identity.references.scores import Scores
from sothstan.identity.references.screening import Flaw, NumberList, Thinking, in_range, screen
from sothstan.identity.standing import Reason
from sothstan.mock import Relay
from sothstan.mock.calls import Call, Completion
from sothstan.mock.models import length_asked

from .recordings import Recorded
from .splits import LONG_CONTEXTS, Part, line_of

DAY = datetime.date(2026, 9, 1)
"""No reference is old on this day, so none of the mismatches is softened."""
MIXED_IN = {"quick": 0.6, "standard": 0.2, "deep": 0.15}
"""By depth: a share just over what a pass usually says that it could miss."""
TOKENS_A_NUMBER = 3
"""A number, a comma and a space, as OpenAI's tokenizers count them."""
_BARE_PROMPT = 170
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
        self._waiting, self._thinking = deque(order), _THINKING[usage]
        self._a_list = TOKENS_A_NUMBER * fmean(len(each.numbers) for each in order)
        self.cost = 0.0

    def __call__(self, call: Call) -> Completion:
        name = f"r{call.rng.getrandbits(64):x}"
        if not length_asked(call.prompt):
            return Completion(name, call.model, "OK", 20, 1)
        numbers, thinking = self._waiting[0].numbers, self._thinking(self._waiting[0])
        thought = min(thinking or 0, call.cap)
        shown = numbers[: (call.cap - thought) // TOKENS_A_NUMBER]
        capped = len(shown) < len(numbers)
        if not (capped and thought) or len(shown) > SHORTEST:  # otherwise it was never seen
            self._waiting.rotate(-1)
        context = "".join(map(str, (call.system or "", *call.turns[:-1], *call.tools)))
        read, written = _BARE_PROMPT + len(context) // 4, thought + TOKENS_A_NUMBER * len(shown)
        whole = self._a_list + _INPUT_PRICE * _BARE_PROMPT
        self.cost += (written + _INPUT_PRICE * read) / whole
        usage = (None, None) if thinking is None else (read, written)
        return Completion(name, call.model, _text(shown), *usage, capped, thinking_tokens=thought)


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

    def _options(self, order: Sequence[Recorded], endpoint: Endpoint) -> dict[str, object]:
        return {
            "references": self.rng.choice(self.fits),
            "transport": Relay(endpoint),
            "rng": random.Random(self.rng.random()),
            "date": f"{DAY}T00:00:00+00:00",
            "concurrency": 1,
            "price": "1/5",
            "max_requests": 1 + len(order),  # the run ends with the recording
        }

    def _no_cheaper(self, claim: str, substitute: str) -> bool:
        known, families = self.fits[0].get(substitute), self.part.families
        related = known is not None and families.get(claim) == families[substitute]
        return related and not is_cheaper(known, claim)

    def check(
        self,
        claim: str,
        other: Sequence[Recorded] = (),
        share: float = 0,
        depth: str | None = None,
        usage: str | None = None,
    ) -> Result:
        order, wording = served(self.pool, other, share, self.rng), self.part.split == "wording"
        endpoint = Endpoint(order, usage or ("recorded" if wording else "light"))
        options = self._options(order, endpoint)
        if wording:  # its recordings are short, and requests that thinking uses up take no list
            depth, options["max_requests"] = "quick", options["max_requests"] + 2
        verdict = sothstan.verify(
            "http://localhost", claim, probes=["lists"], depth=depth or "standard", **options
        ).verdict
        mixed = verdict.identity.outcome is Reason.MIXED
        return Result(
            self.model,
            verdict.identity.usable + verdict.identity.set_aside,
            endpoint.cost,
            flagged=verdict.label in ("SUSPICIOUS", "MISMATCH"),
            mismatch=verdict.label == "MISMATCH",
            authentic=verdict.label == "AUTHENTIC",
            alike=verdict.reason == "rival_alike",
            no_cheaper=self._no_cheaper(claim, other[0].model if other else self.model),
            decisive=verdict.identity.decisive,
            could_miss=verdict.could_miss,
            interval=(verdict.share.low, verdict.share.high) if mixed else None,
        )

    def _named(self, found: object, cost: float = 0) -> Result:
        identity = found.identity
        lines, lists = frozenset(map(line_of, identity.candidates)), identity.usable
        return Result(self.model, lists, cost, named=lines, closest=identity.closest)

    def identify(self) -> Iterator[Result]:
        order = served(self.pool, (), 0, self.rng)
        endpoint = Endpoint(order, "light")
        found = sothstan.identify("http://localhost", "any", **self._options(order, endpoint))
        yield self._named(found, endpoint.cost)

    def triples(self) -> Iterator[Result]:
        """Every three lists of one condition, as saved replies."""
        for condition in sorted({each.condition for each in self.pool} - {None}):
            texts = [_text(each.numbers) for each in self.pool if each.condition == condition]
            for start in range(0, len(texts) - 2, 3):
                replies = texts[start : start + 3]
                yield self._named(sothstan.identify(replies=replies, references=self.fits[0]))

    def honest(self, depth: str = "standard", usage: str | None = None) -> Iterator[Result]:
        if len(self.pool) >= DEPTHS[depth].lists_to_pass or self.part.split == "wording":
            yield self.check(self.model, depth=depth, usage=usage)

    def _false_claim(self, kin: bool) -> list[str]:
        claims = [name for name in self.part.known if self.part.is_swap(self.model, name, kin)]
        return self.rng.sample(claims, min(1, len(claims)))

    def swap(self, kin: bool, usage: str | None = None) -> Iterator[Result]:
        """Lists of a misread range are left out, since they are evidence of nothing."""
        pool = [each for each in self.pool if in_range(each.numbers) is not Flaw.MISREAD]
        for claim in self._false_claim(kin) if len(pool) >= 3 else ():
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

    def _by_the_rule(self, claim: Claim, pool: Sequence[Recorded], length: int | None) -> Result:
        """What a run asks after each round of lists, with no requests."""
        references, depth = self.rng.choice(self.fits), DEPTHS["standard"]
        usual = depth.short_lists if length else depth.lists_to_pass
        quota = Quota(depth.lists_to_pass, usual + depth.most_lists - depth.lists_to_pass, usual)
        order, asked = served(pool, (), 0, self.rng), 0
        replies = [NumberList(each.numbers[:length], Thinking.LIGHT) for each in order]
        lists = screen(replies, references)[0]
        while True:
            found = judge(references, claim, lists[:asked], quota, DAY, None)
            if not found.more or asked >= len(lists):
                label = found.outcome.label
                passes, flagged = label == "AUTHENTIC", found.outcome.accuses
                return Result(
                    self.model, flagged=flagged, authentic=passes, decisive=found.decisive
                )
            asked += found.more

    def through_client(self, kin: bool | None, long: bool = False) -> Iterator[Result]:
        """Honest if `kin` is `None`. With `long`, only lists that followed a long prompt."""
        pool = [each for each in self.pool if each.condition in LONG_CONTEXTS or not long]
        for claim in [self.model] if kin is None else self._false_claim(kin):
            if len(pool) >= DEPTHS["standard"].lists_to_pass:
                yield self._by_the_rule(Claim(claim, through_client=True), pool, None)

    def days(self, count: int) -> Iterator[Result]:
        """Daily checks. A year of whole runs for every recording would take hours."""
        checks = (self._by_the_rule(Claim(self.model), self.pool, 100) for _ in range(count))
        yield from checks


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
_CLIENT = {"client_honest": 20, "client_any": 5, "client_family": 5}
PLAN = {
    "conditions": {**_EVERYWHERE, **_MIXES, "triples": 1, "unrecorded": 3}
    | {"honest_quick": 5, "mix_quick": 3, "mix_standard": 4, "honest_deep": 1, "mix_deep": 1}
    | {f"{case}_long": times for case, times in _CLIENT.items()},
    "language": {**_EVERYWHERE, **_MIXES, **_CLIENT, "triples": 1},
    "recording": {case: 2 * times for case, times in _EVERYWHERE.items()} | {"triples": 1},
    "wording": {"honest": 20, "swap_any": 20},
    "unknown": {"honest": 3, "swap_any": 8, "swap_family": 6, "swap_thinks": 2, "identify": 1},
    "thinking": dict.fromkeys(("shown", "hidden", "light"), 20),
    "thinking_max": dict.fromkeys(("shown", "hidden", "light"), 10),
}
"""For each split and case, how many trials a recording serves."""
