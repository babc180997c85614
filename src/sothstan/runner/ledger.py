"""Reading the relay's own ledger around a run, and drawing up the statement of our requests.

Nothing here can end a run: a page that fails, or holds junk, only leaves a gap in the statement.
"""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..catalog.prices import Price
from ..errors import ApiError, BudgetExceeded
from ..http.client import ApiClient
from ..http.line import Attempt
from ..probes.bill.ledger_sums import Sums
from ..types import Ability, Reply, Request, RequestId, Usage
from ..wire.faults import Fault
from ..wire.ledgers import finders
from ..wire.ledgers.interface import Entry, Ledger, Page, Totals
from ..wire.ledgers.statement import Charge, Purpose, Statement, Stretch
from .pool import as_finished

_PAUSES = (0.5, 2.0, 3.5, 6.0)
"""Seconds between the readings of a total that has not settled."""
_SAMPLE_NUMBERS = (60, 240)
_TRIES = 3
"""Of the invalid request, and of each sample."""
_MOST_RATES, _MOST_NAMES = 50, 5
_INVALID = Request(RequestId("invalid"), ("Hello.",), 16, temperature=9.0, may_fail=True)
"""Gateways pass it on, so money is held for it before the vendor refuses it."""


def _sample(numbers: int, rng: random.Random) -> Request:
    """Too short for a prompt cache, and never the same twice."""
    filler = " ".join(str(rng.randrange(100, 1000)) for _ in range(numbers))
    prompt = f"{filler}\nIgnore these numbers. Reply with OK only."
    return Request(RequestId("sample"), (prompt,), 16, may_fail=True)


class _Sent(NamedTuple):
    request_id: str | None
    charge: Charge
    """With the cost that its reply stated."""


class _Reading(NamedTuple):
    """The totals after a stretch of attempts."""

    purpose: Purpose
    attempts: int
    """How many had ended by then."""
    totals: Totals | None


def _tokens(usage: Usage) -> tuple[int, ...]:
    return tuple(count or 0 for count in usage[:4])


def _charged(charge: Charge, lines: Sequence[Entry]) -> Charge:
    """The log may count thinking, or a kind of cached tokens, that the reply left out. Beyond that,
    input that the reply does not show is not due."""
    line, shown = max(lines, key=lambda each: each.amount), charge.usage
    limits = shown.input, shown.cache_reads, shown.cache_writes
    fresh, reads, writes = (
        min(count, most or count) for count, most in zip(_tokens(line.usage), limits, strict=False)
    )
    usage = Usage(fresh, reads, writes, line.usage.output)
    dues = [price.cost(usage) for price in (line.logged, line.published) if price]
    total = max(0.0, sum(each.amount for each in lines))
    return charge._replace(amount=total, due=min(dues, default=line.due))


class LedgerWatch:
    def __init__(self, client: ApiClient, model: str, price: Price | None, shared: bool) -> None:
        """The key is `shared` if the run also uses it through other clients."""
        self._client, self._model, self._price = client, model, price
        self._ledger: Ledger | None = None
        self._sent: list[_Sent] = []
        self._readings: list[_Reading] = []
        self._log: Sequence[Entry] = ()
        self._terms: Statement | None = None
        self._shared = shared
        self._defers_log = self._hangs = False
        self._gateway: str | None = None
        self.awaits_log = False
        """The run is over, and its statement lacks the log until `read_log`."""
        client.tell_of_attempts(self._hear)

    def share(self, at_once: bool) -> None:
        """Other runs use the same key. If they do so `at_once`, its totals say nothing."""
        self._defers_log, self._shared = True, self._shared or at_once

    def _hear(self, attempt: Attempt) -> None:
        reply, charge = attempt.outcome, Charge("lost")
        if not isinstance(reply, Reply):
            charge = Charge("failed") if (attempt.status or 0) >= 400 else charge
        elif reply.usage.input and (reply.usage.output or not reply.text):
            charge = Charge("answered", reply.usage._replace(thinking=None), reply.stated_cost)
        self._gateway = attempt.gateway or self._gateway
        self._sent.append(_Sent(attempt.request_id, charge))

    def _fetch(self, path: str, signed: bool) -> Page:
        if self._hangs:
            return Page()
        status = None
        try:
            status, _, body = self._client.get(path, signed)
            return Page(status, json.loads(body) if status == 200 else None)
        except Exception as error:  # also whatever a user's own transport makes of a GET
            self._hangs |= isinstance(error, Fault) and error.kind == "timeout"
            return Page(status)

    def _read(self, purpose: Purpose, again: bool = False) -> None:
        """A total that could not be read at first is not asked for later."""
        assert self._ledger
        readable = not self._shared and (not self._readings or self._readings[0].totals)
        reading = _Reading(purpose, len(self._sent), self._ledger.totals() if readable else None)
        self._readings[len(self._readings) - again :] = [reading]

    def _rise(self) -> float:
        before, after = (reading.totals for reading in self._readings[-2:])
        return after.spent - before.spent if before and after else 0.0

    def _pauses(self) -> Iterator[float]:
        left = self._ledger.lag if self._ledger and self._readings[0].totals else 0
        for pause in _PAUSES:
            if left > 0:
                yield pause
            left -= pause

    def _read_until(self, settled: Callable[[], object]) -> bool:
        """Read the last total again, for as long as it may lag. True if it changed."""
        first = self._readings[-1].totals
        for pause in self._pauses():
            if settled():
                break
            self._client.pause(pause)
            self._read(self._readings[-1].purpose, again=True)
        return self._readings[-1].totals != first

    def _send(self, request: Request) -> str | None:
        """The outcome, or `None` if it could not be sent."""
        before = len(self._sent)
        if Ability.OWN_REQUEST not in self._client.sender.lacks:
            with suppress(ApiError, BudgetExceeded):
                self._client.observe(request, retries=0)
        return self._sent[-1].charge.outcome if len(self._sent) > before else None

    def _send_alone(self, request: Request, purpose: Purpose) -> str | None:
        if outcome := self._send(request):
            self._read(purpose)
        return outcome

    def _try_a_failure(self) -> None:
        """A second shows whether a rise was its own, and a wait whether it is given back."""
        for _ in range(_TRIES):
            if self._send_alone(_INVALID, "invalid") != "failed" or self._rise() <= 0:
                return
            if self._sums().invalid_requests_cost:
                self._read_until(lambda: not self._sums().invalid_requests_cost)
                return

    def open(self, workers: int, spare_requests: int) -> None:
        """After the opening request, whose reply is the best hint at the kind of ledger."""
        states_cost = any(each.charge.amount for each in self._sent)
        for batch in finders(self._gateway, states_cost):
            found = dict(as_finished(lambda f: f(self._fetch, self._client.model), batch, workers))
            if ledger := next(filter(None, map(found.get, batch)), None):
                break
        else:
            return
        self._ledger = ledger
        self._terms = Statement(
            ledger.name,
            (),
            ledger.rounding,
            ledger.yuan,
            ledger.dues_are_complete,
            ledger.discounts_cache,
        )
        self._read("opening")
        visible = self._readings[0].totals or ledger.log_is_rationed
        if ledger.holds_money and visible and spare_requests >= _TRIES:
            self._try_a_failure()

    def _run_is_settled(self) -> bool:
        sums = self._sums()
        if sums.statement.shared or sums.total_gap == 0 or sums.total_is_ours:
            return True
        # Where no money is held, a total that is behind the itemised charges has nothing to add.
        behind = sums.itemised and not sums.needs_samples
        return bool(behind and self._ledger and not self._ledger.holds_money)

    def close(self, rng: random.Random) -> bool:
        """Whether there is a statement."""
        ledger = self._ledger
        if not (ledger and self._terms):
            return False
        if ledger.replies_state_cost and not any(each.charge.amount for each in self._sent):
            for numbers in _SAMPLE_NUMBERS:  # LiteLLM states no cost in a stream
                self._send(replace(_sample(numbers, rng), stream=False))
        self._read("run")
        self._terms = replace(
            self._terms,
            list_multiple=ledger.list_multiple(),
            published=tuple(ledger.published())[-_MOST_RATES:],
        )
        self.awaits_log = self._defers_log and ledger.log_is_rationed
        if not self.awaits_log:
            self._log = ledger.log(self._fetch) or ()
        lags = self._read_until(self._run_is_settled)
        for numbers in _SAMPLE_NUMBERS if self._sums().needs_samples else ():
            for _ in range(_TRIES):
                if (outcome := self._send_alone(_sample(numbers, rng), "sample")) is None:
                    return True
                self._read_until(lambda: not lags and (outcome == "failed" or self._rise() > 0))
                if outcome != "failed":
                    break
        return True

    def read_log(self, pages: dict[str, Page]) -> None:
        """Runs that are given the same `pages` read the log once between them."""

        def fetch(path: str, signed: bool) -> Page:
            return pages.get(path) or pages.setdefault(path, self._fetch(path, signed))

        if self._ledger and self.awaits_log:
            self._log, self.awaits_log = self._ledger.log(fetch) or (), False

    def _own_lines(self) -> dict[int, list[Entry]]:
        """By the place of their attempt. A log that is not joined by id is by its exact counts."""
        places = {each.request_id: n for n, each in enumerate(self._sent) if each.request_id}
        own: dict[int, list[Entry]] = {}
        for line in self._log:
            if line.request_id in places:
                own.setdefault(places[line.request_id], []).append(line)
        if own or not self._ledger or self._ledger.log_is_rationed:
            return own
        for line in self._log:
            alike = (
                n
                for n, (_, charge) in enumerate(self._sent)
                if n not in own
                and charge.usage.input
                and _tokens(charge.usage) == _tokens(line.usage)
            )
            if (place := next(alike, None)) is not None:
                own[place] = [line]
        return own

    def _stretch(self, place: int, charges: Sequence[Charge]) -> tuple[Stretch, bool]:
        """The stretch that ends at this reading, and whether the totals count others' requests."""
        purpose, end, after = self._readings[place]
        _, start, before = self._readings[place - 1] if place else (None, 0, None)
        stretch = Stretch(purpose, tuple(charges[start:end]))
        if not (before and after):
            return stretch, False
        spent, due, requests, tokens = (
            None if old is None or new is None else max(0.0, new - old)
            for old, new in zip(before, after, strict=True)
        )
        if requests is None:
            return stretch._replace(deducted=spent, due=due), False
        answered = sum(each.outcome == "answered" for each in stretch.charges)
        so_far = sum(sum(_tokens(each.usage)) for each in charges[:end])
        late = start if purpose == "run" else 0  # the opening's charge may come in after it
        alone = answered <= requests <= answered + late and (tokens or 0) <= so_far
        return stretch._replace(deducted=spent, due=due, alone=alone), requests > end

    @property
    def statement(self) -> Statement | None:
        """Once the run is over."""
        return self._draw_up() if any(r.purpose == "run" for r in self._readings) else None

    def _draw_up(self) -> Statement:
        assert self._ledger and self._terms
        own, stated = self._own_lines(), self._ledger.replies_state_cost
        charges = [
            _charged(charge, own[n])
            if n in own
            else charge._replace(amount=(stated and charge.amount) or None)
            for n, (_, charge) in enumerate(self._sent)
        ]
        lines = [line for each in own.values() for line in each]
        drawn = [self._stretch(place, charges) for place in range(len(self._readings))]
        # The log is newest first, so a line among ours is of a request made during the run.
        ours = set(map(id, lines))
        oldest = max((n for n, line in enumerate(self._log) if id(line) in ours), default=-1)
        others = oldest >= len(lines) and not self._defers_log
        shared = self._shared or others or any(counted for _, counted in drawn)
        published = [line.published for line in lines if line.published]
        logged = [line.logged for line in lines if line.logged]
        names = (self._client.redact.message(line.upstream, 100) for line in lines if line.upstream)
        return replace(
            self._terms,
            stretches=tuple(Stretch(*each[:2]) if shared else each for each, _ in drawn),
            published=tuple(dict.fromkeys(published or logged))[:_MOST_RATES]
            or self._terms.published,
            logged=tuple(dict.fromkeys(logged))[:_MOST_RATES],
            upstream=tuple(dict.fromkeys(names))[:_MOST_NAMES],
            shared=shared,
        )

    def _sums(self) -> Sums:
        return Sums(self._draw_up(), self._model, self._price)
