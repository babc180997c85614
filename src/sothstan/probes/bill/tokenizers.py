"""Naming the tokenizer behind a set of counts, from the bank of public ones."""

from __future__ import annotations

from collections.abc import Mapping

from ...catalog.tokenizer_bank import BANK
from .curves import Fit, fit
from .texts import TEXTS, TWINS, key_for

_KEYS = [key_for(text) for text in TEXTS]
_TWIN_KEYS = [(key_for(first), key_for(second)) for first, second in TWINS]
COUNTS = {name: dict(zip(_KEYS, entry.counts, strict=True)) for name, entry in BANK.items()}
OPENAI = frozenset({"o200k", "cl100k"})
"""Gateways recount with these when an upstream gives no usage."""


def identify(counts: Mapping[str, int]) -> dict[str, Fit] | None:
    """The tokenizers that match, with any offset and markup. `None` if too few texts are ours."""
    fits = {name: fit(counts, known, strict=True) for name, known in COUNTS.items()}
    if None in fits.values():
        return None
    return {name: each for name, each in fits.items() if each and each.kind in ("same", "scaled")}


def could_be_recount(counts: Mapping[str, int]) -> bool:
    """Whether a gateway may have made these counts itself, with tiktoken or by character class."""
    twins = [(counts[a], counts[b]) for a, b in _TWIN_KEYS if a in counts and b in counts]
    if not twins or any(abs(a - b) <= 1 for a, b in twins):
        return True
    fits = (fit(counts, known) for name, known in COUNTS.items() if name in OPENAI)
    return any(each and each.kind != "other" for each in fits)
