"""The identity test against the user's baselines: open questions, under the exact test."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime, timezone
from typing import NamedTuple

from ...text import Text
from ...types import Area, Baseline, Finding, Run, Shift
from ..depths import DEPTHS, Depth
from ..interface import (
    Beside,
    Clues,
    IdentityTest,
    Observations,
    Provisional,
    Round,
    RunState,
    Sign,
)
from ..standing import Reason, Standing, mixed_routing
from . import thresholds
from .blocks import AnswerBlocks
from .examination import AnswerEvidence, Examination
from .planner import Planner
from .questions import PROBE_NAME, blocks_of, question_block
from .scored_baseline import match

_RESERVE = 0.06
"""The share of the requests kept back for retries and for probes' second looks."""
_TO_CONFIRM = 36
"""Requests that a whole budget keeps for other probes to confirm a fault."""
_MOST_BORROWED = 20
"""Of the other probes' requests, where the answers lean against the claim without deciding."""
_TOO_FEW = Text("too few usable replies", "可用的回复太少")


class Lineup(NamedTuple):
    variants: list[Baseline]
    """The claimed model's baselines, newest first. The newest gives the prompts and the shape."""
    rivals: list[Baseline]
    skipped: list[Text]


def reason_for(evidence: AnswerEvidence, clues: Clues) -> Reason:
    rejected, shifts, signs = evidence.rejected, clues.shifts, clues.signs
    return Reason.first(
        {
            Reason.CACHED: evidence.cached or (rejected and evidence.repetitive),
            Reason.WITHHELD: evidence.too_much_lost and not rejected,
            Reason.TOO_FEW: not evidence.enough,
            Reason.RIVAL: evidence.plain_swap and not shifts,
            Reason.TOKENIZER: rejected
            and Sign.OTHER_TOKENIZER in signs
            and Shift.STALE not in shifts
            and not evidence.mixed,
            # Rare answers do not convict where the counts could not have shown a hidden prompt.
            Reason.UNFAMILIAR: rejected
            and evidence.mostly_rare
            and not (shifts or Sign.BLIND in signs),
            Reason.SHIFTED: rejected and bool(shifts),
            Reason.MIXED: evidence.mixed and evidence.nearest_fits,
            Reason.REJECTED: rejected or Sign.REJECTS in signs,
            Reason.LEANING: evidence.leaning or Sign.LEANS in signs,
            Reason.NO_RIVAL: evidence.nearest is None,
            Reason.RIVAL_ALIKE: bool(evidence.standing_rivals),
            Reason.WEAK: (evidence.could_miss or 0.0) > thresholds.MOST,
        }
    )


def hidden_prompt_may_explain(reason: Reason, clues: Clues) -> bool:
    """Whether a prompt was seen, or could not have been, where the answers reject the claim."""
    seen = reason is Reason.SHIFTED and Shift.HIDDEN_PROMPT in clues.shifts
    return seen or (reason in (Reason.SHIFTED, Reason.REJECTED) and Sign.BLIND in clues.signs)


def _findings(evidence: AnswerEvidence, reason: Reason, shifts: Collection[Shift]) -> list[Finding]:
    findings = []
    adverse = reason.accuses
    if adverse and evidence.mixed and evidence.nearest_fits and evidence.share and evidence.nearest:
        findings.append(mixed_routing(evidence.nearest.model, evidence.share))
    elif reason in (Reason.SHIFTED, Reason.REJECTED) and not evidence.rival_fits_most:
        text = Text(
            "The replies have moved away from the baseline, but fit no other model at hand.",
            "回复偏离了基线，但与手头的其他模型也都不吻合。",
        )
        findings.append(
            Finding(
                "drift", "note", text, {"rare_share": round(evidence.rare_share, 2)}, Area.MODEL
            )
        )
    if Shift.STALE in shifts:
        date = evidence.variant.date[:10]
        text = Text(
            f"The baseline dates from {date}, over {thresholds.STALE_DAYS} days ago. The vendor "
            "may have changed the model since, so collect it again.",
            f"基线采集于 {date}，已超过 {thresholds.STALE_DAYS} 天。厂商可能已更新模型，"
            "请重新采集。",
        )
        findings.append(Finding("stale_baseline", "note", text, {"date": date}, Area.MODEL))
    return findings


def _going_stale(age: int) -> list[Finding]:
    """In time for someone whose checks run unattended to collect the baseline again."""
    left = int(thresholds.STALE_DAYS) - age
    if not 0 <= left <= thresholds.STALE_NOTICE_DAYS:
        return []
    text = Text(
        f"The baseline is {age} days old. Past {thresholds.STALE_DAYS:g} days it can no longer "
        "give MISMATCH, so collect it again soon.",
        f"基线已采集了 {age} 天，超过 {thresholds.STALE_DAYS:g} 天后就不能再判为 MISMATCH。"
        "请尽快重新采集。",
    )
    return [Finding("baseline_nearly_stale", "note", text, {"days_left": left}, Area.MODEL)]


def _other_protocol(baseline: Baseline | None, run: Run) -> list[Text]:
    if not (baseline and run.shape) or baseline.shape.api == run.shape.api:
        return []
    theirs, ours = baseline.shape.api, run.shape.api
    return [
        Text(
            f"The protocol is not the baseline's ({theirs} -> {ours}), so errors, limits, "
            "reasoning traits and small template differences are left out.",
            f"所用协议与基线不同（{theirs} -> {ours}），"
            "因此不比较错误、参数限制、推理特征和细小的模板差异。",
        )
    ]


class BaselineTest(IdentityTest):
    probe = PROBE_NAME
    counts_first = True
    brief_below = 80

    def __init__(self, lineup: Lineup, depth: Depth, for_history: bool = False) -> None:
        """`for_history` asks on after a rejection, until it is strong enough for a change alarm."""
        super().__init__(depth, lineup.skipped)
        self.variants, self.usable_rivals = lineup.variants, lineup.rivals
        self.shape = self.variants[0].shape
        self._for_history = for_history
        self._examination: Examination | None = None
        self._planned = self._reserve = 0

    def least_requests(self, budget: int) -> int:
        """About half."""
        budget = min(budget, self.default_budget)
        return budget // 2 - 5 + int(budget * _RESERVE)

    def plan(self, budget: int, others: int) -> int:
        budget = min(budget, self.default_budget)
        self._reserve = int(budget * _RESERVE)
        to_confirm = _TO_CONFIRM if budget >= DEPTHS["standard"].baseline_requests else 0
        self._planned = max(0, budget - self._reserve - others - to_confirm)
        return self._planned

    def warnings(self) -> list[Text]:
        lead, need = self.variants[0], self.depth.collect_samples
        have = lead.size // len(lead.questions)
        name = next((name for name, depth in DEPTHS.items() if depth is self.depth), "")
        shallow = Text(
            f"The baseline is too shallow for --depth {name}: it has {have} replies a "
            f"question. Collect it again with --samples {need}.",
            f"基线太浅，达不到 --depth {name}：每个问题只有 {have} 条回复。"
            f"请用 --samples {need} 重新采集。",
        )
        return [shallow] if have < 0.8 * need else []

    def _examine(self, observations: Observations) -> Examination:
        """Scoring baselines takes time, so it waits until replies are judged and is then kept."""
        self._examination = self._examination or Examination(self.variants, self.usable_rivals)
        own = [o for o in observations if o.id.probe == PROBE_NAME and o.id.peer is None]
        self._examination.update(blocks_of(own))
        return self._examination

    def rounds(self, state: RunState) -> Iterator[Round]:
        """A relay may serve the real model only while a key or a burst of traffic is new. So the
        rounds are spread among the other probes' requests, and the last of them ends the run."""
        if state.brief:  # the counts are paid for first
            yield Round([], Beside.COUNTS)
        planner = Planner(
            self._examine(state.seen),
            self._planned,
            self.depth.excluded_share,
            state.requests_left,
            self._for_history,
            max(0, min(state.others_unsent() // 2, _MOST_BORROWED)),
            state.others_wait,
        )
        prompts = {question.id: question.prompt for question in self.variants[0].questions}
        while asks := planner.next_round():
            requests = [
                request
                for ask in asks
                for request in question_block(prompts[ask.question], ask.stage, ask.size, state.rng)
            ]
            if planner.closing:
                yield Round([], Beside.ALL, len(requests) + planner.unspent, requests)
            else:
                beside = Beside.SOME if planner.calm else Beside.NOTHING
                reserved = planner.unspent + self._reserve
                yield Round(requests, beside if state.seen else Beside.COUNTS, reserved)
            self._examine(state.seen)

    def plain_swap(self, observations: Observations) -> bool:
        return self._examine(observations).evidence().plain_swap

    def _age(self, observations: Observations, run: Run) -> int:
        """In days, as of the run; failing that, of its last reply; failing that, of today."""
        date = run.date or max((each.at for each in observations if each.at), default="")
        judged = datetime.fromisoformat(date) if date else datetime.now(timezone.utc)
        newest = max(datetime.fromisoformat(baseline.date) for baseline in self.variants)
        return 0 if self.variants[0].demo else (judged - newest).days

    def provisional(self, observations: Observations, run: Run) -> Provisional:
        evidence = self._examine(observations).evidence()
        stale = self._age(observations, run) > thresholds.STALE_DAYS
        return Provisional(
            variants=list(dict.fromkeys([evidence.variant, *self.variants])),
            rivals=self.usable_rivals,
            suspect=evidence.nearest if evidence.share and evidence.share.low > 0 else None,
            rejected=evidence.rejected,
            agrees=evidence.enough and not evidence.rejected,
            rival_fits_most=evidence.rival_fits_most,
            cached=evidence.cached,
            shifts=frozenset([Shift.STALE] if stale else []),
            unchecked={PROBE_NAME: None if evidence.enough else _TOO_FEW},
        )

    def standing(self, observations: Observations, run: Run, clues: Clues) -> Standing:
        examination = self._examine(observations)
        evidence = examination.evidence()
        reason = reason_for(evidence, clues)
        models_standing = len(evidence.standing_rivals) + (not evidence.rejected)
        answers = AnswerBlocks(tuple(examination.blocks)).by_question()
        return Standing(
            reason=reason,
            findings=(
                *_findings(evidence, reason, clues.shifts),
                *_going_stale(self._age(observations, run)),
            ),
            runner_up=evidence.nearest.model if evidence.nearest else None,
            runner_up_fits=evidence.nearest_fits
            and reason in (Reason.RIVAL, Reason.MIXED, Reason.SHIFTED, Reason.TOKENIZER),
            margin=evidence.margin,
            share=evidence.share,
            could_miss=evidence.could_miss_at_worst,
            match=match(answers, examination.compared),
            strong_match=reason in (Reason.MATCHES, Reason.RIVAL)
            and models_standing == 1
            and evidence.replies >= thresholds.STRONG_MATCH_REPLIES * evidence.planned,
            log_e=evidence.peak,
            replies=evidence.replies,
            standing_rivals=evidence.standing_rivals,
            shifts=tuple(shift for shift in Shift if shift in clues.shifts),
            baseline_date=evidence.variant.date[:10],
            left_out=(*self.left_out, *_other_protocol(clues.baseline, run)),
            basis="baselines",
            hidden_prompt_may_explain=evidence.rejected
            and hidden_prompt_may_explain(reason, clues),
        )
