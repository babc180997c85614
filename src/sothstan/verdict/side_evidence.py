"""All that the probes other than the questions show against the claimed model's baselines."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..probes.probe import Readings
from ..text import Text
from ..types import Baseline, Finding, Run
from . import notes, thresholds
from .billing import billing_findings
from .capacity import capacity_findings
from .counting import Counting, judge_counts
from .examination import Standing
from .fitted import fitted
from .lineup import Lineup
from .thinking import mode_differs, traits_rejected
from .weights import precision_findings


class SideEvidence(NamedTuple):
    counting: Counting
    findings: list[Finding]
    shifts: list[str]
    """Honest causes that may have shifted the answers."""
    traits_rejected: bool
    left_out: list[Text]


def _is_stale(baselines: Sequence[Baseline], run: Run) -> bool:
    if not run.date or baselines[0].demo:
        return False
    newest = max(datetime.fromisoformat(baseline.date) for baseline in baselines)
    return (datetime.fromisoformat(run.date) - newest).days > thresholds.STALE_DAYS


def _other_protocol(theirs: str, ours: str) -> Text:
    return Text(
        f"The protocol is not the baseline's ({theirs} -> {ours}), so errors, limits, reasoning "
        "traits and small template differences are left out.",
        f"所用协议与基线不同（{theirs} -> {ours}），"
        "因此不比较错误、参数限制、推理特征和细小的模板差异。",
    )


def _against(
    variant: Baseline, here: Readings, run: Run, lineup: Lineup, now: Standing
) -> SideEvidence:
    claimed = fitted(variant).readings
    shape = run.shape or variant.shape
    same_api = shape.api == variant.shape.api
    suspected = now.nearest if now.share and now.share.low > 0 else None
    counting = judge_counts(
        here, variant.model, claimed, fitted(suspected).readings if suspected else {}, same_api
    )
    causes = {
        "hidden_prompt": counting.hidden_prompt,
        "thinking": mode_differs(here, claimed, shape, variant.shape),
        "stale": _is_stale(lineup.variants, run),
    }
    asked_alike = not (causes["hidden_prompt"] or causes["thinking"])
    cache = now.cached or notes.has_exact_cache(here, claimed)
    rivals = {rival.model for rival in lineup.rivals}
    findings = [
        *counting.findings,
        *billing_findings(here, claimed, counting),
        *capacity_findings(here, claimed),
        *notes.gateway_notes(here, claimed, (*run.names, variant.model), rivals, same_api),
    ]
    # A cache can pass for a steady model, and another model's text says nothing of precision.
    if cache:
        findings.append(notes.cached_replies(now.cached))
    elif asked_alike and not now.rival_fits_most:
        findings += precision_findings(here.get("precision", {}), claimed.get("precision", {}))
    return SideEvidence(
        counting,
        findings,
        [cause for cause, holds in causes.items() if holds],
        same_api and asked_alike and traits_rejected(here, claimed),
        [] if same_api else [_other_protocol(variant.shape.api, shape.api)],
    )


def side_evidence(here: Readings, run: Run, lineup: Lineup, now: Standing) -> SideEvidence:
    """Nothing is an alarm if one of the claimed model's own endpoints does the same."""
    variants = dict.fromkeys([now.variant, *lineup.variants])
    return min(
        (_against(variant, here, run, lineup, now) for variant in variants),
        key=lambda side: side.traits_rejected + sum(f.severity == "alarm" for f in side.findings),
    )
