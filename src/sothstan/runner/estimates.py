"""What each probe's requests take: as a rule, and as this endpoint's replies show."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ..catalog.prices import Price
from ..http import Spend
from ..probes import BY_NAME, opening_request
from ..probes.probe import Phase, Probe, Setup
from ..types import Observation, Request, Usage

_STOPS_AT = 0.65
"""The share of its planned questions after which a test that may stop early usually does."""
_TEMPLATE_TOKENS = 12
_TOKENS_AN_ATTACHMENT = 800
_THINKING_AT = {"medium": 300, "high": 600, "xhigh": 3000, "max": 6000}
"""An assumption: the tokens that a model thinks for, when it is asked for such an effort."""
_WORTH_TELLING = 2
"""The multiple of its forecast above which a run's cost is told."""


def _recorded_output(probe: Probe[object], setup: Setup) -> list[int]:
    """What the baseline's model wrote. Only questions in an agent's context keep their usage."""
    seen = setup.baseline.observations if setup.baseline else ()
    if probe.schedule.phase is Phase.IDENTITY:
        alike = [
            each for each in seen if BY_NAME[each.id.probe].schedule.phase is Phase.AGENT_CONTEXT
        ]
    else:
        alike = [each for each in seen if each.id.probe == probe.name]
    return [each.output_tokens for each in alike if each.output_tokens]


def _input_tokens(request: Request) -> float:
    """About four ASCII characters make a token, and so does one of any other kind."""
    system = request.system or "", request.cached_system or ""
    text = "".join(map(str, (*request.turns, *request.tools, *system)))
    plain = len(text.encode("ascii", "ignore"))
    attached = _TOKENS_AN_ATTACHMENT * len(request.attachments)
    return plain / 4 + len(text) - plain + _TEMPLATE_TOKENS + attached


class _Typical(NamedTuple):
    """One usual request of a probe."""

    read: float
    written: float
    cached: float = 0.0
    """The share of its input that a working prompt cache holds."""

    def usage(self, count: float) -> Usage:
        read = round(count * self.read)
        return Usage.of(read, round(count * self.written), None, round(self.cached * read))


class Estimates:
    """A `plan` holds the requests that each probe means to send, by its name."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.opening: Observation | None = None
        self.seen: Mapping[str, Sequence[Observation]] = {}
        """The run's observations so far, by probe."""
        self._first_batches: dict[str, list[Request]] = {}
        self._typicals: dict[str, _Typical] = {}
        self._likely: dict[str, tuple[int, _Typical]] = {}
        """By probe: the replies seen, and one request as they show it."""

    def _first_batch(self, probe: Probe[object]) -> list[Request]:
        """Drawn apart, so that the run's own draws stay as they are."""
        if probe.name not in self._first_batches:
            spare = replace(self.setup, rng=random.Random(0))
            self._first_batches[probe.name] = next(probe.plan(spare, ()), [])
        return self._first_batches[probe.name]

    def requests(self, probe: Probe[object]) -> int:
        """If none fails and nothing stops it early."""
        return probe.cost.usual(self.setup) if probe.cost.usual else len(self._first_batch(probe))

    def _typical(self, name: str) -> _Typical:
        if name not in self._typicals:
            self._typicals[name] = self._work_out(BY_NAME[name])
        return self._typicals[name]

    def _work_out(self, probe: Probe[object]) -> _Typical:
        setup, cost = self.setup, probe.cost
        requests = self._first_batch(probe) or [opening_request(setup)]
        thought = [o.output_tokens or 0 for o in setup.claimed.traffic.plain if o.thought]
        usual = [r.cap if r.cut_by_cap else min(r.cap / 2, cost.usual_output) for r in requests]
        written = fmean(_recorded_output(probe, setup) or thought or usual)
        shape = setup.identity.shape
        efforts = (each.effort or (shape and shape.effort) or "" for each in requests)
        thinking = fmean(_THINKING_AT.get(effort, 0) for effort in efforts)
        read = fmean(map(_input_tokens, requests)) + setup.added_prompt
        cached = setup.added_cached if setup.added_prompt else cost.cached
        return _Typical(read, written + thinking * (not thought), cached)

    def _usual_requests(self, plan: Counter[str]) -> dict[str, float]:
        """With the opening, and allowing for a test that stops before its plan's end."""
        early = _STOPS_AT if self.setup.baseline or self.setup.peers else 1
        return {
            name: planned * (early if BY_NAME[name].schedule.phase is Phase.IDENTITY else 1)
            for name, planned in (Counter([opening_request(self.setup).id.probe]) | plan).items()
        }

    def usual_parts(self, plan: Counter[str]) -> list[tuple[float, Usage]]:
        """For each probe, the requests and tokens that an honest endpoint usually takes."""
        parts = []
        for name, count in self._usual_requests(plan).items():
            each, probe = self._typical(name), BY_NAME[name]
            if probe.schedule.phase is Phase.LONG and count:
                # Its last request holds most of its input, and may pay a long prompt's price.
                last = each._replace(read=probe.cost.extra_input(self.setup) / 4)
                parts.append((1.0, last.usage(1)))
                count, each = count - 1, each._replace(read=0)
            parts.append((count, each.usage(count)))
        return parts

    def usual_cost(self, plan: Counter[str], price: Price) -> float:
        return sum(price.cost(usage, count) for count, usage in self.usual_parts(plan) if count)

    def likely(self, name: str, count: int) -> Spend:
        """What so many of a probe's requests will cost: as its own replies have, or else as
        forecast, with whatever the opening request showed this endpoint to add."""
        seen = self.seen.get(name, ())
        if name not in self._likely or self._likely[name][0] != len(seen):
            self._likely[name] = len(seen), self._as_seen(name, seen)
        _, (read, written, _) = self._likely[name]
        return Spend(count, round(count * read), round(count * written))

    def _as_seen(self, name: str, seen: Sequence[Observation]) -> _Typical:
        if own := [o for o in seen if o.input_tokens and o.output_tokens]:
            fresh = fmean((o.input_tokens or 0) - (o.cache_reads or 0) for o in own)
            return _Typical(fresh, fmean(o.output_tokens or 0 for o in own))
        read, written, cached = self._typical(name)
        read *= 1 - cached
        if opening := self.opening:
            read += max(0, (opening.input_tokens or 0) - (opening.sent or 0))
            written += opening.thinking_tokens or 0
        return _Typical(read, written)

    def overrun(self, plan: Counter[str], price: Price, latest: str) -> float | None:
        """The multiple of its forecast that the whole run takes, if that is worth telling.
        `latest` names the probe whose replies have just come."""
        usual = price.cost(self._typical(latest).usage(1))
        if self.likely(latest, 1).cost(price) <= _WORTH_TELLING * usual:
            return None
        counts = self._usual_requests(plan).items()
        forecast = sum(price.cost(self._typical(name).usage(n), n) for name, n in counts if n)
        now = sum(self.likely(name, round(n)).cost(price) for name, n in counts)
        return now / forecast if now > _WORTH_TELLING * forecast > 0 else None
