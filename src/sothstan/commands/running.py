"""Running one job for a command: its cost first, and its result saved however it ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..errors import ApiError, Interrupted, SothstanError
from ..render.check import ReportView
from ..runner.forecast import forecast
from ..runner.job import Job
from ..runner.keeping import keep_on_disk
from ..storage.report import Sealed
from ..text import Text
from . import Listener, models, via
from .arguments import Sending
from .outputs import Outputs
from .preview import Preview, announce, set_by_references

Outcome = TypeVar("Outcome", bound=ReportView)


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


def carry_out(
    job: Job,
    run: Callable[[], Outcome],
    outputs: Outputs,
    record: Callable[[Sealed], None] = lambda sealed: None,
    retry: tuple[str, Sending] | None = None,
) -> Outcome:
    """Evidence is logged as it arrives. A failure is saved and recorded before it is raised.
    `retry` is the command, with its arguments, to suggest where only a client is served."""

    def write(view: ReportView) -> None:
        try:
            outputs.write_report(view)
        finally:
            record(view.sealed)

    if outputs.paths or outputs.keeps_unasked:
        keep_on_disk(job, outputs.open_log(job.model))
    try:
        result = run()
    except KeyboardInterrupt:
        outputs.write_interrupted(job.failure(Interrupted()))
        raise
    except SothstanError as error:
        explain(error, job, outputs.listener)
        next_command = None
        if retry and isinstance(error, ApiError) and error.kind == "client":
            error.text, next_command = via.after_refusal(error, job, *retry)
        failure = job.failure(error)
        outputs.listener.failed(error)
        if job.session.observations:
            outputs.keep_json(failure)
        write(ReportView(failure, [*job.claimed, *job.rivals]))
        if next_command:
            outputs.listener.offer_to_copy(next_command)
        raise
    write(result)
    return result
