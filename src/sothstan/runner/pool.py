"""Threads that Ctrl-C can leave at once.

They are daemons, where the standard executor's would hold up the exit until every request under
way had timed out.
"""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Generic[Item]):
    """Runs each piece of work in a thread of its own. Only one thread may use it."""

    def __init__(self) -> None:
        self.busy = 0
        self._finished: queue.SimpleQueue[tuple[Item, Exception | None]] = queue.SimpleQueue()

    def start(self, item: Item, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._finished.put((item, error))
            else:
                self._finished.put((item, None))

        threading.Thread(target=run, daemon=True).start()
        self.busy += 1

    def next_finished(self) -> tuple[Item, Exception | None]:
        while True:
            with suppress(queue.Empty):
                finished = self._finished.get(timeout=0.5)  # Windows takes Ctrl-C between waits
                self.busy -= 1
                return finished


def as_finished(
    work: Callable[[Item], Result], items: Sequence[Item], most: int
) -> Iterator[tuple[Item, Result]]:
    """Yield each result as it arrives. After an error no more work starts; what is under way is
    still yielded, since it has been paid for, and then the error is raised."""
    waiting, workers = deque(enumerate(items)), Workers[int]()
    results: dict[int, Result] = {}
    first_error: Exception | None = None

    def run(at: int, item: Item) -> None:
        results[at] = work(item)

    while workers.busy or (waiting and not first_error):
        while waiting and workers.busy < most and not first_error:
            at, item = waiting.popleft()
            workers.start(at, partial(run, at, item))
        at, error = workers.next_finished()
        first_error = first_error or error
        if not error:
            yield items[at], results.pop(at)
    if first_error:
        raise first_error
