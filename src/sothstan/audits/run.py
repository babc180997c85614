"""Running an audit: targets apart from each other, and each on disk as its replies arrive."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from ..errors import SothstanError
from ..runner.check import Check
from ..runner.pool import as_finished
from ..storage import chain
from ..storage.audit import Audit, Row
from ..storage.report import Sealed
from ..storage.spill import SpillFile
from ..wire.ledgers.interface import Page
from .assembly import assemble, row_of
from .plan import AuditPlan
from .resuming import WorkFolder

_MOST_ON_ONE_KEY, _MOST_IN_ALL = 25, 100
"""The finished jobs that may wait in memory, so that a rationed log is read once for many."""
_HOSTS_A_WORKER = 4


def _alternating_hosts(plan: AuditPlan, indexes: Sequence[int]) -> list[int]:
    """Take a few hosts at a time, in turn: workers seldom wait for a host, and jobs do not wait
    long in memory for the others on their key."""
    seen: Counter[str] = Counter()
    ranks: dict[str, int] = {}
    turns = {}
    for index in indexes:
        host = plan.endpoints[index].host
        seen[host] += 1
        rank = ranks.setdefault(host, len(ranks))
        turns[index] = rank // (_HOSTS_A_WORKER * plan.how.max_workers), seen[host]
    return sorted(indexes, key=turns.__getitem__)


class AuditRun:
    """It resumes from what `folder` holds."""

    def __init__(self, plan: AuditPlan, folder: WorkFolder | None) -> None:
        self._plan, self._folder, self._spill_file = plan, folder, SpillFile()
        self._rows: dict[int, Row] = {}
        for index in plan.indexes:
            if folder and (sealed := folder.finished(index)):
                self._add_row(index, sealed)
        self._accounts = {
            index: (plan.endpoints[index].origin, plan.key_of(index))
            for index in plan.indexes
            if index not in self._rows
        }
        """Of each target that is still to be checked. Those on one account share a ledger."""
        self._on_account = Counter(self._accounts.values())
        self._gates = {host: threading.Semaphore(most) for host, most in plan.at_once.items()}
        self._missing_pages: defaultdict[str, set[str]] = defaultdict(set)
        self._running: set[Check] = set()
        self._stopped = threading.Event()

    def _add_row(self, index: int, sealed: Sealed) -> None:
        name, columns = self._plan.targets[index].name, dict(self._plan.targets[index].columns)
        self._rows[index] = row_of(index, name, columns, sealed, self._spill_file)

    def _keep(self, index: int, sealed: Sealed) -> None:
        if self._folder and not self._stopped.is_set():
            self._folder.finish(index, sealed)
        self._add_row(index, sealed)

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

    def _check(self, index: int) -> Check | None:
        """Gives the job if its result still lacks the ledger's log."""
        host = self._plan.endpoints[index].host
        with self._gates[host]:  # waiting here does not count against the deadline
            job = self._plan.job(index)
            job.ledger.missing_pages = self._missing_pages[self._plan.endpoints[index].origin]
            if self._on_account[self._accounts[index]] > 1:
                job.ledger.share(at_once=self._plan.at_once[host] > 1)
            if self._folder:
                self._folder.begin(index, job)
            sealed = self._report(job)
        self._keep(index, sealed)
        return job if job.ledger.awaits_log and not sealed.report.error else None

    def _add_log(self, jobs: Mapping[int, Check]) -> None:
        """The newest job reads it for all, since the others' deadlines may have passed."""
        pages: dict[str, Page] = {}
        for index, job in reversed([*jobs.items()]):
            self._keep(index, job.with_log(pages).sealed)

    def run(self, on_done: Callable[[int], None]) -> Audit:
        plan, unfinished = self._plan, self._on_account.copy()
        waiting = _alternating_hosts(plan, list(self._accounts))
        awaiting_log: defaultdict[object, dict[int, Check]] = defaultdict(dict)
        on_done(len(self._rows))
        try:
            finished = as_finished(self._check, waiting, plan.how.max_workers)
            for done, (index, job) in enumerate(finished, len(self._rows) + 1):
                account = self._accounts[index]
                unfinished[account] -= 1
                awaiting_log[account] |= {index: job} if job else {}
                if not unfinished[account] or len(awaiting_log[account]) >= _MOST_ON_ONE_KEY:
                    self._add_log(awaiting_log.pop(account))
                if sum(map(len, awaiting_log.values())) > _MOST_IN_ALL:
                    fullest = max(awaiting_log, key=lambda each: len(awaiting_log[each]))
                    self._add_log(awaiting_log.pop(fullest))
                on_done(done)
        except KeyboardInterrupt:
            self._stopped.set()
            for job in list(self._running):
                job.client.close()
            raise
        listed = chain.digest([target.identity for target in plan.targets])
        return assemble([self._rows[index] for index in plan.indexes], listed, len(plan.targets))
