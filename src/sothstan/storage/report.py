"""Report files: what was observed and concluded, under one hash chain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._version import __version__
from ..errors import SothstanError
from ..types import SCHEMA_VERSION, Area, Baseline, Json, Run, Skip
from ..verdict.report import BaselineUsed, BudgetRecord, Evidence, Failure, Report
from ..wire.ledgers.statement import Statement
from . import baseline as baselines
from . import chain, verdicts
from .observations import observation_from_json, observation_to_json
from .records import fields_to_json, from_json, text_from_json, text_to_json, to_json
from .schema import validate

MAX_REPORT_BYTES = 128 * 2**20
"""Of one report, alone or in an audit, and of all of an audit's rows."""
_SPENT = ("requests", "prompt_tokens", "output_tokens")


class Sealed(NamedTuple):
    """A report, with the very document that its chain covers, in whichever format that is."""

    report: Report
    document: Json


def _chain_head(report: Json) -> str:
    """A link for each observation, then one for the rest. An audit's rows hold reports' heads."""
    rest = {k: v for k, v in report.items() if k not in ("observations", "reports", "chain")}
    return chain.head([*report.get("observations", ()), rest])


def seal(report: Json) -> Json:
    return {**report, "chain": {"algorithm": "sha256", "head": _chain_head(report)}}


def with_baselines(
    report: Report, claimed: Sequence[Baseline], rivals: Sequence[Baseline], embed: bool
) -> Report:
    used = [BaselineUsed("claimed", b.model, b.date, baselines.digest_of(b)) for b in claimed]
    used += [BaselineUsed("rival", b.model, b.date, baselines.digest_of(b)) for b in rivals]
    return replace(report, baselines=used, embedded=[*claimed, *rivals] if embed else ())


def error_to_json(error: Failure | SothstanError) -> Json:
    return {"kind": error.kind, **text_to_json(error.text)}


def _skip_to_json(skip: Skip) -> Json:
    named = {"probes": list(skip.probes), "reason": text_to_json(skip.why)} if skip.probes else {}
    return {**text_to_json(skip.text), **named}


def _skip_from_json(record: Json) -> Skip:
    return Skip(text_from_json(record.get("reason", record)), tuple(record.get("probes", ())))


def _budget_to_json(budget: BudgetRecord) -> Json:
    return fields_to_json(budget, *BudgetRecord._fields[:6], "price") | {
        "failed": dict(zip(_SPENT, budget.failed, strict=True)),
        "cost": budget.price and round(budget.total, 8),
    }


def _budget_from_json(record: Json) -> BudgetRecord:
    failed = tuple(record.get("failed", {}).get(name, 0) for name in _SPENT)
    return from_json(BudgetRecord, record, failed=failed, spent=record.get("cost"))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _statement_to_json(statement: Statement) -> Json:
    record: Json = to_json(statement)
    return record | {"stretches": _without_nulls(record["stretches"])}


def _lines_to_json(report: Report) -> Json:
    lines: Json = to_json(report.lines)
    if lines:
        lines[Area.SERVICE.value] |= report.service._asdict()
    return lines


def _without_observations(report: Report) -> Json:
    evidence, run, error = report.evidence, report.evidence.run, report.error
    findings = [verdicts.finding_to_json(finding) for finding in report.findings]
    target = fields_to_json(run, "model", "request_model", "shape", "peers", "via")
    return {
        "schema_version": SCHEMA_VERSION,
        "kind": evidence.kind,
        "tool_version": __version__,
        "date": run.date,
        "target": {"url": evidence.url, **target, "peer_url": evidence.peer_url},
        "depth": evidence.depth,
        **fields_to_json(report, "requests_covered", "exit_code"),
        "error": error and error_to_json(error),
        **verdicts.verdict_to_json(report.verdict),
        "identity": report.identity and verdicts.identity_to_json(report.identity),
        "comparison": report.comparison and verdicts.comparison_to_json(report.comparison),
        "lines": _lines_to_json(report),
        "findings": findings,
        "hard_events": [finding for finding in findings if finding["severity"] == "alarm"],
        "skipped": [_skip_to_json(skip) for skip in run.skipped],
        "budget": _budget_to_json(evidence.budget),
        "statement": evidence.statement and _statement_to_json(evidence.statement),
        "baselines": to_json(report.baselines),
        "embedded_baselines": [baselines.to_json(each) for each in report.embedded],
        "thresholds": dict(report.thresholds),
    }


def seal_report(report: Report, recorded: Sealed | None = None) -> Sealed:
    """If judging the `recorded` evidence again has changed nothing, its document stands."""
    rest, evidence = _without_observations(report), report.evidence
    if (
        recorded
        and recorded.report.evidence is evidence
        and rest.items() <= recorded.document.items()
    ):
        document = recorded.document
    else:
        document = seal(
            rest | {"observations": list(map(observation_to_json, evidence.observations))}
        )
    return Sealed(replace(report, head=document["chain"]["head"]), document)


def report_from_json(document: Json, name: object) -> Sealed:
    """`document` has been `checked`."""
    target, error = document["target"], document["error"]
    skipped = tuple(map(_skip_from_json, document["skipped"]))
    evidence = from_json(
        Evidence,
        document | target,
        run=from_json(Run, target, date=document["date"], skipped=skipped),
        observations=[observation_from_json(o, name, "report") for o in document["observations"]],
        budget=_budget_from_json(document["budget"]),
    )
    embedded = document["embedded_baselines"]
    report = from_json(
        Report,
        document,
        evidence=evidence,
        verdict=verdicts.verdict_from_json(document),
        error=error and Failure(error["kind"], text_from_json(error)),
        identity=verdicts.identity_from_json(document),
        findings=verdicts.findings_from_json(document),
        embedded=[baselines.from_json(each, f"{name}, embedded_baselines") for each in embedded],
        head=document["chain"]["head"],
    )
    return Sealed(report, document)


def checked(document: Any, name: object, kind: str = "report") -> Json:
    """Validate a sealed document, and check its chain."""
    report = validate(document, kind, name)
    if report["chain"]["head"] != _chain_head(report):
        raise chain.broken(name)
    return report


def open_report(document: Any, name: object) -> Sealed:
    return report_from_json(checked(document, name), name)
