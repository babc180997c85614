"""Whether token counts are multiplied, in or out, on any path. It asks only to confirm."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from ...catalog.tokenizers import tokenizers_of
from ...text import Text, join
from ...types import Area, Figures, Finding, Threshold, Usage
from ..judgement import NO_COUNTS, Alarm, Case, Judgement, Metering, number
from ..probe import (
    EVERY_DEPTH,
    Cost,
    Phase,
    Plan,
    Probe,
    Records,
    Schedule,
    Seen,
    Setup,
    not_for_baselines,
)
from . import outputs, paths, token_count
from .counting import TokenCounts, in_catalogue
from .outputs import Outputs
from .paths import PATH_NAMES, InputBill, Inputs
from .tokenizers import MARKUP

NAME = "markups"
_COUNTED = Threshold(
    "counted_share", 0.5, "Share of replies that must give token counts for the bill to be checked"
)
_MUCH_THINKING = Threshold(
    "thinking_share", 0.25, "Share of the output at which a result says that thinking is uncounted"
)
_NAMES = {**PATH_NAMES, "long_replies": Text("long replies", "长回复")}


class Confirmations(NamedTuple):
    replies: Seen


def _outputs(inputs: Inputs, model: str, replies: Seen, streamed: bool) -> Outputs:
    """The tokenizer is as the counts show it or, where no text was counted, as the name does."""
    tokenizer, expected = inputs.counting.tokenizer, tokenizers_of(model)
    if expected and len(expected.allowed) == 1 and in_catalogue(model) and not inputs.ours.counts:
        (tokenizer,) = expected.allowed
    word_rate = max(1.0, (inputs.word_rate or 1.0) / inputs.bill.usual)
    return Outputs(NAME, replies, streamed, tokenizer, word_rate)


def _plan(setup: Setup, seen: Seen) -> Plan:
    own_requests = not setup.through_a_client
    ours = token_count.PROBE.read(setup.seen_by(token_count.NAME))
    baseline = setup.claimed.of(TokenCounts) if setup.baseline else None
    inputs = Inputs(ours, baseline, ours.beside(baseline, setup.model))

    @lru_cache(maxsize=1)
    def after(replies: int) -> Outputs:
        so_far = replace(inputs, confirming=list(seen))
        return _outputs(so_far, setup.model, setup.observed()[:replies], setup.streamed)

    def now() -> Outputs:
        return after(len(setup.observed()))

    tried = outputs.USUAL_PATHS if own_requests and not setup.brief else ("any",)
    wanted = now().lists_are_high if setup.brief else any(e.output_tokens for e in setup.observed())
    plans = (
        inputs.confirm(NAME, seen, setup.observed(), setup.rng),
        outputs.confirm(now, tried, own_requests) if wanted else (),
    )
    for batches in zip_longest(*plans):
        yield [request for batch in batches for request in batch or ()]


def inputs_of(case: Case) -> Inputs:
    ours = case.endpoint.of(TokenCounts)
    baseline = case.claimed.of(TokenCounts) if case.baseline else None
    return Inputs(ours, baseline, ours.counting(case), case.endpoint.of(Confirmations).replies)


def _output_factors(written: Outputs, read: InputBill, by_name: bool) -> dict[str, float]:
    """By path. The empty name stands for all of them."""
    on_input = (read.usual, *read.factors.values())
    factors = {path: written.markup(path, on_input, by_name) for path in outputs.PATHS}
    factors = {path: factor for path, factor in factors.items() if factor > 1}
    if factors and not any(map(written.is_right, outputs.PATHS[:-1])):
        return {"": min(factors.values())}
    return {p: f for p, f in factors.items() if not (p == "agent" and "stream" in factors)}


def _said(path: str, *factors: float) -> Text:
    sides = zip((Text("input", "输入"), Text("output", "输出")), factors, strict=True)
    parts = [
        Text(f"{factor - 1:.0%} on {side.en}", f"{side.zh}多 {factor - 1:.0%}")
        for side, factor in sides
        if factor >= 1 + MARKUP
    ]
    (en, zh), where = join(parts, " and ", "，"), _NAMES.get(path)
    return Text(f"{en} for {where.en}", f"{where.zh}的{zh}") if where else Text(en, zh)


def _inflated(read: InputBill, written: Mapping[str, float]) -> list[Finding]:
    usual = {"json": "stream", "stream": "json"}.get(read.free or "", "")
    inputs = {usual: read.usual, **read.factors}
    both = {path: (inputs.get(path, 1.0), written.get(path, 1.0)) for path in {**inputs, **written}}
    said = {path: _said(path, *each) for path, each in both.items() if max(each) >= 1 + MARKUP}
    if not said:
        return []
    en, zh = join(said.values(), "; ", "；")
    text = Text(f"Reported tokens are marked up: {en}.", f"上报的 token 数被放大：{zh}。")
    on_input, on_output = (round(max(side) - 1, 2) for side in zip(*both.values(), strict=True))
    named: Figures = {} if "" in said else {"paths": list(said)}
    figures = {"input_markup": on_input, "output_markup": on_output, **named}
    return [Finding("usage_inflated", "alarm", text, figures)]


def _metering(case: Case, read: float, written: float) -> Metering:
    """A relay may multiply each part of the input, or bill all that it adds as fresh input."""
    as_fresh = case.endpoint.traffic.never_cached(lambda count: count * (1 - 1 / read))

    def times(count: int | None, factor: float) -> int | None:
        return count and round(count * factor)

    def billed(true: Usage) -> Usage:
        fresh, reads, writes = (times(part, 1 if as_fresh else read) for part in true[:3])
        if as_fresh:
            fresh = (fresh or 0) + round((true.input or 0) * (read - 1))
        return Usage(fresh, reads, writes, times(true.output, written), true.thinking)

    return Metering(billed if max(read, written) >= 1 + MARKUP else None)


def _no_usage(case: Case) -> Judgement:
    text = Text(
        "The endpoint reports no usable token counts, so the tokenizer, the bill and any "
        "hidden prompt went unchecked.",
        "接口没有给出可用的 token 数，因此无法检查分词器、计费和隐藏提示词。",
    )
    asked = any(each.status for each in case.endpoint.traffic.replies)  # pasted replies have none
    findings = [Finding("usage_unavailable", "note", text)] if asked else []
    return Judgement(findings, unchecked=NO_COUNTS)


def _judge(confirmations: Confirmations, case: Case) -> Judgement:
    traffic = case.endpoint.traffic
    if (traffic.counted or 0) < _COUNTED:
        return _no_usage(case)
    inputs = inputs_of(case)
    written = _outputs(inputs, case.model, traffic.replies, case.streamed)
    factors = _output_factors(written, inputs.bill, by_name=not inputs.ours.counts)
    for_agents = max((factor for path, factor in factors.items() if path != "json"), default=1.0)
    findings = _inflated(inputs.bill, factors)
    metering = _metering(case, inputs.bill.for_agents, for_agents)
    if findings:
        return Judgement(findings, metering=metering)
    if inputs.unconfirmed or written.unconfirmed:
        said = Text(
            "Some counts look high, but that was not confirmed.", "部分计数偏高，但未能确认。"
        )
        return Judgement(unsettled=True, said=said)
    return _without_markup(written, bool(inputs.ours.passage))


def _without_markup(written: Outputs, long_prompts: bool) -> Judgement:
    """Say what the pass leaves out."""
    share, said = written.thinking_share(), None
    if share >= _MUCH_THINKING:
        said = Text(
            f"Thinking, which cannot be counted, is {share:.0%} of output.",
            f"输出里 {share:.0%} 是思考，这部分无法核对。",
        )
    if any(written.is_high(path) and not written.factor(path) for path in outputs.PATHS):
        why = Text("hidden thinking is billed with the output", "输出里混有看不到的思考")
        rest = Text("So output was not checked.", "因此输出计数未能检查。")
        return Judgement(unchecked=why, said=said and join([said, rest]))
    if not any(written.is_right(path) or written.factor(path) for path in outputs.PATHS):
        why = Text("no reply could be counted", "没有可以核对的回复")
        return Judgement(unchecked=why, said=said)
    only = Text(
        "Output counts hold; long prompts were not tried.", "输出计数无误；未检测长提示词。"
    )
    return Judgement(said=said or (None if long_prompts else only))


def _gist(figures: Figures) -> Text:
    low, high = sorted(number(figures, f"{side}_markup") for side in ("input", "output"))
    most = Text("up to ", "最多") if high - low >= MARKUP or "paths" in figures else Text("", "")
    return Text(
        f"your token counts are marked up by {most.en}{high:.0%}",
        f"token 用量{most.zh}被虚增了 {high:.0%}",
    )


_INFLATED = Alarm(
    "usage_inflated",
    _gist,
    Text(
        "Set these counts beside your usage page at the relay, and ask for the difference back.",
        "请对照中转后台的用量记录，要求退还多扣的部分。",
    ),
)


PROBE = Probe(
    NAME,
    Text("markups in and out", "输入输出是否虚增"),
    Area.BILL,
    _judge,
    _plan,
    lambda seen: Confirmations(tuple(seen)),
    records=Records(
        keys=rf"[0-9a-f]{{10}}/({'|'.join(paths.PATHS)})|{outputs.COPY_KEYS}"
        rf"|({'|'.join(paths.LADDERS)})/[1-9][0-9]{{0,4}}",
        bare=lambda key: False,
    ),
    schedule=Schedule(
        priority=124,
        depths=EVERY_DEPTH,
        phase=Phase.CONFIRM,
        needs=(),
        demanded=lambda setup: setup.names(token_count.NAME),
        skip=not_for_baselines,
        reads_others=True,
    ),
    cost=Cost(usual=lambda setup: 0, usual_output=160),
    alarms=(_INFLATED,),
    watch=outputs.note_list,
)
