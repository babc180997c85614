"""What a user can set for a run."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import UsageError
from ..http.client import DEFAULT_RETRIES, DEFAULT_TIMEOUT
from ..http.secrets import KeyFinder
from ..http.transport import Transport
from ..identity.depths import DEPTHS
from ..identity.references.references import References
from ..probes import BY_NAME
from ..storage.files import PathLike
from ..storage.registry import load_references
from ..wire import CODECS
from ..wire.codec import TIERS

_RANGES = {
    "seed": (0, 2**53),
    "samples": (1, 400),
    "trials": (1, 20),
    "context_tokens": (1000, 2_000_000),
    "max_requests": (1, 10**6),
    "max_prompt_tokens": (1, 10**10),
    "max_output_tokens": (1, 10**10),
    "concurrency": (1, 64),
    "timeout": (0.01, 3600),
    "retries": (0, 10),
    "rpm": (0.1, 10**6),
}


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        flag = "--" + name.replace("_", "-")
        raise UsageError(
            f"{flag} must be from {low} to {high}.", f"{flag} 必须在 {low} 到 {high} 之间。"
        )


def check_name(what: str, name: str) -> str:
    if not (0 < len(name.strip()) <= 200 and name.isprintable()):
        raise UsageError(
            f"{what} must be 1 to 200 printable characters.",
            f"{what} 必须是 1 到 200 个可打印字符。",
        )
    return name.strip()


def _check_choices(flag: str, values: Sequence[str], known: Collection[str]) -> None:
    if any(value not in known for value in values):
        listed = ", ".join(known)
        raise UsageError(f"{flag} takes only: {listed}.", f"{flag} 只能取：{listed}。")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command-line flag of the same name. `None` means the default."""

    api_key: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    request_model: str | None = None
    api: str = "auto"
    stream: bool | None = None
    depth: str = "standard"
    probes: Sequence[str] | None = None
    adversarial: bool = False
    seed: int | None = None
    samples: int | None = None
    questions: Sequence[str] = field(default=(), repr=False)
    tags: Sequence[str] = ()
    effort_tiers: Sequence[str] = ()
    trials: int = 3
    context_tokens: int | None = None
    embed_baselines: bool = False
    references: References | PathLike | None = field(default=None, repr=False)
    no_references: bool = False
    max_requests: int | None = None
    max_prompt_tokens: int | None = None
    max_output_tokens: int | None = None
    price: str | None = None
    max_cost: str | float | None = None
    concurrency: int = 4
    timeout: float = DEFAULT_TIMEOUT
    retries: int = DEFAULT_RETRIES
    rpm: float | None = None
    allow_http: bool = False

    deadline: float = math.inf
    """Seconds for the whole run."""
    progress: Callable[[int], None] | None = None
    """Called with the number of observations so far."""
    rng: random.Random = field(default_factory=random.SystemRandom, repr=False)
    """Draws the prompts' variation and order. Seed it only to repeat a simulation."""
    date: str | None = None
    """When the run takes place, as reports write it. Set it only to repeat a simulation."""
    transport: Transport | None = None
    """Stands in for the network."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), low, high)
        _check_choices("--api", [self.api], ("auto", *CODECS))
        _check_choices("--depth", [self.depth], DEPTHS)
        _check_choices("--probes", () if self.probes is None else self.probes or [""], BY_NAME)
        _check_choices("--effort-tiers", self.effort_tiers, TIERS)
        check_range("tags", len(self.tags), 0, 20)
        for tag in self.tags:
            check_name("--tags", tag)
        self.refuse_key("--request-model", self.request_model)
        self.refuse_key("--tags", *self.tags)
        self.refuse_key("--questions", *self.questions)
        if self.references is not None and self.no_references:
            raise UsageError(
                "--references and --no-references exclude each other.",
                "--references 和 --no-references 不能同时使用。",
            )
        object.__setattr__(self, "references", self.own_references)  # so that it is read once

    @property
    def own_references(self) -> References | None:
        given = self.references
        return given if given is None or isinstance(given, References) else load_references(given)

    def refuse_key(self, flag: str, *texts: str | None) -> None:
        """Raises `UsageError` if a key was pasted into text that is stored."""
        if any(texts):
            KeyFinder([self.api_key], self.headers.values()).refuse(flag, *texts)
