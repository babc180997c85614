"""The benchmark's figures, as the tables of GAP_PROOF.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from .splits import line_of
from .trials import MIXED_IN, Result

Results = Mapping[tuple[str, str], Sequence[Result]]
"""By split and case."""
Counts = Callable[[Result], float]
Cell = Callable[[Sequence[Result]], str]
SPLITS = ("conditions", "language", "recording", "wording")
# The npm package lmfpd 0.0.1798712290505 (Dubias), refitted with its own code on the first three
# splits, when they held 82 models.
PEER_FIRST = (93.6, 91.0, 86.1)
PEER_WRONG = {3: (5.5, 7.9, 13.9), 9: (3.8, 4.6, 6.7)}


class Rate(NamedTuple):
    """In per cent, with a 95% interval from resampling the models."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f}% ({self.low:.1f} to {self.high:.1f})"


def _by_model(results: Iterable[Result], counts: Counts) -> dict[str, list[float]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.model].append(counts(result))
    return grouped


def rate(results: Sequence[Result], counts: Counts) -> Rate:
    if not results:
        return Rate(0, 0, 100)
    totals = np.array([(sum(each), len(each)) for each in _by_model(results, counts).values()])
    drawn = totals[np.random.default_rng(0).integers(len(totals), size=(2000, len(totals)))].sum(1)
    low, high = np.percentile(100 * drawn[:, 0] / drawn[:, 1], [2.5, 97.5])
    return Rate(100 * totals[:, 0].sum() / totals[:, 1].sum(), low, high)


def flagged(result: Result) -> bool:
    return result.flagged


def first_is_right(result: Result) -> bool:
    return result.closest == result.model


def _cleared(result: Result) -> bool:
    return result.authentic or result.alike


def _share(counts: Counts) -> Cell:
    return lambda results: str(rate(results, counts))


def _worst(counts: Counts, good: bool = False) -> Cell:
    def cell(results: Sequence[Result]) -> str:
        means = {model: fmean(each) for model, each in _by_model(results, counts).items()}
        model = (min if good else max)(means, key=means.__getitem__)
        return "none" if means[model] == good else f"{model}: {means[model]:.0%}"

    return cell


def _apart(results: Sequence[Result]) -> str:
    """With relatives that are no cheaper left out."""
    return str(rate([result for result in results if not result.no_cheaper], flagged))


def _could_miss(results: Sequence[Result]) -> str:
    stated = [result.could_miss for result in results if result.could_miss is not None]
    return "{:.0%}; {:.0%}".format(*np.percentile(stated, [50, 90])) if stated else ""


def _untrue(share: float) -> Cell:
    return _share(lambda result: (result.could_miss or 1) < share)


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


_FLAGGED, _CLEARED, _WORST = _share(flagged), _share(_cleared), _worst(flagged)
_MISMATCH, _PASSES = _share(lambda r: r.mismatch), _share(lambda r: r.authentic)
_MAIN: list[tuple[str, str, Cell]] = [
    ("Honest flagged", "honest", _FLAGGED),
    ("Its worst model", "honest", _WORST),
    ("Honest MISMATCH", "honest", _MISMATCH),
    ('Honest AUTHENTIC or "A or B"', "honest", _CLEARED),
    ("Its worst model", "honest", _worst(_cleared, good=True)),
    ("Honest check, mean cost", "honest", lambda rs: f"{fmean(r.cost for r in rs):.1f}"),
    ("`swap_any` flagged", "swap_any", _FLAGGED),
    ("Its median cost", "swap_any", lambda rs: f"{median(r.cost for r in rs):.1f}"),
    ("The same swap, with 3,000 tokens of thinking", "swap_thinks", _FLAGGED),
    ("`swap_family` flagged", "swap_family", _FLAGGED),
    ("The same, less relatives that are no cheaper", "swap_family", _apart),
    ("`swap_any` passes", "swap_any", _PASSES),
    ("`swap_family` passes", "swap_family", _PASSES),
    ('`swap_family` gets "A or B"', "swap_family", _share(lambda r: r.alike)),
    ("`mix15_any` flagged", "mix15_any", _FLAGGED),
    ("`mix30_any` flagged", "mix30_any", _FLAGGED),
    ("`mix30_family` flagged", "mix30_family", _FLAGGED),
    ("The same, less relatives that are no cheaper", "mix30_family", _apart),
    ("First place right, from three whole lists", "triples", _share(first_is_right)),
    (
        "The same, with dated versions as one",
        "triples",
        _share(lambda r: line_of(r.closest or "") == r.line),
    ),
    (
        "`identify` names only wrong models",
        "identify",
        _share(lambda r: bool(r.named) and r.line not in r.named),
    ),
    ("`identify` names the right line alone", "identify", _share(lambda r: r.named == {r.line})),
    (
        "`identify`, mean lists; mean cost",
        "identify",
        lambda rs: f"{fmean(r.lists for r in rs):.1f}; {fmean(r.cost for r in rs):.1f}",
    ),
    ("Honest trials", "honest", lambda rs: str(len(rs))),
]
_OTHERS = {
    ("unknown", "swap_any"): "Sold as any known model",
    ("unknown", "swap_thinks"): "The same, with 3,000 tokens of thinking",
    ("unknown", "swap_family"): "Sold as a known model of its family",
    ("unknown", "honest"): "Sold honestly, with no reference",
    ("conditions", "unrecorded"): "Sold as another family's model that has no reference",
    **{
        (split, case): title
        for split in ("thinking", "thinking_max")
        for case, title in (
            ("shown", "Honest, thinking shown"),
            ("hidden", "Honest, no usage"),
            ("light", "Honest, usage that denies the thinking"),
        )
    },
    **{
        (split, f"client_{case}{ending}"): f"Through a client{after}: {title}"
        for split, ending, after in (
            ("language", "", ""),
            ("conditions", "_long", ", long prompts"),
        )
        for case, title in (
            ("honest", "honest"),
            ("any", "`swap_any`"),
            ("family", "`swap_family`"),
        )
    },
}


def _main(results: Results) -> str:
    splits = [split for split in SPLITS if results.get((split, "honest"))]
    rows = [
        [title, *(cell(found) if (found := results.get((s, case))) else "" for s in splits)]
        for title, case, cell in _MAIN
    ]
    wrong = dict(zip(SPLITS, zip(*PEER_WRONG.values(), strict=True), strict=False))
    for title, figures in (
        ("names another model for an honest one, from 3 and 9 lists", wrong),
        ("first place right, from three lists", dict(zip(SPLITS, zip(PEER_FIRST), strict=False))),
    ):
        rows.append(
            [f"*Peer: {title}*", *(", ".join(f"{n}%" for n in figures.get(s, ())) for s in splits)]
        )
    return _table(["", *(f"`{split}`" for split in splits)], rows)


def _others(results: Results) -> str:
    rows = (
        [
            f"`{key[0]}`",
            title,
            len(found),
            *(cell(found) for cell in (_FLAGGED, _MISMATCH, _PASSES)),
            _WORST(found) if "onest" in title else "",
        ]
        for key, title in _OTHERS.items()
        if (found := results.get(key))
    )
    return _table(["Split", "Case", "Trials", "Flagged", "MISMATCH", "Passes", "Worst model"], rows)


def _depths(results: Results) -> str:
    rows = []
    for depth, share in MIXED_IN.items():
        honest = results.get(("conditions", "honest" if depth == "standard" else f"honest_{depth}"))
        if honest and (mixed := results.get(("conditions", f"mix_{depth}"))):
            clean = [cell(honest) for cell in (_FLAGGED, _CLEARED, _could_miss)]
            rows.append([depth, *clean, f"{share:.0%}", _untrue(share)(mixed)])
    head = ["Depth", "Honest flagged", "Honest cleared", "Could miss: median; 9 in 10"]
    return _table([*head, "Share mixed in", "Passes and says that it excludes this"], rows)


def _asides(results: Results) -> str:
    mixes = [r for split in SPLITS[:2] for r in results[split, "mix30_any"] if r.interval]
    covered = rate(mixes, lambda r: r.interval[0] <= 0.3 <= r.interval[1])
    named = rate(results["unknown", "identify"], lambda r: bool(r.named - {r.line}))
    alarms = (
        f"`{case}` {rate(results['conditions', case], lambda r: r.decisive)}"
        for case in ("swap_any", "swap_family")
    )
    return (
        f"The interval of a mix holds the true share in {covered}.\n"
        f"On `unknown`, `identify` names some other model in {named}.\n"
        f"On `conditions`, one check raises a history's alarm for {' and '.join(alarms)}."
    )


def tables(results: Results) -> str:
    return "\n\n".join(part(results) for part in (_main, _others, _depths, _asides))


def years(results: Results) -> str:
    rows = []
    for split in SPLITS[:3]:
        alarms = _by_model(results[split, "year"], lambda result: result.decisive)
        raised = [model for model, each in alarms.items() if any(each)]
        rows.append([f"`{split}`", f"{len(raised)} of {len(alarms)}", ", ".join(raised)])
    return _table(["Split", "Models with a false alarm", "Which"], rows)
