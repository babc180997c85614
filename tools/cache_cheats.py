"""Relays whose prompt cache is dead, pooled or invented, for `cheat_matrix.py` and the tests."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cheats

import sothstan
from sothstan.mock import CORAL, Call, Completion, Relay, changes
from sothstan.runner.results import Result

NATIVE = {"messages": "claude-opus-5-5", "responses": "gpt-6-sol", "chat": "gpt-6-sol"}
"""The protocols on which a vendor promises a cache, each with one of its models."""


def _rewritten(call: Call, reply: Completion) -> Completion:
    return replace(reply, cache_reads=0, cache_writes=(reply.input_tokens or 0) - 3)


def _invented(call: Call, reply: Completion) -> Completion:
    return replace(reply, cache_reads=(reply.input_tokens or 0) * 25 // 28, cache_writes=0)


Make = Callable[[int], Relay]
CHEATS: dict[str, tuple[Make, str]] = {
    "Never hits the prompt cache": (
        lambda seed: Relay(CORAL, changes.set_reply(cache_reads=0, cache_writes=0), seed=seed),
        "cache_misses",
    ),
    "Bills every turn as a cache write": (
        lambda seed: Relay(CORAL, changes.after(_rewritten), seed=seed),
        "cache_misses",
    ),
    "Spreads a session over ten accounts": (
        lambda seed: Relay(CORAL, accounts=10, seed=seed),
        "cache_misses",
    ),
    "Invents its cache figures": (
        lambda seed: Relay(CORAL, changes.after(_invented), seed=seed),
        "cache_invented",
    ),
}
_HIDDEN = "Follow the house rules at all times. " * 900
HONEST: dict[str, Make] = {
    "A working cache": lambda seed: Relay(CORAL, seed=seed),
    "Ten accounts, with each session kept on one": lambda seed: Relay(
        CORAL, accounts=10, sticky=True, seed=seed
    ),
    "A working cache, and 3,000 tokens of padding": lambda seed: Relay(
        CORAL, changes.pad(3000), seed=seed
    ),
    "A working cache behind a long hidden prompt": lambda seed: Relay(
        CORAL, cheats.inject(_HIDDEN), seed=seed
    ),
}


def check(relay: Relay, api: str, seed: int = 0, model: str = "") -> Result:
    return sothstan.probe(
        "http://localhost/v1",
        model or NATIVE[api],
        probes=["rehearsal", "prompt_cache"],
        api=api,
        transport=relay,
        rng=random.Random(seed),
    )


def _kinds(make: Make, api: str, seed: int) -> Sequence[str]:
    return [each.kind for each in check(make(seed), api, seed).findings if each.area == "cache"]


def table(runs: int) -> Iterator[str]:
    yield f"| The relay | Finding | {' | '.join(NATIVE)} |\n|---|---|---|---|---|"
    for name, (make, kind) in CHEATS.items():
        found = (sum(kind in _kinds(make, api, seed) for seed in range(runs)) for api in NATIVE)
        yield f"| {name} | `{kind}` | {' | '.join(f'{n} of {runs}' for n in found)} |"
    for name, make in HONEST.items():
        found = (sum(bool(_kinds(make, api, seed)) for seed in range(runs)) for api in NATIVE)
        yield f"| {name} | any | {' | '.join(f'{n} of {runs}' for n in found)} |"
