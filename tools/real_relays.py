"""Mock relays under real models' names, which count, think, cache and pool as their vendors do.

They count with real tokenizers, which need Python 3.12:

pip install -e . ctok tiktoken && pip install --no-deps litellm

Their answers are the mock's `coral`'s, and `check` gives its reference the vendor's name.
"""

from __future__ import annotations

import gzip
import json
import random
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from gen_tokenizer_bank import LOADERS

import sothstan
from sothstan.identity.references.references import References, unpack
from sothstan.mock import CORAL, Call, Completion, Refusal, Relay
from sothstan.mock.changes import Change
from sothstan.mock.models import length_asked
from sothstan.runner.results import Result

URL = "http://localhost/v1"
APIS = ("chat", "responses", "messages", "gemini")
LIST_THINKING = ((25, 70), (120, 210), (60, 2900), (1100, 1250), (3500, 6500))
"""Made-up models' least and most thinking before a list, for want of recorded counts."""
_WRITER = replace(CORAL, count=len)


_MADE_UP: dict[str, tuple[str, Callable[[str], int]]] = {
    "next_claude": ("claude4.7", lambda text: len(text.encode()) // 13),
    "single_digits": ("o200k", lambda text: len(re.findall(r"(?<=\d)\d|[\u7000-\u7fff]", text))),
}
"""Tokenizers that are not in the bank: one that is, and the tokens that it takes beyond that."""


@cache
def counter(tokenizer: str) -> Callable[[str], int]:
    real, more = _MADE_UP.get(tokenizer, (tokenizer, lambda text: 0))
    count = LOADERS[real]().count
    return lru_cache(4096)(lambda text: count(text) + more(text))


@dataclass(frozen=True)
class RealModel:
    name: str
    tokenizer: str
    apis: tuple[str, ...]
    """The protocols that relays offer it over, its own first."""
    template: int = 7
    """Tokens around a request's first message. Each further one takes four."""
    tool_prompt: int = 20
    """Tokens that the vendor adds for tools, beyond their definitions."""
    end_of_turn: int = 1
    thinking: Literal["none", "itemised", "hidden"] = "none"
    """`hidden` thinking is billed as output with no sign of it, and comes on top of the cap."""
    always_thinks: bool = False
    """The effort `none` is refused where thinking is itemised, and ignored where it is hidden."""
    list_thinking: Sequence[int] = (25, 70)
    """Thinking before a list is drawn between two of these counts, and grows with the list."""
    drafts: bool = False
    """It writes every answer out in its thinking first, so thinking looks like a factor of two."""
    channels: tuple[int, ...] = (0,)
    """Tokens that each channel of a pool adds to the template. Each request draws one."""

    def count(self, text: str) -> int:
        return counter(self.tokenizer)(text) if text else 0

    def _input(self, call: Call) -> int:
        uses = [text for use in call.uses for text in (json.dumps(use.arguments), use.result)]
        messages = [*filter(None, [call.system]), *call.turns, *uses]
        tokens = self.template - 4 + sum(self.count(message) + 4 for message in messages)
        if call.tools:
            tokens += self.tool_prompt + self.count(json.dumps(call.body["tools"]))
        return tokens + 800 * len(call.attachments) + call.rng.choice(self.channels)

    def _thought(self, call: Call, text: str) -> int:
        quiet = call.effort in ("none", "off")
        if quiet and self.always_thinks and self.thinking == "itemised":
            raise Refusal(400, "this model does not support turning thinking off")
        if self.thinking == "none" or (quiet and not self.always_thinks):
            return 0
        if length := length_asked(call.prompt):
            low, high = sorted(call.rng.choices(self.list_thinking, k=2))
            return round(call.rng.uniform(0.97 * low, 1.03 * high) * length / 310)
        draft = self.count(text) * call.rng.uniform(0.95, 1.2) if self.drafts else 0
        return round(draft) + call.rng.randint(10, 60 if self.drafts else 200)

    def __call__(self, call: Call) -> Completion:
        reply = _WRITER(replace(call, cap=None))
        text, thought = reply.text, self._thought(call, reply.text)
        room, hidden = call.cap or 10**6, self.thinking == "hidden"
        if not hidden:  # the mock's model may have thought because the request demanded it
            thought = min(thought or reply.thinking_tokens, room)
            room -= thought
        if capped := self.count(text) > room:
            fits = bisect_right(range(len(text)), room, key=lambda end: self.count(text[:end]))
            text = text[: fits - 1]
        calls = sum(self.count(json.dumps(each)) for each in reply.tool_calls)
        written = thought + (room if capped else self.count(text) + calls + self.end_of_turn)
        return replace(
            reply,
            model=self.name,
            text=text,
            input_tokens=self._input(call),
            output_tokens=written * call.choices,
            capped=capped,
            thinking="" if hidden or not thought else reply.thinking or "Let me think.",
            thinking_tokens=0 if hidden else thought,
        )


_OPENAI, _ANTHROPIC = ("responses", "chat"), ("messages", "chat")
_CLAUDE = {"apis": _ANTHROPIC, "tool_prompt": 500, "end_of_turn": 3}
GPT = RealModel("gpt-5.4", "o200k", _OPENAI, end_of_turn=4)
NEW_GPT = RealModel("gpt-6-sol", "o200k", _OPENAI, end_of_turn=4)
OLD_CLAUDE = RealModel("claude-sonnet-4-6", "claude3", **_CLAUDE)
CLAUDE = RealModel("claude-opus-5-5", "claude4.7", template=11, **_CLAUDE)
FUTURE_CLAUDE = RealModel("claude-opus-6", "next_claude", template=11, **_CLAUDE)
GEMINI = RealModel(
    "gemini-3.5-flash", "single_digits", ("gemini", "chat"), template=1, end_of_turn=0
)
"""Gemini's tokenizer is not public, so a made-up one stands in."""
MODELS = (GPT, NEW_GPT, OLD_CLAUDE, CLAUDE, FUTURE_CLAUDE, GEMINI)


def recorded_thinking(path: Path) -> list[list[int]]:
    """For each model that thought, its `thinking_tokens` in a gzipped file of recorded lists."""
    by_model: dict[str, list[int]] = {}
    for each in json.loads(gzip.decompress(path.read_bytes()))["lists"]:
        by_model.setdefault(each["model"], []).append(each.get("thinking_tokens") or 0)
    return [counts for counts in by_model.values() if any(counts)]


@dataclass(frozen=True)
class RealRelay:
    model: RealModel
    api: str
    accounts: int = 1
    sticky: bool = False

    def relay(self, *changes: Change, seed: int = 0, **options) -> Relay:
        pool = {"accounts": self.accounts, "sticky": self.sticky, "seed": seed, **options}
        return Relay({self.model.name: self.model}, *changes, apis=[self.api], **pool)

    def check(self, *changes: Change, seed: int = 0, **options) -> Result:
        """A default check with no baseline. `options` go to `verify`, `transport` among them."""
        defaults = {
            "transport": self.relay(*changes, seed=seed),
            "references": references_as(self.model.name),
            "api": self.api,
            "rng": random.Random(seed),
            "concurrency": 1,
        }
        return sothstan.verify(URL, self.model.name, **(defaults | options))


@cache
def references_as(name: str) -> References:
    text = (files("sothstan") / "catalog" / "demo_references.json").read_text("utf-8")
    return unpack(json.loads(text.replace(json.dumps(CORAL.name), json.dumps(name))))


def draw(rng: random.Random, list_thinking: Sequence[Sequence[int]] = LIST_THINKING) -> RealRelay:
    """An honest relay. Two in three think, half are pools of channels, and a third of accounts."""
    model = replace(
        rng.choice(MODELS),
        thinking=rng.choice(("none", "itemised", "hidden")),
        always_thinks=rng.random() < 0.5,
        list_thinking=tuple(rng.choice(list_thinking)),
        drafts=rng.random() < 0.25,
        channels=rng.choice([(0,), (0,), (0,), (0, 6), (0, 0, 0, 0, 300), (0, 3, 11, 18)]),
    )
    return RealRelay(model, rng.choice(model.apis), rng.choice((1, 1, 10)), rng.random() < 0.5)
