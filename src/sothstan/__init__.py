"""Find out whether an LLM endpoint serves the model you pay for."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._version import __version__ as __version__

if TYPE_CHECKING:
    from . import errors as errors
    from . import http as http
    from . import probes as probes
    from . import verdict as verdict
    from .audits.targets import Target as Target
    from .commands.audit import audit as audit
    from .commands.check import verify as verify
    from .commands.collect import collect_baseline_signals as collect_baseline_signals
    from .commands.compare import compare as compare
    from .commands.history import history as history
    from .commands.identify import identify as identify
    from .commands.list_baselines import list_baselines as list_baselines
    from .commands.merge import merge as merge
    from .commands.probe import probe as probe
    from .commands.score import score as score
    from .commands.selftest import selftest as selftest
    from .errors import ApiError as ApiError
    from .errors import BudgetExceeded as BudgetExceeded
    from .errors import SothstanError as SothstanError
    from .http.client import ApiClient as ApiClient
    from .storage.baseline import load_baseline as load_baseline
    from .storage.baseline import save_baseline as save_baseline
    from .types import Baseline as Baseline
    from .types import Signal as Signal
    from .types import VerdictLabel as VerdictLabel
    from .verdict import Verdict as Verdict
    from .verdict import decide as decide
else:
    # Each name is loaded at its first use, since every start of the command line passes here.
    _HOMES = {
        "ApiClient": "http.client",
        "ApiError": "errors",
        "Baseline": "types",
        "BudgetExceeded": "errors",
        "Signal": "types",
        "SothstanError": "errors",
        "Target": "audits.targets",
        "Verdict": "verdict",
        "VerdictLabel": "types",
        "audit": "commands.audit",
        "collect_baseline_signals": "commands.collect",
        "compare": "commands.compare",
        "decide": "verdict",
        "history": "commands.history",
        "identify": "commands.identify",
        "list_baselines": "commands.list_baselines",
        "load_baseline": "storage.baseline",
        "merge": "commands.merge",
        "probe": "commands.probe",
        "save_baseline": "storage.baseline",
        "score": "commands.score",
        "selftest": "commands.selftest",
        "verify": "commands.check",
    }
    _PARTS = ("errors", "http", "probes", "verdict")
    __all__ = [*_HOMES, "__version__"]

    def __getattr__(name):
        if name in _PARTS:
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__():
        return sorted({*globals(), *_HOMES, *_PARTS})
