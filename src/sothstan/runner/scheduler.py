"""Sending batches of requests side by side: which goes next, and in which thread."""

from __future__ import annotations

import random
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..types import Observation, Request, RequestId
from .pool import Workers


@dataclass(eq=False)
class Batch:
    """Requests that a plan gave together."""

    requests: Sequence[Request]
    waiting: deque[Request]
    under_way: int = 0
    arrived: dict[RequestId, Observation] = field(default_factory=dict)
    halted: bool = False
    """A filter has refused one whose refusal stops the others like it."""
    done: bool = False
    """It has been taken off the scheduler."""

    @property
    def observations(self) -> list[Observation]:
        """Those that have arrived, in the order of planning."""
        return [self.arrived[each.id] for each in self.requests if each.id in self.arrived]

    @property
    def load(self) -> int:
        """Long replies set the end of a run, so three of them count as one request under way."""
        if len(self.requests) == 1:
            return -1  # a turn of a conversation, for which the next turn waits
        return self.under_way // 3 if self.waiting[0].longest else self.under_way

    def take_in(self, request: Request, observation: Observation) -> None:
        self.arrived[request.id] = observation
        self.under_way -= 1
        if request.halts_on_filter and (
            observation.fault == "filtered" or observation.finish == "filter"
        ):
            self.halted = True
            self.waiting = deque(each for each in self.waiting if not each.halts_on_filter)


class Scheduler:
    """One thread plans: it submits batches, and waits for them."""

    def __init__(
        self,
        observe: Callable[[Request], Observation],
        on_arrival: Callable[[Observation], None],
        concurrency: int,
        rng: random.Random,
    ) -> None:
        """Both functions are called in the workers, `on_arrival` in one at a time."""
        self._observe, self._on_arrival = observe, on_arrival
        self._concurrency, self._rng = concurrency, rng
        self.batches: list[Batch] = []
        """Those that are not done, oldest first."""
        self._workers = Workers[Batch | None]()
        self._failing = False
        self._lock = threading.Lock()

    def submit(self, requests: Sequence[Request]) -> Batch:
        """Queue requests, in a shuffled order with the slowest first."""
        with self._lock:
            shuffled = self._rng.sample(requests, len(requests))
            shuffled.sort(key=lambda request: -request.cap if request.longest else 0)
            batch = Batch(requests, deque(shuffled), done=not requests)
            self.batches += [batch] if requests else []
        return batch

    def remove(self, batch: Batch) -> None:
        with self._lock:
            self.batches.remove(batch)
            batch.done = True

    def _take(self) -> tuple[Batch, Request] | None:
        """A batch with the least load goes next, so that none is held up behind a batch of many.
        Among those the order is random, so a relay cannot tell which requests test identity."""
        ready = [(each.load, each) for each in self.batches if each.waiting]
        if self._failing or not ready:
            return None
        least = min(load for load, _ in ready)
        batches = [each for load, each in ready if load == least]
        (batch,) = self._rng.choices(batches, [len(each.waiting) for each in batches])
        batch.under_way += 1
        return batch, batch.waiting.popleft()

    def _work(self, batch: Batch, request: Request, go_on: bool) -> Batch | None:
        """Each observation is handed on before another request is sent, so a kill finds it on
        disk."""
        try:
            while True:
                observation = self._observe(request)
                with self._lock:
                    batch.take_in(request, observation)
                    self._on_arrival(observation)
                    if not (batch.waiting or batch.under_way):
                        return batch
                    if not (go_on and (taken := self._take())):
                        return None
                batch, request = taken
        except BaseException:
            self._failing = True
            raise

    def wait(self, for_each_reply: bool) -> Batch | None:
        """Send what there is room for, until a worker has nothing left or has ended a batch.

        Returns that batch. Unless asked to, it does not wake for each reply, which would take a
        tenth of an audit's CPU. If a request raises, those under way are still waited for.
        """
        workers = self._workers
        with self._lock:
            while workers.busy < self._concurrency and (taken := self._take()):
                workers.start(partial(self._work, *taken, not for_each_reply))
        if isinstance(ended := workers.next_finished(), BaseException):
            while workers.busy:
                workers.next_finished()
            self._failing = False
            raise ended
        return ended

    def close(self) -> None:
        self._workers.close()
