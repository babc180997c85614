"""The input counts on each path that a client uses: long prompts, streams, tools and the like.

One long passage goes down every path. Where it is billed more, a ladder of three lengths tells a
factor, which grows with the length, from a fixed surplus. Passages in several scripts are set
beside their own first counts. Lengths are compared on plain words, whose count is known.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from ...catalog.tokenizer_bank import BANK
from ...text import Text
from ...types import Observation, Parameter, Request, RequestId, Threshold, Tool
from ..judgement import JITTER
from ..probe import SMALL_CAP, Plan, Seen
from ..rehearsal import session_id
from . import texts
from .counting import PASSAGE_KEYS, Bills, Counting, TokenCounts
from .texts import COPY, SENTENCE, TWINS, key_for, prompt_for
from .tokenizers import ANY_TOKENIZER, LONG_HIDDEN_PROMPT, MARKUP, line_through

ESTIMATED = Threshold(
    "markup_estimated", 0.1, "Markup that is an alarm where the true count is itself measured"
)
_RUNGS = Threshold("markup_min_prompts", 3, "Prompts of different lengths that must show a markup")
_ON_A_LINE = Threshold(
    "markup_line", 0.01, "Share of the longest prompt's count by which counts may miss one factor"
)
_LARGER = Threshold(
    "markup_larger", 1.2, "Multiple of the long passage's size above which a request is screened"
)
PATHS = ("first", "repeated", "json", "stream", "system", "tools")
LADDERS = ("short", "long", "agent", "cached")
PATH_NAMES = {
    "stream": Text("streamed replies", "流式回复"),
    "json": Text("replies that are not streamed", "非流式回复"),
    "repeated": Text("repeated (cached) prompts", "重复（命中缓存）提示词"),
    "system": Text("requests with a system prompt", "带系统提示词的请求"),
    "tools": Text("requests with tools", "带工具的请求"),
    "long": Text("long prompts", "长提示词"),
    "agent": Text("a coding agent's requests", "编程助手的请求"),
    "cached": Text("a coding agent's cached turns", "编程助手命中缓存的请求"),
}
TOOLS = (Tool("read_file", "Read a text file of the workspace.", (Parameter("path"),)),)
_TOOL_TEXT = TWINS[1][0]
_RARE_TEXT = TWINS[0][1]
"""Every tokenizer takes far more for it than a gateway's estimate by characters does."""
_CAP = 48
_SHORT_RUNGS, _LONG_RUNGS = (40, 130, 260), (1300, 1800, 2400)
_AGENT_STEPS = (0, 600, 1200)
_LARGEST_RUNG = 8000
_MORE_MESSAGES = {"system": 1, "tools": 1, "agent": 3, "cached": 3}
"""A template may take as many tokens again for each further message."""

Pairs = Sequence[tuple[float, float]]
"""For each length, the count that is taken for true and the one that was billed."""


def _ticket(rng: random.Random) -> int:
    return rng.randrange(10**5, 10**6)


def passage_requests(probe: str, index: int, rng: random.Random) -> dict[str, Request]:
    """One passage on every path. Only `repeated` can be read from a prompt cache."""

    def on(path: str) -> Request:
        name = RequestId.of(probe, PASSAGE_KEYS[index], path)
        prompt = texts.passage_prompt(texts.PASSAGES[index], _ticket(rng))
        if path == "system":
            system = prompt.removesuffix(f"\n{COPY}{SENTENCE}")
            return Request(name, (COPY + SENTENCE,), _CAP, system=system, may_fail=True)
        stream, tools = {"json": False, "stream": True}.get(path), TOOLS * (path == "tools")
        return Request(name, (prompt,), _CAP, stream=stream, tools=tools, may_fail=True)

    requests = {path: on(path) for path in PATHS}
    requests["repeated"] = replace(requests["first"], id=requests["repeated"].id)
    return requests


def short_with_tools(probe: str) -> Request:
    """Shows what the vendor adds for tools."""
    name = RequestId.of(probe, key_for(_TOOL_TEXT), "tools")
    return Request(name, (prompt_for(_TOOL_TEXT),), SMALL_CAP, tools=TOOLS, may_fail=True)


def _rare_text(probe: str, path: str) -> Request:
    name = RequestId.of(probe, key_for(_RARE_TEXT), path)
    prompt = prompt_for(_RARE_TEXT)
    return Request(name, (prompt,), SMALL_CAP, stream=path == "stream", may_fail=True)


def bills_in(seen: Iterable[Observation]) -> Bills:
    bills: dict[str, dict[str, Observation]] = {}
    for each in seen:
        text, *how = each.id.key
        if each.input_tokens and len(how) == 1 and how[0] in PATHS:
            bills.setdefault(text, {})[how[0]] = each
    return bills


def _rung(probe: str, ladder: str, words: int, rng: random.Random) -> Request:
    name, text = RequestId.of(probe, ladder, words), f"{_ticket(rng)}\n{texts.plain_words(words)}"
    if ladder != "agent":
        return Request(name, (prompt_for(text),), SMALL_CAP, may_fail=True)
    return Request(
        name,
        ("Hello.", "Hello!", "Just reply OK."),
        SMALL_CAP,
        cached_system=text,
        session=session_id(rng),
        tools=TOOLS,
        may_fail=True,
    )


def _is_straight(pairs: Pairs) -> bool:
    line = line_through(pairs)
    return line.stray <= max(JITTER * line.slope, _ON_A_LINE * max(b for _, b in pairs))


def _factor(pairs: Pairs, least: float) -> float:
    """A markup raises every count, and raises the longer ones by more. Counts off a straight line
    may come from several channels or a gateway's estimate, so they must be far higher."""
    slope, lowest = line_through(pairs).slope, min(billed / true for true, billed in pairs)
    if not _is_straight(pairs):
        slope, least = min(slope, lowest), ANY_TOKENIZER
    return slope if slope >= 1 + least and lowest >= 1 + MARKUP else 1.0


def _counted_once(reply: Observation, true: float) -> int:
    """Some gateways report cached tokens both within the input and beside it, which is no markup.
    It shows in a fresh part that holds the whole request."""
    fresh = reply.usage.fresh_input or 0
    return fresh if fresh >= (1 - ESTIMATED) * true else reply.input_tokens or 0


class InputBill(NamedTuple):
    usual: float = 1.0
    """The factor on every request's input."""
    factors: Mapping[str, float] = {}
    """The whole factor on each path where it is higher."""
    surplus: Mapping[str, int] = {}
    """The tokens that each path is billed beyond a plain message's, before any markup."""
    free: str | None = None
    """`stream` or `json`, if requests sent that way do not have the usual factor."""

    @property
    def steepest(self) -> float:
        return max(self.usual, *self.factors.values(), 1.0)

    @property
    def for_agents(self) -> float:
        streamed = (factor for path, factor in self.factors.items() if path != "json")
        return 1.0 if self.free == "stream" else max(self.usual, *streamed, 1.0)


@dataclass(frozen=True, eq=False)
class Inputs:
    ours: TokenCounts
    baseline: TokenCounts | None = None
    counting: Counting = Counting()
    confirming: Seen = ()
    """The replies to the requests of `confirm`."""

    @cached_property
    def _bills(self) -> Bills:
        more = bills_in(self.confirming)
        keys = {**self.ours.bills, **more}
        return {key: {**self.ours.bills.get(key, {}), **more.get(key, {})} for key in keys}

    @property
    def _floor(self) -> int:
        return self.ours.floor or 0

    @property
    def _with_tools(self) -> int | None:
        short = self._bills.get(key_for(_TOOL_TEXT), {}).get("tools")
        return short.input_tokens if short else None

    def _on_path(self, path: str) -> Pairs:
        """Each passage's first count, and its count on this path.

        What tools add to a short message is taken off.
        """
        if path == "tools" and not (self._with_tools and self._floor):
            return []
        base, own_base = (self._floor, self._with_tools or 0) if path == "tools" else (0, 0)
        pairs = []
        for by_path in (self._bills.get(key, {}) for key in PASSAGE_KEYS):
            first, own = by_path.get("first"), by_path.get(path)
            if first and own and (true := (first.input_tokens or 0) - base) > 0:
                count = _counted_once(own, true) if path == "repeated" else own.input_tokens
                pairs.append((true, (count or 0) - own_base))
        return pairs

    @cached_property
    def _higher(self) -> list[str]:
        """The paths that bill the first passage higher, unless the baseline's endpoint does too."""
        usual = Inputs(self.baseline)._higher if self.baseline else ()
        first = ((path, *pair) for path in PATHS[1:] for pair in self._on_path(path)[:1])
        return [p for p, true, billed in first if billed > (1 + MARKUP) * true and p not in usual]

    @property
    def _long_is_higher(self) -> bool:
        ours, theirs, counting = self.ours, self.baseline, self.counting
        if not (ours.passage and ours.floor):
            return False
        true, least = BANK[counting.tokenizer or "o200k"].passage - texts.SHORTEST, ESTIMATED
        if theirs and theirs.passage and theirs.floor:
            true, least = theirs.passage - theirs.floor, MARKUP
        elif counting.tokenizer:
            least = MARKUP
        return ours.passage - ours.floor > (1 + least) * max(1.0, counting.slope) * true

    def _agents_size(self, observed: Seen) -> int | None:
        """The tokens of the run's largest request, if most of some probe's large ones are billed
        more than the passage's count and the markups so far would make them."""
        first = self._bills.get(PASSAGE_KEYS[0], {}).get("first")
        if not (first and first.input_tokens and first.sent and self._floor):
            return None
        rate = (first.input_tokens - self._floor) / first.sent
        further = self.bill.for_agents / self.bill.factors.get("long", self.bill.usual)
        fixed = max(self._floor, self._with_tools or 0) + self.bill.surplus.get("system", 0)
        ratios: dict[str, list[float]] = {}
        largest = 0
        for each in observed:
            sent = each.sent or 0
            true = fixed + rate * further * sent
            if each.input_tokens and true > 0 and sent > _LARGER * first.sent:
                ratio = _counted_once(each, true) / true
                ratios.setdefault(each.id.probe, []).append(ratio)
                largest = max(largest, sent)
        medians = (median(each) for each in ratios.values() if len(each) >= _RUNGS)
        return min(_LARGEST_RUNG, largest) if max(medians, default=0) >= 1 + ESTIMATED else None

    @property
    def unconfirmed(self) -> bool:
        """Some path was billed higher, and its ladder was not finished."""
        short = (len(self._on_path(path)) < _RUNGS for path in self._higher)
        return any(short) or (self._long_is_higher and len(self._ladder("long")) < _RUNGS)

    def _ladder(self, name: str) -> Pairs:
        """Each rung's words, and its count less that of a short request of the same form."""
        marked = name in ("agent", "cached")
        frame, pairs = (self._with_tools if marked else self._floor) or 0, []
        for each in self.confirming:
            if each.id.key[0] == name and each.input_tokens:
                words = int(each.id.key[1])
                count = _counted_once(each, words + frame) if marked else each.input_tokens
                pairs.append((words, count - frame))
        return pairs

    @cached_property
    def word_rate(self) -> float | None:
        """What a plain word is billed in a short request."""
        if self.counting.tokenizer:
            return max(1.0, self.counting.slope)
        pairs = self._ladder("short")
        straight = len(pairs) >= _RUNGS and _is_straight(pairs)
        return max(1.0, line_through(pairs).slope) if straight else None

    @property
    def _counted_by_the_model(self) -> bool:
        """Whether a first count is the model's own, and not a gateway's lower one."""
        counting = self.counting
        recounted = counting.kind in ("other", "channels") or self.ours.could_be_recount
        own = counting.faithful or counting.is_pool or not recounted
        return own and counting.slope > 1 - MARKUP

    def _is_estimated(self, path: str) -> bool:
        """A gateway estimates the usage of a stream that has none. A markup lowers no count."""
        key = key_for(_RARE_TEXT)
        own, usual = self._bills.get(key, {}).get(path), self.ours.counts.get(key)
        return bool(own and usual and (own.input_tokens or 0) < usual - JITTER)

    @cached_property
    def _usual(self) -> float:
        """The texts' factor, or the plain words' if no tokenizer of this model could explain it."""
        counting, rate = self.counting, self.word_rate or 1.0
        own = counting.certain and not self.ours.could_be_recount
        unexplained = rate >= 1 + (ESTIMATED if own else ANY_TOKENIZER) and not self.baseline
        return max(counting.factor, rate if unexplained else 1.0)

    def _factor_and_surplus(self, path: str) -> tuple[float, float]:
        """Both are beyond the counts that the path is set beside."""
        counting, rate = self.counting, self.word_rate
        if path in LADDERS:
            pairs: Pairs = [(n * (rate or self._usual), billed) for n, billed in self._ladder(path)]
            one_counter = rate and (counting.kind != "channels" or counting.is_pool)
            least = (MARKUP if counting.tokenizer else ESTIMATED) if one_counter else ANY_TOKENIZER
        else:
            pairs = self._on_path(path) if path in self._higher else []
            least = (
                MARKUP
                if self._counted_by_the_model and not self._is_estimated(path)
                else ANY_TOKENIZER
            )
        if len(pairs) < _RUNGS:
            return 1.0, 0
        factor = _factor(pairs, least)
        if line_through(pairs).slope >= factor * (1 + MARKUP):
            return factor, 0
        gap = min(billed / factor - true for true, billed in pairs)
        return factor, self._beyond_templates(path, gap)

    def _beyond_templates(self, path: str, gap: float) -> float:
        """The gap, unless the dearest channel's template on each message would explain it."""
        dearest = max(self.ours.counts.values(), default=0)
        explained = (1 + _MORE_MESSAGES.get(path, 0)) * dearest - self._floor
        return gap if gap - explained >= LONG_HIDDEN_PROMPT else 0

    @cached_property
    def bill(self) -> InputBill:
        factors: dict[str, float] = {}
        surplus: dict[str, int] = {}
        for path in ("long", *PATHS[1:], "agent", "cached"):
            further, gap = self._factor_and_surplus(path)
            beside = self._usual if path in LADDERS else factors.get("long", self._usual)
            # An agent's request is named only if no simpler path explains its markup.
            simpler = max(factors.values(), default=1.0) if path in LADDERS else 1.0
            if further > 1 and beside * further >= simpler * (1 + MARKUP):
                factors[path] = beside * further
            if gap:
                surplus[path] = round(gap / beside)
        if added := self._added_for_tools(factors):
            surplus["tools"] = added + surplus.get("tools", 0)
        return InputBill(self._usual, factors, surplus, self._free_path)

    def _added_for_tools(self, factors: Mapping[str, float]) -> int:
        """The lesser of what the short request and the long one show."""
        long = factors.get("long", self._usual)
        factor, pairs = factors.get("tools", long), self._on_path("tools")
        if not (pairs and self._with_tools):
            return 0
        true, billed = pairs[0]
        short = self._with_tools / factor - self._floor / self._usual
        return round(self._beyond_templates("tools", short + min(0, billed / factor - true / long)))

    @property
    def _free_path(self) -> str | None:
        for path in ("json", "stream") if self._usual >= 1 + MARKUP else ():
            for true, billed in self._on_path(path)[:1]:
                if abs(billed / true * self._usual - 1) < MARKUP / 2:
                    return path
        return None

    def confirm(self, probe: str, seen: Seen, observed: Seen, rng: random.Random) -> Plan:
        """Ladders for the paths that look higher. `seen` grows by their replies."""

        def ladder(name: str, sizes: Iterable[int]) -> list[Request]:
            return [_rung(probe, name, words, rng) for words in sizes]

        others = [each for each in observed if each.id.probe != probe]
        short = [] if self.counting.tokenizer else ladder("short", _SHORT_RUNGS)
        long = short + ladder("long", _LONG_RUNGS) if self._long_is_higher else []
        higher = self._higher
        passages = [passage_requests(probe, index, rng) for index in (1, 2) if higher]
        fresh = ["first", *(path for path in higher if path != "repeated")]
        rare = [_rare_text(probe, path) for path in ("json", "stream") if path in higher]
        yield long + rare + [requests[path] for requests in passages for path in fresh]
        yield [requests["repeated"] for requests in passages if "repeated" in higher]
        if size := replace(self, confirming=list(seen))._agents_size(others):
            # A gateway may count streams itself, and then they cannot be set beside other rungs.
            alike = all(abs(billed / true - 1) < MARKUP for true, billed in self._on_path("stream"))
            rungs = ladder("agent", (size + step for step in _AGENT_STEPS))
            rungs = [replace(each, stream=alike or None) for each in rungs]
            yield short + rungs
            yield [replace(e, id=RequestId.of(probe, "cached", e.id.key[1])) for e in rungs]
