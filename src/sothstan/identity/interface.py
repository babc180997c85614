"""An identity test says what to ask next, and then gives a `Standing`.

Judging takes two steps, because the other probes and the test need each other. They are told the
test's `Provisional` view, and what they see comes back as `Clues`, such as a hidden prompt.
"""

from __future__ import annotations

import enum
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text import Text
from ..types import Baseline, Observation, Request, Run, Shape, Shift
from .depths import Depth
from .standing import Reason, Standing

Observations = Sequence[Observation]


class Sign(enum.Enum):
    """What a probe saw that bears on identity, for the table of rules and for later probes."""

    REJECTS = enum.auto()
    """An exact test of its own rejects the claimed model."""
    LEANS = enum.auto()
    """Evidence of its own goes too far against the claim for a pass, and cannot accuse."""
    VOUCHES = enum.auto()
    """Evidence of its own on the model's identity fits the claim."""
    OTHER_TOKENIZER = enum.auto()
    """Another tokenizer counts the input, and no gateway's recount explains that."""
    BLIND = enum.auto()
    """The counts could not have shown a hidden prompt."""
    EDITED = enum.auto()
    """A request's system prompt or tools do not reach the model as they were sent."""
    CACHED = enum.auto()
    """Identical requests get one stored reply."""


class Beside(enum.Enum):
    """Which of the other probes' requests may go out with a round."""

    NOTHING = enum.auto()
    COUNTS = enum.auto()
    """A few token counts, without which a hidden prompt would go unseen."""
    SOME = enum.auto()
    ALL = enum.auto()


class Round(NamedTuple):
    requests: list[Request]
    beside: Beside = Beside.NOTHING
    reserved: int = 0
    """The requests of the budget that the other probes must leave for later rounds."""
    closing: Sequence[Request] = ()
    """Sent once `Beside.ALL` the other probes have ended, unless a filter has halted the round."""


@dataclass(frozen=True)
class RunState:
    """What a test may know of the run that it is part of."""

    rng: random.Random
    seen: Observations
    """The test's own observations. They have grown by a round's when the next is asked for."""
    stream: bool | None = None
    """The user's choice, if there is one."""
    brief: bool = False
    """The budget is small, so the other probes get only what the test leaves."""
    thinks: bool = False
    """Whether the model thought before it answered the opening request."""
    opening_tokens: int | None = None
    """That request's input tokens, if it was the test's own `opening_prompt`."""
    requests_left: Callable[[], int] = lambda: 0
    others_unsent: Callable[[], int] = lambda: 0
    """The requests that the other probes have planned and not yet sent."""
    others_wait: Callable[[], bool] = lambda: False


@dataclass(frozen=True)
class Provisional:
    """What a test has found before the other probes are heard."""

    variants: Sequence[Baseline] = ()
    """The claimed model's baselines, first the one that has stood up best."""
    rivals: Sequence[Baseline] = ()
    suspect: Baseline | None = None
    """The runner-up's, if the replies point to it."""
    rejected: bool = False
    agrees: bool = False
    """There are enough replies, and they agree with the claim."""
    rival_fits_most: bool = False
    cached: bool = False
    shifts: frozenset[Shift] = frozenset()
    signs: frozenset[Sign] = frozenset()
    unchecked: Mapping[str, Text | None] = field(default_factory=dict)
    """For each probe whose replies the test read: why they were too little, if they were."""


class Clues(NamedTuple):
    """What the other probes saw that bears on identity."""

    shifts: frozenset[Shift] = frozenset()
    signs: frozenset[Sign] = frozenset()
    baseline: Baseline | None = None
    """The variant that they were judged against."""


class IdentityTest:
    """As it stands, the test of a model that there is nothing to compare with."""

    probe: str | None = None
    """The name under which `--probes` and a report know its requests."""
    claimed: Sequence[Baseline] = ()
    rivals: Sequence[Baseline] = ()
    """The baselines that a report names."""
    variants: Sequence[Baseline] = ()
    usable_rivals: Sequence[Baseline] = ()
    """Those of them that can be used. The first variant gives the other probes their records."""
    shape: Shape | None = None
    """How the model was asked when it was recorded. `None` asks for the least thinking."""
    tries_agent_context = False
    """Whether some of its own requests look like a coding agent's."""
    counts_first = False
    """Whether its replies mean little unless a hidden prompt has been ruled out."""
    brief_below = 0
    """A budget under so many requests makes a run brief."""
    priced_by_request = False
    """Whether a short reply costs as much as a long one. It is set before `plan`."""
    through_client = False
    """Whether the buyer's own client writes the requests, under its system prompt and tools."""
    most_requests = 0
    """The most that it may ask for beyond what it plans, and the output to allow for them."""
    most_output = 0

    def __init__(self, depth: Depth, left_out: Sequence[Text] = ()) -> None:
        self.depth = depth
        self.left_out = tuple(left_out)

    @property
    def default_budget(self) -> int:
        """The requests of a whole check."""
        return self.depth.baseline_requests

    @property
    def opening_prompt(self) -> str | None:
        """What the run's first request should ask, if the test learns something from its count."""
        return None

    def least_requests(self, budget: int) -> int:
        """What the other probes must leave it of a budget of requests."""
        return 0

    def plan(self, budget: int, others: int) -> int:
        """Settle how many requests it means to send, if the other probes plan `others`."""
        return 0

    def usual_requests(self) -> list[Request]:
        """For a forecast, where the test writes its own requests."""
        return []

    def warnings(self) -> list[Text]:
        """What to say before the run."""
        return []

    def rounds(self, state: RunState) -> Iterator[Round]:
        return iter(())

    def plain_swap(self, observations: Observations) -> bool:
        """Whether a rival so plainly answers that most other probes are not worth sending."""
        return False

    def provisional(self, observations: Observations, run: Run) -> Provisional:
        return Provisional()

    def standing(self, observations: Observations, run: Run, clues: Clues) -> Standing:
        return Standing(reason=Reason.NO_BASELINE, left_out=self.left_out)

    def second_opinion(self, standing: Standing) -> IdentityTest | None:
        """Another test whose rounds could settle what this standing leaves open."""
        return None
