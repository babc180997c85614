"""What a relay's ledger says of one run's own requests. A report keeps it, to be judged again.

It holds no balance, and nothing from the log of the key's other requests. Sums are in the site's
dollars.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...catalog.prices import Price
from ...types import Usage


class Charge(NamedTuple):
    """One attempt at a request."""

    outcome: Literal["answered", "failed", "lost"]
    """A failed one got an error status. A lost one ended with its usage unknown, as a timeout
    does, and an honest relay may bill it."""
    usage: Usage = Usage()
    """As the reply gave it."""
    amount: float | None = None
    """What the log, or the reply itself, says that it cost."""
    due: float | None = None
    """What it should have cost, by the relay's own figures."""


Purpose = Literal["opening", "invalid", "run", "sample"]
"""An invalid request shows whether failures cost money. A sample is one request sent alone, whose
deduction can be tied to it."""


class Stretch(NamedTuple):
    """The attempts between two readings of the ledger's totals."""

    purpose: Purpose
    charges: tuple[Charge, ...]
    deducted: float | None = None
    """How far the total rose. `None` if it is unknown, or if it is known to hold others' use."""
    due: float | None = None
    alone: bool = False
    """The ledger itself counts no other request in that time."""


@dataclass(frozen=True)
class Statement:
    gateway: str
    stretches: tuple[Stretch, ...]
    rounding: float = 0.0
    yuan: float | None = None
    dues_are_complete: bool = False
    discounts_cache: bool = True
    list_multiple: float | None = None
    published: tuple[Price, ...] = ()
    """From `rounding` to here, each is as in `Ledger`."""
    logged: tuple[Price, ...] = ()
    upstream: tuple[str, ...] = ()
    """The rates and the other names of the model that the log gives for our requests."""
    shared: bool = False
    """The key is known to have served other requests during the run."""
