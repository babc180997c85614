"""Running an audit: targets apart from each other, and each on disk as its replies arrive."""

from __future__ import annotations

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace

from ..catalog.prices import most_cost, price_in_cell
from ..errors import SothstanError, UsageError
from ..http.clients import CLIENTS
from ..http.secrets import key_from_environment
from ..runner.check import Check, probe_job
from ..runner.forecast import Forecast, forecast, together
from ..runner.identity_tests import has_reference, identity_test_for_check
from ..runner.keeping import keep_on_disk, take_up
from ..runner.options import BudgetOptions, Group, Options, option
from ..runner.pool import as_finished
from ..storage import chain, files
from ..storage.audit import Audit, Row, check_embedding
from ..storage.baseline import digest_of
from ..storage.registry import BaselinePool
from ..storage.report import Sealed
from ..storage.spill import SpillFile
from ..wire.ledgers.interface import Page
from ..wire.urls import Endpoint
from .assembly import assemble, row_of
from .resuming import WorkFolder
from .targets import MAX_TARGETS, Target, at_line, pick_targets

CONCURRENCY = 2
"""For each target. An audit gets its speed from checking many at once."""
_LEAST_COST = 1e-9
_LEAST_RPM = 0.1
_MOST_AWAITING_LOG = 25
"""So many finished jobs on one key are held in memory before its rationed log is read for them."""
_HOSTS_A_WORKER = 4
_NOT_IN_STEM = frozenset(
    {
        *(each.name for each in fields(BudgetOptions)),
        *("concurrency", "timeout", "retries", "deadline", "rpm", "allow_http"),
        *("api_key", "headers", "query", "progress", "rng", "transport", "references", "client"),
    }
)
"""An audit may resume with other limits and another pace, and keep its finished targets.
Credentials and references are compared in other ways."""


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Group):
    only: Sequence[str] = option(
        (),
        "check only this target: NAME, or NAME/MODEL; repeatable",
        "只检测这个目标：名称，或“名称/模型”；可重复",
        "NAME",
        "repeated",
    )
    shard: str = option("1/1", "check only part I of N", "只检测 N 份中的第 I 份", "I/N")
    max_workers: int = option(4, "targets at once", "同时检测的目标数", between=(1, 256))
    max_per_host: int = option(
        2, "targets at once on one host", "同一主机上同时检测的目标数", between=(1, 256)
    )
    target_timeout: float = option(
        900, "seconds for one target", "单个目标的秒数上限", "S", between=(0.01, 86_400)
    )

    price_of: Sequence[str] = option(
        (),
        "one relay's own price, in place of --price; repeatable",
        "单独指定某家中转的价格，代替 --price；可重复",
        "NAME=PRICE",
        "repeated",
    )

    def prices(self) -> dict[str, str]:
        return {
            name.strip(): price
            for name, _, price in (each.rpartition("=") for each in self.price_of)
        }

    def shard_slice(self) -> slice:
        parts = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", self.shard.strip())
        if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
            raise UsageError(
                "--shard must be I/N, with I from 1 to N.",
                "--shard 必须写成 I/N，其中 I 从 1 到 N。",
            )
        return slice(int(parts[1]) - 1, None, int(parts[2]))

    @property
    def part(self) -> str:
        """Tells this part of an audit from others that may be unfinished in the same folder."""
        only = f".{chain.digest(sorted(self.only))[:6]}" if self.only else ""
        return self.shard.strip().replace("/", "of") + only


def _price_cell(target: Target) -> str | None:
    """A cell that is no price stays text."""
    cells = (cell for heading, cell in target.columns if heading.casefold() in ("price", "价格"))
    cell, names = next(cells, ""), (target.model, target.request_model or target.model)
    return cell if cell and any(price_in_cell(name, cell) for name in names) else None


def client_of(target: Target, options: Options) -> str | None:
    """The client that the target's `via` cell names, or else `--via`. Any other cell stays text."""
    cells = (cell.casefold() for heading, cell in target.columns if heading.casefold() == "via")
    return next((cell for cell in cells if cell in CLIENTS), options.via)


def _key_of(target: Target, options: Options) -> str | None:
    return key_from_environment(target.key_env) if target.key_env else options.api_key


def _credentials(options: Options) -> list[str]:
    pairs = sorted([*options.headers.items(), *options.query.items()])
    return [*filter(None, [options.api_key]), *(f"{name}:{value}" for name, value in pairs)]


class AuditJob:
    """Everything is checked here; nothing is sent before `run`.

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
        self._targets, self._own, self._prices = targets, own or {}, how.prices()
        if self._prices.keys() - {target.name for target in targets}:
            names = ", ".join(list(dict.fromkeys(target.name for target in targets))[:20])
            raise UsageError(
                f"--price-of names no target. There are: {names}.",
                f"--price-of 没有对应的目标。现有：{names}。",
            )
        self._options = replace(options, deadline=how.target_timeout)
        self._how = how
        self.indexes: Sequence[int] = range(len(targets))[how.shard_slice()]
        if how.only:
            self.indexes = sorted(pick_targets(targets, how.only).intersection(self.indexes))
        endpoints = {i: Endpoint.parse(targets[i].base_url) for i in self.indexes}
        self._hosts = {index: endpoint.host for index, endpoint in endpoints.items()}
        if (options.headers or options.api_key) and len(
            {each.origin for each in endpoints.values()}
        ) > 1:
            what = "--header" if options.headers else "api_key"
            raise UsageError(
                f"{what} would go to several hosts. Audit that host's targets on their own.",
                f"{what} 会被发给多个主机。请单独审计需要它的那个主机。",
            )
        models = Counter(targets[index].model for index in self.indexes)
        self.lineups = {model: pool.choose(model, one_of_many=True) for model in models}
        if options.embed_baselines:
            check_embedding([([*a, *b], models[m]) for m, (a, b) in self.lineups.items() if a])
        self._shares: dict[int, float] = {}
        """Each target's part of `max_cost`."""
        self._at_once = {
            host: min(how.max_workers, how.max_per_host, count)
            for host, count in Counter(self._hosts.values()).items()
        }
        parts = self._forecasts(source, replace(self._options, max_cost=None))
        if options.max_cost is not None:
            self._share_cost(options.max_cost, parts)
            parts = self._forecasts(source, self._options)
        self.costs = [part.cost for part in parts]
        """Each target's, which `forecast` sums only if all are known and in one currency."""
        self.forecast = together(parts, min(how.max_workers, sum(self._at_once.values())))
        if len({cost.price.currency for cost in self.costs if cost}) > 1:
            self.forecast = self.forecast._replace(cost=None)
            if options.max_cost is not None:
                raise UsageError(
                    "--max-cost needs every price in one currency, since none is converted.",
                    "--max-cost 要求所有价格是同一币种，sothstan 不做汇率换算。",
                )
        self._running: set[Check] = set()
        self._stopped = threading.Event()

    def _forecasts(self, source: files.PathLike | None, shared: Options) -> list[Forecast]:
        """Every target's job is built, so that a fault in any is found before spending."""
        known: dict[tuple[object, ...], Forecast] = {}
        parts = []
        for index in self.indexes:
            try:
                job = self._job(index, shared)
            except UsageError as error:
                if source is None:
                    raise
                raise at_line(source, self._targets[index].line, *error.text) from None
            alike = job.model, job.client.model, job.options.rpm, job.price, job.options.via
            parts.append(known.get(alike) or known.setdefault(alike, forecast(job)))
        return parts

    def _share_cost(self, typed: str | float, parts: Sequence[Forecast]) -> None:
        """In proportion to what each usually costs, or the dear models would run short."""
        costs = [max(part.cost.usual if part.cost else 0, _LEAST_COST) for part in parts]
        each = min(
            (most_cost(typed, p.cost.price if p.cost else None) for p in parts), default=0
        ) / (sum(costs) or 1)
        self._shares = {i: each * cost for i, cost in zip(self.indexes, costs, strict=True)}

    def _job(self, index: int, shared: Options) -> Check:
        """The targets on one host share `rpm`."""
        target = self._targets[index]
        own = self._own.get(target, shared)
        via = client_of(target, shared)
        options = replace(
            shared,
            via=via,
            client=shared.client if shared.via in (None, via) else None,
            api_key=_key_of(target, own),
            headers=own.headers,
            query=own.query,
            effort=own.effort,
            price=self._prices.get(target.name) or _price_cell(target) or shared.price,
            request_model=target.request_model or None,
            api=target.api or shared.api,
            rpm=shared.rpm and max(_LEAST_RPM, shared.rpm / self._at_once[self._hosts[index]]),
            max_cost=self._shares.get(index),
            progress=None,
        )
        claimed, rivals = self.lineups[target.model]
        if claimed or via or has_reference(target.model, options):
            test = identity_test_for_check(target.model, options, claimed, rivals)
            return Check(target.base_url, target.model, options, test)
        return probe_job(target.base_url, target.model, options)

    def _stem(self, index: int) -> str:
        """A digest of all that the result depends on, so that a changed row is checked afresh."""
        target = self._targets[index]
        names = [f.name for f in fields(Options) if f.name not in _NOT_IN_STEM]
        settings = [repr(getattr(self._options, name)) for name in names]
        settings.append(repr(client_of(target, self._options)))
        digests = [digest_of(b) for group in self.lineups[target.model] for b in group]
        if own := self._options.own_references:
            digests.append(own.digest)
        return chain.digest([target.identity, settings, digests])[:32]

    def _report(self, job: Check) -> Sealed:
        self._running.add(job)
        try:
            if self._stopped.is_set():
                job.client.close()
            return job.run().sealed
        except SothstanError as error:
            return job.failure(error)
        except Exception as error:  # one target's crash must not cost the others their results
            name = type(error).__name__
            return job.failure(
                SothstanError(f"The check crashed ({name}).", f"检测程序出错（{name}）。")
            )
        finally:
            self._running.remove(job)

    def _finished(self, index: int, folder: WorkFolder) -> Sealed | None:
        """A result with an alarm is not kept under another price, which may have caused it."""
        stem = self._stem(index)
        if not folder.has_result(stem):
            return None
        job = self._job(index, self._options)
        sealed = folder.finished(stem, _credentials(job.options))
        flagged = sealed and sealed.report.label == "SUSPICIOUS"
        return (
            None
            if sealed and flagged and sealed.report.evidence.budget.price != job.price
            else sealed
        )

    def _account(self, index: int) -> tuple[str, str | None]:
        """Targets with the same origin and key share one ledger."""
        target = self._targets[index]
        return Endpoint.parse(target.base_url).origin, _key_of(
            target, self._own.get(target, self._options)
        )

    def _check(self, index: int, job: Check, folder: WorkFolder | None) -> Sealed:
        if folder is None:
            return self._report(job)
        stem = self._stem(index)
        if unfinished := folder.begin(stem, _credentials(job.options)):
            take_up(job, unfinished)
        keep_on_disk(job, folder.log(stem))
        sealed = self._report(job)
        if not self._stopped.is_set():
            folder.finish(stem, sealed)
        return sealed

    def _alternate_hosts(self, indexes: Sequence[int]) -> list[int]:
        """Take a few hosts at a time, in turn: workers seldom wait for a host, and jobs do not wait
        long in memory for the others on their key."""
        seen: Counter[str] = Counter()
        ranks: dict[str, int] = {}
        turns = {}
        for index in indexes:
            host = self._hosts[index]
            seen[host] += 1
            rank = ranks.setdefault(host, len(ranks))
            turns[index] = rank // (_HOSTS_A_WORKER * self._how.max_workers), seen[host]
        return sorted(indexes, key=turns.__getitem__)

    def run(self, folder: WorkFolder | None, on_done: Callable[[int], None] | None) -> Audit:
        """The audit resumes from what `folder` holds."""
        spill_file, on_done = SpillFile(), on_done or (lambda done: None)
        gates = {host: threading.Semaphore(self._how.max_per_host) for host in self._hosts.values()}

        def row(index: int, sealed: Sealed) -> Row:
            target = self._targets[index]
            return row_of(index, target.name, dict(target.columns), sealed, spill_file)

        def check(index: int) -> tuple[Row, Check | None]:
            """Also gives the job, if its result lacks the ledger's log."""
            with gates[self._hosts[index]]:  # waiting here does not count against the deadline
                job = self._job(index, self._options)
                if sharing[self._account(index)] > 1:
                    job.ledger.share(at_once=self._at_once[self._hosts[index]] > 1)
                sealed = self._check(index, job, folder)
                return row(
                    index, sealed
                ), job if job.ledger.awaits_log and not sealed.report.error else None

        def add_log(jobs: Mapping[int, Check]) -> None:
            """The newest job reads it for all, since the others' deadlines may have passed."""
            pages: dict[str, Page] = {}
            for index, job in reversed([*jobs.items()]):
                rows[index] = row(index, sealed := job.with_log(pages).sealed)
                if folder:
                    folder.finish(self._stem(index), sealed)

        rows = {
            index: row(index, sealed)
            for index in self.indexes
            if folder and (sealed := self._finished(index, folder))
        }
        on_done(len(rows))
        waiting = self._alternate_hosts([index for index in self.indexes if index not in rows])
        sharing = Counter(map(self._account, waiting))
        unfinished = sharing.copy()
        awaiting_log: defaultdict[object, dict[int, Check]] = defaultdict(dict)
        try:
            for index, (done, job) in as_finished(check, waiting, self._how.max_workers):
                rows[index], account = done, self._account(index)
                unfinished[account] -= 1
                awaiting_log[account] |= {index: job} if job else {}
                if not unfinished[account] or len(awaiting_log[account]) >= _MOST_AWAITING_LOG:
                    add_log(awaiting_log.pop(account))
                on_done(len(rows))
        except KeyboardInterrupt:
            self._stopped.set()
            for job in list(self._running):
                job.client.close()
            raise
        listed = chain.digest([target.identity for target in self._targets])
        return assemble([rows[index] for index in self.indexes], listed, len(self._targets))
