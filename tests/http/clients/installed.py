"""A fake client on disk, and a check through it."""

import json
import os
import random
import shlex
import sys
from pathlib import Path

from support import KEY, URL

import sothstan
from sothstan.mock import CORAL, Relay

SCRIPT = Path(__file__).with_name("fake_client.py")


class Installed:
    def __init__(self, folder, command="claude", **quirks):
        folder.mkdir(exist_ok=True)
        (folder / "quirks.json").write_text(json.dumps(quirks))
        words = [sys.executable, "-IS", str(SCRIPT), str(folder)]
        self.folder, self.program = folder, folder / (command + ".cmd" * (os.name == "nt"))
        if os.name == "nt":
            self.program.write_text("@" + " ".join(f'"{word}"' for word in words) + " %*\n")
        else:
            self.program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            self.program.chmod(0o755)

    @property
    def runs(self):
        log = self.folder / "runs.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def check(self, *changes, via="claude-code", model=CORAL.name, cache=True, **options):
        options = {
            "transport": Relay(CORAL, *changes, key=KEY, cache=cache),
            "api_key": KEY,
            "rng": random.Random(0),
            "client": self.program,
            **options,
        }
        return sothstan.verify(options.pop("url", URL), model, via=via, **options)
