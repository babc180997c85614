"""The client: one endpoint, one model, one key. It decides what is sent again."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..errors import ApiError
from ..text import Text
from ..types import Noted, Observation, Reply, Request, RequestId, Shape, text_id
from ..wire import dialects
from ..wire.faults import SAME_ON_EVERY_PROTOCOL, Fault, most_telling
from ..wire.quirks import Fitted, Quirks, ShortPrompts
from ..wire.urls import Endpoint
from . import clock
from .budget import Budget, Spend
from .costs import estimate
from .line import Attempt, Line
from .outage import Outages
from .pace import DEFAULT_RETRIES, DEFAULT_TIMEOUT, LONGEST_WAIT, Gate
from .redaction import Redactor
from .secrets import KeyFinder, check_route, clean_headers, clean_key
from .sender import HttpSender, Sender
from .transport import Network, Transport, proxy_logins

_MAX_ADAPTATIONS = 8
_MAX_LOGPROBS = 64
# One bad channel in a pool answers like this while the others work.
_STRAY = frozenset(
    {"auth", "model", "not_found", "rejected", "html", "blocked", "region", "client"}
)


class _Answered(NamedTuple):
    reply: Reply
    attempt: Attempt
    sent: Fitted
    retries: int


class ApiClient:
    """Safe to use from several threads. `shape` follows what the endpoint turns out to accept."""

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None = None,
        *,
        shape: Shape | None = None,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
        budget: Budget | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        deadline: float = math.inf,
        transport: Transport | None = None,
        allow_http: bool = False,
        rpm: float | None = None,
        names: Iterable[str] = (),
        via: Callable[[HttpSender], Sender] | None = None,
        beside: ApiClient | None = None,
    ) -> None:
        """`timeout` is the seconds allowed for one attempt, `deadline` for all together.

        `names` are the model's other names, which redaction leaves whole. A client `beside` this
        one on the same host keeps one pace with it. `via` makes a sender to use in place of
        the direct one.
        """
        key, headers = clean_key(api_key), clean_headers(headers or {})
        names = [model, *names]
        self.endpoint = replace(Endpoint.parse(base_url), query=tuple((query or {}).items()))
        finder = KeyFinder([key], headers.values())
        finder.refuse("URL", base_url)
        finder.refuse("--model", *names)
        check_route(self.endpoint, bool(key or headers), allow_http)
        self.model = model
        self.budget = budget or Budget(Spend.default_for(150))
        secrets = [key, *headers.values(), *proxy_logins(), *self.endpoint.path_secrets]
        secrets += [value for name, value in self.endpoint.query if name != "api-version"]
        self.redact = Redactor(secrets, [*names, self.address])
        self.on_notice: Callable[[Text], None] | None = None
        """Called, from any thread, with what explains a wait."""
        self.on_reply: Callable[[Request, Reply], Noted] | None = None
        """Called, from any thread, with each reply that `observe` gets."""
        near = beside if beside and beside.endpoint.origin == self.endpoint.origin else None
        self._network = None
        if transport is None:
            transport = self._network = Network(use_proxy=not self.endpoint.local)
        direct = HttpSender(self.endpoint, model, key, headers, transport)
        self._line: Line = Line(
            direct,
            via(direct) if via else direct,
            self.redact,
            self.budget,
            near._line.gate if near else Gate(rpm),
            timeout,
            clock.now() + deadline,
            lambda text: self.on_notice(text) if self.on_notice else None,
        )
        self._quirks = Quirks(
            shape or dialects.first_shape(self.endpoint.likely_api or "chat", model)
        )
        self._short = ShortPrompts()
        self._outages = Outages(self._line)
        self._retries = retries

    @property
    def shape(self) -> Shape:
        return self._quirks.shape

    @shape.setter
    def shape(self, shape: Shape) -> None:
        self._quirks.shape = shape

    @property
    def sender(self) -> Sender:
        return self._line.sender

    @property
    def address(self) -> str:
        """The endpoint's URL as reports show it."""
        return self.endpoint.shown

    def close(self) -> None:
        """Send nothing more, not even a retry that is waiting."""
        self._line.closed.set()
        self.disconnect()

    def disconnect(self) -> None:
        """Close the connections that are kept open, and remove a client's scratch home. A later
        request makes new ones."""
        self.sender.disconnect()
        if self._network:
            self._network.close()

    def pause(self, seconds: float) -> None:
        """Wait, but not past the deadline, nor once the client is closed."""
        self._line.pause(seconds)

    def tell_of_attempts(self, listener: Callable[[Attempt], None]) -> None:
        """It is called, from any thread, with every attempt: those that are retried too."""
        self._line.on_attempt = listener

    def list_models(self) -> list[str]:
        """The names that the endpoint lists, by the first protocol that gives any.

        Raises `ApiError`. The budget is not charged.
        """
        errors = []
        for api in dict.fromkeys([self.shape.api, "chat", "messages", "gemini"]):
            listed = self._line.list_models(api)
            if isinstance(listed, list):
                return listed
            assert isinstance(listed.outcome, Fault)
            errors.append(self._line.error(listed, listed.outcome))
            if listed.outcome.kind in SAME_ON_EVERY_PROTOCOL:
                break
        raise most_telling(errors)

    def get(self, path: str, signed: bool = True) -> tuple[int, Mapping[str, str], bytes]:
        """A free GET on the endpoint's own origin, neither charged nor paced. Only a `signed` one
        has the key. Raises `Fault`, whose text is not yet redacted, as the body is not."""
        return self._line.get(path, signed)

    def ask(self, prompt: str, cap: int = 64) -> Reply:
        """Send one user message. Raises `ApiError` or `BudgetExceeded`."""
        return self._send(Request(RequestId("ask"), (prompt,), cap), self._retries).reply

    def observe(self, request: Request, retries: int | None = None) -> Observation:
        """Send a request and keep only what a report may hold. Raises as `ask` does."""
        allowed = self._retries if retries is None else min(retries, self._retries)
        reply, attempt, sent, retried = self._send(request, allowed)
        noted = self.on_reply(request, reply) if self.on_reply else ()
        answer = None
        # Where thinking used up the cap, whatever text there is was cut at an arbitrary place.
        ran_away = len(reply.text) > (request.longest or math.inf)
        eaten = reply.finish == "length" and reply.thought and not (ran_away or request.cut_by_cap)
        if request.normalise and not (eaten or reply.finish == "filter"):
            words = request.normalise(reply)
            answer = tuple(self.redact.answer(word) for word in words) or None
        return Observation(
            id=request.id,
            status=attempt.status,
            latency_ms=attempt.latency_ms,
            cap=sent.request.cap,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            finish=reply.finish,
            thought=reply.thought,
            answer=answer,
            sha256=reply.sha256,
            reply_id=text_id(reply.reply_id) if reply.reply_id else None,
            model=reply.model or None,
            gateway=attempt.gateway,
            logprobs=reply.logprobs[:_MAX_LOGPROBS],
            choices=reply.choices,
            dropped=tuple(sorted(sent.dropped)),
            sent=estimate(sent.request, per_byte=2 / 3).prompt_tokens + self.sender.added_prompt,
            length=len(reply.text.encode()),
            retries=retried,
            at=attempt.at,
            request_id=attempt.request_id,
            cache_reads=reply.usage.cache_reads,
            cache_writes=reply.usage.cache_writes,
            thinking_tokens=reply.usage.thinking,
            first_token_ms=attempt.first_token_ms,
            noted=noted,
            clues=reply.clues,
            stated_cost=reply.stated_cost,
        )

    def _send(self, request: Request, allowed: int) -> _Answered:
        if self._short.hopeless(request):
            raise self._line.error(Attempt(Fault("short")), Fault("short"))
        failures = adaptations = retried = 0
        self._outages.wait_out()
        while True:
            outages, sent = self._outages.count, self._quirks.fit(request)
            attempt = self._line.attempt(sent)
            fault = attempt.outcome
            if self._retries:
                self._outages.note(sent, attempt)
            if isinstance(fault, Reply):
                if self._quirks.adapt_to_null(fault, sent):
                    continue
                self._quirks.taken(sent)
                self._short.taken(request)
                return _Answered(fault, attempt, sent, retried)
            if fault.kind == "rate" and self._retries and not attempt.hopeless:
                continue  # the gate does the waiting
            if adaptations < _MAX_ADAPTATIONS and self._quirks.adapt(fault, request, sent):
                adaptations += 1
                continue
            failures += 1
            wait = fault.wait
            if wait is None:
                wait = min(0.25 * 2**failures, 8.0) * random.uniform(0.75, 1.0)
            again = failures <= self._retries_for(attempt, fault, request, allowed)
            if again and fault.retryable and wait <= LONGEST_WAIT:
                self._line.pause(wait)
            self._outages.wait_out()
            if self._outages.count > outages:
                failures = 0
            elif not again or wait > LONGEST_WAIT:
                raise self._failure(attempt, fault, request, retried)
            retried += fault.may_follow_answer

    def _failure(self, attempt: Attempt, fault: Fault, request: Request, retried: int) -> ApiError:
        if attempt.hopeless:
            self._line.give_up(attempt, fault)
        elif self._short.explain(request, fault, attempt.status):
            fault = Fault("short", fault.detail)
        error = self._line.error(attempt, fault)
        error.retries = retried
        return error

    def _retries_for(self, attempt: Attempt, fault: Fault, request: Request, allowed: int) -> int:
        if fault.kind == "rate":
            return 0
        if request.may_fail:
            passing = fault.kind in ("connection", "cut") or attempt.status in (503, 529)
            return min(1, allowed) if passing else 0
        if fault.retryable and fault.kind != "timeout":
            return allowed
        # A timeout is slow and may have been billed, and a stray refusal may not be stray.
        once = self._quirks.proven and (fault.kind == "timeout" or fault.kind in _STRAY)
        return min(1, allowed) if once else 0
