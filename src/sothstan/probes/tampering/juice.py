"""Reasoning effort: the number ("juice") in a GPT model's hidden system message, and for any
model the length of its thinking.

A match can be forged and clears nobody. A number counts against the endpoint only if the
baselines give their own steadily, so a model that guesses raises nothing. With no such record, a
high effort is set beside `low`: it is lowered if it gives the same steady number, and thinks no
longer about a puzzle.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from ...catalog.abilities import abilities_of
from ...catalog.names import read_name
from ...identity.interface import Sign
from ...text import Text, join
from ...types import TIERS, Area, Figures, Finding, Request, RequestId, Threshold
from ...wire.dialects import is_gpt
from ..judgement import Alarm, Case, Judgement, Section
from ..probe import Plan, Probe, Records, Schedule, Seen, Setup
from .effort_numbers import EFFORT_WORDINGS, number_of, number_request, steady_numbers

NAME = "juice"
_THINKING_ROOM = 2000
_VERDICTS = ("match_declared", "insufficient", "possible_non_gpt", "mismatch")
"""From best to worst."""
_NEEDS_TIERS = Text(
    "it needs a baseline that recorded the effort that you use, and those below it",
    "需要一份记录了你所用推理强度及更低各档的基线",
)
_LOW = "low"
_PUZZLE = "9"
"""Stands in a key for the wording, where the request is a puzzle to think about."""
_PUZZLE_PROMPT = (
    "How many whole numbers from 1 to {} have digits that add up to a prime? "
    "Reply with the count only."
)
_PUZZLE_CAP = 1500
PUZZLES = Threshold("effort_puzzles", 3, "Puzzles at each effort whose thinking is compared")
LONGER_THINKING = Threshold(
    "effort_longer_thinking", 1.5, "A higher effort is honoured if it thinks this many times longer"
)
LEAST_NUMBER = {
    tier: Threshold(
        f"juice_least_{tier}",
        least,
        f"The least effort number that any GPT is known to have at {tier}",
    )
    for tier, least in (("medium", 16), ("high", 32), ("xhigh", 84), ("max", 768))
}
SHORT_THINKING = Threshold(
    "short_thinking",
    2,
    "Thinking is short if its longest is this many times shorter than the shortest expected",
)
LIKE_A_TIER = Threshold(
    "thinking_like_a_tier", 1.25, "Factor by which thinking may lie outside a tier's recorded range"
)


class EffortNumbers(NamedTuple):
    by_tier: Mapping[str, Sequence[str | None]]
    """A refusal, a zero or a dropped effort is `None`."""
    thinking: Mapping[str, Sequence[int]]
    """The output tokens of each reply that thought."""
    puzzles: Mapping[str, Mapping[str, int]]
    """The output tokens that each puzzle took."""

    def steady(self) -> set[str]:
        return {value for answers in self.by_tier.values() for value in steady_numbers(answers)}

    def rises_to(self, tier: str) -> bool:
        """Every number at this tier is above every one at `low`."""
        low, high = ([float(n) for n in self.by_tier.get(t, ()) if n] for t in (_LOW, tier))
        return bool(low and high) and min(high) > max(low)

    def shared_with_low(self, tier: str) -> str | None:
        low, high = (steady_numbers(self.by_tier.get(t, ())) for t in (_LOW, tier))
        return min(high) if high and high <= low else None


def _recorded_tiers(setup: Setup) -> Sequence[str]:
    """Those that are asked in every wording, for a baseline or against one."""
    if setup.effort_tiers or setup.collecting:
        return setup.effort_tiers
    if setup.baseline:
        return list(setup.claimed.of(EffortNumbers).by_tier)
    # For a later baseline: the one tier whose number differs between all models reported so far.
    return ["high"] if setup.samples and is_gpt(setup.model) else []


def _beside_low(setup: Setup) -> str | None:
    """The effort that is set beside `low`, where no baseline has a record."""
    efforts = abilities_of(setup.model).efforts
    fixed = read_name(setup.model).effort in TIERS
    if setup.collecting or setup.claimed.of(EffortNumbers).by_tier or fixed or _LOW not in efforts:
        return None
    return setup.effort if setup.effort in LEAST_NUMBER else efforts[-1]


def _skip(setup: Setup) -> Text | None:
    recorded = setup.claimed.of(EffortNumbers).by_tier
    if (recorded if setup.baseline else _recorded_tiers(setup)) or _beside_low(setup):
        return None
    return _NEEDS_TIERS


def _ask(tier: str, wording: int, trial: int, setup: Setup) -> Request:
    name = RequestId.of(NAME, tier, wording, trial)
    request = number_request(name, EFFORT_WORDINGS[wording], setup.rng)
    return replace(request, cap=request.cap + _THINKING_ROOM, effort=tier)


def _puzzle(tier: str, index: int) -> Request:
    name, prompt = RequestId.of(NAME, tier, _PUZZLE, index), _PUZZLE_PROMPT.format(140 + 23 * index)
    return Request(name, (prompt,), _PUZZLE_CAP, effort=tier, cut_by_cap=True)


def _plan(setup: Setup, seen: Seen) -> Plan:
    """A baseline asks each wording `trials` times for each tier; a check asks each once."""
    wordings, high = range(len(EFFORT_WORDINGS)), _beside_low(setup)
    recorded = {
        (tier, wording, trial)
        for tier in _recorded_tiers(setup)
        for wording in wordings
        for trial in range(setup.trials if setup.collecting else 1)
    }
    first = recorded | ({(_LOW, 0, 0), (high, 0, 0)} if high else set())
    yield [_ask(*key, setup) for key in sorted(first, key=lambda key: (TIERS.index(key[0]), key))]
    if not high:
        return
    if any(each.id.key[0] == high and "effort" in each.dropped for each in seen):
        high = "high"
    for wording in wordings:
        yield [_ask(tier, wording, 0, setup) for tier in (_LOW, high)]
        numbers = _read(seen)
        if numbers.rises_to(high) or (wording and not any(numbers.by_tier.get(high, ()))):
            return
    if _read(seen).shared_with_low(high):
        yield [_puzzle(tier, index) for tier in (_LOW, high) for index in range(int(PUZZLES))]


def _read(seen: Seen) -> EffortNumbers:
    by_tier: dict[str, list[str | None]] = {}
    thinking: dict[str, list[int]] = {}
    puzzles: dict[str, dict[str, int]] = {}
    for each in seen:
        tier, wording, trial = each.id.key
        tokens = None if "effort" in each.dropped else each.output_tokens
        if wording == _PUZZLE:
            puzzles.setdefault(tier, {}).update({trial: tokens} if tokens else {})
            continue
        if each.thought and tokens:
            thinking.setdefault(tier, []).append(tokens)
        value = None if "effort" in each.dropped else number_of(each.answer)
        by_tier.setdefault(tier, []).append(None if value == "0" else value)
    return EffortNumbers(by_tier, thinking, puzzles)


def _lowered(tier: str, value: str, lower: str) -> Finding:
    text = Text(
        f"Asked for {tier} effort, the endpoint gave juice {value}, "
        f"which belongs to {lower} effort.",
        f"请求的是 {tier} 推理强度，接口给出的 juice 值 {value} 却属于 {lower}。",
    )
    return Finding("effort_lowered", "alarm", text, {"tier": tier, "value": value, "served": lower})


def _far_shorter(lengths: Sequence[int], recorded: Sequence[int]) -> bool:
    enough = len(lengths) >= len(EFFORT_WORDINGS) and len(recorded) >= 2 * len(EFFORT_WORDINGS)
    return enough and SHORT_THINKING * max(lengths) <= min(recorded)


def _as_a_lower_tier(tier: str, ours: EffortNumbers, theirs: EffortNumbers) -> Finding | None:
    """Where the baseline's tiers think for plainly different lengths, the length names the tier."""
    lengths, recorded = ours.thinking.get(tier, ()), theirs.thinking.get(tier, ())
    if not _far_shorter(lengths, recorded):
        return None
    for lower in reversed(TIERS[: TIERS.index(tier)]):
        there = theirs.thinking.get(lower, ())
        if there and min(there) / LIKE_A_TIER <= median(lengths) <= LIKE_A_TIER * max(there):
            usual, due = round(median(lengths)), round(median(recorded))
            text = Text(
                f"Asked for {tier} effort, the endpoint thought for about {usual:,} tokens, as the "
                f"baseline does at {lower} effort, where {due:,} were due.",
                f"请求的是 {tier} 推理强度，接口却只思考了约 {usual:,} 个 token，与基线的 {lower} "
                f"相当，而本应约为 {due:,} 个。",
            )
            figures: Figures = {"tier": tier, "served": lower, "tokens": usual, "due": due}
            return Finding("effort_lowered", "alarm", text, figures)
    return None


def _another_models(tier: str, value: str, owners: list[str]) -> Finding:
    names = ", ".join(owners)
    text = Text(
        f"At {tier} effort the endpoint gave juice {value}, which belongs only to {names}.",
        f"在 {tier} 推理强度下，接口给出的 juice 值 {value} 只属于 {names}。",
    )
    figures: Figures = {"tier": tier, "value": value, "models": owners}
    return Finding("juice_mismatch", "alarm", text, figures, Area.MODEL)


def _judge_beside_low(numbers: EffortNumbers) -> Judgement:
    asked = [
        tier for tier, answers in numbers.by_tier.items() if any(answers) and tier in LEAST_NUMBER
    ]
    tier = max(asked, key=TIERS.index, default="")
    if numbers.rises_to(tier):
        said = Text(
            f"It reports more effort at {tier} than at low, which can be forged.",
            f"它在 {tier} 档报出的推理强度高于 low 档，但这可以伪造。",
        )
        return Judgement(said=said)
    if not (value := numbers.shared_with_low(tier)):
        why = Text("the model gave no steady effort numbers", "模型没有稳定地报出 juice 值")
        return Judgement(unchecked=why if _LOW in numbers.by_tier else _NEEDS_TIERS)
    puzzles = [numbers.puzzles.get(each, {}) for each in (_LOW, tier)]
    both = puzzles[0].keys() & puzzles[1].keys()
    low, high = (sum(each[puzzle] for puzzle in both) for each in puzzles)
    # Thinking that reaches the cap at `low` leaves a higher effort no room to show.
    compared = len(both) >= PUZZLES - 1 and LONGER_THINKING * low <= _PUZZLE_CAP * len(both)
    if compared and high >= LONGER_THINKING * low:
        said = Text(
            f"It thinks longer at {tier} effort than at low.",
            f"它在 {tier} 档比 low 档思考得更久。",
        )
        return Judgement(said=said)
    same = Text(
        f"Asked for {tier} effort, the endpoint gave juice {value}, as it does at low effort.",
        f"请求的是 {tier} 推理强度，接口给出的 juice 值 {value} 却与 low 档相同。",
    )
    if not compared or float(value) >= LEAST_NUMBER[tier]:
        return Judgement(unsettled=True, said=same)
    text = join([same, Text("It thought no longer, either.", "思考也没有更久。")])
    figures: Figures = {"tier": tier, "value": value, "served": _LOW, "tokens": high, "at_low": low}
    return Judgement([Finding("effort_lowered", "alarm", text, figures)])


def _recorded(tier: str, case: Case) -> list[Sequence[str | None]]:
    """The numbers at this tier in each of the claimed model's baselines."""
    return [each.of(EffortNumbers).by_tier.get(tier, ()) for each in case.variants]


def _weigh(tier: str, value: str | None, own: Mapping[str, set[str]], case: Case) -> str | Finding:
    """One of `_VERDICTS`, or a mismatch's finding. `own` has the claim's steady numbers by tier."""
    if value in own[tier]:
        return "match_declared"
    if value is None or not own[tier] or any(value in each for each in _recorded(tier, case)):
        return "insufficient"
    if lower := [each for each in TIERS[: TIERS.index(tier)] if value in own[each]]:
        return _lowered(tier, value, lower[-1])
    if any(value in each for each in own.values()):
        return "insufficient"
    owners = sorted(
        model
        for model, baselines in case.rivals.items()
        if any(value in each.of(EffortNumbers).steady() for each in baselines)
    )
    return _another_models(tier, value, owners) if owners else "possible_non_gpt"


def _judge_against_baselines(numbers: EffortNumbers, case: Case) -> Judgement:
    own = {t: {n for each in _recorded(t, case) for n in steady_numbers(each)} for t in TIERS}
    weighed = [_weigh(t, n, own, case) for t, answers in numbers.by_tier.items() for n in answers]
    seen = [each if isinstance(each, str) else "mismatch" for each in weighed]
    findings: dict[str, Finding] = {}
    for each in weighed:
        if isinstance(each, Finding):
            findings.setdefault(each.kind, each)
    highest, theirs = max(numbers.by_tier, key=TIERS.index), case.claimed.of(EffortNumbers)
    checked = bool(own[highest].intersection(numbers.by_tier[highest]))
    # A hidden prompt can shorten thinking, and a recount can leave most of it out.
    if not (case.asked_otherwise or case.incomparable or case.rejected or Sign.BLIND in case.signs):
        for tier in numbers.by_tier:
            if shorter := _as_a_lower_tier(tier, numbers, theirs):
                findings.setdefault("effort_lowered", shorter)
        lengths = list(numbers.thinking.get(highest, ()))
        checked |= any(_far_shorter(each, lengths * 2) for each in theirs.thinking.values())
    unchecked = None
    if not checked or TIERS.index(highest) < TIERS.index("high"):
        unchecked = _NEEDS_TIERS
        if case.baseline and not (checked or steady_numbers(numbers.by_tier[highest])):
            unchecked = Text(
                "neither its effort number nor its thinking tells the efforts apart",
                "juice 值和思考长度都区分不了各档推理强度",
            )
    section: Figures = {"verdict": max(seen, key=_VERDICTS.index), "answers": numbers.by_tier}
    return Judgement(list(findings.values()), unchecked=unchecked, section=section)


def _judge(numbers: EffortNumbers, case: Case) -> Judgement:
    if not numbers.by_tier:
        return Judgement()
    recorded = _judge_against_baselines(numbers, case)
    if case.claimed.of(EffortNumbers).by_tier or recorded.findings:
        return recorded
    return _judge_beside_low(numbers)._replace(section=recorded.section)


def _describe(section: Figures, against_baselines: bool) -> tuple[Text, Text] | None:
    if not against_baselines:
        return None
    outcome, answers = section["verdict"], section["answers"]
    tiers = ", ".join(answers) if isinstance(answers, Mapping) else ""
    return Text("Juice", "Juice"), Text(
        f"{outcome} at {tiers} effort (a match can be forged, and clears nobody)",
        f"{outcome}，所测强度为 {tiers}（吻合可以伪造，不能作为清白的证据）",
    )


_LOWERED = Alarm(
    "effort_lowered",
    Text("it thinks less than you ask it to", "实际的推理强度比你要求的低"),
    Text(
        "Ask the seller to pass your reasoning effort on unchanged.",
        "请卖家原样转发你设置的推理强度。",
    ),
)
_ANOTHERS = Alarm(
    "juice_mismatch",
    Text("it reports another model's effort number", "它报出的 juice 值属于另一个模型"),
    Text("Ask the seller which model serves your key.", "请卖家说明你的密钥实际接的是哪个模型。"),
)

PROBE = Probe(
    NAME,
    Text("the reasoning effort", "推理强度"),
    Area.TAMPERING,
    _judge,
    _plan,
    _read,
    records=Records(keys=rf"({'|'.join(TIERS)})/[0-9]/[0-9]{{1,2}}", bare=lambda key: False),
    schedule=Schedule(
        priority=100,
        demanded=lambda setup: setup.collecting and bool(setup.effort_tiers),
        skip=_skip,
        after_swap=True,
    ),
    section=Section("juice", _describe),
    alarms=(_LOWERED, _ANOTHERS),
)
