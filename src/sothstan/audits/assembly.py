"""From targets' reports to one audit, set beside the one before it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..render.check.headline import in_one_sentence
from ..storage.audit import Audit, Earlier, Previous, Row, seal_audit, spill
from ..storage.records import now
from ..storage.report import Sealed
from ..storage.spill import SpillFile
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
