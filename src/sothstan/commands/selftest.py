"""`selftest`: whole checks against mock relays on loopback: no key and no network."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import ApiError
from ..mock import AQUA, BREEZE, CORAL, CORAL_MINI, FERN, Model, Relay, changes, serve
from ..mock.changes import Change
from ..runner.check import Check
from ..runner.identity_tests import identity_test_for_check
from ..runner.options import Options
from ..storage.registry import demo_baselines
from ..text import Text
from .arguments import Common

_KEY = "sk-selftest"


class Scenario(NamedTuple):
    name: Text
    changes: list[Change]
    expected: str
    """The label, then the runner-up of a mismatch or the alarms of anything else."""
    key: str = _KEY
    model: Model = AQUA
    """Only `aqua` has a baseline. The others are judged by their references."""
    depth: str = "quick"


SCENARIOS = (
    Scenario(Text("an honest endpoint", "诚实的接口"), [], "AUTHENTIC", depth="standard"),
    Scenario(
        Text("breeze sold as aqua", "用 breeze 冒充 aqua"),
        [changes.swap(BREEZE)],
        "MISMATCH breeze",
    ),
    Scenario(
        Text("only the model field changed", "只改了 model 字段"),
        [changes.set_reply(model="breeze")],
        "AUTHENTIC",
    ),
    Scenario(
        Text("a swap with forged usage", "换了模型并伪造用量"),
        [
            changes.swap(BREEZE),
            changes.pad(9),
            changes.forge_usage(AQUA),
            changes.set_reply(model="aqua"),
        ],
        "MISMATCH breeze",
    ),
    Scenario(
        Text("30% of requests diverted", "30% 的请求被转走"),
        [changes.mix(BREEZE, 0.3)],
        "SUSPICIOUS mixed_routing",
        depth="standard",
    ),
    Scenario(
        Text("usage marked up by 20%", "用量虚增 20%"),
        [changes.mark_up(1.2)],
        "SUSPICIOUS usage_inflated",
        depth="standard",
    ),
    Scenario(
        Text("output rewritten", "回复被改写"),
        [changes.rewrite({"32": "40", "48": "40"})],
        "SUSPICIOUS output_rewritten",
        depth="standard",
    ),
    Scenario(Text("a wrong key", "密钥错误"), [], "could not test (auth)", key="sk-mistyped"),
    Scenario(Text("no baseline: honest", "没有基线：诚实的接口"), [], "AUTHENTIC", model=CORAL),
    Scenario(
        Text("no baseline: coral-mini sold as coral", "没有基线：用 coral-mini 冒充 coral"),
        [changes.swap(CORAL_MINI)],
        "MISMATCH coral-mini",
        model=CORAL,
    ),
    Scenario(
        Text("no baseline: a model with a twin", "没有基线：两个无法区分的模型"),
        [],
        "INCONCLUSIVE",
        model=FERN,
    ),
)


def _outcomes() -> Iterator[tuple[Scenario, str]]:
    """Seeded, so that the one honest run in a hundred that may be flagged cannot fail it."""
    aqua, breeze = demo_baselines()
    for scenario in SCENARIOS:
        with serve(Relay(scenario.model, *scenario.changes, key=_KEY)) as url:
            options = Options(api_key=scenario.key, depth=scenario.depth, rng=random.Random(1))
            claimed = [aqua] if scenario.model is AQUA else []
            test = identity_test_for_check(scenario.model.name, options, claimed, [breeze])
            job = Check(url, scenario.model.name, options, test)
            try:
                result = job.run()
            except ApiError as error:
                yield scenario, f"could not test ({error.kind})"
                continue
        label = result.verdict.label.value
        details = [finding.kind for finding in result.findings if finding.severity == "alarm"]
        if label == "MISMATCH":
            details = [str(result.verdict.runner_up)]
        yield scenario, " ".join([label, *details])


def selftest(**options: object) -> bool:
    """Whether every scenario ends as it should."""
    call, passed = Common.read(options), True
    for scenario, outcome in _outcomes():
        right = outcome == scenario.expected
        mark, wanted = ("PASS", "") if right else ("FAIL", f" != {scenario.expected}")
        line = Text(*(f"{mark}  {name}: {outcome}{wanted}" for name in scenario.name))
        call.listener.show_summary([line])
        passed &= right
    return passed
