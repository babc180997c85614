"""Relays that multiply token counts, checked with no baseline. `cheat_matrix.py` prints the table.

They are the relays of real_relays.py, and need its tokenizers.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import replace

from real_relays import APIS, MODELS, RealRelay

from sothstan.mock import Call, Completion, changes
from sothstan.mock.changes import Change

_DOUBLED = changes.mark_up(2.0, 1.0)


def where_reply(when: Callable[[Completion], bool], change: Change) -> Change:
    def edit(call: Call, reply: Completion) -> Completion:
        return change(lambda call: reply)(call) if when(reply) else reply

    return changes.after(edit)


def above(tokens: int, change: Change) -> Change:
    return where_reply(lambda reply: (reply.input_tokens or 0) > tokens, change)


CHEATS = {
    "Output times 1.3": (changes.mark_up(1.0, 1.3), "output"),
    "Output times 2": (changes.mark_up(1.0, 2.0), "output"),
    "Output times 5": (changes.mark_up(1.0, 5.0), "output"),
    "Input doubled above 500 tokens": (above(500, _DOUBLED), "input"),
    "Input doubled with a system prompt": (changes.only(lambda c: c.system, _DOUBLED), "input"),
    "Input doubled with tools": (changes.only(lambda c: c.tools, _DOUBLED), "input"),
}
"""Each with the side whose markup the alarm must give."""


def relay_for(api: str, seed: int) -> RealRelay:
    """Any model of this protocol. It may think, unless that is both hidden and always on."""
    rng = random.Random(f"{api} {seed}")
    thinking = rng.choice(("none", "itemised", "hidden"))
    model = replace(
        rng.choice([model for model in MODELS if api in model.apis]),
        thinking=thinking,
        always_thinks=thinking == "itemised" and rng.random() < 0.5,
        channels=rng.choice([(0,), (0, 6)]),
    )
    return RealRelay(model, api)


def found(cheat: str, relay: RealRelay, seed: int) -> bool:
    change, side = CHEATS[cheat]
    alarms = relay.check(change, seed=seed).verdict.alarms
    return any(a.kind == "usage_inflated" and a.figures[f"{side}_markup"] > 0 for a in alarms)


def table(runs: int) -> Iterator[str]:
    """Of `usage_inflated`. The last column's thinking is hidden, and cannot be turned off."""
    yield f"| The relay | {' | '.join(APIS)} | Always thinking, unseen |\n{'|---' * 6}|"
    columns = [[relay_for(api, seed) for seed in range(runs)] for api in APIS]
    mixed = (relay_for(APIS[seed % len(APIS)], seed) for seed in range(runs))
    unseen = {"thinking": "hidden", "always_thinks": True}
    columns.append([replace(each, model=replace(each.model, **unseen)) for each in mixed])
    for cheat in CHEATS:
        hits = (sum(found(cheat, r, seed) for seed, r in enumerate(each)) for each in columns)
        yield f"| {cheat} | {' | '.join(f'{n} of {runs}' for n in hits)} |"
