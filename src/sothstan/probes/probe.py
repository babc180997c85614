"""What a probe is: `plan` gives requests, `read` a reading of the replies, `judge` its meaning."""

from __future__ import annotations

import enum
import random
from collections.abc import Callable, Collection, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, cast

from ..identity.baselines.questions import QUESTIONS
from ..identity.depths import DEPTHS
from ..identity.interface import IdentityTest
from ..text import Text
from ..types import Ability, Answer, Area, Baseline, Key, Observation, Reply, Request
from .judgement import NO_BASELINE, NO_RECORD, Alarm, Case, Judgement, Section
from .signals import Reading, Signals

Seen = Sequence[Observation]
"""One probe's observations, in the order they were planned."""
Plan = Iterator[list[Request]]

SMALL_CAP = 16
"""The least that the Responses API accepts."""
EVERY_DEPTH = tuple(DEPTHS)


class Phase(enum.Enum):
    """When in a run a probe's requests go out."""

    COUNTS = enum.auto()
    """Token counts. A few go first, since only they can show a hidden prompt."""
    IDENTITY = enum.auto()
    LISTS = enum.auto()
    """Identity from references, where there is no baseline or it cannot decide."""
    SIDE = enum.auto()
    AGENT_CONTEXT = enum.auto()
    """As `SIDE` in a check. `collect` records it last, since a baseline can do without it."""
    CONFIRM = enum.auto()
    """After the others have finished, to confirm what their replies suggest."""
    LONG = enum.auto()
    """Last, so that long prompts cannot use up the others' tokens."""


IDENTIFYING = (Phase.IDENTITY, Phase.LISTS)


@dataclass(frozen=True)
class Setup:
    """All that a plan may depend on."""

    claimed: Signals
    """The signals of `baseline`, which are empty if there is none."""
    baseline: Baseline | None = None
    rivals: Sequence[Baseline] = ()
    identity: IdentityTest = field(default_factory=lambda: IdentityTest(DEPTHS["standard"]))
    stream: bool | None = None
    """The user's choice, if there is one."""
    rng: random.Random = field(default_factory=random.Random)
    """For what must be fresh in every run. Request ids never depend on it."""
    model: str = ""
    collecting: bool = False
    brief: bool = False
    verdict_only: bool = False
    """Only this run's verdict needs the replies, so nothing is asked that could not change it."""
    streamed: bool = False
    """Whether requests are streamed unless they say otherwise."""
    lacks_abilities: Collection[Ability] = ()
    """What the sender cannot do."""
    observed: Callable[[], Seen] = tuple
    """All of the run's observations so far, whichever probe asked."""
    api: str = ""
    """The protocol, once the run has found it."""
    effort: str | None = None
    """The effort that the buyer's own client asks for, if that is known."""
    added_prompt: int = 0
    """The tokens that the sender adds to every request, as the buyer's client does."""
    added_cached: float = 0.0
    """The share of those that a working prompt cache holds."""
    only: Sequence[str] | None = None
    """The probes that the user named."""
    seed: int | None = None
    adversarial: bool = False
    prompts: Sequence[str] = QUESTIONS
    samples: int = 0
    peers: int = 0
    peer_samples: int = 0
    """Replies to each question while a peer has not been told apart."""
    effort_tiers: Sequence[str] = ()
    trials: int = 3
    context_tokens: int | None = None

    @property
    def through_a_client(self) -> bool:
        """Whether the buyer's own client writes the requests, of which only one message is ours."""
        return Ability.OWN_REQUEST in self.lacks_abilities

    def names(self, *probes: str) -> bool:
        """Whether the user asked for one of these probes by name."""
        return any(probe in (self.only or ()) for probe in probes)

    def seen_by(self, probe: str) -> Seen:
        return [each for each in self.observed() if each.id.probe == probe]

    def needs_record(self, record: Sized) -> Text | None:
        """A reason to skip a probe that compares, if its record in the baseline is empty."""
        if not (self.baseline or self.samples):  # nor is anything kept for a later baseline
            return NO_BASELINE
        return NO_RECORD if self.baseline and not len(record) else None


def not_for_baselines(setup: Setup) -> Text | None:
    return Text("a baseline has no use for it", "基线用不到它") if setup.collecting else None


def by_first_key(seen: Seen) -> dict[str, list[Observation]]:
    """Each group is in the order of its keys, which does not depend on the replies."""
    groups: dict[str, list[Observation]] = {each.id.key[0]: [] for each in seen}
    for each in sorted(seen, key=lambda each: each.id.key):
        groups[each.id.key[0]].append(each)
    return groups


class Schedule(NamedTuple):
    """Whether a run takes a probe, and when its requests go out."""

    priority: int = 0
    """When the budget is short, the highest goes first."""
    depths: Sequence[str] = ("standard", "deep")
    phase: Phase = Phase.SIDE
    needs: Collection[Ability] = (Ability.OWN_REQUEST,)
    """What its requests ask of the sender."""
    demanded: Callable[[Setup], bool] = lambda setup: False
    """Whether it runs whatever the depth."""
    skip: Callable[[Setup], Text | None] = lambda setup: None
    """Why its requests would be wasted."""
    reads_others: bool = False
    """It judges other probes' replies, so it counts as run even if it sends nothing itself."""
    after_swap: bool = False
    """It is still worth its requests once the answers show a plain swap."""


class Cost(NamedTuple):
    """What a probe takes, for the forecast and the default budget."""

    usual: Callable[[Setup], int] | None = None
    """How many requests it usually takes, if that is not its first batch."""
    usual_output: int = 32
    """The tokens that a reply usually takes, where its cap leaves twice as many."""
    cached: float = 0.0
    """The share of its input that a working prompt cache holds."""
    to_confirm: int = 0
    """Further requests without which it could raise no alarm."""
    extra_input: Callable[[Setup], int] = lambda setup: 0
    extra_output: Callable[[Setup], int] = lambda setup: 0
    """The tokens that it adds to the default budget."""


class Records(NamedTuple):
    """How a probe's observations are stored, and what other probes may take from them."""

    keys: str = "(?!)"
    """A pattern for its requests' keys, joined by slashes. Files are held to it. By default it
    matches none."""
    version: int = 1
    """Raised when old and new observations stop being comparable."""
    plain: bool = False
    """Its requests carry no setting of their own, so they show how the questions are served."""
    bare: Callable[[Key], bool] = lambda key: True
    """Whether a request holds text alone: no tool or setting for which vendors add input tokens."""
    keeps: Callable[[Observation], bool] = lambda observation: observation.fault is None
    """Whether a resumed `collect` keeps an observation, or asks for it again."""


@dataclass(frozen=True, eq=False)
class Probe(Generic[Reading]):
    name: str
    about: Text
    """Its subject, as a buyer would say it."""
    area: Area
    judge: Callable[[Reading, Case], Judgement]
    """Called in every run, with an empty reading if nothing was asked."""
    plan: Callable[[Setup, Seen], Plan] = lambda setup, seen: iter(())
    """Batches of requests. `Seen` has grown by a batch's observations when the next is asked for,
    and a request whose id is already in it is not sent again."""
    read: Callable[[Seen], Reading] = lambda seen: cast(Reading, None)
    """The reading's type is the probe's alone: others ask for it by that type. A probe that judges
    only what all of a run's replies show has none."""
    records: Records = Records()
    schedule: Schedule = Schedule()
    cost: Cost = Cost()
    alarms: Sequence[Alarm] = ()
    section: Section | None = None
    watch: Callable[[Request, Reply], Answer] | None = None
    """Sees every reply of a run, whoever asked. What it gives is kept in `Observation.noted`."""
