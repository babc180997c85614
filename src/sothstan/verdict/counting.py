"""What reported input tokens show: the tokenizer, a markup, and tokens that we did not send."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..probes import template
from ..probes.probe import Readings
from ..probes.token_count import repeats
from ..text import Text
from ..types import Finding, Json
from . import thresholds, tokenizers
from .curves import Fit, fit

_SHAPES = {
    "plain": Text("a plain message", "普通消息"),
    "question": Text("a question", "提问"),
    "system": Text("a system message", "带系统消息"),
    "turns": Text("several turns", "多轮对话"),
    "large_cap": Text("a large output cap", "较大的输出上限"),
    "stream": Text("streaming", "流式请求"),
    "some": Text("at random", "随机出现"),
}


@dataclass
class Counting:
    findings: list[Finding] = field(default_factory=list)
    tokenizer: Json | None = None
    """The bank's `matches`, and what the name led us to `expect`."""
    slope: float = 1.0
    faithful: bool = False
    """The counts come from the claimed model's tokenizer, so a hidden prompt would show."""
    other_tokenizer: bool = False
    """They come from another one, and no gateway's recount explains that."""
    hidden_prompt: bool = False
    """Something that the runner-up's template does not explain reaches the questions."""


def _tokenizer_differs(matches: list[str], recount: bool) -> Finding:
    named = f" ({' / '.join(matches)})" if matches else ""
    en = f"Input tokens are counted by another tokenizer{named} than the claimed model's"
    zh = f"输入 token 是用另一种分词器{named}计数的，与声称的模型不同"
    if recount:
        text = Text(
            f"{en}; this may be an honest gateway's recount.",
            f"{zh}；这也可能只是诚实网关的重新计数。",
        )
    else:
        text = Text(f"{en}.", f"{zh}。")
    return Finding(
        "tokenizer_differs", "alarm", text, {"matches": matches, "may_be_recount": recount}
    )


def _extra_tokens(offsets: Mapping[str, int], alarm_at: float, lowest: float) -> list[Finding]:
    tokens = max(offsets.values(), default=0)
    if tokens < lowest:
        return []
    shapes = [name for name, offset in offsets.items() if offset >= max(lowest, tokens / 2)]
    where = Text("Every request is", "每个请求都")
    if len(shapes) < len(offsets):
        names = [_SHAPES[name] for name in shapes]
        where = Text(
            f"Only requests with some shapes ({', '.join(name.en for name in names)}) are",
            f"只有部分请求（{'、'.join(name.zh for name in names)}）",
        )
    text = Text(
        f"{where.en} billed about {tokens:,} input tokens that were not sent: a hidden prompt "
        "or padding, which cannot be told apart.",
        f"{where.zh}多计了约 {tokens:,} 个并未发送的输入 token：可能是隐藏提示词，也可能是虚报，"
        "无法区分。",
    )
    figures = {"tokens": tokens, "shapes": shapes, "by_shape": dict(offsets)}
    return [Finding("extra_input_tokens", "alarm" if tokens >= alarm_at else "note", text, figures)]


def _several_channels(curve: Fit) -> Finding:
    text = Text(
        "Requests are templated or counted in more than one way, so they travel over several "
        "channels. One model can honestly do that.",
        "请求的模板或计数方式不止一种，说明走了多个渠道。同一个模型也可能如此。",
    )
    return Finding("several_channels", "note", text, {"offsets": list(curve.offsets)})


def _shape_offsets(here: Readings, there: Readings, slope: float) -> dict[str, int]:
    reference = there.get("template", {})
    return {
        template.shape_name(key): round(count / slope) - reference[key]
        for key, count in here.get("template", {}).items()
        if key in reference and template.shape_name(key) in _SHAPES
    }


def _against_baseline(
    found: Counting, here: Readings, claimed: Readings, runner_up: Readings, same_api: bool
) -> None:
    counts = here.get("token_count", {})
    curve = fit(counts, claimed.get("token_count", {}))
    if curve and curve.kind == "other" and repeats(counts) is False:
        curve = Fit("channels")
    differs = curve is not None and curve.kind == "other"
    if curve and curve.kind == "scaled":
        found.slope = curve.slope
    if curve and curve.kind == "channels":
        found.findings.append(_several_channels(curve))
    if differs:
        recount = tokenizers.could_be_recount(counts)
        matches = list(tokenizers.identify(counts) or ())
        found.other_tokenizer = not recount and bool(matches or repeats(counts))
        found.findings.append(_tokenizer_differs(matches, recount))
    found.faithful = curve is not None and curve.kind in ("same", "scaled")

    offsets = _shape_offsets(here, claimed, found.slope)
    theirs = _shape_offsets(here, runner_up, found.slope)
    if curve and curve.offsets:
        rivals_own = fit(runner_up.get("token_count", {}), claimed.get("token_count", {}))
        added = [o for o in curve.offsets if not (rivals_own and o in rivals_own.offsets)]
        if added and (not offsets or max(added) > max(offsets.values()) + thresholds.HIDDEN_TOKENS):
            offsets["some" if offsets or len(curve.offsets) > 1 else "plain"] = max(added)
    for name, offset in theirs.items():
        if abs(offset) < thresholds.HIDDEN_TOKENS:
            offsets[name] = 0
    # Another tokenizer brings its own template, and another protocol its own framing.
    lowest = thresholds.EXTRA_TOKENS_OTHER if differs else thresholds.HIDDEN_TOKENS
    found.hidden_prompt = any(
        abs(offset) >= lowest
        for name, offset in offsets.items()
        if name not in template.UNLIKE_QUESTIONS
    )
    alarm_at = max(lowest, thresholds.EXTRA_TOKENS)
    found.findings += _extra_tokens(offsets, alarm_at, lowest if same_api else alarm_at)


def _without_baseline(found: Counting, here: Readings, model: str, fits: dict[str, Fit]) -> None:
    expected = tokenizers.expected_for(model)
    if fits and expected is not None and not expected & fits.keys():
        found.findings.append(_tokenizer_differs(list(fits), bool(tokenizers.OPENAI & fits.keys())))
    if fits:
        found.slope = min(each.slope for each in fits.values())
        recounters = tokenizers.OPENAI - (expected or set())
        found.faithful = recounters.isdisjoint(fits)
    # These three shapes carry one and the same message.
    offsets = {
        name: round(count / found.slope) - template.PROMPT_TOKENS
        for name, count in here.get("template", {}).items()
        if name in ("plain", *template.UNLIKE_QUESTIONS)
    }
    least = min(offsets.values(), default=0)
    if least < thresholds.EXTRA_TOKENS_OTHER:  # as much as a vendor's own template may add
        offsets = {name: offset - least for name, offset in offsets.items()}
    found.findings += _extra_tokens(offsets, thresholds.EXTRA_TOKENS_ALONE, thresholds.EXTRA_TOKENS)


def judge_counts(
    here: Readings, model: str, claimed: Readings | None, runner_up: Readings, same_api: bool
) -> Counting:
    """`runner_up` is empty unless the answers point to it."""
    found = Counting()
    fits = tokenizers.identify(here.get("token_count", {}))
    if fits is not None:
        expected = tokenizers.expected_for(model)
        found.tokenizer = {"matches": list(fits), "expected": sorted(expected or ())}
    if claimed is None:
        _without_baseline(found, here, model, fits or {})
    else:
        _against_baseline(found, here, claimed, runner_up, same_api)
    return found
