"""What all runs share: nothing is sent until `run`, so a job can first say what it may cost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from ..catalog.prices import Price, list_price
from ..catalog.quotes import most_cost, price_for
from ..errors import ApiError, BudgetExceeded, SothstanError
from ..http import Budget, Spend
from ..http.budget import Ceiling
from ..http.client import ApiClient
from ..http.clients import route_through
from ..probes import opening_request, signals_of
from ..probes.probe import Setup
from ..storage.records import now
from ..storage.report import Sealed, seal_report, with_baselines
from ..text import Text
from ..types import Run, Shape, Skip
from ..verdict.report import BudgetRecord, Evidence, Failure, Report
from ..wire.quirks import FIRST_HEADROOM
from .estimates import Estimates
from .opening import open_endpoint
from .options import Options, check_name
from .selection import Probes, select, skipping
from .session import Session, new_client, notice_error

_TIMES_THE_USUAL, _LEAST_LIMIT = 4, 2.0
"""The default limit on money is the larger of these: a multiple of the usual cost, and a sum."""
_TIMES_THE_ADDED = 2
"""The default budget of input allows for a client's prompt that is counted at up to this much."""
_AFTER_A_NOTICE = 4
"""The further tries of an opening request that gets a notice."""

_OUT_OF_TIME = Text(
    "The time limit ran out, so only what had been seen by then is judged.",
    "时间已用完，因此只根据此前得到的回复判定。",
)


def setup_for(model: str, options: Options) -> Setup:
    """What every kind of run passes on to the probes' plans."""
    return Setup(
        signals_of(None),
        rng=options.rng,
        model=model,
        stream=options.stream,
        only=options.probes,
        seed=options.seed,
        effort=options.effort,
        adversarial=options.adversarial,
        context_tokens=options.context_tokens,
    )


class Job:
    kind = "check"
    limits_cost = True
    """Whether money has a limit that the user did not set."""

    def __init__(
        self, url: str, model: str, options: Options, setup: Setup, peers: Sequence[str] = ()
    ) -> None:
        """`peers` names the other models that will be asked, for their prices."""
        options.refuse_key("--model", model)
        self.model = check_name("--model", model)
        alias = check_name("--request-model", options.request_model or self.model)
        route = route_through(options.via, options.client, alias) if options.via else None
        if route:
            options = replace(options, api=route.client.api, stream=True)
            setup = replace(
                setup,
                stream=True,
                lacks_abilities=route.client.lacks,
                added_prompt=route.added_prompt,
                added_cached=route.client.cached_share,
            )
        self.options, self.setup = options, setup
        self.estimates = Estimates(setup)
        self.probes, self.skipped = select(setup, options.depth)
        self.plan = Counter({probe.name: self.estimates.requests(probe) for probe in self.probes})
        """The requests that each probe means to send, if none fails and nothing stops it early."""
        extra = Spend(
            prompt_tokens=sum(probe.cost.extra_input(setup) for probe in self.probes),
            output_tokens=sum(probe.cost.extra_output(setup) for probe in self.probes),
        )
        default = Spend.default_for(options.max_requests or self._default_requests()).plus(extra)
        default = default.plus(Spend(0, setup.added_prompt), _TIMES_THE_ADDED * default.requests)
        read, written = options.max_prompt_tokens, options.max_output_tokens
        self.budget = Budget(
            Spend(
                default.requests, read or default.prompt_tokens, written or default.output_tokens
            ),
            cautious=bool(read or written or options.max_cost or not self.limits_cost),
        )
        via = route.sender if route else None
        self.client = new_client(url, alias, options, self.budget, self.model, via=via)
        own = [name for name in (self.model, alias) if list_price(name)] or [self.model]
        self.price = price_for([*own, *peers], options.price)
        typed = options.max_cost
        self._given_cost = None if typed is None else most_cost(typed, self.price)
        self._money: Ceiling | None = None
        self.on_notice: Callable[[Text], None] | None = None
        """Called, from any thread, with what explains a wait or a change of plan."""
        self.client.on_notice = self.tell
        self.session = Session(self.client, options)
        self.estimates.seen = self.session.seen
        self.claimed, self.rivals = setup.identity.claimed, setup.identity.rivals
        self.peer_url: str | None = None
        self.date = options.date or now()

    @cached_property
    def most_cost(self) -> float | None:
        """The user's limit or else the default, once the plan is settled."""
        if self._given_cost is not None or not (self.price and self.limits_cost):
            return self._given_cost
        usual = self.estimates.usual_cost(self.plan, self.price)
        return round(max(_LEAST_LIMIT, _TIMES_THE_USUAL * usual), 2)

    def _watch_the_forecast(self, latest: str) -> None:
        """Say so, once, when the replies show that the whole run takes over twice its forecast."""
        price = self.price or Price(1, 5)  # with none known, tokens count as they usually cost
        if factor := self.estimates.overrun(self.plan, price, latest):
            self.session.on_batch = None
            times = f"{factor:.0f}"
            text = Text(
                f"This endpoint's replies cost about {times} times what was forecast: the model "
                "thinks at length, a prompt is added, or nothing is cached. The budget still "
                "holds.",
                f"这个接口的实际消耗约为预估的 {times} 倍：模型思考很多、带有附加的提示词，"
                "或者缓存没有命中。预算上限仍然有效。",
            )
            self.tell(text)
            self.skipped.append(Skip(text))

    def _default_requests(self) -> int:
        """The budget of requests, unless the user sets one."""
        raise NotImplementedError

    @property
    def url(self) -> str:
        return self.client.address

    def drop(self, probes: Probes, why: Text) -> None:
        self.probes = [probe for probe in self.probes if probe not in probes]
        for probe in probes:
            del self.plan[probe.name]
        self.skipped += skipping(probes, why)

    def tell(self, text: Text) -> None:
        if self.on_notice:
            self.on_notice(text)

    def add_peer(self, url: str, model: str, options: Options) -> ApiClient:
        peer = new_client(url, model, options, self.budget, beside=self.client)
        peer.on_notice = self.tell
        self.session.add_peer(peer)
        return peer

    def open(self, wanted: Shape | None = None) -> None:
        if self.price:
            self._money = Ceiling.on_money(self.most_cost or math.inf, self.price)
            self.budget.ceilings.append(self._money)
        if self.options.via:  # a client thinks a little at least, and each trial would be dear
            wanted = Shape(self.options.api, effort="low", headroom=FIRST_HEADROOM)
        request, recording = opening_request(self.setup), self.setup.collecting
        sifted = self.session.sifted
        opening = sifted(open_endpoint(self.client, request, self.options, wanted, recording))
        for _ in range(_AFTER_A_NOTICE):
            if opening.fault:
                opening = sifted(self.client.observe(request))
        if opening.fault:
            raise notice_error(opening)
        self.session.keep([opening])
        shape = self.client.shape
        self.setup = replace(
            self.setup,
            streamed=shape.stream,
            api=shape.api,
            observed=lambda: self.session.observations,
        )
        self.estimates.setup, self.estimates.opening = self.setup, opening
        if self.session.on_observation:
            self.session.on_observation(opening, 0)
        self.session.on_batch = self._watch_the_forecast
        if shortfall := self.shortfall(self.plan.total() - 1):
            self.tell(shortfall)
            self.skipped.append(Skip(shortfall))

    def shortfall(self, requests: int) -> Text | None:
        """What to say if so many more requests do not fit, at what the replies really cost."""
        budget = self.budget
        left, setting, (_, read, written) = (
            budget.requests_left,
            budget.tightest.setting,
            budget.usual,
        )
        if left >= requests or not budget.short_of_tokens:
            return None
        return Text(
            f"Here a request costs about {read:,} input and {written:,} output tokens, so "
            f"{setting} allows about {left} more of them, not the {requests} planned.",
            f"该接口每个请求约消耗 {read:,} 个输入 token、{written:,} 个输出 token，"
            f"按 {setting} 只够再发约 {left} 个请求，而原计划是 {requests} 个。",
        )

    def stop_unless_room_for(self, requests: int) -> None:
        """Spend nothing on a plan that the budget leaves too small to decide anything."""
        if self.budget.short_of_tokens and self.budget.requests_left < requests:
            setting, left = self.budget.tightest.setting, self.budget.requests_left
            raise BudgetExceeded(
                f"At what a request costs here, {setting} leaves room for about {left}, and "
                f"{requests} are the fewest that can decide anything. Raise it to go on.",
                f"按该接口每个请求的实际消耗，{setting} 只够再发约 {left} 个，"
                f"而至少需要 {requests} 个才能得出结果。请调高后再运行。",
            )

    def open_peer(self, peer: ApiClient) -> None:
        try:
            open_endpoint(peer, opening_request(self.setup), self.options, self.client.shape)
        except ApiError as error:
            side = peer.redact.message(f"{peer.model} @ {peer.address}")
            text = Text(*(f"{side}: {message}" for message in error.text))
            raise ApiError(text, error.kind, error.status) from None

    @property
    def spending(self) -> BudgetRecord:
        budget = self.budget
        return BudgetRecord(
            *budget.used,
            *budget.limit,
            failed=budget.failed,
            price=self.price,
            spent=budget.of_replies[self._money] if self._money else None,
        )

    def evidence(self) -> Evidence:
        shown = self.client.redact.answer
        run = Run(
            model=shown(self.model),
            request_model=shown(self.client.model),
            date=self.date,
            shape=self.client.shape,
            peers=tuple(shown(peer.model) for peer in self.session.peers),
            skipped=tuple(self.skipped),
            via=self.options.via,
        )
        observations = tuple(self.session.observations)
        depth = self.options.depth
        return Evidence(self.kind, self.url, run, observations, self.spending, depth, self.peer_url)

    def failed_report(self, error: SothstanError) -> Report:
        """It has no verdict, and keeps its observations."""
        report = Report(self.evidence(), error=Failure(error.kind, error.text))
        return with_baselines(report, self.claimed, self.rivals, self.options.embed_baselines)

    def failure(self, error: SothstanError) -> Sealed:
        return seal_report(self.failed_report(error))

    def gather(self, work: Callable[[], None]) -> None:
        """A spent budget or time limit ends the work, and what was seen is judged. A failing
        endpoint raises."""
        try:
            try:
                work()
            except BudgetExceeded as error:
                if not self.session.observations:
                    raise
                self.skipped.append(Skip(error.text))
            self.session.raise_if_failing()
        except (ApiError, BudgetExceeded) as error:
            answered = [each for each in self.session.observations if not each.fault]
            if error.kind != "deadline" or len(answered) < 2:  # one is only the opening
                error.report = self.failure(error).document
                raise
            self.skipped.append(Skip(_OUT_OF_TIME))
        except KeyboardInterrupt:  # a worker must not start a client after its home is removed
            self.client.close()
            raise
