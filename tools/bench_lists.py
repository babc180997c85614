"""Measure verdicts from number lists on held-out recordings, through the library's own loop.

pip install -e . numpy
python tools/bench_lists.py number-lists.json.gz --plot docs/images/lists.svg
python tools/bench_lists.py number-lists.json.gz --history

References are fitted afresh on the training side of every fold. Each command takes minutes.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from number_lists.fitting import fit
from number_lists.plot import plot
from number_lists.recordings import DataError, read_recordings
from number_lists.splits import STANDARD, Fold, folds
from number_lists.tables import SPLITS, Results, tables, years
from number_lists.trials import CASES, PLAN, Trial

from sothstan.storage.registry import references_from_json


def _trials(every: Sequence[Fold]) -> Iterator[Trial]:
    for index, fold in enumerate(every):
        print(f"Fold {index + 1} of {len(every)}: {fold.split}", file=sys.stderr)
        references = references_from_json(fit(fold.training, "the training side"), fold.split)
        for model, pools in fold.held.items():
            for number, pool in enumerate(pools):
                yield Trial(fold, references, pool, random.Random(f"{index} {model} {number}"))


def run(every: Sequence[Fold], scale: float = 1) -> Results:
    results = defaultdict(list)
    for trial in _trials(every):
        split = trial.fold.split
        if split in SPLITS:
            results[split, "triples"] += trial.triples()
        for case, times in PLAN[split].items() if len(trial.pool) >= STANDARD else ():
            for _ in range(math.ceil(times * scale)):
                results[split, case] += CASES[case](trial)
    return results


def run_years(every: Sequence[Fold]) -> Results:
    """A model's days are spread over its folds and recordings."""
    results = defaultdict(list)
    for trial in _trials([fold for fold in every if fold.split in SPLITS]):
        split = trial.fold.split
        if len(trial.pool) >= STANDARD:
            pools = sum(len(fold.pools(trial.model)) for fold in every if fold.split == split)
            results[split, "year"] += trial.days(math.ceil(365 / pools))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of trials")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--plot", type=Path, help="write the plot here, as SVG")
    output.add_argument("--history", action="store_true", help="run years of honest daily checks")
    args = parser.parse_args()
    try:
        every = list(folds(read_recordings(args.recordings)))
        results = run_years(every) if args.history else run(every, args.scale)
    except DataError as error:
        sys.exit(str(error))
    print(years(results) if args.history else tables(results))
    if args.plot:
        args.plot.write_text(plot(results), "utf-8")


if __name__ == "__main__":
    main()
