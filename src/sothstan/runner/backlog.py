"""The other probes' requests, dealt out between the rounds that test identity."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..identity.interface import Beside, Round
from ..probes.probe import Phase, Probe, Setup
from ..text import Text
from ..types import Request, Skip
from .selection import TOO_FEW_REQUESTS, Probes, in_phase, skipping
from .session import Session

_BESIDE_A_ROUND = 16


class Backlog:
    def __init__(
        self, session: Session, probes: Probes, setup: Setup, planned: Mapping[str, int]
    ) -> None:
        self._session, self._setup, self._planned = session, setup, planned
        self._counts = in_phase(probes, Phase.COUNTS)
        self._probes = sorted(probes, key=lambda probe: -probe.schedule.priority)
        self._plans = {p.name: p.plan(setup, session.seen[p.name]) for p in self._probes}
        self._next: dict[str, list[Request]] = {}

    def _waiting(self) -> list[tuple[Probe[object], list[Request]]]:
        for probe in self._probes:
            if probe.name not in self._next:
                self._next[probe.name] = self._session.next_batch(self._plans[probe.name])
        return [(probe, self._next[probe.name]) for probe in self._probes if self._next[probe.name]]

    def __bool__(self) -> bool:
        return bool(self._waiting())

    def _take(self, kept_back: int, enough: float) -> list[Request]:
        """Whole batches, by priority. A probe starts only if it could also finish and confirm."""
        room = self._session.client.budget.requests_left - kept_back
        taken: list[Request] = []
        for probe, batch in self._waiting():
            started = self._session.seen[probe.name]
            whole = len(batch) if started else max(len(batch), self._planned[probe.name])
            if len(taken) < enough and whole + (0 if started else probe.cost.to_confirm) <= room:
                taken += self._next.pop(probe.name)
                room -= whole
        return taken

    def send_with(self, identity: Round) -> None:
        """Send a round of the identity test, with as many of these as it allows."""
        session, (requests, beside, reserved) = self._session, identity
        if beside is Beside.ALL:
            return self.clear(reserved, requests)
        others: list[Request] = []
        if beside is Beside.SOME:
            others = self._take(len(requests) + reserved, _BESIDE_A_ROUND)
        elif beside is Beside.COUNTS:
            briefly = replace(self._setup, brief=True)
            plans = (probe.plan(briefly, session.seen[probe.name]) for probe in self._counts)
            others = [request for plan in plans for request in session.next_batch(plan)]
        session.send(requests + others)

    def clear(self, kept_back: int = 0, beside: Sequence[Request] = ()) -> None:
        """Send all that leaves `kept_back` requests, the first of them `beside` some others."""
        if beside:
            self._session.send([*beside, *self._take(len(beside) + kept_back, math.inf)])
        while requests := self._take(kept_back, math.inf):
            self._session.send(requests)

    def keep_only(self, wanted: Callable[[Probe[object]], bool], why: Text) -> list[Skip]:
        """Send no more of the others, and give the skip of those that had not started."""
        others = [probe for probe in self._probes if not wanted(probe)]
        self._probes = [probe for probe in self._probes if wanted(probe)]
        return skipping((probe for probe in others if not self._session.seen[probe.name]), why)

    def crowded_out(self) -> list[Skip]:
        """Retries and further rounds may have eaten into the other probes' requests."""
        return self.keep_only(lambda probe: not self._next[probe.name], TOO_FEW_REQUESTS)
