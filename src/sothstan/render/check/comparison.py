"""The words for two live endpoints set side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...identity.baselines.thresholds import ALPHA
from ...identity.baselines.two_sample import TwoSample
from ...text import Text


class Outcome(NamedTuple):
    colour_of: str
    """The verdict's label whose colour it takes."""
    badge: Text
    headline: Text


OUTCOMES = {
    "alike": Outcome(
        "AUTHENTIC",
        Text("ALIKE", "ALIKE 相同"),
        Text("The two answer as one model would", "两者的回答像出自同一个模型"),
    ),
    "different": Outcome(
        "MISMATCH",
        Text("DIFFERENT", "DIFFERENT 不同"),
        Text("The two do not answer alike", "两者的回答不一样"),
    ),
    "cannot_tell": Outcome(
        "INCONCLUSIVE",
        Text("CANNOT TELL", "CANNOT TELL 无法判定"),
        Text("The two may or may not be one model", "还看不出两者是不是同一个模型"),
    ),
}
LIMIT = Text(
    "Comparing cannot show which model either one is: both may be right, or both wrong.",
    "比较不能说明任何一方是什么模型：可能都是真的，也可能都是假的。",
)
ERROR_RATE = Text(f"at most 1 time in {1 / ALPHA:.0f}", f"不超过 {ALPHA:.0%}")
"""The one rate that a rejection stands on. Stronger evidence would read as certainty."""


def compared(pair: TwoSample, thresholds: Mapping[str, float]) -> Text:
    replies, bound = pair.replies, pair.could_miss or 0.0
    if pair.outcome == "different":
        return Text(
            f"They answer differently. One model, served one way, looks like this {ERROR_RATE.en}.",
            f"两者的回答不同。同一个模型以同样方式提供时，出现这种结果的概率{ERROR_RATE.zh}。",
        )
    if pair.outcome == "alike":
        sibling = thresholds.get("sibling_distance")
        return Text(
            f"No difference shows in {replies} replies a side. A distance of up to {bound:.2f} "
            "could have been missed (0 is the same answers, 1 none in common; "
            f"siblings are rarely under {sibling}).",
            f"双方各 {replies} 条回复中没有发现差异。可能漏掉的距离至多 {bound:.2f}"
            f"（0 表示回答完全相同，1 表示毫无共同之处；同系列的不同模型很少低于 {sibling}）。",
        )
    if pair.repetitive:
        return Text(
            "One side repeats itself as a cache would, so the replies cannot be compared.",
            "其中一方像缓存一样反复给出相同的回复，无法比较。",
        )
    return Text(
        f"{replies} replies a side show neither a difference nor a close match.",
        f"双方各 {replies} 条回复，既看不出差异，也不能确认相近。",
    )
