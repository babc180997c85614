"""Verdicts and comparisons as the fields of a report."""

from __future__ import annotations

from dataclasses import asdict

from ..identity.baselines.two_sample import TwoSample
from ..identity.share import Share
from ..identity.standing import ListEvidence, Reason, ReferencesUsed, ReferenceUsed
from ..probes import PROBES
from ..types import Area, Finding, Json, Shift, VerdictLabel
from ..verdict.report import Coverage, Verdict
from .records import text_from_json, text_to_json
from .statement import session_cost_from_json, session_cost_to_json

_SECTIONS = [probe.section.name for probe in PROBES if probe.section]
_AS_THEY_ARE = (
    "runner_up",
    "could_miss",
    "strong_match",
    "replies",
    "baseline_date",
)
_OF_IDENTITY = ("closest", "set_aside", "needed", "fit", "rival", "lag", "all_fit", "decisive")


_OUTCOMES = {
    Reason.REJECTED: "unfamiliar",
    Reason.RIVAL_ALIKE: "twins",
    Reason.NO_BASELINE: "no_reference",
}
"""The reasons that `identity.outcome` spells in its own way."""


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value


def finding_to_json(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "area": finding.area and finding.area.value,
        "figures": dict(finding.figures),
        **text_to_json(finding.text),
    }


def finding_from_json(record: Json) -> Finding:
    area = Area(record["area"]) if record.get("area") else None
    return Finding(
        record["kind"], record["severity"], text_from_json(record), record["figures"], area
    )


def comparison_to_json(comparison: TwoSample) -> Json:
    return {name: _rounded(value) for name, value in asdict(comparison).items()}


def comparison_from_json(record: Json) -> TwoSample:
    return TwoSample(**{name: value for name, value in record.items() if name != "model"})


def _coverage_to_json(each: Coverage) -> Json:
    return {
        "name": each.probe,
        "status": each.status,
        "reason": each.why and text_to_json(each.why),
        **({"said": text_to_json(each.said)} if each.said else {}),
    }


def _coverage_from_json(record: Json) -> Coverage:
    why = text_from_json(record["reason"]) if record["reason"] else None
    said = text_from_json(record["said"]) if "said" in record else None
    return Coverage(record["name"], record["status"], why, said)


def identity_to_json(identity: ListEvidence) -> Json:
    record = {name: getattr(identity, name) for name in _OF_IDENTITY}
    return {
        "candidates": list(identity.candidates),
        **record,
        "fits": [{"model": model, "fit": fit} for model, fit in identity.fits.items()],
        "lists": identity.usable,
        "twins": list(identity.twins),
        "outcome": identity.outcome and _OUTCOMES.get(identity.outcome, identity.outcome.value),
        "reference": identity.reference and identity.reference._asdict(),
        "references": identity.references._asdict(),
    }


def identity_from_json(report: Json) -> ListEvidence | None:
    record = report.get("identity")
    if record is None:
        return None
    reasons = {spelled: reason for reason, spelled in _OUTCOMES.items()}
    return ListEvidence(
        **{name: record[name] for name in _OF_IDENTITY},
        candidates=tuple(record["candidates"]),
        fits={each["model"]: each["fit"] for each in record["fits"]},
        usable=record["lists"],
        twins=tuple(record["twins"]),
        outcome=record["outcome"] and Reason(reasons.get(record["outcome"], record["outcome"])),
        reference=record["reference"] and ReferenceUsed(**record["reference"]),
        references=ReferencesUsed(**record["references"]),
    )


def verdict_to_json(verdict: Verdict | None) -> Json:
    """`verdict`, and the fields beside it that a verdict fills."""
    if verdict is None:
        return {
            "verdict": None,
            "probes": [],
            **dict.fromkeys(_SECTIONS),
            "cheaper": [],
            "session_cost": None,
        }
    return {
        "verdict": {
            "label": verdict.label.value,
            "reason": verdict.reason.value,
            "claim_mismatch": verdict.claim_mismatch,
            **{name: getattr(verdict, name) for name in _AS_THEY_ARE},
            "runner_up_fits": verdict.runner_up_fits,
            "basis": verdict.basis,
            "margin": _rounded(verdict.margin),
            "share": verdict.share and verdict.share._asdict(),
            "match": {model: _rounded(weight) for model, weight in verdict.match.items()},
            "log_e": _rounded(verdict.log_e),
            "standing_rivals": list(verdict.standing_rivals),
            "shifts": [shift.value for shift in verdict.shifts],
            "left_out": [text_to_json(text) for text in verdict.left_out],
        },
        "probes": [_coverage_to_json(each) for each in verdict.probes],
        **{name: verdict.sections.get(name) for name in _SECTIONS},
        "session_cost": verdict.session_cost and session_cost_to_json(verdict.session_cost),
        "cheaper": [
            {"model": model, **comparison_to_json(each)} for model, each in verdict.cheaper.items()
        ],
    }


def verdict_from_json(report: Json) -> Verdict | None:
    record = report["verdict"]
    if record is None:
        return None
    cost = report.get("session_cost")
    return Verdict(
        session_cost=session_cost_from_json(cost) if cost else None,
        label=VerdictLabel(record["label"]),
        reason=Reason(record["reason"]),
        **{name: record[name] for name in (*_AS_THEY_ARE, "margin", "match", "log_e")},
        runner_up_fits=record.get("runner_up_fits", record["reason"] in ("rival", "mixed")),
        basis=record.get("basis", "baselines" if record["baseline_date"] else None),
        identity=identity_from_json(report),
        findings=tuple(map(finding_from_json, report["findings"])),
        share=Share(**record["share"]) if record["share"] else None,
        standing_rivals=tuple(record["standing_rivals"]),
        shifts=tuple(map(Shift, record["shifts"])),
        left_out=tuple(map(text_from_json, record["left_out"])),
        probes=tuple(map(_coverage_from_json, report.get("probes", ()))),
        sections={name: report[name] for name in _SECTIONS if report.get(name)},
        cheaper={each["model"]: comparison_from_json(each) for each in report["cheaper"]},
    )
