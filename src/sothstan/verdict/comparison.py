"""The findings of a comparison: of two live endpoints, or with a relay's cheaper models."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from ..identity.baselines.two_sample import TwoSample
from ..text import Text
from ..types import Area, Figures, Finding, Observation

_MORE_THAN_VARIATION = 8
"""The questions' own variation moves the input tokens by less than this."""


def other_causes(observations: Sequence[Observation]) -> list[Finding]:
    """What could make one model answer in two ways."""
    shared = {each.id.probe for each in observations if each.id.peer is not None}
    replies = [each for each in observations if each.id.probe in shared and not each.fault]
    sides = [[each for each in replies if each.id.peer == peer] for peer in (None, 0)]
    counts = [[o.input_tokens for o in side if o.input_tokens] for side in sides]
    findings = []
    gap = round(abs(median(counts[0]) - median(counts[1]))) if all(counts) else 0
    if gap >= _MORE_THAN_VARIATION:
        text = Text(
            f"One side reports about {gap} more input tokens a question. If that is a hidden "
            "prompt and not another tokenizer or template, it alone can change the answers.",
            f"其中一方每个问题多报约 {gap} 个输入 token。如果这是隐藏提示词而不是分词器或模板不同，"
            "单凭它就可能改变回答。",
        )
        findings.append(Finding("extra_input_tokens", "note", text, {"tokens": gap}, Area.BILL))
    if len({any(o.thought for o in side) for side in sides if side}) > 1:
        text = Text(
            "Only one side thinks before answering, which alone can change the answers.",
            "只有一方在回答前进行了思考，单凭这一点就可能改变回答。",
        )
        findings.append(
            Finding("parameter_ignored", "note", text, {"parameters": ["effort"]}, Area.SERVICE)
        )
    return findings


def same_as_cheaper(model: str, pair: TwoSample) -> list[Finding]:
    if not pair.closer_than_siblings:
        return []
    text = Text(
        f"It answers more like the cheaper {model} than sibling models answer like each other "
        f"(distance at most {pair.could_miss:.3f}). A few honest pairs of models are that "
        "close.",
        f"它与更便宜的 {model} 的接近程度超过了同系列模型之间的水平"
        f"（距离至多 {pair.could_miss:.3f}）。少数确实不同的模型之间也会这么接近。",
    )
    figures: Figures = {"model": model, "distance_at_most": round(pair.could_miss or 0.0, 4)}
    return [Finding("same_as_cheaper_model", "alarm", text, figures, Area.MODEL)]
