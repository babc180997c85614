"""A run's observations as they gather, and noticing when the endpoint has stopped working."""

from __future__ import annotations

import hashlib
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..errors import ApiError, BudgetExceeded
from ..http import Budget
from ..http.client import ApiClient
from ..http.sender import HttpSender, Sender
from ..probes import PROBES
from ..probes.gateway_text import GatewayText
from ..probes.probe import Plan, Probe, Setup
from ..text import Text
from ..types import Noted, Observation, Reply, Request, RequestId
from ..wire.faults import ADVICE
from ..wire.quirks import MAX_HEADROOM, with_more_room
from .options import Options
from .scheduler import Batch, Scheduler
from .sifter import Sifter

_FAILURES_IN_A_ROW = 6
"""So many end a run. With one request in five failing at random, few runs ever see them."""
_NOTICES_IN_A_ROW = 8
_ENDS_ANY_RUN = frozenset({"quota", "auth", "connection", "redirect"})
_WORTH_GOING_ON = 3
_ABOUT_ONE_REQUEST = frozenset({"filtered", "short"})
_WATCHERS = sorted((probe for probe in PROBES if probe.watch), key=lambda probe: probe.name)
"""By name, which is the order that their notes have when they are read from a file."""
_NO_TEXT = hashlib.sha256().hexdigest()


def new_client(
    url: str,
    model: str,
    options: Options,
    budget: Budget,
    claimed: str = "",
    beside: ApiClient | None = None,
    via: Callable[[HttpSender], Sender] | None = None,
) -> ApiClient:
    return ApiClient(
        url,
        model,
        options.api_key,
        headers=options.headers,
        query=options.query,
        budget=budget,
        timeout=options.timeout,
        retries=options.retries,
        deadline=options.deadline,
        transport=options.transport,
        allow_http=options.allow_http,
        rpm=options.rpm,
        names=[claimed],
        beside=beside,
        via=via,
    )


def eaten_by_thinking(observation: Observation) -> bool:
    return observation.finish == "length" and observation.answer is None


def raise_headroom(client: ApiClient, observation: Observation) -> bool:
    """Leave more room for thinking from now on. False if there is no more to give."""
    if observation.cap > client.shape.headroom:  # otherwise it was sent before the last raise
        if client.shape.headroom >= MAX_HEADROOM:
            return False
        client.shape = with_more_room(client.shape)
    return True


def notice_error(notice: Observation) -> ApiError:
    en, zh = ADVICE["notice"]
    said = notice.set_apart or ""
    return ApiError(Text(f'{en} ("{said}")', f"{zh}（“{said}”）"), "notice", notice.status, said)


class Session:
    def __init__(self, client: ApiClient, options: Options) -> None:
        self.client = client
        """The endpoint under test. A request whose id names a peer goes to that of `peers`."""
        self.peers: list[ApiClient] = []
        self.observations: list[Observation] = []
        """Batch by batch as each ends, and within a batch in the order of planning."""
        self.seen: defaultdict[str, list[Observation]] = defaultdict(list)
        """The same by probe. Plans watch these lists grow."""
        self.on_observation: Callable[[Observation, int], None] | None = None
        """Called as each arrives, with its place in the order of planning, and again if it is
        later read in another way."""
        self.recalled: dict[RequestId, Observation] = {}
        """What an interrupted run has paid for. Each stands in for sending its request."""
        self.on_batch: Callable[[str], None] | None = None
        """Called with its probe's name, after each batch has joined the observations."""
        self.on_progress = options.progress
        self._options = options
        self._failures: dict[ApiClient, int] = {}
        self._last_error: ApiError | None = None
        self.sifter = Sifter(GatewayText())
        self._unsifted: dict[RequestId, Observation] = {}
        self._known = self.sifter.known
        self._notices: Counter[int | None] = Counter()
        self._scheduler = Scheduler(
            self._observe, self._hand_on, options.concurrency, self.new_rng()
        )
        self._places: dict[RequestId, int] = {}
        self._place = itertools.count(1)
        self._kept: set[RequestId] = set()
        self._listen_to(client)

    def _listen_to(self, client: ApiClient) -> None:
        def hear(request: Request, reply: Reply) -> Noted:
            self.sifter.hear(request, reply, client.redact.answer)
            kept = ((p.name, p.watch(request, reply)) for p in _WATCHERS if p.watch)
            return tuple(
                (name, tuple(client.redact.message(word) for word in words))
                for name, words in kept
                if words
            )

        client.on_reply = hear

    def add_peer(self, client: ApiClient) -> None:
        self.peers.append(client)
        self._listen_to(client)

    def sifted(self, observation: Observation) -> Observation:
        self._unsifted[observation.id] = observation
        return self.sifter.sift(observation)

    def _sift_again(self) -> None:
        """A later reply can show that an earlier one was a notice, or bore a banner."""
        while self._known != self.sifter.known:
            self._known = self.sifter.known
            for at, old in enumerate(self.observations):
                new = self.sifter.sift(self._unsifted[old.id]) if old.id in self._unsifted else old
                if new != old:
                    own = self.seen[old.id.probe]
                    self.observations[at] = own[own.index(old)] = new
                    self._hand_on(new)

    def _count_notice(self, observation: Observation) -> None:
        side = observation.id.peer
        self._notices[side] = self._notices[side] + 1 if observation.fault == "notice" else 0
        if self._notices[side] >= _NOTICES_IN_A_ROW:
            raise notice_error(observation)

    def _client_for(self, request: Request) -> ApiClient:
        return self.client if request.id.peer is None else self.peers[request.id.peer]

    def keep(self, observations: Iterable[Observation]) -> None:
        for observation in observations:
            self._kept.add(observation.id)
            self.observations.append(observation)
            self.seen[observation.id.probe].append(observation)

    def _count_failure(self, client: ApiClient, error: ApiError) -> None:
        failures = _FAILURES_IN_A_ROW if error.final else self._failures.get(client, 0) + 1
        self._failures[client], self._last_error = failures, error
        if failures >= _FAILURES_IN_A_ROW:
            raise error

    def _observe(self, request: Request) -> Observation:
        if paid := self.recalled.pop(request.id, None):
            return paid
        client = self._client_for(request)
        try:
            observation = client.observe(request)
        except BudgetExceeded:
            # One request with a large cap may not fit where all the others still do.
            if request.may_fail and client.budget.requests_left > _WORTH_GOING_ON:
                return Observation(request.id, fault="budget")
            raise
        except ApiError as error:
            if error.kind == "deadline":
                raise
            expected = request.may_fail or error.kind in _ABOUT_ONE_REQUEST
            if error.final or error.kind in _ENDS_ANY_RUN or not expected:
                self._count_failure(client, error)
            return Observation(
                request.id,
                error.status,
                error.kind,
                sha256=request.name_refusal(error.detail) if request.name_refusal else None,
                gateway=error.gateway or None,
                retries=error.retries,
                at=error.at,
                request_id=error.request_id,
            )
        # A request with an effort of its own shows nothing about the room that others need.
        thought = observation.thought or observation.sha256 == _NO_TEXT
        eaten = request.normalise and not request.effort and eaten_by_thinking(observation)
        if eaten and thought and not (raise_headroom(client, observation) or request.cut_by_cap):
            self._count_failure(client, ApiError(ADVICE["thinking"], "thinking"))
        else:
            self._failures[client] = 0
        observation = self.sifted(observation)
        self._count_notice(observation)
        return observation

    def _hand_on(self, observation: Observation) -> None:
        if self.on_observation:
            self.on_observation(observation, self._places.get(observation.id, 0))

    @property
    def batches(self) -> Sequence[Batch]:
        """Those that have not ended."""
        return self._scheduler.batches

    def submit(self, requests: Sequence[Request]) -> Batch:
        """`step` sends them. They join the observations when the last has ended."""
        self._places.update((request.id, next(self._place)) for request in requests)
        return self._scheduler.submit(requests)

    def _end(self, batch: Batch) -> None:
        self._scheduler.remove(batch)
        self.keep(batch.observations)
        self._sift_again()

    def step(self) -> None:
        """Send until there may be more to plan. If a request raises, the replies to the others
        are still kept, since they have been paid for."""
        try:
            ended = self._scheduler.wait(for_each_reply=bool(self.on_progress))
        except BaseException as stopped:
            if isinstance(stopped, KeyboardInterrupt):
                for client in (self.client, *self.peers):
                    client.close()
            for each in list(self.batches):
                self._end(each)
            raise
        if ended:
            self._end(ended)
            if self.on_batch:
                self.on_batch(ended.requests[0].id.probe)
        if self.on_progress:
            self.on_progress(len(self.observations) + sum(len(b.arrived) for b in self.batches))

    def close(self) -> None:
        """Free the threads and connections that were kept for the next request."""
        self._scheduler.close()
        for client in (self.client, *self.peers):
            client.disconnect()

    def send(self, requests: Sequence[Request]) -> None:
        batch = self.submit(requests)
        while not batch.done:
            self.step()

    def next_batch(self, plan: Plan) -> list[Request]:
        batches = ([request for request in batch if request.id not in self._kept] for batch in plan)
        return next(filter(None, batches), [])

    def plan_of(self, probe: Probe[object], setup: Setup) -> Plan:
        """Each plan draws from a generator of its own, so the replies' timing changes no prompt."""
        return probe.plan(replace(setup, rng=self.new_rng()), self.seen[probe.name])

    def new_rng(self) -> random.Random:
        return random.Random(self._options.rng.getrandbits(128))

    def run_probes(self, probes: Iterable[Probe[object]], setup: Setup) -> None:
        """Send the probes' batches side by side, until every plan is at its end."""
        sent: dict[Plan, Batch | None] = {self.plan_of(probe, setup): None for probe in probes}
        while True:
            for plan, batch in list(sent.items()):
                if batch is None or batch.done:
                    sent[plan] = self.submit(self.next_batch(plan))
            if not self.batches:
                return
            self.step()

    def raise_if_failing(self) -> None:
        """A run whose budget went on failures, or that ends out of credit, was not a test."""
        for side in self._notices:
            own = [
                each for each in self.observations if each.id.peer == side and each.status == 200
            ]
            if own and all(each.fault == "notice" for each in own):
                raise notice_error(own[0])
        error = self._last_error
        streak = max(self._failures.values(), default=0)
        if error and streak >= (2 if error.kind == "quota" else _FAILURES_IN_A_ROW // 2):
            raise error
