"""Relays with ledgers, honest and not: what is found, and how near the session's cost comes.

python tools/ledger_cheats.py [--runs N] [cheats] [honest] [sessions]

The relays count with real tokenizers: see tools/real_relays.py. No check has a baseline. Counting
is slow, so each seed goes through all rows in turn, which then share its counts.
"""

from __future__ import annotations

import argparse
import random
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from unittest.mock import patch

import real_relays
from mock_ledgers import GATEWAYS, Gateway, Terms
from real_relays import CLAUDE, GEMINI, NEW_GPT, URL, RealModel, RealRelay

from sothstan.catalog.prices import list_price
from sothstan.http import Budget, Spend, clock
from sothstan.http.client import ApiClient
from sothstan.mock import Call, Completion, Refusal, changes
from sothstan.mock.changes import Change
from sothstan.runner.results import Result
from sothstan.types import Request, RequestId, Shape

KEY = "sk-made-up-for-the-mock-ledgers-0123456789"
MODEL_OF = {"messages": CLAUDE, "responses": NEW_GPT, "chat": NEW_GPT, "gemini": GEMINI}
HOLDERS = ("new-api", "one-api", "one-hub")
"""The gateways that take money before a request."""
_SESSION = "A whole coding session."
_FINDINGS = {"overcharged", "above_price", "failures_charged", "cache_not_discounted"}


@contextmanager
def without_waiting() -> Iterator[list[float]]:
    """Waits move the clock on, in place of being taken."""
    waits: list[float] = []
    with (
        patch.object(clock, "now", lambda: time.monotonic() + sum(waits)),
        patch.object(clock, "sleep_until", lambda at, _: waits.append(max(0, at - clock.now()))),
    ):
        yield waits


def apis_of(gateway: str) -> list[str]:
    return [api for api in MODEL_OF if (gateway, api) != ("OpenRouter", "gemini")]


def failing(share: float) -> Change:
    def fail(call: Call) -> Completion:
        raise Refusal(500, "upstream error", "server_error")

    return changes.sometimes(share, lambda inner: fail)


@dataclass(frozen=True)
class InSession:
    """The model, which also gives the turns of the stated session their sizes."""

    model: RealModel

    def __getattr__(self, name: str):
        return getattr(self.model, name)

    def __call__(self, call: Call) -> Completion:
        if not call.system.startswith(_SESSION):
            return self.model(call)
        return Completion("id", self.name, "OK", 20_000 + 2_000 * (len(call.turns) // 2), 500)


@dataclass(frozen=True)
class Site:
    gateway: str
    upstream: RealRelay
    terms: dict
    changes: Sequence[Change] = ()
    quoted: bool = False
    """Whether the buyer gives the advertised price with `--price`."""

    def open(self, seed: int) -> Gateway:
        model = self.upstream.model
        _, fresh, output, read, written = (list_price(model.name) or list_price(CLAUDE.name)).tier()
        terms = Terms(model.name, (fresh, read, written, output), **self.terms)
        upstream = replace(self.upstream, model=InSession(model))

        def relay(meter: Change):
            return upstream.relay(*self.changes, meter, seed=seed)

        return GATEWAYS[self.gateway](relay, terms, seed)

    def check(self, seed: int) -> tuple[Result, Gateway]:
        site = self.open(seed)
        price = f"{site.terms.group}x" if self.quoted else None
        with without_waiting():
            return self.upstream.check(seed=seed, transport=site, api_key=KEY, price=price), site

    def session(self, site: Gateway, seed: int) -> float:
        """What the site charges for the whole of the stated session."""
        shape, budget = Shape(self.upstream.api), Budget(Spend(1000, 10**9, 10**9))
        client = ApiClient(URL, site.terms.model, KEY, shape=shape, budget=budget, transport=site)
        before, session = len(site.lines), str(uuid.UUID(int=seed))
        for turn in range(50):
            turns = tuple(map(str, range(2 * turn + 1)))
            request = Request(RequestId("turn"), turns, 1000, _SESSION, "Rules.", session)
            client.observe(request)
        return sum(line.charged for line in site.lines[before:])


def usual(gateway: str, api: str, **terms) -> Site:
    """one-api publishes no price, so there the buyer gives it."""
    return Site(gateway, RealRelay(MODEL_OF[api], api), terms, quoted=gateway == "one-api")


def kinds(result: Result) -> set[str]:
    return {each.kind for each in result.findings} & _FINDINGS


def _wanted(gateway: str, terms: dict) -> str:
    if "keeps_holds" in terms:
        return "failures_charged"
    return "above_price" if gateway == "one-api" else "overcharged"


def cheats(runs: int) -> Iterator[str]:
    rows = [(g, "Deducts five times its price", {"factor": 5}, ()) for g in GATEWAYS]
    rows[1:1] = [
        ("new-api", f"The same, {how}", {"factor": 5, **terms}, ())
        for how, terms in {
            "at a logged ratio above the public one": {"shows_factor": "ratio"},
            "by logging five times the tokens": {"shows_factor": "tokens"},
            "behind an honest log": {"shows_factor": "total"},
            "with no log, five seconds late": {"has_log": False, "delay": 5},
            "on a busy key": {"busy": 0.3},
        }.items()
    ]
    keeps = {"keeps_holds": True}
    rows += [(g, "Keeps what it held for failed requests", keeps, ()) for g in HOLDERS]
    late = "The same, five seconds late, where 5% fail"
    rows.append(("new-api", late, keeps | {"delay": 5}, [failing(0.05)]))
    found: Counter[tuple[int, str]] = Counter()
    for api, seed in product(MODEL_OF, range(runs)):
        for row, (gateway, _, terms, more) in enumerate(rows):
            if api in apis_of(gateway):
                result, _ = replace(usual(gateway, api, **terms), changes=more).check(seed)
                found[row, api] += _wanted(gateway, terms) in kinds(result)
    yield f"| Ledger | The relay | Finding | {' | '.join(MODEL_OF)} |"
    yield "|---" * (3 + len(MODEL_OF)) + "|"
    for row, (gateway, name, terms, _) in enumerate(rows):
        cells = (f"{found[row, api]} of {runs}" * (api in apis_of(gateway)) for api in MODEL_OF)
        yield f"| {gateway} | {name} | `{_wanted(gateway, terms)}` | {' | '.join(cells)} |"


def draw_honest(gateway: str, seed: int) -> Site:
    """Any of: a busy key, yuan, quota, delays, per-call prices, no log, failures, tiny rates."""
    upstream, rng = real_relays.draw(random.Random(seed)), random.Random(f"{gateway} {seed}")
    if upstream.api not in apis_of(gateway):
        upstream = replace(upstream, api="chat")
    terms = {
        "group": rng.choice((0.002, 0.1, 0.3, 1, 2.5)),
        "busy": rng.choice((0, 0, 0.02, 0.3, 1)),
        "delay": rng.choice((0, 0, 1, 5, 60)),
    }
    if gateway in HOLDERS:
        terms["display"] = rng.choice(("USD", "TOKENS", "CNY" if gateway == "new-api" else "USD"))
        terms["per_call"] = rng.choice((0, 0, 0, 0.02)) * (gateway != "one-api")
        terms["has_log"] = rng.random() < 0.75
    quoted = rng.random() < 0.5 and bool(list_price(upstream.model.name))
    return Site(gateway, upstream, terms, [failing(rng.choice((0, 0, 0.05)))], quoted)


def honest(runs: int) -> Iterator[str]:
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for seed, gateway in product(range(4 * runs), GATEWAYS):
        result, _ = draw_honest(gateway, seed).check(seed)
        seen[gateway].update(kinds(result))
        seen[gateway].update(alarm=bool(result.verdict.alarms), tied=bool(result.report["ledger"]))
    names = ("overcharged", "alarm", "above_price", "failures_charged", "tied")
    yield "| Ledger | Runs | `overcharged` | Alarms | `above_price` | `failures_charged` | Tied |"
    yield "|---" * 7 + "|"
    for gateway, counts in seen.items():
        yield f"| {gateway} | {4 * runs} | {' | '.join(f'{counts[name]:d}' for name in names)} |"


def _as_writes(call: Call, reply: Completion) -> Completion:
    return replace(reply, cache_reads=0, cache_writes=reply.cache_writes + reply.cache_reads)


_NEVER_HITS = changes.set_reply(cache_reads=0, cache_writes=0)
SESSIONS: dict[str, tuple[dict, Sequence[Change], int]] = {
    "Honest": ({}, (), 1),
    "Deducts five times its price": ({"factor": 5}, (), 1),
    "Never hits the cache": ({}, [_NEVER_HITS], 1),
    "Bills every turn as a write": ({}, [changes.after(_as_writes)], 1),
    "Multiplies output tokens by 5": ({}, [changes.mark_up(1, 5)], 1),
    "Doubles input tokens": ({}, [changes.mark_up(2, 1)], 1),
    "A pool of ten accounts": ({}, (), 10),
}


def sessions(runs: int) -> Iterator[str]:
    """Each run takes the next ledger, over Messages or Responses in turn."""
    errors, held = defaultdict(list), defaultdict(list)
    for seed, (name, (terms, more, accounts)) in product(range(2 * runs), SESSIONS.items()):
        site = usual(list(GATEWAYS)[seed % len(GATEWAYS)], list(MODEL_OF)[seed % 2], **terms)
        site = replace(site, changes=more, upstream=replace(site.upstream, accounts=accounts))
        result, served = site.check(seed)
        cost, true = result.session_cost, site.session(served, seed)
        if cost.high <= 1.15 * cost.low:
            errors[name].append(max(abs(each / true - 1) for each in (cost.low, cost.high)))
        else:
            held[name].append(cost.low <= true <= cost.high)
    yield "| The relay | One figure | Within 15% | Worst error | A range | Range holds |"
    yield "|---" * 6 + "|"
    for name in SESSIONS:
        off, ranges = errors[name], held[name]
        near, worst = sum(each <= 0.15 for each in off), max(off, default=0)
        yield f"| {name} | {len(off)} | {near} | {worst:.1%} | {len(ranges)} | {sum(ranges)} |"


PARTS = {"cheats": cheats, "honest": honest, "sessions": sessions}


def table(runs: int, parts: Sequence[str] = tuple(PARTS)) -> Iterator[str]:
    for name in parts:
        yield from PARTS[name](runs)
        yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    if not PARTS.keys() >= set(args.parts):
        parser.error(f"the parts are: {', '.join(PARTS)}")
    for line in table(args.runs, args.parts or tuple(PARTS)):
        print(line, flush=True)


if __name__ == "__main__":
    main()
