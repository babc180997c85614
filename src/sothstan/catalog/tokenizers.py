"""Which tokenizers of the bank a model may count with, by its name."""

from __future__ import annotations

from dataclasses import dataclass

from .names import Name, Version, read_name


@dataclass(frozen=True)
class Tokenizers:
    allowed: frozenset[str]
    """The bank's tokenizers that a model of this name may count with."""
    certain: bool
    """Whether its own is known to be among them, so that counts which fit none are wrong."""


_ANY: Version = (1000,)
# A row gives the version below which it holds, the tokenizer, and whether that is certain. No
# certain row reaches past the newest version that we know: a vendor may change its tokenizer.
_TOKENIZERS: dict[str, tuple[tuple[Version, str, bool], ...]] = {
    "claude": (((3,), "", False), ((4, 7), "claude3", True), (_ANY, "claude4.7", True)),
    "deepseek": (((3,), "deepseek", False), ((3, 3), "deepseek", True), (_ANY, "deepseek", False)),
    "gpt": (((4, 1), "cl100k", True), ((5, 7), "o200k", True), (_ANY, "o200k", False)),
    "llama": (((3,), "", False), ((4,), "llama3", True), ((4, 1), "llama4", True)),
    "mimo": ((_ANY, "qwen", False),),
    "mistral": ((_ANY, "tekken", False),),
    "muse": ((_ANY, "llama4", False),),
    "qwen": (((3, 5), "qwen", True), (_ANY, "qwen", False)),
    "smollm": (((3,), "smollm", True), ((3, 1), "llama3", True)),
    "step": ((_ANY, "deepseek", False),),
}
_NEWEST_CLAUDE = {"opus": (5, 6), "sonnet": (5, 6), "haiku": (5, 5), "fable": (5, 2)}
"""Claude's tiers are numbered apart, so each has its own newest known version."""


def _is_new_claude(name: Name) -> bool:
    newest = max((_NEWEST_CLAUDE.get(word, ()) for word in name.tier), default=())
    return name.family == "claude" and name.version > (newest or (4, 6))


def tokenizers_of(spelling: str) -> Tokenizers | None:
    """`None` if the family is unknown. Where the vendor's own is not public, none is allowed."""
    name = read_name(spelling)
    if name.family is None:
        return None
    if name.family == "gpt" and (name.stem == "o" or {"4o", "oss"} & set(name.tier)):
        known = name.version <= ((4,) if name.stem == "o" else ())
        return Tokenizers(frozenset({"o200k"}), known)
    rows = _TOKENIZERS.get(name.family, ())
    if name.version:
        for below, tokenizer, certain in rows:
            if name.version < below:
                return Tokenizers(
                    frozenset(tokenizer.split()), certain and not _is_new_claude(name)
                )
    return Tokenizers(frozenset(tokenizer for _, tokenizer, _ in rows if tokenizer), False)
