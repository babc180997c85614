"""Targets with nothing to be judged against, grouped by how they answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..identity.baselines.blocks import AnswerBlocks, Block
from ..identity.baselines.thresholds import ALIKE_REPLIES
from ..identity.baselines.two_sample import judge_pair
from ..identity.standing import Reason
from ..probes import gathered, read
from ..storage.audit import Row
from ..text import Text

_MEMBERS_ASKED = 2
"""A target is compared with so many members of each group, since one comparison may err."""


def _answers(row: Row) -> Sequence[Block]:
    """The target's answers, if it has no baseline and gave enough of them to be grouped by."""
    report = row.open().report
    if not report.verdict or report.verdict.reason is not Reason.NO_BASELINE:
        return ()
    blocks = gathered(read(report.evidence.observations)).of(AnswerBlocks).blocks
    return blocks if sum(len(block.replies) for block in blocks) >= ALIKE_REPLIES else ()


def _sort_into_groups(claimants: Sequence[Row]) -> dict[int, int]:
    """Each row's group, from 0. Only the answers of the members that are asked stay in memory."""
    groups: list[list[Sequence[Block]]] = []
    found = {}
    for row in claimants:
        if blocks := _answers(row):
            alike = (
                n
                for n, members in enumerate(groups)
                if any(judge_pair(member, blocks).outcome == "alike" for member in members)
            )
            number = found[row.index] = next(alike, len(groups))
            if number == len(groups):
                groups.append([])
            if len(groups[number]) < _MEMBERS_ASKED:
                groups[number].append(blocks)
    return found if len(found) > 1 else {}


def _in_group(row: Row, number: int, alike: int, others: int) -> Row:
    reason = Text(
        f"No baseline; it answers like {alike} of the {others} other targets that claim "
        f"this model (group {number}).",
        f"没有基线；在声称同一模型的另外 {others} 个目标中，"
        f"它与 {alike} 个回答相同（第 {number} 组）。",
    )
    return replace(row, group=number, reason=reason if row.label == "INCONCLUSIVE" else row.reason)


def grouped(rows: Sequence[Row]) -> list[Row]:
    """Number the groups of targets that claim one model and answer alike."""
    claims: dict[str, list[Row]] = {}
    for row in rows:
        if row.runner_up is None and row.label in ("INCONCLUSIVE", "SUSPICIOUS"):
            claims.setdefault(row.model.casefold(), []).append(row)
    placed, first = {}, 1
    for claimants in (each for each in claims.values() if len(each) > 1):
        found = _sort_into_groups(claimants)
        sizes = Counter(found.values())
        for row in claimants:
            if (n := found.get(row.index)) is not None:
                placed[row.index] = _in_group(row, first + n, sizes[n] - 1, len(found) - 1)
        first += len(sizes)
    return [placed.get(row.index, row) for row in rows]
