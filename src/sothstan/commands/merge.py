"""`merge`: join the shards of an audit, and fold retests into it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ..audits.assembly import assemble, finish
from ..audits.results import AuditResult
from ..errors import FileError, UsageError
from ..storage.audit import Audit, Row, load_audit
from ..storage.files import PathLike, expand
from ..storage.spill import SpillFile
from .arguments import MergeArguments
from .audit_outputs import AuditOutputs


def _with_retests(results: Sequence[Row]) -> Row:
    """The latest result that has a verdict stands, and the others are kept beside it."""
    every = (each for row in results for each in (*row.other_results, row))
    bare = sorted(
        (replace(r, previous=None, other_results=()) for r in every), key=lambda r: r.date
    )
    if len({row.chain_head for row in bare}) < len(bare):
        raise FileError(
            f"The result of {bare[0].name} is given twice.",
            f"{bare[0].name} 的同一份结果给了两次。",
        )
    standing = max(reversed(bare), key=lambda row: row.label != "ERROR")
    return replace(standing, other_results=[row for row in bare if row is not standing])


def _joined(shards: Sequence[Audit]) -> Audit:
    """Each target must be there. A further result of one is a retest."""
    first = shards[0]
    if any(shard.targets_digest != first.targets_digest for shard in shards):
        raise FileError(
            "These shards come from different targets files.", "这些分片来自不同的目标文件。"
        )
    by_target: dict[int, list[Row]] = {}
    for row in (row for shard in shards for row in shard.rows):
        by_target.setdefault(row.index, []).append(row)
    rows = [_with_retests(by_target[index]) for index in sorted(by_target)]
    if len(rows) != first.targets or any(row.index != n for n, row in enumerate(rows)):
        raise FileError(
            f"The shards hold {len(rows)} of {first.targets} targets: one is missing.",
            f"这些分片只含 {first.targets} 个目标中的 {len(rows)} 个：有分片缺失。",
        )
    return assemble(rows, first.targets_digest, len(rows))


def merge(
    shards: PathLike | Sequence[PathLike], previous: PathLike | None = None, **options: object
) -> AuditResult:
    """Join the saved shards of one audit. A name may hold wildcards."""
    call = MergeArguments.read(options, shards=shards, previous=previous)
    outputs, spill_file = AuditOutputs(call), SpillFile()
    if not (paths := expand(os.fspath(each) for each in call.shards)):
        raise UsageError("Name the shards to merge.", "请指定要合并的分片。")
    joined = _joined([load_audit(path, spill_file) for path in paths])
    return outputs.write_audit(AuditResult(finish(joined, outputs.previous)))
