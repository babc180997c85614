"""`list-baselines`: a table of the baselines or references that there are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from ..identity.references.references import References, built_in
from ..render.terminal import aligned
from ..storage.baseline import digest_of
from ..storage.registry import demo_baselines, distinct, load_registry
from ..text import Text, printable
from ..types import Baseline, Json
from .arguments import ListingArguments
from .inputs import with_inputs
from .plain import Plain

_OF_BASELINES = {
    "model": Text("Model", "模型"),
    "family": Text("Family", "系列"),
    "date": Text("Date", "日期"),
    "replies": Text("Replies", "回复数"),
    "seed": Text("Seed", "种子"),
    "digest": Text("Digest", "摘要"),
    "host": Text("Host", "来源"),
    "tags": Text("Tags", "标签"),
}
_OF_REFERENCES = (
    Text("Model", "模型"),
    Text("Recorded", "录制日期"),
    Text("Effort", "推理强度"),
    Text("Cannot be told from", "无法与之区分"),
)
_NO_BASELINES = Text(
    "No baselines yet. `check` then uses the references that --built-in lists. "
    "`sothstan collect` records a baseline, and --include-demo shows the mock models'.",
    "还没有基线，`check` 会改用内置的参考数据（加 --built-in 查看）。"
    "基线可用 `sothstan collect` 采集；加 --include-demo 可查看模拟模型的基线。",
)


class Listing(Plain):
    @property
    def rows(self) -> Sequence[Json]:
        return cast("Sequence[Json]", self.report)


def _listing(
    rows: Sequence[Json], header: Sequence[Text], cells: Sequence[Sequence[str]], note: Text | None
) -> Listing:
    body = [[printable(cell) or "-" for cell in row] for row in cells]
    tables = (aligned([list(names), *body]) if body else [] for names in zip(*header, strict=True))
    table = [*map(Text, *tables), *([Text("", "")] if body and note else [])]
    return Listing(cast("Json", rows), unwrapped=table, lines=[note] if note else [])


def _of_references(references: References) -> Listing:
    models = sorted(references.models, key=lambda each: each.name)
    rows = [
        {
            "model": each.name,
            "family": each.family,
            "first_recorded": each.first_recorded,
            "last_recorded": each.last_recorded,
            "lists": each.lists,
            "effort": each.effort,
            "twins": each.twins,
            "channels": each.channels,
        }
        for each in models
    ]
    cells = [(m.name, m.last_recorded, m.effort or "", ", ".join(m.twins)) for m in models]
    count, source, digest = len(rows), references.source, references.digest[:12]
    credit = Text(
        f"{count} models, digest {digest}. Recordings: {source}.",
        f"共 {count} 个模型，摘要 {digest}。数据来源：{source}。",
    )
    return _listing(rows, _OF_REFERENCES, cells, credit)


def _of_baselines(found: Sequence[Baseline]) -> Listing:
    rows, cells = [], []
    for b in found:
        facts, digest = (b.model, b.family, b.date[:10], b.size, b.seed), digest_of(b)
        rows.append(dict(zip(_OF_BASELINES, (*facts, digest, b.host, b.tags), strict=True)))
        cells.append([*map(str, facts), digest[:12], str(b.host), ", ".join(b.tags)])
    return _listing(rows, [*_OF_BASELINES.values()], cells, None if found else _NO_BASELINES)


def list_baselines(**options: object) -> Listing:
    """The registry's baselines, or else the references that are built in or in a file."""
    call = with_inputs(ListingArguments.read(options))
    if call.references or call.built_in:
        listing = _of_references(call.references or built_in())
    else:
        demos = demo_baselines() if call.include_demo else ()
        found = load_registry(call.registry, call.listener.tell)
        listing = _of_baselines(distinct([*found, *demos]))
    call.listener.show_plain(listing)
    return listing
