"""Report files: what was observed and concluded, under one hash chain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from .._version import __version__
from ..errors import FileError, SothstanError
from ..types import SCHEMA_VERSION, Area, Baseline, Json, Run, Shape, Skip
from ..verdict.report import BaselineUsed, BudgetRecord, Evidence, Failure, Report
from . import baseline as baselines
from . import chain
from .records import observation_from_json, observation_to_json, text_from_json, text_to_json
from .schema import validate
from .statement import price_from_json, price_to_json, statement_from_json, statement_to_json
from .verdicts import (
    comparison_from_json,
    comparison_to_json,
    finding_from_json,
    finding_to_json,
    identity_from_json,
    identity_to_json,
    verdict_from_json,
    verdict_to_json,
)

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
    price = budget.price
    return {
        **dict(zip(BudgetRecord._fields[:6], budget, strict=False)),
        "failed": dict(zip(_SPENT, budget.failed, strict=True)),
        "price": price and price_to_json(price),
        "cost": price
        and round(budget.cost(*budget.answered) if budget.spent is None else budget.spent, 8),
    }


def _budget_from_json(record: Json) -> BudgetRecord:
    failed, price = record.get("failed", {}), record.get("price")
    requests, read, written = (failed.get(name, 0) for name in _SPENT)
    spending = BudgetRecord(*(record[name] for name in BudgetRecord._fields[:6]))
    return spending._replace(
        failed=(requests, read, written),
        price=price and price_from_json(price),
        spent=record.get("cost"),
    )


def _lines_to_json(report: Report) -> Json:
    lines: Json = {
        name: {"status": line.status.value, "not_checked": list(line.not_checked)}
        for name, line in report.lines.items()
    }
    if lines:
        lines[Area.SERVICE.value] |= report.service._asdict()
    return lines


def seal_report(report: Report) -> Sealed:
    evidence, run, error = report.evidence, report.evidence.run, report.error
    findings = [finding_to_json(finding) for finding in report.findings]
    document = seal(
        {
            "schema_version": SCHEMA_VERSION,
            "kind": evidence.kind,
            "tool_version": __version__,
            "date": run.date,
            "target": {
                "url": evidence.url,
                "model": run.model,
                "request_model": run.request_model,
                "shape": run.shape and asdict(run.shape),
                "peers": list(run.peers),
                "peer_url": evidence.peer_url,
                "via": run.via,
            },
            "depth": evidence.depth,
            "requests_covered": report.requests_covered,
            "exit_code": report.exit_code,
            "error": error and error_to_json(error),
            **verdict_to_json(report.verdict),
            "identity": report.identity and identity_to_json(report.identity),
            "comparison": report.comparison and comparison_to_json(report.comparison),
            "lines": _lines_to_json(report),
            "findings": findings,
            "hard_events": [finding for finding in findings if finding["severity"] == "alarm"],
            "skipped": [_skip_to_json(skip) for skip in run.skipped],
            "budget": _budget_to_json(evidence.budget),
            "statement": evidence.statement and statement_to_json(evidence.statement),
            "baselines": [used._asdict() for used in report.baselines],
            "embedded_baselines": [baselines.to_json(each) for each in report.embedded],
            "thresholds": dict(report.thresholds),
            "observations": [observation_to_json(each) for each in evidence.observations],
        }
    )
    return Sealed(replace(report, head=document["chain"]["head"]), document)


def _evidence_from_json(document: Json, name: object) -> Evidence:
    target = document["target"]
    run = Run(
        model=target["model"],
        request_model=target["request_model"],
        date=document["date"],
        shape=target["shape"] and Shape(**target["shape"]),
        peers=tuple(target["peers"]),
        skipped=tuple(map(_skip_from_json, document["skipped"])),
        via=target.get("via"),
    )
    return Evidence(
        kind=document["kind"],
        url=target["url"],
        run=run,
        observations=[observation_from_json(o, name, "report") for o in document["observations"]],
        budget=_budget_from_json(document["budget"]),
        depth=document["depth"],
        peer_url=target["peer_url"],
        statement=statement_from_json(document["statement"]) if document.get("statement") else None,
    )


def report_from_json(document: Json, name: object) -> Sealed:
    """`document` has been `checked`."""
    error, comparison = document["error"], document["comparison"]
    report = Report(
        _evidence_from_json(document, name),
        verdict=verdict_from_json(document),
        comparison=comparison and comparison_from_json(comparison),
        error=error and Failure(error["kind"], text_from_json(error)),
        identity=identity_from_json(document),
        findings=[finding_from_json(each) for each in document["findings"]],
        baselines=[BaselineUsed(**each) for each in document["baselines"]],
        embedded=[
            baselines.from_json(each, f"{name}, embedded_baselines")
            for each in document["embedded_baselines"]
        ],
        thresholds=document["thresholds"],
        head=document["chain"]["head"],
    )
    return Sealed(report, document)


def broken_chain(name: object) -> FileError:
    return FileError(
        f"{name}: the hash chain is broken. The file was changed after it was written.",
        f"{name}：哈希链已损坏，文件在写入后被改动过。",
    )


def checked(document: Any, name: object, kind: str = "report") -> Json:
    """Validate a sealed document, and check its chain."""
    report = validate(document, kind, name)
    if report["chain"]["head"] != _chain_head(report):
        raise broken_chain(name)
    return report


def open_report(document: Any, name: object) -> Sealed:
    return report_from_json(checked(document, name), name)
