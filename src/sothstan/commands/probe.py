"""`probe`: what can be found with no baseline."""

from __future__ import annotations

from collections.abc import Sequence

from ..runner.check import probe_job
from ..runner.results import Result
from .arguments import ProbeArguments
from .plain import Preview, previewable
from .running import carry_out, resolve_endpoint


@previewable
def probe(
    url: str | None = None,
    model: str | None = None,
    cheaper: Sequence[str] | None = None,
    **options: object,
) -> Result | Preview:
    """Find what needs no baseline. `cheaper` names the relay's cheaper models."""
    call = resolve_endpoint(ProbeArguments.read(options, url=url, model=model, cheaper=cheaper))
    job = probe_job(call.url, call.model, call.options, call.cheaper)
    return carry_out(job, job.run, call)
