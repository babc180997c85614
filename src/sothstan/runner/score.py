"""`score`: judging a saved report again. It never connects to anything."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..probes import BY_NAME
from ..probes.probe import IDENTIFYING, Phase
from ..storage.baseline import digest_of
from ..storage.registry import BaselinePool, demo_baselines
from ..storage.report import Sealed
from ..text import Text, printable
from ..types import Baseline
from ..verdict.report import Report
from .identity_tests import identity_test_for, naming_test, reference_test
from .options import Options
from .results import judge, judge_comparison

_OTHER_REFERENCES = Text(
    "The references that the report names are not at hand, so this is the recorded result, not "
    "recomputed. Give them, or others to judge against, with --references.",
    "手头没有报告指明的参考数据，因此这里显示的是记录的结果，未经重新计算。"
    "可用 --references 提供这份或别的参考数据。",
)


def _earlier_references(sealed: Sealed) -> Text:
    release = printable(str(sealed.document["tool_version"]), 40)
    return Text(
        f"The report was made with the built-in references of release {release}, so this is the "
        "recorded result, not recomputed. That release can recompute it.",
        f"这份报告用的是 {release} 版内置的参考数据，因此这里显示的是记录的结果，未经重新计算。"
        "用那个版本可以重新计算。",
    )


class Scored(NamedTuple):
    sealed: Sealed
    note: Text
    """Where the verdict comes from."""
    claimed: Sequence[Baseline] = ()
    rivals: Sequence[Baseline] = ()


def _named(
    report: Report, pool: Sequence[Baseline]
) -> tuple[list[Baseline], list[Baseline]] | None:
    """The very baselines that the report used, if all of them can be found."""
    by_digest = {digest_of(each): each for each in (*pool, *report.embedded)}
    if any(used.digest not in by_digest for used in report.baselines):
        by_digest |= {digest_of(each): each for each in demo_baselines()}
    if not report.baselines or any(used.digest not in by_digest for used in report.baselines):
        return None
    claimed, rivals = (
        [by_digest[used.digest] for used in report.baselines if used.role == role]
        for role in ("claimed", "rival")
    )
    return claimed, rivals


def _compared(recorded: Report, again: Report, source: Text) -> Text:
    def outcome(report: Report) -> str:
        return report.comparison.outcome if report.comparison else report.label

    was = outcome(recorded)
    if was == outcome(again):
        return Text(f"Recomputed {source.en}: as recorded.", f"已{source.zh}重新计算：与记录一致。")
    return Text(
        f"Recomputed {source.en}: the report recorded {was}.",
        f"已{source.zh}重新计算：报告原先记录的是 {was}。",
    )


def _line_up_anew(
    report: Report, pool: BaselinePool, one_of_many: bool
) -> tuple[list[Baseline], list[Baseline]]:
    """As `check` would. The report's own baselines make up for a claim that none at hand bears."""
    model = report.evidence.run.model
    if not pool.choose(model, one_of_many=True)[0] and (own := _named(report, ())):
        pool = pool._replace(registry=[*pool.registry, *own[0], *own[1]])
    return pool.choose(model, one_of_many)


def _options(report: Report, pool: BaselinePool, lists: bool) -> Options:
    """Those of the recorded run that bear on its verdict."""
    run = report.evidence.run
    return Options(
        request_model=run.request_model,
        depth=report.evidence.depth,
        date=run.date,
        references=pool.references if lists else None,
        no_references=not lists or (pool.no_references and report.evidence.kind != "identify"),
    )


def score(sealed: Sealed, pool: BaselinePool, one_of_many: bool = False) -> Scored:
    report, evidence = sealed.report, sealed.report.evidence
    phases = {BY_NAME[each.id.probe].schedule.phase for each in evidence.observations}
    if report.error and phases.isdisjoint(IDENTIFYING):
        return Scored(
            sealed, Text("The run failed before any question.", "该次运行在提问之前就已失败。")
        )
    observations = Text("from the observations", "根据观测记录")
    if evidence.kind == "compare":
        again = judge_comparison(evidence).sealed
        return Scored(again, _compared(report, again.report, observations))

    model, options = (
        evidence.run.model,
        _options(report, pool, bool(report.identity) or Phase.LISTS in phases),
    )
    by_lists = reference_test(model, options)
    named = report.identity.references.digest if report.identity and not pool.references else None
    if by_lists and report.identity and named not in (None, by_lists.references.digest):
        shipped = report.identity.references.source == by_lists.references.source
        return Scored(sealed, _earlier_references(sealed) if shipped else _OTHER_REFERENCES)
    if by_lists and named:
        observations = Text("with the references that the report names", "用报告指明的参考数据")
    elif by_lists:
        observations = Text("with the references at hand", "用手头的参考数据")
    if evidence.kind == "identify":
        again = judge(evidence, naming_test(model, options)).sealed
        return Scored(again, _compared(report, again.report, observations))

    source = Text("with the baselines that the report names", "用报告指明的基线")
    found = None if pool.chosen else _named(report, pool.registry)
    if by_lists and Phase.IDENTITY not in phases:  # a baseline would have no answers to judge
        found, source = ([], []), observations
    if found is None and (pool.chosen or not report.baselines):
        found = _line_up_anew(report, pool, one_of_many)
        source = Text("with the baselines at hand", "用手头的基线")
        if not found[0]:
            found, source = None if report.baselines else ([], []), observations
    if found is None:
        note = Text(
            "The baselines that the report names are not at hand, so this is the recorded "
            "verdict, not recomputed. Give them with --registry or --baseline.",
            "手头没有报告指明的基线，因此这里显示的是记录的结论，未经重新计算。"
            "可用 --registry 或 --baseline 提供。",
        )
        return Scored(sealed, note)
    if found[0] and (other := found[0][0].model).casefold() != evidence.run.model.casefold():
        source = Text(
            f"{source.en}, where that of {other} stood for the claim",
            f"{source.zh}（其中以 {other} 的基线代表声称的模型）",
        )
    test = identity_test_for(model, options, *found)
    test.through_client = bool(evidence.run.via)
    again = judge(evidence, test, bool(report.embedded), sealed).sealed
    return Scored(again, _compared(report, again.report, source), *found)
