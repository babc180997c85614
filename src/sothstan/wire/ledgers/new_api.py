"""new-api's prices, and the lines of its log, which give each charge with its ratios."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from ...catalog.prices import Price
from ...types import Json, Usage
from ..fields import as_count, as_dict, as_dicts, as_text
from .interface import Entry, amount, at, for_each_group, ratio

_CHARGE, _ERROR, _REFUND = 2, 5, 6
_WRITE_RATIO = 1.25
_OTHER_FEES = ("expr_b64", "image", "audio", "audio_input_price", "tool_surcharges", "web_search")
"""A line with any of these is not charged by its ratios alone."""


def _details(line: Json) -> Json:
    with suppress(ValueError, RecursionError):
        return as_dict(json.loads(as_text(line.get("other"))))
    return as_dict(line.get("other"))


def _usage(line: Json, other: Json) -> Usage:
    prompt, reads = as_count(line.get("prompt_tokens")) or 0, as_count(other.get("cache_tokens"))
    split = as_count(other.get("cache_creation_tokens_5m"), other.get("cache_creation_tokens_1h"))
    writes = max(split or 0, as_count(other.get("cache_creation_tokens")) or 0)
    if not (other.get("usage_semantic") == "anthropic" or other.get("claude") or split):
        prompt = max(0, prompt - (reads or 0) - writes)
    return Usage(prompt, reads, writes, as_count(line.get("completion_tokens")))


class Pricing:
    """What the public page of prices says of one model."""

    def __init__(self, page: Any, model: str, dollars_a_quota: float) -> None:
        self._model, self._unit = model, dollars_a_quota
        self._groups = as_dict(at(page, "group_ratio"))
        row = next((r for r in as_dicts(at(page, "data")) if r.get("model_name") == model), {})
        self._row = {} if row.get("billing_expr") else row

    def _price(self, ratios: Json, by_call: bool, reads: float, writes: float) -> Price | None:
        """Before the group's ratio. A model ratio of 1 is one quota a token."""
        if by_call:
            each = amount(ratios, "model_price")
            return Price(request=each) if each else None
        model, output = amount(ratios, "model_ratio"), amount(ratios, "completion_ratio")
        if not (model and output):
            return None
        price = Price(1, output, cache_read=reads, cache_write=writes)
        return price.times(model * 1e6 * self._unit)

    def _public(self, reads: float = 1, writes: float = _WRITE_RATIO) -> Price | None:
        """The arguments stand in for cache ratios that the page leaves out."""
        row = self._row
        reads, writes = ratio(row, "cache_ratio", reads), ratio(row, "create_cache_ratio", writes)
        return self._price(row, row.get("quota_type") == 1, reads, writes)

    def published(self) -> list[Price]:
        return for_each_group(self._public(), map(amount, self._groups.values()))

    def _entry(self, line: Json, quota: float) -> Entry:
        other, signed = _details(line), -quota if line.get("type") == _REFUND else quota
        upstream = as_text(other.get("upstream_model_name")) if other.get("is_model_mapped") else ""
        request_id, usage = as_text(line.get("request_id")), _usage(line, other)
        entry = Entry(request_id, signed * self._unit, usage, upstream=upstream)
        group = amount(other, "group_ratio")
        reads = ratio(other, "cache_ratio", 1)
        writes = ratio(other, "cache_creation_ratio", _WRITE_RATIO)
        by_the_hour = bool(as_count(other.get("cache_creation_tokens_1h")))
        if by_the_hour:
            writes = ratio(other, "cache_creation_ratio_1h", 1.6 * writes)
        logged = self._price(other, bool(amount(other, "model_price")), reads, writes)
        if not (logged and group) or any(other.get(name) for name in _OTHER_FEES):
            return entry
        # The page omits private groups, one user's own ratio, and the one-hour cache's price.
        public = None if by_the_hour else self._public(reads, writes)
        public_group = amount(self._groups, as_text(line.get("group")))
        if amount(other, "user_group_ratio") or not public_group:
            public_group = group
        charged_otherwise = public and logged.request and not public.request
        if charged_otherwise or line.get("model_name") != self._model:
            public = None
        return entry._replace(
            logged=logged.times(group), published=public and public.times(public_group)
        )

    def entries(self, lines: Any) -> list[Entry]:
        quotas = ((line, amount(line, "quota")) for line in as_dicts(lines))
        return [
            self._entry(line, quota)
            for line, quota in quotas
            if quota is not None
            and line.get("type") in ((_CHARGE, _ERROR, _REFUND) if quota else (_CHARGE,))
        ]
