"""Each command loads only what it uses, which is most of the time that a short one takes."""

import subprocess
import sys

import pytest

HTTP = {"urllib.request", "sothstan.runner.job"}
OF_OTHER_RUNS = {"sothstan.audits", "sothstan.commands.sources.connection", "subprocess", "sqlite3"}


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("check --help", {*HTTP, "sothstan.probes", "sothstan.render"}),
        ("history missing.jsonl", {*HTTP, "sothstan.probes"}),
        ("merge missing.json", HTTP),
        ("list-baselines", HTTP),
        ("identify --prompts", HTTP),
        ("check localhost --model coral --dry-run", OF_OTHER_RUNS),
    ],
)
def test_a_command_leaves_the_rest_unloaded(command, unused):
    script = "import sys, sothstan.cli; sothstan.cli.main(sys.argv[1:]); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True)
    loaded = set(ran.stdout.decode().split())
    assert ("sothstan.commands.arguments" in loaded, loaded & unused) == (True, set())
