"""How an endpoint answers invalid requests. Gateways reword errors, so this weighs nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...text import Text
from ...types import Area, Finding, Request, RequestId, text_id
from ..judgement import NO_RECORD, TOO_FEW_REPLIES, Case, Judgement
from ..probe import SMALL_CAP, Plan, Probe, Records, Schedule, Seen, Setup

NAME = "errors"
_REQUEST_ID = r"(?i)\(?request[ _-]?id\b[^)]*\)?|\S*\d\S*"
_OUTCOMES = (None, "rejected", "server")


class Refusals(NamedTuple):
    by_request: Mapping[str, tuple[int | None, str | None] | None]
    """The status and the wording's name, or `None` if the request was accepted."""


def _wording_of(detail: str) -> str:
    """Names an error's wording, whatever ids and numbers it carries."""
    return text_id(" ".join(re.sub(_REQUEST_ID, "", detail).lower().split()[:8]))


def _plan(setup: Setup, seen: Seen) -> Plan:
    empty = Request(
        RequestId.of(NAME, "no_messages"), (), SMALL_CAP, may_fail=True, name_refusal=_wording_of
    )
    hot = replace(empty, id=RequestId.of(NAME, "temperature"), turns=("Hello.",), temperature=9.0)
    yield [hot, empty]


def _read(seen: Seen) -> Refusals:
    answered = (each for each in seen if each.fault in _OUTCOMES and not each.dropped)
    return Refusals({e.id.key[0]: (e.status, e.sha256) if e.fault else None for e in answered})


def _judge(refusals: Refusals, case: Case) -> Judgement:
    ours, theirs = refusals.by_request, case.claimed.of(Refusals).by_request
    if why := case.incomparable:
        return Judgement(unchecked=why)
    if not ours.keys() & theirs.keys():
        return Judgement(unchecked=TOO_FEW_REPLIES if theirs else NO_RECORD)
    keys = sorted(key for key, refusal in ours.items() if theirs.get(key, refusal) != refusal)
    text = Text(
        "Invalid requests get other errors than at the baseline's endpoint, "
        "as gateways reword them.",
        "无效请求得到的错误与基线接口不同；网关常会改写错误信息。",
    )
    return Judgement([Finding("errors_differ", "note", text, {"requests": keys})] if keys else [])


PROBE = Probe(
    NAME,
    Text("error messages", "错误信息"),
    Area.SERVICE,
    _judge,
    _plan,
    _read,
    records=Records(keys=r"[a-z_]{1,40}", keeps=lambda observation: True),
    schedule=Schedule(
        priority=10, skip=lambda setup: setup.needs_record(setup.claimed.of(Refusals).by_request)
    ),
)
