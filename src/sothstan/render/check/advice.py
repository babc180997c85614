"""What a buyer should do about a report, the most urgent first."""

from __future__ import annotations

from ...identity.standing import ListEvidence, Reason
from ...text import Text
from ...types import Area
from ...verdict.lines import Status
from ...verdict.report import BY_HAND, Report, Verdict
from . import next_steps
from .account import account_of
from .headline import cause_and_remedy, raised

_RETEST = Text(
    "Test once more at another hour, since a vendor under load can also serve differently.",
    "换个时段再测一次，因为厂商繁忙时也可能改变实际提供的模型。",
)
_COMPLAIN = Text(
    "If it says the same, send the seller the message on the page (-o report.html), and do not "
    "top up until they explain.",
    "如果结果一样，把报告页（用 -o report.html 保存）里的那段话发给卖家，得到解释之前先别充值。",
)
_SHOW_THEM = Text(
    "The page (-o report.html) has a message for the seller, and the request ids.",
    "报告页（用 -o report.html 保存）里有请求 ID 和一段可以直接发给卖家的话。",
)
_POOR_SERVICE = Text(
    "Ask the seller why so many requests fail, or check again at another hour.",
    "请问问卖家为什么这么多请求失败，或者换个时段再测。",
)
_LOOK_AGAIN = Text(
    "Check again before you rely on the lines that are unsettled.",
    "未确定的几项，建议再测一次再做决定。",
)


def _after_verdict(report: Report, verdict: Verdict) -> list[Text]:
    about_the_model, found = account_of(report, verdict).advice, raised(verdict)
    urgent = [each.alarm.advice for each in found if each.alarm.danger]
    own = [each.alarm.advice for each in found if not each.alarm.danger]
    own += [_POOR_SERVICE] * (report.lines.service.status is Status.FAILED)
    if verdict.claim_mismatch or (verdict.alarms and not found):
        return [
            *urgent,
            *(about_the_model if verdict.claim_mismatch else ()),
            _RETEST,
            _COMPLAIN,
            *own,
        ]
    unsettled = any(
        line.status is Status.UNSETTLED and name not in (Area.MODEL, Area.CHANNEL)
        for name, line in report.lines.items()
    )
    steps = [*urgent, *own, *[_SHOW_THEM] * bool(found), *[_LOOK_AGAIN] * (unsettled and not own)]
    if verdict.reason is not Reason.MATCHES:
        return [*steps, *about_the_model]
    steps += [next_steps.RAISE_THE_LIMIT] * next_steps.budget_ran_out(report)
    return steps or list(about_the_model)  # that is to do nothing


def _after_naming(report: Report, identity: ListEvidence) -> Text:
    if identity.candidates:
        again = "identify --paste" if report.evidence.url == BY_HAND else "check URL"
        return Text(
            f"This does not look for a mix of models. For that, run `sothstan {again} --model "
            "MODEL` with the model that you pay for.",
            f"这一步不查掺假。要查，请运行 `sothstan {again} --model MODEL`，填你买的模型。",
        )
    return next_steps.UNKNOWN_MODEL if identity.closest else next_steps.for_lack_of_lists(report)


def advice(report: Report) -> list[Text]:
    verdict, pair = report.verdict, report.comparison
    if report.error:
        return [remedy for remedy in cause_and_remedy(report.error)[1:] if any(remedy)]
    if verdict:
        return list(dict.fromkeys(_after_verdict(report, verdict)))
    if report.identity:
        return [_after_naming(report, report.identity)]
    undecided = pair and pair.outcome == "cannot_tell" and not pair.repetitive
    return [next_steps.more_evidence(report)] if undecided else []
