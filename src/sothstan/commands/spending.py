"""Saying what a run may cost before it starts, and running it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..errors import Interrupted, SothstanError
from ..identity.baselines.questions import QUESTIONS
from ..render.view import ReportView
from ..runner.forecast import Forecast, forecast
from ..runner.job import Job
from ..runner.keeping import keep_on_disk
from ..runner.selection import efforts_asked_for
from ..storage.records import text_to_json
from ..storage.report import Sealed
from ..text import Text
from ..types import Baseline
from . import models
from .forecasts import forecast_lines, forecast_to_json
from .listener import Listener
from .outputs import Outputs
from .preview import Preview
from .sending import Sending

Outcome = TypeVar("Outcome", bound=ReportView)


def _foreign_prompts(baselines: Iterable[Baseline]) -> list[str]:
    prompts = (question.prompt for baseline in baselines for question in baseline.questions)
    return [prompt for prompt in dict.fromkeys(prompts) if prompt not in QUESTIONS]


def _set_by(baseline: Baseline) -> list[Text]:
    """All else that a baseline can make us send."""
    shape, tiers = baseline.shape, ", ".join(efforts_asked_for(baseline))
    if not (shape.effort or shape.headroom or tiers):
        return []
    settings = f"effort {shape.effort or '-'}, cap +{shape.headroom}, other efforts {tiers or '-'}"
    return [
        Text(
            f"Set by the baseline of {baseline.model}: {settings}",
            f"{baseline.model} 的基线设定了：{settings}",
        )
    ]


def announce(
    call: Sending,
    expected: Forecast,
    claimed: Iterable[Baseline],
    notices: Iterable[Text] = (),
    one_price: bool = True,
) -> Preview | None:
    """Tell the cost, or on a dry run give all that is known of what would be sent."""
    claimed, notices = list(claimed), list(notices)
    foreign = _foreign_prompts(claimed)
    lines = forecast_lines(expected, one_price)
    if not call.dry_run:
        if foreign:
            lines.append(
                Text(
                    "Some prompts are not built in; --dry-run shows them.",
                    "部分提问不是内置的，可用 --dry-run 查看。",
                )
            )
        for line in lines:
            call.listener.tell(line)
        call.listener.before_spending()
        return None
    document = {
        "kind": "dry_run",
        "exit_code": 0,
        **forecast_to_json(expected),
        "skipped": [text_to_json(text) for text in notices],
        "foreign_prompts": foreign,
    }
    listed = ", ".join(f"{name} {count}" for name, count in expected.plan.items() if count)
    lines += [Text(f"Planned requests: {listed}.", f"计划的请求：{listed}。"), *notices]
    lines += [line for baseline in claimed for line in _set_by(baseline)]
    lines += [Text(f"Not built in: {prompt}", f"非内置提问：{prompt}") for prompt in foreign]
    lines.append(Text("Dry run: nothing was sent.", "试运行：没有发送任何请求。"))
    return Preview(document, lines)


def prepare(job: Job, call: Sending) -> Preview | None:
    """A dry run ends here, with its preview."""
    listener, preview = call.listener, None
    if call.dry_run or listener.hears:
        preview = announce(call, forecast(job), job.claimed, (skip.text for skip in job.skipped))
    job.session.on_progress = listener.progress(job.plan.total()) or call.progress
    job.on_notice = listener.tell
    endpoints = [client.endpoint for client in (job.client, *job.session.peers)]
    if job.options.api_key and any(each.scheme == "http" and not each.local for each in endpoints):
        listener.tell(
            Text("Warning: http:// sends the key unencrypted.", "注意：http:// 会明文传输密钥。")
        )
    return preview


def explain(error: SothstanError, job: Job, listener: Listener) -> None:
    """The hint takes one more request, so it is looked up only for someone who will hear it."""
    if listener.hears:
        asked = [client.model for client in (job.client, *job.session.peers)]
        models.explain(error, job.url, job.options, asked)


def carry_out(
    job: Job,
    run: Callable[[], Outcome],
    outputs: Outputs,
    record: Callable[[Sealed], None] = lambda sealed: None,
) -> Outcome:
    """A failure is saved and recorded too before it is raised. Evidence outlasts a kill."""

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
        failure = job.failure(error)
        outputs.listener.failed(error)
        if job.session.observations:
            outputs.keep_json(failure)
        write(ReportView(failure, [*job.claimed, *job.rivals]))
        raise
    write(result)
    return result
