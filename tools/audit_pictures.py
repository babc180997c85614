"""Audit mock relays that sell one model, and take the pictures of its ranking in docs/images.

    python tools/audit_pictures.py [--pages FOLDER]

It needs Chromium on the PATH or in $CHROMIUM, and a Chinese font. No request leaves the process,
and the replies take their time on a simulated clock.
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

import cheats
from mock_ledgers import NewApi, Terms

import sothstan
from sothstan.audits.results import AuditResult
from sothstan.http import clock
from sothstan.mock import CORAL, CORAL_MINI, Model, Relay, changes
from sothstan.mock.changes import Change

IMAGES = Path(__file__).parent.parent / "docs" / "images"
RATES = 5.0, 0.5, 6.25, 25.0
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars "
    "--run-all-compositor-stages-before-draw"
).split()


class Seller(NamedTuple):
    share: float
    """Of `RATES`, as it advertises."""
    first_token: float
    tokens_a_second: float
    model: Model = CORAL
    changes: tuple[Change, ...] = ()
    deducts: float = 1.0


SELLERS = {
    "Alder": Seller(0.4, 1.2, 62),
    "Birch": Seller(0.6, 0.9, 85),
    "Cedar": Seller(0.2, 2.4, 41, changes=(changes.set_reply(cache_reads=0),)),
    "Dogwood": Seller(0.3, 1.6, 55, deducts=3),
    "Elm": Seller(0.15, 0.7, 120, model=CORAL_MINI),
    "Fir": Seller(0.25, 1.9, 48, changes=(cheats.around(behind="\nTop up at fir.example/vip"),)),
}


class Market:
    """A transport to every seller, which moves its own clock on as a reply is written."""

    def __init__(self) -> None:
        self.time = 0.0
        self._gateways = {name.lower(): self._gateway(each) for name, each in SELLERS.items()}

    @staticmethod
    def _gateway(seller: Seller) -> NewApi:
        def relay(meter: Change) -> Relay:
            named = changes.set_reply(model=CORAL.name)
            return Relay(seller.model, *seller.changes, named, meter, seed=1)

        return NewApi(relay, Terms(CORAL.name, RATES, seller.share, factor=seller.deducts))

    def __call__(self, url, headers, body, seconds):
        name = urlsplit(url).netloc.partition(".")[0]
        gateway, seller = self._gateways[name], SELLERS[name.title()]
        status, sent, content = gateway(url, headers, body)

        def arriving() -> Iterator[bytes]:
            last = content.rstrip().rfind(b"\n") + 1
            self.time += seller.first_token
            yield content[:last]
            self.time += gateway.lines[-1].tokens.output / seller.tokens_a_second
            yield content[last:]

        return status, sent, arriving()


def audit() -> AuditResult:
    targets, market = [], Market()
    for name, seller in SELLERS.items():
        fresh, read, written, output = (f"{seller.share * rate:g}" for rate in RATES)
        columns = (("price", f"{fresh}/{output}/{read}/{written}"),)
        url = f"https://{name.lower()}.example/v1"
        targets.append(sothstan.Target(name, url, CORAL.name, "RELAY_KEY", columns=columns))
    with (
        patch.object(clock, "now", lambda: market.time),
        patch.object(clock, "sleep_until", lambda when, _: setattr(market, "time", when)),
        patch.dict(os.environ, RELAY_KEY="sk-made-up-Zq7Wm3Kd9Xv2Lp5R"),
    ):
        return sothstan.audit(
            targets, transport=market, rng=random.Random(1), max_workers=1, concurrency=1
        )


def photograph(page: Path, picture: Path, width: int, height: int) -> None:
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium") or "google-chrome"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as profile:
        shot = f"--user-data-dir={profile}", f"--screenshot={picture}"
        size = f"--window-size={width},{height}"
        command = [browser, *_FLAGS, *as_root, *shot, size, page.resolve().as_uri()]
        subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pages", type=Path, help="keep the pages and the JSON here")
    kept, result = parser.parse_args().pages, audit()
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        result.save(folder / "audit.json")
        for lang in ("en", "zh"):
            result.save(page := folder / f"audit-{lang}.html", lang)
            photograph(page, IMAGES / f"audit-{lang}.png", 900, 1040)


if __name__ == "__main__":
    main()
