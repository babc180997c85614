"""What a request will cost: an estimate, corrected by what the endpoint has billed."""

from __future__ import annotations

import math
import threading

from ..types import Reply, Request
from ..wire.writing import whole_system
from .budget import PROMPT_TOKENS_A_REQUEST, Spend

_TOKENS_A_SECOND = 100
"""What a model that no cap stops is taken to write until its request times out."""
_TOKENS_AN_ATTACHMENT = 2000
_CACHE_WRITE = 1.25
"""A client's own prompt may be billed as a write to the cache, at so many times the price."""
_INPUT_MARGIN = 1.1
_OUTPUT_MARGIN = 2.0
"""Margins on what was billed beyond an estimate: a hidden prompt varies little, thinking a lot."""


def estimate_tokens(text: str, per_byte: float = 1) -> int:
    """On the high side: a token for three ASCII characters and one more for each digit, and so
    many for every other byte."""
    plain = text.encode("ascii", "ignore")
    digits = len(plain) - len(plain.translate(None, b"0123456789"))
    others = len(text.encode("utf-8", "replace")) - len(plain)
    return -(-len(plain) // 3) + digits + math.ceil(per_byte * others)


def estimate(request: Request, per_byte: float = 1) -> Spend:
    parts = (*request.turns, *request.tools)
    text = "".join(map(str, parts)) + (whole_system(request) or "")
    framing = 8 * (len(parts) + 1) + _TOKENS_AN_ATTACHMENT * len(request.attachments)
    return Spend(1, estimate_tokens(text, per_byte) + framing, request.cap * request.choices)


def costly_kind(request: Request) -> tuple[str, str | None, bool] | None:
    """Names the requests that cost alike, if this is one that a model may think long about."""
    costly = request.patience > 1 or request.cut_by_cap
    effort = request.effort or ("think" if request.think else None)
    return (request.id.probe, effort, request.cut_by_cap) if costly or effort else None


def longest_overrun(seconds: float) -> Spend:
    """What a reply could write before its time is up, if its cap is ignored."""
    return Spend(0, PROMPT_TOKENS_A_REQUEST, round(_TOKENS_A_SECOND * seconds))


class Costs:
    """One for each endpoint and model. Safe to share between threads."""

    def __init__(self, added_prompt: int = 0) -> None:
        """`added_prompt` is the tokens that the sender is known to add to every request."""
        self.replies = 0
        self._billed: dict[int, int] = {}
        """The most input that was billed for each estimate."""
        self._longest = 0
        self._added = math.ceil(_CACHE_WRITE * added_prompt)
        self._overrun = 0
        """The most output that was billed beyond a cap."""
        self._lock = threading.Lock()

    def _input(self, estimated: int) -> int:
        """A hidden prompt adds to every request alike, and a markup grows with its length."""
        if estimated <= self._longest:
            return estimated + self._added
        with self._lock:
            billed, long = self._billed, self._longest
            short, slope = min(billed, default=0), 1.0
            if long > 1.5 * short:
                between = (billed[long] - billed[short]) / (long - short)
                slope = max(1.0, min(between, *(real / size for size, real in billed.items())))
        return estimated + self._added + math.ceil((slope - 1) * (estimated - long))

    def likely(self, expected: Spend) -> Spend:
        """The most that a request like this has cost."""
        read = self._input(expected.prompt_tokens)
        return Spend(1, read, expected.output_tokens + self._overrun)

    def most(self, expected: Spend) -> Spend:
        """What is charged before it is sent."""
        beyond = self.likely(expected).plus(expected, -1)
        read, written = _INPUT_MARGIN * beyond.prompt_tokens, _OUTPUT_MARGIN * beyond.output_tokens
        return expected.plus(Spend(0, math.ceil(read), math.ceil(written)))

    def timed_out(self, expected: Spend, seconds: float, capped: bool) -> None:
        """Where caps do not hold, a reply that outlasts the others may be longer than any."""
        if self._overrun > expected.output_tokens or not capped:
            self._overrun = max(self._overrun, round(_TOKENS_A_SECOND * seconds))

    def of_reply(self, expected: Spend, reply: Reply, may_think: bool) -> Spend:
        """What was billed or, where the reply does not say, may have been."""
        written = reply.output_tokens or estimate_tokens(reply.text + reply.thinking)
        unseen = may_think or not reply.text or reply.finish == "length"
        refused = reply.finish == "filter" and reply.input_tokens  # its usage shows no output
        if unseen and not (reply.output_tokens or refused):
            written = max(written, expected.output_tokens + self._overrun)
        read = reply.input_tokens or self._input(expected.prompt_tokens)
        with self._lock:
            self.replies += 1
            self._overrun = max(self._overrun, written - expected.output_tokens)
            if reply.input_tokens:
                size = expected.prompt_tokens
                self._billed[size] = max(read, self._billed.get(size, 0))
                self._added, self._longest = max(self._added, read - size), max(self._longest, size)
        return Spend(1, read, written)
