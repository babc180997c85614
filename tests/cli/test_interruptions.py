"""However a run is stopped, what it has paid for is on disk, and `score` reads it."""

import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sothstan.mock import AQUA, BREEZE, DUNE, Relay, serve
from sothstan.runner.check import Check

COMMANDS = [["check"], ["probe"], ["compare", "--other-model", "b"]]
QUICK = "--model", "aqua", "--depth", "quick", "--concurrency", "1"


def left_behind(folder="."):
    return sorted(set(os.listdir(folder)) - {"baselines"})


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot signal one child")
@pytest.mark.parametrize(
    ("command", "sent", "code", "name"),
    [
        (COMMANDS[0], "SIGTERM", 130, "r.json"),
        (COMMANDS[1], "SIGINT", 130, "r.json"),
        (COMMANDS[2], "SIGKILL", -9, "r.json.partial"),
    ],
)
def test_a_signal_loses_no_reply(cli, registry, command, sent, code, name):
    relay, stalled, released = Relay(AQUA), threading.Event(), threading.Event()

    def stalling(*request):
        if relay.requests >= 15:
            stalled.set()
            released.wait(60)
        return relay(*request)

    with serve(stalling) as url:
        child = subprocess.Popen(
            [sys.executable, "-m", "sothstan", *command, url, *QUICK, "-o", "r.json"],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        assert stalled.wait(60)
        child.send_signal(getattr(signal, sent))
        assert child.wait(60) == code
        released.set()
    assert left_behind() == [name]
    scored = cli("score", "--report", "r.json", "--json")
    assert (scored.code in (0, 3), len(scored.json["observations"]) >= 14) == (True, True)


def by_probe(observations):
    """Probes run side by side, so only the order within each is fixed."""
    return sorted(observations, key=lambda each: each["id"].partition("/")[0])


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_kill_at_any_moment_leaves_evidence_that_accuses_no_honest_endpoint(
    cli, registry, hosts, tmp_path_factory, command
):
    rng, relay, kills = random.Random(command[0]), Relay(AQUA), {}
    moments = {2, *rng.sample(range(3, 30), 4)}

    def watched(*request):
        if relay.requests in moments:
            (log,) = Path().glob("*.partial")
            kills[relay.requests] = log.read_bytes()
        return relay(*request)

    whole = cli(*command, hosts.add(watched), *QUICK, "--json").json["observations"]
    assert (left_behind(), len(kills) > 2) == ([], True)
    for answered, log in kills.items():
        Path("log").write_bytes(log + log[: rng.randrange(200)])
        scored = cli("score", "--report", "log", "--json")
        seen = scored.json["observations"]
        assert scored.code in (0, 3, 4)
        assert len(seen) == answered - (
            "compare" in command
        )  # the other side's opening is not kept
        assert by_probe(seen) == by_probe(each for each in whole if each in seen)


def test_a_crash_keeps_its_log_beside_those_of_earlier_runs(cli, registry, hosts, monkeypatch):
    monkeypatch.setattr(Check, "run", lambda job: job.gather(job._work) and 1 / 0)
    for _ in range(2):
        assert cli("check", hosts.add(Relay(BREEZE)), *QUICK).code == 4
    assert left_behind() == ["sothstan-aqua.2.partial", "sothstan-aqua.partial"]
    assert cli("score", "--report", "sothstan-aqua.partial").code == 2


def test_an_interrupted_rerun_leaves_the_good_report(cli, registry, hosts, monkeypatch):
    command = "check", hosts.add(Relay(BREEZE)), *QUICK, "-o", "r.json"
    cli(*command)
    good = Path("r.json").read_bytes()

    def interrupted(job):
        job.gather(job._work)
        raise KeyboardInterrupt

    monkeypatch.setattr(Check, "run", interrupted)
    result = cli(*command)
    (spare,) = set(left_behind()) - {"r.json"}
    assert (result.code, Path("r.json").read_bytes(), spare in result.err) == (130, good, True)
    assert cli("score", "--report", spare).code == 2


def test_a_killed_identify_keeps_its_lists(cli, hosts):
    relay, logs = Relay(DUNE), []

    def watched(*request):
        logs.extend(path.read_bytes() for path in Path().glob("*.partial"))
        return relay(*request)

    cli("identify", hosts.add(watched), "--model", "coral", "--concurrency", "1")
    assert left_behind() == []
    Path("log").write_bytes(logs[-1])
    assert cli("score", "--report", "log", "--json").json["identity"]["closest"] == "dune"
