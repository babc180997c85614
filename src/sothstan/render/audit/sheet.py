"""An audit as a spreadsheet, in the order of its targets file. `rank` is among a model's relays."""

from __future__ import annotations

import csv
import io

from ...storage.audit import Audit
from ...text import Lang, printable
from ...types import Area
from ...verdict.ranking import Measures
from .ranking import rankings

_COLUMNS = (
    "name url model label reason runner_up group requests_used tokens_used chain_head date".split()
)
_MEASURES = [
    f"session_{name}" if name.startswith("cost") else name for name in Measures._fields[1:]
]


def _inert(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    text = "" if value is None else printable(str(value))
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def audit_csv(audit: Audit, lang: Lang) -> str:
    """With a byte order mark, without which Excel misreads UTF-8."""
    own = ["verdict" if name == "label" else name for name in _COLUMNS]
    own += ["previous_verdict", "change"] if audit.previous else []
    own += ["rank", *(f"{area.value}_status" for area in Area), *_MEASURES]
    ranked = {each.row.index: each for same in rankings(audit.rows) for each in same}
    others = list(dict.fromkeys(name for row in audit.rows for name in row.columns))
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow([*own, *(_inert(f"{n} (2)" if n.casefold() in own else n) for n in others)])
    for row in audit.rows:
        cells = [row.reason.to(lang) if n == "reason" else getattr(row, n) for n in _COLUMNS]
        cells += [row.previous and row.previous.label, row.change] if audit.previous else []
        place, measures = ranked[row.index].rank, ranked[row.index].measures
        cells += [place, *(measures.lines.get(area.value) for area in Area), *measures[1:]]
        writer.writerow(map(_inert, [*cells, *map(row.columns.get, others)]))
    return "\ufeff" + out.getvalue()
