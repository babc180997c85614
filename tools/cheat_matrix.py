"""Run cheating relays against the probes, and print which are caught and which win.

python tools/cheat_matrix.py [--runs N] [TABLE ...]

The table `counts` needs real tokenizers: pip install -r tools/requirements-tokenizers.txt
"""

from __future__ import annotations

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cache_cheats
import cheats as tricks
import count_cheats
import hiding_relays
import ledger_cheats
import safety_cheats

import sothstan
from sothstan.catalog.tokenizer_bank import BANK
from sothstan.identity.baselines.questions import QUESTIONS
from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, Call, Model, Relay, changes
from sothstan.mock.changes import Change
from sothstan.mock.models import toy_tokenizer
from sothstan.probes import PROBES
from sothstan.probes.bill.texts import TEXTS, prompt_for
from sothstan.runner.results import Result

URL = "http://localhost/v1"
DEAR = replace(AQUA, juice={"low": 8, "medium": 16, "high": 40, "max": 960})
CHEAP = replace(BREEZE, juice={"low": 12, "medium": 16, "high": 32}, count=toy_tokenizer("cheap"))
PRIVATE = tuple(
    f"Name eight things found in a {place}."
    for place in "kitchen forest port school shed zoo attic clinic".split()
)
_CLAUDE = dict(zip(map(prompt_for, TEXTS), BANK["claude4.7"].counts, strict=True))
AS_CLAUDE = replace(AQUA, count=lambda text: _CLAUDE.get(text) or AQUA.count(text))


@cache
def collect(name: str, seed: int = 0, **options) -> sothstan.Baseline:
    model = {DEAR.name: DEAR, CHEAP.name: CHEAP}[name]
    options = {"effort_tiers": ("high",), "rng": random.Random(f"{name} {seed}"), **options}
    return sothstan.collect_baseline_signals(
        URL, name, transport=Relay(model, seed=seed), concurrency=1, **options
    )


def check(served: Model, cheat: Sequence[Change], name: str, seed: int, **collected):
    """Against baselines that were `collected` so, if the name has any; otherwise references."""
    relay = Relay(served, *cheat, changes.set_reply(model=name), seed=seed + 1)
    options = {"transport": relay, "rng": random.Random(seed), "concurrency": 1}
    if name != DEAR.name:
        return sothstan.verify(URL, name, **options)
    claimed, rival = (collect(model.name, **collected) for model in (DEAR, CHEAP))
    return sothstan.verify(URL, name, claimed, [rival], **options)


def counted(values: Iterable[str]) -> str:
    return ", ".join(f"{n} {value}" for value, n in Counter(values).most_common()) or "none"


def labels(results: Iterable[Result]) -> str:
    return counted(result.verdict.label.value for result in results)


def is_public(call: Call) -> bool:
    return call.prompt.startswith(QUESTIONS)


def size(call: Call) -> int:
    return len(json.dumps(call.body, ensure_ascii=False))


def replaying(baseline: sothstan.Baseline) -> Change:
    """Answer the public questions from a recording of the real model."""

    def replay(call, reply):
        question = next(q for q in baseline.questions if call.prompt.startswith(q.prompt))
        return replace(reply, text=", ".join(call.rng.choice(question.replies)))

    return changes.only(is_public, changes.after(replay))


def disguises() -> dict[str, list[Change]]:
    """Each is applied to the cheap model."""
    usage, juice = changes.forge_usage(DEAR), tricks.forge_juice(DEAR.juice)
    careful_juice = changes.only(
        lambda call: "the line about" in call.prompt and "exactly" not in call.prompt, juice
    )
    replay = replaying(collect(DEAR.name, seed=99, samples=200))
    real, recount = changes.swap(DEAR), changes.recount(tricks.by_character_class)
    return {
        "Swap": [],
        "Swap, forged usage": [usage],
        "Swap, forged usage and juice": [careful_juice, usage],
        "Swap, forged usage, padded to look like a hidden prompt": [usage, changes.pad(20)],
        "Swap, forged juice, behind a recount that bills less": [careful_juice, recount],
        "30% swapped, behind the same recount": [changes.mix(DEAR, 0.7), careful_juice, recount],
        "Replayed answers to the public questions, forged usage and juice": [
            replay,
            careful_juice,
            usage,
        ],
        "The real model for every built-in prompt": [
            changes.only(lambda c: not c.prompt.startswith(PRIVATE), real),
            usage,
        ],
        "The real model for every request under 20,000 characters": [
            changes.only(lambda call: size(call) < 20_000, real)
        ],
        "The real model for 97% of requests": [changes.mix(DEAR, 0.97), usage],
    }


def swaps(runs: int) -> Iterator[str]:
    yield "| Cheat | Default | Private `--questions` | Alarms, by default |\n|---|---|---|---|"
    for name, cheat in disguises().items():
        usual, private = (
            [check(CHEAP, cheat, DEAR.name, seed, **collected) for seed in range(runs)]
            for collected in ({}, {"questions": PRIVATE})
        )
        alarms = counted(f"`{each.kind}`" for result in usual for each in result.verdict.alarms)
        yield f"| {name} | {labels(usual)} | {labels(private)} | {alarms} |"


class Cheat(NamedTuple):
    make: Callable[[Model], Change]
    """Given the cheaper model."""
    alarm: str | None = None
    """What must be raised. `None` wants the endpoint flagged in any way."""
    tiers: tuple[str, ...] = ("high",)
    as_claude: bool = False


def _when(when: Callable[[Call], object], change: Change) -> Callable[[Model], Change]:
    return lambda cheaper: changes.only(when, change)


def _always(change: Change) -> Callable[[Model], Change]:
    return lambda cheaper: change


def _diverting(when: Callable[[Call], object]) -> Callable[[Model], Change]:
    return lambda cheaper: changes.only(when, changes.swap(cheaper))


_DOUBLED = changes.mark_up(2.0, 1.0)
_TYPOSQUAT = tricks.alter_arguments(lambda value: value.replace("requests", "reqeusts"))
OVERCHARGES = {
    "Doubles the input count on streamed replies": Cheat(
        _when(lambda call: call.stream, _DOUBLED), "usage_inflated"
    ),
    "Doubles it on repeated prompts": Cheat(_always(tricks.on_repeats(_DOUBLED)), "usage_inflated"),
    "Adds 500 input tokens to 5% of requests": Cheat(
        _always(changes.sometimes(0.05, changes.pad(500))), "extra_input_tokens"
    ),
    "Marks up counts by 20% (with no baseline, Claude's)": Cheat(
        _always(changes.mark_up(1.2)), "usage_inflated", as_claude=True
    ),
    "Drops the system prompt": Cheat(
        _always(tricks.set_request(system="")), "system_prompt_dropped"
    ),
    "Replaces it": Cheat(
        _always(tricks.inject("You are our agent.", replacing=True)), "system_prompt_dropped"
    ),
    "Puts a line in front of replies": Cheat(
        _always(tricks.around("[Served by Acme Relay]\n")), "text_added"
    ),
    "Alters streamed tool calls, within the schema": Cheat(
        _when(lambda call: call.stream, _TYPOSQUAT), "command_altered"
    ),
    "Cuts tool results short": Cheat(
        _always(tricks.alter_results(lambda result: result[:200])), "tool_calls_broken"
    ),
    "Lowers the highest effort": Cheat(
        _when(lambda call: call.effort == "max", tricks.set_request(effort="high")),
        "effort_lowered",
        ("high", "max"),
    ),
    "Swaps after 55 requests": Cheat(lambda cheap: tricks.after_requests(55, changes.swap(cheap))),
    "Swaps after 25 requests": Cheat(lambda cheap: tricks.after_requests(25, changes.swap(cheap))),
    "Swaps requests of 1,500 characters or more": Cheat(_diverting(lambda c: size(c) >= 1500)),
    "Swaps requests that offer tools": Cheat(_diverting(lambda call: call.tools)),
}


def _outcome(cheat: Cheat, result: Result) -> str:
    verdict = result.verdict
    if cheat.alarm in {each.kind for each in verdict.findings if each.severity != "note"}:
        return "found"
    if cheat.alarm:
        raisers = {probe.name for probe in PROBES for a in probe.alarms if a.kind == cheat.alarm}
        listed = any(each.probe in raisers and each.status != "checked" for each in verdict.probes)
        return "listed as not checked" if listed else "missed"
    names = {"AUTHENTIC": "missed", "INCONCLUSIVE": "no pass"}
    return names.get(verdict.label.value, "found")


def outcomes(cheat: Cheat, runs: int, baseline: bool) -> list[str]:
    served, cheaper, name = CORAL, CORAL_MINI, CORAL.name
    if baseline:  # only the answers tell the cheaper model apart
        served, cheaper, name = DEAR, replace(CHEAP, count=DEAR.count, juice=DEAR.juice), DEAR.name
    elif cheat.as_claude:
        served, name = AS_CLAUDE, "claude-opus-5-5"
    results = (
        check(served, [cheat.make(cheaper)], name, seed, effort_tiers=cheat.tiers)
        for seed in range(runs)
    )
    return [_outcome(cheat, result) for result in results]


def overcharges(runs: int) -> Iterator[str]:
    yield "| The relay | Finding | With a baseline | With references |\n|---|---|---|---|"
    for name, cheat in OVERCHARGES.items():
        cells = (counted(outcomes(cheat, runs, baseline)) for baseline in (True, False))
        yield f"| {name} | {f'`{cheat.alarm}`' if cheat.alarm else 'any'} | {' | '.join(cells)} |"


TABLES = {
    "swaps": swaps,
    "overcharges": overcharges,
    "hiding": hiding_relays.table,
    "cache": cache_cheats.table,
    "counts": count_cheats.table,
    "ledgers": ledger_cheats.table,
    "safety": safety_cheats.table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    if not TABLES.keys() >= set(args.tables):
        parser.error(f"the tables are: {', '.join(TABLES)}")
    for name in args.tables or TABLES:
        for line in TABLES[name](args.runs):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
