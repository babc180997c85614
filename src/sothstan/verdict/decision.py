"""From signals and baselines to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ..probes import read
from ..probes.probe import Readings, by_probe
from ..text import Text
from ..types import Baseline, Finding, Json, Run, Signal, VerdictLabel
from . import notes, thresholds
from .billing import billing_findings
from .capacity import capacity_findings
from .counting import Counting, judge_counts
from .examination import Examination, Standing
from .fitted import fitted
from .likeness import judge_pair, same_as_cheaper
from .lineup import Lineup, line_up
from .match import match
from .reasons import LABELS, identity_findings
from .share import Share
from .tampering import judge_juice, juice_table, tampering_findings
from .thinking import mode_differs, traits_rejected
from .weights import precision_findings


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


def _is_stale(baselines: Sequence[Baseline], run: Run) -> bool:
    if not run.date:
        return False
    then = max(datetime.fromisoformat(baseline.date) for baseline in baselines)
    age = datetime.fromisoformat(run.date) - then
    return age.days > thresholds.STALE_DAYS and not baselines[0].demo


def _reason(
    now: Standing,
    lineup: Lineup,
    counting: Counting,
    shifts: Sequence[str],
    here: Readings,
    traits: bool,
) -> str:
    """What the answers say of identity, alarms aside. The first rule that holds decides."""
    # Unfamiliar answers do not convict where the counts could not have shown a hidden prompt.
    seen = here["replies"]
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
        "shifted": now.rejected and bool(shifts) and not now.mixed,
        "mixed": now.mixed,
        "rejected": now.rejected or traits,
        "leaning": now.leaning,
        "no_rival": not lineup.rivals,
        "rival_alike": bool(now.standing_rivals),
        "weak": (now.could_miss or 0.0) > thresholds.MOST,
    }
    return next((reason for reason, holds in rules.items() if holds), "matches")


def _alarms_without_counts(here: Readings, lineup: Lineup) -> tuple[Json | None, list[Finding]]:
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
        theirs = [b for key, b in here.get("peer", {}).items() if key.startswith(f"{index}/")]
        likeness = judge_pair(here.get("questions", {}).values(), theirs)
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
    suspect = (
        fitted(now.nearest).readings if now.nearest and now.share and now.share.low > 0 else {}
    )

    def side_evidence(variant: Baseline) -> tuple[Counting, list[str], list[Finding]]:
        claimed = fitted(variant).readings
        shape = run.shape or variant.shape
        same_api = shape.api == variant.shape.api
        counting = judge_counts(here, variant.model, claimed, suspect, same_api)
        causes = {
            "hidden_prompt": counting.hidden_prompt,
            "thinking": mode_differs(here, claimed, shape, variant.shape),
            "stale": _is_stale(lineup.variants, run),
        }
        findings = [
            *counting.findings,
            *billing_findings(here, claimed, counting),
            *capacity_findings(here, claimed),
        ]
        # A hidden prompt changes continuations too, and a cache can pass for a steady model.
        cache = now.cached or notes.has_exact_cache(here, claimed)
        if not (causes["hidden_prompt"] or causes["thinking"] or cache):
            findings += precision_findings(here.get("precision", {}), claimed.get("precision", {}))
        names = (*run.names, variant.model)
        findings += notes.gateway_notes(
            here, claimed, names, {r.model for r in lineup.rivals}, same_api
        )
        if cache:
            findings.append(notes.cached_replies(now.cached))
        return counting, [cause for cause, holds in causes.items() if holds], findings

    # Nothing is an alarm if one of the claimed model's own endpoints does the same.
    judged = {
        variant: side_evidence(variant)
        for variant in dict.fromkeys([now.variant, *lineup.variants])
    }
    variant = min(judged, key=lambda v: sum(f.severity == "alarm" for f in judged[v][2]))
    counting, shifts, findings = judged[variant]
    same_api = (run.shape or variant.shape).api == variant.shape.api
    traits = (
        same_api
        and not {"hidden_prompt", "thinking"} & set(shifts)
        and all(traits_rejected(here, fitted(each).readings) for each in lineup.variants)
    )
    reason = _reason(now, lineup, counting, shifts, here, traits)
    skipped = list(lineup.skipped)
    if not same_api:
        apis = f"{variant.shape.api} -> {run.shape.api if run.shape else ''}"
        skipped.append(
            Text(
                f"The protocol is not the baseline's ({apis}), so errors, limits, reasoning "
                "traits and small template differences are left out.",
                f"所用协议与基线不同（{apis}），因此不比较错误、参数限制、推理特征和细小的模板差异。",
            )
        )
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
        shifts=tuple(shifts),
        baseline_date=now.variant.date[:10],
        tokenizer=counting.tokenizer,
        skipped=tuple(skipped),
    )
    if now.rival_fits_most:  # another model's continuations say nothing about precision
        findings = [finding for finding in findings if finding.kind != "precision_differs"]
    return verdict, identity_findings(now, reason, shifts) + findings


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
    juice, tampering = _alarms_without_counts(here, lineup)
    cheaper, too_close = _cheaper(here, run)
    findings = sorted([*findings, *tampering, *too_close], key=lambda f: f.severity != "alarm")
    verdict = replace(verdict, findings=tuple(findings), juice=juice, cheaper=cheaper)
    if findings and findings[0].severity == "alarm" and not verdict.claim_mismatch:
        return replace(verdict, label=VerdictLabel.SUSPICIOUS)
    return verdict
