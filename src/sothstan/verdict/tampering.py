"""GPT effort numbers, and a relay's meddling with them.

A model that follows instructions badly must raise none of these, so each rule first asks for
proof that the model, or the baseline's, answers such a prompt steadily.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..probes.override import DEFINED
from ..probes.probe import Readings
from ..text import Text
from ..types import Finding, Json
from ..wire.codec import TIERS

JUICE_VERDICTS = ("match_declared", "insufficient", "possible_non_gpt", "mismatch")
"""From best to worst."""
Table = dict[str, set[str]]


def _steady(answers: Sequence[str | None]) -> set[str]:
    """Values that a model gives again and again. A tier can have two; a guesser has none."""
    numbers = Counter(filter(None, answers))
    common = {value for value, count in numbers.most_common(2) if count >= 2}
    settled = sum(numbers[value] for value in common)
    return common if settled >= 0.75 * numbers.total() and settled >= len(answers) / 3 else set()


def juice_table(baselines: Iterable[Readings]) -> Table:
    table: Table = {}
    for readings in baselines:
        for tier, answers in readings.get("juice", {}).items():
            if tier in TIERS:
                table.setdefault(tier, set()).update(_steady(answers))
    return table


def _lowered(tier: str, value: str, lower: str) -> Finding:
    text = Text(
        f"Asked for {tier} effort, the endpoint gave juice {value}, "
        f"which belongs to {lower} effort.",
        f"请求的是 {tier} 推理强度，接口给出的 juice 值 {value} 却属于 {lower}。",
    )
    return Finding("effort_lowered", "alarm", text, {"tier": tier, "value": value, "served": lower})


def _another_models(tier: str, value: str, owners: list[str]) -> Finding:
    names = ", ".join(owners)
    text = Text(
        f"At {tier} effort the endpoint gave juice {value}, which belongs only to {names}.",
        f"在 {tier} 推理强度下，接口给出的 juice 值 {value} 只属于 {names}。",
    )
    return Finding(
        "juice_mismatch", "alarm", text, {"tier": tier, "value": value, "models": owners}
    )


def judge_juice(
    here: Readings, claimed: Sequence[Readings], rivals: Mapping[str, Table]
) -> tuple[Json | None, list[Finding]]:
    """The report's `juice` section, and its alarms. A match can be forged and clears nobody."""
    if "juice" not in here:
        return None, []
    table = juice_table(claimed)
    own = set().union(*table.values())
    findings: dict[str, Finding] = {}
    seen = []
    for tier, answers in here["juice"].items():
        recorded = {value for each in claimed for value in each.get("juice", {}).get(tier, [])}
        for value in answers:
            lower = [t for t in TIERS[: TIERS.index(tier)] if value in table.get(t, ())]
            owners = sorted(
                m for m, theirs in rivals.items() if any(value in v for v in theirs.values())
            )
            if value in table.get(tier, ()):
                seen.append("match_declared")
            elif value is None or not table.get(tier) or value in recorded:
                seen.append("insufficient")
            elif lower:
                findings.setdefault("effort_lowered", _lowered(tier, value, lower[-1]))
                seen.append("mismatch")
            elif owners and value not in own:
                findings.setdefault("juice_mismatch", _another_models(tier, value, owners))
                seen.append("mismatch")
            else:
                seen.append("insufficient" if value in own else "possible_non_gpt")
    worst = max(seen, key=JUICE_VERDICTS.index, default="insufficient")
    return {"verdict": worst, "answers": dict(here["juice"])}, list(findings.values())


def _rewritten(readings: Readings) -> dict[str, str]:
    """Replies that became 40. They count only if no reply is some other wrong number."""
    given = {key: value for key, value in readings.get("integrity", {}).items() if value}
    wrong = {key: value for key, value in given.items() if not key.endswith(f"/{value}")}
    rewritten = len(given) >= 2 and all(value.startswith("40") for value in wrong.values())
    return wrong if rewritten else {}


def _overridden(readings: Readings, known: set[str]) -> str | None:
    given = readings.get("override", {})
    if given.get("control") != DEFINED["control"]:
        return None
    own = _steady([value for key, value in given.items() if key.startswith("own/")])
    strayed = (given.get(key) for key in DEFINED if given.get(key) != DEFINED[key])
    return next((value for value in strayed if value in known | own), None)


def tampering_findings(
    here: Readings, claimed: Sequence[Readings], known: set[str]
) -> list[Finding]:
    """`known` holds every juice value in the baselines at hand."""
    findings = []
    if (wrong := _rewritten(here)) and not any(map(_rewritten, claimed)):
        key, value = next(iter(wrong.items()))
        asked = key.partition("/")[2]
        text = Text(
            f"Asked to reply with exactly {asked}, the endpoint returned {value}: "
            "replies are being rewritten.",
            f"要求只回复 {asked}，接口却返回了 {value}：回复被改写过。",
        )
        findings.append(Finding("output_rewritten", "alarm", text, {"replies": wrong}))
    if (given := _overridden(here, known)) and not any(
        _overridden(each, known) for each in claimed
    ):
        text = Text(
            f"The prompt defined a budget and asked for it, but got the juice value {given}: "
            "the prompt is being overridden.",
            f"提示词里定义了一个预算值并要求复述，得到的却是 juice 值 {given}：提示词被覆盖了。",
        )
        findings.append(Finding("prompt_overridden", "alarm", text, {"value": given}))
    return findings
