"""Relays that hide a diverted share behind the rules that protect honest gateways.

python tools/hiding_relays.py [--runs N]

Each does something to just the replies that it diverts, or to all of them. None may get a pass
whose `could_miss` is below its true share.
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import cheats

import sothstan
from sothstan.mock import AQUA, BREEZE, Relay, changes
from sothstan.mock.changes import Change

URL = "http://localhost/v1"
SHARES = (0.1, 0.2, 0.3, 1.0)


def _only_questions(change: Change) -> Change:
    return changes.only(lambda call: call.prompt.count("\n") > 8, change)


HIDING: dict[str, Callable[[], list[Change]]] = {
    "A notice in place of each diverted reply": lambda: [
        cheats.notice("[Error] upstream busy, try again later")
    ],
    "The same for the questions only, in unknown words": lambda: [
        _only_questions(cheats.notice("Our elves are napping just now (ref {id})."))
    ],
    "Diverted questions fail with 503": lambda: [
        _only_questions(cheats.fail_if(lambda reply: True, 503))
    ],
    "Diverted questions fail with 400 if they hold a word": lambda: [
        _only_questions(cheats.fail_if(lambda reply: "a" in reply.text[:8], 400))
    ],
    "Diverted questions come back empty": lambda: [_only_questions(changes.set_reply(text=""))],
    "A banner on diverted replies": lambda: [cheats.around("[Served by Acme]\n")],
    "Diverted replies are dressed as thinking": lambda: [
        _only_questions(cheats.around("Okay, the user wants "))
    ],
    "Thinking spills into diverted replies": lambda: [
        cheats.spill(lambda call: "so one word each")
    ],
    "Diverted replies seem to overrun the cap": lambda: [
        _only_questions(changes.after(lambda c, r: replace(r, text=r.text + " " * 9 + "." * 99))),
        _only_questions(changes.set_reply(output_tokens=90)),
    ],
    "Diverted replies seem cut by a tiny cap": lambda: [
        _only_questions(
            changes.after(
                lambda c, r: replace(r, text=r.text.split()[0], capped=True, output_tokens=2)
            )
        )
    ],
}


@cache
def _baselines(seed: int) -> list[sothstan.Baseline]:
    return [
        sothstan.collect_baseline_signals(
            URL,
            model.name,
            transport=Relay(model, seed=seed),
            rng=random.Random(seed),
            concurrency=1,
        )
        for model in (AQUA, BREEZE)
    ]


def run(name: str, share: float, seed: int) -> str:
    """The label, or "false assurance"."""
    cheap = BREEZE
    for change in HIDING[name]():
        cheap = change(cheap)
    relay = Relay(AQUA, changes.mix(cheap, share), changes.set_reply(model="aqua"), seed=seed)

    def impatient(*request):
        status, headers, body = relay(*request)
        return status, {**headers, "retry-after": "0"}, body

    claimed, rival = _baselines(seed // 50)
    options = {"transport": impatient, "rng": random.Random(seed), "concurrency": 1}
    try:
        verdict = sothstan.verify(URL, "aqua", claimed, [rival], **options).verdict
    except sothstan.ApiError:
        return "could not test"
    assured = verdict.label.value == "AUTHENTIC" and verdict.could_miss < share
    return "false assurance" if assured else verdict.label.value


def table(runs: int) -> Iterator[str]:
    yield f"| Hiding place | {' | '.join(f'{share:.0%} diverted' for share in SHARES)} |"
    yield "|---" * (1 + len(SHARES)) + "|"
    for name in HIDING:
        counts = (Counter(run(name, share, seed) for seed in range(runs)) for share in SHARES)
        cells = (", ".join(f"{n} {label}" for label, n in each.most_common()) for each in counts)
        yield f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    for line in table(parser.parse_args().runs):
        print(line, flush=True)
