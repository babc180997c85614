"""Whether the endpoint thinks as the baseline's did."""

from __future__ import annotations

import math
from collections import Counter

from ..probes.probe import Readings
from ..stats import log_e_value
from ..types import Answer, Shape
from . import thresholds
from .profile import Profile

_MIN_CALIBRATION = 8


def mode_differs(here: Readings, claimed: Readings, shape: Shape, baseline_shape: Shape) -> bool:
    """Another effort or thinking mode shifts answers with no change of model."""
    ours, theirs = here["replies"]["thinking"], claimed["replies"]["thinking"]
    if ours is not None and abs(ours - (theirs or 0.0)) > thresholds.THINKING_GAP:
        return True
    effort = None if here["replies"]["effort_dropped"] else shape.effort
    return effort != baseline_shape.effort and bool(ours or theirs or baseline_shape.effort)


def traits_rejected(here: Readings, claimed: Readings) -> bool:
    """One block of the exact test, weighing each reply by its surprise under the design replies."""
    new: list[Answer] = here.get("reasoning", {}).get("traits", [])
    old: list[Answer] = claimed.get("reasoning", {}).get("traits", [])
    design, calibration = old[: len(old) // 4], old[len(old) // 4 :]
    if len(calibration) < _MIN_CALIBRATION or not new:
        return False
    # A gateway may hide the thinking's text or its count, which says nothing of the model.
    shown = Counter(traits[0] for traits in design)
    if any(traits[0] not in shown for traits in new):
        return False
    profile = Profile({"": design})
    weights = [
        [math.exp(-max(s, -30.0)) for s in profile.scores("", side)] for side in (calibration, new)
    ]
    return log_e_value(*weights) >= -math.log(thresholds.ALPHA_REASONING)
