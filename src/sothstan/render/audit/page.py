"""What every form of an audit says, and its page for a terminal or Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ...storage.audit import WORST_FIRST, Audit, Row
from ...text import Text, join
from ..page import CANNOT_SHOW, Facts, Page, Section, Table, Words
from ..words import CHAIN, COST, MODEL, NOTE, NOTHING, RELAY, VERDICT, VERDICTS, plural, span, when
from .grid import Grid, arrange, badness
from .ranking import ranking_sections

CHANGES = {
    "worse": Text("Worse", "变差"),
    "better": Text("Better", "好转"),
    "unclear": Text("Unclear now", "本次无结论"),
    "new": Text("New", "新增"),
}
GONE = Text("Gone", "已移除")
NO_CHANGE = Text("Every verdict is as it was.", "所有结论都和上一次相同。")
_FLAGGED = ("MISMATCH", "SUSPICIOUS")


def title(grid: Grid) -> Text:
    """It counts relays, or the models of the only one."""
    groups = [relay.rows for relay in grid.relays]
    noun, measure, things = "relay", "家", "中转"
    who = NOTHING
    if len(groups) == 1:
        who = Text(f"{grid.relays[0].name}: ", f"{grid.relays[0].name}：")
        groups, noun, measure, things = [[row] for row in groups[0]], "model", "个", "模型"
    total = len(groups)
    flagged = sum(any(row.label in _FLAGGED for row in rows) for rows in groups)
    if flagged:
        return Text(
            f"{who.en}{flagged:,} of {plural(total, noun)} flagged",
            f"{who.zh}{total} {measure}{things}里有 {flagged} {measure}发现问题",
        )
    passed = sum(all(row.label == "AUTHENTIC" for row in rows) for rows in groups)
    return Text(
        f"{who.en}{passed:,} of {plural(total, noun)} passed, and none was flagged",
        f"{who.zh}{total} {measure}{things}里有 {passed} {measure}通过，没有发现问题",
    )


def subject(audit: Audit, grid: Grid) -> Text:
    first, last = min((row.date for row in audit.rows), default=audit.date), audit.date
    days = span(when(last if first[:10] == last[:10] else first), when(last))
    checks, models = len(audit.rows), len(grid.models)
    part = NOTHING
    if checks < audit.targets:
        part = Text(f" out of {audit.targets:,}", f"（共 {audit.targets} 项）")
    return Text(
        f"Audit of {plural(checks, 'target')}{part.en}, {plural(models, 'model')} ({days.en} UTC)",
        f"审计了 {checks} 项{part.zh}，涉及 {models} 个模型（{days.zh} UTC）",
    )


def counts(rows: Iterable[Row]) -> dict[str, int]:
    found = Counter(row.label for row in rows)
    return {label: found[label] for label in WORST_FIRST if found[label]}


def counted(label: str, count: int) -> Text:
    return Text(f"{VERDICTS[label].en}: {count}", f"{VERDICTS[label].zh} {count} 项")


def false_flags(audit: Audit) -> Text:
    expected = audit.expected_false_flags
    return Text(
        f"If every target were honest, chance alone would flag at most {expected:g} of them on "
        "average. Retest a flagged one before acting on it.",
        f"即使所有目标都是诚实的，平均也可能有至多 {expected:g} 项被偶然误报。"
        "对发现问题的目标，请先复测再下结论。",
    )


def since(audit: Audit) -> Text:
    day = audit.previous.date[:10] if audit.previous else ""
    return Text(f"Since the audit of {day}", f"与 {day} 的审计相比")


def changed(grid: Grid) -> dict[str, list[Row]]:
    by_kind = {kind: [row for row in grid.rows if row.change == kind] for kind in CHANGES}
    return {kind: sorted(rows, key=badness) for kind, rows in by_kind.items() if rows}


def gone(audit: Audit) -> list[str]:
    models: dict[str, list[str]] = {}
    for each in audit.previous.gone if audit.previous else ():
        models.setdefault(each.name, []).append(each.model)
    return [f"{name}: {', '.join(own)}" for name, own in models.items()]


def moved(audit: Audit, grid: Grid) -> Text | None:
    """The comparison in one line."""
    if audit.previous is None:
        return None
    found = {CHANGES[kind]: len(rows) for kind, rows in changed(grid).items()}
    found[GONE] = len(audit.previous.gone)
    parts = [Text(f"{n} {kind.en.lower()}", f"{kind.zh} {n} 项") for kind, n in found.items() if n]
    listed = join(parts, ", ", "，") if parts else Text("no change", "没有变化")
    return join([since(audit), listed], ": ", "：")


def called(target: Row) -> str:
    """As `--only` takes it."""
    return f"{target.name}/{target.model}"


def step(row: Row) -> Text:
    labels = [row.previous.label, row.label] if row.previous else [row.label]
    return join((VERDICTS[label] for label in labels), " → ", " → ")


def _changes(audit: Audit, grid: Grid) -> list[Section]:
    if audit.previous is None:
        return []
    lines: list[tuple[Words, Words]] = [
        (CHANGES[kind], Text(*(f"{called(row)}: {said}" for said in step(row))))
        for kind, rows in changed(grid).items()
        for row in rows
    ]
    lines += [(GONE, each) for each in gone(audit)]
    return [Facts(lines or [(NOTE, NO_CHANGE)], since(audit))]


def groups(rows: Sequence[Row]) -> list[Table]:
    members: dict[tuple[int, str], list[str]] = {}
    for row in rows:
        if row.group is not None:
            members.setdefault((row.group, row.model), []).append(row.name)
    listed = [[str(n), model, ", ".join(names)] for (n, model), names in sorted(members.items())]
    heading = Text(
        "Groups that answer alike (no baseline: the lone one may be the honest one)",
        "回答相同的分组（没有基线：落单的那个也可能才是真的）",
    )
    header = [Text("Group", "组"), MODEL, Text("Targets", "目标")]
    return [Table(header, listed, heading)] if listed else []


def record(audit: Audit, notes: Sequence[Text]) -> list[tuple[Words, Words]]:
    rows = [each for row in audit.rows for each in (row, *row.other_results)]
    requests = sum(row.requests_used for row in rows)
    tokens = sum(row.tokens_used for row in rows)
    spent = Text(
        f"{requests:,} requests, about {tokens:,} tokens.",
        f"{requests:,} 次请求，约 {tokens:,} 个 token。",
    )
    earlier = [(Text("Previous head", "上次的链头"), audit.previous.head)] if audit.previous else []
    return [(COST, spent), *((NOTE, note) for note in notes), (CHAIN, audit.head), *earlier]


def retested(row: Row) -> Text | None:
    """The target's other results, after a dispute."""
    results = (
        Text(*(f"{label} ({when(each.date)})" for label in VERDICTS[each.label]))
        for each in row.other_results
    )
    en, zh = join(results, ", ", "，")
    return Text(f"Tested more than once; also {en}.", f"经过复测，另有结果：{zh}。") if en else None


def _finding(row: Row) -> Text:
    """Only the last column of a table can wrap, so all that is long goes there."""
    cells = [f"{when(row.date)} UTC", *(f"{n}: {cell}" for n, cell in row.columns.items() if cell)]
    listed = "; ".join(cells)
    en, zh = join(filter(None, [row.reason, retested(row)]))
    return Text(f"{en} ({listed})", f"{zh}（{listed}）")


def _grid(grid: Grid) -> list[Table]:
    def cell(rows: Sequence[Row]) -> Words:
        return join((VERDICTS[row.label] for row in rows), ", ", "，") if rows else "-"

    rows: list[list[Words]] = [
        [relay.name, *(cell(relay.of(model)) for model in grid.models)]
        for relay in (grid.relays if grid.is_table else ())
    ]
    return [Table([RELAY, *grid.models], rows)] if rows and len(grid.models) > 1 else []


def audit_page(audit: Audit, notes: Sequence[Text] = (), wide: bool = False) -> Page:
    """A `wide` page has room for the grid."""
    grid, found = arrange(audit.rows), counts(audit.rows)
    header = [RELAY, MODEL, VERDICT, Text("Finding", "发现")]
    rows: list[list[Words]] = [
        [row.name, row.model, VERDICTS[row.label], _finding(row)]
        for row in sorted(grid.rows, key=badness)
    ]
    start = len({row.name for row in audit.rows}) == 1  # the title names the only one
    table = Table(header[start:], [row[start:] for row in rows], Text("Findings", "各项发现"))
    heads = Facts(
        [(called(row), f"{row.url} {row.chain_head}") for row in audit.rows],
        Text("Each target's address and chain head", "各目标的地址和哈希链头"),
    )
    return Page(
        next(iter(found), "INCONCLUSIVE"),
        title(grid),
        subject(audit, grid),
        [
            *ranking_sections(audit.rows),
            *(_grid(grid) if wide else ()),
            table,
            *_changes(audit, grid),
            *groups(audit.rows),
        ],
        [heads, CANNOT_SHOW],
        [Facts([(Text("False flags", "误报"), false_flags(audit)), *record(audit, notes)])],
        caveats=[join((counted(*each) for each in found.items()), ", ", "，")],
    )
