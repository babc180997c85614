"""An upstream's prompt cache, by each vendor's published rules. Nothing in it expires."""

from __future__ import annotations

import re
import threading
import zlib
from dataclasses import replace
from typing import NamedTuple

from .calls import Call, Completion, Handler, Use


class Rules(NamedTuple):
    minimum: int
    """The tokens of the shortest prefix that is cached."""
    needs_marks: bool = False
    bills_writes: bool = False
    step: int = 1
    """Reads are rounded down to a multiple of this."""
    system_alone: bool = True
    """Whether the system prompt is reused under another first message."""


def _claude(minimum: int) -> Rules:
    return Rules(minimum, needs_marks=True, bills_writes=True)


_BY_NAME = {
    r"opus-[5-9]|fable|(sonnet|haiku)-(5[.-][5-9]|[6-9])": _claude(512),
    r"opus-4[.-]7": _claude(2048),
    r"opus-4[.-][56]|haiku-4": _claude(4096),
    r"claude": _claude(1024),
    r"gpt-(5\.[6-9]|[6-9])": Rules(1024, bills_writes=True, system_alone=False),
    r"gpt": Rules(1024, step=128),
    r"gemini-2": Rules(2048),
    r"gemini": Rules(4096),
    r"deepseek": Rules(64, step=64, system_alone=False),
}
_BY_API = {"messages": _claude(1024), "gemini": Rules(2048)}


def rules_for(call: Call) -> Rules:
    """By the model's name or, for a made-up one, by the protocol."""
    named = (rules for name, rules in _BY_NAME.items() if re.search(name, call.model))
    return next(named, _BY_API.get(call.api, _BY_NAME["gpt"]))


class _Prefix(NamedTuple):
    turns: tuple[str, ...]
    uses: tuple[Use, ...]
    tokens: int

    def begins(self, call: Call) -> bool:
        turns, uses = call.turns[: len(self.turns)], call.uses[: len(self.uses)]
        return (turns, uses) == (self.turns, self.uses)


def _early_system(call: Call) -> str:
    return call.system.removesuffix(call.late_system)


def _system_share(call: Call, model: Handler) -> float:
    """The share of the input that comes before the first message."""
    count = getattr(model, "count", len)
    head = sum(map(count, [_early_system(call), *call.tools]))
    rest = sum(map(count, [call.late_system, *call.turns, *(use.result for use in call.uses)]))
    return float(head / (head + rest or 1))


class PromptCache:
    """Wraps a model, and fills in the cache figures of the replies that have none."""

    def __init__(self, accounts: int = 1, sticky: bool = False) -> None:
        self._accounts, self._sticky = accounts, sticky
        self._stored: dict[int, list[_Prefix]] = {}
        self._lock = threading.Lock()

    def __call__(self, model: Handler) -> Handler:
        return lambda call: self._metered(call, model(call), model)

    def _account(self, call: Call) -> int:
        if self._sticky and call.session:
            return zlib.crc32(call.session.encode()) % self._accounts
        return call.rng.randrange(self._accounts) if self._accounts > 1 else 0

    def _metered(self, call: Call, reply: Completion, model: Handler) -> Completion:
        if reply.cache_reads is not None or not reply.input_tokens:
            return reply
        rules, total = rules_for(call), reply.input_tokens - 3  # the reply's opening is not cached
        reads = writes = 0
        if total >= rules.minimum and (call.cache_marks or not rules.needs_marks):
            new = [_Prefix(call.turns, call.uses, total)]
            if rules.system_alone:
                new.append(_Prefix((), (), int(total * _system_share(call, model))))
            owner = self._account(call), reply.model
            head = owner, call.tools, _early_system(call), call.attachments
            with self._lock:
                stored = self._stored.setdefault(hash(head), [])
                longest = max((each.tokens for each in stored if each.begins(call)), default=0)
                stored += [p for p in new if p.tokens >= rules.minimum and p not in stored]
            reads = min(longest, total) // rules.step * rules.step
            writes = total - reads
        reported = writes if rules.bills_writes else None
        return replace(reply, cache_reads=reads, cache_writes=reported)
