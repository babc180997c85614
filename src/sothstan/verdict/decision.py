"""From signals to a verdict: every probe judges its reading, and the identity test concludes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from ..catalog.prices import Price
from ..identity.baselines.baseline_test import BaselineTest
from ..identity.baselines.blocks import AnswerBlocks
from ..identity.baselines.two_sample import judge_peer
from ..identity.depths import DEPTHS
from ..identity.interface import Clues, IdentityTest, Provisional, Sign
from ..identity.standing import Reason
from ..probes import BY_NAME, gathered, read, signals_of
from ..probes.judgement import Case, Judgement, Metering
from ..probes.signals import Signals
from ..text import Text
from ..types import Ability, Baseline, Figures, Finding, Run, Signal, VerdictLabel
from ..wire.ledgers.statement import Statement
from .comparison import same_as_cheaper
from .lineup import line_up
from .report import Coverage, Verdict
from .session_cost import session_cost

_GRAVEST_FIRST = ("alarm", "shortfall", "note")
_NEVER_REACHED = Text("the run ended before its turn", "还没轮到它，检测就结束了")


class _Judged(NamedTuple):
    """The judgements of all probes, against one baseline or none."""

    findings: list[Finding]
    clues: Clues
    coverage: list[Coverage]
    sections: dict[str, Figures]
    metering: list[Metering]

    @property
    def accusations(self) -> int:
        alarms = sum(each.severity == "alarm" for each in self.findings)
        return alarms + (Sign.REJECTS in self.clues.signs)


def _coverage(signal: Signal, judgement: Judgement, run: Run) -> Coverage:
    name = signal.probe
    skipped = next((skip.why for skip in run.skipped if name in skip.probes), None)
    if any(finding.severity != "note" for finding in judgement.findings):
        return Coverage(name, "checked", said=judgement.said)
    if judgement.unsettled:
        return Coverage(name, "unsettled", judgement.unchecked, judgement.said)
    reads_others = BY_NAME[name].schedule.reads_others
    if reads_others and judgement.section and not judgement.unchecked:
        skipped = None  # it got its figures without requests of its own
    if skipped or not (signal.observations or reads_others):
        return Coverage(name, "not_run", skipped or _NEVER_REACHED)
    faults = Counter(each.fault for each in signal.observations if each.fault)
    failed, asked = faults.total(), len(signal.observations)
    if judgement.unchecked and failed and 2 * failed >= asked:
        ((cause, _),) = faults.most_common(1)
        why = Text(
            f"{failed} of its {asked} requests failed ({cause})",
            f"{asked} 次请求中有 {failed} 次失败（{cause}）",
        )
        return Coverage(name, "failed", why)
    status: Final = "stood_down" if judgement.unchecked else "checked"
    return Coverage(name, status, judgement.unchecked, judgement.said)


def _judge_probes(signals: Sequence[Signal], case: Case) -> _Judged:
    findings, coverage, sections, metering = [], [], {}, []
    for signal in signals:
        probe = BY_NAME[signal.probe]
        # A client's own prompt and tools would look like the relay's doing to such a probe.
        blind = case.run.via and Ability.OWN_REQUEST in probe.schedule.needs
        judgement = Judgement() if blind else probe.judge(signal.reading, case)
        findings += [replace(each, area=each.area or probe.area) for each in judgement.findings]
        coverage.append(_coverage(signal, judgement, case.run))
        metering.append(judgement.metering)
        if probe.section and judgement.section is not None:
            sections[probe.section.name] = judgement.section
        if judgement.shifts or judgement.signs:
            shifts, signs = case.shifts.union(judgement.shifts), case.signs.union(judgement.signs)
            case = replace(case, shifts=shifts, signs=signs)
    clues = Clues(case.shifts, case.signs, case.baseline)
    return _Judged(findings, clues, coverage, sections, metering)


def _cases(case: Case, identity: Provisional) -> list[Case]:
    """One for each baseline of the claimed model, or a single one with none."""
    rivals: dict[str, list[Signals]] = {}
    for rival in identity.rivals:
        rivals.setdefault(rival.model, []).append(signals_of(rival))
    case = replace(
        case,
        variants=[signals_of(variant) for variant in identity.variants],
        rivals=rivals,
        suspect=signals_of(identity.suspect) if identity.suspect else None,
        identity=identity,
        shifts=identity.shifts,
        signs=identity.signs,
    )
    return [replace(case, baseline=b, claimed=signals_of(b)) for b in identity.variants] or [case]


def conclude(
    signals: Sequence[Signal],
    test: IdentityTest,
    run: Run,
    price: Price | None = None,
    statement: Statement | None = None,
) -> Verdict:
    """`signals` holds one for each probe, in the order of their table."""
    endpoint = gathered(signals)
    observations = endpoint.traffic.observations
    case = Case(run, endpoint, signals_of(None), price=price, statement=statement)
    cases = _cases(case, test.provisional(observations, run))
    # Nothing is an alarm if one of the claimed model's own endpoints does the same.
    judged = min((_judge_probes(signals, each) for each in cases), key=lambda j: j.accusations)
    standing = test.standing(observations, run, judged.clues)
    answers = endpoint.of(AnswerBlocks)
    cheaper = {model: judge_peer(answers, peer) for peer, model in enumerate(run.peers)}
    findings = [*standing.findings, *judged.findings]
    findings += [each for model, pair in cheaper.items() for each in same_as_cheaper(model, pair)]
    if standing.reason is Reason.CACHED:  # any reply may be another request's
        findings = [finding for finding in findings if finding.severity == "note"]
    findings.sort(key=lambda finding: _GRAVEST_FIRST.index(finding.severity))
    raised = any(each.severity == "alarm" for each in findings) and not standing.claim_mismatch
    sent = any(each.status for each in observations)  # pasted replies show nothing of a bill
    return Verdict(
        **vars(replace(standing, findings=tuple(findings))),
        label=VerdictLabel.SUSPICIOUS if raised else standing.reason.label,
        probes=tuple(judged.coverage),
        sections=judged.sections,
        cheaper=cheaper,
        session_cost=session_cost(judged.metering, run.model, price) if sent else None,
    )


def decide(
    signals: Iterable[Signal],
    baseline: Baseline | Sequence[Baseline] | None,
    rivals: Sequence[Baseline] = (),
    run: Run | None = None,
) -> Verdict:
    """Judge what `probes.read` gave. `baseline` is the claimed model's: one, several or none."""
    lineup, depth = line_up(baseline, rivals), DEPTHS["standard"]
    test = BaselineTest(lineup, depth) if lineup.variants else IdentityTest(depth, lineup.skipped)
    every = {signal.probe: signal for signal in (*read(()), *signals)}
    return conclude(list(every.values()), test, run or Run())
