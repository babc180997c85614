"""`merge`: join the shards of an audit."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from ..audits.results import AUDIT_FORMATS, AuditResult, merge_shards
from ..runner.options import option
from ..storage.files import PathLike, expand
from .audit import SavingAudit, save_audit
from .outputs import Outputs


@dataclass(frozen=True, kw_only=True)
class Arguments(SavingAudit):
    shards: Sequence[PathLike] = option(
        (),
        "the JSON of each `audit --shard`, or of an audit and its retests",
        "各个 `audit --shard` 的 JSON，或一次审计及其复测的 JSON",
        "SHARD",
        "positionals",
        is_input=True,
    )


def merge(
    shards: PathLike | Sequence[PathLike], previous: PathLike | None = None, **options: object
) -> AuditResult:
    """Join the saved shards of one audit. A name may hold wildcards."""
    call = Arguments.read(options, shards=shards, previous=previous)
    outputs = Outputs(call, AUDIT_FORMATS, call.json_out)
    merged = merge_shards(
        expand(os.fspath(each) for each in call.shards), call.load_previous(outputs)
    )
    return save_audit(merged, outputs)
