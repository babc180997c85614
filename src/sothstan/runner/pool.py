"""Threads that Ctrl-C can leave at once.

They are daemons, where the standard executor's would hold up the exit until every request under
way had timed out.
"""

from __future__ import annotations

import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_SWITCH_INTERVAL = 0.0625


class Workers(Generic[Result]):
    """Starts each piece of work at once, in an idle thread or a new one. Only one thread may use
    it."""

    def __init__(self) -> None:
        self.busy = self._threads = 0
        self._waiting = queue.SimpleQueue[Callable[[], Result] | None]()
        self._finished = queue.SimpleQueue[Result | BaseException]()

    def _serve(self) -> None:
        for work in iter(self._waiting.get, None):
            try:
                self._finished.put(work())
            except BaseException as error:  # or whoever waits for it would wait for ever
                self._finished.put(error)

    def start(self, work: Callable[[], Result]) -> None:
        self._waiting.put(work)
        self.busy += 1
        if self.busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        """Let the threads end, each after the work that it is on. `start` makes new ones."""
        for _ in range(self._threads):
            self._waiting.put(None)
        self._threads = 0

    def next_finished(self) -> Result | BaseException:
        """What a piece of work returned, or else raised."""
        while True:
            with suppress(queue.Empty):
                finished = self._finished.get(timeout=0.5)  # Windows takes Ctrl-C between waits
                self.busy -= 1
                return finished


@contextmanager
def _long_turns() -> Iterator[None]:
    """Each thread that waits for the interpreter wakes once in every switch interval. With scores
    of threads and the default of 5 ms, that waking takes nearly a third of an audit's CPU."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(max(before, _SWITCH_INTERVAL))
    try:
        yield
    finally:
        if before < _SWITCH_INTERVAL:
            sys.setswitchinterval(before)


def as_finished(
    work: Callable[[Item], Result], items: Sequence[Item], most: int
) -> Iterator[tuple[Item, Result]]:
    """Yield each result as it arrives. After an error no more work starts; what is under way is
    still yielded, since it has been paid for, and then the error is raised."""
    waiting, workers = deque(items), Workers[tuple[Item, Result]]()
    first_error: BaseException | None = None
    with _long_turns(), closing(workers):
        while workers.busy or (waiting and not first_error):
            while waiting and workers.busy < most and not first_error:
                workers.start(partial(lambda item: (item, work(item)), waiting.popleft()))
            if isinstance(finished := workers.next_finished(), BaseException):
                first_error = first_error or finished
            else:
                yield finished
    if first_error:
        raise first_error
