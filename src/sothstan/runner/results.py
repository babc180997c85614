"""From a run's evidence to its sealed report. Live runs and `score` both come through here."""

from __future__ import annotations

from typing import cast

from ..identity.baselines.blocks import AnswerBlocks
from ..identity.baselines.two_sample import TwoSample, judge_peer
from ..identity.interface import Clues, IdentityTest
from ..probes import gathered, read
from ..render.check import ReportView
from ..storage.report import Sealed, seal_report, with_baselines
from ..verdict import Verdict
from ..verdict.comparison import other_causes
from ..verdict.decision import conclude
from ..verdict.report import Evidence, Report


class Result(ReportView):
    """A check's, whose `verdict` is set, or that of a run which only names a model."""

    @property
    def verdict(self) -> Verdict:
        return cast(Verdict, self.sealed.report.verdict)


class Comparison(ReportView):
    @property
    def likeness(self) -> TwoSample:
        assert self.sealed.report.comparison
        return self.sealed.report.comparison


def judge(
    evidence: Evidence, test: IdentityTest, embed: bool = False, recorded: Sealed | None = None
) -> Result:
    if evidence.kind == "identify":
        named = test.standing(evidence.observations, evidence.run, Clues())
        report = Report(evidence, identity=named.identity, findings=named.findings)
    else:
        signals, price = read(evidence.observations), evidence.budget.price
        verdict = conclude(signals, test, evidence.run, price, evidence.statement)
        report = Report(evidence, verdict, identity=verdict.identity, findings=verdict.findings)
    sealed = seal_report(with_baselines(report, test.claimed, test.rivals, embed), recorded)
    return Result(sealed, [*test.claimed, *test.rivals])


def judge_comparison(evidence: Evidence) -> Comparison:
    pair = judge_peer(gathered(read(evidence.observations)).of(AnswerBlocks), 0)
    report = Report(evidence, comparison=pair, findings=other_causes(evidence.observations))
    return Comparison(seal_report(report))
