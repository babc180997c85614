"""How the lists of a run are asked for: on which path, in which wording and how long.

A relay routes each request by itself, and a list's first hundred numbers say nearly as much as all
300. So the prompt stays as it was recorded, and a small cap cuts most replies short. Where a
request costs more than its list, fewer lists are asked for, and whole.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from ...types import Observation, Request
from ..agent_context import dressed
from ..interface import RunState
from ..standing import Path
from .asking import ROOMY_CAP, WORDINGS, language_at, prompt_of, request_for
from .reading import cut_too_soon, paths_of, paths_served, refused_paths, reply_of, tried_in_vain
from .screening import Flaw, NumberList

_NUMBERS = 96
"""What a short list is meant to hold."""
_SAMPLE = random.Random(0).sample(range(400, 1000), 100)
OPENING_PROMPT = f"My notes: {', '.join(map(str, _SAMPLE))}\nName any color, animal and city."
"""A run's first request. Its input count shows how many tokens a number takes."""
_AROUND_THE_SAMPLE = 12
"""The fewest tokens that the rest of that prompt takes."""
_FEWEST_A_NUMBER = 2
"""A number and its separator. A count that is lower is a gateway's estimate."""
_USUAL_A_NUMBER = 3
"""With a comma and a space, which no hosted model's tokenizer writes in fewer tokens."""
_LIGHT_THINKING = 600
"""Tokens. Past this, the thinking costs more than cutting the list saves."""
_LONG_PROMPT = 2000
"""Input tokens that cost more than a short list, at a fifth of the price of output."""
_OVERRUN = 1.2
"""A reply that is longer than its cap by this factor shows that caps are ignored."""
_CYCLE = 24
_CONTEXTS = {3: Path.LONG_PROMPT, 5: Path.TOOLS, 6: Path.LONG_PROMPT, 7: Path.LONG_PROMPT}
"""By place in the cycle: a relay may keep the real model for whatever does not look like real
work. As in the recordings, the long system prompts go with Chinese wordings."""
_WHOLE_AT = 10
"""This place has a large cap in any case, since a relay may route by the cap."""
_MOST_WHOLE = 6
"""Of the further whole lists that a close call asks for."""


def _numbers_in(observation: Observation) -> int:
    reply = reply_of(observation)
    return len(reply.numbers) if isinstance(reply, NumberList) else 0


def _short(seen: Sequence[Observation]) -> list[Observation]:
    return [each for each in seen if Path.SHORT in paths_of(each) and _numbers_in(each)]


def _overran(observation: Observation) -> bool:
    written = observation.output_tokens or 2 * _numbers_in(observation)
    return written > _OVERRUN * observation.cap


def refusals(seen: Sequence[Observation]) -> list[Observation]:
    return [each for each in seen if reply_of(each) is Flaw.FILTERED]


class Planner:
    def __init__(self, state: RunState, whole: bool, in_context: bool, bare: bool = False) -> None:
        """`whole` rules out short lists, `in_context` puts some lists inside a coding agent's
        work, and `bare` leaves even streaming to the sender."""
        self._state, self._whole, self._in_context, self._bare = state, whole, in_context, bare
        self._wordings: dict[str, str] = {}
        """Of each request so far, by its index."""
        self._whole_left = _MOST_WHOLE

    @property
    def asked(self) -> int:
        return len(self._wordings)

    @property
    def short_lists_pay(self) -> bool:
        """Not under an ignored cap, heavy thinking, a large hidden prompt or a filter."""
        seen, short = self._state.seen, _short(self._state.seen)
        if self._whole or cut_too_soon(seen) or refusals(seen):
            return False
        return not short or not (
            2 * sum(map(_overran, short)) > len(short)
            or median(each.thinking_tokens or 0 for each in short) > _LIGHT_THINKING
            or min(each.input_tokens or 0 for each in short) > _LONG_PROMPT
        )

    def _first_cap(self) -> int:
        """A hidden prompt or a markup only makes a number seem dearer, which errs towards room."""
        a_number = ((self._state.opening_tokens or 0) - _AROUND_THE_SAMPLE) / len(_SAMPLE)
        cap = math.ceil(_NUMBERS * max(a_number, _USUAL_A_NUMBER))
        if self._state.seen or a_number < _FEWEST_A_NUMBER:
            cap = ROOMY_CAP
        return min(cap, ROOMY_CAP) + _LIGHT_THINKING * self._state.thinks

    def _short_cap(self) -> int:
        """Room for the most thinking so far, and for the dearest way of writing a number."""
        short = _short(self._state.seen)
        if not short:
            return self._first_cap()
        thinking = [each.thinking_tokens or 0 for each in short]
        a_number = max(
            (min(each.output_tokens or each.cap, each.cap) - thought) / _numbers_in(each)
            for each, thought in zip(short, thinking, strict=True)
        )
        for_thinking = 1.5 * min(max(thinking), _LIGHT_THINKING)
        return math.ceil(_NUMBERS * max(a_number, _FEWEST_A_NUMBER) + for_thinking)

    def _wording(self, place: int) -> str:
        """The least used of its language, and never one that a filter has refused."""
        used = list(self._wordings.values())
        refused = {self._wordings.get(each.id.key[0]) for each in refusals(self._state.seen)}
        # Some relays refuse short prompts, and the English ones have twice the characters.
        too_short = any(each.fault == "short" for each in self._state.seen)
        own = WORDINGS["en" if too_short else language_at(place)]
        shuffled = self._state.rng.sample(own, len(own))
        return min(shuffled, key=lambda wording: (wording in refused, used.count(wording)))

    def _streaming(self, place: int, suspect: Path | None, doubted: set[Path]) -> Path:
        """Two lists in five are not streamed, unless the user or the endpoint has chosen."""
        if self._state.stream is not None:
            return Path.STREAMED if self._state.stream else Path.UNSTREAMED
        usual = Path.UNSTREAMED if place % 5 in (1, 4) else Path.STREAMED
        ways = (Path.STREAMED, Path.UNSTREAMED)
        return min(ways, key=lambda way: (way in doubted, way is not suspect, way is not usual))

    def requests(
        self, count: int, whole: bool = False, suspect: Path | None = None
    ) -> list[Request]:
        """`whole` lists part near relatives. A path that is `suspect` is tried again."""
        seen, rng, cap = self._state.seen, self._state.rng, self._short_cap()
        served, failing, doubted = paths_served(seen), tried_in_vain(seen), refused_paths(seen)
        short_pays, requests = self.short_lists_pay, []
        # Places count lists and not attempts, so the first three lists are always plain ones.
        places = enumerate(
            range(self.asked, self.asked + count), sum(map(bool, map(_numbers_in, seen)))
        )
        for place, index in places:
            context = suspect if suspect in _CONTEXTS.values() else _CONTEXTS.get(place % _CYCLE)
            context = context if self._in_context and context not in doubted else None
            way = self._streaming(place, suspect, doubted)
            chosen = self._state.stream is not None or self._bare
            on_trial = not (chosen or way in served or way in doubted)
            if way in failing:  # it gets one more request, and not a whole round
                doubted.add(way)
            wanted = (whole or suspect is Path.WHOLE) and self._whole_left > 0
            self._whole_left -= wanted
            short = short_pays and not wanted and place % _CYCLE != _WHOLE_AT
            self._wordings[str(index)] = wording = self._wording(place)
            paths = {each for each in (context, way) if each and not self._bare}
            request = request_for(index, *prompt_of(wording, rng), paths, cap if short else None)
            request = replace(request, may_fail=on_trial or context is not None)
            tools = context is Path.TOOLS
            requests.append(dressed(request, rng, tools, tools) if context else request)
        return requests


def usual_requests(count: int, whole: bool, in_context: bool) -> list[Request]:
    """Those of a run in which nothing is amiss, for the forecast."""
    state = RunState(random.Random(0), (), opening_tokens=_USUAL_A_NUMBER * len(_SAMPLE))
    return Planner(state, whole, in_context).requests(count)
