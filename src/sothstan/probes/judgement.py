"""What a probe's `judge` is given and what it gives, and the reasons that many probes share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..catalog.prices import Price
from ..identity.interface import Provisional, Sign
from ..text import Text, join
from ..types import Baseline, Figures, Finding, Observation, Run, Shift, Threshold, Usage
from ..wire.ledgers.statement import Statement
from .signals import Signals

NO_RECORD = Text("the baseline has no such record", "基线里没有对应记录")
NO_BASELINE = Text("it needs a baseline", "需要基线")
NO_COUNTS = Text("too few token counts to compare", "可供比较的 token 数太少")
TOO_FEW_REPLIES = Text("too few usable replies", "可用的回复太少")
FAULT_CHANCE = Threshold(
    "fault_chance", 0.004, "A relay is blamed for faults that a weak model would make no more often"
)
JITTER = 6
"""How far a hidden prompt that holds a date or a session id varies, in tokens."""


@dataclass(frozen=True)
class Case:
    """All that a judgement may depend on."""

    run: Run
    endpoint: Signals
    claimed: Signals
    """The signals of `baseline`, which are empty if there is none."""
    baseline: Baseline | None = None
    variants: Sequence[Signals] = ()
    """Those of every baseline of the claimed model."""
    rivals: Mapping[str, Sequence[Signals]] = field(default_factory=dict)
    suspect: Signals | None = None
    """The runner-up's, if the answers point to it."""
    price: Price | None = None
    """The buyer's own, or else the list price."""
    statement: Statement | None = None
    """What the relay's ledger says of the run, if one was read."""
    identity: Provisional = field(default_factory=Provisional)
    shifts: frozenset[Shift] = frozenset()
    signs: frozenset[Sign] = frozenset()
    """With `shifts`, what the probes before this one in the table have found."""

    @property
    def model(self) -> str:
        return self.baseline.model if self.baseline else self.run.model

    @property
    def streamed(self) -> bool:
        """Whether requests were streamed unless they said otherwise."""
        return bool(self.run.shape and self.run.shape.stream)

    @property
    def rejected(self) -> bool:
        return self.identity.rejected

    @property
    def same_api(self) -> bool:
        """Whether there is a baseline, and it was asked over this run's protocol."""
        theirs = self.baseline.shape if self.baseline else None
        return theirs is not None and (self.run.shape or theirs).api == theirs.api

    @property
    def incomparable(self) -> Text | None:
        """Why what depends on the protocol cannot be set beside the baseline's."""
        if self.baseline is None:
            return NO_BASELINE
        why = Text("the protocol is not the baseline's", "所用协议与基线不同")
        return None if self.same_api else why

    @property
    def asked_otherwise(self) -> Text | None:
        """Why even the claimed model's replies need not be like the baseline's."""
        causes = [
            shift.text for shift in (Shift.HIDDEN_PROMPT, Shift.THINKING) if shift in self.shifts
        ]
        if not causes:
            return None
        en, zh = join(causes, " and ", "和")
        return Text(f"{en} would change the replies", f"{zh}会改变回复")


class Metering(NamedTuple):
    """What a probe has measured of how the relay charges. A session's cost is made of these."""

    billed: Callable[[Usage], Usage] | None = None
    """What a request of this true usage is billed for, if that is more."""
    cache_hits: tuple[float, float] | None = None
    """The range of the share of an agent's turns that are read from the prompt cache."""
    misses_are_writes: bool = False
    """Whether a turn that misses is billed as a write to the cache."""
    charged: Price | None = None
    """The price that the relay's ledger shows it really charging."""
    advertised: Price | None = None
    """The buyer's price or else the relay's public one, in the currency of `charged`."""


class Judgement(NamedTuple):
    findings: Sequence[Finding] = ()
    shifts: Sequence[Shift] = ()
    signs: Sequence[Sign] = ()
    unchecked: Text | None = None
    """Why the probe's subject could not be checked, as a clause."""
    unsettled: bool = False
    """It saw something that keeps its line from passing and cannot fail it. `said` tells what."""
    said: Text | None = None
    """One short, plain sentence for its line of the result."""
    section: Figures | None = None
    metering: Metering = Metering()


def checked_if(shown: object, why: Text = TOO_FEW_REPLIES) -> Judgement:
    """Nothing was found wrong, which is a pass only if the replies could have `shown` it."""
    return Judgement(unchecked=None if shown else why)


def perhaps_the_models(fault: Text) -> Text:
    return join([fault, Text("That may be the model's own doing.", "这也可能是模型自己的问题。")])


def request_ids(observations: Iterable[Observation]) -> list[str]:
    return [each.request_id for each in observations if each.request_id]


class Section(NamedTuple):
    """A probe's own field in a report."""

    name: str
    describe: Callable[[Figures, bool], tuple[Text, Text] | None] = lambda *_: None
    """Its line on a page, given whether baselines were used."""


class Alarm(NamedTuple):
    """How one kind of a probe's alarms or shortfalls is put to a buyer."""

    kind: str
    gist: Text | Callable[[Figures], Text]
    """A short clause that can follow "The model is right, but"."""
    advice: Text
    danger: bool = False
    """It is unsafe to go on using the relay, so the gist is the whole headline."""
    exhibit: Callable[[Figures], Sequence[tuple[Text, str]]] | None = None
    """Labelled texts for the page, such as a command as it was asked for and as it came."""


def number(figures: Figures, name: str) -> float:
    """Figures may come from a file, so one that is missing or no number counts as 0."""
    figure = figures.get(name)
    return figure if isinstance(figure, int | float) else 0
