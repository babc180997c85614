"""Run cheating relays against the probes, and print which are caught and which win.

python tools/cheat_matrix.py [--runs N]
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from dataclasses import replace

import sothstan
from sothstan.mock import AQUA, BREEZE, Call, Relay, changes
from sothstan.mock.models import toy_tokenizer
from sothstan.probes.prompts import QUESTIONS

URL = "http://localhost/v1"
DEAR = replace(AQUA, juice={"low": 8, "medium": 16, "high": 40})
CHEAP = replace(BREEZE, juice={"low": 12, "medium": 16, "high": 32}, count=toy_tokenizer("cheap"))
PRIVATE = [
    f"Name eight things found in a {place}."
    for place in "kitchen forest port school shed zoo attic clinic".split()
]


def is_public(call: Call) -> bool:
    return call.prompt.startswith(QUESTIONS)


def replaying(baseline: sothstan.Baseline) -> changes.Change:
    """Answer the public questions from a recording of the real model."""

    def replay(call, reply):
        question = next(q for q in baseline.questions if call.prompt.startswith(q.prompt))
        return replace(reply, text=", ".join(call.rng.choice(question.replies)))

    return changes.only(is_public, changes.after(replay))


def collect(model, seed: int, **options) -> sothstan.Baseline:
    return sothstan.collect_baseline_signals(
        URL,
        model.name,
        transport=Relay(model, seed=seed),
        rng=random.Random(f"{model.name} {seed}"),
        effort_tiers=["high"],
        concurrency=1,
        **options,
    )


def cheats() -> dict[str, list[changes.Change]]:
    """Each is applied to the cheap model."""
    usage, juice = changes.forge_usage(DEAR), changes.forge_juice(DEAR.juice)
    careful_juice = changes.only(
        lambda call: "the line about" in call.prompt and "exactly" not in call.prompt, juice
    )
    replay = replaying(collect(DEAR, seed=99, samples=200))
    real = changes.swap(DEAR)
    private = tuple(PRIVATE)
    return {
        "Swap": [],
        "Swap, forged usage": [usage],
        "Swap, forged usage and juice": [juice, usage],
        "Swap, forged usage, padded to look like a hidden prompt": [usage, changes.pad(20)],
        "Replayed answers to the public questions, forged usage and juice": [
            replay,
            careful_juice,
            usage,
        ],
        "The real model for every built-in prompt": [
            changes.only(lambda c: not c.prompt.startswith(private), real),
            usage,
        ],
        "The real model for every short request": [
            changes.only(lambda call: len(call.prompt) < 2000, real)
        ],
        "The real model for 97% of requests": [changes.mix(DEAR, 0.97), usage],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    setups = {
        "Default": [collect(model, 0) for model in (DEAR, CHEAP)],
        "Private `--questions`": [collect(model, 0, questions=PRIVATE) for model in (DEAR, CHEAP)],
    }
    print(f"| Cheat | {' | '.join(setups)} | Alarms, by default |\n{'|---' * 4}|")
    for name, cheat in cheats().items():
        cells, alarms = [], Counter()
        for setup, (claimed, rival) in setups.items():
            labels = Counter()
            for seed in range(runs):
                relay = Relay(CHEAP, *cheat, changes.set_reply(model=DEAR.name), seed=seed + 1)
                result = sothstan.verify(
                    URL,
                    DEAR.name,
                    claimed,
                    [rival],
                    transport=relay,
                    rng=random.Random(seed),
                    concurrency=1,
                )
                labels[result.verdict.label.value] += 1
                alarms.update(e["kind"] for e in result.report["hard_events"] if setup == "Default")
            cells.append(", ".join(f"{times} {label}" for label, times in labels.most_common()))
        raised = ", ".join(f"{times} `{kind}`" for kind, times in alarms.most_common()) or "none"
        print(f"| {name} | {' | '.join(cells)} | {raised} |", flush=True)


if __name__ == "__main__":
    main()
