"""From targets' reports to one audit, and back."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..errors import FileError
from ..render.check.headline import in_one_sentence
from ..runner.score import score
from ..storage.audit import Audit, Earlier, Previous, Row, seal_audit, spill
from ..storage.records import now
from ..storage.registry import BaselinePool
from ..storage.report import Sealed
from ..storage.spill import SpillFile
from ..text import Text
from ..verdict.ranking import Measures
from .groups import grouped

_Key = Callable[[Row | Earlier], tuple[str, ...]]
_SAME_TARGET: tuple[_Key, ...] = (
    lambda each: (each.name, each.url),
    lambda each: (each.url,),
    lambda each: (each.name.casefold(),),
)
"""In turn, always with the model. Between audits, relays are renamed and move house."""


def since(audit: Audit, previous: Previous) -> Audit:
    left = dict(enumerate(previous.gone))
    found: dict[int, Earlier] = {}
    for key in _SAME_TARGET:
        waiting: dict[tuple[str, ...], deque[int]] = {}
        for n, earlier in left.items():
            waiting.setdefault((earlier.model.casefold(), *key(earlier)), deque()).append(n)
        for row in audit.rows:
            if row.index not in found and (same := waiting.get((row.model.casefold(), *key(row)))):
                found[row.index] = left.pop(same.popleft())
    # A part of an audit cannot know which of the others are still listed.
    gone = list(left.values()) if len(audit.rows) == audit.targets else []
    rows = [replace(row, previous=found.get(row.index)) for row in audit.rows]
    return replace(audit, rows=rows, previous=previous._replace(gone=gone))


def lost_verdicts(audit: Audit, previous: Previous) -> bool:
    """Whether a target that could not be tested now had a verdict then."""
    failed = (row for row in since(audit, previous).rows if row.label == "ERROR")
    return any(row.change == "unclear" for row in failed)


def row_of(
    index: int, name: str, columns: Mapping[str, str], sealed: Sealed, spill_file: SpillFile
) -> Row:
    report, evidence = sealed.report, sealed.report.evidence
    return Row(
        index=index,
        name=name,
        url=evidence.url,
        model=evidence.run.model,
        label=report.label,
        exit_code=report.exit_code,
        reason=in_one_sentence(report),
        runner_up=report.verdict.runner_up if report.verdict else None,
        group=None,
        requests_used=evidence.budget.requests_used,
        tokens_used=evidence.budget.prompt_tokens_used + evidence.budget.output_tokens_used,
        chain_head=report.head,
        date=evidence.run.date,
        spilled=spill(spill_file, sealed.document),
        columns=columns,
        measures=Measures.of(report),
    )


def assemble(rows: Sequence[Row], targets_digest: str, targets: int) -> Audit:
    date = max((row.date for row in rows), default=now())
    return Audit(grouped(rows), date, targets_digest, targets)


def finish(audit: Audit, previous: Previous | None) -> Audit:
    return seal_audit(since(audit, previous) if previous else audit)


def rescore(audit: Audit, pool: BaselinePool) -> tuple[Audit, list[Text]]:
    """Judge every row again. The notes say how many rows came out in which way."""
    rows, notes, spill_file = [], Counter[Text](), SpillFile()
    for row in audit.rows:
        sealed = row.open()
        if not sealed.report.error:
            scored = score(sealed, pool, one_of_many=True)
            sealed = scored.sealed
            notes[scored.note] += 1
        again = row_of(row.index, row.name, row.columns, sealed, spill_file)
        rows.append(replace(again, previous=row.previous, other_results=row.other_results))
    counted = [
        Text(f"{n} of the rows: {note.en}", f"其中 {n} 行：{note.zh}") for note, n in notes.items()
    ]
    scored_again = assemble(rows, audit.targets_digest, audit.targets)
    return replace(scored_again, previous=audit.previous), counted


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


def join_shards(shards: Sequence[Audit]) -> Audit:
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
