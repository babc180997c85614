"""Trials: the library's `verify` or `identify`, against an endpoint that serves recordings."""

from __future__ import annotations

import datetime
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import sothstan
from sothstan.catalog.names import FILED_UNDER, read_name
from sothstan.identity.depths import DEPTHS
from sothstan.identity.references.reference_test import ReferenceTest
from sothstan.identity.references.references import References
from sothstan.identity.references.screening import NumberList, Thinking
from sothstan.identity.standing import Reason
from sothstan.mock import Relay
from sothstan.mock.calls import Call, Completion
from sothstan.mock.models import length_asked

from .recordings import Recorded
from .splits import Fold, served

DAY = datetime.date(2026, 9, 1)
"""No reference is old on this day, so none of the mismatches is softened."""
MIXED_IN = {"quick": 0.6, "standard": 0.4, "deep": 0.15}
"""By depth: a share just over what a pass usually says that it could miss."""
_UNRECORDED = ("claude-opus-99", "gpt-99")
_USAGE = {"light": (0, 1000), "shown": (6000, 7000), "hidden": (0, None)}
"""Thinking tokens and output tokens."""


@dataclass(frozen=True)
class Result:
    model: str
    """The one whose recording was served."""
    lists: int = 0
    flagged: bool = False
    mismatch: bool = False
    authentic: bool = False
    alike: bool = False
    """The verdict was "A or B"."""
    ran_out: bool = False
    """Nothing was amiss, but the recording ended before a pass had its lists."""
    decisive: bool = False
    could_miss: float | None = None
    interval: tuple[float, float] | None = None
    named: frozenset[str] = frozenset()
    """The lines of the candidates."""
    closest: str | None = None

    @property
    def line(self) -> str:
        return read_name(self.model).line


def _text(recorded: Recorded) -> str:
    return ", ".join(map(str, recorded.numbers))


class Trial(NamedTuple):
    """One recording's held-out lists, and the references that were fitted without them."""

    fold: Fold
    references: References
    pool: list[Recorded]
    rng: random.Random

    @property
    def model(self) -> str:
        return self.pool[0].model

    def _options(self, order: Sequence[Recorded], usage: str) -> dict[str, object]:
        waiting = iter(order)

        def answer(call: Call) -> Completion:
            listing = length_asked(call.prompt)
            thinking, output = _USAGE[usage] if listing else (0, 1)
            text, read = _text(next(waiting)) if listing else "OK", 100 if output else None
            name = f"r{call.rng.getrandbits(64):x}"
            return Completion(name, call.model, text, read, output, thinking_tokens=thinking)

        return {
            "references": self.references,
            "transport": Relay(answer),
            "rng": random.Random(self.rng.random()),
            "date": f"{DAY}T00:00:00+00:00",
            "concurrency": 1,
            "max_requests": 1 + len(order),  # the run ends with the recording
        }

    def check(
        self,
        claim: str,
        other: Sequence[Recorded] = (),
        share: float = 0,
        depth: str = "standard",
        usage: str = "light",
    ) -> Result:
        options = self._options(served(self.pool, other, share, self.rng), usage)
        verdict = sothstan.verify(
            "http://localhost", claim, probes=["lists"], depth=depth, **options
        ).verdict
        mixed = verdict.identity.outcome is Reason.MIXED
        return Result(
            self.model,
            verdict.identity.usable + verdict.identity.set_aside,
            flagged=verdict.label in ("SUSPICIOUS", "MISMATCH"),
            mismatch=verdict.label == "MISMATCH",
            authentic=verdict.label == "AUTHENTIC",
            alike=verdict.reason == "rival_alike",
            ran_out=verdict.identity.outcome is Reason.TOO_FEW,
            decisive=verdict.identity.decisive,
            could_miss=verdict.could_miss,
            interval=(verdict.share.low, verdict.share.high) if mixed else None,
        )

    def _named(self, found: object) -> Result:
        identity = found.identity
        # Lists that are filed under two names are rightly named by both.
        names = (FILED_UNDER.get(name, name) for name in identity.candidates)
        lines = frozenset(read_name(name).line for name in names)
        lists = identity.usable + identity.set_aside
        return Result(self.model, lists, named=lines, closest=identity.closest)

    def identify(self) -> Iterator[Result]:
        options = self._options(served(self.pool, (), 0, self.rng), "light")
        yield self._named(sothstan.identify("http://localhost", "any", **options))

    def triples(self) -> Iterator[Result]:
        """Every three lists of one condition, as saved replies."""
        for condition in sorted({each.condition or 0 for each in self.pool}):
            texts = [_text(each) for each in self.pool if (each.condition or 0) == condition]
            for start in range(0, len(texts) - 2, 3):
                replies = texts[start : start + 3]
                yield self._named(sothstan.identify(replies=replies, references=self.references))

    def honest(self, depth: str = "standard", usage: str = "light") -> Iterator[Result]:
        if len(self.pool) >= DEPTHS[depth].lists_to_pass:
            yield self.check(self.model, depth=depth, usage=usage)

    def swap(self, kin: bool) -> Iterator[Result]:
        if claims := self.fold.others(self.model, sorted(self.fold.training.models), kin):
            yield self.check(self.rng.choice(claims))

    def unrecorded(self) -> Iterator[Result]:
        """Sold as a model of another family that has no reference."""
        family = self.fold.families[self.model]
        yield self.check(next(name for name in _UNRECORDED if read_name(name).family != family))

    def mix(
        self, kin: bool, share: float = 0.3, depth: str = "standard", twins: bool = True
    ) -> Iterator[Result]:
        alike = () if twins else self.references.get(self.model).twins
        able = [name for name in self.fold.held if self.fold.pools(name) and name not in alike]
        others = self.fold.others(self.model, able, kin)
        if others and len(self.pool) >= DEPTHS[depth].lists_to_pass:
            other = self.rng.choice(self.fold.pools(self.rng.choice(others)))
            yield self.check(self.model, other, share, depth)

    def days(self, count: int) -> Iterator[Result]:
        """Daily checks, by what a run asks after each round of lists. A year of whole runs for
        every recording would take an hour."""
        test = ReferenceTest(self.references, self.model, DEPTHS["standard"], DAY)
        alarm = False
        for _ in range(count):
            order = served(self.pool, (), 0, self.rng)
            lists, asked = [NumberList(each.numbers, Thinking.LIGHT) for each in order], 0
            while (evidence := test.weigh(lists[:asked])[0]).more and asked < len(lists):
                asked += evidence.more
            alarm |= evidence.decisive
        yield Result(self.model, decisive=alarm)


CASES: dict[str, Callable[[Trial], Iterator[Result]]] = {
    "identify": Trial.identify,
    "honest": Trial.honest,
    "swap_any": partial(Trial.swap, kin=False),
    "swap_family": partial(Trial.swap, kin=True),
    "mix30_any": partial(Trial.mix, kin=False),
    "mix30_family": partial(Trial.mix, kin=True),
    "unrecorded": Trial.unrecorded,
    **{usage: partial(Trial.honest, usage=usage) for usage in _USAGE},
    **{f"honest_{depth}": partial(Trial.honest, depth=depth) for depth in MIXED_IN},
    **{
        f"mix_{depth}": partial(Trial.mix, kin=True, share=share, depth=depth, twins=False)
        for depth, share in MIXED_IN.items()
    },
}
PLAN = {
    "conditions": {"honest": 1, "swap_any": 3, "swap_family": 1, "identify": 2, "unrecorded": 1}
    | {"mix30_any": 2, "mix30_family": 1, "honest_quick": 1, "mix_quick": 1, "mix_standard": 1},
    "language": {"honest": 4, "swap_any": 4, "swap_family": 2, "identify": 4}
    | {"mix30_any": 2, "mix30_family": 1},
    "recording": {"honest": 20, "swap_any": 20, "swap_family": 20, "identify": 15}
    | {"honest_deep": 4, "mix_deep": 6},
    "unknown": {"honest": 3, "swap_any": 12, "swap_family": 8, "identify": 1},
    "thinking": dict.fromkeys(_USAGE, 10),
    "thinking_max": dict.fromkeys(_USAGE, 6),
}
"""For each split and case, how many trials a recording serves in each fold."""
