"""Fit references from files of recorded number lists, for `--references`.

pip install -e . numpy
python tools/fit_references.py RECORDINGS... --out references.json

The same recordings give the same file, in any order. `renew_references.py` fits the built-in one.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from number_lists.fitting import fit
from number_lists.recordings import DataError, read_recordings

from sothstan.errors import SothstanError
from sothstan.identity.references.references import References
from sothstan.storage import files
from sothstan.storage.registry import references_from_json
from sothstan.text import printable

CATALOG = Path(__file__).parent.parent / "src/sothstan/catalog"
PINNED = CATALOG.parents[2] / "tests/identity/references/pinned_scores.json"


def _lines(value: object, depth: int = 2) -> str:
    """JSON with a line for each model and pattern."""
    if isinstance(value, dict) and depth:
        members = (f'"{key}": {_lines(member, depth - 1)}' for key, member in value.items())
        return "{\n" + ",\n".join(members) + "\n}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(json.dumps(each, separators=(",", ":")) for each in value) + "\n]"
    return json.dumps(value)


def save(document: dict[str, object], path: Path) -> References:
    """Nothing is written that the product would refuse."""
    references = references_from_json(document, path)
    files.write_text(path, _lines(document) + "\n")
    return references


def pinned_scores(references: References) -> dict[str, list[float]]:
    """Each model's fit and gap in a few seeded lists. A test holds the built-in file to them."""
    rng = random.Random(0)
    lists = [tuple(1 + int(355 * rng.random()) for _ in range(length)) for length in (100, 300)]
    scores = [references.score(numbers) for numbers in lists]
    return {
        model.name: [round(each[at], 3) for one in scores for each in (one.fits, one.gaps)]
        for at, model in enumerate(references.models)
    }


def save_built_in(document: dict[str, object]) -> References:
    references = save(document, CATALOG / "references.json")
    files.write_text(PINNED, _lines(pinned_scores(references)) + "\n")
    return references


def _check_target(path: Path) -> None:
    """Recordings were paid for, and are never written over."""
    files.check_writable(path)
    if path.exists() and "licence" not in files.first_keys(path):
        raise DataError(f"{path} exists and holds no references. Name another file with --out.")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recordings", nargs="+", type=Path, help=".json or .json.gz")
    parser.add_argument("--out", required=True, type=Path, help="the file to write")
    parser.add_argument("--source", help="who made the recordings (default: the files' names)")
    args = parser.parse_args(argv)
    named = printable(", ".join(sorted(path.name for path in args.recordings)), 500)
    try:
        _check_target(args.out)
        references = save(fit(read_recordings(args.recordings), args.source or named), args.out)
    except (DataError, SothstanError) as error:
        sys.exit(printable(str(error)))
    print(f"{args.out}: {len(references.models)} models, digest {references.digest[:12]}")
    for model in references.models:
        if model.twins:
            print(printable(f"{model.name} cannot be told from {', '.join(model.twins)}"))


if __name__ == "__main__":
    main()
