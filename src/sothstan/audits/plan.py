"""What an audit is to do: each target's job, and its cost. Nothing here sends a request."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..catalog.quotes import most_cost, price_in_cell
from ..errors import UsageError
from ..http import Budget, Spend
from ..http.clients import CLIENTS
from ..http.secrets import key_from_environment
from ..runner.check import Check, probe_job
from ..runner.forecast import Forecast, forecast, together
from ..runner.identity_tests import has_reference, identity_test_for_check
from ..runner.options import AuditOptions, Options
from ..runner.session import new_client
from ..storage import files
from ..storage.audit import check_embedding
from ..storage.registry import BaselinePool
from ..wire.urls import Endpoint
from .picking import no_such_target, pick_targets
from .targets import MAX_TARGETS, Target, at_line

_LEAST_COST = 1e-9
_LEAST_RPM = 0.1


def _price_cell(target: Target) -> str | None:
    """A cell that is no price stays text."""
    cells = (cell for heading, cell in target.columns if heading.casefold() in ("price", "价格"))
    cell, names = next(cells, ""), (target.model, target.request_model or target.model)
    return cell if cell and any(price_in_cell(name, cell) for name in names) else None


def client_of(target: Target, options: Options) -> str | None:
    """The client that the target's `via` cell names, or else `--via`. Any other cell stays text."""
    cells = (cell.casefold() for heading, cell in target.columns if heading.casefold() == "via")
    return next((cell for cell in cells if cell in CLIENTS), options.via)


class _Terms(NamedTuple):
    """All that a target's forecast depends on, so that alike targets can share one."""

    model: str
    request_model: str | None
    api: str
    via: str | None
    price: str | None
    rpm: float | None
    effort: str | None


class AuditPlan:
    """Building it finds a fault in any target, before anything is spent.

    `options.api_key` and `options.headers` go to every target, so they need all to be on one host.
    A target in `own` takes its key, headers, query and effort from its options there instead.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        options: Options,
        how: AuditOptions,
        pool: BaselinePool,
        source: files.PathLike | None = None,
        own: Mapping[Target, Options] | None = None,
    ) -> None:
        if len(targets) > MAX_TARGETS:
            raise UsageError(
                f"An audit takes at most {MAX_TARGETS} targets, and these are {len(targets)}. "
                "Name fewer with --model.",
                f"一次审计最多 {MAX_TARGETS} 个目标，而这里有 {len(targets)} 个。"
                "请用 --model 少选一些。",
            )
        self.targets, self.how, self._source = targets, how, source
        self.options = replace(options, deadline=how.target_timeout)
        self._own, self._prices = own or {}, how.prices()
        if self._prices.keys() - {target.name for target in targets}:
            raise no_such_target("--price-of", targets)
        self.indexes: Sequence[int] = range(len(targets))[how.shard_slice()]
        if how.only:
            self.indexes = sorted(pick_targets(targets, how.only).intersection(self.indexes))
        self.endpoints = {i: Endpoint.parse(targets[i].base_url) for i in self.indexes}
        self._refuse_shared_secrets()
        models = Counter(targets[index].model for index in self.indexes)
        self.lineups = {model: pool.choose(model, one_of_many=True) for model in models}
        if options.embed_baselines:
            check_embedding([([*a, *b], models[m]) for m, (a, b) in self.lineups.items() if a])
        hosts = Counter(endpoint.host for endpoint in self.endpoints.values())
        self.at_once = {h: min(how.max_workers, how.max_per_host, n) for h, n in hosts.items()}
        self._max_costs: dict[int, float] = {}
        parts = self._forecasts()
        if options.max_cost is not None:
            self._divide_cost(options.max_cost, parts)
            parts = self._forecasts()
        self.costs = [part.cost for part in parts]
        """Each target's, which `forecast` sums only if all are known and in one currency."""
        self.forecast = together(parts, min(how.max_workers, sum(self.at_once.values())))
        if len({cost.price.currency for cost in self.costs if cost}) > 1:
            self.forecast = self.forecast._replace(cost=None)
            if options.max_cost is not None:
                raise UsageError(
                    "--max-cost needs every price in one currency, since none is converted.",
                    "--max-cost 要求所有价格是同一币种，sothstan 不做汇率换算。",
                )

    def _refuse_shared_secrets(self) -> None:
        origins = {endpoint.origin for endpoint in self.endpoints.values()}
        if (self.options.headers or self.options.api_key) and len(origins) > 1:
            what = "--header" if self.options.headers else "api_key"
            raise UsageError(
                f"{what} would go to several hosts. Audit that host's targets on their own.",
                f"{what} 会被发给多个主机。请单独审计需要它的那个主机。",
            )

    def _forecasts(self) -> list[Forecast]:
        """Only the first of alike targets gets a job. Building a client checks each one's own
        address and key."""
        known: dict[_Terms, Forecast] = {}
        parts = []
        for index in self.indexes:
            target = self.targets[index]
            try:
                if (terms := self._terms(index)) in known:
                    new_client(
                        target.base_url, target.model, self.options_of(index), Budget(Spend())
                    )
                else:
                    known[terms] = forecast(self.job(index))
            except UsageError as error:
                if self._source is None:
                    raise
                raise at_line(self._source, target.line, *error.text) from None
            parts.append(known[terms])
        return parts

    def _divide_cost(self, typed: str | float, parts: Sequence[Forecast]) -> None:
        """In proportion to what each usually costs, or the dear models would run short."""
        costs = [max(part.cost.usual if part.cost else 0, _LEAST_COST) for part in parts]
        limit = min((most_cost(typed, p.cost.price if p.cost else None) for p in parts), default=0)
        total = sum(costs)
        self._max_costs = {i: limit * c / total for i, c in zip(self.indexes, costs, strict=True)}

    def _terms(self, index: int) -> _Terms:
        """The targets on one host share `rpm`."""
        target, shared = self.targets[index], self.options
        return _Terms(
            target.model,
            target.request_model or None,
            target.api or shared.api,
            client_of(target, shared),
            self._prices.get(target.name) or _price_cell(target) or shared.price,
            shared.rpm and max(_LEAST_RPM, shared.rpm / self.at_once[self.endpoints[index].host]),
            self._own.get(target, shared).effort,
        )

    def key_of(self, index: int) -> str | None:
        target = self.targets[index]
        if target.key_env:
            return key_from_environment(target.key_env)
        return self._own.get(target, self.options).api_key

    def options_of(self, index: int) -> Options:
        shared, terms = self.options, self._terms(index)
        own = self._own.get(self.targets[index], shared)
        return replace(
            shared,
            request_model=terms.request_model,
            api=terms.api,
            via=terms.via,
            price=terms.price,
            rpm=terms.rpm,
            client=shared.client if shared.via in (None, terms.via) else None,
            api_key=self.key_of(index),
            headers=own.headers,
            query=own.query,
            effort=terms.effort,
            max_cost=self._max_costs.get(index),
            progress=None,
        )

    def job(self, index: int) -> Check:
        target, options = self.targets[index], self.options_of(index)
        claimed, rivals = self.lineups[target.model]
        if claimed or options.via or has_reference(target.model, options):
            test = identity_test_for_check(target.model, options, claimed, rivals)
            return Check(target.base_url, target.model, options, test)
        return probe_job(target.base_url, target.model, options)
