"""Baselines first, and number lists where a hidden prompt keeps the baselines from concluding.

Lists survive such a prompt, which the answers to open questions do not. They can convict, or lift
the accusation, but never give a pass.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ..types import Run
from .baselines.baseline_test import BaselineTest, Lineup
from .depths import Depth
from .interface import Clues, IdentityTest, Observations, Provisional
from .references.asking import PROBE_NAME
from .references.reference_test import ReferenceTest
from .standing import Reason, Standing


def _settled(answers: Standing, lists: Standing) -> Standing:
    evidence, reason = lists.identity, lists.reason
    if reason in (Reason.RIVAL, Reason.MIXED):
        answers = replace(
            answers,
            runner_up=lists.runner_up,
            runner_up_fits=lists.runner_up_fits,
            share=lists.share,
        )
    elif evidence and evidence.all_fit and reason is not Reason.WITHHELD:
        reason = Reason.LISTS_FIT
    else:
        return answers
    # What the answers alone said of a mix or a drift is superseded.
    kept = (each for each in answers.findings if each.kind not in ("mixed_routing", "drift"))
    alarms = (each for each in lists.findings if each.severity == "alarm")
    return replace(answers, reason=reason, findings=(*alarms, *kept), basis="both")


class CombinedTest(BaselineTest):
    def __init__(
        self,
        lineup: Lineup,
        depth: Depth,
        by_references: Callable[[], ReferenceTest | None],
        for_history: bool = False,
    ) -> None:
        """`by_references` is called only if lists are wanted: references take time to load."""
        super().__init__(lineup, depth, for_history)
        self._by_references = cache(by_references)

    def _asked(self, observations: Observations) -> ReferenceTest | None:
        asked = any(each.id.probe == PROBE_NAME for each in observations)
        return self._by_references() if asked else None

    def second_opinion(self, standing: Standing) -> IdentityTest | None:
        test = self._by_references() if standing.hidden_prompt_may_explain else None
        if test is None or test.reference is None:
            return None
        test.tries_agent_context = False  # the baseline's own probe has tried that
        test.bounds_a_mix = False  # these lists give no pass
        return test

    def provisional(self, observations: Observations, run: Run) -> Provisional:
        answers = super().provisional(observations, run)
        if (test := self._asked(observations)) is None:
            return answers
        lists = test.provisional(observations, run)
        return replace(
            answers,
            agrees=answers.agrees or lists.agrees,
            signs=lists.signs,
            unchecked={**answers.unchecked, **lists.unchecked},
        )

    def standing(self, observations: Observations, run: Run, clues: Clues) -> Standing:
        answers = super().standing(observations, run, clues)
        if (test := self._asked(observations)) is None:
            return answers
        lists = test.standing(observations, run, clues)
        if answers.hidden_prompt_may_explain:
            answers = _settled(answers, lists)
        notes = (each for each in lists.findings if each.severity == "note")
        return replace(answers, identity=lists.identity, findings=(*answers.findings, *notes))
