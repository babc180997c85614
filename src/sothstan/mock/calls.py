"""A request and its reply inside the mock, whatever the protocol."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Use(NamedTuple):
    """An earlier call of a tool, and the result that was sent back."""

    name: str
    arguments: Any
    result: str


@dataclass(frozen=True)
class Call:
    api: str
    model: str
    turns: tuple[str, ...]
    system: str = ""
    cap: int | None = None
    temperature: float | None = None
    effort: str | None = None
    logprobs: bool = False
    choices: int = 1
    tools: tuple[str, ...] = ()
    """The names of those on offer."""
    uses: tuple[Use, ...] = field(default=(), hash=False)
    awaits_reading: bool = False
    """Whether the conversation ends with a tool's result."""
    stream: bool = False
    attachments: tuple[tuple[str, bytes], ...] = ()
    """Each is a media type and its data."""
    late_system: str = ""
    """The end of `system` that came after the first turn, and so is in no shared prefix."""
    cache_marks: bool = False
    session: str | None = None
    think: bool = False
    """Whether thinking was asked for outright, as Messages and Gemini allow."""
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)
    """By their names in lower case."""
    cache: Callable[[Handler], Handler] = field(default=lambda model: model, compare=False)
    """Puts a model behind the upstream's prompt cache."""
    body: Mapping[str, Any] = field(default_factory=dict, compare=False)
    rng: random.Random = field(default_factory=random.Random, compare=False)

    @property
    def tool(self) -> str | None:
        return self.tools[0] if self.tools else None

    @property
    def prompt(self) -> str:
        return self.turns[-1] if self.turns else ""


@dataclass(frozen=True)
class Completion:
    id: str
    model: str
    text: str
    input_tokens: int | None
    """All input, cache reads and writes included."""
    output_tokens: int | None
    capped: bool = False
    thinking: str = ""
    thinking_tokens: int = 0
    logprobs: tuple[float, ...] | None = None
    choices: int = 1
    tool_call: tuple[str, Any] | None = None
    """A name and its arguments. Over Responses, arguments that are text make a custom call."""
    force_stream: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    more_tool_calls: tuple[tuple[str, Any], ...] = ()
    """Those after `tool_call`."""
    tool_call_ids: tuple[str, ...] = ()
    """Ids for the first calls. The rest get plain ones."""
    cache_reads: int | None = None
    cache_writes: int | None = None
    """`None` leaves the figure out of the reply."""
    silent_thinking: bool = False
    """Whether the thinking block comes with no text."""
    signature: str = "E" * 344
    extra_usage: Mapping[str, Any] = field(default_factory=dict)
    """More fields for the reply's usage, such as `cost`."""

    @property
    def tool_calls(self) -> tuple[tuple[str, Any], ...]:
        return (*filter(None, [self.tool_call]), *self.more_tool_calls)


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: str = "invalid_request_error") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


Handler = Callable[[Call], Completion]
