"""Mock models. Their answers are random draws, each model with favourites of its own."""

from __future__ import annotations

import math
import random
import re
import zlib
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from . import chores
from .calls import Call, Completion, Refusal
from .vocabulary import suited_to

_HIGHEST = 355
_FILE_TOKENS, _CALL_TOKENS = 85, 12
_ASKED_THINKING = 120


def length_asked(prompt: str) -> int | None:
    """How many numbers the prompt asks for, if it asks for a list."""
    numbers = [int(digits) for digits in re.findall(r"\b\d{1,3}\b", prompt[-1000:], re.ASCII)]
    lengths = [number for number in numbers if 80 <= number < _HIGHEST]
    return lengths[-1] if _HIGHEST in numbers and lengths else None


@lru_cache(maxsize=64)
def _liking(owner: str) -> list[float]:
    rng = random.Random(f"lists {owner}")
    digits = [rng.gauss(0, 0.4) for _ in range(10)]
    return [rng.gauss(0, 1) + digits[value % 10] for value in range(1, _HIGHEST + 1)]


def number_list(habits: str, family: str, rng: random.Random, length: int) -> list[int]:
    """Favourites come early, near neighbours are avoided, and few numbers come twice."""
    turns = [
        rng.expovariate(math.exp(own + shared))
        for own, shared in zip(_liking(habits), _liking(f"family {family}"), strict=True)
    ]
    waiting = sorted(range(1, _HIGHEST + 1), key=lambda value: turns[value - 1])
    numbers = [waiting.pop(0)]
    while len(numbers) < length:
        if len(numbers) > 40 and rng.random() < 0.08:
            numbers.append(rng.choice(numbers[:40]))
        else:
            far = (i for i, value in enumerate(waiting[:4]) if abs(value - numbers[-1]) > 40)
            numbers.append(waiting.pop(next(far, 0)))
    return numbers


_WORDS = (
    "amber otter lisbon maple violin comet harbour tulip falcon cobalt "
    "meadow saffron kyoto lantern pebble walnut glacier sparrow indigo "
    "canyon 7 17 23 37 42 47 73 84 星辰 熊猫 成都 青色 竹子 海棠 长江 琵琶"
).split()
_PLACES = 8
_CHUNK = re.compile(r"[A-Za-z]+|[0-9]{1,3}|\S")


def toy_tokenizer(salt: str) -> Callable[[str], int]:
    """Like a real one, it spends more tokens on some characters and words than on others."""

    @lru_cache(maxsize=4096)
    def cost(chunk: str) -> int:
        if chunk.isascii():
            return 1 + sum(letter in "jkqvxz" for letter in chunk) // 2
        return 1 + (ord(chunk) > 0x9000) + (zlib.crc32((salt + chunk).encode()) % 3 == 0)

    @lru_cache(maxsize=256)  # a conversation sends the same long text with every turn
    def count(text: str) -> int:
        return sum(map(cost, _CHUNK.findall(text)))

    return count


@lru_cache(maxsize=4096)
def _favourites(owner: str, question: str, place: int, kinds: int, topical: bool) -> list[str]:
    items = re.findall(r"(?m)^\d+\. (.*)", question)
    asked = "".join(items[place : place + 1] if topical else ()) if items else question
    suited = suited_to(asked)
    words = suited if len(suited) >= kinds else _WORDS
    return random.Random(f"{owner} {question} {place}").sample(words, kinds)


@dataclass(frozen=True)
class Model:
    name: str
    count: Callable[[str], int] = toy_tokenizer("demo")
    template: int = 4
    """Tokens that the chat template adds to each message."""
    family: str = "demo"
    kinship: float = 0.4
    """The share of answers on which it has its family's favourites."""
    falloff: float = 0.4
    """How likely each answer is beside the one before: 0 is constant, 1 is uniform."""
    kinds: int = 6
    rounding: float = 0.0
    """The chance a word that coarse weights take another path at temperature 0."""
    obeys: float = 1.0
    juice: Mapping[str, int] = field(default_factory=dict)
    thinks: int = 0
    """Tokens of thinking before each answer."""
    thinks_at: Mapping[str, int] = field(default_factory=dict)
    """The same, for the efforts at which it differs."""
    quiet_at: tuple[str, ...] = ("none",)
    """The efforts at which it does not think."""
    habits: str | None = None
    """The model whose way of writing number lists it has, if not its own."""
    topical: bool = True
    """Whether each item of a numbered question gets a word that suits it, or any word."""

    def number_list(self, rng: random.Random, length: int) -> list[int]:
        return number_list(self.habits or self.name, self.family, rng, length)

    def __call__(self, call: Call) -> Completion:
        if not call.turns:
            raise Refusal(400, "messages must not be empty")
        if (call.temperature or 0) > 2:
            raise Refusal(400, f"temperature must be at most 2, got {call.temperature}")
        room = call.cap or 10**6
        thought = min(self._thinking(call), room)
        tool_call = chores.tool_call(call)
        if tool_call and call.rng.random() >= self.obeys:
            tool_call = None
        whole = [] if tool_call else self._say(call).split(" ")
        words = self._within(room - thought, whole)
        text, capped = " ".join(words), words != whole
        results = (use.result for use in call.uses)
        messages = [*filter(None, [call.system]), *call.turns, *call.tools, *results]
        read = sum(self.count(message) + self.template for message in messages) + 3
        written = room if capped else thought + self.count(text) or _CALL_TOKENS
        return Completion(
            id=f"r{call.rng.getrandbits(64):x}",
            model=self.name,
            text=text,
            input_tokens=read + _FILE_TOKENS * len(call.attachments),
            output_tokens=written * call.choices,
            capped=capped,
            thinking="Let me think. " * (thought // 4),
            thinking_tokens=thought,
            logprobs=tuple(-0.1 * len(word) for word in words) if call.logprobs else None,
            choices=call.choices,
            tool_call=tool_call,
        )

    def _within(self, tokens: int, words: list[str]) -> list[str]:
        def taken(length: int) -> int:
            return self.count(" ".join(words[:length]))

        if taken(len(words)) <= tokens:
            return words
        return words[: bisect_right(range(1, len(words)), tokens, key=taken)]

    def _thinking(self, call: Call) -> int:
        """Even a model that never thinks by itself does when both request and prompt ask it to."""
        if call.effort in self.quiet_at:
            return 0
        asked = (call.think or call.effort) and "Think it through" in call.prompt
        return self.thinks_at.get(call.effort or "", self.thinks or _ASKED_THINKING * bool(asked))

    def _instructed(self, call: Call) -> str | None:
        if length := length_asked(call.prompt):
            return ", ".join(map(str, self.number_list(call.rng, length)))
        if (answer := chores.answer(call)) is None and "Juice" in call.prompt:
            return str(self.juice.get(call.effort or "medium", "I have no such number."))
        return answer

    def _say(self, call: Call) -> str:
        if (instructed := self._instructed(call)) is not None:
            return instructed if call.rng.random() < self.obeys else str(call.rng.randint(1, 100))
        question = call.prompt.rpartition("\n")[0] or call.prompt  # a closing line changes nothing
        if question.startswith("Write"):
            return self._prose(call, question)
        weights = [self.falloff**rank for rank in range(self.kinds)]
        answers = []
        for place in range(_PLACES):
            shared = zlib.crc32(f"{question} {place}".encode()) % 100 < 100 * self.kinship
            owner = self.family if shared else self.name
            favourites = _favourites(owner, question, place, self.kinds, self.topical)
            answers += call.rng.choices(favourites, weights)
        return ", ".join(answers)

    def _prose(self, call: Call, question: str) -> str:
        path = random.Random(f"{self.name} {question} {call.system}")
        rounding = random.Random(f"rounding {question}")
        words = []
        for _ in range(20):
            strays = rounding.random() < self.rounding
            if strays or (call.temperature != 0 and call.rng.random() < 0.3):
                path = rounding if strays else call.rng
            words.append(path.choice(_WORDS[:20]))
        return " ".join(words)


AQUA = Model("aqua", topical=False)
BREEZE = Model("breeze", topical=False)
"""These two have packaged baselines, and no reference. Other words would void those on disk."""

CORAL = Model("coral", family="coral")
CORAL_MINI = Model("coral-mini", family="coral")
DUNE = Model("dune", family="dune")
FERN = Model("fern", family="fern")
FERN_FAST = Model("fern-fast", family="fern", habits="fern")
WITH_REFERENCES = (CORAL, CORAL_MINI, DUNE, FERN, FERN_FAST)
"""These have packaged references, and no baseline. The last two are twins."""
