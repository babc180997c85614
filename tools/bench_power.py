"""Measure detection and false alarms on real answers of hosted models.

    python tools/bench_power.py --data FILE [--trials N] [--json]

FILE is `results/distributions.json` of Bruckner (2026), doi:10.5281/zenodo.21278557, or any file
of that form, gzipped or not. GAP_PROOF.md describes the protocol.
"""

from __future__ import annotations

import argparse
import json
import os
import random
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean, median

import power_plot
from power_cases import CASES, COMPARE_CASES, Population, jensen_shannon
from power_methods import (
    as_collected,
    even_sample,
    js_flags,
    mmd_flags,
    questions_asked,
    questions_budget,
    run_check,
    run_pair,
)

from sothstan.verdict.history import Entry, History

FLAGGED = ("SUSPICIOUS", "MISMATCH")
PLOTTED = {
    "swap_nearest": "Swap to the nearest sibling",
    "mix30_any": "30% to any sibling",
    "honest": "Honest (false alarms)",
}
BUDGETS = (4, 8, 16, 24, 40, 60, 84)
_population: Population


def _load(path: str) -> None:
    global _population
    _population = Population.load(path)


def check_trial(name: str, index: int, budget: int | None = None, rivals_too: bool = True) -> dict:
    seed = f"{name} {index}"
    case = CASES[name]
    trial = _population.trial(case, index, random.Random(seed))
    budget = budget or trial.budget
    trial.reset(seed)
    claimed, *rivals = map(as_collected, (trial.claimed, *trial.rivals))
    result = run_check(claimed, rivals, trial.say, seed, case.depth, budget)
    verdict = result.verdict
    label = verdict.label.value
    outcome = {
        "flagged": label in FLAGGED,
        "mismatch": label == "MISMATCH",
        "authentic": label == "AUTHENTIC",
        "requests": questions_asked(result),
        "all_requests": result.report["budget"]["requests_used"],
        "right_runner_up": verdict.runner_up == trial.substitute,
        "named": verdict.runner_up_fits,
        "covered": verdict.share.low <= case.share <= verdict.share.high,
        "false_assurance": label == "AUTHENTIC" and verdict.could_miss < case.share,
    }
    if rivals_too:
        trial.reset(seed)
        sample = even_sample(trial, budget or questions_budget(case.depth))
        outcome |= {"mmd": mmd_flags(sample, random.Random(seed)), "js": js_flags(sample)}
    return outcome


def compare_trial(name: str, index: int) -> dict:
    seed = f"{name} {index}"
    trial = _population.trial(COMPARE_CASES[name], index, random.Random(seed))
    trial.reset(seed)
    cheaper = name.startswith("cheaper")
    likeness = run_pair(trial, seed, cheaper)
    flagged = likeness.closer_than_siblings if cheaper else likeness.outcome == "different"
    return {
        "flagged": flagged,
        "mismatch": likeness.outcome == "different",
        "authentic": likeness.outcome == "alike",
        "requests": likeness.replies,
    }


def _raises_alarm(name: str, index: int, checks: int) -> bool:
    """Checks of one endpoint against one baseline, as a history sees them."""
    trial = _population.trial(CASES[name], index, random.Random(f"history {name} {index}"))
    trial.reset(index)
    claimed, *rivals = map(as_collected, (trial.claimed, *trial.rivals))
    budget = questions_budget("standard")
    results = (
        run_check(claimed, rivals, trial.say, f"{index} {day}", questions=budget, for_history=True)
        for day in range(checks)
    )
    entries = [Entry.of(result.sealed.report) for result in results]
    return any(History(entries[: day + 1]).exit_code for day in range(checks))


def summary(outcomes: Sequence[dict]) -> dict:
    counts = [key for key in outcomes[0] if key.endswith("requests")]
    return {
        **{key: mean(each[key] for each in outcomes) for key in outcomes[0] if key not in counts},
        **{f"median_{key}": median(each[key] for each in outcomes) for key in counts},
        "trials": len(outcomes),
    }


def table(results: dict[str, dict]) -> str:
    def percent(result: dict, key: str, applies: bool = True) -> str:
        return f"{result[key]:.1%}" if applies and key in result else ""

    lines = [
        "| Case | Trials | Flagged | MISMATCH | AUTHENTIC | Median questions | "
        "Median requests | Named | Right runner-up | "
        "Interval holds the share | False assurance | MMD flags | JS flags |",
        "|---" * 13 + "|",
    ]
    for name, result in results.items():
        known = name in CASES and CASES[name].substitute in ("nearest", "any")
        cells = [f"`{name}`", str(result["trials"])]
        cells += [percent(result, key) for key in ("flagged", "mismatch", "authentic")]
        medians = (result.get(f"median_{key}") for key in ("requests", "all_requests"))
        cells += [f"{value:g}" if value else "" for value in medians]
        cells.append(percent(result, "named"))
        cells += [
            percent(result, key, known) for key in ("right_runner_up", "covered", "false_assurance")
        ]
        lines.append(f"| {' | '.join([*cells, percent(result, 'mmd'), percent(result, 'js')])} |")
    return "\n".join(lines)


def rank_tasks() -> Iterable[str]:
    """How far each task sets a model from its nearest sibling."""
    bits: dict[str, list[float]] = {}
    for model, (nearest, *_) in _population.siblings.items():
        ours, theirs = _population.models[model], _population.models[nearest]
        for cell in ours.keys() & theirs.keys():
            bits.setdefault(cell[0], []).append(jensen_shannon(ours[cell], theirs[cell]))
    return (
        f"{mean(v):.2f} bits  {task}" for task, v in sorted(bits.items(), key=lambda x: -mean(x[1]))
    )


def twins() -> Iterable[str]:
    """Nearest siblings that all of the data cannot tell apart, by a permutation test at 5%."""
    rng = random.Random(0)
    for model, (nearest, *_) in _population.siblings.items():
        ours, theirs = _population.models[model], _population.models[nearest]
        pairs = [(ours[cell], theirs[cell]) for cell in sorted(ours.keys() & theirs.keys())]
        observed = sum(jensen_shannon(*pair) for pair in pairs)
        as_far = 0
        for _ in range(99):
            shuffled = [(rng.sample(a + b, len(a + b)), len(a)) for a, b in pairs]
            as_far += sum(jensen_shannon(s[:n], s[n:]) for s, n in shuffled) >= observed
        if as_far >= 5:
            yield f"{model} and {nearest}: p = {(1 + as_far) / 100}"
    yield f"of {len(_population.siblings)} claimed models"


def main() -> None:
    every = [*CASES, *COMPARE_CASES]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", required=True, metavar="FILE")
    parser.add_argument(
        "--trials", type=int, help="a case (default: 500, and 2,000 for honest ones)"
    )
    parser.add_argument("--json", action="store_true", help="print our method's figures as JSON")
    parser.add_argument("--cases", nargs="+", choices=every, default=every, metavar="CASE")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--plot", type=Path, metavar="SVG", help="plot detection against requests")
    other.add_argument(
        "--history", action="store_true", help="simulate --trials years of daily checks"
    )
    other.add_argument("--tasks", action="store_true", help="rank the tasks")
    other.add_argument(
        "--twins", action="store_true", help="list siblings that nothing tells apart"
    )
    args = parser.parse_args()
    _load(args.data)
    if not _population.siblings:
        parser.error("no model in the file has four siblings")

    with ProcessPoolExecutor(args.jobs, initializer=_load, initargs=(args.data,)) as pool:

        def run(function: Callable, name: str, trials: int, *more: object) -> list:
            rows = [(name, index, *more) for index in range(args.trials or trials)]
            return list(pool.map(function, *zip(*rows, strict=True), chunksize=5))

        if args.tasks or args.twins:
            print(*(rank_tasks() if args.tasks else twins()), sep="\n")
        elif args.history:
            years, swaps = (
                run(_raises_alarm, "honest", 60, 365),
                run(_raises_alarm, "swap_nearest", 79, 2),
            )
            print(f"Honest years with an alarm: {sum(years)} of {len(years)}")
            print(f"Swaps with an alarm within two checks: {sum(swaps)} of {len(swaps)}")
        elif args.plot:
            panels = {}
            for name, title in PLOTTED.items():
                points = [summary(run(check_trial, name, 79, budget)) for budget in BUDGETS]
                panels[title] = {
                    "limit": [1 - (1 - CASES[name].share) ** budget for budget in BUDGETS],
                    **{
                        method: [p[key] for p in points]
                        for method, key in (("js", "js"), ("mmd", "mmd"), ("ours", "flagged"))
                    },
                }
            args.plot.write_text(power_plot.plot(BUDGETS, panels), encoding="utf-8")
        else:
            results = {}
            for name in args.cases:
                trials = 2000 if name in ("honest", "split_honest") else 500
                how = (
                    (check_trial, name, trials, None, not args.json)
                    if name in CASES
                    else (compare_trial, name, trials)
                )
                results[name] = summary(run(*how))
            keys = ("flagged", "mismatch", "authentic", "median_requests")
            ours = {
                name: {key: float(result[key]) for key in keys} for name, result in results.items()
            }
            print(json.dumps(ours, indent=1) if args.json else table(results))


if __name__ == "__main__":
    main()
