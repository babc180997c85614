"""How fast to send to an endpoint that limits its rate and may not say how.

After a refusal everything stops, and single trials at growing intervals find when the endpoint
opens again. The length of the stop shows the kind of limit:

- A long one is a window. What the endpoint took, and the time that took to clear, are kept to.
- Short ones that come at once again are a bucket. Requests are spaced at the rate it refills.
- One that ends when the requests under way do is a limit on their number.

`Pace` reads no clock and never waits, so a benchmark can drive it in simulated time.
"""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..text import Text
from . import clock

MINUTE = 60.5
"""The usual window, and a little for the time that a request takes to arrive."""
DEFAULT_TIMEOUT = 60.0
DEFAULT_RETRIES = 3
LONGEST_WAIT = 120.0
LONGEST_STOP = 300.0
MOST_TRIALS = 20
_TRIALS_AT_START = 6
_TRIAL_WAITS = (0.3, 1.0, 2.0, 3.0, 6.0, 12.0)
_SHORT_STOP = 2.5
_SMALLEST_WINDOW = 4
_WINDOWS_TRUSTED = 2
"""A learnt limit is kept to for this many windows and then tested again, since other users'
traffic may have caused the refusals."""
_MOST_GROWTH = 4
"""Of a learnt window, when it is tested again. One that starts on the clock's minute can seem to
hold twice what it does."""
_WIDEN_AFTER = 12
_FASTER, _SLOWER = 0.98, 1.08


class _Window(NamedTuple):
    requests: int
    seconds: float


@dataclass
class _Stop:
    """A pause in sending, from a refusal until a trial request gets through."""

    since: float
    until: float
    crowd: int
    """The other requests that were under way at the first refusal."""
    foreseen: bool = False
    """Whether the window that was learnt explains it."""
    trials: int = 0


def _is_window(first: float, stop: _Stop) -> bool:
    """A stop that is short beside the run before it only shows a pace a little too fast."""
    return stop.until - first > MINUTE - 1 or stop.until - stop.since > (stop.since - first) / 4


class Pace:
    """When the next request may be sent. `rpm` is the user's own limit, and always holds."""

    def __init__(self, rpm: float | None = None) -> None:
        self._least_gap = MINUTE / rpm if rpm else 0.0
        self._gap = 0.0
        self._window: _Window | None = None
        self._width = math.inf
        self._stop: _Stop | None = None
        self._flying = 0
        self._sent: deque[float] = deque(maxlen=5000)
        """When each request was sent, refused ones included: some endpoints count those too."""
        self._taken: deque[float] = deque(maxlen=5000)
        self._opened = -math.inf
        """When the last stop ended."""
        self._tried_before = False
        self._passed = self._in_a_row = self._trusted_for = 0

    @property
    def limited(self) -> bool:
        return bool(self._stop or self._window or self._gap > _SHORT_STOP)

    def ready_at(self) -> float:
        """When the next request may go. Infinite until one that is under way has come back."""
        if self._flying >= (1 if self._stop else self._width):
            return math.inf
        last = self._sent[-1] if self._sent else -math.inf
        if self._stop:
            return max(last + self._least_gap, self._stop.until)
        ready = last + max(self._least_gap, self._gap)
        return max(ready, self._room_at(self._sent)) if self._trusted_for > 0 else ready

    def _room_at(self, counted: deque[float]) -> float:
        window = self._window
        full = window and len(counted) >= window.requests
        return counted[-window.requests] + window.seconds if window and full else -math.inf

    def send(self, now: float) -> None:
        self._flying += 1
        self._sent.append(now)
        self._taken.append(now)

    def refused(self, sent: float, now: float, asked: float | None) -> bool:
        """Whether it is still worth waiting. `asked` is the wait that the endpoint asked for."""
        self._flying -= 1
        self._in_a_row = 0
        if sent in self._taken:
            self._taken.remove(sent)
        stop = self._stop
        if stop is None:
            stop = self._stop = _Stop(now, now, self._flying)
            taken = deque(at for at in self._taken if at < sent)
            if (window := self._window) and self._trusted_for <= 0 and self._room_at(taken) > now:
                # Requests that are not paced, such as a ledger's, may have filled the first window.
                held = sum(at > now - window.seconds for at in taken)
                self._window = window._replace(requests=min(held, window.requests + _MOST_GROWTH))
                stop.foreseen, stop.until = True, self._room_at(taken)
                self._trusted_for = 4 * _WINDOWS_TRUSTED * window.requests
        elif sent >= stop.until:
            stop.trials += 1
        # An endpoint that has taken nothing gets the minute that an earlier run may have used up.
        trials, seconds = (MOST_TRIALS, LONGEST_STOP) if self._taken else (_TRIALS_AT_START, MINUTE)
        if (asked or 0) > LONGEST_WAIT or stop.trials >= trials or now - stop.since > seconds:
            self._stop = None
            return False
        # A hint that has been wrong three times is only a lower bound.
        own = 0.0 if asked and stop.trials < 3 else self._trial_wait(stop, now)
        stop.until = max(stop.until, now + max(own, asked or 0))
        return True

    def _trial_wait(self, stop: _Stop, now: float) -> float:
        if not self._taken:
            return 2.0**stop.trials
        wait = max(_TRIAL_WAITS[min(stop.trials, len(_TRIAL_WAITS) - 1)], (now - stop.since) / 4)
        # Most likely it opens a minute after the first request of the burst.
        burst = self._burst(stop, self._opened)
        likely = burst[0] + MINUTE - now if burst else 0.0
        return likely if 0 < likely < 1.5 * wait else wait

    def _burst(self, stop: _Stop, since: float) -> list[float]:
        return [at for at in self._taken if max(since, stop.since - MINUTE) <= at < stop.until]

    def passed(self, sent: float) -> None:
        """The request came back with anything but a refusal for its rate."""
        self._flying -= 1
        self._passed += 1
        self._trusted_for -= 1
        self._width += self._passed % _WIDEN_AFTER == 0
        self._in_a_row += 1
        self._gap *= _FASTER**self._in_a_row
        stop = self._stop
        if stop and sent >= stop.until:
            self._stop = None
            self._learn(stop, sent)

    def _learn(self, stop: _Stop, opened: float) -> None:
        short = stop.until - stop.since < _SHORT_STOP
        lately, window = self._burst(stop, self._opened), self._window
        tried_before, self._tried_before = self._tried_before, bool(stop.trials)
        self._opened = opened
        if stop.foreseen and not stop.trials:
            return
        if stop.crowd and not stop.trials and (short or len(lately) < _SMALLEST_WINDOW):
            self._width = stop.crowd
        elif short and not (stop.trials and tried_before):
            self._gap *= _SLOWER
        elif window and window.seconds == MINUTE:
            taken = len(self._burst(stop, -math.inf))
            self._window = window._replace(requests=max(1, min(taken, window.requests - 1)))
        elif len(lately) >= _SMALLEST_WINDOW and not short and _is_window(lately[0], stop):
            seconds = opened - lately[0]
            if 0.7 * MINUTE < seconds < 2 * MINUTE:  # most likely a minute, measured roughly
                seconds = MINUTE
            self._window, self._gap = _Window(len(lately), seconds), 0.0
            self._trusted_for = _WINDOWS_TRUSTED * len(lately)
        elif lately:
            self._window, self._gap = None, (opened - lately[0]) / len(lately)


_WORTH_TELLING = 1.5
_TELL_EVERY = 30.0


class Gate:
    """Makes the threads that send to one host wait for their `Pace`."""

    def __init__(self, rpm: float | None = None) -> None:
        self._pace = Pace(rpm)
        self._changed = threading.Condition()
        self._told = -math.inf

    def enter(
        self,
        may_wait: Callable[[float], None],
        closed: threading.Event,
        tell: Callable[[Text], None],
    ) -> float:
        """Wait for a turn, and return the time. `may_wait(until)` raises to give the turn up."""
        while True:
            with self._changed:
                now, ready = clock.now(), self._pace.ready_at()
                may_wait(now if ready == math.inf else max(now, ready))
                if ready <= now:
                    self._pace.send(now)
                    return now
                if ready == math.inf:
                    self._changed.wait(0.5)
                    continue
                long = ready - now >= _WORTH_TELLING
                if news := long and self._pace.limited and now - self._told >= _TELL_EVERY:
                    self._told = now
            if news:
                seconds = math.ceil(ready - now)
                tell(
                    Text(
                        f"The endpoint is rate limiting. Waiting {seconds} s, then going on.",
                        f"接口正在限流，等待 {seconds} 秒后继续。",
                    )
                )
            clock.sleep_until(ready, closed)

    def passed(self, sent: float) -> None:
        with self._changed:
            self._pace.passed(sent)
            self._changed.notify_all()

    def refused(self, sent: float, asked: float | None) -> bool:
        """Whether it is still worth waiting."""
        with self._changed:
            self._changed.notify_all()
            return self._pace.refused(sent, clock.now(), asked)
