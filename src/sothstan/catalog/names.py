"""Model names: what a spelling says about its model, and which known name it spells.

Two spellings are one model only if they differ in ways that are listed here. Every word that is
not listed is taken to be part of the name, so a new tier or variant is unknown, never its sibling.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

Version = tuple[int, ...]


@dataclass(frozen=True)
class Family:
    stems: str
    """The words that its names start with."""
    dated: bool = False
    """Whether the vendor gives a new model the old name and four digits of a date."""


FAMILIES = {
    "claude": Family("claude"),
    "deepseek": Family("deepseek", dated=True),
    "gemini": Family("gemini"),
    "glm": Family("glm chatglm", dated=True),
    "gpt": Family("gpt chatgpt codex o"),
    "grok": Family("grok"),
    "hunyuan": Family("hy"),
    "kimi": Family("kimi", dated=True),
    "llama": Family("llama"),
    "mimo": Family("mimo", dated=True),
    "minimax": Family("minimax"),
    "mistral": Family("mistral ministral magistral codestral devstral pixtral", dated=True),
    "muse": Family("muse"),
    "qwen": Family("qwen qwq", dated=True),
    "seed": Family("seed"),
    "smollm": Family("smollm"),
    "step": Family("step", dated=True),
}
_FAMILY_OF = {stem: name for name, family in FAMILIES.items() for stem in family.stems.split()}

FILED_UNDER = {"gpt-6.1-sol": "gpt-6-astra"}
"""Models whose lists the recordings' source files under another's name. The two are twins."""
_ALSO_SPELLED = {"gemini-3.1-pro": "gemini-3.1-pro-preview"}
_MODELS_APART = re.compile(
    r"gpt-4o-2024-?(05-?13|11-?20)|kimi-k2-thinking|qwen3-[a-z0-9-]*thinking"
)
"""Here a date or `-thinking` names other weights."""

_SELLERS = frozenset(
    "ai alibaba anthropic antigravity apac au aws azure bedrock bytedance databricks doubao eu "
    "global google jp kiro meta moonshot moonshotai openai stepfun tencent us vertex x xai xiaomi "
    "z zai zhipu".split()
)
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(\[[^]]*\]|【[^】]*】|\([^)]*\))\s*(?=\w)", ""),  # a relay's label for its channel
        (r".*/", ""),
        (r":(free|nitro|floor|exacto|cloud)$", ""),  # routing at OpenRouter and Ollama
        (r"(claude.*?)-v1(?![\d.])(:\d)?|-v1:\d", r"\1"),  # Bedrock
        (r"\b(deepseek|minimax|mistral|qwen)\.(?=\1)", ""),  # Bedrock
        (r"(?<=\d)p(?=\d)", "."),  # Fireworks
        (r"\((auto|-1)\)", ""),  # CLIProxyAPI takes a thinking budget in brackets
        (r"\(0\)", "-none"),
        (r"\((512|1024|2048|4096|8192|[1-9]\d{4}|[1-9]000)\)", "-thinking"),
        (r"[\s_:@()\[\]‐-―−]+", "-"),
        (r"\bgemini-(?=claude|gpt-oss)", ""),  # other vendors' models through Antigravity
        (r"(\d.*)-latest\b", r"\1"),  # with no version before it, it may be any of them
        (r"\bgpt-?(35|41)\b", lambda found: "gpt-" + ".".join(found[1])),  # Azure
        (r"^(?=(opus|sonnet|haiku|fable)(?![a-z]))", "claude-"),
        (r"\bhunyuan(?![a-z])", "hy"),
    )
]
_EFFORT = re.compile(
    r"-(?:(?P<off>no[nt]?-?(?:think|thinking|reasoning))"
    r"|(?P<on>think|thinking|reasoning)(?:-\d+k|-[1-9]\d{2,4})?"
    r"|(?:effort-)?(?P<tier>none|minimal|low|medium|high|xhigh|max))$"
)
_SAME_WEIGHTS = re.compile(r"-([12]m|\d{3,4}k|custom-?tools)$")
"""A context window, or Gemini's endpoint that prefers the caller's tools."""
_MONTH_DAY = r"(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])"
_DATE = re.compile(rf"-((?:20)?2\d-?{_MONTH_DAY}|\d{{4}})$")
_WORD = re.compile(r"a?\d+(?:\.\d+)?[bkmo](?![^\W\d])|\d+|[^\W\d]+|[^\w.-]")
_NUMBER = re.compile(r"0|[1-9]\d?")


@dataclass(frozen=True)
class Name:
    stem: str
    version: Version
    tier: tuple[str, ...]
    """Every other word of the name, such as `opus` or `flash`, `lite`."""
    date: str = ""
    """Four digits or more, as written."""
    effort: str | None = None
    """What a suffix asks for: a tier, or `thinking`."""

    @property
    def family(self) -> str | None:
        """`None` if it is unknown, or if the name mixes two, as a distilled model's does."""
        others = {_FAMILY_OF[word] for word in self.tier if len(word) > 2 and word in _FAMILY_OF}
        family = _FAMILY_OF.get(self.stem)
        return family if others <= {family} and (self.stem != "o" or self.version) else None

    @property
    def line(self) -> str:
        """The same for the dated versions of one model, and for nothing else."""
        return " ".join([self.stem, ".".join(map(str, self.version)), *self.tier])

    def succeeds(self, other: Name) -> bool:
        """Whether this is a later version of the same tier, as Opus 5.5 is of Opus 5."""
        return (self.stem, self.tier) == (other.stem, other.tier) and self.version > other.version


def _split(text: str) -> Name:
    words = _WORD.findall(text)
    start = next((i for i, word in enumerate(words) if word not in _SELLERS), 0)
    stem, *rest = (words[start:] if _FAMILY_OF.keys() & words[start : start + 1] else words) or [""]
    first = next((i for i, word in enumerate(rest) if _NUMBER.fullmatch(word)), len(rest))
    end = next((i for i in range(first, len(rest)) if not _NUMBER.fullmatch(rest[i])), len(rest))
    version = [int(word) for word in rest[first:end]]
    if version[1:] == [0]:
        version.pop()
    before = rest[:first]
    return Name(stem, tuple(version), (*(word for word in before if word != "v"), *rest[end:]))


def _is_effort(word: str | None, rest: Name) -> bool:
    """`max` and `medium` are tiers of models too."""
    if word == "max":
        return bool(rest.tier and rest.version) and not {"codex", "k", "m"} & {rest.tier[-1]}
    return word != "medium" or rest.family != "mistral"


@lru_cache(maxsize=4096)
def read_name(spelling: str) -> Name:
    text = unicodedata.normalize("NFKC", spelling).casefold().strip()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    text = text.strip("-")
    date, effort = "", None
    while not _MODELS_APART.search(text[-40:]):
        if (found := _EFFORT.search(text)) and _is_effort(
            found["tier"], _split(_DATE.sub("", text[: found.start()]))
        ):
            effort = effort or found["tier"] or ("none" if found["off"] else "thinking")
        elif not date and (found := _DATE.search(text)):
            date = found[1].replace("-", "")
        elif not (found := _SAME_WEIGHTS.search(text)):
            break
        text = text[: found.start()]
    name = _split(text)
    return Name(name.stem, name.version, name.tier, date, effort)


def _find(name: Name, known: list[str]) -> str | None:
    line = [each for each in known if read_name(each).line == name.line]
    dates = {read_name(each).date for each in line}
    # Four digits are a month and a day, which a longer date ends with.
    date = next((each for each in (name.date, name.date[-4:]) if each in dates), None)
    if date is None and len(name.date) in (4, 6):
        date = next((each for each in sorted(dates) if each.endswith(name.date)), None)
    if date is None:
        family = FAMILIES.get(name.family or "")
        if dates != {""} or (len(name.date) == 4 and (family is None or family.dated)):
            return None
        date = ""
    by_effort = {
        read_name(each).effort: each for each in reversed(line) if read_name(each).date == date
    }
    return by_effort.get(name.effort) or by_effort.get(None)


def find_name(spelling: str, known: Iterable[str]) -> str | None:
    """The one of the `known` names that is the same model, or `None`."""
    names = list(known)
    if spelling in names:
        return spelling
    name = read_name(spelling)
    found = _find(name, names)
    for short, full in _ALSO_SPELLED.items():
        if found is None and name.line == read_name(short).line and not name.date:
            found = _find(read_name(full), names)
    return found


def spellings_among(spelling: str, known: Sequence[str]) -> list[str]:
    """All of the `known` names that stand for this model. One that is spelled just so comes before
    any other, since a user may keep two hosts' copies of a model apart by their prefixes."""
    exact = [name for name in known if name.casefold() == spelling.strip().casefold()]
    found = None if exact else find_name(spelling, known)
    return exact or [name for name in known if found and read_name(name) == read_name(found)]
