"""Running one job for a command: its endpoint, its cost, and its result saved however it ends."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..errors import ApiError, Interrupted, SothstanError, UsageError
from ..render.check import ReportView
from ..runner.forecast import forecast
from ..runner.job import Job
from ..runner.keeping import keep_on_disk
from ..storage import files
from ..storage.evidence_log import EvidenceLog
from ..storage.report import Sealed
from ..text import Text
from . import Listener, models, via
from .announcing import announce, set_by_references
from .arguments import AtEndpoint, Reporting, Sending
from .inputs import with_inputs
from .outputs import Outputs
from .plain import Preview
from .sources import SPELLINGS

Call = TypeVar("Call", bound=AtEndpoint)
Outcome = TypeVar("Outcome", bound=ReportView)


def resolve_endpoint(call: Call) -> Call:
    """The arguments with their files read, and `url` and `model` set, from `--from` if need be."""
    call = with_inputs(call)
    call = replace(call, api=via.protocol(call.options))
    if source := call.from_ or (None if call.url else call.options.via):
        from .from_tool import filled_in  # most runs read no other tool's settings

        return filled_in(replace(call, from_=source), source)
    if not call.url:
        raise UsageError(
            "Give the endpoint's URL and --model, or take them from a tool's settings with "
            f"--from ({SPELLINGS}). `sothstan` alone asks for each in turn.",
            f"请写明接口地址和 --model，或用 --from（{SPELLINGS}）从已有的配置中读取。"
            "也可以只输入 `sothstan`，按提示一步步来。",
        )
    if not call.model:
        raise UsageError(
            "Name the model that you pay for with --model.", "请用 --model 指明你买的是哪个模型。"
        )
    return call


def prepare(job: Job, call: Sending) -> Preview | None:
    """Tell the cost and connect the job to the listener. A dry run ends with the preview."""
    listener, preview = call.listener, None
    if call.dry_run or listener.is_listening:
        preview = announce(
            call,
            forecast(job),
            job.claimed,
            (skip.text for skip in job.skipped),
            settings=[*set_by_references(job.model, job.options), *via.notice(job)],
        )
    job.session.on_progress = listener.progress(job.plan.total()) or call.progress
    job.on_notice = listener.tell
    endpoints = [client.endpoint for client in (job.client, *job.session.peers)]
    if job.options.api_key and any(each.scheme == "http" and not each.local for each in endpoints):
        listener.tell(
            Text("Warning: http:// sends the key unencrypted.", "注意：http:// 会明文传输密钥。")
        )
    return preview


def explain(error: SothstanError, job: Job, listener: Listener) -> None:
    """Blame no key if none was sent, and add the relay's nearest names to a refusal of the model.
    Those take one more request, so they are looked up only if somebody is listening."""
    if (
        isinstance(error, ApiError)
        and error.status == 401
        and not (job.options.api_key or job.options.headers or job.session.peers)
    ):
        error.text = Text(
            "The endpoint wants a key, and none was sent. "
            "Name its variable with --api-key-env. (HTTP 401)",
            "接口需要密钥，而这次没有发送任何密钥。"
            "请用 --api-key-env 指定存放它的环境变量。（HTTP 401）",
        )
    if listener.is_listening:
        asked = [client.model for client in (job.client, *job.session.peers)]
        models.explain(error, job.url, job.options, asked)


def _new_partial_file(beside: Path) -> Path:
    for n in itertools.count(1):
        path = beside.with_name(f"{beside.name}{f'.{n}' if n > 1 else ''}.partial")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


def _open_log(outputs: Outputs, model: str) -> EvidenceLog:
    """Where a run's evidence waits until its report is safe: beside the first output."""
    unnamed = Path(f"sothstan-{files.safe_name(model)}")
    try:
        return EvidenceLog(_new_partial_file([*outputs.json_paths(), *outputs.paths, unnamed][0]))
    except OSError:  # with no output named, the working folder need not be writable
        with files.reporting(unnamed, writing=True):
            return EvidenceLog(_new_partial_file(tempfile.gettempdir() / unnamed))


def carry_out(
    job: Job,
    run: Callable[[], Outcome],
    call: Reporting,
    record: Callable[[Sealed], None] = lambda sealed: None,
) -> Outcome | Preview:
    """Evidence is logged as it arrives, and the log is deleted only once the report is saved.
    A failure is saved and given to `record` before it is raised."""
    outputs, listener, log = Outputs(call), call.listener, None
    if preview := prepare(job, call):
        return preview
    if outputs.paths or outputs.keeps_unasked:
        keep_on_disk(job, log := _open_log(outputs, job.model))
    discard_log = log.discard if log else lambda: None

    def write(view: ReportView) -> None:
        try:
            outputs.write_report(view)
            discard_log()
        finally:
            record(view.sealed)

    try:
        result = run()
    except KeyboardInterrupt:
        if not job.session.observations:
            discard_log()
        elif outputs.keeps_unasked:  # a program's evidence stays in the log, if it has one
            path = outputs.write_json_only(ReportView(job.failure(Interrupted())))
            discard_log()
            score = f"sothstan score --report {path}"
            listener.tell(
                Text(f"To judge what was seen: {score}", f"要根据已有的证据判定，请运行：{score}")
            )
        raise
    except SothstanError as error:
        explain(error, job, listener)
        next_command = via.suggest_after(error, job, call)
        failure = job.failure(error)
        listener.failed(error)
        outputs.keep_json(failure)
        write(ReportView(failure, [*job.claimed, *job.rivals]))
        if next_command:
            listener.offer_to_copy(next_command)
        raise
    if job.kind == "probe" and not call.json:  # its evidence is for a later `score`
        outputs.keep_json(result.sealed)
    write(result)
    return result
