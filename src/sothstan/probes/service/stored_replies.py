"""Whether identical requests get one stored reply."""

from __future__ import annotations

from typing import NamedTuple

from ...identity.interface import Sign
from ...text import Text
from ...types import Area, Finding, Request, RequestId
from ..judgement import Case, Judgement, checked_if
from ..probe import Cost, Plan, Probe, Records, Schedule, Seen, Setup

NAME = "cache"
_PROMPT = "Invent a name for a small cafe and a one-line slogan for it."
_CAP = 24
_IN_BASELINE, _IN_CHECK = 6, 3


class Repeats(NamedTuple):
    replies: int
    texts: int
    one_id: bool
    """All the replies bear one id."""


def _askings(setup: Setup) -> int:
    return _IN_BASELINE if setup.collecting else _IN_CHECK


def _plan(setup: Setup, seen: Seen) -> Plan:
    """The first goes alone: a cache has nothing to give until it has been answered."""
    requests = [Request(RequestId.of(NAME, i), (_PROMPT,), _CAP) for i in range(_askings(setup))]
    yield requests[:1]
    yield requests[1:]


def _read(seen: Seen) -> Repeats:
    replies = [each for each in seen if each.sha256 and not each.fault]
    ids = {each.reply_id for each in replies}
    texts = {each.sha256 for each in replies}
    return Repeats(len(replies), len(texts), len(ids) == 1 and None not in ids)


def _is_exact_cache(ours: Repeats, case: Case) -> bool:
    """Repeats are a cache's if they share an id that other replies lack, or if the model varies."""
    if ours.replies < _IN_CHECK or ours.texts > 1:
        return False
    ids_vary = len({each.reply_id for each in case.endpoint.traffic.replies}) > 1
    theirs = case.claimed.of(Repeats)
    return (ours.one_id and ids_vary) or (theirs.replies >= 4 and theirs.texts == theirs.replies)


def _judge(ours: Repeats, case: Case) -> Judgement:
    defeats_variation = case.identity.cached
    if defeats_variation:
        text = Text(
            "Replies repeat even when the prompt is varied, as they would from a semantic cache.",
            "即使提示词有变化，回复仍然重复，像是来自语义缓存。",
        )
    elif _is_exact_cache(ours, case):
        text = Text(
            "Identical requests get one stored reply. The questions are varied, "
            "so they were not affected.",
            "相同的请求会得到同一条缓存回复。提问每次都有变化，因此不受影响。",
        )
    else:
        return checked_if(ours.replies >= _IN_CHECK)
    note = Finding("cached_replies", "note", text, {"defeats_variation": defeats_variation})
    return Judgement([note], signs=[Sign.CACHED])


PROBE = Probe(
    NAME,
    Text("replies that are stored and served again", "是否拿旧回复充数"),
    Area.SERVICE,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[0-9]{1,2}"),
    schedule=Schedule(priority=110),
    cost=Cost(usual=_askings),
)
