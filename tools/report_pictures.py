"""Take the README's pictures of a report: docs/images/report-{en,zh}.png. Needs Chromium.

python tools/report_pictures.py --data number-lists.json.gz

A mock relay sells claude-opus-5.5, and answers with the data's lists of claude-haiku-4.5.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import tempfile
from dataclasses import replace
from pathlib import Path

from audit_pictures import photograph

import sothstan
from sothstan.identity.references.references import built_in
from sothstan.mock import CORAL, Call, Completion, Relay
from sothstan.mock.models import length_asked
from sothstan.render import terminal
from sothstan.render.check import ReportView

IMAGES = Path(__file__).parent.parent / "docs/images"
SOLD, SERVED = "claude-opus-5.5", "claude-haiku-4.5"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    recorded = json.loads(gzip.decompress(parser.parse_args().data.read_bytes()))["lists"]
    lists = [each["numbers"] for each in recorded if each["model"] == SERVED]

    def answer(call: Call) -> Completion:
        reply = CORAL(call)
        text = ", ".join(map(str, lists.pop())) if length_asked(call.prompt) else reply.text
        return replace(reply, text=text, model=SOLD, headers={"x-request-id": reply.id})

    result = sothstan.verify(
        "https://relay.example/v1",
        SOLD,
        references=replace(built_in(), marks=frozenset()),  # or they would count as replays
        transport=Relay(answer),
        rng=random.Random(1),
        concurrency=1,
    )
    view = ReportView(result.sealed)
    with tempfile.TemporaryDirectory() as folder:
        for lang, height in (("en", 844), ("zh", 770)):
            print(terminal.write(view.page(), lang, terminal.Screen(80, verbose=False)))
            view.save(page := Path(folder, f"{lang}.html"), lang)
            photograph(page, IMAGES / f"report-{lang}.png", 900, height)


if __name__ == "__main__":
    main()
