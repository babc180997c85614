"""One attempt: charged, paced, sent, read and redacted."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import NamedTuple

from ..errors import ApiError
from ..text import Text
from ..types import Reply, Usage
from ..wire import dialects
from ..wire.faults import ADVICE, Fault
from ..wire.protocols import CODECS, read_models
from ..wire.quirks import Fitted
from . import clock
from .budget import USUAL_OVERRUN, Budget, Spend
from .costs import Costs, costly_kind, estimate, longest_overrun
from .pace import Gate
from .redaction import Redactor
from .sender import Exchange, HttpSender, Sender

_REPLIES_TO_KNOW_COSTS = 3
_GET_SECONDS = 10.0
_GIVEN_UP_FOR = 60.0


class Attempt(NamedTuple):
    """A failure is returned, so that no traceback chains to text that holds the key."""

    outcome: Reply | Fault
    status: int | None = None
    at: str | None = None
    latency_ms: int = 0
    gateway: str | None = None
    request_id: str | None = None
    first_token_ms: int | None = None
    hopeless: bool = False
    """The endpoint has refused for its rate for as long as we wait."""


@dataclass(eq=False)
class Line:
    direct: HttpSender
    sender: Sender
    """Takes the model's requests. Free ones, such as the list of models, always go `direct`."""
    redact: Redactor
    budget: Budget
    gate: Gate
    timeout: float
    ends_at: float
    tell: Callable[[Text], None]

    def __post_init__(self) -> None:
        self.costs = Costs(self.sender.added_prompt)
        self.on_attempt: Callable[[Attempt], None] = lambda attempt: None
        self._known_kinds: set[Hashable] = set()
        self._first_of_a_kind = threading.Lock()
        self.closed = threading.Event()
        self._given_up: tuple[Attempt, Fault, float] | None = None

    def error(self, attempt: Attempt, fault: Fault) -> ApiError:
        detail = self.redact.message(fault.detail, 240)
        said = ": ".join(filter(None, [f"HTTP {attempt.status}" if attempt.status else "", detail]))
        advice = ADVICE[fault.kind]
        text = Text(f"{advice.en} ({said})", f"{advice.zh}（{said}）") if said else advice
        error = ApiError(text, fault.kind, attempt.status, detail, attempt.gateway or "")
        error.at, error.request_id = attempt.at, attempt.request_id
        return error

    def give_up(self, attempt: Attempt, fault: Fault) -> None:
        """Waiting did not help, so the requests that are waiting fail without being sent."""
        self._given_up = attempt, fault, clock.now() + _GIVEN_UP_FOR

    def check_open(self, when: float) -> None:
        if self._given_up and clock.now() < self._given_up[2]:
            error = self.error(*self._given_up[:2])
            error.final = True
            raise error
        if when >= self.ends_at or self.closed.is_set():
            fault = Fault("deadline")
            raise self.error(Attempt(fault), fault)

    def pause(self, seconds: float) -> None:
        clock.sleep_until(min(clock.now() + seconds, self.ends_at), self.closed)

    def _seconds(self, patience: float = 1.0) -> float:
        return max(0.001, min(patience * self.timeout, self.ends_at - clock.now()))

    def get(self, path: str, signed: bool) -> tuple[int, Mapping[str, str], bytes]:
        sender = self.direct if signed else replace(self.direct, key=None, headers={})
        return sender.get(sender.endpoint.origin + path, "chat", min(self.timeout, _GET_SECONDS))

    def list_models(self, api: str) -> list[str] | Attempt:
        """It is free, so it is neither charged nor paced."""
        self.check_open(clock.now())
        url = self.direct.endpoint.url(api, CODECS[api].models)
        status = None
        try:
            status, received, body = self.direct.get(url, api, self._seconds())
            names = read_models(status, received, body)
        except Fault as fault:
            return Attempt(fault, status)
        return [self.redact.message(name, 200) for name in names]

    def attempt(self, fitted: Fitted) -> Attempt:
        """Raises `BudgetExceeded`, or `ApiError` if nothing more may be sent."""
        kind = costly_kind(fitted.request)
        if kind is None or kind in self._known_kinds:
            return self._attempt(fitted, USUAL_OVERRUN)
        # Nothing shows yet how long the model thinks about this kind, or whether caps hold. So the
        # first goes alone, unless the budget could bear the longest reply from each one under way.
        if not self.budget.cautious:
            attempt = self._attempt(fitted, longest_overrun(fitted.request.patience * self.timeout))
        else:
            with self._first_of_a_kind:
                known = kind in self._known_kinds
                first = None if known else self._attempt(fitted, USUAL_OVERRUN)
                self._learn(kind, first)
            attempt = first or self._attempt(fitted, USUAL_OVERRUN)
        self._learn(kind, attempt)
        return attempt

    def _learn(self, kind: Hashable, attempt: Attempt | None) -> None:
        if attempt and isinstance(attempt.outcome, Reply):
            self._known_kinds.add(kind)

    def _attempt(self, fitted: Fitted, overrun: Spend) -> Attempt:
        self.check_open(clock.now())
        send = self.sender.prepare(fitted, self.closed)
        expected = estimate(fitted.request)
        # A reply that is cut off when it runs away can hold little surprise.
        wary = self.budget.cautious and not fitted.request.longest
        known = _REPLIES_TO_KNOW_COSTS if wary else 1
        charged = self.budget.charge(
            lambda: self.costs.most(expected), lambda: self.costs.replies < known, overrun
        )
        try:
            sent = self.gate.enter(self.check_open, self.closed, self.tell)
        except BaseException:
            self.budget.settle(charged, Spend())
            raise
        try:
            attempt = self._exchange(send, fitted.request.patience)
        except BaseException:  # other threads wait on both
            self.gate.passed(sent)
            self.budget.settle(charged, charged, failed=True)
            raise
        outcome = attempt.outcome
        if isinstance(outcome, Fault) and outcome.kind == "rate":
            attempt = attempt._replace(hopeless=not self.gate.refused(sent, outcome.wait))
        else:
            self.gate.passed(sent)
        self._settle(fitted, expected, charged, attempt)
        self.on_attempt(attempt)
        return attempt

    def _settle(self, fitted: Fitted, expected: Spend, charged: Spend, attempt: Attempt) -> None:
        outcome = attempt.outcome
        if isinstance(outcome, Reply):
            real = self.costs.of_reply(expected, outcome, may_think=bool(fitted.shape.headroom))
            reads, writes = outcome.usage.cache_reads, outcome.usage.cache_writes
            self.budget.settle(
                charged,
                real,
                usage=Usage.of(real.prompt_tokens, real.output_tokens, None, reads, writes),
            )
        elif outcome.kind == "rate" and attempt.status != 200:
            self.budget.refund(charged)
        else:
            if outcome.kind == "timeout":
                seconds = fitted.request.patience * self.timeout
                self.costs.timed_out(expected, seconds, capped="cap" not in fitted.dropped)
            self.budget.settle(charged, self.costs.likely(expected), failed=True)

    def _exchange(self, send: Callable[[float], Exchange], patience: float) -> Attempt:
        at, started = datetime.now(timezone.utc).isoformat(timespec="seconds"), clock.now()
        sent = send(self._seconds(patience))
        outcome, first, own_id = sent.outcome, sent.first_token_at, ""
        if isinstance(outcome, Reply):
            outcome = self._redacted(outcome)
            own_id = outcome.reply_id
        return Attempt(
            outcome,
            sent.status,
            at,
            round((clock.now() - started) * 1000),
            dialects.gateway_of(sent.headers),
            self.redact.message(dialects.request_id_of(sent.headers), 100) or own_id or None,
            None if first is None else round((first - started) * 1000),
        )

    def _redacted(self, reply: Reply) -> Reply:
        text, unparted, thinking = map(
            self.redact.answer, (reply.text, reply.unparted, reply.thinking)
        )
        model, own_id = (self.redact.message(each, 100) for each in (reply.model, reply.reply_id))
        before = reply.text, reply.unparted, reply.thinking, reply.model, reply.reply_id
        if (text, unparted, thinking, model, own_id) == before:
            return reply
        return replace(
            reply, text=text, unparted=unparted, thinking=thinking, model=model, reply_id=own_id
        )
