"""The finding of a report, in one sentence."""

from __future__ import annotations

import re

from ..text import Text, join
from ..types import Area, VerdictLabel
from ..verdict import Verdict
from ..verdict.report import Failure, Report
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


def _of_verdict(report: Report, verdict: Verdict) -> Text:
    account = account_of(report, verdict)
    if verdict.claim_mismatch or not verdict.alarms:
        return account.headline
    gists = [*_same_as_cheaper(report, verdict), *(each.gist for each in raised(verdict))]
    if not gists:
        en, zh = verdict.alarms[0].text
        return Text(en.removesuffix("."), zh.removesuffix("。"))
    said = gists[0]
    for gist in gists[1:_MOST_GISTS]:
        said = _after(join([said, Text(", and ", "，而且")], ""), gist)
    if not account.holds:
        return Text(said.en[0].upper() + said.en[1:], said.zh)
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


def caveats(report: Report) -> list[Text]:
    """What the headline must not be read without."""
    if report.verdict is None:
        return [list_evidence.basis(report.identity)] if report.identity else []
    account = account_of(report, report.verdict)
    covers = Text(
        f"It covers {report.requests_covered} requests; a relay could switch after more.",
        f"结论只覆盖这 {report.requests_covered} 次请求，中转仍可能在之后换模型。",
    )
    missed = account.could_miss and join([account.could_miss, covers])
    return [each for each in (missed, account.basis) if each]


def in_one_sentence(report: Report) -> Text:
    """For a row of a table: the headline with its caveats, or the whole of an error."""
    if report.error:
        return report.error.text
    en, zh = headline(report)
    verdict, why = report.verdict, []
    if verdict and verdict.label is VerdictLabel.INCONCLUSIVE:
        why = [account_of(report, verdict).found]
    return join([Text(f"{en}.", f"{zh}。"), *why, *caveats(report)])
