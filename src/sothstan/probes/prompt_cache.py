"""The Cache line: whether a conversation's earlier turns are read from the vendor's prompt cache.

An agent sends its whole conversation again with every turn, so this decides most of its bill.
The evidence is the rehearsal's usage. It has nothing to do with stored replies.

Through the buyer's client every prompt stands alone, and only the client's own prompt can be read
from the cache. Other buyers send the same text, so a hit is never taken for an invented one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..catalog.caching import Hits, caching_of
from ..stats import binomial_tail
from ..text import Text, join
from ..types import Area, Figures, Finding, Observation, RequestId, Run, Threshold
from ..wire.dialects import is_gpt
from . import rehearsal
from .judgement import Alarm, Case, Judgement, Metering, Section, number
from .probe import Cost, Phase, Plan, Probe, Records, Schedule, Seen, Setup, not_for_baselines
from .rehearsal import ECHOED, Rehearsal, fresh_start, prompt_tokens

NAME = "prompt_cache"
HIT = Threshold(
    "cache_hit", 0.5, "Share of the rehearsal's system prompt that a hit must read from the cache"
)
CLIENT_HIT = Threshold(
    "cache_hit_via", 0.25, "Share of a client's request that a hit must read from the cache"
)
MISSES = Threshold("cache_misses", 0.5, "Share of follow-ups that miss the cache in a shortfall")
FEWEST_FOLLOW_UPS = Threshold(
    "cache_follow_ups", 4, "Follow-ups with token counts that are needed to judge the cache"
)
INVENTED = Threshold(
    "cache_invented", 2, "Fresh sessions that must be reported as read from the cache"
)
_RANGE_MISSES = 0.025
"""The chance that the true hit rate lies below the range that a session's cost is given."""


class Controls(NamedTuple):
    replies: Sequence[Observation]
    """To new sessions, started to confirm that fresh text is reported as read."""


def _uncached(reply: Observation) -> int:
    return (reply.input_tokens or 0) - (reply.cache_reads or 0)


def _fresh_text_read(reply: Observation | None, model: str) -> bool:
    """The echo shows that our text was there to be billed. An attempt that failed before this one
    may have filled the cache."""
    least = HIT * prompt_tokens(model)
    if reply is None or reply.retries or reply.answer != ECHOED:
        return False
    return (reply.cache_reads or 0) >= least > _uncached(reply)


def _plan(setup: Setup, seen: Seen) -> Plan:
    session = rehearsal.PROBE.read(setup.seen_by(rehearsal.NAME))
    if sum(_fresh_text_read(each, setup.model) for each in (session.cold, session.control)) == 1:
        yield [fresh_start(RequestId.of(NAME, 0), setup.model, setup.rng)]


def _hits(session: Rehearsal, follow_ups: Sequence[Observation], model: str) -> int:
    """A hidden prompt is read from the cache whatever becomes of ours, and padding never is. So a
    hit leaves far less uncached than a request that starts afresh."""
    least = HIT * prompt_tokens(model)
    fresh = [_uncached(e) for e in (session.cold, session.control) if e and e.input_tokens]
    most = max(least, min(fresh, default=0) - least)
    return sum((each.cache_reads or 0) >= least and _uncached(each) < most for each in follow_ups)


def _reads_clients_prompt(reply: Observation) -> bool:
    """The estimate of what was sent leaves out any padding."""
    sizes = filter(None, (reply.input_tokens, reply.sent))
    return (reply.cache_reads or 0) >= CLIENT_HIT * min(sizes)


def _hit_rates(hits: int, turns: int, steady: bool) -> tuple[float, float]:
    """What a long session may see. A pool of accounts soon holds the prefix on all of them, so a
    cache that hits at all has no upper bound short of always."""
    if steady and hits in (0, turns):
        return hits / turns, hits / turns
    rates = (step / 100 for step in range(101))
    return next(rate for rate in rates if binomial_tail(hits, turns, rate) >= _RANGE_MISSES), 1.0


def _missed(hits: int, turns: int, rewrites: bool) -> Finding:
    missed = turns - hits
    billed = Text("billed again in full", "整段对话都按原价重新计费")
    if rewrites:
        billed = Text("billed again as a dearer cache write", "整段对话都按更贵的缓存写入重新计费")
    text = Text(
        f"{missed} of {turns} follow-ups missed the prompt cache, and the conversation was "
        f"{billed.en}.",
        f"{turns} 次追问中有 {missed} 次没有命中提示词缓存，{billed.zh}。",
    )
    figures: Figures = {"hits": hits, "follow_ups": turns, "rewritten": rewrites}
    return Finding("cache_misses", "shortfall", text, figures)


def _invented(times: int) -> Finding:
    text = Text(
        f"Text that had never been sent was reported as read from the prompt cache, {times} times. "
        "No real cache gives such figures.",
        f"从未发送过的内容有 {times} 次被记成了提示词缓存命中，真实的缓存不会给出这样的数字。",
    )
    return Finding("cache_invented", "shortfall", text, {"times": times})


def _obstacle(hits: int, turns: int, run: Run) -> Text | None:
    """Why the misses, if there are any, would say nothing of the relay."""
    unmarked = run.shape is not None and run.shape.api != "messages"
    if turns < FEWEST_FOLLOW_UPS:
        return Text("too few follow-ups came with token counts", "带 token 数的追问太少")
    if run.via and turns - hits >= MISSES * turns and (unmarked or is_gpt(run.model)):
        return Text(
            "separate prompts through this client miss even a working cache",
            "经由这个客户端的单条提问，缓存正常时也不会命中",
        )
    if unmarked and caching_of(run.model).needs_marks and not hits:
        return Text(
            "this model's cache needs --api messages", "这个模型的缓存需要用 --api messages 检测"
        )
    return None


def _judge(controls: Controls, case: Case) -> Judgement:
    session, model = case.endpoint.of(Rehearsal), case.run.model
    follow_ups = [each for each in session.follow_ups if each.input_tokens]
    turns, via = len(follow_ups), case.run.via
    hits = sum(map(_reads_clients_prompt, follow_ups)) if via else _hits(session, follow_ups, model)
    if why := _obstacle(hits, turns, case.run):
        return Judgement(unchecked=why)
    caching, poor = caching_of(model), turns - hits >= MISSES * turns
    starts = () if via else (session.cold, session.control, *controls.replies)
    invented = sum(_fresh_text_read(each, model) for each in starts)
    least = HIT * prompt_tokens(model)
    rewrites = hits < turns and any((each.cache_writes or 0) >= least for each in follow_ups)
    reported = any(each.cache_reads is not None or each.cache_writes for each in follow_ups)
    steady = caching.hits is Hits.NEARLY_ALWAYS or not reported or rewrites
    metering = Metering(cache_hits=_hit_rates(hits, turns, steady), misses_are_writes=rewrites)
    findings = [_invented(invented)] if invented >= INVENTED else []
    said = Text(
        f"{hits} of {turns} follow-ups were read from the prompt cache.",
        f"{turns} 次追问中有 {hits} 次命中提示词缓存。",
    )
    if via and not poor:
        metering = Metering()
        said = Text(
            f"{hits} of {turns} requests read the client's own prompt from the cache. Other buyers "
            "send it too, so a long conversation may still miss.",
            f"{turns} 次请求中有 {hits} 次从缓存读到了客户端自带的提示词。"
            "别的用户也在发同样的内容，所以长对话仍可能不命中。",
        )
    elif not reported:
        said = Text(
            "The relay reports no prompt cache, so every turn is counted in full.",
            "中转没有上报提示词缓存，每一轮都按全部内容计数。",
        )
    elif poor and (steady or (caching.hits is Hits.AT_TIMES and not hits)):
        findings.append(_missed(hits, turns, rewrites))
    elif poor:
        usual = Text(
            "This vendor's own cache often misses too.", "这家厂商自己的缓存也经常不命中。"
        )
        said = join([said, usual])
    section: Figures = {"hits": hits, "follow_ups": turns, "reported": reported}
    return Judgement(findings, unsettled=poor, said=said, section=section, metering=metering)


def _gist(figures: Figures) -> Text:
    if number(figures, "hits"):
        return Text("its prompt cache often misses", "提示词缓存经常不命中")
    return Text("nothing is read from the prompt cache", "提示词缓存完全没有命中")


_MISSES = Alarm(
    "cache_misses",
    _gist,
    Text(
        "Ask the seller for a channel whose prompt cache works. Without one, a coding session "
        "costs several times as much.",
        "请卖家换一个提示词缓存正常的渠道，否则一次编程会话要多花好几倍的钱。",
    ),
)
_INVENTED = Alarm(
    "cache_invented",
    Text("its prompt cache figures are made up", "提示词缓存的数字是编出来的"),
    Text(
        "Judge this relay by what it deducts, not by its cache figures.",
        "别看它的缓存数字，以实际扣费为准。",
    ),
)
PROBE = Probe(
    NAME,
    Text("the prompt cache", "提示词缓存"),
    Area.CACHE,
    _judge,
    _plan,
    lambda seen: Controls([each for each in seen if each.fault is None]),
    records=Records(keys=r"[0-9]", bare=lambda key: False),
    schedule=Schedule(
        priority=134,
        needs=(),
        phase=Phase.CONFIRM,
        reads_others=True,
        skip=not_for_baselines,
    ),
    cost=Cost(usual=lambda setup: 0),
    alarms=(_MISSES, _INVENTED),
    section=Section(NAME),
)
