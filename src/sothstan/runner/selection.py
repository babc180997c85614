"""Which probes a run takes, and why it leaves the others out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..probes import PROBES, signals_of
from ..probes.probe import Phase, Probe, Setup
from ..text import Text
from ..types import Baseline, Skip

Probes = Sequence[Probe[object]]
OVER_BUDGET = Text("the budget was too small", "预算不够")


def skipping(probes: Iterable[Probe[object]], why: Text) -> list[Skip]:
    names = tuple(probe.name for probe in probes)
    return [Skip(why, names)] if names else []


def in_phase(probes: Probes, *phases: Phase) -> Probes:
    return [probe for probe in probes if probe.schedule.phase in phases]


def _why_not(probe: Probe[object], setup: Setup, depth: str) -> Text | None:
    if any(ability in setup.lacks_abilities for ability in probe.schedule.needs):
        return Text("it cannot be done through a client", "经由客户端时查不了")
    if not probe.schedule.demanded(setup):
        if setup.only is not None and probe.name not in setup.only:
            return Text("not among --probes", "不在 --probes 之内")
        if setup.only is None and depth not in probe.schedule.depths:
            needed = probe.schedule.depths[0]
            return Text(f"it takes --depth {needed}", f"需要 --depth {needed}")
    return probe.schedule.skip(setup)


def select(setup: Setup, depth: str) -> tuple[Probes, list[Skip]]:
    grouped: dict[Text | None, list[Probe[object]]] = {}
    for probe in PROBES:
        grouped.setdefault(_why_not(probe, setup, depth), []).append(probe)
    skips = [skip for why, probes in grouped.items() if why for skip in skipping(probes, why)]
    return grouped.get(None, []), skips


def efforts_asked_for(baseline: Baseline) -> list[str]:
    """The effort tiers that a check against this baseline puts on requests of its own."""
    setup = Setup(signals_of(baseline), baseline)
    requests = (request for probe in PROBES for request in next(probe.plan(setup, ()), ()))
    return list(dict.fromkeys(request.effort for request in requests if request.effort))
