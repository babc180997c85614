"""Renew the built-in references: import, fit, benchmark, and say in Markdown what changed.

pip install -e . numpy
npm pack --ignore-scripts lmfpd
python tools/renew_references.py lmfpd-*.tgz [RECORDINGS...] > changes.md

Further recordings, such as those of `record_lists.py`, are fitted with the package's.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import bench_lists
from fit_references import save_built_in
from import_lists import LICENCE, imported, read_member
from number_lists.fitting import fit
from number_lists.recordings import DataError, read_document, read_recordings, recordings_from
from number_lists.splits import parts
from number_lists.tables import tables

from sothstan.errors import SothstanError
from sothstan.identity.references.references import References, built_in
from sothstan.text import printable

CREDIT = "the Dubias project (github.com/Ikaleio/dubias), which builds on ModelTrace (xqy2006)"
_WATCHED = ("lists", "last_recorded", "effort", "heavy", "twins")


def changes(old: References, new: References) -> Iterator[str]:
    if old.digest == new.digest:
        yield "Nothing changed."
        return
    yield f"{len(old.models)} models before, and {len(new.models)} now."
    before, after = ({model.name: model for model in each.models} for each in (old, new))
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            yield f"{name}: gone"
        elif name not in before:
            yield f"{name}: new, {after[name].lists} lists, twins {list(after[name].twins)}"
        else:
            pairs = {f: (getattr(before[name], f), getattr(after[name], f)) for f in _WATCHED}
            yield from (f"{name}: {f} from {a} to {b}" for f, (a, b) in pairs.items() if a != b)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("package", type=Path, help="the .tgz that `npm pack` wrote")
    parser.add_argument("recordings", nargs="*", type=Path, help="further ones, .json or .json.gz")
    parser.add_argument("--wording", type=Path, help="lists under other wording, never fitted on")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the benchmark's trials; 0 leaves it out"
    )
    args, old = parser.parse_args(argv), built_in()
    try:
        further = [(path, read_document(path)) for path in args.recordings]
        data = recordings_from([(args.package, imported(args.package)), *further])
        wording = args.wording and read_recordings([args.wording], screened=False)
        licence = read_member(args.package, LICENCE).decode("utf-8", "replace")
        new = save_built_in(fit(data, CREDIT, licence))
        # Indented, so that a name from the package stays text on a page.
        print(
            "## What changed\n", *(f"    {printable(line)}" for line in changes(old, new)), sep="\n"
        )
        if args.scale > 0:
            print(
                "\n## Benchmark\n",
                tables(bench_lists.run(parts(data, wording), args.scale)),
                sep="\n",
            )
    except (DataError, SothstanError) as error:
        sys.exit(printable(str(error)))


if __name__ == "__main__":
    main()
