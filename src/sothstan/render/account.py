"""What a verdict says of the model's identity, in words. Each reason has its sentences here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..identity.depths import DEPTHS
from ..identity.standing import Reason
from ..text import Text, join
from ..verdict.report import BY_HAND, Report, Verdict
from .comparison import error_rate
from .list_evidence import UNKNOWN_MODEL, basis, either, for_lack_of_lists, likeness


class Account(NamedTuple):
    headline: Text
    found: Text
    """For the model's line of the summary."""
    advice: Sequence[Text] = ()
    could_miss: Text | None = None
    basis: Text | None = None
    """A limit of the evidence that must be read with the headline."""
    how_sure: Text | None = None
    substitute: str | None = None
    """The model that is served in the claimed one's place, if one fits."""
    holds: bool = False
    """Whether the claim stands."""


def percent_up(share: float | None) -> str:
    return f"{math.ceil(round(100 * (share or 0.0), 6))}%"


def more_evidence(report: Report) -> Text:
    """The next step up from this run, or that there is none."""
    depth, depths = report.evidence.depth, list(DEPTHS)
    if any("--max-" in skip.why.en for skip in report.evidence.run.skipped):
        return Text(
            "The budget ran out first. Run it again with a higher limit.",
            "预算先用完了。请调高上限再测一次。",
        )
    if depth in depths[:-1]:
        deeper = depths[depths.index(depth) + 1]
        return Text(
            f"Run it again with --depth {deeper}, and raise any --max limit that you set.",
            f"请加上 --depth {deeper} 再测一次；如果设了 --max 开头的上限，也一并调高。",
        )
    return Text(
        "Unless a --max limit cut it short, more of this test will not settle it. If the doubt "
        "matters, ask the seller where the model comes from, or try another relay.",
        "只要不是被 --max 上限提前截断，再测也很难有结论。"
        "如果不放心，可以问问卖家模型的来源，或者换一家中转。",
    )


def _without_identity(report: Report, verdict: Verdict) -> Text:
    """What is left to try when there is nothing to set the model beside."""
    model = report.evidence.run.model
    alike = [name for name, pair in verdict.cheaper.items() if pair.outcome != "different"]
    if names := ", ".join(alike):
        return Text(
            f"It was not told apart from {names}, which does not show them to be one model. Try "
            "that on your own work: if it does as well, pay for that one.",
            f"没能把它和 {names} 区分开，但这不足以证明两者是同一个模型。"
            "不妨拿你自己的任务试试便宜的那个：效果一样的话，就不必多花钱。",
        )
    if verdict.cheaper:
        names = ", ".join(verdict.cheaper)
        return Text(
            f"It is not {names}. Only a baseline from the vendor's own API can confirm {model}; "
            "`sothstan score` then judges the saved report at no cost.",
            f"它不是 {names}。要确认它就是 {model}，需要从官方接口采集的基线；"
            "有了基线后，`sothstan score` 可以免费重新判定已保存的报告。",
        )
    return Text(
        "To see whether a cheaper model of this relay stands in for it, run `sothstan probe` "
        "with --cheaper MODEL (200 to 400 short requests).",
        "想知道它是不是这家中转的某个便宜模型冒充的，可以运行 `sothstan probe` 并加上 "
        "--cheaper 模型名（200 到 400 次短请求）。",
    )


def _more(report: Report) -> Text:
    lists = report.identity
    if lists is None or report.evidence.url != BY_HAND:
        return more_evidence(report)
    if (short := (lists.needed or 0) - lists.usable) > 0:
        return Text(
            f"Bring {short} more, each from a new chat: a pass takes {lists.needed}.",
            f"请再取 {short} 条回复，每条都新开对话；判定通过需要 {lists.needed} 条。",
        )
    return Text(
        "More replies are unlikely to settle it. If the doubt matters, ask the seller where the "
        "model comes from.",
        "再多几条回复也很难有结论。如果不放心，可以问问卖家模型的来源。",
    )


class _Wording:
    """The parts that the sentences of several reasons share."""

    def __init__(self, report: Report, verdict: Verdict) -> None:
        self.report, self.verdict, self.lists = report, verdict, verdict.deciding_lists
        self.model, self.rival = report.evidence.run.model, verdict.runner_up
        self.like = Text(f"is closest to {self.rival}", f"最接近 {self.rival}")
        """A rival is said to fit only if the replies fit it as its own do."""
        if verdict.runner_up_fits:
            self.like = Text(f"fits {self.rival}", f"与 {self.rival} 吻合")

    def seen(self, en: str, zh: str) -> Text:
        sample = self.verdict.sample
        return Text(f"In {sample.en}, {en}.", f"{sample.zh}{zh}。")

    def unsettled(self, found: Text, *advice: Text) -> Account:
        model = self.model
        headline = Text(f"We cannot tell whether this is {model}", f"还无法确定它是不是 {model}")
        return Account(headline, found, advice or [_more(self.report)])

    def another_model(self, found: Text, named: bool = False) -> Account:
        model, rival, lists = self.model, self.rival or "?", self.lists
        if not named:
            unnamed = Text(
                f"This is most likely not the {model} you pay for", f"这很可能不是你买的 {model}"
            )
            return Account(unnamed, found)
        names = either(lists.candidates if lists and rival in lists.candidates[:1] else [rival])
        headline = Text(
            f"This is most likely {names.en}, not the {model} you pay for",
            f"这很可能是 {names.zh}，不是你买的 {model}",
        )
        return Account(headline, found, substitute=rival)

    def differs(self, en: str, zh: str) -> Account:
        """The claim is rejected, and `en` and `zh` say why no more is concluded."""
        model, verdict, towards = self.model, self.verdict, Text("", "")
        if self.lists or (verdict.share and verdict.share.low > 0.5 * verdict.runner_up_fits):
            towards = Text(f" and {self.like.en}", f"，而{self.like.zh}")
        headline = Text(
            f"This does not behave like {model}, but it may still be that model",
            f"它的表现不像 {model}，但还不能断定换了模型",
        )
        found = self.seen(
            f"it is unlike {model}{towards.en}, {en}", f"不像 {model}{towards.zh}，{zh}"
        )
        return Account(headline, found)

    def matches(self) -> Account:
        model = self.model
        advice = [
            Text(
                "Nothing for now. Relays change their routing, so check again now and then.",
                "暂时不用做什么。中转的线路会变，建议隔段时间再测一次。",
            )
        ]
        if self.report.evidence.depth != "deep":
            advice.append(
                Text(
                    "To catch a smaller share of other models, add --depth deep.",
                    "想查出更小比例的掺假，可以加上 --depth deep。",
                )
            )
        return Account(
            Text(f"This behaves like the {model} you pay for", f"它的表现与你买的 {model} 一致"),
            self.seen(
                f"it fits {model}; every other model that we know is ruled out",
                f"与 {model} 吻合，已知的其他模型均已排除",
            ),
            advice,
            self.could_miss(),
            holds=True,
        )

    def could_miss(self) -> Text:
        share, unknown = percent_up(self.verdict.could_miss), Text("", "")
        if self.verdict.baseline_date:
            unknown = Text(
                ", or more if that model has no baseline here",
                "；如果那个模型没有基线，比例可能更高",
            )
        return Text(
            f"It could miss up to {share} of requests going to another model{unknown.en}.",
            f"仍可能有至多 {share} 的请求被换成别的模型而没查出来{unknown.zh}。",
        )

    def mixed(self) -> Account:
        model, rival, verdict = self.model, self.rival, self.verdict
        share = verdict.share.estimate if verdict.share else 0
        headline = Text(
            f"About {share:.0%} of requests seem to go to {rival}, not the {model} you pay for",
            f"约 {share:.0%} 的请求看起来被换成了 {rival}，不是你买的 {model}",
        )
        found = self.seen(
            f"some fit {model} and some {rival}", f"中，一部分像 {model}，另一部分像 {rival}"
        )
        return Account(headline, found, substitute=rival)

    def rival_alike(self) -> Account:
        model, alike = self.model, self.verdict.standing_rivals
        if not (self.lists and self.lists.twins):
            names = ", ".join(alike)
            found = self.seen(
                f"it agrees with {model}, but {names} could not be ruled out",
                f"与 {model} 没有矛盾，但无法排除 {names}",
            )
            same = Text(
                "If those are names of one model, leave them out with --ignore-rival.",
                "如果那其实是同一个模型的别名，用 --ignore-rival 略过它。",
            )
            return self.unsettled(found, _more(self.report), same)
        en, zh = either([model, *alike])
        advice = Text(
            "Nothing, if either will do. Only baselines from the vendor's own API can part them.",
            "如果这几个模型你都能接受，就不用做什么。要区分它们，只能从官方接口采集基线。",
        )
        return Account(
            Text(f"This is {en}, which cannot be told apart", f"这是 {zh}，它们之间无法区分"),
            self.seen(
                f"it fits {en}, which cannot be told apart; every other model that we know is "
                "ruled out",
                f"与 {zh} 吻合，它们之间无法区分；已知的其他模型均已排除",
            ),
            [advice],
            self.could_miss(),
        )

    def unrecorded(self) -> Account:
        model, lists, report = self.model, self.lists, self.report
        by_hand = report.evidence.url == BY_HAND
        advice = [UNKNOWN_MODEL if by_hand else _without_identity(report, self.verdict)]
        if lists is None:
            headline = Text(
                f"No cheating was found, but nothing confirms that this is {model}",
                f"没有发现作假，但也无法确认它就是 {model}",
            )
            found = Text(
                f"With no baseline of {model}, the model itself is neither confirmed nor rejected.",
                f"没有 {model} 的基线，因此既不能确认也不能否定模型本身。",
            )
            return Account(headline, found, advice)
        like = Text(", and no model that we know fits", "，它与已知的模型也都不吻合")
        if lists.candidates:
            en, zh = either(lists.candidates)
            like = Text(f"; of those we know, it is like {en}", f"；在已知的模型里，它像 {zh}")
        headline = Text(
            f"We have no recording of {model}{like.en}", f"还没有 {model} 的参考数据{like.zh}"
        )
        none = Text(f"There is no reference of {model}.", f"没有 {model} 的参考数据。")
        return Account(headline, join([none, likeness(lists)]), advice)

    def withheld(self) -> Account:
        found = Text(
            "Too many replies failed, were empty or were not usable for the rest to be a fair "
            "sample.",
            "失败、为空或不可用的回复太多，剩下的不足以代表整体。",
        )
        other_channel = Text(
            "Try another --api. If replies are lost there too, ask the seller for another channel.",
            "请换一个 --api 试试。如果还是丢回复，就请卖家换一个渠道。",
        )
        return self.unsettled(
            found, for_lack_of_lists(self.report) if self.lists else other_channel
        )


def _by_reason(words: _Wording, reason: Reason) -> Account:
    """A reason with no case here is a type error: the function could then return nothing."""
    model, rival, like, verdict = words.model, words.rival, words.like, words.verdict
    seen, unsettled = words.seen, words.unsettled
    swapped = seen(f"it {like.en} and does not fit {model}", f"{like.zh}，与 {model} 不符")
    match reason:
        case Reason.MATCHES:
            return words.matches()
        case Reason.RIVAL:
            return words.another_model(swapped, verdict.runner_up_fits)
        case Reason.TOKENIZER:
            return words.another_model(
                Text(
                    f"Neither the answers nor the tokenizer are {model}'s.",
                    f"回答和分词器都与 {model} 不符。",
                )
            )
        case Reason.UNFAMILIAR:
            return words.another_model(
                seen(
                    f"most are ones that {model} almost never gives, and no known model fits them",
                    f"中，大多数是 {model} 几乎不会给出的，手头也没有与之吻合的模型",
                )
            )
        case Reason.SUCCESSOR:
            headline = Text(
                f"This is most likely {rival}, a later version than the {model} you asked for",
                f"这很可能是 {rival}，比你要的 {model} 更新",
            )
            why = Text("The vendor may have repointed the name.", "可能是厂商让旧名字指向了新版。")
            return Account(headline, join([swapped, why]), substitute=rival)
        case Reason.OTHER_FAMILY:
            headline = Text(
                f"This behaves like {rival}, which is not even of {model}'s family",
                f"它的表现像 {rival}，和 {model} 不是同一个系列",
            )
            return Account(headline, words.unrecorded().found, substitute=rival)
        case Reason.MIXED:
            return words.mixed()
        case Reason.SHIFTED:
            en, zh = join((shift.text for shift in verdict.shifts), " or ", "或")
            return words.differs(f"but {en} could explain that", f"但这也可能是{zh}造成的")
        case Reason.REJECTED:
            return words.differs(
                "which is not enough to name another model", "但还不足以断定是哪个模型"
            )
        case Reason.LISTS_FIT:
            headline = Text(
                f"This may well be {model}, behind a hidden prompt",
                f"它可能就是 {model}，只是带了隐藏提示词",
            )
            shifted = Text(
                "Its answers differ from the baseline's, as a hidden prompt would make them.",
                "回答与基线不同，这可能是隐藏提示词造成的。",
            )
            fit = seen(
                f"which such a prompt hardly changes, it fits {model}",
                f"几乎不受它影响，都与 {model} 吻合",
            )
            advice = Text(
                "To have it confirmed, ask the seller for a channel with no added prompt.",
                "想进一步确认，可以请卖家换一个不附加提示词的渠道。",
            )
            return Account(headline, join([shifted, fit]), [advice])
        case Reason.THINKING:
            return unsettled(
                seen(
                    f"it does not fit {model}, but heavy thinking could explain that",
                    f"与 {model} 不吻合，但这可能是深度思考造成的",
                ),
                Text(
                    "Test a name of this model that thinks less, such as one without -thinking or "
                    "-high.",
                    "请改测这个模型思考较少的版本，比如不带 -thinking 或 -high 的名字。",
                ),
            )
        case Reason.UNDECIDED:
            closest = words.lists.closest if words.lists else rival
            return unsettled(
                seen(
                    f"it fits {model} too poorly to pass and too well to be accused. It is closest "
                    f"to {closest}",
                    f"与 {model} 的吻合程度不够通过，也不足以认定作假。最接近的是 {closest}",
                )
            )
        case Reason.CACHED:
            return unsettled(
                Text(
                    "Replies seem to come from a cache, so they say too little about the model.",
                    "回复像是来自缓存，不足以判断背后的模型。",
                ),
                Text(
                    "Ask the seller to turn the cache off for your key, then check again.",
                    "请卖家为你的密钥关闭缓存，然后重新检测。",
                ),
            )
        case Reason.WITHHELD:
            return words.withheld()
        case Reason.TOO_FEW:
            en, zh = verdict.sample
            return unsettled(
                Text(f"It gave {en}: too few for a verdict.", f"只得到 {zh}，不够下结论。")
            )
        case Reason.LEANING:
            return unsettled(
                seen(
                    f"it leans away from {model}, but that does not settle it",
                    f"有偏离 {model} 的迹象，但还不足以确定",
                )
            )
        case Reason.NO_RIVAL:
            return unsettled(
                seen(
                    f"it agrees with {model}, but there is no other model's baseline to rule out",
                    f"与 {model} 没有矛盾，但没有其他模型的基线可供排除",
                ),
                Text(
                    "Collect a baseline of a cheaper model that could stand in for this one, "
                    "then check again.",
                    "再采集一个可能被用来顶替的便宜模型的基线，然后重新检测。",
                ),
            )
        case Reason.RIVAL_ALIKE:
            return words.rival_alike()
        case Reason.WEAK:
            return unsettled(
                seen(
                    f"it agrees with {model}, but over half the requests could go elsewhere unseen",
                    f"与 {model} 没有矛盾，但即使一半以上的请求被换掉也可能看不出来",
                )
            )
        case Reason.NO_BASELINE:
            return words.unrecorded()


def _how_sure(verdict: Verdict) -> Text | None:
    """Only the exact test has a proved error rate to state."""
    replies, date = verdict.replies, verdict.baseline_date
    if verdict.deciding_lists or date is None:
        return None
    if verdict.claim_mismatch:
        rate = error_rate()
        return Text(
            f"{replies} replies. An endpoint that behaves as the baseline's did is flagged "
            f"{rate.en}. Drift in the model itself since {date} lies outside that rate.",
            f"共 {replies} 条回复。与基线表现一致的接口被误判的概率{rate.zh}。"
            f"模型自身在 {date} 之后发生的变化不算在这个概率里。",
        )
    others = len(verdict.match) - 1
    tested = Text(
        f"{replies} replies, tested against {others} other model{'s' * (others != 1)}; "
        f"the nearest is {verdict.runner_up}.",
        f"共 {replies} 条回复，对照了 {others} 个其他模型，其中最接近的是 {verdict.runner_up}。",
    )
    return tested if verdict.reason is Reason.MATCHES else None


def account_of(report: Report, verdict: Verdict) -> Account:
    account = _by_reason(_Wording(report, verdict), verdict.reason)
    lists, date, found, advice = (
        verdict.identity,
        verdict.baseline_date,
        account.found,
        account.advice,
    )
    if lists and not verdict.deciding_lists:
        found = join([found, likeness(lists)])
    elif lists and date and verdict.claim_mismatch:
        found = join(
            [found, Text("Its answers differ from the baseline's too.", "回答也与基线不同。")]
        )
    if date and verdict.claim_mismatch and verdict.reason is not Reason.MIXED:
        advice = [
            Text(
                f"The baseline is from {date}. If the vendor may have changed the model since, "
                "collect it again.",
                f"基线采集于 {date}。如果厂商此后可能更新过模型，请重新采集。",
            )
        ]
    return account._replace(
        found=found,
        advice=advice,
        basis=basis(lists) if lists else None,
        how_sure=_how_sure(verdict),
    )
