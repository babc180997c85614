"""The thresholds of the exact test, and of what is concluded from it."""

from __future__ import annotations

from ...types import Threshold

ALPHA = Threshold(
    "alpha", 0.01, "The most that a check rejects an endpoint which behaves as the baseline's did"
)
ALPHA_QUESTIONS = Threshold(
    "alpha_questions", 0.008, "The part of alpha that the open questions use"
)
HISTORY_E = Threshold(
    "history_e", 10_000, "The e-value in one check that raises a history's change alarm"
)
RULE_OUT_E = Threshold("rule_out_e", 100, "The e-value at which a rival is ruled out")
LEANING_E = Threshold("leaning_e", 10, "An e-value against the claim that is too high for a pass")
MIN_QUESTIONS = Threshold("min_questions", 3, "Questions answered before any verdict")
MAX_BLOCK_LOSS = Threshold("max_block_loss", 0.5, "Share of a block lost, above which it is void")
MAX_CONTENT_LOSS = Threshold(
    "max_content_loss", 0.25, "Share of questions left unanswered, above which there is no pass"
)
MAX_HIDDEN_SHARE = Threshold(
    "max_hidden_share", 0.7, "Share that lost replies could hide, above which there is no pass"
)

SHARE_MISS = Threshold(
    "share_miss", 0.05, "Chance that the interval of a rival's share misses the true share"
)
MOST = Threshold("most", 0.5, "A rival fits most replies if its share's lower end is above this")
MOST_ESTIMATE = Threshold(
    "most_estimate",
    0.7,
    "A rival also fits most replies if its share's estimate reaches this, after `settled_replies`",
)
SETTLED_REPLIES = Threshold(
    "settled_replies", 32, "Replies after which a rejected claim is asked no more"
)
MISFITS = Threshold(
    "misfits", 0.2, "The most replies that may be rare for a rival that fits (in a mix, for both)"
)
FIT_RANK = Threshold(
    "fit_rank", 0.25, "The least mean rank, among a rival's own replies, at which it is named"
)
FLOOR_QUANTILE = Threshold(
    "floor_quantile", 0.05, "A reply is rare if only this share of the baseline's are less likely"
)
FLOOR_SHARE = Threshold(
    "floor_share", 0.9, "Share of rare replies that gives MISMATCH with no rival to name"
)
FLOOR_REPLIES = Threshold("floor_replies", 32, "Replies needed before `floor_share` counts")

CACHED_REPEATS = Threshold("cached_repeats", 0.8, "Share of repeated replies that suggests a cache")
CACHED_CHANCE = Threshold(
    "cached_chance",
    0.001,
    "Repeats are a cache's if no fitting model repeats so often with more than this chance",
)
PEER_REPEATS = Threshold("peer_repeats", 0.9, "Share of repeats above which `compare` cannot tell")

ALIKE_REPLIES = Threshold("alike_replies", 40, "Replies a side before two endpoints are alike")
ALIKE_DISTANCE = Threshold("alike_distance", 0.35, "The largest distance that alike may leave open")
SIBLING_DISTANCE = Threshold(
    "sibling_distance", 0.06, "Two names shown to be closer than this are closer than siblings"
)

STRONG_MATCH_REPLIES = Threshold(
    "strong_match_replies", 0.9, "Share of planned replies needed for `strong_match`"
)
STALE_DAYS = Threshold("stale_days", 90, "Age of a baseline beyond which it cannot give MISMATCH")
STALE_NOTICE_DAYS = Threshold(
    "stale_notice_days", 14, "Days before a baseline goes stale from which the result says so"
)
LIKE_MARGIN = Threshold(
    "like_margin",
    1,
    "Log likelihood by which a rival must lead for a reply to count as the rival's",
)
FIT_MARGIN = Threshold(
    "fit_margin",
    2,
    "Log likelihood below a model's least likely own reply down to which one fits it",
)
FIT_ERRORS = Threshold(
    "fit_errors", 2.5, "Standard errors by which a mean rank may fall below a half and still fit"
)
CACHED_TRIALS = Threshold("cached_trials", 28, "Chances to repeat that are needed to show a cache")
CACHED_DOUBT = Threshold(
    "cached_doubt", 0.05, "With fewer chances, repeats as unlikely as this withhold an accusation"
)
TOO_TYPICAL = Threshold(
    "too_typical",
    3,
    "Standard errors by which replies may be likelier than a rival's own, and fit it",
)
