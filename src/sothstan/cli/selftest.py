from __future__ import annotations

from ..text import Text
from .console import Console
from .parser import Args, Command


def _run(args: Args, console: Console) -> int:
    from ..selftest import outcomes  # no other command needs the mock or its server

    failed = 0
    for scenario, outcome in outcomes():
        line = f"PASS  {scenario.name.to(console.lang)}: {outcome}"
        if outcome != scenario.expected:
            failed += 1
            line = f"FAIL  {scenario.name.to(console.lang)}: {outcome} != {scenario.expected}"
        console.show(line + "\n")
    return 1 if failed else 0


COMMAND = Command(
    "selftest",
    Text("check mock endpoints: offline, with no key", "用模拟接口自检：离线，无需密钥"),
    lambda parser: None,
    _run,
)
