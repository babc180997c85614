"""The verdict: signals and baselines in, a `Verdict` out. It knows no probe by name.

A failed request is a missing observation, and never evidence.
"""

from .decision import decide
from .report import THRESHOLDS_DOC, Verdict

__all__ = ["THRESHOLDS_DOC", "Verdict", "decide"]
