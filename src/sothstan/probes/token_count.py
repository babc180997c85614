"""The input tokens that an endpoint reports for twenty texts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..types import Request, text_id
from .probe import Probe, Seen, Setup
from .texts import TEXTS, adversarial_texts

SMALL_CAP = 16
"""The least that the Responses API accepts."""
_BRIEF = 6
_AGAIN = "/again"


def prompt_for(text: str) -> str:
    """Text stands on both sides, so that no template's own tokens can merge with the text's."""
    return f"Note this down.\n{text}\nJust reply OK."


def key_for(text: str) -> str:
    return text_id(prompt_for(text))


def _strays(counts: dict[str, Any], setup: Setup) -> bool:
    """Whether most counts differ from the baseline's by more than one constant."""
    reference = setup.reference.get("token_count", {})
    gaps = Counter(count - reference[key] for key, count in counts.items() if key in reference)
    return bool(gaps) and max(gaps.values()) < gaps.total() / 2


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    """Counts that stray are asked again: a tokenizer repeats itself, a pool of channels may not."""
    texts = adversarial_texts(setup.seed) if setup.adversarial else TEXTS
    requests = [
        Request(f"token_count/{key_for(text)}", (prompt_for(text),), SMALL_CAP)
        for text in texts[: _BRIEF if setup.brief else None]
    ]
    if len(seen) >= len(texts) and _strays(read_counts(seen), setup):
        # Another cap, so that a cache keyed on the whole request misses it.
        requests += [replace(r, id=r.id + _AGAIN, cap=r.cap + 1) for r in requests[:_BRIEF]]
    return requests


def repeats(counts: Mapping[str, int]) -> bool | None:
    """Whether the texts that were counted twice got the same count. `None` if too few were."""
    same = [
        counts[key + _AGAIN] == count for key, count in counts.items() if key + _AGAIN in counts
    ]
    return all(same) if len(same) >= _BRIEF - 1 else None


def read_counts(seen: Seen) -> dict[str, Any]:
    """The reported input tokens of each request that has any."""
    return {key: each.input_tokens for key, each in seen.items() if each.input_tokens}


PROBE = Probe(_plan, read_counts)
