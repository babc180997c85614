"""Whether the endpoint thinks as the baseline's did."""

from __future__ import annotations

import math

from ..probes.probe import Readings
from ..stats import log_e_value
from ..types import Answer, Shape
from . import thresholds

_MIN_CALIBRATION = 8
_BROKEN_HABIT = 200.0


def mode_differs(here: Readings, claimed: Readings, shape: Shape, baseline_shape: Shape) -> bool:
    """Another effort or thinking mode shifts answers with no change of model."""
    ours, theirs = here["replies"]["thinking"], claimed["replies"]["thinking"]
    if ours is not None and abs(ours - (theirs or 0.0)) > thresholds.THINKING_GAP:
        return True
    effort = None if here["replies"]["effort_dropped"] else shape.effort
    return effort != baseline_shape.effort and bool(ours or theirs or baseline_shape.effort)


def traits_rejected(here: Readings, claimed: Readings) -> bool:
    """One block of the exact test, weighing a reply by the design's habits that it breaks."""
    new: list[Answer] = here.get("reasoning", {}).get("traits", [])
    old: list[Answer] = claimed.get("reasoning", {}).get("traits", [])
    design, calibration = old[: len(old) // 4], old[len(old) // 4 :]
    if len(calibration) < _MIN_CALIBRATION or not new:
        return False
    # A gateway may hide the thinking's text or its count, which says nothing of the model.
    if any(traits[0] not in {each[0] for each in design} for traits in new):
        return False
    habits = set.intersection(*(set(enumerate(traits)) for traits in design))

    def weights(side: list[Answer]) -> list[float]:
        return [_BROKEN_HABIT ** len(habits - set(enumerate(traits))) for traits in side]

    return log_e_value(weights(calibration), weights(new)) >= -math.log(thresholds.ALPHA_REASONING)
