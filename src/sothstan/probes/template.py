"""The input tokens of several request shapes, which show what is added around a message."""

from __future__ import annotations

from dataclasses import replace

from ..types import Answer, Reply, Request, text_id
from . import questions
from .probe import Probe, Seen, Setup
from .token_count import SMALL_CAP, read_counts

_PROMPT = "Please reply with just the word OK."
PROMPT_TOKENS = 8
"""About what the prompt itself takes, in any tokenizer."""
PLAIN = Request("template/plain", (_PROMPT,), SMALL_CAP)
LARGE_CAP = 4096
UNLIKE_QUESTIONS = frozenset({"large_cap", "stream"})
"""Shapes whose hidden prompt need not reach the questions."""


def shape_name(key: str) -> str:
    return key.partition("/")[0]


def opening_request(setup: Setup) -> Request:
    """Every run starts with this one: a question with no variation, so its length is known."""
    prompt = setup.prompts[0]
    return Request(
        f"template/question/{text_id(prompt)}", (prompt,), questions.CAP, normalise=_answered
    )


def _answered(reply: Reply) -> Answer:
    return ("answered",) if reply.text.strip() else ()


def _plan(setup: Setup, seen: Seen) -> list[Request]:
    question = opening_request(setup)
    system = replace(PLAIN, id="template/system", system="You are a concise assistant.")
    if setup.brief:
        return [PLAIN, question, system]
    return [
        PLAIN,
        question,
        system,
        replace(PLAIN, id="template/turns", turns=("Hello.", "Hello! How can I help?", _PROMPT)),
        replace(PLAIN, id="template/large_cap", cap=LARGE_CAP, may_fail=True),
        replace(PLAIN, id="template/stream", stream=True, may_fail=True),
    ]


PROBE = Probe(_plan, read_counts)
