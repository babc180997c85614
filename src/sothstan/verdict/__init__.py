"""The verdict. Pure: signals and baselines in, a `Verdict` out.

It assumes that replies are independent draws, and that an honest endpoint behaves as one of the
claimed model's baselines did. Under that assumption `exact` bounds the rate of false rejections,
whatever `profile` and `planner` are tuned to. A failed request is a missing observation.
"""

from .decision import Verdict, decide
from .thresholds import THRESHOLDS_DOC

__all__ = ["THRESHOLDS_DOC", "Verdict", "decide"]
