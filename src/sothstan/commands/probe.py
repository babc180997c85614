from __future__ import annotations

from dataclasses import dataclass

from ..runner.check import probe_job
from ..runner.results import Result
from .calls import Names, Saving, several, spending
from .endpoint import settled
from .outputs import Outputs
from .preview import Preview
from .sending import AtEndpoint
from .spending import carry_out, prepare


@dataclass(frozen=True)
class ProbeCall(AtEndpoint, Saving):
    cheaper: Names = ()


@spending(ProbeCall)
def probe(call: ProbeCall) -> Result | Preview:
    """Find what needs no baseline. `cheaper` names the relay's cheaper models."""
    call = settled(call)
    job = probe_job(call.url, call.model, call.options(), several(call.cheaper))
    outputs = Outputs(call)

    def run() -> Result:
        result = job.run()
        if result.observations and not call.json:
            outputs.keep_json(result.sealed)
        return result

    return prepare(job, call) or carry_out(job, run, outputs)
