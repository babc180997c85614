"""Reading the relay's own ledger around a run: what to read, when, and what to send alone.

Nothing here can end a run: a page that fails, or holds junk, only leaves a gap in the statement.
"""

from __future__ import annotations

import json
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ..catalog.prices import Price
from ..errors import ApiError, BudgetExceeded
from ..http.client import ApiClient
from ..http.line import Attempt
from ..probes.bill.ledger_sums import Sums
from ..types import Ability, Reply, Request, RequestId
from ..wire.faults import Fault
from ..wire.ledgers import PUBLIC_FINDERS, hinted_finders
from ..wire.ledgers.interface import Fetch, Finder, Ledger, Page
from ..wire.ledgers.reconciliation import Books, Reading, Sent
from ..wire.ledgers.statement import Charge, Purpose, Statement
from .pool import as_finished

_PAUSES = (0.5, 2.0, 3.5, 6.0)
"""Seconds between the readings of a total that has not settled."""
_SAMPLE_NUMBERS = (60, 240)
_TRIES = 3
"""The most attempts at the invalid request, and at each sample."""
_INVALID = Request(RequestId("invalid"), ("Hello.",), 16, temperature=9.0, may_fail=True)
"""Gateways pass this temperature on, so money is held for it before the vendor refuses it."""


def _sample(numbers: int, rng: random.Random) -> Request:
    """A request to send alone and price. It is too short for a prompt cache, and never repeated."""
    filler = " ".join(str(rng.randrange(100, 1000)) for _ in range(numbers))
    prompt = f"{filler}\nIgnore these numbers. Reply with OK only."
    return Request(RequestId("sample"), (prompt,), 16, may_fail=True)


class LedgerWatch:
    _books: Books
    """Set once a ledger has been found."""

    def __init__(self, client: ApiClient, model: str, price: Price | None, shared: bool) -> None:
        """The key is `shared` if the run also uses it through other clients."""
        self._client, self._model, self._price, self._shared = client, model, price, shared
        self._found: Ledger | None = None
        self._sent: list[Sent] = []
        self._gateway: str | None = None
        self._workers = 1
        self._defers_log = self._hangs = self._closed = False
        self.awaits_log = False
        """The run is over, and its statement lacks the log until `read_log`."""
        self.missing_pages: set[str] = set()
        """The public paths that gave 404. Runs at one origin may share the set."""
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
        self._sent.append(Sent(attempt.request_id, charge))

    def _fetch(self, path: str, signed: bool) -> Page:
        if self._hangs or path in self.missing_pages:
            return Page()
        status = None
        try:
            status, _, body = self._client.get(path, signed)
            if status == 404 and not signed:
                self.missing_pages.add(path)
            return Page(status, json.loads(body) if status == 200 else None)
        except Exception as error:  # also whatever a user's own transport makes of a GET
            self._hangs |= isinstance(error, Fault) and error.kind == "timeout"
            return Page(status)

    def _side_by_side(self, *steps: Callable[[], object]) -> None:
        list(as_finished(lambda step: step(), steps, self._workers))

    def _read(self, purpose: Purpose, again: bool = False, fetch: Fetch | None = None) -> None:
        """A total that could not be read at first is not asked for later."""
        readings = self._books.readings
        readable = not self._shared and (not readings or readings[0].totals)
        totals = self._books.ledger.totals(fetch or self._fetch) if readable else None
        readings[len(readings) - again :] = [Reading(purpose, len(self._sent), totals)]

    def _rise(self) -> float:
        before, after = (reading.totals for reading in self._books.readings[-2:])
        return after.spent - before.spent if before and after else 0.0

    def _read_until(self, settled: Callable[[], object]) -> bool:
        """Read the last total again, for as long as it may lag. True if it changed."""
        readings = self._books.readings
        first, left = readings[-1].totals, self._books.ledger.lag if readings[0].totals else 0
        for pause in _PAUSES:
            if left <= 0 or settled():
                break
            left -= pause
            self._client.pause(pause)
            self._read(readings[-1].purpose, again=True)
        return readings[-1].totals != first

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
        """Send an invalid request, to see whether failures cost money. If the total rises, a second
        rules out other use of the key, and a wait shows whether the money is given back."""
        for _ in range(_TRIES):
            if self._send_alone(_INVALID, "invalid") != "failed" or self._rise() <= 0:
                return
            if self._sums().invalid_requests_cost:
                self._read_until(lambda: not self._sums().invalid_requests_cost)
                return

    def look_beside(self, opening: Callable[[], None], workers: int) -> None:
        """Look for a ledger and its prices while the opening request is under way."""

        def look(find: Finder) -> None:
            found = None if self._found else find(self._fetch, self._client.model)
            self._found = self._found or found

        self._workers = workers
        self._side_by_side(opening, *(partial(look, find) for find in PUBLIC_FINDERS))

    def open(self, spare_requests: int) -> None:
        """Read the total from which the run's charges are counted."""
        fetch = cache(self._fetch)  # a finder may have to read that very total
        for find in hinted_finders(self._gateway, self._states_costs()):
            self._found = self._found or find(fetch, self._client.model)
        if not (ledger := self._found):
            return
        self._books = Books(ledger, self._sent)
        self._read("opening", fetch=fetch)
        visible = self._books.readings[0].totals or ledger.log_is_rationed
        if ledger.holds_money and visible and spare_requests >= _TRIES:
            self._try_a_failure()

    def _states_costs(self) -> bool:
        return any(each.charge.amount for each in self._sent)

    def _run_is_settled(self) -> bool:
        sums = self._sums()
        if sums.statement.shared or sums.total_gap == 0 or sums.total_is_ours:
            return True
        # Where no money is held, a total that is behind the itemised charges has nothing to add.
        return bool(sums.itemised and not sums.needs_samples and not self._books.ledger.holds_money)

    def _send_samples(self, rng: random.Random, total_lags: bool) -> None:
        def shows_the_sample() -> bool:
            return not total_lags and (outcome == "failed" or self._rise() > 0)

        for numbers in _SAMPLE_NUMBERS:
            for _ in range(_TRIES):
                if (outcome := self._send_alone(_sample(numbers, rng), "sample")) is None:
                    return
                self._read_until(shows_the_sample)
                if outcome != "failed":
                    break

    def close(self, rng: random.Random) -> bool:
        """Read what the run has cost. Gives whether there is a statement."""
        if not (ledger := self._found):
            return False
        if ledger.replies_state_cost and not self._states_costs():
            for numbers in _SAMPLE_NUMBERS:  # LiteLLM states no cost in a stream
                self._send(replace(_sample(numbers, rng), stream=False))
        self.awaits_log = self._defers_log and ledger.log_is_rationed
        log = () if self.awaits_log else (lambda: self.read_log({}),)
        self._side_by_side(lambda: self._read("run"), *log)
        self._closed = True
        total_lags = self._read_until(self._run_is_settled)
        if self._sums().needs_samples:
            self._send_samples(rng, total_lags)
        return True

    def read_log(self, pages: dict[str, Page]) -> None:
        """Runs that are given the same `pages` read the log once between them."""

        def fetch(path: str, signed: bool) -> Page:
            return pages.get(path) or pages.setdefault(path, self._fetch(path, signed))

        self._books.log, self.awaits_log = self._books.ledger.log(fetch), False

    @property
    def statement(self) -> Statement | None:
        """Once the run is over."""
        return self._draw_up() if self._closed else None

    def _draw_up(self) -> Statement:
        shown = partial(self._client.redact.message, limit=100)
        return self._books.statement(self._shared, self._defers_log, shown)

    def _sums(self) -> Sums:
        return Sums(self._draw_up(), self._model, self._price)
