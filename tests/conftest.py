import os
import random
import shutil
import threading
import time

import pytest
from hosts import Hosts
from support import AQUA_BASELINE, BREEZE_BASELINE, KEY, Output

from sothstan import save_baseline
from sothstan.cli import main
from sothstan.http import clock

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and slow other workers
PATH_WITHOUT_CLIENTS = os.pathsep.join(
    folder
    for folder in os.get_exec_path()
    if not any(shutil.which(client, path=folder) for client in ("claude", "codex"))
)
"""So that `--via` and the guided run cannot find a client of the machine's own."""


@pytest.fixture(autouse=True)
def apart(tmp_path, tmp_path_factory, monkeypatch):
    """Every test runs in an empty folder and home, in English, with a key in RELAY_KEY."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CLAUDE_", "CODEX_", "COLUMNS", "NO_COLOR")):
            monkeypatch.delenv(name)
    home = str(tmp_path_factory.mktemp("home"))
    monkeypatch.setenv("HOME", home)
    monkeypatch.setenv("USERPROFILE", home)
    monkeypatch.setenv("SOTHSTAN_SYSTEM_ROOT", home)  # in place of /, for managed settings
    monkeypatch.setenv("PATH", PATH_WITHOUT_CLIENTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8" if os.name != "nt" else "en_US")
    monkeypatch.setenv("RELAY_KEY", KEY)
    monkeypatch.delenv("SOTHSTAN_REGISTRY", raising=False)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits of a run, which move the clock on in place of being taken."""
    waited = []
    lock = threading.Lock()

    def sleep_until(when, cancelled):
        with lock:
            if (seconds := when - clock.now()) > 0:
                waited.append(seconds)

    monkeypatch.setattr(clock, "now", lambda: time.monotonic() + sum(waited))
    monkeypatch.setattr(clock, "sleep_until", sleep_until)
    return waited


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    """One honest run in a hundred may be flagged, so no test draws from the system."""
    rng = random.Random(7)
    monkeypatch.setattr(random.SystemRandom, "random", lambda self: rng.random())
    monkeypatch.setattr(
        random.SystemRandom, "getrandbits", lambda self, bits: rng.getrandbits(bits)
    )


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        code = main([str(each) for each in arguments])
        captured = capsys.readouterr()
        return Output(code, captured.out, captured.err)

    return run


@pytest.fixture
def registry(tmp_path):
    for baseline in (AQUA_BASELINE, BREEZE_BASELINE):
        save_baseline(baseline, tmp_path / "baselines" / f"{baseline.model}.json")
    return tmp_path / "baselines"


@pytest.fixture
def hosts(monkeypatch):
    hosts = Hosts()
    monkeypatch.setattr("sothstan.http.client.Network", lambda use_proxy: hosts)
    return hosts
