"""`probe`: what can be found with no baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..runner.check import probe_job
from ..runner.options import JudgingOptions, RecordingOptions, option
from ..runner.results import Result
from .arguments import Saving, WithEncoding
from .endpoint import AtEndpoint, resolve_endpoint
from .outputs import Outputs
from .preview import Preview, previewable
from .running import carry_out, prepare


@dataclass(frozen=True, kw_only=True)
class Arguments(AtEndpoint, Saving, WithEncoding, JudgingOptions, RecordingOptions):
    cheaper: Sequence[str] = option(
        (),
        "a cheaper model on the same relay that might stand in; repeatable",
        "同一中转上可能被用来顶替的便宜模型，可重复",
        "MODEL",
        "repeated",
    )


@previewable
def probe(
    url: str | None = None,
    model: str | None = None,
    cheaper: Sequence[str] | None = None,
    **options: object,
) -> Result | Preview:
    """Find what needs no baseline. `cheaper` names the relay's cheaper models."""
    call = resolve_endpoint(Arguments.read(options, url=url, model=model, cheaper=cheaper))
    job = probe_job(call.url, call.model, call.options, call.cheaper)
    outputs = Outputs(call)

    def run() -> Result:
        result = job.run()
        if result.observations and not call.json:
            outputs.keep_json(result.sealed)
        return result

    return prepare(job, call) or carry_out(job, run, outputs, retry=("check", call))
