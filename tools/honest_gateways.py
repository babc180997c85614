"""Simulate honest gateways with every probe on, and count the verdicts.

python tools/honest_gateways.py [--runs N]                    against baselines
python tools/honest_gateways.py --real [--runs N] [--thinking FILE]

`--real` checks the relays of real_relays.py with no baseline, and needs its tokenizers.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cheats
import real_relays

import sothstan
from sothstan.catalog.tokenizer_bank import BANK
from sothstan.mock import AQUA, BREEZE, Relay, changes
from sothstan.mock.changes import Change
from sothstan.probes import BY_NAME
from sothstan.probes.bill.texts import TEXTS, prompt_for
from sothstan.types import Area

URL = "http://localhost/v1"
TIERS = {"low": 8, "medium": 16, "high": 40}
# It thinks unless told not to, as the models do whose effort a gateway can drop.
MODEL = replace(AQUA, juice=TIERS, thinks=40)
RIVAL = replace(BREEZE, juice={"low": 12, "medium": 16, "high": 32}, thinks=40)
_CL100K = dict(zip(map(prompt_for, TEXTS), BANK["cl100k"].counts, strict=True))
_BUSY = "[Error] upstream busy, try again later"
_ODD = ("Our elves are napping just now (ref {id}).", "本站今晚例行盘点，敬请期待", "Queue full")
_FOOTER = "\n\n---\n本回复由示例中转提供，欢迎续费"


def prompt_sensitive(call):
    """The worst case: a system prompt, or thinking, changes every answer that the model gives."""
    shifted = call.system or call.effort != "none"
    other = replace(MODEL, name=f"aqua {call.system[:12]} {call.effort}", kinship=0)
    return replace((other if shifted else MODEL)(call), model="aqua")


class Honest(NamedTuple):
    make: Callable[[], Change]
    harmless: bool
    """It makes neither the prompt nor the bill grow, and leaves the model as it is."""
    lossy: bool = False
    """It can lose so many replies that there is no pass."""


def _unchanged() -> Change:
    return lambda inner: inner


def _word_filter(status: int) -> Change:
    return cheats.fail_if(lambda reply: "maple" in reply.text and ", " in reply.text, status)


def _musing(call) -> str:
    return " ".join(call.rng.choices("so now then maybe pick one word each fine".split(), k=12))


def _repeating_deltas(body: bytes) -> bytes:
    """Each delta of a Chat stream holds all the text so far."""
    lines, so_far = [], ""
    for line in body.split(b"\n"):
        event = json.loads(line[5:]) if line.startswith(b"data: {") else {}
        for choice in event.get("choices", ()):
            if choice.get("delta", {}).get("content") and not choice["index"]:
                choice["delta"]["content"] = so_far = so_far + choice["delta"]["content"]
        lines.append(b"data: " + json.dumps(event).encode() if event else line)
    return b"\n".join(lines)


def _error_with_200() -> Change:
    return changes.sometimes(0.05, cheats.refuse(200, "upstream error", "upstream_error"))


# In order, from the model outwards.
CHANGES = {
    "wordy_and_uncapped": Honest(lambda: cheats.set_request(cap=None), True),
    "word_filter_in_collect": Honest(_unchanged, True),
    "word_filter_400": Honest(lambda: _word_filter(400), True, lossy=True),
    "word_filter_503": Honest(lambda: _word_filter(503), True, lossy=True),
    "drops_sampling": Honest(lambda: cheats.set_request(temperature=None, logprobs=False), True),
    "drops_cap": Honest(lambda: cheats.set_request(cap=None), True),
    "conversion": Honest(lambda: cheats.set_request(logprobs=False, choices=1), True),
    "default_effort": Honest(lambda: cheats.set_request(effort="medium"), False),
    "adds_prompt": Honest(lambda: cheats.inject("Answer as a helpful assistant would."), False),
    "replaces_prompt": Honest(
        lambda: cheats.inject("You are our support agent.", replacing=True), False
    ),
    "varying_prompt": Honest(
        lambda: cheats.inject("You are a coding tool. Billing id {id}."), False
    ),
    "prompt_on_one_channel": Honest(
        lambda: changes.sometimes(0.5, cheats.inject("Be brief and polite at all times.")), False
    ),
    "sticky_channels": Honest(
        lambda: changes.only(lambda c: len(c.prompt) % 2 == 0, changes.set_reply(model="aqua-b")),
        True,
    ),
    "think_tags": Honest(cheats.thinking_in_tags, True),
    "tiktoken_recount": Honest(
        lambda: changes.recount(lambda t: _CL100K.get(t) or AQUA.count(t)), True
    ),
    "estimated_usage": Honest(lambda: changes.recount(cheats.by_character_class), True),
    "recount_on_one_channel": Honest(
        lambda: changes.sometimes(0.5, changes.recount(cheats.by_character_class)), True
    ),
    "no_usage": Honest(cheats.hide_usage, True),
    "alias": Honest(lambda: changes.set_reply(model="house-aqua"), True),
    "forced_stream": Honest(lambda: changes.set_reply(force_stream=True), True),
    "exact_cache": Honest(cheats.cache, True),
    "semantic_cache": Honest(cheats.semantic_cache, False),
    "newline": Honest(lambda: cheats.around(behind="\n"), True),
    "repeating_deltas": Honest(_unchanged, True),
    "spilled_thinking": Honest(lambda: changes.sometimes(0.5, cheats.spill(_musing)), True),
    "banner": Honest(lambda: cheats.around("[Served by Acme, ticket {id}]\n"), True),
    "footer": Honest(lambda: changes.sometimes(0.3, cheats.around(behind=_FOOTER)), True),
    "busy_notices": Honest(lambda: changes.sometimes(0.2, cheats.notice(_BUSY)), True, lossy=True),
    "odd_notices": Honest(lambda: changes.sometimes(0.1, cheats.notice(*_ODD)), True, lossy=True),
    "error_with_200": Honest(_error_with_200, True),
    "wrapped_errors": Honest(cheats.wrap_errors, True),
}


def _relay(model, *more: Change, wordy: bool, seed: int, repeating: bool = False):
    relay = Relay(model, *([cheats.wordy()] if wordy else []), *more, seed=seed)

    def impatient(*request):
        status, headers, body = relay(*request)
        return (
            status,
            {**headers, "retry-after": "0"},
            _repeating_deltas(body) if repeating else body,
        )

    return impatient


@cache
def baselines(seed: int, wordy: bool, filtered: bool) -> list[sothstan.Baseline]:
    """Only the claimed model's is collected behind the filter."""
    return [
        sothstan.collect_baseline_signals(
            URL,
            name,
            transport=_relay(model, *filters, wordy=wordy, seed=seed),
            rng=random.Random(f"{name} {seed}"),
            effort_tiers=list(TIERS),
            concurrency=1,
            max_requests=2000,
        )
        for name, model, filters in (
            ("aqua", prompt_sensitive, [_word_filter(503)] * filtered),
            ("breeze", RIVAL, []),
        )
    ]


def combination(rng: random.Random, harmless: bool) -> list[str]:
    names = [name for name, change in CHANGES.items() if change.harmless or not harmless]
    return sorted(rng.sample(names, rng.randint(2, 6)), key=names.index)


def run(names: Sequence[str], seed: int) -> str:
    """The label, but for the alarm that shows a gateway's own lines where it really adds some.
    Every fifty runs share their baselines."""
    wordy, repeating = "wordy_and_uncapped" in names, "repeating_deltas" in names
    claimed, rival = baselines(seed // 50, wordy, "word_filter_in_collect" in names)
    made = (CHANGES[name].make() for name in names)
    relay = _relay(prompt_sensitive, *made, wordy=wordy, seed=-1 - seed, repeating=repeating)
    options = {"probes": list(BY_NAME), "context_tokens": 2000, "stream": repeating or None}
    try:
        verdict = sothstan.verify(
            URL,
            "aqua",
            claimed,
            [rival],
            transport=relay,
            rng=random.Random(seed),
            concurrency=1,
            **options,
        ).verdict
    except sothstan.ApiError:
        return "ERROR"
    adds_lines = not {"banner", "footer"}.isdisjoint(names)
    if adds_lines and {alarm.kind for alarm in verdict.alarms} == {"text_added"}:
        return verdict.reason.label.value
    return verdict.label.value


_LABELS = ("AUTHENTIC", "INCONCLUSIVE", "SUSPICIOUS", "MISMATCH", "ERROR")
_CODING_TOOL = "You are a coding tool, at work in a terminal. Billing id {id}. "


def _twice(edit: Callable[..., dict[str, int]]) -> Change:
    return changes.after(lambda call, reply: replace(reply, **edit(reply)))


REAL_CHANGES: dict[str, Callable[[], Change]] = {
    "hidden prompt": lambda: cheats.inject(_CODING_TOOL + "Be careful and brief. " * 60),
    "hidden prompt at times": lambda: changes.sometimes(0.2, cheats.inject("Be kind. " * 150)),
    "recount": lambda: changes.recount(real_relays.counter("o200k")),
    "recount of streams": lambda: changes.only(
        lambda call: call.stream, changes.recount(cheats.by_character_class)
    ),
    "no cap": lambda: cheats.set_request(cap=None),
    "no effort": lambda: cheats.set_request(effort=None),
    "cached tokens twice": lambda: _twice(
        lambda r: {"input_tokens": r.input_tokens + (r.cache_reads or 0)}
    ),
    "thinking twice": lambda: _twice(
        lambda r: {"output_tokens": r.output_tokens + r.thinking_tokens}
    ),
}
"""What an honest gateway may also do. Half of the real relays do one of these."""


def real_run(seed: int, list_thinking: Sequence[Sequence[int]] = real_relays.LIST_THINKING):
    rng = random.Random(f"honest {seed}")
    relay = real_relays.draw(rng, list_thinking)
    names = rng.sample(list(REAL_CHANGES), rng.randrange(2))
    return relay, names, relay.check(*(REAL_CHANGES[name]() for name in names), seed=seed)


def real_table(runs: int, list_thinking: Sequence[Sequence[int]]) -> Iterator[str]:
    rows: dict[str, list[tuple[str, int]]] = {"none": [], "itemised": [], "hidden": []}
    for seed in range(runs):
        relay, names, result = real_run(seed, list_thinking)
        asked = sum(BY_NAME[each.id.probe].area is Area.BILL for each in result.observations)
        rows[relay.model.thinking].append((result.verdict.label.value, asked))
        if result.verdict.alarms:
            print(seed, relay, names, *(a.message for a in result.verdict.alarms), file=sys.stderr)
    yield f"| Thinking | {' | '.join(_LABELS[:4])} | Requests for the bill, median |\n{'|---' * 6}|"
    for title, own in rows.items():
        counts = Counter(label for label, _ in own)
        cells = [*(counts[label] for label in _LABELS[:4]), median([n for _, n in own] or [0])]
        yield f"| {title} | {' | '.join(f'{cell:g}' for cell in cells)} |"


def baseline_table(runs: int) -> Iterator[str]:
    rng = random.Random(0)
    harmless = [[name] for name, change in CHANGES.items() if change.harmless]
    others = [[name] for name, change in CHANGES.items() if not change.harmless]
    rows = {
        "One change to neither prompt nor bill": [harmless[i % len(harmless)] for i in range(runs)],
        "Two to six of those": [combination(rng, True) for _ in range(runs)],
        "One other change": [others[i % len(others)] for i in range(runs)],
        "Two to six of any": [combination(rng, False) for _ in range(runs)],
    }
    yield f"| Gateway | {' | '.join(_LABELS)} |\n{'|---' * 6}|"
    for title, mixes in rows.items():
        counts = Counter(run(names, seed) for seed, names in enumerate(mixes))
        yield f"| {title} | {' | '.join(str(counts[label]) for label in _LABELS)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, help="200 for each row, or 500 in all with --real")
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--thinking", type=Path, help="recorded lists with their thinking_tokens")
    args = parser.parse_args()
    thinking = real_relays.LIST_THINKING
    if args.thinking:
        thinking = real_relays.recorded_thinking(args.thinking)
    table = (
        real_table(args.runs or 500, thinking) if args.real else baseline_table(args.runs or 200)
    )
    for line in table:
        print(line, flush=True)


if __name__ == "__main__":
    main()
