"""`audit`: check every target of a CSV file, or several models of one relay."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..audits.assembly import finish, lost_verdicts
from ..audits.relay import targets_at, testable_models
from ..audits.results import AUDIT_FORMATS, AuditResult
from ..audits.resuming import WorkFolder
from ..audits.run import CONCURRENCY, AuditJob, AuditOptions
from ..audits.targets import Target, read_targets
from ..errors import FileError, UsageError
from ..runner.options import CONCURRENCY_RANGE, CheckOptions, option
from ..storage import files
from ..storage.audit import Previous, load_previous
from ..storage.files import PathLike
from ..text import comma_list
from ..wire.urls import Endpoint
from . import models
from .arguments import Saving, Sending, WithBaselines, WithEncoding
from .endpoint import from_tool
from .outputs import Outputs, how_to_resume, spare_name
from .preview import Preview, announce, previewable


@dataclass(frozen=True, kw_only=True)
class WithPrevious(Saving):
    previous: PathLike | None = option(
        None,
        "an earlier audit's JSON, to show what has changed since",
        "上一次审计的 JSON，用来显示此后的变化",
        "FILE",
    )

    def load_previous(self, outputs: Outputs) -> Previous | None:
        """If an output is to replace that very file, a dated copy of it is kept."""
        if self.previous is None:
            return None
        outputs.keep_earlier([Path(self.previous)])
        return load_previous(self.previous)


@dataclass(frozen=True, kw_only=True)
class SavingAudit(WithPrevious):
    json_out: PathLike | None = option(
        None,
        "also save the JSON, which `score` can check",
        "同时保存 JSON，供 `score` 复核",
        "FILE",
    )


@dataclass(frozen=True, kw_only=True)
class Arguments(Sending, WithBaselines, SavingAudit, WithEncoding, AuditOptions, CheckOptions):
    targets: PathLike | Sequence[Target] | None = option(
        None,
        "a CSV with the columns name,base_url,model,key_env",
        "含 name,base_url,model,key_env 列的 CSV",
        "TARGETS",
        "positional",
        is_input=True,
    )
    url: str = option("", "one relay, in place of a CSV", "只测一家中转，不用 CSV", "URL")
    model: Sequence[str] = option(
        (), "one of its models; repeatable", "要测的模型，可重复", "MODEL", "repeated"
    )
    all_models: bool = option(
        False,
        "all on its list that have a baseline or reference",
        "它的模型列表里所有带基线或内置参考的模型",
    )
    yes: bool = option(
        False, "with --all-models, spend without asking", "配合 --all-models：不再询问，直接开始"
    )
    concurrency: int = option(
        CONCURRENCY,
        "requests at once to one target",
        "单个目标的并发请求数",
        between=CONCURRENCY_RANGE,
    )
    partial: PathLike | None = None
    """The folder in which paid work waits. By default it is beside the first output."""

    @property
    def file(self) -> PathLike | None:
        return self.targets if isinstance(self.targets, str | os.PathLike) else None


def save_audit(result: AuditResult, outputs: Outputs) -> AuditResult:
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


def _resolve_targets(call: Arguments) -> Arguments:
    """With `--from` and no model named, the tool's own is meant."""
    named = [name for typed in call.model for name in comma_list(typed)]
    if not call.url and str(call.file).lower().startswith(("http://", "https://")):
        call = replace(call, url=str(call.file), targets=None)  # as the other commands take it
    if call.from_ and call.targets is None:
        call, connection = from_tool(call, call.url, next(iter(named), ""))
        wanted = named or ([] if call.all_models else [""])
        named = [models.meant(name, connection, call) for name in wanted]
        call = replace(call, url=connection.url)
    if call.targets is not None and (
        call.url or call.from_ or call.api_key_env or named or call.all_models
    ):
        raise UsageError(
            "A targets file names its own addresses, models and keys. Leave out the file, or "
            "--url, --from, --api-key-env, --model and --all-models. --only picks among its rows.",
            "目标文件里已经写明了地址、模型和密钥，不能再加 --url、--from、--api-key-env、--model "
            "或 --all-models。只想测其中几行，请用 --only。",
        )
    if call.targets is None and (not call.url or bool(named) == call.all_models):
        raise UsageError(
            "Give a CSV of targets, or --url with either --model (repeatable) or --all-models.",
            "请给出目标的 CSV 文件；或者用 --url，再加上 --model（可重复）或 --all-models 之一。",
        )
    return replace(call, model=named)


def _job(call: Arguments) -> AuditJob:
    options, pool, tell = call.options, call.pool(), call.listener.tell
    targets = call.targets
    if isinstance(targets, str | os.PathLike):
        targets = read_targets(targets, call.encoding, tell)
    elif targets is None:
        named = call.model or testable_models(call.url, options, pool, tell)
        targets = targets_at(call.url, named, options)
    return AuditJob(targets, options, call, pool, call.file)


def _get_consent(call: Arguments) -> None:
    agreed = call.listener.consents()
    if agreed is None:
        raise UsageError(
            "With --all-models the relay's list decides what is spent. Agree with --yes, or set "
            "--max-cost. --dry-run shows the cost.",
            "用 --all-models 时，花多少取决于中转的模型列表。请加 --yes 表示同意，"
            "或用 --max-cost 设上限；--dry-run 可以先看花费。",
        )
    if not agreed:
        raise UsageError("Stopped, with nothing spent.", "已取消，没有任何花费。")


def _folder(call: Arguments, outputs: Outputs) -> Path | None:
    if call.partial or not (outputs.paths or outputs.keeps_unasked):
        return Path(call.partial) if call.partial else None
    if outputs.paths:
        beside = next(iter(outputs.paths))
    else:
        host = "" if call.file else files.safe_name(Endpoint.parse(call.url).host)
        beside = Path(Path(call.file or host).name)
    return beside.with_name(f"{beside.name}.{call.part}.partial")


@previewable
def audit(
    targets: PathLike | Sequence[Target] | None = None, **options: object
) -> AuditResult | Preview:
    """Check every target of a CSV file or list, or the models of the relay at `url`.

    A target that cannot be tested is a row, not an exception. With `out` or `partial`, paid work
    waits on disk, and the same call resumes from it.
    """
    call = _resolve_targets(Arguments.read(options, targets=targets))
    job, outputs = _job(call), Outputs(call, AUDIT_FORMATS, call.json_out)
    previous, listener = call.load_previous(outputs), call.listener
    if call.only:  # a retest must not take the place of the audit that was disputed
        outputs.keep_earlier(outputs.paths)
    claimed = [baseline for baselines, _ in job.lineups.values() for baseline in baselines]
    if preview := announce(call, job.forecast, claimed, one_price=len(job.lineups) == 1):
        return preview
    if call.all_models and not call.yes and call.max_cost is None:
        _get_consent(call)

    def run(work: WorkFolder | None) -> AuditResult:
        done = job.run(work, listener.progress(len(job.indexes)) or call.progress)
        return save_audit(AuditResult(finish(done, previous)), outputs)

    if (folder := _folder(call, outputs)) is None:
        return run(None)
    work = WorkFolder(folder)
    try:
        with work.held():
            return run(work)
    except (KeyboardInterrupt, FileError):
        if os.path.isdir(folder):
            listener.tell(how_to_resume(folder))
        raise
