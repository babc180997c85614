"""Waiting for an endpoint that has worked and now fails every request."""

from __future__ import annotations

import math
import threading

from ..text import Text
from ..types import Reply
from ..wire.faults import Fault
from ..wire.quirks import Fitted
from .costs import estimate
from .line import Attempt, Line

WAITS = (0, 4, 12, 16, 30)
_FIRST_SUSPICION = 4


def _is_down(outcome: Reply | Fault) -> bool:
    down = ("server", "connection", "model")
    return isinstance(outcome, Fault) and outcome.retryable and outcome.kind in down


class Outages:
    """Some requests may fail for what they ask, so one that has worked is sent to find out."""

    def __init__(self, line: Line) -> None:
        self.count = 0
        self._line = line
        self._known_good: Fitted | None = None
        self._size = math.inf
        """The tokens of that request, which is the smallest that has worked."""
        self._failures = 0
        self._suspicion = _FIRST_SUSPICION
        self._lock = threading.Lock()

    def note(self, fitted: Fitted, attempt: Attempt) -> None:
        if isinstance(attempt.outcome, Reply):
            self._failures = 0
            if (size := sum(estimate(fitted.request))) < self._size:
                self._known_good, self._size = fitted, size
        elif self._known_good and _is_down(attempt.outcome):
            self._failures += 1

    def wait_out(self) -> None:
        """One thread looks into it while the others are held here."""
        with self._lock:
            if self._known_good is None or self._failures < self._suspicion:
                return
            for wait in WAITS:
                if wait:
                    self._line.tell(
                        Text(
                            f"The endpoint is failing. Trying again in {wait} s.",
                            f"接口暂时不可用，{wait} 秒后重试。",
                        )
                    )
                    self._line.pause(wait)
                attempt = self._line.attempt(self._known_good)
                if not _is_down(attempt.outcome):
                    self.count += bool(wait)
                    self._suspicion *= 1 if wait else 2
                    break
            else:
                assert isinstance(attempt.outcome, Fault)
                self._line.give_up(attempt, attempt.outcome)
            self._failures = 0
