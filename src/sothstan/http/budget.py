"""What a run may spend. Every attempt is charged before it is sent."""

from __future__ import annotations

import threading
from typing import NamedTuple

from ..errors import BudgetExceeded
from ..types import Request

# Enough for a gateway's hidden prompt, and for thinking that cannot be turned off.
PROMPT_TOKENS_A_REQUEST = 3000
OUTPUT_TOKENS_A_REQUEST = 1000


class Spend(NamedTuple):
    requests: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: Spend, times: int = 1) -> Spend:
        return Spend(*(mine + times * theirs for mine, theirs in zip(self, other, strict=True)))

    @classmethod
    def default_for(cls, requests: int) -> Spend:
        return cls(requests, requests * PROMPT_TOKENS_A_REQUEST, requests * OUTPUT_TOKENS_A_REQUEST)


def estimate_tokens(text: str) -> int:
    """On the high side: a token for three ASCII characters, and one for every other byte."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 3) + len(text.encode("utf-8", "replace")) - plain


def estimate(request: Request) -> Spend:
    text = "".join((*request.turns, request.system or "", str(request.tool or "")))
    return Spend(
        1, estimate_tokens(text) + 8 * (len(request.turns) + 1), request.cap * request.choices
    )


_FLAGS = ("--max-requests", "--max-prompt-tokens", "--max-output-tokens")


class Budget:
    """Safe to share between threads and clients."""

    def __init__(self, limit: Spend) -> None:
        self.limit = limit
        self.used = Spend()
        self._overrun = Spend()
        self._in_flight = 0
        self._changed = threading.Condition()

    @property
    def requests_left(self) -> int:
        return self.limit.requests - self.used.requests

    def charge(self, expected: Spend) -> Spend:
        """Charge one attempt, to be settled later, or raise `BudgetExceeded`."""
        with self._changed:
            while True:
                # An endpoint that has overrun an estimate once is expected to do so again.
                charged = expected.plus(self._overrun)
                after = self.used.plus(charged)
                over = next((i for i, most in enumerate(self.limit) if after[i] > most), None)
                if over is None:
                    self.used = after
                    self._in_flight += 1
                    return charged
                if over == 0 or not self._in_flight:
                    raise BudgetExceeded(
                        f"The budget is spent ({_FLAGS[over]} {self.limit[over]}). "
                        "Raise it to go further.",
                        f"预算已用完（{_FLAGS[over]} {self.limit[over]}）。调高后才能继续。",
                    )
                self._changed.wait()  # replies under way usually cost less than their caps

    def settle(self, expected: Spend, charged: Spend, real: Spend) -> None:
        with self._changed:
            self.used = self.used.plus(charged, -1).plus(real)
            self._overrun = Spend(*map(max, self._overrun, real.plus(expected, -1)))
            self._in_flight -= 1
            self._changed.notify_all()
