"""Every threshold that a verdict or finding depends on, each published as it is defined."""

from __future__ import annotations

from typing import NamedTuple

THRESHOLDS: dict[str, float] = {}
_lines: list[str] = []


def _publish(name: str, value: float, meaning: str) -> float:
    THRESHOLDS[name] = value
    _lines.append(f"| `{name}` | {value:g} | {meaning} |")
    return value


ALPHA_QUESTIONS = _publish("alpha_questions", 0.008, "The questions' part of alpha")
ALPHA_REASONING = _publish("alpha_reasoning", 0.001, "The reasoning probe's part of alpha")
ALPHA_PRECISION = _publish("alpha_precision", 0.001, "The precision probe's part of alpha")
ALPHA = _publish(
    "alpha",
    ALPHA_QUESTIONS + ALPHA_REASONING + ALPHA_PRECISION,
    "The most that a check rejects an endpoint which behaves as the baseline's did",
)

RULE_OUT_E = _publish("rule_out_e", 100, "E at which a rival is ruled out")
LEANING_E = _publish("leaning_e", 10, "E against the claim that is too high for a pass")
HISTORY_E = _publish("history_e", 10_000, "E in one check that raises a history's change alarm")
MIN_QUESTIONS = _publish("min_questions", 3, "Questions answered before any verdict")
MAX_BLOCK_LOSS = _publish("max_block_loss", 0.5, "Share of a block lost, above which it is void")
MAX_CONTENT_LOSS = _publish(
    "max_content_loss", 0.25, "Share of replies filtered or empty, above which none is judged"
)

SHARE_MISS = _publish("share_miss", 0.05, "Chance that the share's interval misses")
MOST = _publish("most", 0.5, "A rival fits most replies if its share's lower end is above this")
MOST_ESTIMATE = _publish("most_estimate", 0.7, "Or if its estimate reaches this, once settled")
SETTLED_REPLIES = _publish("settled_replies", 32, "Replies that settle a rejected claim")
MISFITS = _publish(
    "misfits", 0.2, "The most replies that may be rare for a rival that fits (in a mix, for both)"
)
FLOOR_QUANTILE = _publish(
    "floor_quantile", 0.05, "A reply is rare if only this share of the baseline's are less likely"
)
FLOOR_SHARE = _publish("floor_share", 0.9, "Share of rare replies that crosses the hard floor")
FLOOR_REPLIES = _publish("floor_replies", 32, "Replies needed to cross the hard floor")
STRONG_MATCH_REPLIES = _publish(
    "strong_match_replies", 0.9, "Share of planned replies needed for `strong_match`"
)
STALE_DAYS = _publish("stale_days", 90, "Age of a baseline beyond which it cannot give MISMATCH")

CACHED_REPEATS = _publish("cached_repeats", 0.8, "Share of repeated replies that suggests a cache")
CACHED_CHANCE = _publish(
    "cached_chance",
    0.001,
    "It is a cache if no fitting model repeats so with more than this chance",
)
PEER_REPEATS = _publish("peer_repeats", 0.9, "Share of repeats above which `compare` cannot tell")

HIDDEN_TOKENS = _publish(
    "hidden_tokens", 4, "Input tokens more or fewer that may be a hidden prompt"
)
EXTRA_TOKENS = _publish("extra_tokens", 32, "Extra input tokens that are an alarm")
EXTRA_TOKENS_OTHER = _publish("extra_tokens_other", 100, "The same, under another tokenizer")
EXTRA_TOKENS_ALONE = _publish("extra_tokens_alone", 1000, "The same, with no baseline")
MARKUP = _publish("markup", 0.03, "Markup on token counts that is an alarm")
THINKING_GAP = _publish(
    "thinking_gap", 0.2, "Difference in the share of replies that think, which is another mode"
)
PRECISION_ALLOWANCE = _publish(
    "precision_allowance", 0.05, "Chance a word of leaving the baseline's path, allowed for 8 bits"
)
LOGPROB_ALLOWANCE = _publish("logprob_allowance", 0.08, "Median logprob gap allowed for 8 bits")

ALIKE_REPLIES = _publish("alike_replies", 40, "Replies a side before two endpoints are alike")
ALIKE_DISTANCE = _publish("alike_distance", 0.35, "The largest distance that alike may leave open")
SIBLING_DISTANCE = _publish(
    "sibling_distance", 0.06, "Two names shown to be closer than this are closer than siblings"
)

THRESHOLDS_DOC = "\n".join(["| Threshold | Value | Meaning |", "|---|---|---|", *_lines])


class Depth(NamedTuple):
    requests: int
    """The most that a check sends, retries included."""
    share: float
    """Questions go on until a diverted share above this is excluded."""
    samples: int
    """Baseline replies a question that let the depth be reached."""


DEPTHS = {
    "quick": Depth(40, 0.25, 36),
    "standard": Depth(150, 0.10, 60),
    "deep": Depth(400, 0.025, 130),
}
