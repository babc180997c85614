"""How a model thinks before an answer, and how the answer opens."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ...identity.baselines.questions import vary
from ...identity.baselines.words import words
from ...identity.interface import Sign
from ...stats import fisher_tail, log_e_value
from ...text import Text
from ...types import Answer, Area, Baseline, Reply, Request, RequestId, Shift, Threshold
from ..judgement import NO_RECORD, TOO_FEW_REPLIES, Case, Judgement
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup

NAME = "reasoning"
ALPHA = Threshold("alpha_reasoning", 0.0005, "The reasoning probe's part of alpha")
THINKING_GAP = Threshold(
    "thinking_gap", 0.2, "Difference in the share of replies that think, which is another mode"
)
THINKING_CHANCE = Threshold(
    "thinking_chance",
    0.001,
    "Where both sides think only at times, the chance below which `thinking_gap` counts",
)

_PROMPT = (
    "A tank holds 240 litres and loses 15 an hour. When is it a quarter full? Explain briefly."
)
_CAP = 32
_IN_BASELINE, _IN_CHECK = 20, 4
_OPENING = 60
"""Characters that fit in the cap, so that ignoring the cap changes nothing."""
_MARKERS = {"bold": r"\*\*", "heading": r"(?m)^#", "latex": r"\\[(\[]|\$"}
_MIN_CALIBRATION = 8
_BROKEN_HABIT = Threshold(
    "broken_habit",
    200,
    "Weight of a reply for each of the baseline's habits of thinking that it breaks",
)


class Traits(NamedTuple):
    by_reply: Sequence[Answer]
    """In an order that does not depend on the replies."""


def _traits(reply: Reply) -> Answer:
    """What of the thinking is shown, its length and first word, then the answer's style."""
    if not reply.text.strip():
        return ()
    shown = ("text" if reply.thinking else "silent") + ("+count" if reply.thinking_tokens else "")
    length = (len(reply.thinking) or reply.thinking_tokens or 0).bit_length()
    opening = reply.text.lstrip()[:_OPENING]
    style = "+".join(name for name, pattern in _MARKERS.items() if re.search(pattern, opening))
    first_word = words(reply.thinking, 1) or ("-",)
    return shown, str(length), *first_word, style or "plain", *words(opening, 2)


def _plan(setup: Setup, seen: Seen) -> Plan:
    yield [
        Request(RequestId.of(NAME, i), (vary(_PROMPT, setup.rng),), _CAP, normalise=_traits)
        for i in range(_IN_BASELINE if setup.collecting else _IN_CHECK)
    ]


def _without_line_breaks(traits: Answer) -> Answer:
    """Format 1 counted a line break as a mark of style, but gateways add and remove them."""
    style = [re.sub(r"(^|\+)lines$", "", each) or "plain" for each in traits[3:4]]
    return (*traits[:3], *style, *traits[4:])


def _read(seen: Seen) -> Traits:
    ordered = sorted(seen, key=lambda each: each.id.key)
    return Traits([_without_line_breaks(each.answer) for each in ordered if each.answer])


def _thinks_otherwise(ours: Seen, theirs: Seen, baseline: Baseline) -> bool:
    """A model that decides for itself when to think does so by the prompt, and by chance. A side
    that always or never thinks may have a setting that says so, and needs no further proof."""
    if not ours:
        return False
    by_probe: dict[str, list[bool]] = {}
    for each in theirs:
        by_probe.setdefault(each.id.probe, []).append(each.thought)
    rates = {probe: fmean(thought) for probe, thought in by_probe.items()}
    on_questions, known_from = baseline.thinking, baseline.size
    if on_questions is None:
        on_questions, known_from = fmean([each.thought for each in theirs] or [False]), len(theirs)
    due = fmean(rates.get(each.id.probe, on_questions) for each in ours)
    thought = [each.thought for each in ours]
    if abs(fmean(thought) - due) <= THINKING_GAP:
        return False
    if due in (0, 1) or len(set(thought)) == 1:
        return True
    usual = [at < round(due * known_from) for at in range(known_from)]
    return min(fisher_tail(thought, usual), fisher_tail(usual, thought)) < THINKING_CHANCE


def _mode_differs(case: Case) -> bool:
    """Another effort or thinking mode shifts answers with no change of model."""
    if case.baseline is None:
        return False
    traffic, wanted = case.endpoint.traffic, case.baseline.shape
    if _thinks_otherwise(traffic.plain, case.claimed.traffic.plain, case.baseline):
        return True
    ours, theirs = traffic.thinking, case.claimed.traffic.thinking
    dropped = any("effort" in each.dropped for each in traffic.plain)
    effort = None if dropped else (case.run.shape or wanted).effort
    return effort != wanted.effort and bool(ours or theirs or wanted.effort)


def _test(new: Sequence[Answer], old: Sequence[Answer]) -> Judgement:
    """One block of the exact test, weighing a reply by the design's habits that it breaks."""
    design, calibration = old[: len(old) // 4], old[len(old) // 4 :]
    if len(calibration) < _MIN_CALIBRATION or not new:
        return Judgement(unchecked=TOO_FEW_REPLIES if old else NO_RECORD)
    # A gateway may hide the thinking's text or its count, which says nothing of the model.
    if any(traits[0] not in {each[0] for each in design} for traits in new):
        why = Text(
            "its thinking is not shown as the baseline's was", "思考过程的展示方式与基线不同"
        )
        return Judgement(unchecked=why)
    habits = set.intersection(*(set(enumerate(traits)) for traits in design))

    def weights(side: Sequence[Answer]) -> list[float]:
        return [_BROKEN_HABIT ** len(habits - set(enumerate(traits))) for traits in side]

    rejects = log_e_value(weights(calibration), weights(new)) >= -math.log(ALPHA)
    return Judgement(signs=[Sign.REJECTS] if rejects else [])


def _judge(traits: Traits, case: Case) -> Judgement:
    if _mode_differs(case):
        return Judgement(shifts=[Shift.THINKING], unchecked=Shift.THINKING.text)
    if why := case.incomparable or case.asked_otherwise:
        return Judgement(unchecked=why)
    return _test(traits.by_reply, case.claimed.of(Traits).by_reply)


PROBE = Probe(
    NAME,
    Text("how it thinks", "思考方式"),
    Area.MODEL,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9]{1,3}", plain=True),
    schedule=Schedule(
        priority=30, skip=lambda setup: setup.needs_record(setup.claimed.of(Traits).by_reply)
    ),
)
