"""Each row of the table of rules, and what keeps it from holding."""

from dataclasses import replace

import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE

from sothstan.identity.baselines.baseline_test import hidden_prompt_may_explain, reason_for
from sothstan.identity.baselines.examination import Examination
from sothstan.identity.interface import Clues, Sign
from sothstan.identity.share import Share
from sothstan.identity.standing import Reason
from sothstan.types import Shift

CLEAN = replace(
    Examination([AQUA_BASELINE], [BREEZE_BASELINE]).evidence(),
    questions=8,
    replies=52,
    share=Share(0, 0, 0.09),
    could_miss=0.09,
    could_miss_at_worst=0.09,
    standing_rivals=(),
)


def clues(found):
    return Clues(*(frozenset(e for e in found if isinstance(e, kind)) for kind in (Shift, Sign)))


REJECTED = {"peak": 9.0, "log_e": 9.0}
SWAP = {**REJECTED, "share": Share(1, 0.8, 1), "nearest_fits": True}
MIX = {**REJECTED, "share": Share(0.3, 0.1, 0.5), "nearest_fits": True}
RARE = {**REJECTED, "rare_share": 0.95}


@pytest.mark.parametrize(
    ("answers", "found", "reason"),
    [
        ({}, [], "matches"),
        ({**SWAP, "cached": True}, [], "cached"),
        ({**SWAP, "repetitive": True}, [], "cached"),
        ({"repetitive": True}, [], "matches"),
        ({"unanswered": 0.3}, [], "withheld"),
        ({"unanswered": 0.2, "could_miss_at_worst": 0.45}, [], "matches"),
        ({"could_miss_at_worst": 0.8}, [], "withheld"),
        ({**SWAP, "unanswered": 0.3}, [], "rival"),
        ({**SWAP, "questions": 2}, [], "too_few"),
        (SWAP, [], "rival"),
        ({**SWAP, "rare_for_rival": 0.5}, [], "rejected"),
        *((SWAP, [shift], "shifted") for shift in Shift),
        ({}, [Shift.HIDDEN_PROMPT], "matches"),
        (REJECTED, [Sign.OTHER_TOKENIZER], "tokenizer"),
        (REJECTED, [Sign.OTHER_TOKENIZER, Shift.HIDDEN_PROMPT], "tokenizer"),
        (REJECTED, [Sign.OTHER_TOKENIZER, Shift.STALE], "shifted"),
        (MIX, [Sign.OTHER_TOKENIZER], "mixed"),
        ({}, [Sign.OTHER_TOKENIZER], "matches"),
        (RARE, [], "unfamiliar"),
        (RARE, [Sign.BLIND], "rejected"),
        (RARE, [Shift.THINKING], "shifted"),
        ({"rare_share": 0.95}, [], "matches"),
        (MIX, [], "mixed"),
        ({**MIX, "nearest_fits": False}, [], "rejected"),
        ({"nearest_fits": True}, [], "matches"),
        (REJECTED, [], "rejected"),
        ({}, [Sign.REJECTS], "rejected"),
        ({"peak": 3.0, "log_e": 3.0}, [], "leaning"),
        ({}, [Sign.LEANS], "leaning"),
        ({"nearest": None, "could_miss": None, "could_miss_at_worst": None}, [], "no_rival"),
        ({"standing_rivals": ("breeze",)}, [], "rival_alike"),
        ({"could_miss": 0.6, "could_miss_at_worst": 0.6}, [], "weak"),
    ],
)
def test_the_first_rule_that_holds_decides(answers, found, reason):
    assert reason_for(replace(CLEAN, **answers), clues(found)) == reason


@pytest.mark.parametrize(
    ("reason", "found", "may_explain"),
    [
        ("shifted", [Shift.HIDDEN_PROMPT], True),
        ("tokenizer", [Shift.HIDDEN_PROMPT], False),
        ("shifted", [Shift.STALE], False),
        ("rejected", [Sign.BLIND], True),
        ("rejected", [], False),
        ("rival", [Sign.BLIND], False),
    ],
)
def test_when_a_hidden_prompt_may_explain_a_rejection(reason, found, may_explain):
    assert hidden_prompt_may_explain(Reason(reason), clues(found)) == may_explain
