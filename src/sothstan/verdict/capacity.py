"""Whether long prompts and tool calls get through."""

from __future__ import annotations

from ..probes.context import bracket
from ..probes.probe import Readings
from ..text import Text
from ..types import Finding

_MOST_CALLS = 3


def _context(here: Readings, claimed: Readings) -> list[Finding]:
    whole, cut = bracket(here.get("context", {}))
    _, cut_there = bracket(claimed.get("context", {}))
    # With no prompt that arrived whole, the model may simply be unable to do the task.
    if not whole or cut is None or (cut_there is not None and whole * 2 >= cut_there):
        return []
    text = Text(
        f"Long prompts are cut without an error: about {whole:,} tokens arrive whole, "
        f"about {cut:,} do not.",
        f"长提示词被悄悄截断：约 {whole:,} 个 token 能完整送达，约 {cut:,} 个则不能。",
    )
    return [Finding("context_truncated", "alarm", text, {"low": whole, "high": cut})]


def _tools(here: Readings, claimed: Readings) -> list[Finding]:
    ours, theirs = here.get("tools", {}), claimed.get("tools")
    broken = ours.get("malformed", 0)
    if theirs is not None:
        # Only a model known to call the tool can be blamed for not calling it.
        works = theirs.get("valid", 0) >= _MOST_CALLS and len(theirs) == 1
        broken = broken + ours.get("absent", 0) if works else 0
    if broken < _MOST_CALLS:
        return []
    asked = sum(ours.values())
    text = Text(
        f"{broken} of {asked} tool calls were missing or did not fit their schema.",
        f"{asked} 次工具调用中有 {broken} 次缺失或不符合 schema。",
    )
    return [Finding("tool_calls_broken", "alarm", text, dict(ours))]


def capacity_findings(here: Readings, claimed: Readings) -> list[Finding]:
    return _context(here, claimed) + _tools(here, claimed)
