"""What one endpoint turns out to refuse or demand, and the requests that suit it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from ..types import TIERS, Reply, Request, Shape
from .faults import Fault
from .messages import THINKING_BUDGET
from .protocols import CODECS
from .refusals import NO_INSTRUCTIONS
from .writing import whole_system

MAX_HEADROOM = 8192
FIRST_HEADROOM = 2048
_NAMED = {
    "temperature": r"temperature",
    "logprobs": r"logprobs",
    "n": r"['\"`(]n['\"`)]|\bn (must|should|is|>|=)|\b(parameter|field):? n\b|candidate_?count",
    "cache_marks": r"cache_?control|prompt caching|\bsystem\b.{0,60}\bstring\b",
    "session": r"prompt_cache_key|session_?id|user_id|\bmetadata\b",
    "think": r"thinking|adaptive|budget_tokens",
    "effort": r"reasoning|thinking|effort|output_config|chat_template_kwargs",
}
_CAP = r"max_?(output_?|completion_?)?tokens"
_UNKNOWN = r"unsupported|not (supported|allowed|permitted)|unknown|unrecogni[sz]ed|不支持"
_TOO_LARGE = r"too (large|high)|at most|exceed|range|(less|greater) than|[<>]=? ?\d"
_INSTRUCTIONS = (None, "", ".")
"""Tried in turn where a system prompt is demanded. Any words would shift the answers."""
_UNNAMED_REFUSALS = {"session": 2, "cache_marks": 2, "logprobs": 4, "temperature": 4}
"""Refusals that name no parameter, after which each of these is left out, in this order."""
_NULL_REPLIES = 2
"""Unstreamed replies with nothing in them, after which an endpoint is taken to only stream."""
_LEAST_THINKING_CAP = THINKING_BUDGET + 256


class Fitted(NamedTuple):
    """A request as it is sent."""

    request: Request
    shape: Shape
    dropped: frozenset[str]
    instructions: int
    """The index in `_INSTRUCTIONS` of the stand-in for a missing system prompt."""

    @property
    def on_the_wire(self) -> Request:
        return replace(self.request, cap=0) if "cap" in self.dropped else self.request


def with_more_room(shape: Shape) -> Shape:
    return replace(shape, headroom=MAX_HEADROOM if shape.headroom else FIRST_HEADROOM)


def _says(pattern: str, fault: Fault) -> bool:
    return bool(re.search(pattern, fault.detail[:2000], re.IGNORECASE))


class Quirks:
    """What a run has learnt of an endpoint. Only `shape` is stored in a baseline."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.proven: set[str] = set()
        """The protocols that have given a reply."""
        self._refused: set[tuple[str, str, str | None]] = set()
        self._taken: set[str] = set()
        self._failed_with: Counter[str] = Counter()
        self._cap_names_refused: set[bool] = set()
        self._instructions: dict[str, int] = {}
        self._null_replies: Counter[str] = Counter()
        self._answers_unstreamed: set[str] = set()
        self._only_streams: set[str] = set()

    def fit(self, request: Request) -> Fitted:
        shape = self.shape
        effort = request.effort or shape.effort
        cap = request.cap + (0 if request.cut_by_cap else shape.headroom)
        if request.think:  # the shape's own effort is the quietest that was found
            usual = None if shape.api == "messages" else "medium"
            effort = request.effort if request.effort in TIERS[1:] else usual
            cap = max(cap, _LEAST_THINKING_CAP)
        dropped = frozenset(
            name
            for name in self._optional(request, shape.api, effort)
            if name in CODECS[shape.api].lacks
            or self._key(name, shape.api, effort) in self._refused
        )
        stream = shape.stream if request.stream is None else request.stream
        if request.stream is False and shape.api in self._only_streams:
            stream, dropped = True, dropped | {"no_stream"}
        instructions = self._instructions.get(shape.api, 0)
        marked = shape.api == "messages" and request.cached_system and "cache_marks" not in dropped
        system = request.system if marked else whole_system(request) or _INSTRUCTIONS[instructions]
        if dropped or request.cached_system or (system, cap) != (request.system, request.cap):
            request = replace(
                request,
                system=system,
                cached_system=request.cached_system if marked else None,
                session=None if "session" in dropped else request.session,
                think=request.think and "think" not in dropped,
                cap=cap,
                temperature=None if "temperature" in dropped else request.temperature,
                logprobs=request.logprobs and "logprobs" not in dropped,
                choices=1 if "n" in dropped else request.choices,
            )
        effort = None if "effort" in dropped else effort
        if (effort, stream) != (shape.effort, shape.stream):
            shape = replace(shape, effort=effort, stream=stream)
        return Fitted(request, shape, dropped, instructions)

    @staticmethod
    def _optional(request: Request, api: str, effort: str | None = None) -> list[str]:
        carried = {
            "temperature": request.temperature is not None,
            "logprobs": request.logprobs,
            "n": request.choices > 1,
            "effort": effort,
            "session": request.session,
            "cache_marks": api == "messages" and request.cached_system,
            "think": api == "messages" and request.think,
            "cap": True,
        }
        return [name for name, present in carried.items() if present]

    @staticmethod
    def _key(name: str, api: str, effort: str | None) -> tuple[str, str, str | None]:
        """Refusing one effort says nothing about another."""
        return api, name, effort if name == "effort" else None

    def taken(self, sent: Fitted) -> None:
        self.proven.add(sent.shape.api)
        self._taken.update(self._optional(sent.request, sent.shape.api))

    def adapt_to_null(self, reply: Reply, sent: Fitted) -> bool:
        """Whether to send again, because some gateways lose the text unless they stream it."""
        api = sent.shape.api
        if sent.shape.stream or api in self._answers_unstreamed:
            return False
        if reply.text or reply.tool_calls:
            self._answers_unstreamed.add(api)
            return False
        if reply.thinking or reply.finish != "stop" or not sent.request.turns:
            return False
        self._null_replies[api] += 1
        if self._null_replies[api] == _NULL_REPLIES:
            self._set_streaming(True)
        return self._null_replies[api] <= _NULL_REPLIES or api in self._only_streams

    def _set_streaming(self, stream: bool) -> None:
        self.shape = replace(self.shape, stream=stream)
        (self._only_streams.add if stream else self._only_streams.discard)(self.shape.api)

    def adapt(self, fault: Fault, request: Request, sent: Fitted) -> bool:
        """Change what a refusal names, and say whether to send again."""
        if request.may_fail:
            return False
        if fault.kind == "malformed" and fault.detail.strip() in ("", "null"):
            self.adapt_to_null(Reply(), sent)  # it is retried as any malformed reply is
        if fault.kind == "thinking":
            # A request with an effort of its own shows nothing about the room that others need.
            if request.effort or request.cut_by_cap or sent.shape.headroom >= MAX_HEADROOM:
                return False
            self.shape = replace(self.shape, headroom=with_more_room(sent.shape).headroom)
            return True
        return fault.kind in ("rejected", "server", "client") and (
            self._adapt_instructions(fault, request, sent)
            or self._rename_cap(fault, sent)
            or self._drop_parameter(fault, sent)
            or self._drop_cap(fault, sent)
            or self._adapt_streaming(fault, sent)
            or self._drop_unnamed(sent)
        )

    def _adapt_instructions(self, fault: Fault, request: Request, sent: Fitted) -> bool:
        more = sent.instructions + 1
        if whole_system(request) or more == len(_INSTRUCTIONS) or not _says(NO_INSTRUCTIONS, fault):
            return False
        self._instructions[sent.shape.api] = more
        return True

    def _rename_cap(self, fault: Fault, sent: Fitted) -> bool:
        """Switch between Chat's two names for the cap. Once a name has worked, an error that
        mentions only that name is about the cap's size."""
        newer, proven = sent.shape.completion_cap, sent.shape.api in self.proven
        old, new = "max_tokens" in fault.detail, "max_completion_tokens" in fault.detail
        named = not (proven and newer) if old and new else not proven and (new if newer else old)
        if sent.shape.api != "chat" or not named or (not newer) in self._cap_names_refused:
            return False
        self._cap_names_refused.add(newer)
        self.shape = replace(self.shape, completion_cap=not newer)
        return True

    def _drop_cap(self, fault: Fault, sent: Fitted) -> bool:
        refused = _says(_CAP, fault) and _says(_UNKNOWN, fault) and not _says(_TOO_LARGE, fault)
        return refused and "cap" not in sent.dropped and self._drop("cap", sent)

    def _drop(self, name: str, sent: Fitted) -> bool:
        self._refused.add(self._key(name, sent.shape.api, sent.shape.effort))
        return True

    def _drop_unnamed(self, sent: Fitted) -> bool:
        """A parameter that has never been taken may be refused in words that do not name it."""
        if sent.shape.api not in self.proven:
            return False
        carried = self._optional(sent.request, sent.shape.api)
        suspects = [n for n in _UNNAMED_REFUSALS if n in carried and n not in self._taken]
        self._failed_with.update(suspects)
        name = next((n for n in suspects if self._failed_with[n] >= _UNNAMED_REFUSALS[n]), None)
        return name is not None and self._drop(name, sent)

    def _drop_parameter(self, fault: Fault, sent: Fitted) -> bool:
        carried = self._optional(sent.request, sent.shape.api, sent.shape.effort)
        name = next((n for n in _NAMED if n in carried and _says(_NAMED[n], fault)), None)
        return name is not None and self._drop(name, sent)

    def _adapt_streaming(self, fault: Fault, sent: Fitted) -> bool:
        refused = fault.kind == "rejected" and _says(r"\bstream|流式", fault)
        worked = self.proven if sent.shape.stream else self._answers_unstreamed
        if not refused or sent.shape.api in worked:
            return False
        self._set_streaming(not sent.shape.stream)
        return True


_REFUSALS = 3
"""A prompt is no longer sent once this many prompts at least as long have been refused."""


def _length(request: Request) -> int:
    return sum(len(str(turn)) for turn in request.turns) + len(whole_system(request) or "")


class ShortPrompts:
    """Learns that an endpoint refuses short prompts, as some relays do to stop test traffic."""

    def __init__(self) -> None:
        self._shortest_taken = 0
        self._refused: list[int] = []
        """The lengths of refused prompts that are shorter than any that was taken."""

    def taken(self, request: Request) -> None:
        length = _length(request)
        self._shortest_taken = min(length, self._shortest_taken or length)
        self._refused = [each for each in self._refused if each < length]

    def hopeless(self, request: Request) -> bool:
        return sum(each >= _length(request) for each in self._refused) >= _REFUSALS

    def explain(self, request: Request, fault: Fault, status: int | None) -> bool:
        """Note a failure, and say whether the prompt's length is its likely cause."""
        refused = fault.kind in ("short", "rejected", "filtered") or status == 403
        length = _length(request)
        if not refused or fault.kind == "quota" or not 0 < length < self._shortest_taken:
            return False
        if fault.kind == "short":
            self._refused += [length] * _REFUSALS
        elif not request.may_fail:
            self._refused.append(length)
        return len(self._refused) > 1
