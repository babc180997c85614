"""The values that pass between layers. Unknown is always `None`, never zero."""

from __future__ import annotations

import enum
import hashlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from .text import Text

Json = dict[str, Any]
Answer = tuple[str, ...]
"""A normalised reply: words by position. No word holds a space."""
Key = tuple[str, ...]
Noted = tuple[tuple[str, Answer], ...]
Figure = str | float | Sequence["Figure"] | Mapping[str, "Figure"] | None
Figures = Mapping[str, Figure]
"""The numbers and names behind a sentence, for programs. Nothing is judged by them."""

TIERS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""Effort tiers, lowest first. Any other effort is a vendor's switch that turns thinking off."""
SCHEMA_VERSION = 3
"""The format of the files that this release writes."""


class Threshold(float):
    """A number that a verdict depends on. Defining it, beside its use, publishes it."""

    published: ClassVar[dict[str, Threshold]] = {}
    name: str
    meaning: str

    def __new__(cls, name: str, value: float, meaning: str) -> Threshold:
        threshold = super().__new__(cls, value)
        threshold.name, threshold.meaning = name, meaning
        return cls.published.setdefault(name, threshold)

    def __str__(self) -> str:
        return f"{self:g}"


class VerdictLabel(str, enum.Enum):
    AUTHENTIC = "AUTHENTIC"
    SUSPICIOUS = "SUSPICIOUS"
    MISMATCH = "MISMATCH"
    INCONCLUSIVE = "INCONCLUSIVE"

    def __str__(self) -> str:
        return self.value

    @property
    def exit_code(self) -> int:
        return list(VerdictLabel).index(self)


class Area(str, enum.Enum):
    """The line of the result that a probe or a finding belongs to."""

    MODEL = "model"
    BILL = "bill"
    CACHE = "cache"
    TAMPERING = "tampering"
    FEATURES = "features"
    SERVICE = "service"
    CHANNEL = "channel"


class Shift(str, enum.Enum):
    """An honest cause that may have shifted the answers."""

    HIDDEN_PROMPT = "hidden_prompt"
    THINKING = "thinking"
    STALE = "stale"

    def __str__(self) -> str:
        return self.value

    @property
    def text(self) -> Text:
        return {
            Shift.HIDDEN_PROMPT: Text("a hidden prompt", "隐藏提示词"),
            Shift.THINKING: Text("another thinking mode", "思考模式不同"),
            Shift.STALE: Text("an old baseline", "基线过旧"),
        }[self]


class RequestId(NamedTuple):
    """Stable across runs."""

    probe: str
    key: Key = ()
    """Its meaning is the probe's own."""
    peer: int | None = None
    """For a request to another model, that model's place in `Run.peers`."""

    @classmethod
    def of(cls, probe: str, *key: str | int, peer: int | None = None) -> RequestId:
        return cls(probe, tuple(map(str, key)), peer)


@dataclass(frozen=True)
class Shape:
    """How requests are put to one endpoint."""

    api: str = "chat"
    stream: bool = False
    completion_cap: bool = False
    """Whether the cap goes under the newer name that reasoning models demand."""
    effort: str | None = None
    """An effort tier, or a switch that turns thinking off. `None` sends nothing."""
    headroom: int = 0
    """Tokens added to every cap for thinking that cannot be turned off."""

    @classmethod
    def at_effort(cls, effort: str | None) -> Shape:
        """A shape to want that leaves the protocol open."""
        return cls(api="", effort=effort)


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: object
    """Parsed JSON, or `None` if the server's text did not parse."""


@dataclass(frozen=True)
class ToolUse:
    """A call that the model made earlier in a conversation, and the result that it is sent."""

    call: ToolCall
    result: str


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Literal["string", "integer", "number", "boolean"] = "string"
    description: str = ""
    required: bool = True
    choices: tuple[str, ...] = ()
    """The only values allowed, if there are any."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: tuple[Parameter, ...]


class Attachment(NamedTuple):
    media_type: Literal["image/png", "application/pdf"]
    data: bytes


class Usage(NamedTuple):
    """The tokens of one reply, or of several together, as they are priced."""

    fresh_input: int | None = None
    """The input that was neither read from the prompt cache nor written to it."""
    cache_reads: int | None = None
    cache_writes: int | None = None
    output: int | None = None
    """Everything the model wrote, thinking included."""
    thinking: int | None = None

    @classmethod
    def of(
        cls,
        input_tokens: int | None,
        output: int | None,
        thinking: int | None = None,
        cache_reads: int | None = None,
        cache_writes: int | None = None,
    ) -> Usage:
        """From a count of all input, the cached parts included."""
        if input_tokens is None:
            return cls(output=output, thinking=thinking)
        reads = cache_reads and min(cache_reads, input_tokens)
        writes = cache_writes and min(cache_writes, input_tokens - (reads or 0))
        return cls(input_tokens - (reads or 0) - (writes or 0), reads, writes, output, thinking)

    @property
    def input(self) -> int | None:
        """Everything the model read, cached tokens included."""
        return sum(filter(None, self[:3])) or None


class Ability(enum.Enum):
    """What a probe may need of a sender, and a sender may lack."""

    OWN_REQUEST = enum.auto()
    """Sending a request as it is: its system prompt, tools, turns and parameters, and no others."""
    EXACT_CAP = enum.auto()
    """Having the model stop at the request's cap."""


@dataclass(frozen=True)
class Reply:
    """A server's reply, in terms that are the same for all protocols."""

    text: str = ""
    thinking: str = ""
    finish: Literal["stop", "length", "filter", "tool"] = "stop"
    usage: Usage = field(default_factory=Usage)
    model: str = ""
    reply_id: str = ""
    logprobs: tuple[float, ...] = ()
    choices: int = 1
    tool_calls: tuple[ToolCall, ...] = ()
    unparted: str = ""
    """The text as it came, if thinking was taken out of it."""
    silent_thinking: bool = False
    """It holds a thinking block with no text."""
    clues: tuple[str, ...] = ()
    """The signs of its channel, by their names in `wire.channels`."""
    stated_cost: float | None = None
    """What the reply itself says that it was charged."""

    @property
    def input_tokens(self) -> int | None:
        return self.usage.input

    @property
    def output_tokens(self) -> int | None:
        return self.usage.output

    @property
    def thinking_tokens(self) -> int | None:
        return self.usage.thinking

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def thought(self) -> bool:
        return bool(self.thinking or self.thinking_tokens or self.silent_thinking)


@dataclass(frozen=True)
class Request:
    """One request of a probe."""

    id: RequestId
    turns: tuple[str | ToolUse, ...]
    """User and assistant messages in turn, the user first. Uses of tools may follow a user's."""
    cap: int
    system: str | None = None
    cached_system: str | None = None
    """More of the system prompt, after `system`. It and the last turn are marked for the prompt
    cache, where the protocol has marks."""
    session: str | None = None
    """A UUID that asks the endpoint to keep these requests on one account."""
    attachments: tuple[Attachment, ...] = ()
    """They go with the last user message."""
    think: bool = False
    """Asks for thinking outright, where an effort alone would leave that to the model."""
    temperature: float | None = None
    effort: str | None = None
    """Overrides the shape's effort."""
    stream: bool | None = None
    """Overrides the shape's choice."""
    logprobs: bool = False
    choices: int = 1
    tools: tuple[Tool, ...] = ()
    patience: float = 1.0
    """Multiplies the time allowed, for a reply that takes long to write."""
    longest: int | None = None
    """The characters of text past which a streamed reply is cut off, and charged its cap."""
    topic: str | None = None
    """Of an open request, whose reply is the model's free choice: the id of what it asks."""
    cut_by_cap: bool = False
    """The cap is meant to end the reply: no headroom is added, and the text so far is kept."""
    halts_on_filter: bool = False
    """Once a filter refuses such a request, those of its batch that still wait are not sent."""
    may_fail: bool = False
    """A refusal is an expected outcome: it is not retried and never ends the run."""
    normalise: Callable[[Reply], Answer] | None = field(default=None, compare=False)
    """Gives what is kept of the reply. `None` keeps no answer."""
    name_refusal: Callable[[str], str] | None = field(default=None, compare=False)
    """Gives what is kept, as `sha256`, of the server's words if it refuses."""


@dataclass(frozen=True, slots=True)
class Observation:
    """What is kept of one request: no raw reply and no key."""

    id: RequestId
    status: int | None = None
    fault: str | None = None
    """Why there is no reply, as a key of `wire.faults.ADVICE`."""
    latency_ms: int = 0
    cap: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    finish: str | None = None
    thought: bool = False
    answer: Answer | None = None
    """`None` if the reply failed, was filtered or was empty."""
    sha256: str | None = None
    reply_id: str | None = None
    """A short hash of the server's id for the reply."""
    model: str | None = None
    gateway: str | None = None
    logprobs: tuple[float, ...] = ()
    choices: int = 1
    dropped: tuple[str, ...] = ()
    """Parameters left out because the endpoint or the protocol refuses them."""
    sent: int | None = None
    """The input tokens that the request's own text is estimated to hold. No tokenizer takes half
    as many again."""
    length: int = 0
    """Of the model's own text, in bytes."""
    set_apart: str | None = None
    """What a gateway put around the answer or, with the fault `notice`, in its place."""
    retries: int = 0
    """Earlier attempts that failed in a way that could depend on what the answer held."""
    at: str | None = None
    """When the last attempt was sent: ISO 8601, UTC."""
    request_id: str | None = None
    """The endpoint's own id for that attempt, by which its owner can look it up."""
    cache_reads: int | None = None
    cache_writes: int | None = None
    """These two are parts of `input_tokens`, as `thinking_tokens` is of `output_tokens`."""
    thinking_tokens: int | None = None
    first_token_ms: int | None = None
    """Of a streamed reply."""
    clues: tuple[str, ...] = ()
    stated_cost: float | None = None
    """These two are as in `Reply`."""
    noted: Noted = ()
    """What each probe that watches all replies has kept of this one, by the probe's name."""

    def noted_by(self, probe: str) -> Answer:
        return next((words for name, words in self.noted if name == probe), ())

    @property
    def usage(self) -> Usage:
        parts = self.thinking_tokens, self.cache_reads, self.cache_writes
        return Usage.of(self.input_tokens, self.output_tokens, *parts)


@dataclass(frozen=True)
class Signal:
    """What one probe read from its observations. Each probe's reading has a type of its own."""

    probe: str
    reading: object
    observations: tuple[Observation, ...] = ()


class Skip(NamedTuple):
    """Something that a run left out or fell short in."""

    why: Text
    probes: tuple[str, ...] = ()
    """The probes that were not run, if it is about any. `why` is then a clause."""

    @property
    def text(self) -> Text:
        names = ", ".join(self.probes)
        en, zh = self.why
        return Text(f"Skipped {names}: {en}.", f"已跳过 {names}：{zh}。") if names else self.why


@dataclass(frozen=True)
class Run:
    """The circumstances of a set of observations."""

    model: str = ""
    request_model: str = ""
    date: str = ""
    """ISO 8601, UTC."""
    shape: Shape | None = None
    peers: tuple[str, ...] = ()
    """Other models that were asked the same questions."""
    skipped: tuple[Skip, ...] = ()
    via: str | None = None
    """The buyer's own client, if that wrote the requests."""


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Literal["alarm", "shortfall", "note"]
    """An alarm is evidence of deceit or danger, and moves the verdict. A shortfall is a loss to
    the buyer that an honest relay can cause, and only fails its line. A note weighs nothing."""
    text: Text
    figures: Figures = field(default_factory=dict)
    area: Area | None = None
    """If it is not the area of the probe that raised it."""

    @property
    def message(self) -> str:
        return self.text.en


def text_id(text: str) -> str:
    """Names a prompt without revealing it, so equal ids mean comparable replies."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:10]


@dataclass(frozen=True)
class Question:
    """A prompt and the trusted replies to it, split once at random for the exact test."""

    prompt: str
    design: tuple[Answer, ...]
    calibration: tuple[Answer, ...]
    lost: int = 0
    """Attempts that gave no answer while these were collected."""

    @classmethod
    def split(
        cls, prompt: str, replies: Sequence[Answer], rng: random.Random, lost: int = 0
    ) -> Question:
        shuffled = rng.sample(replies, len(replies))
        cut = len(shuffled) // 4
        return cls(prompt, tuple(shuffled[:cut]), tuple(shuffled[cut:]), lost)

    @cached_property
    def id(self) -> str:
        return text_id(self.prompt)

    @property
    def replies(self) -> tuple[Answer, ...]:
        return self.design + self.calibration


@dataclass(frozen=True, eq=False)
class Baseline:
    """How a trusted endpoint behaved on one day."""

    model: str
    family: str
    date: str
    """ISO 8601, UTC."""
    host: str
    shape: Shape
    seed: int
    questions: tuple[Question, ...]
    observations: tuple[Observation, ...] = ()
    """Those of every probe but the one whose replies are in the questions."""
    adversarial: bool = False
    probe_versions: Mapping[str, int] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    demo: bool = False
    thinking: float | None = None
    """The share of the replies to the questions that thought first."""
    schema_version: int = SCHEMA_VERSION
    """A baseline is saved again in the format that it came in, so that it keeps its digest."""

    @property
    def size(self) -> int:
        return sum(len(question.replies) for question in self.questions)
