"""The verdict: signals and baselines in, a `Verdict` out. It knows no probe by name.

A failed request is a missing observation, and never evidence.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .decision import decide as decide
    from .report import Verdict as Verdict
    from .thresholds import THRESHOLDS_DOC as THRESHOLDS_DOC
else:
    # These load every probe, which reading a history does not need.
    _HOMES = {"THRESHOLDS_DOC": ".thresholds", "Verdict": ".report", "decide": ".decision"}
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)
