"""Audit 30 mock relays with 4 models each, twice, and take the pictures in docs/images.

    python tools/audit_pictures.py [--pages FOLDER]

It needs Chromium on the PATH or in $CHROMIUM, and a Chinese font. No request leaves the process.
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import cheats

import sothstan
from sothstan.audits.results import AuditResult
from sothstan.mock import Model, Relay, changes

IMAGES = Path(__file__).parent.parent / "docs" / "images"
MODELS = [Model(name) for name in ("aqua-pro", "aqua", "breeze", "breeze-mini")]
_FAULTS = [
    lambda cheaper: changes.swap(cheaper),
    lambda cheaper: changes.mix(cheaper, 0.35),
    lambda cheaper: changes.mark_up(1.3),
    lambda cheaper: changes.pad(2480),
    lambda cheaper: cheats.refuse(402, "Insufficient balance", "insufficient_quota"),
]
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars"
).split()


def serving(model: Model, rng: random.Random, crooked: float) -> Relay:
    cheaper = next(iter(MODELS[MODELS.index(model) + 1 :]), None)
    faults = (
        [rng.choice(_FAULTS if cheaper else _FAULTS[2:])(cheaper)] if rng.random() < crooked else []
    )
    return Relay(model, *faults, seed=rng.getrandbits(32))


def audit(month: int, baselines: list[sothstan.Baseline], previous: Path | None) -> AuditResult:
    """Each month one relay goes, one comes, and every fifth changes its ways."""
    targets, relays = [], {}
    for number in range(1 + month, 31 + month):
        rng = random.Random(f"{number} {month * (number % 5 == 0)}")
        crooked, price = rng.choice([0, 0, 0.3, 0.8]), f"{rng.randint(2, 9) / 10}x"
        for model in MODELS:
            url = f"https://relay-{number}.example/{model.name}/v1"
            relays[url] = serving(model, rng, crooked)
            columns = (("price", price),)
            targets.append(sothstan.Target(f"relay-{number}", url, model.name, columns=columns))

    def transport(url, *request):
        parts = urlsplit(url)
        return relays[f"https://{parts.netloc}/{parts.path.split('/')[1]}/v1"](url, *request)

    return sothstan.audit(
        targets,
        baseline=baselines,
        previous=previous,
        transport=transport,
        rng=random.Random(month),
        max_workers=1,
        concurrency=1,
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
    kept = parser.parse_args().pages
    baselines = [
        sothstan.collect_baseline_signals(
            "localhost", m.name, transport=Relay(m), rng=random.Random(m.name), concurrency=1
        )
        for m in MODELS
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        for month, name in enumerate(("first", "second")):
            result = audit(month, baselines, folder / "first.json" if month else None)
            result.save(folder / f"{name}.json")
            for lang in ("en", "zh"):
                result.save(folder / f"{name}-{lang}.html", lang)
        for lang in ("en", "zh"):
            photograph(folder / f"first-{lang}.html", IMAGES / f"audit-{lang}.png", 860, 868)


if __name__ == "__main__":
    main()
