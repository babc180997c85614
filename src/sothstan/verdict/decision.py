"""From signals and baselines to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..probes import read
from ..probes.probe import Readings, by_probe
from ..text import Text
from ..types import Baseline, Finding, Json, Run, Signal, VerdictLabel
from . import notes, thresholds
from .billing import billing_findings
from .capacity import capacity_findings
from .counting import judge_counts
from .examination import Examination, Standing
from .fitted import fitted
from .likeness import judge_peer, same_as_cheaper
from .lineup import Lineup, line_up
from .match import match
from .reasons import LABELS, identity_findings
from .share import Share
from .side_evidence import SideEvidence, side_evidence
from .tampering import judge_juice, juice_table, tampering_findings


@dataclass(frozen=True)
class Verdict:
    label: VerdictLabel
    reason: str
    """A key of `reasons.LABELS`."""
    findings: tuple[Finding, ...] = ()
    runner_up: str | None = None
    margin: float | None = None
    """The log likelihood ratio of the replies, claimed model over runner-up."""
    share: Share | None = None
    """The share of requests that the runner-up answers, with its 95% interval."""
    could_miss: float | None = None
    """The largest share going to any rival that the replies do not exclude."""
    match: Mapping[str, float] = field(default_factory=dict)
    strong_match: bool = False
    claim_mismatch: bool = False
    """Whether the exact test rejects the claimed model."""
    log_e: float = 0.0
    """The log of the highest E against the claim."""
    replies: int = 0
    standing_rivals: tuple[str, ...] = ()
    shifts: tuple[str, ...] = ()
    """Honest causes that may have shifted the answers: keys of `reasons.SHIFTS`."""
    baseline_date: str | None = None
    juice: Json | None = None
    tokenizer: Json | None = None
    cheaper: tuple[Json, ...] = ()
    skipped: tuple[Text, ...] = ()


def _reason(now: Standing, side: SideEvidence, here: Readings, lineup: Lineup) -> str:
    """What the answers say of identity, alarms aside. The first rule that holds decides."""
    # Unfamiliar answers do not convict where the counts could not have shown a hidden prompt.
    seen, counting, shifts = here["replies"], side.counting, side.shifts
    blind = not counting.faithful and (seen["counts_asked"] or seen["counted"] == 0)
    rules = {
        "cached": now.cached or (now.rejected and now.repetitive),
        "withheld": (seen["withheld"] or 0.0) > thresholds.MAX_CONTENT_LOSS,
        "too_few": not now.enough,
        "rival": now.rejected and now.rival_fits_most and not shifts,
        "tokenizer": now.rejected
        and counting.other_tokenizer
        and "stale" not in shifts
        and not now.mixed,
        "unfamiliar": now.rejected and now.mostly_rare and not (shifts or blind),
        "shifted": now.rejected and bool(shifts),
        "mixed": now.mixed,
        "rejected": now.rejected or side.traits_rejected,
        "leaning": now.leaning,
        "no_rival": not lineup.rivals,
        "rival_alike": bool(now.standing_rivals),
        "weak": (now.could_miss or 0.0) > thresholds.MOST,
    }
    return next((reason for reason, holds in rules.items() if holds), "matches")


def _juice_and_tampering(here: Readings, lineup: Lineup) -> tuple[Json | None, list[Finding]]:
    claimed = [fitted(variant).readings for variant in lineup.variants]
    by_model: dict[str, list[Readings]] = {}
    for rival in lineup.rivals:
        by_model.setdefault(rival.model, []).append(fitted(rival).readings)
    tables = {model: juice_table(readings) for model, readings in by_model.items()}
    juice, findings = judge_juice(here, claimed, tables)
    known = {
        v for table in (juice_table(claimed), *tables.values()) for vs in table.values() for v in vs
    }
    return juice, findings + tampering_findings(here, claimed, known)


def _cheaper(here: Readings, run: Run) -> tuple[tuple[Json, ...], list[Finding]]:
    results, findings = [], []
    for index, model in enumerate(run.peers):
        likeness = judge_peer(here, index)
        results.append({"model": model, **likeness.summary()})
        findings += same_as_cheaper(model, likeness)
    return tuple(results), findings


def _without_baseline(here: Readings, run: Run) -> tuple[Verdict, list[Finding]]:
    counting = judge_counts(here, run.model, None, {}, same_api=False)
    findings = [
        *counting.findings,
        *billing_findings(here, None, counting),
        *capacity_findings(here, {}),
        *notes.gateway_notes(here, {}, run.names, (), same_api=False),
    ]
    if notes.has_exact_cache(here, {}):
        findings.append(notes.cached_replies(defeats_variation=False))
    return Verdict(LABELS["no_baseline"], "no_baseline", tokenizer=counting.tokenizer), findings


def _against_baselines(here: Readings, run: Run, lineup: Lineup) -> tuple[Verdict, list[Finding]]:
    examination = Examination(lineup.variants, lineup.rivals)
    for block in here.get("questions", {}).values():
        examination.add(block)
    now = examination.standing()
    side = side_evidence(here, run, lineup, now)
    reason = _reason(now, side, here, lineup)
    standing = len(now.standing_rivals) + (not now.rejected)
    verdict = Verdict(
        label=LABELS[reason],
        reason=reason,
        runner_up=now.nearest.model if now.nearest else None,
        margin=now.margin,
        share=now.share,
        could_miss=now.could_miss,
        match=match(examination.blocks, [*lineup.variants, *lineup.rivals]),
        strong_match=bool(lineup.rivals)
        and reason in ("matches", "rival")
        and standing == 1
        and now.replies >= thresholds.STRONG_MATCH_REPLIES * now.planned,
        claim_mismatch=LABELS[reason] in (VerdictLabel.MISMATCH, VerdictLabel.SUSPICIOUS),
        log_e=now.peak,
        replies=now.replies,
        standing_rivals=now.standing_rivals,
        shifts=tuple(side.shifts),
        baseline_date=now.variant.date[:10],
        tokenizer=side.counting.tokenizer,
        skipped=(*lineup.skipped, *side.left_out),
    )
    return verdict, identity_findings(now, reason, side.shifts) + side.findings


def decide(
    signals: Iterable[Signal],
    baseline: Baseline | Sequence[Baseline] | None,
    rivals: Sequence[Baseline] = (),
) -> Verdict:
    """Judge what `probes.read` gave. `baseline` is the claimed model's: one, several or none."""
    here = {**by_probe(read(())), **by_probe(signals)}
    run = here["run"]["run"]
    lineup = line_up(baseline, rivals)
    verdict, findings = (
        _against_baselines(here, run, lineup) if lineup.variants else _without_baseline(here, run)
    )
    juice, tampering = _juice_and_tampering(here, lineup)
    cheaper, too_close = _cheaper(here, run)
    findings = sorted([*findings, *tampering, *too_close], key=lambda f: f.severity != "alarm")
    if verdict.reason == "cached":  # any reply may be another request's, so none can raise an alarm
        findings = [finding for finding in findings if finding.severity == "note"]
    verdict = replace(verdict, findings=tuple(findings), juice=juice, cheaper=cheaper)
    if findings and findings[0].severity == "alarm" and not verdict.claim_mismatch:
        return replace(verdict, label=VerdictLabel.SUSPICIOUS)
    return verdict
