"""What all runs share: nothing is sent until `run`, so a job can first say what it may cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..catalog.prices import Price, list_price, most_cost, price_for
from ..errors import ApiError, BudgetExceeded, SothstanError
from ..http import ApiClient, Budget, Spend
from ..http.budget import Ceiling
from ..probes import opening_request, signals_of
from ..probes.probe import Setup
from ..storage.records import now
from ..storage.report import Sealed, seal_report, with_baselines
from ..text import Text
from ..types import Run, Shape, Skip
from ..verdict.report import BudgetRecord, Evidence, Failure, Report
from .opening import open_endpoint
from .options import Options, check_name
from .selection import Probes, select, skipping
from .session import Session, new_client, notice_error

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
        adversarial=options.adversarial,
        context_tokens=options.context_tokens,
    )


class Job:
    kind = "check"

    def __init__(
        self, url: str, model: str, options: Options, setup: Setup, peers: Sequence[str] = ()
    ) -> None:
        """`peers` names the other models that will be asked, for their prices."""
        self.options = options
        self.setup = setup
        options.refuse_key("--model", model)
        self.model = check_name("--model", model)
        self.probes, self.skipped = select(setup, options.depth)
        self.plan = Counter({probe.name: probe.usual_requests(setup) for probe in self.probes})
        """The requests that each probe means to send, if none fails and nothing stops it early."""
        extra = Spend(
            prompt_tokens=sum(probe.cost.extra_input(setup) for probe in self.probes),
            output_tokens=sum(probe.cost.extra_output(setup) for probe in self.probes),
        )
        default = Spend.default_for(options.max_requests or self._default_requests()).plus(extra)
        read, written = options.max_prompt_tokens, options.max_output_tokens
        self.budget = Budget(
            Spend(default.requests, read or default.prompt_tokens, written or default.output_tokens)
        )
        alias = check_name("--request-model", options.request_model or self.model)
        self.client = new_client(url, alias, options, self.budget, self.model)
        own = [name for name in (self.model, alias) if list_price(name)] or [self.model]
        self.price = price_for([*own, *peers], options.price)
        self.most_cost: float | None = None
        if options.max_cost is not None:
            self._limit_cost(most_cost(options.max_cost, self.price))
        self.on_notice: Callable[[Text], None] | None = None
        """Called, from any thread, with what explains a wait or a change of plan."""
        self.client.on_notice = self.tell
        self.session = Session(self.client, options)
        self.claimed, self.rivals = setup.identity.claimed, setup.identity.rivals
        self.peer_url: str | None = None
        self.date = options.date or now()

    def _limit_cost(self, most: float) -> None:
        price = self.price or Price()
        self.most_cost = most
        self.budget.ceilings.append(Ceiling("--max-cost", most, lambda spend: spend.cost(price)))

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
        if self.session.on_observation:
            self.session.on_observation(opening, 0)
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
        return BudgetRecord(*budget.used, *budget.limit, failed=budget.failed, price=self.price)

    def evidence(self) -> Evidence:
        shown = self.client.redact.answer
        run = Run(
            model=shown(self.model),
            request_model=shown(self.client.model),
            date=self.date,
            shape=self.client.shape,
            peers=tuple(shown(peer.model) for peer in self.session.peers),
            skipped=tuple(self.skipped),
        )
        observations = tuple(self.session.observations)
        depth = self.options.depth
        return Evidence(self.kind, self.url, run, observations, self.spending, depth, self.peer_url)

    def failure(self, error: SothstanError) -> Sealed:
        """A failed run's report has no verdict, and keeps its observations."""
        report = Report(self.evidence(), error=Failure(error.kind, error.text))
        embed = self.options.embed_baselines
        return seal_report(with_baselines(report, self.claimed, self.rivals, embed))

    def gather(self, work: Callable[[], None]) -> Evidence:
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
        return self.evidence()
