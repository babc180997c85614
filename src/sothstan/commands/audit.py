from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from ..audits.assembly import finish, lost_verdicts
from ..audits.progress import Progress
from ..audits.relay import check_source, needs_consent, targets_at, testable_models
from ..audits.results import AUDIT_FORMATS, AuditResult, merge_shards
from ..audits.run import CONCURRENCY, AuditJob, AuditOptions
from ..audits.targets import Target, read_targets
from ..errors import FileError, UsageError
from ..storage import files
from ..storage.audit import Previous, load_previous
from ..storage.files import PathLike
from ..text import Text, comma_list
from ..wire.urls import Endpoint
from . import models
from .calls import Names, Paths, Saving, WithLineup, paths, several, spending, taking
from .endpoint import from_tool
from .outputs import Outputs, spare_name
from .preview import Preview
from .sending import Sending
from .spending import announce


@dataclass(frozen=True)
class AuditCall(WithLineup, Sending, Saving, AuditOptions):
    targets: PathLike | Sequence[Target] | None = None
    _: KW_ONLY
    url: str = ""
    model: Names = ()
    all_models: bool = False
    yes: bool = False
    agrees: Callable[[], bool | None] | None = None
    """Asks for that yes once the cost has been told. `None` says that nobody is there."""
    previous: PathLike | None = None
    json_out: PathLike | None = None
    concurrency: int = CONCURRENCY
    partial: PathLike | None = None
    """The folder in which paid work waits. By default it is beside the first output."""

    @property
    def file(self) -> PathLike | None:
        return self.targets if isinstance(self.targets, str | os.PathLike) else None


@dataclass(frozen=True)
class MergeCall(Saving):
    shards: Paths
    previous: PathLike | None = None
    _: KW_ONLY
    json_out: PathLike | None = None


def previous_of(path: PathLike | None, outputs: Outputs) -> Previous | None:
    """It may be the very file that this audit replaces."""
    if path is None:
        return None
    outputs.keep_earlier([Path(path)])
    return load_previous(path)


def written(result: AuditResult, outputs: Outputs) -> AuditResult:
    audit = result.audit
    errors = sum(row.label == "ERROR" for row in audit.rows)
    for path in outputs.json_paths() if errors else ():
        with suppress(FileError):
            if lost_verdicts(audit, load_previous(path)):
                outputs.keep_earlier([path])
    reports = (row.open().report for row in audit.rows)
    paid = outputs.keeps_unasked and any(report.evidence.observations for report in reports)
    spare = spare_name("audit", audit.date, audit.head) if paid else None
    outputs.write(result, spare, failed=0 < errors == len(audit.rows))
    return result


def _settled(call: AuditCall) -> AuditCall:
    """With `--from` and no model named, the tool's own is meant."""
    named = [name for typed in several(call.model) for name in comma_list(typed)]
    if not call.url and str(call.file).lower().startswith(("http://", "https://")):
        call = replace(call, url=str(call.file), targets=None)  # as the other commands take it
    if call.from_ and call.targets is None:
        call, connection = from_tool(call, call.url, next(iter(named), ""))
        wanted = named or ([] if call.all_models else [""])
        named = [models.meant(name, connection, call) for name in wanted]
        call = replace(call, url=connection.url)
    has_targets = call.targets is not None
    has_relay = call.url or (has_targets and (call.from_ or call.api_key_env))
    check_source(has_targets, bool(has_relay), bool(named), call.all_models)
    return replace(call, model=named)


def _job(call: AuditCall, how: AuditOptions) -> AuditJob:
    options, pool, tell = call.options(), call.pool(), call.listener.tell
    targets = call.targets
    if isinstance(targets, str | os.PathLike):
        targets = read_targets(targets, call.encoding, tell)
    elif targets is None:
        named = call.model or testable_models(call.url, options, pool, tell)
        targets = targets_at(call.url, named, options)
    return AuditJob(targets, options, how, pool, call.file)


def _get_consent(call: AuditCall) -> None:
    agreed = call.agrees and call.agrees()
    if agreed is None:
        raise needs_consent()
    if not agreed:
        raise UsageError("Stopped, with nothing spent.", "已取消，没有任何花费。")


def _folder(call: AuditCall, how: AuditOptions, outputs: Outputs) -> Path | None:
    if call.partial or not (outputs.paths or outputs.keeps_unasked):
        return Path(call.partial) if call.partial else None
    if outputs.paths:
        beside = next(iter(outputs.paths))
    else:
        host = "" if call.file else files.safe_name(Endpoint.parse(call.url).host)
        beside = Path(Path(call.file or host).name)
    return beside.with_name(f"{beside.name}.{how.part}.partial")


@spending(AuditCall)
def audit(call: AuditCall) -> AuditResult | Preview:
    """Check every target of a CSV file or list, or the models of the relay at `url`.

    A target that cannot be tested is a row, not an exception. With `out` or `partial`, paid work
    waits on disk, and the same call resumes from it.
    """
    only, listener = several(call.only), call.listener
    how = AuditOptions(
        max_workers=call.max_workers,
        max_per_host=call.max_per_host,
        target_timeout=call.target_timeout,
        shard=call.shard,
        only=only,
    )
    call = _settled(call)
    job, outputs = _job(call, how), Outputs(call, AUDIT_FORMATS, call.json_out)
    previous = previous_of(call.previous, outputs)
    if only:  # a retest must not take the place of the audit that was disputed
        outputs.keep_earlier(outputs.paths)
    claimed = [baseline for baselines, _ in job.lineups.values() for baseline in baselines]
    if preview := announce(call, job.forecast, claimed, one_price=len(job.lineups) == 1):
        return preview
    if call.all_models and not call.yes and call.max_cost is None:
        _get_consent(call)

    def run(progress: Progress | None) -> AuditResult:
        done = job.run(progress, listener.progress(len(job.indexes)) or call.progress)
        return written(AuditResult(finish(done, previous)), outputs)

    if (folder := _folder(call, how, outputs)) is None:
        return run(None)
    progress = Progress(folder)
    try:
        with progress.held():
            return run(progress)
    except (KeyboardInterrupt, FileError):
        if os.path.isdir(folder):
            listener.tell(
                Text(
                    f"Paid work is in {folder}; the same command resumes.",
                    f"已付费的结果保存在 {folder}，重复同一命令即可继续。",
                )
            )
        raise


@taking(MergeCall)
def merge(call: MergeCall) -> AuditResult:
    """Join the saved shards of one audit. A name may hold wildcards."""
    outputs = Outputs(call, AUDIT_FORMATS, call.json_out)
    return written(merge_shards(paths(call.shards), previous_of(call.previous, outputs)), outputs)
