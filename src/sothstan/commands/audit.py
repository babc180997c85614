"""`audit`: check every target of a CSV file, several models of one relay, or a tool's setups."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..audits.assembly import finish
from ..audits.plan import AuditPlan, client_of
from ..audits.results import AuditResult
from ..audits.resuming import WorkFolder
from ..audits.run import AuditRun
from ..audits.targets import Target, read_targets
from ..errors import FileError, UsageError
from ..storage import chain, files
from ..storage.files import PathLike
from ..text import comma_list
from ..wire.urls import Endpoint
from . import via
from .announcing import announce, set_by_references
from .arguments import AuditArguments
from .audit_outputs import AuditOutputs
from .audit_targets import of_several_relays, plan_of_setups, targets_at_url
from .inputs import baseline_pool, with_inputs
from .outputs import how_to_resume
from .plain import Preview, previewable


def _checked(call: AuditArguments) -> AuditArguments:
    """The arguments with `model` split at commas, if they name the targets in one way only."""
    named = [name for typed in call.model for name in comma_list(typed)]
    if not call.url and str(call.file).lower().startswith(("http://", "https://")):
        call = replace(call, url=str(call.file), targets=None)  # as the other commands take it
    if call.via or call.from_:  # otherwise a file's `via` column may name a client
        call = replace(call, api=via.protocol(call.options))
    if call.via and call.targets is None and not (call.url or call.from_):
        call = replace(call, from_=[call.via])
    if call.targets is not None and (
        call.url or call.from_ or call.api_key_env or named or call.all_models
    ):
        raise UsageError(
            "A targets file names its own addresses, models and keys. Leave out the file, or "
            "--url, --from, --api-key-env, --model and --all-models. --only picks among its rows.",
            "目标文件里已经写明了地址、模型和密钥，不能再加 --url、--from、--api-key-env、--model "
            "或 --all-models。只想测其中几行，请用 --only。",
        )
    own_model = call.from_ and not (named or call.all_models)
    one_choice = (call.url or call.from_) and bool(named) != call.all_models
    if call.targets is None and not (own_model or one_choice):
        raise UsageError(
            "Give a CSV of targets, or --url with either --model (repeatable) or --all-models.",
            "请给出目标的 CSV 文件；或者用 --url，再加上 --model（可重复）或 --all-models 之一。",
        )
    return replace(call, model=named)


def _plan(call: AuditArguments) -> AuditPlan:
    pool, targets = baseline_pool(call), call.targets
    if call.from_:
        return plan_of_setups(call, pool)
    if isinstance(targets, str | os.PathLike):
        targets = read_targets(targets, call.encoding, call.listener.tell)
    elif targets is None:
        targets = targets_at_url(call, pool)
    via.check_clients(call.options, (client_of(target, call.options) for target in targets))
    return AuditPlan(targets, call.options, call, pool, call.file)


def _announce(call: AuditArguments, plan: AuditPlan) -> Preview | None:
    claimed = [baseline for baselines, _ in plan.lineups.values() for baseline in baselines]
    settings = [line for model in plan.lineups for line in set_by_references(model, call.options)]
    return announce(call, plan.forecast, claimed, settings=settings, parts=plan.costs)


def _get_consent(call: AuditArguments) -> None:
    agreed = call.listener.consents()
    if agreed is None:
        raise UsageError(
            "A relay's list or a tool's settings decide what this audit spends. Agree with --yes, "
            "or set --max-cost. --dry-run shows the cost.",
            "这次审计花多少，取决于中转的模型列表或工具的配置。请加 --yes 表示同意，"
            "或用 --max-cost 设上限；--dry-run 可以先看花费。",
        )
    if not agreed:
        raise UsageError("Stopped, with nothing spent.", "已取消，没有任何花费。")


def _work_folder(call: AuditArguments, outputs: AuditOutputs) -> Path | None:
    """Its name tells this part of an audit from others that may be unfinished beside it."""
    if call.partial or not (outputs.paths or outputs.keeps_unasked):
        return Path(call.partial) if call.partial else None
    subject = Endpoint.parse(call.url).host if call.url else "+".join(call.from_)
    beside = [*outputs.paths, Path(Path(call.file or files.safe_name(subject)).name)][0]
    shard = call.shard.strip().replace("/", "of")
    only = f".{chain.digest(sorted(call.only))[:6]}" if call.only else ""
    return beside.with_name(f"{beside.name}.{shard}{only}.partial")


@previewable
def audit(
    targets: PathLike | Sequence[Target] | None = None, **options: object
) -> AuditResult | Preview:
    """Check every target of a CSV file or list, or the models of the relay at `url`.

    A target that cannot be tested is a row, not an exception. With `out` or `partial`, paid work
    waits on disk, and the same call resumes from it.
    """
    call = _checked(with_inputs(AuditArguments.read(options, targets=targets)))
    plan, outputs = _plan(call), AuditOutputs(call)
    if call.only:  # a retest must not take the place of the audit that was disputed
        outputs.keep_earlier(outputs.paths)
    if preview := _announce(call, plan):
        return preview
    if (call.all_models or of_several_relays(call)) and not call.yes and call.max_cost is None:
        _get_consent(call)

    def run(work: WorkFolder | None) -> AuditResult:
        on_done = call.listener.progress(len(plan.indexes)) or call.progress or (lambda done: None)
        done = AuditRun(plan, work).run(on_done)
        return outputs.write_audit(AuditResult(finish(done, outputs.previous)))

    if (folder := _work_folder(call, outputs)) is None:
        return run(None)
    work = WorkFolder(folder, plan)
    try:
        with work.held():
            return run(work)
    except (KeyboardInterrupt, FileError):
        if os.path.isdir(folder):
            call.listener.tell(how_to_resume(folder))
        raise
