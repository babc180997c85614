"""What a report concludes, as its fields: the verdict, the findings and what lists showed."""

from __future__ import annotations

from ..identity.baselines.two_sample import TwoSample
from ..identity.standing import ListEvidence
from ..probes import PROBES
from ..types import Finding, Json
from ..verdict.report import Coverage, Verdict
from .records import fields_to_json, from_json, text_from_json, text_to_json, to_json

_SECTIONS = [probe.section.name for probe in PROBES if probe.section]
_OF_VERDICT = (
    "label reason claim_mismatch runner_up could_miss strong_match replies baseline_date "
    "runner_up_fits basis share standing_rivals shifts left_out"
).split()
_OF_IDENTITY = (
    "candidates closest set_aside needed fit rival lag all_fit decisive twins reference references"
).split()
_OUTCOMES = {"rejected": "unfamiliar", "rival_alike": "twins", "no_baseline": "no_reference"}
"""The reasons that `identity.outcome` spells in its own way."""
_REASONS = {outcome: reason for reason, outcome in _OUTCOMES.items()}


def _rounded(record: Json) -> Json:
    return {k: round(v, 4) if isinstance(v, float) else v for k, v in record.items()}


def finding_to_json(finding: Finding) -> Json:
    record = fields_to_json(finding, "kind", "severity", "area", "figures")
    return record | text_to_json(finding.text)


def findings_from_json(report: Json) -> tuple[Finding, ...]:
    return tuple(from_json(Finding, each, text=text_from_json(each)) for each in report["findings"])


def comparison_to_json(comparison: TwoSample) -> Json:
    return _rounded(to_json(comparison))


def _coverage_to_json(each: Coverage) -> Json:
    said = {"said": text_to_json(each.said)} if each.said else {}
    return {"name": each.probe, "status": each.status, "reason": to_json(each.why), **said}


def _coverage_from_json(record: Json) -> Coverage:
    return from_json(Coverage, record | {"why": record["reason"]}, probe=record["name"])


def identity_to_json(identity: ListEvidence) -> Json:
    outcome = to_json(identity.outcome)
    return fields_to_json(identity, *_OF_IDENTITY) | {
        "fits": [{"model": model, "fit": fit} for model, fit in identity.fits.items()],
        "lists": identity.usable,
        "outcome": _OUTCOMES.get(outcome, outcome),
    }


def identity_from_json(report: Json) -> ListEvidence | None:
    if (record := report.get("identity")) is None:
        return None
    return from_json(
        ListEvidence,
        record | {"outcome": _REASONS.get(record["outcome"], record["outcome"])},
        fits={each["model"]: each["fit"] for each in record["fits"]},
        usable=record["lists"],
    )


def verdict_to_json(verdict: Verdict | None) -> Json:
    """`verdict`, and the fields beside it that a verdict fills."""
    if verdict is None:
        return dict.fromkeys(["verdict", *_SECTIONS, "session_cost"]) | {
            "probes": [],
            "cheaper": [],
        }
    odds = _rounded({"margin": verdict.margin, "log_e": verdict.log_e})
    odds["match"] = _rounded(dict(verdict.match))
    return {
        "verdict": fields_to_json(verdict, *_OF_VERDICT) | odds,
        "probes": [_coverage_to_json(each) for each in verdict.probes],
        **{name: verdict.sections.get(name) for name in _SECTIONS},
        "session_cost": to_json(verdict.session_cost),
        "cheaper": [
            {"model": model, **comparison_to_json(each)} for model, each in verdict.cheaper.items()
        ],
    }


def verdict_from_json(report: Json) -> Verdict | None:
    if (record := report["verdict"]) is None:
        return None
    in_older_formats = {
        "runner_up_fits": record["reason"] in ("rival", "mixed"),
        "basis": "baselines" if record["baseline_date"] else None,
    }
    return from_json(
        Verdict,
        in_older_formats | record | {"session_cost": report.get("session_cost")},
        identity=identity_from_json(report),
        findings=findings_from_json(report),
        probes=tuple(map(_coverage_from_json, report.get("probes", ()))),
        sections={name: report[name] for name in _SECTIONS if report.get(name)},
        cheaper={each["model"]: from_json(TwoSample, each) for each in report["cheaper"]},
    )
