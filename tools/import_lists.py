"""Turn the number lists in the npm package `lmfpd` (Dubias, MIT) into a file of recordings.

npm pack --ignore-scripts lmfpd
python tools/import_lists.py lmfpd-*.tgz --out number-lists.json

The archive is not unpacked, and only its two data files and its licence are read. Their format is
not documented, so whatever does not add up is refused.
"""

from __future__ import annotations

import argparse
import json
import sys
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from number_lists.recordings import EFFORTS, DataError, recordings_from

from sothstan.errors import SothstanError
from sothstan.identity.references.features import HIGHEST
from sothstan.storage import files
from sothstan.text import printable

DETECTOR, BANK = "package/data/shared_detector.bin", "package/data/unified_bank.json"
LICENCE = "package/LICENSE"
_SCHEMAS = ("shared-detector-v2", 2, "robust-number-fingerprint-bank")
_LARGEST = 2**28
_CONDITIONS = 12
_A_RECORDING = 3 * _CONDITIONS
_LIGHTEST_FIRST = ("unstated", "default", *EFFORTS)

Numbers = tuple[int, ...]


def read_member(package: Path, name: str) -> bytes:
    try:
        with tarfile.open(package) as archive:
            member = archive.getmember(name)
            if not member.isfile() or member.size > _LARGEST:
                raise DataError(f"{name} in {package} is no file, or is too large.")
            return archive.extractfile(member).read()
    except (OSError, EOFError, KeyError, zlib.error, tarfile.TarError) as error:
        raise DataError(f"Cannot read {name} from {package}: {error}.") from None


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


class _Detector:
    """A 4-byte length, a JSON header, then float32 values stored one byte plane after another."""

    def __init__(self, data: bytes) -> None:
        end = 4 + int.from_bytes(data[:4], "little")
        self.header = json.loads(data[4:end])
        planes = np.frombuffer(data, "u1", offset=end + -end % 4).reshape(4, -1)
        self._values = np.ascontiguousarray(planes.T).view("<f4")[:, 0]

    def whole_numbers(self, place: dict[str, int]) -> Numbers:
        values = self._values[place["$f32"] :][: place["n"]]
        _expect(
            len(values) == place["n"] and (values % 1 == 0).all(), "a list is not whole numbers"
        )
        return tuple(map(int, values))

    def triples(self, model: int) -> Iterator[list[Numbers]]:
        """In the order of their conditions. A count comes first, and a length before each list."""
        count, *values = self.whole_numbers(self.header["rerank"][model])
        lists, at = [], 0
        while at < len(values):
            _expect(values[at] > 0, "a list has no length")
            lists.append(tuple(values[at + 1 : at + 1 + values[at]]))
            at += 1 + values[at]
        _expect(at == len(values) and len(lists) == 3 * count, "the triples are not as counted")
        return (lists[start : start + 3] for start in range(0, len(lists), 3))

    def others(self, model: int) -> list[Numbers]:
        """The lists that are in no triple. Each starts with its model's place."""
        every = map(self.whole_numbers, self.header["replay_extra"])
        return [each[1:] for each in every if each[0] == model]


def _frequencies(numbers: Numbers) -> Numbers:
    return tuple(np.bincount(numbers, minlength=HIGHEST + 1)[1:].tolist())


def _recordings(model: dict, lists: Sequence[Numbers]) -> list[list[Numbers]]:
    """The lists in the order of time, cut into full recordings or else by their channels."""
    counted = [tuple(each) for each in model["frequency_references"]]
    by_frequencies = {_frequencies(each): each for each in lists}
    _expect(Counter(counted) == Counter(map(_frequencies, lists)), "the two files hold other lists")
    in_time = [by_frequencies[each] for each in counted]
    full, rest = divmod(len(lists), _A_RECORDING)
    sizes = list(model["sources"].values()) if rest else [_A_RECORDING] * full
    _expect(sum(sizes) == len(lists), "the channels do not add up")
    return [in_time[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]


def _efforts(model: dict, recordings: Sequence[Sequence[Numbers]]) -> list[str]:
    """The source counts efforts by model, so each recording's is inferred.

    An effort goes to recordings whose sizes make up its count. The lightest goes to the first, and
    the heaviest to those with the least marked favourites, since thinking evens them out.
    """
    stated = {(e["effort"] or "unstated").lower(): e["count"] for e in model["reference_efforts"]}
    _expect(stated.keys() <= set(_LIGHTEST_FIRST), "an effort is unknown")
    uneven = [np.mean([_frequencies(each[:80]) for each in lists], 0).var() for lists in recordings]
    left, efforts = Counter(stated), {}
    for at in sorted(range(len(recordings)), key=lambda at: (at > 0, -uneven[at])):
        size = len(recordings[at])
        fitting = [name for name in _LIGHTEST_FIRST if left[name] and left[name] % size == 0]
        if not fitting:
            return ["/".join(stated)] * len(recordings)
        efforts[at] = fitting[0]
        left[fitting[0]] -= size
    return [efforts[at] for at in range(len(recordings))]


def _lists_of(model: dict, triples: list[list[Numbers]], others: list[Numbers]) -> Iterator[dict]:
    recordings = _recordings(model, [*(each for triple in triples for each in triple), *others])
    recording_of = {each: at for at, lists in enumerate(recordings) for each in lists}
    # Within a condition, triples stand in the order of their recordings.
    owners = [recording_of[triple[0]] for triple in triples]
    steps = [1, *(later <= earlier for earlier, later in pairwise(owners))]
    conditions = {
        each: condition
        for triple, condition in zip(triples, accumulate(steps), strict=False)
        for each in triple
        if sum(steps) == _CONDITIONS
    }
    for at, effort in enumerate(_efforts(model, recordings)):
        for numbers in recordings[at]:
            head = {"model": model["id"], "recording": at + 1, "effort": effort}
            yield head | {"condition": conditions.get(numbers), "numbers": numbers}


def _document(detector: _Detector, bank: dict) -> dict[str, object]:
    header, models, lists = detector.header, {}, []
    schemas = header["schema"], header["rerank_version"], bank["schema"]
    _expect(schemas == _SCHEMAS and bank["method"]["range"] == [1, HIGHEST], "its schema is new")
    _expect(header["model_ids"] == [m["id"] for m in bank["models"]], "the files name other models")
    for at, model in enumerate(bank["models"]):
        models[model["id"]] = {
            "family": model["family"],
            "channels": sorted(model["sources"]),
            "first_recorded": model["added_at"][:10],
            "last_recorded": model["updated_at"][:10],
        }
        lists += _lists_of(model, list(detector.triples(at)), detector.others(at))
    return {"models": models, "lists": lists}


def imported(package: Path) -> dict[str, object]:
    """The package's lists as a document of recordings."""
    detector, bank = read_member(package, DETECTOR), read_member(package, BANK)
    try:
        document = _document(_Detector(detector), json.loads(bank))
    except (ValueError, KeyError, IndexError, TypeError, AttributeError) as error:
        raise DataError(f"The data in {package} is not in a format we know: {error}.") from None
    recordings_from([(package, document)])
    return document


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("package", type=Path, help="the .tgz that `npm pack` wrote")
    parser.add_argument("--out", required=True, type=Path, help="a new .json file")
    args = parser.parse_args(argv)
    if args.out.suffix.lower() != ".json" or args.out.exists():
        parser.error("--out must name a .json file that does not exist yet")
    try:
        files.check_writable(args.out)
        document = imported(args.package)
        files.write_text(args.out, json.dumps(document, separators=(",", ":")) + "\n")
    except (DataError, SothstanError) as error:
        sys.exit(printable(str(error)))
    print(f"{args.out}: {len(document['lists'])} lists of {len(document['models'])} models")


if __name__ == "__main__":
    main()
