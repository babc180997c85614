"""The one job behind `check`, `probe` and `identify`: an identity test, and probes around it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from ..errors import ApiError, UsageError
from ..identity.baselines.questions import prompts_for
from ..identity.depths import DEPTHS
from ..identity.interface import Beside, IdentityTest, Round, RunState
from ..probes import BY_NAME, LEDGER, opening_request, signals_of
from ..probes.gateway_text import GatewayText
from ..probes.probe import Phase, Probe, Setup
from ..text import Text
from ..types import Shape, Skip, VerdictLabel
from ..verdict.report import Evidence
from ..wire.ledgers.interface import Page
from .backlog import Backlog
from .identity_tests import has_reference, identity_test_for, naming_test
from .job import Job, setup_for
from .ledger import LedgerWatch
from .opening import open_endpoint
from .options import Options, check_name, check_range
from .results import Result, judge
from .selection import OVER_BUDGET, Probes, in_phase
from .sifter import Sifter

SAMPLES_WITH_CHEAPER = 22
"""Showing that two names are closer than siblings takes more than telling them apart."""
_OTHERS_THROUGH_CLIENT = 25
"""The requests of the other probes, and retries, where each carries a client's long prompt."""
_DECIDED = Text("the model had already proved to be another", "已查出模型不对，不必再查")


def _setup(model: str, options: Options, test: IdentityTest) -> Setup:
    lead = test.variants[0] if test.variants else None
    budget = options.max_requests or test.default_budget
    setup = replace(
        setup_for(model, options),
        identity=test,
        baseline=lead,
        claimed=signals_of(lead),
        rivals=test.usable_rivals,
        brief=options.depth == "quick" or budget < test.brief_below,
        verdict_only=options.depth != "deep",
        effort_tiers=options.effort_tiers,
    )
    if lead:
        return replace(setup, prompts=[question.prompt for question in lead.questions])
    return replace(
        setup, seed=options.rng.getrandbits(48) if options.seed is None else options.seed
    )


class Check(Job):
    def __init__(
        self,
        url: str,
        model: str,
        options: Options,
        test: IdentityTest,
        kind: str = "check",
        samples: int = 0,
        cheaper: Sequence[str] = (),
    ) -> None:
        """With `samples`, the open questions are recorded too, so that `score` can judge the run
        once there is a baseline. The `cheaper` models are asked the same ones."""
        self.kind, self.test, self._records = kind, test, bool(samples)
        test.through_client = bool(options.via)
        setup = _setup(model, options, test)
        if samples:
            setup = replace(
                setup,
                brief=options.depth == "quick",
                verdict_only=False,
                prompts=prompts_for(options.questions),
                samples=samples,
                peers=len(cheaper),
                peer_samples=(options.samples or SAMPLES_WITH_CHEAPER) if cheaper else 0,
            )
        super().__init__(url, model, options, setup, cheaper)
        self.session.sifter = Sifter(GatewayText(), [*test.variants, *test.usable_rivals])
        self._asks = test.probe in self.plan
        test.priced_by_request = bool(self.price and self.price.request)
        self._make_room_for_identity()
        self.plan += Counter({opening_request(setup).id.probe: len(cheaper)})
        for name in cheaper:
            self.add_peer(url, name, options)
        self.ledger = LedgerWatch(self.client, self.model, self.price, shared=bool(cheaper))

    def open(self, wanted: Shape | None = None) -> None:
        if LEDGER not in self.probes or self.options.no_ledger:
            return super().open(wanted)
        self.ledger.look_beside(partial(super().open, wanted), self.options.concurrency)
        self.ledger.open(spare_requests=self.budget.requests_left - self.plan.total())

    def evidence(self) -> Evidence:
        return replace(super().evidence(), statement=self.ledger.statement)

    def with_log(self, pages: dict[str, Page]) -> Result:
        """The result anew, of a run whose ledger `awaits_log`."""
        self.ledger.read_log(pages)
        return self._judged()

    def _default_requests(self) -> int:
        if self.options.via:
            return min(self.test.default_budget, self.test.most_requests + _OTHERS_THROUGH_CLIENT)
        if not self._records:
            return self.test.default_budget
        requests = self.test.depth.baseline_requests + self.test.most_requests
        if self.options.samples or self.options.questions or self.setup.peers:
            planned = self.plan.total() + self.test.plan(requests, 0) + self.setup.peers
            return max(requests, math.ceil(1.15 * planned))
        return requests

    @property
    def _side(self) -> Probes:
        return [probe for probe in self.probes if probe.name != self.test.probe]

    def _make_room_for_identity(self) -> None:
        """Drop the other probes, the least wanted first, until the test has its requests."""
        test, budget = self.test, self.budget.limit.requests
        if not (test.probe and self._asks):
            return
        opening = opening_request(self.setup).id.probe not in self.plan

        def others() -> int:
            return opening + sum(self.plan[probe.name] for probe in self._side)

        def worth(probe: Probe[object]) -> tuple[bool, int]:
            return (
                test.counts_first and probe.schedule.phase is Phase.COUNTS,
                probe.schedule.priority,
            )

        while self._side and not self._records and others() + test.least_requests(budget) > budget:
            self.drop([min(reversed(self._side), key=worth)], OVER_BUDGET)
        self.plan[test.probe] = test.plan(budget, others())
        self.skipped += map(Skip, test.warnings())

    def _state(self, test: IdentityTest) -> RunState:
        seen, opening = self.session.seen[test.probe or ""], self.session.observations[0]
        own_opening = opening_request(self.setup).turns == (test.opening_prompt,)
        return RunState(
            self.session.new_rng(),
            seen,
            self.options.stream,
            self.setup.brief,
            thinks=bool(self.client.shape.headroom),
            opening_tokens=opening.input_tokens if own_opening else None,
        )

    def _ask_aside(self, test: IdentityTest) -> None:
        """Ask at the test's own effort, in a run that was opened at another, and then go back."""
        client, before, wanted = self.client, self.client.shape, test.shape
        effort = wanted.effort if wanted else before.effort
        try:
            if effort != before.effort and not (effort == "none" and before.effort):
                options, shape = (
                    replace(self.options, api=before.api),
                    replace(before, effort=effort),
                )
                open_endpoint(client, opening_request(self.setup), options, shape)
            for each in test.rounds(replace(self._state(test), brief=True)):
                self.session.send([*each.requests, *each.closing])
        finally:
            client.shape = before

    def _record(self) -> None:
        """At the least thinking, as a baseline is recorded."""
        self.open()
        for peer in self.session.peers:
            self.open_peer(peer)
        if self._asks:
            self._ask_aside(self.test)
        for phases in ((Phase.COUNTS, Phase.SIDE), (Phase.CONFIRM, Phase.IDENTITY), (Phase.LONG,)):
            self.session.run_probes(in_phase(self._side, *phases), self.setup)

    def _work(self) -> None:
        self.open(self.test.shape)
        session = self.session
        backlog = Backlog(session, self._side, self.setup, self.plan, self.estimates)
        others = sum(self.plan[probe.name] for probe in self._side)

        def sent() -> int:
            return len(session.observations) + sum(len(b.requests) for b in session.batches)

        state = replace(
            self._state(self.test),
            requests_left=lambda: (
                self.budget.requests_left - sum(len(b.waiting) for b in session.batches)
            ),
            others_unsent=lambda: others - sent(),
            others_wait=backlog.__bool__,
        )
        for each in self.test.rounds(state) if self._asks else ():
            backlog.send_with(each)
        if self.options.probes is None and self.test.plain_swap(session.observations):
            backlog.send_with(Round([], Beside.COUNTS))
            self.skipped += backlog.keep_only(lambda probe: probe.schedule.after_swap, _DECIDED)
        self.skipped += backlog.finish()

    def _judged(self) -> Result:
        return judge(self.evidence(), self.test, self.options.embed_baselines)

    def _decided_before(self, error: ApiError) -> Result | None:
        """What was paid for stands, if it had already shown a swap, a mix or an alarm."""
        (en, zh), before = error.text, list(self.skipped)
        self.skipped.append(Skip(Text(f"The run ended early: {en}", f"检测提前结束：{zh}")))
        result = self._judged()
        verdict = result.sealed.report.verdict
        if verdict and (verdict.label is VerdictLabel.MISMATCH or verdict.alarms):
            return result
        self.skipped = before
        return None

    def _ask_for_a_second_opinion(self) -> None:
        evidence = self.evidence()
        if not self.test.provisional(evidence.observations, evidence.run).rejected:
            return
        verdict = self._judged().sealed.report.verdict
        if second := verdict and self.test.second_opinion(verdict):
            self.skipped = [skip for skip in self.skipped if skip.probes != (second.probe,)]
            with suppress(ApiError):  # the first verdict stands
                self.gather(lambda: self._ask_aside(second))

    def run(self) -> Result:
        with closing(self.session):
            try:
                self.gather(self._record if self._records else self._work)
            except ApiError as error:
                if result := self._decided_before(error):
                    return result
                raise
            self._ask_for_a_second_opinion()
            self.ledger.close(self.options.rng)
        return self._judged()


def probe_job(url: str, model: str, options: Options, cheaper: Sequence[str] = ()) -> Check:
    """Where a reference can decide, open questions are asked only of those who want them."""
    options.refuse_key("--cheaper", *cheaper)
    cheaper = list(dict.fromkeys(check_name("--cheaper", name) for name in cheaper))
    check_range("cheaper", len(cheaper), 0, 8)
    if (options.request_model or model).strip() in cheaper:
        raise UsageError("--cheaper names the model under test.", "--cheaper 不能是被测模型自己。")
    named = any(BY_NAME[name].schedule.phase is Phase.IDENTITY for name in options.probes or ())
    wanted = cheaper or options.samples or options.questions or named
    samples = 0
    if wanted or not has_reference(model, options):
        samples = options.samples or DEPTHS[options.depth].probe_samples
    return Check(url, model, options, identity_test_for(model, options), "probe", samples, cheaper)


def identify_job(url: str, model: str, options: Options) -> Check:
    test = naming_test(model, options)
    job = Check(url, model, replace(options, probes=[test.probe]), test, "identify")
    job.skipped.clear()
    return job
