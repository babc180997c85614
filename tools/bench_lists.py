"""Measure verdicts from number lists on held-out recordings, by the product's planner and rule.

pip install -e . numpy
python tools/bench_lists.py number-lists.json --wording other.json --plot docs/images/lists.svg
python tools/bench_lists.py number-lists.json --history

References are fitted afresh on the training side of every fold. Each command takes many minutes.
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
from number_lists.recordings import DataError, Recordings, read_recordings
from number_lists.splits import Part, parts
from number_lists.tables import SPLITS, Results, tables, years
from number_lists.trials import CASES, PLAN, Pooled, Trial

from sothstan.identity.references.references import References
from sothstan.storage.registry import references_from_json


def fitted(training: Recordings) -> References:
    return references_from_json(fit(training, "the training side"), "a fold")


def _trials(every: Sequence[Part]) -> Iterator[Trial]:
    for index, part in enumerate(every):
        print(f"Part {index + 1} of {len(every)}: {part.split}", file=sys.stderr)
        fits, pools = Pooled.of(part, [fitted(fold.training) for fold in part.folds]), part.pools()
        for pool in pools:
            seed = f"{part.split} {pool[0].model} {pool[0].recording}"
            yield Trial(part, fits, pool, pools, random.Random(seed))


def run(every: Sequence[Part], scale: float = 1) -> Results:
    results = defaultdict(list)
    for trial in _trials(every):
        for case, times in PLAN[trial.part.split].items():
            for _ in range(math.ceil(times * scale) if times > 1 else 1):
                results[trial.part.split, case] += CASES[case](trial)
    return results


def run_years(every: Sequence[Part]) -> Results:
    """A model's days are spread over its recordings."""
    results, every = defaultdict(list), [part for part in every if part.split in SPLITS[:3]]
    for trial in _trials(every):
        split = trial.part.split
        own = (pool for part in every if part.split == split for pool in part.pools())
        recordings = sum(pool[0].model == trial.model for pool in own)
        results[split, "year"] += trial.days(math.ceil(365 / recordings))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--wording", type=Path, help="lists under other wording, never fitted on")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of trials")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--plot", type=Path, help="write the plot here, as SVG")
    output.add_argument("--history", action="store_true", help="run years of honest daily checks")
    args = parser.parse_args()
    try:
        wording = args.wording and read_recordings([args.wording], screened=False)
        every = parts(read_recordings(args.recordings), wording)
        results = run_years(every) if args.history else run(every, args.scale)
    except DataError as error:
        sys.exit(str(error))
    print(years(results) if args.history else tables(results))
    if args.plot:
        args.plot.write_text(plot(results), "utf-8")


if __name__ == "__main__":
    main()
