"""Whether usage is marked up, or not given at all."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import median

from ...text import Text, join
from ...types import Figures, Finding, Observation, Threshold, Usage
from ..probe import Alarm, Case, number
from ..signals import Traffic
from .counting import Counting, TokenCounts
from .paths import on_path
from .tokenizers import ANY_TOKENIZER, MARKUP

_MIN_REPLIES = Threshold(
    "markup_min_replies", 3, "Replies of known length that are needed to show a markup on output"
)
_MIN_TOKENS = Threshold(
    "markup_min_tokens", 10, "Shortest reply in which a markup can be told from rounding"
)
_TOLERANCE = Threshold(
    "markup_tolerance", 0.06, "How far one reply's factor may be from the median and agree with it"
)
_AGREEING = Threshold("markup_agreeing", 0.75, "Share of replies that must agree on a markup")
_COUNTED = Threshold(
    "counted_share", 0.5, "Share of replies that must give token counts for the bill to be checked"
)
_PATHS = {
    "stream": Text("streamed replies", "流式回复"),
    "json": Text("replies that are not streamed", "非流式回复"),
    "repeated": Text("repeated (cached) prompts", "重复（命中缓存）提示词"),
    "long": Text("long prompts", "长提示词"),
}


def _billed(replies: Iterable[Observation]) -> list[tuple[Observation, int]]:
    """The replies whose output count covers one visible text and no thinking, with that count."""
    return [
        (each, each.output_tokens)
        for each in replies
        if each.output_tokens and not each.thought and each.choices == 1
    ]


def _by_text(traffic: Traffic) -> dict[str | None, int]:
    return {each.sha256: tokens for each, tokens in _billed(traffic.replies)}


def _at_cap(traffic: Traffic) -> list[tuple[int, int]]:
    return [
        (each.cap, tokens) for each, tokens in _billed(traffic.short) if each.finish == "length"
    ]


def _output_slope(ours: Traffic, theirs: Traffic) -> float:
    """From replies whose true length is known: the baseline's very text, or one cut at the cap."""
    known = _by_text(theirs)
    pairs = [(known[text], billed) for text, billed in _by_text(ours).items() if text in known]
    # A vendor may itself bill past its cap, and then a cap shows nothing.
    if all(billed <= cap + 1 for cap, billed in _at_cap(theirs)):
        pairs += _at_cap(ours)
    slopes = [b / true if b > true + 1 else 1.0 for true, b in pairs if true >= _MIN_TOKENS]
    if len(slopes) < _MIN_REPLIES:
        return 1.0
    middle: float = median(slopes)
    # A markup is one factor. A gateway that raises every cap to one size is not.
    billed = {b for true, b in pairs if true >= _MIN_TOKENS}
    steady = sum(abs(slope / middle - 1) < _TOLERANCE for slope in slopes) >= _AGREEING * len(
        slopes
    )
    return middle if steady and len(billed) > 1 else 1.0


def billing_findings(ours: TokenCounts, counting: Counting, case: Case) -> list[Finding]:
    traffic = case.endpoint.traffic
    if (traffic.counted or 0) < _COUNTED:
        if not any(each.status for each in traffic.replies):  # none, or only pasted ones
            return []
        text = Text(
            "The endpoint reports no usable token counts, so the tokenizer, the bill and any "
            "hidden prompt went unchecked.",
            "接口没有给出可用的 token 数，因此无法检查分词器、计费和隐藏提示词。",
        )
        return [Finding("usage_unavailable", "note", text)]
    output = _output_slope(traffic, case.claimed.traffic)
    if not counting.faithful and output < 1 + ANY_TOKENIZER:
        output = 1.0
    usual = max(counting.slope, counting.recount, 1.0) - 1, output - 1
    where = _only_path(ours, usual[0])
    markups = {
        path: ((1 + usual[0]) * (1 + read) - 1, (1 + usual[1]) * (1 + written) - 1)
        for path, (read, written) in {where: (0.0, 0.0), **counting.by_path}.items()
    }
    said = {path: _said(path, *each) for path, each in markups.items() if max(each) >= MARKUP}
    if not said:
        return []
    listed = join(list(said.values()), "; ", "；")
    text = Text(
        f"Reported tokens are marked up: {listed.en}.", f"上报的 token 数被放大：{listed.zh}。"
    )
    read, written = (round(max(side), 2) for side in zip(*markups.values(), strict=True))
    named: Figures = {} if "" in said else {"paths": list(said)}
    figures = {"input_markup": read, "output_markup": written, **named}
    return [Finding("usage_inflated", "alarm", text, figures)]


def _only_path(ours: TokenCounts, markup: float) -> str:
    """`stream` or `json` if only requests sent that way have the markup, and otherwise empty."""
    for other, usual in (("json", "stream"), ("stream", "json")):
        ratios = [billed / true for true, billed in on_path(ours.bills, other).inputs]
        if markup >= MARKUP and ratios and abs(median(ratios) * (1 + markup) - 1) < MARKUP / 2:
            return usual
    return ""


def _said(path: str, *markups: float) -> Text:
    sides = zip((Text("input", "输入"), Text("output", "输出")), markups, strict=True)
    parts = [
        Text(f"{markup:.0%} on {side.en}", f"{side.zh}多 {markup:.0%}")
        for side, markup in sides
        if markup >= MARKUP
    ]
    (en, zh), where = join(parts, " and ", "，"), _PATHS.get(path)
    return Text(f"{en} for {where.en}", f"{where.zh}的{zh}") if where else Text(en, zh)


def _gist(figures: Figures) -> Text:
    low, high = sorted(number(figures, f"{side}_markup") for side in ("input", "output"))
    most = Text("up to ", "最多") if high - low >= MARKUP or "paths" in figures else Text("", "")
    return Text(
        f"your token counts are marked up by {most.en}{high:.0%}",
        f"token 用量{most.zh}被虚增了 {high:.0%}",
    )


def _marked_up(figures: Figures, true: Usage) -> Usage:
    return Usage.of(
        round((true.input or 0) * (1 + number(figures, "input_markup"))),
        round((true.output or 0) * (1 + number(figures, "output_markup"))),
    )


INFLATED = Alarm(
    "usage_inflated",
    _gist,
    Text(
        "Set these counts beside your usage page at the relay, and ask for the difference back.",
        "请对照中转后台的用量记录，要求退还多扣的部分。",
    ),
    _marked_up,
)
