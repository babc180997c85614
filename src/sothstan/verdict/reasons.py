"""The reasons for a verdict, and the findings that the answers themselves give."""

from __future__ import annotations

from collections.abc import Sequence

from ..text import Text
from ..types import Finding, VerdictLabel
from . import thresholds
from .examination import Standing

LABELS = {
    "rival": VerdictLabel.MISMATCH,
    "tokenizer": VerdictLabel.MISMATCH,
    "unfamiliar": VerdictLabel.MISMATCH,
    "shifted": VerdictLabel.SUSPICIOUS,
    "mixed": VerdictLabel.SUSPICIOUS,
    "rejected": VerdictLabel.SUSPICIOUS,
    "cached": VerdictLabel.INCONCLUSIVE,
    "withheld": VerdictLabel.INCONCLUSIVE,
    "too_few": VerdictLabel.INCONCLUSIVE,
    "leaning": VerdictLabel.INCONCLUSIVE,
    "no_rival": VerdictLabel.INCONCLUSIVE,
    "rival_alike": VerdictLabel.INCONCLUSIVE,
    "weak": VerdictLabel.INCONCLUSIVE,
    "no_baseline": VerdictLabel.INCONCLUSIVE,
    "matches": VerdictLabel.AUTHENTIC,
}
"""The label that each reason gives. An alarm raises the last two labels to SUSPICIOUS."""

SHIFTS = {
    "hidden_prompt": Text("a hidden prompt", "隐藏提示词"),
    "thinking": Text("another thinking mode", "思考模式不同"),
    "stale": Text("an old baseline", "基线过旧"),
}


def identity_findings(now: Standing, reason: str, shifts: Sequence[str]) -> list[Finding]:
    findings = []
    adverse = LABELS[reason] in (VerdictLabel.SUSPICIOUS, VerdictLabel.MISMATCH)
    if adverse and now.mixed and now.share and now.nearest:
        share, name = now.share, now.nearest.model
        text = Text(
            f"About {share.estimate:.0%} of requests (95% interval {share.low:.0%} to "
            f"{share.high:.0%}) are answered as {name} would answer them.",
            f"约 {share.estimate:.0%} 的请求（95% 区间 "
            f"{share.low:.0%}–{share.high:.0%}）的回答像是 {name} 给出的。",
        )
        figures = {
            "substitute": name,
            "share": share.estimate,
            "low": share.low,
            "high": share.high,
        }
        findings.append(Finding("mixed_routing", "alarm", text, figures))
    elif reason in ("shifted", "rejected") and not now.rival_fits_most:
        text = Text(
            "The replies have moved away from the baseline, but not towards any model at hand.",
            "回复偏离了基线，但并不像手头的任何其他模型。",
        )
        findings.append(Finding("drift", "note", text, {"rare_share": round(now.rare_share, 2)}))
    if "stale" in shifts:
        date = now.variant.date[:10]
        text = Text(
            f"The baseline dates from {date}, over {thresholds.STALE_DAYS} days ago. The vendor "
            "may have changed the model since, so collect it again.",
            f"基线采集于 {date}，已超过 {thresholds.STALE_DAYS} 天。厂商可能已更新模型，"
            "请重新采集。",
        )
        findings.append(Finding("stale_baseline", "note", text, {"date": date}))
    return findings
