"""How long a run takes behind a rate limit that does not announce itself.

The time is given as a multiple of what the limit allows: the requests divided by the rate.
By default the product's `Pace` is driven in simulated time. With --real, one whole check runs
in real time against the mock on loopback, behind a limiter of ours or, with --litellm, LiteLLM's.
"""

from __future__ import annotations

import argparse
import heapq
import math
import random
import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from real.bed import Bed

import sothstan
from sothstan.http.pace import Pace
from sothstan.mock import AQUA, Relay, serve
from sothstan.runner.options import Options
from sothstan.storage.registry import demo_baselines

Allows = Callable[[float], bool]
WORKERS = Options.concurrency
_LATENCY = 0.3
_LEDGER_READS = 3
"""A check looks for a ledger unpaced, and half of the limiters here count that."""
_KEY = "sk-bench-pace"


def fixed_window(rpm: int) -> Allows:
    """It starts on the clock's minute. Counting refusals would change nothing: it is full."""
    counts: Counter[float] = Counter()

    def allows(now: float) -> bool:
        counts[now // 60] += 1
        return counts[now // 60] <= rpm

    return allows


def sliding_window(rpm: int, counts_refusals: bool = False) -> Allows:
    counted: deque[float] = deque()

    def allows(now: float) -> bool:
        while counted and counted[0] <= now - 60:
            counted.popleft()
        allowed = len(counted) < rpm
        if allowed or counts_refusals:
            counted.append(now)
        return allowed

    return allows


def bucket(rpm: int, counts_refusals: bool = False, size: int | None = None) -> Allows:
    tokens, last = 0.0, -math.inf

    def allows(now: float) -> bool:
        nonlocal tokens, last
        tokens, last = min(size or rpm, tokens + (now - last) * rpm / 60), now
        allowed = tokens >= 1
        if allowed or counts_refusals:
            tokens = max(0.0, tokens - 1)
        return allowed

    return allows


LIMITERS: dict[str, Callable[[int], Allows]] = {
    "fixed window": fixed_window,
    "sliding window": sliding_window,
    "sliding window, counting refusals": partial(sliding_window, counts_refusals=True),
    "bucket": bucket,
    "bucket, counting refusals": partial(bucket, counts_refusals=True),
    "bucket of 5": partial(bucket, size=5),
}


class Outcome(NamedTuple):
    ratio: float
    refusals: float
    """For each request that was served."""


def simulate(limiter: str, rpm: int, rng: random.Random) -> Outcome:
    """100 to 150 requests, with replies that take up to 2.5 s, from any second of the minute."""
    allows, pace = LIMITERS[limiter](rpm), Pace()
    waiting = requests = rng.randint(100, 150)
    latency = rng.choice([0.01, 0.5, 1.0, 2.5])
    now = start = rng.uniform(0, 60)
    under_way: list[tuple[float, float, bool]] = []
    refusals = 0
    for _ in range(rng.choice([0, _LEDGER_READS])):
        allows(now)
    while waiting or under_way:
        ready = pace.ready_at() if waiting and len(under_way) < WORKERS else math.inf
        if under_way and under_way[0][0] <= max(ready, now):
            now, sent, served = heapq.heappop(under_way)
            if served:
                pace.passed(sent)
            elif pace.refused(sent, now, None):
                waiting, refusals = waiting + 1, refusals + 1
            else:
                return Outcome(math.inf, refusals / requests)
        else:
            now, waiting = max(now, ready) + 1e-4, waiting - 1
            pace.send(now)
            served = allows(now + 0.04)
            back = now + 0.08 + served * latency * rng.uniform(0.6, 1.4)
            heapq.heappush(under_way, (back, now, served))
    return Outcome((now - start) / (60 * requests / rpm), refusals / requests)


def in_real_time(limiter: str, rpm: int) -> None:
    allows, relay, lock = LIMITERS[limiter](rpm), Relay(AQUA), threading.Lock()
    refusals = 0

    def limited(path, headers, body):
        nonlocal refusals
        with lock:
            allowed = allows(time.time())
            refusals += not allowed
        return relay(path, headers, body) if allowed else (429, {}, b"{}")

    with serve(limited, latency=_LATENCY) as url:
        print(f"{limiter}: {timed_check(url, relay, rpm)}, {refusals} refusals")


def through_litellm(folder: Path, rpm: int) -> None:
    relay = Relay(AQUA)
    with serve(relay, latency=_LATENCY) as upstream:
        routes = {"aqua": [upstream.removesuffix("/v1")]}
        with Bed(folder).litellm(routes, _KEY, rpm) as url:
            print(f"LiteLLM: {timed_check(url, relay, rpm)}")


def timed_check(url: str, relay: Relay, rpm: int) -> str:
    aqua, breeze = demo_baselines()
    start = time.monotonic()
    result = sothstan.verify(url, "aqua", aqua, [breeze], api_key=_KEY, rng=random.Random(0))
    seconds = time.monotonic() - start
    found = ", ".join(f"{finding.kind} ({finding.severity})" for finding in result.findings)
    return (
        f"{result.verdict.label} [{found}] from {relay.requests} requests at {rpm} a minute "
        f"in {seconds:.0f} s, {seconds / (60 * relay.requests / rpm):.2f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--real", type=int, metavar="RPM")
    parser.add_argument("--litellm", type=Path, metavar="FOLDER", help="where to install it")
    args = parser.parse_args()
    if args.real and args.litellm:
        return through_litellm(args.litellm, args.real)
    if args.real:
        return in_real_time("sliding window, counting refusals", args.real)
    print("| Limiter | A minute | Median | Worst | Refusals a request |\n|---|---|---|---|---|")
    for limiter in LIMITERS:
        for rpm in (20, 60):
            runs = [simulate(limiter, rpm, random.Random(seed)) for seed in range(args.runs)]
            ratios = [run.ratio for run in runs]
            print(
                f"| {limiter} | {rpm} | {statistics.median(ratios):.2f} | {max(ratios):.2f} "
                f"| {statistics.mean(run.refusals for run in runs):.2f} |"
            )


if __name__ == "__main__":
    main()
