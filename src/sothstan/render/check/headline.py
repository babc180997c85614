"""The finding of a report, in one sentence."""

from __future__ import annotations

import re

from ...text import Text, join
from ...types import Area, VerdictLabel
from ...verdict.report import BY_HAND, Failure, Report, Verdict
from . import list_evidence
from .account import account_of
from .alarms import raised
from .comparison import OUTCOMES

_MOST_GISTS = 2


def cause_and_remedy(error: Failure) -> tuple[Text, Text]:
    """Every error opens with a sentence that names its cause."""
    (cause, _, remedy), (why, _, how) = error.text.en.partition(". "), error.text.zh.partition("。")
    return Text(cause.removesuffix("."), why), Text(remedy, how)


def _after(start: Text, clause: Text) -> Text:
    """Chinese sets a Latin word or a figure off with a space."""
    gap = " " if re.search(r"\w$", start.zh) and clause.zh[:1].isascii() else ""
    return Text(start.en + clause.en, start.zh + gap + clause.zh)


def _same_as_cheaper(report: Report, verdict: Verdict) -> list[Text]:
    model = report.evidence.run.model
    return [
        Text(
            f"it answers as the cheaper {name} does, though you pay for {model}",
            f"你买的是 {model}，它的回答却和更便宜的 {name} 一样",
        )
        for name, pair in verdict.cheaper.items()
        if pair.closer_than_siblings
    ]


def _capitalised(clause: Text) -> Text:
    return Text(clause.en[:1].upper() + clause.en[1:], clause.zh)


def _of_verdict(report: Report, verdict: Verdict) -> Text:
    account, found = account_of(report, verdict), raised(verdict)
    if found and found[0].alarm.danger:
        return _capitalised(found[0].gist)
    gists = [*_same_as_cheaper(report, verdict), *(each.gist for each in found)]
    if verdict.claim_mismatch or not (gists or verdict.alarms):
        return account.headline
    if not gists:
        en, zh = verdict.alarms[0].text
        return Text(en.removesuffix("."), zh.removesuffix("。"))
    said = gists[0]
    for gist in gists[1:_MOST_GISTS]:
        said = _after(join([said, Text(", and ", "，而且")], ""), gist)
    if not account.holds:
        return _capitalised(said)
    if any(each.area is Area.MODEL for each in verdict.alarms):
        return _after(Text("The answers are right, but ", "回答对得上，但"), said)
    return _after(Text("The model is right, but ", "模型没问题，但"), said)


def headline(report: Report) -> Text:
    """With no full stop."""
    if report.verdict:
        return _of_verdict(report, report.verdict)
    if report.identity:
        return list_evidence.naming(report.identity)
    if report.comparison:
        return OUTCOMES[report.comparison.outcome][2]
    return cause_and_remedy(report.error)[0] if report.error else Text("", "")


def basis_of(report: Report) -> Text | None:
    """Whose recordings the result rests on."""
    if report.verdict is None:
        return list_evidence.basis(report.identity) if report.identity else None
    return account_of(report, report.verdict).basis


def could_miss(report: Report) -> Text | None:
    missed = report.verdict and account_of(report, report.verdict).could_miss
    covers = Text(
        f"It covers {report.requests_covered} requests; a relay could switch after more.",
        f"结论只覆盖这 {report.requests_covered} 次请求，中转仍可能在之后换模型。",
    )
    return join([missed, covers]) if missed else None


def agent_caveat(report: Report) -> Text | None:
    evidence, verdict = report.evidence, report.verdict
    direct = evidence.url != BY_HAND and not evidence.run.via
    text = Text(
        "The relay might treat a coding agent differently: --via checks that.",
        "中转对编程助手的请求可能另眼相看，可以用 --via 检测。",
    )
    return text if direct and verdict and verdict.label is VerdictLabel.AUTHENTIC else None


def caveats(report: Report) -> list[Text]:
    """What the headline must not be read without."""
    return [each for each in (could_miss(report), agent_caveat(report), basis_of(report)) if each]


def in_one_sentence(report: Report) -> Text:
    """For a row of a table: the headline and what it could miss, or the whole of an error."""
    if report.error:
        return report.error.text
    en, zh = headline(report)
    verdict, why = report.verdict, None
    if verdict and verdict.label is VerdictLabel.INCONCLUSIVE:
        why = account_of(report, verdict).found
    missed = account_of(report, verdict).could_miss if verdict else None
    return join(filter(None, [Text(f"{en}.", f"{zh}。"), why, missed]))
