"""The input tokens that an endpoint reports for twenty texts."""

from __future__ import annotations

from typing import Any

from ..types import Request, text_id
from .probe import Probe, Seen, Setup
from .texts import TEXTS, adversarial_texts

SMALL_CAP = 16
"""The least that the Responses API accepts."""
_BRIEF = 6


def prompt_for(text: str) -> str:
    """Text stands on both sides, so that no template's own tokens can merge with the text's."""
    return f"Note this down.\n{text}\nJust reply OK."


def key_for(text: str) -> str:
    return text_id(prompt_for(text))


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    texts = adversarial_texts(setup.seed) if setup.adversarial else TEXTS
    return [
        Request(f"token_count/{key_for(text)}", (prompt_for(text),), SMALL_CAP)
        for text in texts[: _BRIEF if setup.brief else None]
    ]


def read_counts(seen: Seen) -> dict[str, Any]:
    """The reported input tokens of each request that has any."""
    return {key: each.input_tokens for key, each in seen.items() if each.input_tokens}


PROBE = Probe(_plan, read_counts)
