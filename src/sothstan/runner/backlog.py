"""The other probes' requests, sent beside the rounds that test identity.

Identity is paid for first: a probe starts only if the budget can still bear all of it, and the
rounds that the identity test has reserved.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..http import Spend
from ..identity.interface import Beside, Round
from ..probes.probe import Phase, Probe, Setup
from ..text import Text
from ..types import Request, Skip
from .estimates import Estimates
from .scheduler import Batch
from .selection import OVER_BUDGET, Probes, in_phase, skipping
from .session import Session

_BESIDE_A_ROUND = 24
_FIRST = (Phase.COUNTS, Phase.SIDE, Phase.AGENT_CONTEXT)
_BEFORE_THE_LAST_ROUND = (_FIRST, (Phase.CONFIRM,))


class Backlog:
    def __init__(
        self,
        session: Session,
        probes: Probes,
        setup: Setup,
        planned: Counter[str],
        estimates: Estimates,
    ) -> None:
        """`planned` holds each probe's usual requests."""
        self._session, self._setup = session, setup
        self._planned, self._likely = planned, estimates.likely
        self._probes = sorted(probes, key=lambda probe: -probe.schedule.priority)
        self._plans = {probe.name: session.plan_of(probe, setup) for probe in self._probes}
        self._next: dict[str, list[Request]] = {}
        self._sent: dict[str, Batch] = {}

    def _waiting(self, *phases: Phase) -> list[tuple[Probe[object], list[Request]]]:
        """The next batch of each probe whose last has ended."""
        waiting = []
        for probe in in_phase(self._probes, *phases):
            if probe.name not in self._next and not self._is_under_way(probe):
                self._next[probe.name] = self._session.next_batch(self._plans[probe.name])
            if self._next.get(probe.name):
                waiting.append((probe, self._next[probe.name]))
        return waiting

    def _is_under_way(self, probe: Probe[object]) -> bool:
        return probe.name in self._sent and not self._sent[probe.name].done

    def __bool__(self) -> bool:
        return any(map(self._is_under_way, self._probes)) or bool(self._waiting(*_FIRST))

    def _promised(self, reserved: int) -> list[Spend]:
        """What is not charged yet, but must stay affordable."""
        likely, batches = self._likely, self._session.batches
        promised = [likely(b.requests[0].id.probe, len(b.waiting)) for b in batches if b.waiting]
        for name in self._sent:
            rest = self._planned[name] - len(self._session.seen[name])
            rest -= 0 if self._sent[name].done else len(self._sent[name].requests)
            ended = self._next.get(name) == []
            promised += [likely(name, rest)] if rest > 0 and not ended else []
        identity = self._setup.identity.probe
        return [*promised, *([likely(identity, reserved)] if identity and reserved else [])]

    def _start(self, phases: Sequence[Phase], reserved: int, most: float) -> int:
        """Whole batches, by priority, until about `most` requests have gone. Returns how many.
        A conversation goes on in any case, or it would be left to end the run alone."""
        taken = 0
        for probe, batch in self._waiting(*phases):
            name, seen = probe.name, len(self._session.seen[probe.name])
            if taken >= most and not (len(batch) == 1 and name in self._sent):
                continue
            count = max(len(batch), self._planned[name]) + probe.cost.to_confirm
            if name in self._sent:  # the rest of its usual requests is promised already
                count = max(0, len(batch) - max(0, self._planned[name] - seen))
            wanted = self._likely(name, count), *self._promised(reserved)
            if not self._session.client.budget.passed_by(*wanted):
                self._sent[name] = self._session.submit(self._next.pop(name))
                taken += len(batch)
        return taken

    def _start_counts(self) -> None:
        briefly = replace(self._setup, brief=True)
        for probe in in_phase(self._probes, Phase.COUNTS):
            if probe.name not in self._sent:
                requests = self._session.next_batch(self._session.plan_of(probe, briefly))
                self._next.pop(probe.name, None)
                self._plans[probe.name] = self._session.plan_of(probe, self._setup)
                self._sent[probe.name] = self._session.submit(requests)

    def send_with(self, identity: Round) -> None:
        """Send a round of the identity test, with as many of these as it allows."""
        session = self._session
        batch = session.submit(identity.requests)
        if identity.beside is Beside.COUNTS:
            self._start_counts()
        if identity.beside is Beside.ALL:
            self._drain(_BEFORE_THE_LAST_ROUND, identity.reserved)
            while batch.waiting and not batch.done:
                session.step()
            session.submit(() if batch.halted else identity.closing)
        allowed = _BESIDE_A_ROUND
        while not batch.done if identity.beside is Beside.SOME else session.batches:
            if identity.beside is Beside.SOME:
                allowed -= self._start(_FIRST, identity.reserved, allowed)
            session.step()

    def _drain(self, stages: Sequence[Sequence[Phase]], reserved: int) -> None:
        """A stage starts once the probes of those before it have ended, or cannot be afforded."""
        while True:
            for phases in stages:
                self._start(phases, reserved, math.inf)
                if any(self._is_under_way(probe) for probe in in_phase(self._probes, *phases)):
                    break
            else:  # what is under way is charged the most it could cost, and may yet leave room
                if not (self._session.batches and any(self._waiting(*each) for each in stages)):
                    return
            self._session.step()

    def keep_only(self, wanted: Callable[[Probe[object]], bool], why: Text) -> list[Skip]:
        """Send no more of the others, and give the skip of those that had not started."""
        others = [probe for probe in self._probes if not wanted(probe)]
        self._probes = [probe for probe in self._probes if wanted(probe)]
        return skipping((probe for probe in others if probe.name not in self._sent), why)

    def finish(self) -> list[Skip]:
        """Send all that the budget allows, and give the skip of the probes that it left out."""
        self._drain((*_BEFORE_THE_LAST_ROUND, (Phase.LONG,)), 0)
        return self.keep_only(lambda probe: not self._next.get(probe.name), OVER_BUDGET)
