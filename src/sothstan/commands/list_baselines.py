"""`list-baselines`: a table of the baselines or references that there are."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..identity.references.references import References, built_in
from ..render.page import say
from ..render.terminal import aligned
from ..render.view import View
from ..runner.options import option
from ..storage.baseline import digest_of
from ..storage.files import PathLike
from ..storage.registry import demo_baselines, distinct, load_references, load_registry
from ..text import Lang, Text
from ..types import Baseline, Json
from .arguments import WithJson, WithRegistry

_HEADER = {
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


@dataclass(frozen=True, kw_only=True)
class Arguments(WithRegistry, WithJson):
    built_in: bool = option(False, "list the built-in references", "列出内置的参考数据")
    references: PathLike | None = option(
        None, "list this file's references", "列出这个文件里的参考数据", "FILE"
    )


@dataclass(frozen=True)
class Listing(View):
    rows: Sequence[Json]
    """What `--json` prints."""
    header: Sequence[Text]
    cells: Sequence[Sequence[str]]
    notes: Sequence[Text]
    formats = (".json", ".txt")

    def table(self, lang: Lang) -> str:
        cells = [[say(cell, lang) or "-" for cell in row] for row in self.cells]
        lines = aligned([[name.to(lang) for name in self.header], *cells]) if cells else []
        return "".join(line + "\n" for line in lines) + "\n" * bool(cells and self.notes)

    def _json(self) -> Iterable[str]:
        return [json.dumps(self.rows, indent=1) + "\n"]

    def pieces(self, extension: str, lang: Lang) -> Iterable[str]:
        if extension == ".txt":
            return [self.table(lang), *(say(note, lang) + "\n" for note in self.notes)]
        return super().pieces(extension, lang)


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
    return Listing(rows, _OF_REFERENCES, cells, [credit])


def _of_baselines(found: Sequence[Baseline]) -> Listing:
    rows = [
        dict(
            zip(
                _HEADER,
                (b.model, b.family, b.date[:10], b.size, b.seed, digest_of(b), b.host, b.tags),
                strict=True,
            )
        )
        for b in found
    ]
    none = Text(
        "No baselines yet. `check` then uses the references that --built-in lists. "
        "`sothstan collect` records a baseline, and --include-demo shows the mock models'.",
        "还没有基线，`check` 会改用内置的参考数据（加 --built-in 查看）。"
        "基线可用 `sothstan collect` 采集；加 --include-demo 可查看模拟模型的基线。",
    )
    short = [
        row | {"digest": digest_of(b)[:12], "tags": ", ".join(b.tags)}
        for row, b in zip(rows, found, strict=True)
    ]
    cells = [[str(value) for value in row.values()] for row in short]
    return Listing(rows, list(_HEADER.values()), cells, [] if found else [none])


def list_baselines(**options: object) -> Listing:
    """The registry's baselines, or else the references that are built in or in a file."""
    call = Arguments.read(options)
    if call.references or call.built_in:
        listing = _of_references(
            load_references(call.references) if call.references else built_in()
        )
    else:
        found = load_registry(call.registry, call.listener.tell)
        listing = _of_baselines(
            distinct([*found, *(demo_baselines() if call.include_demo else ())])
        )
    call.listener.show_plain(listing, listing.table(call.lang), listing.notes)
    return listing
