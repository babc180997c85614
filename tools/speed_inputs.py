"""Inputs of any size for `bench_speed.py`, written into the working folder."""

from __future__ import annotations

import json
import random
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import sothstan
from sothstan.audits.assembly import assemble, finish, row_of
from sothstan.audits.results import AuditResult
from sothstan.mock import AQUA, BREEZE, CORAL, Relay, changes
from sothstan.runner.results import Result
from sothstan.storage import chain
from sothstan.storage.spill import SpillFile

_KINSHIP = 0.4


def write_replies(count: int) -> list[Path]:
    paths = [Path(f"reply{index}.txt") for index in range(count)]
    for path in paths:
        path.write_text(", ".join(map(str, CORAL.number_list(random.Random(), 300))))
    return paths


def write_targets(url: str, count: int) -> str:
    rows = "".join(f"t{index},{url},aqua,\n" for index in range(count))
    Path("targets.csv").write_text("name,base_url,model,key_env\n" + rows)
    return "targets.csv"


def _sibling(baseline: dict, name: str, words: list[str]) -> dict:
    """At most places of a reply, it has other words for the baseline's."""

    @cache
    def swaps(place: int) -> dict[str, str]:
        others = words if random.random() < _KINSHIP else random.sample(words, len(words))
        return dict(zip(words, others, strict=True))

    def reworded(reply: str) -> str:
        return " ".join(swaps(at).get(word, word) for at, word in enumerate(reply.split(" ")))

    questions = [
        each | {part: list(map(reworded, each[part])) for part in ("design", "calibration")}
        for each in baseline["questions"]
    ]
    seen = [
        each | {"answer": reworded(each["answer"])} if each["id"].startswith("work/") else each
        for each in baseline["observations"]
    ]
    return baseline | {"model": name, "questions": questions, "observations": seen}


def write_registry(claimed: Path, count: int) -> str:
    """A folder with that baseline, and siblings of it in the same format."""
    folder, baseline = Path(f"{claimed.parent}-{count}"), json.loads(claimed.read_bytes())
    folder.mkdir()
    (folder / claimed.name).write_bytes(claimed.read_bytes())
    replies = (reply for each in baseline["questions"] for reply in each["calibration"])
    words = sorted({word for reply in replies for word in reply.split(" ")})
    for index in range(1, count):
        sibling = _sibling(baseline, f"rival{index}", words)
        (folder / f"rival{index}.json").write_text(json.dumps(sibling, indent=1))
    return str(folder)


@cache
def _checks() -> list[Result]:
    """Mostly honest, with a swap, a mix and a markup."""
    cheats = [changes.swap(BREEZE)], [changes.mix(BREEZE, 0.3)], [changes.mark_up(1.2)]
    return [
        sothstan.verify("localhost", "aqua", transport=Relay(AQUA, *cheat, seed=seed))
        for seed, cheat in enumerate([*[[]] * 7, *cheats])
    ]


def write_audit(count: int) -> str:
    spill_file, checks = SpillFile(), _checks()
    rows = [
        row_of(index, f"relay{index}", {}, checks[index % len(checks)].sealed, spill_file)
        for index in range(count)
    ]
    AuditResult(finish(assemble(rows, chain.digest(count), count), None)).save(f"{count}.json")
    return f"{count}.json"


def write_history(days: int) -> str:
    """A check a day, with a swap for one week in ten."""
    for model in (AQUA, BREEZE):
        sothstan.verify("localhost", "aqua", transport=Relay(model), history=f"{days}.first")
    honest, swapped = map(json.loads, Path(f"{days}.first").read_text().splitlines())
    link = ""
    with open(f"{days}.jsonl", "w") as log:
        for day in range(days):
            line = dict(swapped if day // 7 % 10 == 9 else honest)
            line["date"] = f"{date(2027, 1, 1) + timedelta(day)}T06:00:00+00:00"
            del line["link"]
            link = chain.digest(line, link)
            log.write(json.dumps(line | {"link": link}) + "\n")
    return f"{days}.jsonl"
