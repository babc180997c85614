"""The input tokens of several request shapes, which show what is added around a message."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import NamedTuple

from ...identity.baselines.words import QUESTION_CAP
from ...text import Text
from ...types import (
    Answer,
    Area,
    Figure,
    Figures,
    Finding,
    Key,
    Reply,
    Request,
    RequestId,
    Shift,
    Threshold,
    Usage,
    text_id,
)
from ..probe import (
    EVERY_DEPTH,
    NO_COUNTS,
    SMALL_CAP,
    Alarm,
    Case,
    Judgement,
    Phase,
    Plan,
    Probe,
    Records,
    Schedule,
    Seen,
    Setup,
    number,
)
from .counting import Counting, TokenCounts
from .overcounts import Overcounts, least_added, overcounts
from .tokenizers import LONG_HIDDEN_PROMPT

NAME = "template"
HIDDEN_TOKENS = Threshold(
    "hidden_tokens", 4, "Input tokens more or fewer than a baseline's that may be a hidden prompt"
)
EXTRA_TOKENS = Threshold("extra_tokens", 32, "Input tokens above a baseline's that are an alarm")
EXTRA_TOKENS_ALONE = Threshold(
    "extra_tokens_alone", 1000, "Extra input tokens that are an alarm with no baseline"
)
_RARE = Threshold(
    "extra_tokens_rare", 0.25, "Largest share of requests on which extra tokens are no vendor's own"
)
_ALIKE = Threshold(
    "extra_tokens_alike", 0.5, "Share of the largest surplus at which another has the same cause"
)

_PROMPT = "Please reply with just the word OK."
_PROMPT_TOKENS = 8
"""About what `_PROMPT` takes, in any tokenizer."""
_LARGE_CAP = 4096
_UNLIKE_QUESTIONS = ("large_cap", "stream")
"""Shapes whose hidden prompt need not reach the questions."""
_AT_RANDOM = "some"
_SHAPES = {
    "plain": Text("a plain message", "普通消息"),
    "question": Text("a question", "提问"),
    "system": Text("a system message", "带系统消息"),
    "turns": Text("several turns", "多轮对话"),
    "large_cap": Text("a large output cap", "较大的输出上限"),
    "stream": Text("streaming", "流式请求"),
    _AT_RANDOM: Text("at random", "随机出现"),
}


class ShapeCounts(NamedTuple):
    counts: Mapping[Key, int]
    """A key starts with the shape's name."""

    def above(self, baseline: ShapeCounts, slope: float) -> dict[str, int]:
        """For each shape that both have, the tokens added before any markup."""
        return {
            key[0]: round(count / slope) - baseline.counts[key]
            for key, count in self.counts.items()
            if key in baseline.counts and key[0] in _SHAPES
        }


def _answered(reply: Reply) -> Answer:
    return ("answered",) if reply.text.strip() else ()


def opening_request(setup: Setup) -> Request:
    """Every run starts with this one: a question with no variation, so its length is known."""
    prompt = setup.prompts[0]
    return Request(
        RequestId.of(NAME, "question", text_id(prompt)),
        (prompt,),
        QUESTION_CAP,
        topic=text_id(prompt),
        normalise=_answered,
    )


def _plan(setup: Setup, seen: Seen) -> Plan:
    def shape(name: str) -> Request:
        return Request(RequestId.of(NAME, name), (_PROMPT,), SMALL_CAP)

    requests = [
        shape("plain"),
        opening_request(setup),
        replace(shape("system"), system="You are a concise assistant."),
        replace(shape("turns"), turns=("Hello.", "Hello! How can I help?", _PROMPT)),
        replace(shape("large_cap"), cap=_LARGE_CAP, may_fail=True),
        replace(shape("stream"), stream=True, may_fail=True),
    ]
    yield requests[:3] if setup.brief else requests


def _read(seen: Seen) -> ShapeCounts:
    return ShapeCounts({each.id.key: each.input_tokens for each in seen if each.input_tokens})


def _extra_tokens(
    offsets: Mapping[str, int], over: Overcounts, alarm_at: float, lowest: float
) -> list[Finding]:
    tokens = max(offsets.values(), default=0)
    if tokens < lowest:
        return []
    shapes = [name for name, offset in offsets.items() if offset >= max(lowest, _ALIKE * tokens)]
    figures: dict[str, Figure] = {"tokens": tokens, "shapes": shapes, "by_shape": dict(offsets)}
    where, seen = Text("Every request is", "每个请求都"), Text("", "")
    if len(shapes) < len(offsets):
        names = [_SHAPES[name] for name in shapes]
        where = Text(
            f"Only requests with some shapes ({', '.join(name.en for name in names)}) are",
            f"只有部分请求（{'、'.join(name.zh for name in names)}）",
        )
    if over.replies and over.tokens >= _ALIKE * tokens:
        hits, among = len(over.replies), over.among
        figures |= {"requests": hits, "among": among, "share": round(over.share, 3)}
        if _AT_RANDOM in shapes:
            where = Text("Some requests are", "部分请求")
        seen = Text(
            f" It was seen on {hits} of {among} requests ({over.share:.0%}).",
            f"{among} 个请求中出现了 {hits} 次（{over.share:.0%}）。",
        )
    text = Text(
        f"{where.en} billed about {tokens:,} input tokens that were not sent: a hidden prompt "
        f"or padding, which cannot be told apart.{seen.en}",
        f"{where.zh}多计了约 {tokens:,} 个并未发送的输入 token：可能是隐藏提示词，也可能是虚报，"
        f"无法区分。{seen.zh}",
    )
    return [Finding("extra_input_tokens", "alarm" if tokens >= alarm_at else "note", text, figures)]


def _overcounts(counting: Counting, case: Case) -> Overcounts:
    ours, theirs = case.endpoint.traffic, case.claimed.traffic
    if overcounts(theirs, theirs, 1.0, EXTRA_TOKENS, False).replies:
        return Overcounts([])
    alike = case.same_api and counting.faithful and not case.rejected
    return overcounts(ours, theirs, counting.steepest, EXTRA_TOKENS, alike)


def _with_overcounts(offsets: dict[str, int], over: Overcounts, case: Case) -> dict[str, int]:
    """Adds the overcounts as a surplus at random, unless some shape's surplus explains them."""
    of_a_shape = max(offsets.values(), default=0) >= _ALIKE * over.tokens
    plain = sum(each in case.endpoint.traffic.plain for each in over.replies)
    # One of the plain requests is streamed, so a surplus on streams explains one of them.
    streamed = offsets.get("stream", 0) >= _ALIKE * over.tokens
    if over.replies and (plain > streamed or not of_a_shape):
        return {"plain": 0, **offsets, _AT_RANDOM: max(over.tokens, offsets.get(_AT_RANDOM, 0))}
    return offsets


def _against_baseline(shapes: ShapeCounts, counting: Counting, case: Case) -> Judgement:
    offsets = shapes.above(case.claimed.of(ShapeCounts), counting.slope)
    added = counting.added
    if added and (not offsets or max(added) > max(offsets.values()) + HIDDEN_TOKENS):
        offsets[_AT_RANDOM if offsets or counting.channels > 1 else "plain"] = max(added)
    over = _overcounts(counting, case)
    if case.suspect:  # what the runner-up's own template explains is no hidden prompt
        for name, offset in shapes.above(case.suspect.of(ShapeCounts), counting.slope).items():
            if abs(offset) < HIDDEN_TOKENS:
                offsets[name] = 0
        suspects = case.suspect.traffic
        if not overcounts(case.endpoint.traffic, suspects, 1.0, EXTRA_TOKENS, False).replies:
            over = Overcounts([])
    offsets = _with_overcounts(offsets, over, case)
    # Another tokenizer brings its own template, and another protocol its own framing.
    lowest = LONG_HIDDEN_PROMPT if counting.differs else HIDDEN_TOKENS
    hidden = any(abs(n) >= lowest for name, n in offsets.items() if name not in _UNLIKE_QUESTIONS)
    alarm_at = max(lowest, EXTRA_TOKENS)
    return Judgement(
        _extra_tokens(offsets, over, alarm_at, lowest if case.same_api else alarm_at),
        shifts=[Shift.HIDDEN_PROMPT] if hidden else [],
        unchecked=None if offsets else NO_COUNTS,
    )


def _without_baseline(shapes: ShapeCounts, counting: Counting, case: Case) -> Judgement:
    # These three shapes carry one and the same message.
    offsets = {
        key[0]: round(count / counting.slope) - _PROMPT_TOKENS
        for key, count in shapes.counts.items()
        if key[0] in ("plain", *_UNLIKE_QUESTIONS)
    }
    if not offsets and (added := least_added(case.endpoint.traffic, counting.slope)) is not None:
        offsets["plain"] = added  # a short run has no requests of this probe's own to spare
    least = min(offsets.values(), default=0)
    if least < LONG_HIDDEN_PROMPT:  # as much as a vendor's own template may add
        offsets = {name: offset - least for name, offset in offsets.items()}
    over = _overcounts(counting, case)
    # A vendor's own prompt would be in most counts, even if some channel of a pool left it out.
    rare = over.replies and over.share <= _RARE and over.tokens >= LONG_HIDDEN_PROMPT
    alarm_at = LONG_HIDDEN_PROMPT if rare else EXTRA_TOKENS_ALONE
    findings = _extra_tokens(_with_overcounts(offsets, over, case), over, alarm_at, EXTRA_TOKENS)
    return Judgement(findings, unchecked=None if offsets else NO_COUNTS)


def _judge(shapes: ShapeCounts, case: Case) -> Judgement:
    counting = case.endpoint.of(TokenCounts).counting(case)
    if counting.by_path.get("stream", (0.0,))[0]:  # that is a markup, and reported as one
        shapes = ShapeCounts({key: n for key, n in shapes.counts.items() if key != ("stream",)})
    return (_against_baseline if case.baseline else _without_baseline)(shapes, counting, case)


def _padded(figures: Figures, true: Usage) -> Usage:
    shapes = figures.get("shapes")
    at_random = isinstance(shapes, list | tuple) and _AT_RANDOM in shapes
    share = (at_random and number(figures, "share")) or 1
    return Usage.of((true.input or 0) + round(share * number(figures, "tokens")), true.output)


def _gist(figures: Figures) -> Text:
    shapes, by_shape = figures.get("shapes"), figures.get("by_shape")
    tokens = f"{number(figures, 'tokens'):,.0f}"
    if isinstance(shapes, Sized) and isinstance(by_shape, Sized) and len(shapes) < len(by_shape):
        return Text(
            f"some requests are billed {tokens} extra tokens", f"部分请求被多计了 {tokens} 个 token"
        )
    return Text(
        f"every request is billed {tokens} extra tokens", f"每次请求都被多计了 {tokens} 个 token"
    )


_PADDED = Alarm(
    "extra_input_tokens",
    _gist,
    Text(
        "Ask the seller what is added to your requests, and whether you pay for it. A relay that "
        "resells subscriptions adds that app's own prompt.",
        "请卖家说明在你的请求里加了什么、这部分是否收费。"
        "转卖订阅账号的中转会带上官方客户端自己的提示词。",
    ),
    _padded,
)

PROBE = Probe(
    NAME,
    Text("hidden prompts and padding", "隐藏提示词和虚报"),
    Area.BILL,
    _plan,
    _read,
    _judge,
    records=Records(keys=r"[a-z_]{1,20}(/[0-9a-f]{10})?"),
    schedule=Schedule(priority=50, depths=EVERY_DEPTH, phase=Phase.COUNTS),
    alarms=(_PADDED,),
)
