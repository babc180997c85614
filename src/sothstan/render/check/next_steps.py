"""What a buyer can do next about the model's identity."""

from __future__ import annotations

from ...identity.depths import DEPTHS
from ...identity.references.screening import Flaw
from ...text import Text
from ...verdict.report import BY_HAND, Report, Verdict

CHECK_AGAIN = Text(
    "Nothing for now. Relays change their routing, so check again now and then.",
    "暂时不用做什么。中转的线路会变，建议隔段时间再测一次。",
)
GO_DEEPER = Text(
    "To catch a smaller share of other models, add --depth deep.",
    "想查出更小比例的掺假，可以加上 --depth deep。",
)
IGNORE_RIVAL = Text(
    "If those are names of one model, leave them out with --ignore-rival.",
    "如果那其实是同一个模型的别名，用 --ignore-rival 略过它。",
)
EITHER_WILL_DO = Text(
    "Nothing, if either will do. Only baselines from the vendor's own API can part them.",
    "如果这几个模型你都能接受，就不用做什么。要区分它们，只能从官方接口采集基线。",
)
OTHER_CHANNEL = Text(
    "Try another --api. If replies are lost there too, ask the seller for another channel.",
    "请换一个 --api 试试。如果还是丢回复，就请卖家换一个渠道。",
)
NO_ADDED_PROMPT = Text(
    "To have it confirmed, ask the seller for a channel with no added prompt.",
    "想进一步确认，可以请卖家换一个不附加提示词的渠道。",
)
THINK_LESS = Text(
    "Test a name of this model that thinks less, such as one without -thinking or -high.",
    "请改测这个模型思考较少的版本，比如不带 -thinking 或 -high 的名字。",
)
CACHE_OFF = Text(
    "Ask the seller to turn the cache off for your key, then check again.",
    "请卖家为你的密钥关闭缓存，然后重新检测。",
)
COLLECT_A_RIVAL = Text(
    "Collect a baseline of a cheaper model that could stand in for this one, then check again.",
    "再采集一个可能被用来顶替的便宜模型的基线，然后重新检测。",
)
RAISE_THE_LIMIT = Text(
    "The budget ran out first. Run it again with a higher limit.",
    "预算先用完了。请调高上限再测一次。",
)
UNKNOWN_MODEL = Text(
    "It may be newer than the references, or a mix. `sothstan list-baselines --built-in` "
    "shows the models that we know.",
    "它可能比内置的参考数据更新，也可能是几个模型混用。"
    "`sothstan list-baselines --built-in` 可以列出已知的模型。",
)
_COPIES = Text(
    "Some lists were copies of earlier ones, so the model did not write them for you. Ask "
    "the seller why, and to turn any cache off for your key.",
    "有些数列和以前的一模一样，不是模型现写的。请卖家解释，并为你的密钥关闭缓存。",
)
_FILTERED = Text(
    "Do not repeat this test on this model: many refusals can make the filter stricter for "
    "your key. Test another model of this relay, or record a baseline with an official key.",
    "不要对这个模型反复测试：被拒绝的次数多了，过滤器可能对你的密钥更严。"
    "可以改测这家中转的其他模型，或用官方密钥采集基线。",
)
_TOOLS_OFF = Text(
    "The model has to write the numbers itself. Turn off search and code tools, or ask the seller "
    "for a channel without them.",
    "数列必须由模型自己写。请关闭联网搜索和代码工具，或请卖家换一个不带这些工具的渠道。",
)
_ASK_AGAIN = Text(
    "The model did not write the lists that were asked for. Try again: the wording will differ.",
    "模型没有按要求写出数列。请再试一次，提问的措辞会不一样。",
)
_FOR_FLAWS = {
    Flaw.FILTERED: _FILTERED,
    Flaw.REPLAY: _COPIES,
    Flaw.REPEAT: _COPIES,
    Flaw.TOOL: _TOOLS_OFF,
    Flaw.GENERATOR: _TOOLS_OFF,
    Flaw.FAILED: OTHER_CHANNEL,
    Flaw.CUT: THINK_LESS,
}
"""The first that applies is given."""


def flaws_in(report: Report) -> set[Flaw]:
    names = {n for each in report.findings if each.kind == "lists_set_aside" for n in each.figures}
    return {flaw for flaw in Flaw if flaw.value in names}


def for_lack_of_lists(report: Report) -> Text:
    flaws = flaws_in(report)
    return next((step for flaw, step in _FOR_FLAWS.items() if flaw in flaws), _ASK_AGAIN)


def budget_ran_out(report: Report) -> bool:
    """A report keeps that only as a note, which names the flag of the limit."""
    return any("--max-" in skip.why.en for skip in report.evidence.run.skipped)


def more_evidence(report: Report) -> Text:
    """The next step up from this run, or that there is none."""
    depth, depths = report.evidence.depth, list(DEPTHS)
    if budget_ran_out(report):
        return RAISE_THE_LIMIT
    if depth in depths[:-1]:
        deeper = depths[depths.index(depth) + 1]
        return Text(
            f"Run it again with --depth {deeper}, and raise any limit that you set.",
            f"请加上 --depth {deeper} 再测一次；如果设了上限，也一并调高。",
        )
    return Text(
        "Unless a limit cut it short, more of this test will not settle it. If the doubt "
        "matters, ask the seller where the model comes from, or try another relay.",
        "只要不是被上限提前截断，再测也很难有结论。"
        "如果不放心，可以问问卖家模型的来源，或者换一家中转。",
    )


def without_identity(report: Report, verdict: Verdict) -> Text:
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
            "`sothstan score --report FILE` then judges the saved report at no cost.",
            f"它不是 {names}。要确认它就是 {model}，需要从官方接口采集的基线；"
            "有了基线后，`sothstan score --report FILE` 可以免费重新判定已保存的报告。",
        )
    return Text(
        "To see whether a cheaper model of this relay stands in for it, run "
        "`sothstan probe URL --model MODEL --cheaper OTHER` (200 to 400 short requests).",
        "想知道它是不是这家中转的某个便宜模型冒充的，可以运行 "
        "`sothstan probe URL --model MODEL --cheaper OTHER`（200 到 400 次短请求）。",
    )


def to_settle_it(report: Report) -> Text:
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
