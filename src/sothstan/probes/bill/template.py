"""The input tokens of several request shapes, which show what is added around a message."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Literal, NamedTuple

from ...identity.baselines.words import QUESTION_CAP
from ...text import Text, join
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
from ..judgement import NO_COUNTS, Alarm, Case, Judgement, Metering, number
from ..probe import EVERY_DEPTH, SMALL_CAP, Phase, Plan, Probe, Records, Schedule, Seen, Setup
from ..signals import SMALL_REQUEST
from .counting import Counting, TokenCounts
from .markups import inputs_of
from .overcounts import Overcounts, least_added, overcounts
from .paths import PATH_NAMES, InputBill, Inputs
from .tokenizers import LONG_HIDDEN_PROMPT, fit

NAME = "template"
HIDDEN_TOKENS = Threshold(
    "hidden_tokens", 4, "Input tokens more or fewer than a baseline's that may be a hidden prompt"
)
EXTRA_TOKENS = Threshold("extra_tokens", 32, "Input tokens above a baseline's that are an alarm")
EXTRA_TOKENS_ALONE = Threshold(
    "extra_tokens_alone", 1000, "Extra input tokens that are an alarm with no baseline"
)
_FOR_TOOLS = Threshold(
    "tool_tokens", 900, "Input tokens that a vendor may add for a tool, its definition included"
)
_ALIKE = Threshold(
    "extra_tokens_alike", 0.5, "Share of the largest surplus at which another has the same cause"
)

_PROMPT = "Please reply with just the word OK."
_OWN_TOKENS = {"plain": 8, "large_cap": 8, "stream": 8, "system": 18, "turns": 25}
"""About what each shape takes in any tokenizer, beside the template of one message."""
_LARGE_CAP = 4096
_UNLIKE_QUESTIONS = ("large_cap", "stream", "tools", "long", "repeated", "agent", "cached")
"""Shapes whose hidden prompt need not reach the questions."""
_AT_RANDOM = "some"
_SHAPES = {
    **PATH_NAMES,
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
    """Every run starts with this one: a question with no variation, so its length is known.
    A run that records answers asks what a baseline does."""
    prompt = (None if setup.samples else setup.identity.opening_prompt) or setup.prompts[0]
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


class Surplus(NamedTuple):
    """The input tokens that are billed and were not sent, before any markup."""

    offsets: Mapping[str, int]
    """By shape."""
    over: Overcounts
    lowest: float
    """The least that is worth a finding."""
    alarm_at: float
    doubts: Mapping[str, float] = {}
    """How much of a shape's offset may be honest."""

    @property
    def tokens(self) -> int:
        return max(self.offsets.values(), default=0)

    @property
    def shapes(self) -> list[str]:
        least = max(self.lowest, _ALIKE * self.tokens)
        return [name for name, offset in self.offsets.items() if offset >= least]

    @property
    def severity(self) -> Literal["alarm", "shortfall", "note"]:
        """By the tokens alone, so that a surplus on some requests is never worse than on all."""
        doubts = {_AT_RANDOM: self.over.doubt, **self.doubts}
        if max(n - doubts.get(name, 0) for name, n in self.offsets.items()) >= self.alarm_at:
            return "alarm"
        return "shortfall" if self.tokens >= LONG_HIDDEN_PROMPT else "note"

    @property
    def for_agents(self) -> int:
        """The mean on requests that are long and streamed, with a system prompt and tools."""
        if _AT_RANDOM not in self.shapes:
            return max((self.offsets[name] for name in self.shapes if name != "json"), default=0)
        always = max(0, min(self.offsets.values()))
        return always + round(self.offsets[_AT_RANDOM] * self.over.share)


def _extra_tokens(surplus: Surplus) -> Finding:
    tokens, shapes, over = surplus.tokens, surplus.shapes, surplus.over
    figures: dict[str, Figure] = {"tokens": tokens, "shapes": shapes, "by_shape": surplus.offsets}
    where, seen = Text("Every request is", "每个请求都"), Text("", "")
    if _AT_RANDOM in shapes:
        where = Text("Some requests are", "部分请求")
    elif len(shapes) < len(surplus.offsets):
        en, zh = join((_SHAPES[name] for name in shapes), ", ", "、")
        where = Text(f"Only some requests ({en}) are", f"只有部分请求（{zh}）")
    if _AT_RANDOM in shapes and over.replies:
        hits, among = len(over.replies), over.among
        figures |= {"requests": hits, "among": among, "share": round(over.share, 3)}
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
    return Finding("extra_input_tokens", surplus.severity, text, figures)


def _overcounts(counting: Counting, bill: InputBill, case: Case) -> Overcounts:
    ours, theirs = case.endpoint.traffic, case.claimed.traffic
    if overcounts(theirs, theirs, 1.0, EXTRA_TOKENS, False).replies:
        return Overcounts([])
    alike = case.same_api and counting.faithful and not case.rejected
    return overcounts(ours, theirs, bill.steepest, EXTRA_TOKENS, alike)


def _on_paths(offsets: dict[str, int], bill: InputBill, for_tools: float) -> dict[str, int]:
    """Adds the paths whose long prompts have a surplus over a plain message's. The vendor may add
    `for_tools` itself."""
    plain = offsets.get("plain", 0)
    extra = {p: n for p, n in bill.surplus.items() if n > (for_tools if p == "tools" else 0)}
    return offsets | {path: max(plain + n, offsets.get(path, 0)) for path, n in extra.items()}


def _with_overcounts(offsets: dict[str, int], over: Overcounts, case: Case) -> dict[str, int]:
    """Adds the overcounts as a surplus at random, unless some shape's surplus explains them."""
    spread = max(offsets.values(), default=0) - min(offsets.values(), default=0)
    traffic = case.endpoint.traffic
    short = (each for each in over.replies if (each.sent or 0) < SMALL_REQUEST)
    plain = any(each in traffic.plain and each in traffic.bare for each in short)
    if over.replies and (plain or spread < _ALIKE * over.tokens):
        return {"plain": 0, **offsets, _AT_RANDOM: max(over.tokens, offsets.get(_AT_RANDOM, 0))}
    return offsets


def _against_baseline(shapes: ShapeCounts, inputs: Inputs, case: Case) -> Surplus:
    counting, theirs = inputs.counting, case.claimed.of(TokenCounts)
    offsets = shapes.above(case.claimed.of(ShapeCounts), counting.slope)
    # What the runner-up model's own template explains is no hidden prompt.
    rivals = fit(case.suspect.of(TokenCounts).counts, theirs.counts) if case.suspect else None
    added = [each for each in counting.offsets if not (rivals and each in rivals.offsets)]
    if added and (not offsets or max(added) > max(offsets.values()) + HIDDEN_TOKENS):
        offsets[_AT_RANDOM if offsets or len(counting.offsets) > 1 else "plain"] = max(added)
    over = _overcounts(counting, inputs.bill, case)
    if case.suspect:
        for name, offset in shapes.above(case.suspect.of(ShapeCounts), counting.slope).items():
            if abs(offset) < HIDDEN_TOKENS:
                offsets[name] = 0
        suspects = case.suspect.traffic
        if not overcounts(case.endpoint.traffic, suspects, 1.0, EXTRA_TOKENS, False).replies:
            over = Overcounts([])
    # Another tokenizer brings its own template, and another protocol its own framing.
    lowest = LONG_HIDDEN_PROMPT if counting.differs else HIDDEN_TOKENS
    alarm_at = max(lowest, EXTRA_TOKENS)
    allowed = max(_FOR_TOOLS, Inputs(theirs).bill.surplus.get("tools", 0) + alarm_at)
    offsets = _with_overcounts(_on_paths(offsets, inputs.bill, allowed), over, case)
    lowest = lowest if case.same_api else alarm_at
    return Surplus(offsets, over, lowest, alarm_at, {"tools": allowed - alarm_at, _AT_RANDOM: 0})


def _without_baseline(shapes: ShapeCounts, inputs: Inputs, case: Case) -> Surplus:
    bill = inputs.bill
    offsets = {
        key[0]: round(count / bill.usual) - _OWN_TOKENS[key[0]]
        for key, count in shapes.counts.items()
        if key[0] in _OWN_TOKENS
    }
    if not offsets and (added := least_added(case.endpoint.traffic, bill.usual)) is not None:
        offsets["plain"] = added  # a short run has no requests of this probe's own to spare
    least = min(offsets.values(), default=0)
    if least < LONG_HIDDEN_PROMPT:  # as much as a vendor's own template may add
        offsets = {name: offset - least for name, offset in offsets.items()}
    over = _overcounts(inputs.counting, bill, case)
    offsets = _with_overcounts(_on_paths(offsets, bill, _FOR_TOOLS), over, case)
    # A template may take as many tokens again for each further message.
    message = max(offsets.get(name, 0) for name in ("plain", "large_cap", "stream"))
    doubts = {"tools": _FOR_TOOLS, "system": message, "turns": 2 * message}
    return Surplus(offsets, over, EXTRA_TOKENS, EXTRA_TOKENS_ALONE, doubts)


def _metering(tokens: int, factor: float, case: Case) -> Metering:
    """A hidden prompt is cached with the start of a request, and padding never is."""
    padding = case.endpoint.traffic.never_cached(lambda count: tokens * factor)

    def billed(true: Usage) -> Usage:
        if true.cache_reads and not padding:
            return true._replace(cache_reads=true.cache_reads + tokens)
        if true.cache_writes and not padding:
            return true._replace(cache_writes=true.cache_writes + tokens)
        return true._replace(fresh_input=(true.fresh_input or 0) + tokens)

    return Metering(billed if tokens > 0 else None)


def _judge(shapes: ShapeCounts, case: Case) -> Judgement:
    if case.run.via:
        why = Text("your client's own prompt is in every count", "每次计数都含有客户端自己的提示词")
        return Judgement(unchecked=why)
    inputs = inputs_of(case)
    # Where a path is marked up, its shape's count is reported as that.
    marked_up = inputs.bill.factors
    shapes = ShapeCounts({key: n for key, n in shapes.counts.items() if key[0] not in marked_up})
    surplus = (_against_baseline if case.baseline else _without_baseline)(shapes, inputs, case)
    least = LONG_HIDDEN_PROMPT if inputs.counting.differs else HIDDEN_TOKENS
    asked = (n for name, n in surplus.offsets.items() if name not in _UNLIKE_QUESTIONS)
    hidden = case.baseline and any(abs(offset) >= least for offset in asked)
    return Judgement(
        [_extra_tokens(surplus)] if surplus.shapes else [],
        shifts=[Shift.HIDDEN_PROMPT] if hidden else [],
        unchecked=None if surplus.offsets else NO_COUNTS,
        metering=_metering(surplus.for_agents, inputs.bill.for_agents, case),
    )


def _gist(figures: Figures) -> Text:
    shapes, by_shape = figures.get("shapes"), figures.get("by_shape")
    tokens = f"{number(figures, 'tokens'):,.0f}"
    named = shapes if isinstance(shapes, list | tuple) else ()
    some = _AT_RANDOM in named or (isinstance(by_shape, Sized) and len(named) < len(by_shape))
    en, zh = ("some requests are", "部分请求") if some else ("every request is", "每次请求都")
    return Text(f"{en} billed {tokens} extra tokens", f"{zh}被多计了 {tokens} 个 token")


_PADDED = Alarm(
    "extra_input_tokens",
    _gist,
    Text(
        "Ask the seller what is added to your requests, and whether you pay for it. A relay that "
        "resells subscriptions adds that app's own prompt.",
        "请卖家说明在你的请求里加了什么、这部分是否收费。"
        "转卖订阅账号的中转会带上官方客户端自己的提示词。",
    ),
)

PROBE = Probe(
    NAME,
    Text("hidden prompts and padding", "隐藏提示词和虚报"),
    Area.BILL,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z_]{1,20}(/[0-9a-f]{10})?"),
    schedule=Schedule(priority=50, depths=EVERY_DEPTH, phase=Phase.COUNTS),
    alarms=(_PADDED,),
)
