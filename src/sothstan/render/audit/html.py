"""The page to publish: a plot, the grid, and behind each cell that target's own result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from ...storage.audit import Audit, Row
from ...text import Lang, Text
from .. import html
from ..check import list_evidence
from ..check.account import account_of
from ..check.headline import agent_caveat, headline
from ..check.summary import summary
from ..page import CANNOT_SHOW, Facts, Section, Steps, Summary, Words, say
from ..words import RELAY, TONES, VERDICTS
from . import page, target
from .grid import Grid, Relay, arrange, has_failed_line
from .ranking import ranking_sections

_STYLE = """
*{-webkit-print-color-adjust:exact;print-color-adjust:exact}
header{background:#232b38}a{color:#1558c0}
.good{--t:#e6f4ea}.warn{--t:#fff1d6}.bad{--t:#fde3e0}.none{--t:#eceef1}
.error{--c:#8b94a1;--t:#fff}.key{font-size:.9rem}
.plot{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:.3rem .8rem;align-items:center;
font-size:.9rem;margin:.6rem 0}
.bar{display:flex;gap:2px}
.bar b{background:var(--c);color:#fff;text-align:center;font-size:.8rem;line-height:1.7;
white-space:nowrap}
.bar .warn,i.warn{background:#e8a317;color:var(--ink)}
svg circle.warn{fill:#e8a317}
.bar .error,i.error{background:#d5d9df;color:var(--ink)}
.grid{table-layout:fixed}.grid th,.grid td{padding:2px;border:0;height:1px}
.grid thead th{position:sticky;top:0;background:#fff;padding:.4rem .5rem;vertical-align:bottom}
.grid thead th:first-child{width:11.5rem;padding-left:2px}
.grid tbody th{padding:.3rem .5rem .3rem 2px}
.grid small{display:block;font-weight:400;font-size:.76rem;line-height:1.3;color:var(--none)}
.cell{display:block;padding:.3rem .45rem;border-radius:.3rem;background:var(--t);color:var(--ink);
border-left:4px solid var(--c);text-decoration:none;font-size:.82rem;line-height:1.35}
.cell:only-child{height:100%}.cell+.cell{margin-top:2px}.cell:hover{outline:2px solid var(--c)}
.cell b{display:block;word-break:keep-all}.cell em{display:none;font-style:normal;font-weight:600}
.cell.error{box-shadow:inset 0 0 0 1px var(--line)}.cell.error b{color:var(--none)}
.cell small.moved{font-weight:600;color:var(--ink)}
.moves dd p{margin:0 0 .15rem}.moves a{margin-right:.5em}
.moves small{display:inline-block;color:var(--none)}
.cell{scroll-margin:30vh}.result{scroll-margin:1rem}
.result{border-left:6px solid var(--c)}.result:target{outline:3px solid #1558c0}
.result h2{margin:0}.result h2 a{float:right;font-size:.85rem;font-weight:400;margin-left:1em}
.result h3{margin:.2rem 0;font-size:1rem}.result h3 b{color:var(--c);margin-right:.5em}
.result.error h3 b{color:var(--none)}
.result .line{font-size:.92rem;margin-top:.5rem}
.result dl{font-size:.85rem;color:var(--none);gap:.1rem 1.2rem;margin-top:.6rem;padding-top:.6rem;
border-top:1px solid var(--line)}
@media print{body{background:#fff;font-size:13px}html{font-size:13px}main{max-width:none;padding:0}
tr,.result{break-inside:avoid}.grid thead th{position:static}.result h2 a{display:none}
.result{padding:.5rem .8rem}.result .line,.result dl{margin-top:.15rem;padding-top:.15rem}
.result .line{font-size:.8rem}.result dl{font-size:.7rem;gap:0 1.2rem}}
@media(max-width:40rem){.result dl{display:grid;grid-template-columns:auto 1fr}.result dd{margin:0}}
"""
_CARDS = """
.grid,.grid tbody{display:block}.grid thead,.grid td:empty{display:none}
.grid tr{display:grid;grid-template-columns:repeat(auto-fill,minmax(9rem,1fr));margin-bottom:.5rem}
.grid th,.grid td{display:block;height:auto}.grid tbody th{grid-column:1/-1}.cell em{display:block}
"""
"""A relay's models side by side under its name, wherever their columns do not fit."""
_COLUMN_REM, _REST_REM = 8.8, 16
"""The width that the longest label needs, and that of the names and margins."""
_PRINTED_COLUMNS = 6
_MOST_BARS = 12
_IN_A_CELL = 40
"""Characters of another column. The target's own result has them all."""
_MOVES = {
    "worse": Text("▼ worse", "▼ 变差"),
    "better": Text("▲ better", "▲ 好转"),
    "new": Text("new", "新增"),
}
_HOW_TO_VERIFY = Text(
    "With the audit's JSON, “sothstan score --report audit.json --only NAME/MODEL” takes out one "
    "target's report and checks it against this head.",
    "拿到审计的 JSON 后，运行“sothstan score --report audit.json --only 名称/模型”，"
    "即可取出某个目标的报告，并对照这个链头核验。",
)


def _style(grid: Grid) -> str:
    columns = len(grid.models)
    if not grid.is_table:
        return _STYLE + _CARDS
    needed = f"{_REST_REM + _COLUMN_REM * columns:.0f}rem"
    narrow = f"screen and (max-width:{needed}){',print' * (columns > _PRINTED_COLUMNS)}"
    return f"main{{max-width:max(58rem,{needed})}}{_STYLE}@media {narrow}{{{_CARDS}}}"


def _tone(label: str) -> str:
    return "error" if label == "ERROR" else TONES[label]


def _tone_of(row: Row) -> str:
    return "warn" if has_failed_line(row) else _tone(row.label)


class _Result(NamedTuple):
    gist: Text
    section: str
    limits: Sequence[Text]
    """What holds for many targets, and so is said once."""


@dataclass(frozen=True)
class _Writer:
    audit: Audit
    grid: Grid
    lang: Lang

    def text(self, words: Words) -> str:
        return escape(say(words, self.lang))

    def tag(self, name: str, words: Words) -> str:
        return html.element(name, words, self.lang)

    def _bar(self, name: Words, rows: Sequence[Row]) -> str:
        parts = "".join(
            f'<b class="{_tone(label)}" style="flex:{count} 0 {len(str(count))}em" '
            f'title="{self.text(VERDICTS[label])}">{count}</b>'
            for label, count in page.counts(rows).items()
        )
        return f'{self.tag("span", name)}<div class="bar">{parts}</div>'

    def plot(self) -> str:
        rows, models = self.audit.rows, self.grid.models
        shown = [each for each in models.items() if 1 < len(each[1]) < len(rows)][:_MOST_BARS]
        bars = self._bar(Text("All", "全部"), rows) + "".join(self._bar(*each) for each in shown)
        tally = [(label, page.counted(label, n)) for label, n in page.counts(rows).items()]
        keys = "".join(
            f'<span class="key"><i class="{_tone(label)}"></i>{self.text(said)}</span> '
            for label, said in tally
        )
        moved = page.moved(self.audit, self.grid)
        since = f'<p><a href="#since">{self.text(moved)}</a></p>' if moved else ""
        return (
            f'<section>{self.tag("h2", Text("Verdicts", "结论汇总"))}<figure style="margin:0">'
            f'<div class="plot">{bars}</div><p>{keys}</p></figure>{since}'
            f"{self.tag('p', page.false_flags(self.audit))}</section>\n"
        )

    def changes(self) -> str:
        if self.audit.previous is None:
            return ""
        lines = {
            page.CHANGES[kind]: [
                f'<a href="#t{row.index + 1}">{self.text(page.called(row))}</a> '
                + self.tag("small", page.step(row))
                for row in rows
            ]
            for kind, rows in page.changed(self.grid).items()
        }
        if self.audit.previous.gone:
            lines[page.GONE] = [self.text(each) for each in page.gone(self.audit)]
        listed = "".join(
            f"{self.tag('dt', name)}<dd><p>{'</p><p>'.join(items)}</p></dd>"
            for name, items in lines.items()
        )
        body = f'<dl class="moves">{listed}</dl>' if lines else self.tag("p", page.NO_CHANGE)
        return f'<section id="since">{self.tag("h2", page.since(self.audit))}{body}</section>\n'

    def _columns(self, columns: Mapping[str, str]) -> str:
        return "".join(
            self.tag("small", f"{name}: {cell}")
            for name, cell in columns.items()
            if 0 < len(cell) <= _IN_A_CELL
        )

    def _cell(self, row: Row, shared: Mapping[str, str], gist: Text) -> str:
        moved = _MOVES.get(row.change) if self.audit.previous else None
        own = {name: cell for name, cell in row.columns.items() if name not in shared}
        return (
            f'<a class="cell {_tone_of(row)}" id="c{row.index + 1}" href="#t{row.index + 1}">'
            f"{self.tag('em', row.model)}{self.tag('b', VERDICTS[row.label])}{self.text(gist)}"
            + (f'<small class="moved">{self.text(moved)}</small>' if moved else "")
            + f"{self._columns(own)}</a>"
        )

    def _relay(self, relay: Relay, gists: Mapping[int, Text], table: bool) -> str:
        shared = relay.columns
        cells = map(relay.of, self.grid.models) if table else ([row] for row in relay.rows)
        listed = "".join(
            f"<td>{''.join(self._cell(row, shared, gists[row.index]) for row in rows)}</td>"
            for rows in cells
        )
        name = self.text(relay.name) + self._columns(shared)
        return f'<tr><th scope="row">{name}</th>{listed}</tr>\n'

    def table(self, gists: Mapping[int, Text]) -> str:
        table = self.grid.is_table
        names: list[Words] = [RELAY, *self.grid.models] if table else []
        head = "".join(f'<th scope="col">{self.text(name)}</th>' for name in names)
        body = "".join(self._relay(relay, gists, table) for relay in self.grid.relays)
        heading = Text("Relays and models, worst first", "各中转的各个模型，问题多的在前")
        how = Text(
            "Each cell leads to its own result. “Could miss” is the largest share of requests "
            "that could go to another known model unseen.",
            "点击任意一格可查看详情。“至多漏掉”指最多有多大比例的请求被换成其他已知模型而不被发现。",
        )
        return (
            f"<section>{self.tag('h2', heading)}{self.tag('p', how)}"
            f'<table class="grid"><thead><tr>{head}</tr></thead>'
            f"<tbody>\n{body}</tbody></table></section>\n"
        )

    def result(self, row: Row) -> _Result:
        """Its cell's few words too, so that each report is read from disk once."""
        report = row.open().report
        back = f'<a href="#c{row.index + 1}">{self.text(Text("↑ Grid", "↑ 返回总表"))}</a>'
        missed = report.verdict and account_of(report, report.verdict).could_miss
        found = "" if report.error else self.text(headline(report))
        section = (
            f'<section class="result {_tone_of(row)}" id="t{row.index + 1}">'
            f"<h2>{back}{self.text(row.name)} · {self.text(row.model)}</h2>"
            f"<h3>{self.tag('b', VERDICTS[row.label])} {found}</h3>"
            + self.tag("p", report.error.text if report.error else missed or "")
            + html.write_body(Summary(summary(report)[-1 if report.error else 0 :]), self.lang)
            + f"{html.write_body(target.particulars(row, report), self.lang)}</section>\n"
        )
        not_tried = list_evidence.not_tried(report) if missed else None
        shared = filter(None, [list_evidence.basis(report), not_tried, agent_caveat(report)])
        return _Result(target.gist(row, report), section, list(shared))


def audit_html(audit: Audit, notes: Sequence[Text], lang: Lang) -> str:
    grid = arrange(audit.rows)
    write = _Writer(audit, grid, lang)
    results = {row.index: write.result(row) for row in grid.rows}
    record = Facts([*page.record(audit, notes), (Text("To verify", "如何核验"), _HOW_TO_VERIFY)])
    limits = dict.fromkeys(text for each in results.values() for text in each.limits)
    rests_on = (
        [Steps(list(limits), Text("What the verdicts rest on", "结论的依据"))] if limits else []
    )
    others: list[Section] = [*page.groups(audit.rows), *rests_on, CANNOT_SHOW, record]
    title = page.title(grid)
    parts = [
        f"<header>{write.tag('h1', title)}{write.tag('p', page.subject(audit, grid))}</header>\n",
        *(html.write_section(each, lang) for each in ranking_sections(audit.rows)),
        write.plot(),
        write.table({index: each.gist for index, each in results.items()}),
        write.changes(),
        *(html.write_section(each, lang) for each in others),
        *(each.section for each in results.values()),
    ]
    return html.document(say(title, lang), "".join(parts), lang, _style(grid))
