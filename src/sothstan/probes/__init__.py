"""The table of probes, and the one path from observations to signals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import cast
from weakref import WeakKeyDictionary

from ..types import Baseline, Observation, Signal
from . import channel, prompt_cache, rehearsal
from .bill import ledger, markups, template, token_count
from .bill.template import opening_request
from .features import attachments, damage, thinking
from .model import lists, precision, questions, reasoning, work
from .probe import Phase, Probe
from .service import errors, limits, stored_replies
from .signals import Signals, Traffic
from .tampering import (
    commands,
    context,
    crossing,
    gateway,
    integrity,
    juice,
    override,
    recall,
    tools,
)

__all__ = [
    "BY_NAME",
    "LEDGER",
    "PROBES",
    "gathered",
    "opening_request",
    "outdated_in",
    "read",
    "signals_of",
]


# Judged in this order, so that a probe knows the shifts and signs of those above it.
_TABLE = (
    questions.PROBE,
    lists.PROBE,
    token_count.PROBE,
    template.PROBE,
    markups.PROBE,
    rehearsal.PROBE,
    prompt_cache.PROBE,
    ledger.PROBE,
    commands.DICTATION_PROBE,
    commands.INJECTION_PROBE,
    crossing.PROBE,
    recall.SYSTEM_PROMPT_PROBE,
    recall.EARLIER_TURNS_PROBE,
    tools.PROBE,
    reasoning.PROBE,
    work.PROBE,
    limits.PROBE,
    errors.PROBE,
    stored_replies.PROBE,
    precision.PROBE,
    integrity.PROBE,
    override.PROBE,
    juice.PROBE,
    context.PROBE,
    gateway.PROBE,
    attachments.PROBE,
    thinking.PROBE,
    damage.PROBE,
    channel.PROBE,
)
# Only a probe's own reading ever reaches its `judge`, so the table can forget its type.
PROBES = cast(tuple[Probe[object], ...], _TABLE)
BY_NAME: Mapping[str, Probe[object]] = {probe.name: probe for probe in PROBES}
LEDGER = BY_NAME[ledger.NAME]
"""A run reads the relay's ledger only if it takes this probe."""


def read(observations: Iterable[Observation]) -> list[Signal]:
    """One signal for each probe. Live runs, `score` and baselines all come through here."""
    seen: dict[str, list[Observation]] = {probe.name: [] for probe in PROBES}
    for observation in observations:
        seen[observation.id.probe].append(observation)
    return [Signal(name, BY_NAME[name].read(own), tuple(own)) for name, own in seen.items()]


def gathered(signals: Iterable[Signal]) -> Signals:
    """`signals` holds one for each probe."""
    every = list(signals)
    own = [each for signal in every for each in signal.observations if each.id.peer is None]
    replies = [(BY_NAME[each.id.probe], each) for each in own if each.fault is None]
    traffic = Traffic(
        own,
        plain=[each for probe, each in replies if probe.records.plain],
        short=[each for probe, each in replies if probe.schedule.phase is not Phase.LONG],
        bare=[each for probe, each in replies if probe.records.bare(each.id.key)],
    )
    return Signals(every, traffic)


_NONE = gathered(read(()))
_OF_BASELINES: WeakKeyDictionary[Baseline, Signals] = WeakKeyDictionary()


def outdated_in(baseline: Baseline) -> list[Probe[object]]:
    """The probes whose record an earlier version made, and which cannot be compared with ours."""
    versions = baseline.probe_versions
    return [
        probe
        for probe in PROBES
        if versions.get(probe.name, probe.records.version) < probe.records.version
    ]


def signals_of(baseline: Baseline | None) -> Signals:
    """Read once for as long as the baseline lives, since an audit reuses it for every target."""
    if baseline is None:
        return _NONE
    if baseline not in _OF_BASELINES:
        old = outdated_in(baseline)
        usable = (each for each in baseline.observations if BY_NAME[each.id.probe] not in old)
        _OF_BASELINES[baseline] = gathered(read(usable))
    return _OF_BASELINES[baseline]
