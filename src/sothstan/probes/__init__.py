"""The probes, and the one path from observations to signals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..types import Observation, Request, Run, Signal
from . import (
    cache,
    context,
    errors,
    integrity,
    juice,
    limits,
    override,
    precision,
    questions,
    reasoning,
    replies,
    template,
    token_count,
    tools,
)
from .probe import Probe, Setup

PROBES: dict[str, Probe] = {
    "questions": questions.PROBE,
    "token_count": token_count.PROBE,
    "template": template.PROBE,
    "reasoning": reasoning.PROBE,
    "limits": limits.PROBE,
    "errors": errors.PROBE,
    "cache": cache.PROBE,
    "precision": precision.PROBE,
    "integrity": integrity.PROBE,
    "override": override.PROBE,
    "juice": juice.PROBE,
    "tools": tools.PROBE,
    "context": context.PROBE,
}


def _seen(name: str, observations: Iterable[Observation]) -> dict[str, Observation]:
    return {each.key: each for each in observations if each.probe == name}


def pending(names: Iterable[str], setup: Setup, observed: Sequence[Observation]) -> list[Request]:
    """The requests that the named probes want next."""
    wanted = []
    for name in names:
        seen = _seen(name, observed)
        planned = PROBES[name].plan(setup, seen)
        wanted += [request for request in planned if request.id.partition("/")[2] not in seen]
    return wanted


def read(observations: Sequence[Observation], run: Run | None = None) -> list[Signal]:
    """Live runs, `score`, baselines and the benchmark all come through here."""
    signals = [Signal("replies", *item) for item in replies.read(observations).items()]
    for name, probe in PROBES.items():
        if seen := _seen(name, observations):
            signals += [Signal(name, *item) for item in probe.read(seen).items()]
    peers = questions.read_blocks(_seen("peer", observations))
    signals += [Signal("peer", *item) for item in peers.items()]
    return [*signals, Signal("run", "run", run or Run())]
