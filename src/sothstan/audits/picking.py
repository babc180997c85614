"""Finding the targets, or the rows of a saved audit, that a user names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..errors import UsageError
from ..storage.audit import Row
from ..text import first_few, printable
from .targets import Target


def no_such_target(flag: str, among: Iterable[Target | Row]) -> UsageError:
    names = first_few(each.name for each in among)
    return UsageError(
        f"{flag} names no target. There are: {names}.", f"{flag} 没有对应的目标。现有：{names}。"
    )


def _matching(among: Mapping[int, Target] | Mapping[int, Row], wanted: str) -> list[int]:
    spellings = {
        index: (each.name, f"{each.name}/{each.model}", each.model, f"#{index + 1}")
        for index, each in among.items()
    }
    wanted = printable(wanted).strip()
    for fold in (str, str.casefold):
        for ways in zip(*spellings.values(), strict=True):
            if found := [
                i for i, way in zip(among, ways, strict=True) if fold(way) == fold(wanted)
            ]:
                return found
    raise no_such_target("--only", among.values())


def pick_targets(targets: Sequence[Target], wanted: Iterable[str]) -> set[int]:
    among = dict(enumerate(targets))
    return {index for name in wanted for index in _matching(among, name)}


def pick_row(rows: Sequence[Row], wanted: str) -> Row:
    among = {row.index: row for row in rows}
    first, *others = (among[index] for index in _matching(among, wanted))
    if others:
        names = first_few(f"{row.name}/{row.model} (#{row.index + 1})" for row in (first, *others))
        raise UsageError(
            f"--only matches {len(others) + 1} targets. Give one as NAME/MODEL or by its number: "
            f"{names}.",
            f"--only 对应 {len(others) + 1} 个目标。请用“名称/模型”或编号指定其中一个：{names}。",
        )
    return first
