"""The output counts: whether more is billed than the model wrote.

A number list's count follows from its text. But thinking that is not itemised grows with a list
and looks like a factor, so a list only raises the question. Copying tasks of very different
lengths answer it: a markup is one exact factor on all of them, with nothing added.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from ...catalog.tokenizer_bank import BANK
from ...identity.references.asking import PROBE_NAME as LISTS
from ...types import Answer, Observation, Reply, Request, RequestId, Threshold
from ..probe import Plan, Seen
from .paths import ESTIMATED, TOOLS, Pairs
from .texts import COPY, PLAIN_WORDS, plain_words
from .tokenizers import ANY_TOKENIZER, MARKUP, line_through

_END = Threshold("output_end_tokens", 10, "Tokens that a vendor may bill for ending a reply")
_LIST_TOLERANCE = Threshold(
    "output_list_tolerance", 0.05, "Share by which a list's output count may miss its text's"
)
_COPIES = Threshold("output_copies", 5, "Copying tasks that must agree on a markup on output")
_ROUNDING = Threshold(
    "output_rounding", 1.5, "Tokens by which a copying task's count may miss the factor's"
)
_MULTIPLES = Threshold(
    "output_multiples", 1e-4, "Chance below which output counts with a common divisor are a markup"
)
_LISTS_AGREE = Threshold(
    "output_lists_agree", 0.01, "Spread of long lists' factors at which long copies are asked for"
)
PATHS = ("any", "json", "stream", "agent", "long_replies")
"""`any` leaves the streaming as it is. `agent` streams, with a system prompt and tools."""
COPY_KEYS = rf"copy/({'|'.join(PATHS)})/(quiet|usual)/[0-9]{{1,4}}"
USUAL_PATHS = ("json", "agent")
_LENGTHS = ((160,), (31, 401), (65, 251))
"""The words of the copying tasks, batch by batch. Their differences have no common divisor."""
_LONG_LENGTHS = ((800,), (601, 1102), (700, 951))
_NO_COMMAS = (401, 1102)
"""A gateway's estimate by words or characters gives these another factor than the rest."""
_LINE = 3
"""The fewest copies that can miss a straight line."""
_FEWEST_NUMBERS = Threshold("output_list_numbers", 40, "Numbers in a list whose output is counted")
_LIST_CHARACTERS = Threshold(
    "output_list_characters", 8, "Most characters for each number in a reply that is read as a list"
)
_LONG_LIST = Threshold("output_long_list", 500, "Tokens from which a list counts as a long reply")
_SHORT_COPY = Threshold(
    "output_short_copy", 100, "Tokens below which a copying task alone cannot look marked up"
)
_PIECE = r"[0-9]{1,3}| ?[^\s0-9]+\n*|\s+"
"""How tokenizers first split a list. Those that keep digits together take a token a piece."""


def note_list(request: Request, reply: Reply) -> Answer:
    """Of a list of numbers that came alone: its path, its pieces, and its further digits."""
    if request.id.probe != LISTS or reply.tool_calls or reply.choices > 1:
        return ()
    text = reply.text.strip()
    numbers = re.findall(r"[0-9]{1,3}", text)
    if len(numbers) < max(_FEWEST_NUMBERS, len(text) / _LIST_CHARACTERS):
        return ()
    path = {True: "stream", False: "json", None: "any"}[request.stream]
    if request.tools or request.system:
        path = "agent" if request.tools else "system"
    return path, str(len(re.findall(_PIECE, text))), str(sum(map(len, numbers)) - len(numbers))


def _copied(reply: Reply) -> Answer:
    """The tokens of the reply, if it holds plain words alone."""
    text = reply.text.strip(' \n."`').lower()
    words = text.replace(",", " ,").split(" ")
    return (str(len(words)),) if set(words) <= set(PLAIN_WORDS) else ()


def _copy(probe: str, path: str, quiet: bool, words: int, commas: bool = True) -> Request:
    agent = path == "agent"
    return Request(
        RequestId.of(probe, "copy", path, "quiet" if quiet else "usual", words),
        (COPY + plain_words(words, commas),),
        2 * words + 256,
        system="You are a coding agent. Answer in text unless a tool is needed." if agent else None,
        tools=TOOLS * agent,
        stream=None if path == "any" else path != "json",
        effort="none" if quiet else None,
        may_fail=True,
        normalise=_copied,
    )


def first_copies(probe: str, paths: Sequence[str] = USUAL_PATHS) -> list[Request]:
    return [_copy(probe, path, False, *_LENGTHS[0]) for path in paths]


class Written(NamedTuple):
    """A reply whose text has a known count."""

    path: str
    tokens: int
    reply: Observation
    thinking: int
    """The part of its output that is itemised as thinking."""
    digits: int = 0
    """The further tokens that it takes where each digit is one."""

    @property
    def visible(self) -> int:
        return (self.reply.output_tokens or 0) - self.thinking

    def is_above(self, tokens: float) -> bool:
        return self.visible > (1 + ESTIMATED) * tokens + _END


def _exact_factor(copies: Sequence[Written], word_rate: float) -> float | None:
    """What a word is billed. A relay may multiply the itemised thinking too, or leave that figure
    as it was. Then the words' own tokens matter, which `word_rate` gives only roughly."""
    counts = [(e.tokens, e.reply.thinking_tokens or 0, e.reply.output_tokens or 0) for e in copies]
    rates = [word_rate * (1 + step * MARKUP / 10) for step in range(-10, 11)]
    readings: list[tuple[float, Pairs]] = [
        (1.0, [(each.tokens, each.visible) for each in copies]),
        (1.0, [(words, output - thinking) for words, thinking, output in counts]),
    ]
    for rate in rates if word_rate >= 1 + MARKUP else [1.0]:
        readings.append((rate, [(rate * n + thinking, output) for n, thinking, output in counts]))
    for rate, pairs in readings:
        line = line_through(pairs)
        exact = line.stray <= _ROUNDING * line.slope and abs(line.intercept) <= _END * line.slope
        if exact and line.slope >= 1 + ESTIMATED:
            return rate * line.slope
    return None


@dataclass(frozen=True, eq=False)
class Outputs:
    probe: str
    replies: Seen
    """All of the run's."""
    streamed: bool
    tokenizer: str | None
    """The one in the bank that the model should count with, if that is known."""
    word_rate: float = 1.0
    """The tokens that the model's tokenizer was seen to take for a plain word of the input."""

    @cached_property
    def _billed(self) -> list[Observation]:
        return [each for each in self.replies if each.output_tokens and each.id.peer is None]

    @cached_property
    def _thinking_times(self) -> int:
        """How often an output count holds its itemised thinking. Some gateways report that beside
        the output, and some add it to an output that holds it already."""
        ended = (each for each in self._billed if each.finish == "stop")
        parts = [(e.output_tokens or 0, n, e.length) for e in ended if (n := e.thinking_tokens)]
        if any(output < thinking for output, thinking, _ in parts):
            return 0
        twice = all(0 <= output - 2 * thinking <= text + _END for output, thinking, text in parts)
        return 2 if twice else 1

    def _written(self, path: str, reply: Observation, tokens: str, digits: str = "0") -> Written:
        thinking = self._thinking_times * (reply.thinking_tokens or 0)
        return Written(path, int(tokens), reply, thinking, int(digits))

    @cached_property
    def lists(self) -> list[Written]:
        own_path = "stream" if self.streamed else "json"
        notes = ((each.noted_by(self.probe), each) for each in self._billed)
        return [
            self._written(own_path if note[0] == "any" else note[0], each, *note[1:])
            for note, each in notes
            if re.fullmatch(r"\w+ [1-9]\d{0,6} \d{1,7}", " ".join(note), re.ASCII)
        ]

    def _tokens(self, each: Written) -> int:
        """With an unknown tokenizer, the most that the list can take."""
        splits = BANK[self.tokenizer].splits_digits if self.tokenizer else True
        return each.tokens + splits * each.digits

    def lists_fit(self, path: str) -> bool:
        own = [(self._tokens(e), e.visible) for e in self.lists if path in ("any", e.path)]
        fit = all(abs(billed - true) <= _LIST_TOLERANCE * true + _END for true, billed in own)
        return bool(own and fit and self.tokenizer)

    @property
    def lists_are_high(self) -> bool:
        return any(each.is_above(self._tokens(each)) for each in self.lists)

    @property
    def long_lists_agree(self) -> bool:
        """They are billed too high by one factor, more exactly than thinking would make them. A
        single one counts if a shorter list shows that the task takes no hidden thinking."""
        factors = [e.visible / self._tokens(e) for e in self.lists if e.tokens >= _LONG_LIST]
        unthinking = any(not each.is_above(self._tokens(each)) for each in self.lists)
        high = len(factors) + unthinking > 1 and min(factors) >= 1 + ESTIMATED
        return high and max(factors) <= (1 + _LISTS_AGREE) * min(factors)

    @cached_property
    def _copies(self) -> list[Written]:
        return [
            self._written(each.id.key[1], each, each.answer[0])
            for each in self._billed
            if each.finish == "stop" and re.fullmatch(COPY_KEYS, "/".join(each.id.key))
            if each.answer and re.fullmatch(r"[1-9]\d{0,6}", each.answer[0], re.ASCII)
        ]

    @property
    def can_be_quiet(self) -> bool:
        """Whether the endpoint has answered a copying task that asked for no thinking."""
        return any("quiet" in each.reply.id.key for each in self._copies)

    def copies(self, path: str) -> list[Written]:
        """Those with the least thinking."""
        own = [each for each in self._copies if each.path == path]
        return [each for each in own if "quiet" in each.reply.id.key] or own

    def is_high(self, path: str) -> bool:
        long = [each for each in self.copies(path) if each.tokens >= _SHORT_COPY]
        high = all(each.is_above(self.word_rate * each.tokens) for each in long)
        return bool(long) and high and not self.lists_fit(path)

    def is_right(self, path: str) -> bool:
        return self.lists_fit(path) or (bool(self.copies(path)) and not self.is_high(path))

    @property
    def unconfirmed(self) -> bool:
        """Output looks high, and the copying tasks that would tell were not answered."""
        if any(len(self.copies(path)) >= _LINE for path in PATHS):
            return any(self.factor(p, _LINE) and len(self.copies(p)) < _COPIES for p in PATHS)
        return any(map(self.is_high, PATHS)) or (self.lists_are_high and not self._copies)

    def factor(self, path: str, needed: float = _COPIES) -> float | None:
        """What a plain word of a reply is billed, if that is more than a token and no thinking."""
        copies = self.copies(path)
        if not self.is_high(path):
            return None
        lengths = {each.tokens for each in copies}
        if len(lengths) >= needed and (exact := _exact_factor(copies, self.word_rate)):
            return exact
        # Thinking can hide a factor, but not that every count of the run is a multiple of it.
        counts = {each.output_tokens or 0 for each in self._billed}
        divisor = math.gcd(*counts)
        bears_out = all((each.reply.output_tokens or 0) >= divisor * each.tokens for each in copies)
        beyond_chance = len(counts) * math.log(divisor) > -math.log(_MULTIPLES)
        return divisor if bears_out and beyond_chance else None

    def markup(self, path: str, on_input: Collection[float], by_name: bool) -> float:
        """The factor, less what the tokenizer takes for the same words in the request. `on_input`
        are the markups found there. If `by_name`, only the model's name gave its tokenizer."""
        factor = self.factor(path)
        if factor is None:
            return 1.0
        counted = [(e.tokens, e.reply.input_tokens) for e in self.copies(path)]
        rates = [
            (second - first) / (m - n) / markup
            for (n, first), (m, second) in combinations(counted, 2)
            for markup in (1.0, *on_input)
            if first and second and abs(m - n) >= _SHORT_COPY
        ]
        if not rates:
            return factor if factor >= 1 + ANY_TOKENIZER else 1.0
        rate = min(rates, key=lambda each: abs(each - 1))
        # A gateway's estimate bills a list less than it does words, and a markup does not.
        lists = [each.visible >= (1 - MARKUP) * factor * self._tokens(each) for each in self.lists]
        if by_name and self.tokenizer and lists and all(lists):
            rate = min(rate, BANK[self.tokenizer].passage / BANK["o200k"].passage)
        if rate < 1 + MARKUP or rate >= 1 + ANY_TOKENIZER:
            rate = 1.0
        return factor / rate if factor / rate >= 1 + ESTIMATED else 1.0

    def thinking_share(self) -> float:
        """Of the billed output. It is itemised, or more than the text can have taken."""
        most = {each.reply.id: self._tokens(each) for each in self.lists}
        most |= {each.reply.id: each.tokens for each in self._copies}
        thought = total = 0.0
        for each in self._billed:
            output = each.output_tokens or 0
            text = most.get(each.id, each.length * each.choices) or output
            thought += min(output, max(each.thinking_tokens or 0, output - text - _END))
            total += output
        return thought / total if total else 0.0


def confirm(now: Callable[[], Outputs], paths: Sequence[str], own_requests: bool) -> Plan:
    """Copying tasks for the `paths` that no list has cleared. `now` reads the replies so far."""
    probe = now().probe

    def ladder(path: str) -> Plan:
        # A tokenizer that splits plain words counts them otherwise without their commas.
        quiet, split = now().can_be_quiet, now().word_rate >= 1 + MARKUP
        for stage, lengths in enumerate(_LONG_LENGTHS if path == "long_replies" else _LENGTHS):
            done = {each.reply.id.key for each in now().copies(path)}
            tasks = (_copy(probe, path, quiet, n, split or n not in _NO_COMMAS) for n in lengths)
            yield [each for each in tasks if each.id.key not in done]
            if not (now().factor(path, needed=_LINE) if stage else now().is_high(path)):
                return

    yield first_copies(probe, [p for p in paths if not (now().lists_fit(p) or now().copies(p))])
    if own_requests:
        yield [_copy(probe, path, True, *_LENGTHS[0]) for path in paths if now().is_high(path)]
    for path in filter(lambda path: now().is_high(path), paths):
        yield from ladder(path)
        if not now().factor(path):  # thinking hides the count, and would on the next path too
            return
    if now().factor("agent") and not now().factor("json"):
        yield from ladder("stream")
    if now().long_lists_agree and all(map(now().is_right, paths)):
        yield from ladder("long_replies")
