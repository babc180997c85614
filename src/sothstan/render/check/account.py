"""What a verdict says of the model's identity, in words. Each reason has its sentences here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...identity.standing import Reason
from ...text import Text, join
from ...verdict.report import BY_HAND, Report, Verdict
from ..words import NOTHING, either
from . import list_evidence, next_steps
from .list_evidence import likeness

_CHANGED = Text("the vendor may have changed it", "也可能是厂商改动了这个模型")


class Account(NamedTuple):
    headline: Text
    found: Text
    """For the model's line of the summary."""
    advice: Sequence[Text] = ()
    could_miss: Text | None = None
    substitute: str | None = None
    """The model that is served in the claimed one's place, if one fits."""


def percent_up(share: float | None) -> str:
    return f"{math.ceil(round(100 * (share or 0.0), 6))}%"


class _Wording:
    """The parts that the sentences of several reasons share."""

    def __init__(self, report: Report, verdict: Verdict) -> None:
        self.report, self.verdict, self.lists = report, verdict, verdict.deciding_lists
        self.model, self.rival = report.evidence.run.model, verdict.runner_up
        fits = Text(f"fits {self.rival}", f"与 {self.rival} 吻合")
        closest = Text(f"is closest to {self.rival}", f"最接近 {self.rival}")
        self.like = fits if verdict.runner_up_fits else closest

    def seen(self, en: str, zh: str) -> Text:
        """A clause, as a sentence that says in how many replies it was seen."""
        sample = self.verdict.sample
        return Text(f"In {sample.en}, {en}.", f"{sample.zh}{zh}。")

    def unsettled(self, found: Text, *advice: Text) -> Account:
        model = self.model
        headline = Text(f"We cannot tell whether this is {model}", f"还无法确定它是不是 {model}")
        return Account(headline, found, advice or [next_steps.to_settle_it(self.report)])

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
        model, verdict, towards = self.model, self.verdict, NOTHING
        # A rival that fits is named only for most of the replies, since that reads as a swap.
        least = 0.5 if verdict.runner_up_fits else 0
        if self.lists or (verdict.share and verdict.share.low > least):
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
        deeper = [next_steps.GO_DEEPER] * (self.report.evidence.depth != "deep")
        return Account(
            Text(f"This behaves like the {model} you pay for", f"它的表现与你买的 {model} 一致"),
            self.seen(
                f"it fits {model} and no other model that we know",
                f"与 {model} 吻合，不像已知的其他模型",
            ),
            [next_steps.CHECK_AGAIN, *deeper],
            self.could_miss(),
        )

    def could_miss(self) -> Text:
        share, unknown = percent_up(self.verdict.could_miss), NOTHING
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
        model, verdict, like = self.model, self.verdict, self.like
        share = verdict.share.estimate if verdict.share else 0
        rival = self.rival if verdict.runner_up_fits else None
        en, zh = (rival, f" {rival}") if rival else ("another model", "别的模型")
        headline = Text(
            f"About {share:.0%} of requests seem to go to {en}, not the {model} you pay for",
            f"约 {share:.0%} 的请求看起来被换成了{zh}，不是你买的 {model}",
        )
        found = self.seen(
            f"one part fits {model} and another {like.en}",
            f"中，一部分像 {model}，另一部分{like.zh}",
        )
        return Account(headline, found, substitute=rival)

    def misfit(self, en: str, zh: str) -> Text:
        """The claim fits poorly, and `en` and `zh` name an honest cause that could be why."""
        model, lists = self.model, self.lists
        others = [name for name in (lists.candidates if lists else ()) if name != model]
        if others and lists and others[0] == lists.closest:
            names = either(others)
            return self.seen(
                f"it fits {names.en} better than {model}, but {en}",
                f"更像 {names.zh} 而不是 {model}，但{zh}",
            )
        closest = lists.closest if lists else self.rival
        near = Text(f" and is closest to {closest}", f"，最接近 {closest}")
        near = near if closest and closest != model else NOTHING
        return self.seen(
            f"it fits {model} too poorly to pass{near.en}, but {en}",
            f"与 {model} 的吻合程度不够通过{near.zh}，但{zh}",
        )

    @property
    def may_have_changed(self) -> bool:
        """The reference is old, and no known model fits in its place."""
        lists = self.lists
        return bool(lists and not lists.candidates and list_evidence.age(self.report))

    def undecided(self) -> Account:
        cause = Text("the real one can look like that too", "真的模型也可能这样")
        if self.report.evidence.run.via:
            cause = Text(
                "the client's own prompt could explain that", "这可能是客户端自带的提示词造成的"
            )
        elif self.may_have_changed:
            cause = _CHANGED
        return self.unsettled(self.misfit(*cause))

    def through_a_client(self, swapped: Text) -> Account:
        model, rival = self.model, self.rival
        headline = Text(
            f"This seems to be {rival}, not the {model} you pay for",
            f"这看起来是 {rival}，不是你买的 {model}",
        )
        why = Text(
            "That is a suspicion only: the client adds its own prompt, which our samples lacked.",
            "这只能算可疑：客户端会加上自己的提示词，而我们的样本是不带它录的。",
        )
        return Account(headline, join([swapped, why]), substitute=rival)

    def rival_alike(self) -> Account:
        model, alike = self.model, self.verdict.standing_rivals
        if not (self.lists and self.lists.twins):
            names = ", ".join(alike)
            found = self.seen(
                f"it agrees with {model}, but {names} could not be ruled out",
                f"与 {model} 没有矛盾，但无法排除 {names}",
            )
            return self.unsettled(
                found, next_steps.to_settle_it(self.report), next_steps.IGNORE_RIVAL
            )
        en, zh = either([model, *alike])
        return Account(
            Text(f"This is {en}, which cannot be told apart", f"这是 {zh}，它们之间无法区分"),
            self.seen(
                f"it fits {en}, which cannot be told apart; every other model that we know is "
                "ruled out",
                f"与 {zh} 吻合，它们之间无法区分；已知的其他模型均已排除",
            ),
            [next_steps.EITHER_WILL_DO],
            self.could_miss(),
        )

    def unrecorded(self) -> Account:
        model, lists, report = self.model, self.lists, self.report
        by_hand = report.evidence.url == BY_HAND
        advice = [
            next_steps.UNKNOWN_MODEL
            if by_hand
            else next_steps.without_identity(report, self.verdict)
        ]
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

    def too_few(self) -> Account:
        en, zh = self.verdict.sample
        found = Text(f"It gave {en}: too few for a verdict.", f"只得到 {zh}，不够下结论。")
        return self.unsettled(found)

    def withheld(self) -> Account:
        found = Text(
            "Too many replies failed, were empty or were not usable for the rest to be a fair "
            "sample.",
            "失败、为空或不可用的回复太多，剩下的不足以代表整体。",
        )
        step = next_steps.for_lack_of_lists(self.report) if self.lists else next_steps.OTHER_CHANNEL
        return self.unsettled(found, step)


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
        case Reason.RIVAL_VIA_CLIENT:
            return words.through_a_client(swapped)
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
            if words.may_have_changed:
                return words.differs(f"but {_CHANGED.en}", f"但{_CHANGED.zh}")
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
            return Account(headline, join([shifted, fit]), [next_steps.NO_ADDED_PROMPT])
        case Reason.THINKING:
            found = words.misfit("heavy thinking could explain that", "这可能是深度思考造成的")
            return unsettled(found, next_steps.THINK_LESS)
        case Reason.UNDECIDED:
            return words.undecided()
        case Reason.CACHED:
            return unsettled(
                Text(
                    "Replies seem to come from a cache, so they say too little about the model.",
                    "回复像是来自缓存，不足以判断背后的模型。",
                ),
                next_steps.CACHE_OFF,
            )
        case Reason.WITHHELD | Reason.TOO_FEW:
            if words.lists and (refused := list_evidence.filtered(words.report)):
                return unsettled(refused, next_steps.for_lack_of_lists(words.report))
            return words.withheld() if reason is Reason.WITHHELD else words.too_few()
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
                next_steps.COLLECT_A_RIVAL,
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


def account_of(report: Report, verdict: Verdict) -> Account:
    account = _by_reason(_Wording(report, verdict), verdict.reason)
    lists, date = verdict.identity, verdict.baseline_date
    found, advice = account.found, account.advice
    if verdict.deciding_lists and (age := list_evidence.age(report)):
        found = join([found, age])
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
    return account._replace(found=found, advice=advice)
