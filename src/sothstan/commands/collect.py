"""`collect`: record a baseline from a trusted endpoint."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import ApiError, SothstanError, UsageError
from ..runner.collect import Collect
from ..storage import files, registry
from ..storage.baseline import digest_of, save_baseline
from ..storage.lock import alone
from ..text import Text
from ..types import Baseline
from .arguments import CollectArguments
from .outputs import how_to_resume, kept_as
from .plain import Preview, previewable
from .running import explain, prepare, resolve_endpoint


def _refuse_existing(out: Path, force: bool) -> None:
    if os.path.isfile(out) and not force:
        raise UsageError(
            f"{out} exists. Add --force to replace it, or keep both with another --out.",
            f"{out} 已存在。加 --force 可覆盖；或用 --out 另存，两份都保留。",
        )


def _collect(job: Collect, call: CollectArguments) -> Baseline:
    try:
        return job.run()
    except ApiError as error:
        explain(error, job, call.listener)
        raise


def _collect_to(out: Path, job: Collect, call: CollectArguments) -> Baseline:
    journal = out.with_name(f"{out.name}.partial")
    if kept := job.keep_journal(journal, call.force):
        call.listener.tell(
            Text(
                f"Resuming with {kept} replies from {journal}.",
                f"从 {journal} 继续，已有 {kept} 条回复。",
            )
        )
    prepare(job, call)
    try:
        baseline = _collect(job, call)
        if out.exists():
            call.listener.tell(kept_as(out, files.keep_dated(out)))
        save_baseline(baseline, out)
    except (SothstanError, KeyboardInterrupt):
        if journal.exists():
            call.listener.tell(how_to_resume(journal))
        raise
    journal.unlink()
    return baseline


def _summary(baseline: Baseline, out: Path, job: Collect) -> list[Text]:
    check = "sothstan check" + ("" if registry.reads(out) else f" --baseline {out}")
    requests, read, written = job.budget.used
    named = f"{baseline.model} ({digest_of(baseline)[:12]})"
    return [
        Text(f"Saved the baseline of {named} to {out}.", f"{named} 的基线已保存到 {out}。"),
        Text(
            f"It holds {baseline.size} replies to {len(baseline.questions)} questions, and cost "
            f"{requests} requests, about {read:,} input and {written:,} output tokens.",
            f"其中有 {len(baseline.questions)} 个问题的 {baseline.size} 条回复；"
            f"花费 {requests} 次请求，约 {read:,} 个输入 token、{written:,} 个输出 token。",
        ),
        Text(
            f"Next: collect the cheaper models that could stand in for it, then run `{check}`.",
            f"下一步：再采集可能被用来顶替它的便宜模型，然后运行 `{check}`。",
        ),
    ]


@previewable
def collect_baseline_signals(
    url: str | None = None, model: str | None = None, family: str | None = None, **options: object
) -> Baseline | Preview:
    """Record a baseline from an endpoint that you trust. With `out`, it is saved there, and the
    same call resumes an interrupted one."""
    call = resolve_endpoint(CollectArguments.read(options, url=url, model=model, family=family))
    job = Collect(call.url, call.model, call.options, call.family)
    if not (call.out or call.listener.is_console):
        return prepare(job, call) or _collect(job, call)
    out = Path(call.out or registry.place_for(job.model))
    _refuse_existing(out, call.force)
    if call.dry_run and (preview := prepare(job, call)):
        return preview
    files.check_writable(out)
    with alone(out):
        _refuse_existing(out, call.force)  # another run may have just finished
        baseline = _collect_to(out, job, call)
    call.listener.show_summary(_summary(baseline, out, job))
    return baseline
