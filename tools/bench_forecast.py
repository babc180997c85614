"""Set the usual cost that a run states beside what it then spends, at $3/$15 a million tokens.

python tools/bench_forecast.py                          # the mock's models
python tools/bench_forecast.py --url URL --model M [--baseline FILE...] [--runs NAME...]
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable, Sequence
from contextlib import suppress

from sothstan import SothstanError, load_baseline
from sothstan.mock import AQUA, BREEZE, CORAL, Relay
from sothstan.runner.check import Check, identify_job, probe_job
from sothstan.runner.collect import Collect
from sothstan.runner.compare import Compare
from sothstan.runner.forecast import forecast
from sothstan.runner.identity_tests import identity_test_for
from sothstan.runner.job import Job
from sothstan.runner.options import Options
from sothstan.storage.registry import demo_baselines
from sothstan.types import Baseline

MOCK = "http://localhost/v1"


def runs(
    url: str, model: str, listed: str, baselines: list[Baseline]
) -> dict[str, Callable[..., Job]]:
    """`listed` has a reference, and `model` the first of the `baselines`."""

    def options(**more: object) -> Options:
        relay = Relay({"aqua": AQUA, "twin": AQUA, "breeze": BREEZE, "*": CORAL})
        offline = {"transport": relay, "concurrency": 1} if url == MOCK else {}
        return Options(price="3/15", rng=random.Random(1), **offline, **more)

    def check_job(url: str, name: str, chosen: Options, *baselines: Sequence[Baseline]) -> Job:
        return Check(url, name, chosen, identity_test_for(name, chosen, *baselines))

    def by_references(depth: str) -> Job:
        return check_job(url, listed, options(depth=depth), (), ())

    def by_baselines(depth: str) -> Job:
        return check_job(url, model, options(depth=depth), baselines[:1], baselines[1:])

    return {
        "references": lambda: by_references("standard"),
        "references_quick": lambda: by_references("quick"),
        "references_deep": lambda: by_references("deep"),
        "no_reference": lambda: check_job(url, "new-model", options(), (), ()),
        "identify": lambda: identify_job(url, listed, options()),
        "baselines": lambda: by_baselines("standard"),
        "baselines_quick": lambda: by_baselines("quick"),
        "baselines_deep": lambda: by_baselines("deep"),
        "probe": lambda: probe_job(url, model, options()),
        "cheaper": lambda: probe_job(url, model, options(), ["breeze"]),
        "compare": lambda: Compare(url, model, options(), None, "twin", None),
        "collect": lambda: Collect(url, model, options(), ""),
    }


def on_the_mock() -> dict[str, Callable[..., Job]]:
    return runs(MOCK, "aqua", "coral", list(demo_baselines()))


def measure(job: Job) -> tuple[int, int, float, float]:
    """The requests stated and sent, and the money stated and spent."""
    expected = forecast(job)
    with suppress(SothstanError):
        job.run()
    used = job.budget.used
    return expected.usual.requests, used.requests, expected.cost.usual, used.cost(job.price)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url")
    parser.add_argument("--model")
    parser.add_argument("--baseline", nargs="+", default=[], help="the model's, then its rivals'")
    parser.add_argument("--runs", nargs="+")
    args = parser.parse_args()
    chosen = on_the_mock()
    if args.url:
        chosen = runs(args.url, args.model, "gpt-4o", list(map(load_baseline, args.baseline)))
    print("| Run | Requests stated | Sent | Cost stated | Spent | Spent over stated |")
    print("|---|---|---|---|---|---|")
    for name in args.runs or chosen:
        stated, sent, usual, spent = measure(chosen[name]())
        money = f"${usual:.3f} | ${spent:.3f} | {spent / usual:.2f}"
        print(f"| `{name}` | {stated} | {sent} | {money} |", flush=True)


if __name__ == "__main__":
    main()
