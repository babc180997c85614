"""Mock models and relays, for `selftest`, tests and benchmarks.

Nothing here imports the rest of the package, so one mistake cannot pass on both sides.
"""

from . import changes
from .calls import Call, Completion, Refusal
from .models import AQUA, BREEZE, CORAL, CORAL_MINI, DUNE, FERN, WITH_REFERENCES, Model
from .relay import Relay
from .server import serve

__all__ = [
    "AQUA",
    "BREEZE",
    "CORAL",
    "CORAL_MINI",
    "DUNE",
    "FERN",
    "WITH_REFERENCES",
    "Call",
    "Completion",
    "Model",
    "Refusal",
    "Relay",
    "changes",
    "serve",
]
