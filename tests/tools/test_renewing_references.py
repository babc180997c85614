"""The importer and the renewal, on a made-up package in the format of `lmfpd`."""

import io
import json
import random
import tarfile
from collections import Counter

import fit_references
import import_lists
import numpy as np
import pytest
import renew_references
from number_lists.recordings import DataError

from sothstan.mock import CORAL, DUNE
from sothstan.storage.registry import load_references

RNG = random.Random(0)
LOW = [CORAL.number_list(RNG, 220) for _ in range(36)]
HEAVY = [RNG.choices(range(1, 356), k=220) for _ in range(36)]
ODD = [DUNE.number_list(RNG, 220) for _ in range(14)]


def entry(name, in_time, efforts, sources):
    return {
        "id": name,
        "family": name,
        "frequency_references": [np.bincount(each, minlength=356)[1:].tolist() for each in in_time],
        "reference_efforts": [{"effort": effort, "count": count} for effort, count in efforts],
        "sources": sources,
        "added_at": "2026-12-01T00:00:00Z",
        "updated_at": "2026-12-02T00:00:00Z",
    }


def package(path, edit=lambda header, bank, values: None):
    values = []

    def placed(numbers):
        values.extend(numbers)
        return {"$f32": len(values) - len(numbers), "n": len(numbers)}

    def triples(lists):
        return placed([len(lists) // 3, *(n for each in lists for n in (len(each), *each))])

    by_condition = [
        each for at in range(0, 36, 3) for own in (LOW, HEAVY) for each in own[at : at + 3]
    ]
    header = {
        "schema": "shared-detector-v2",
        "rerank_version": 2,
        "model_ids": ["coral", "dune"],
        "rerank": [triples(by_condition), triples(ODD[:12])],
        "replay_extra": [placed([1, *each]) for each in ODD[12:]],
    }
    bank = {
        "schema": "robust-number-fingerprint-bank",
        "method": {"range": [1, 355]},
        "models": [
            entry("coral", LOW + HEAVY, [("Max", 36), ("low", 36)], {"one": 72}),
            entry("dune", ODD[::-1], [(None, 14)], {"other": 14}),
        ],
    }
    edit(header, bank, values)
    head = json.dumps(header).encode()
    planes = np.array(values, "<f4").view("u1").reshape(-1, 4).T.tobytes()
    members = {
        import_lists.DETECTOR: len(head).to_bytes(4, "little")
        + head
        + bytes(-len(head) % 4)
        + planes,
        import_lists.BANK: json.dumps(bank).encode(),
        import_lists.LICENCE: b"A licence",
    }
    with tarfile.open(path, "w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def test_lists_get_their_recording_effort_and_condition(tmp_path):
    out = tmp_path / "lists.json"
    import_lists.main([str(package(tmp_path / "p.tgz")), "--out", str(out)])
    lists = json.loads(out.read_text("utf-8"))["lists"]
    assert [each["numbers"] for each in lists] == LOW + HEAVY + ODD[::-1]
    assert Counter((each["model"], each["recording"], each["effort"]) for each in lists) == {
        ("coral", 1, "low"): 36,
        ("coral", 2, "max"): 36,
        ("dune", 1, "unstated"): 14,
    }
    in_threes = [1 + at // 3 for at in range(36)]
    assert [each["condition"] for each in lists] == [*in_threes * 2, *[None] * 14]
    with pytest.raises(SystemExit):
        import_lists.main([str(tmp_path / "p.tgz"), "--out", str(out)])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda header, bank, values: header.update(rerank_version=3), "schema is new"),
        (lambda header, bank, values: header["model_ids"].reverse(), "other models"),
        (lambda header, bank, values: header.pop("replay_extra"), "replay_extra"),
        (lambda header, bank, values: header["replay_extra"].pop(), "other lists"),
        (lambda header, bank, values: values.insert(0, 0.5), "whole numbers"),
        (lambda header, bank, values: values.insert(0, values.pop(0) + 1), "as counted"),
        (lambda header, bank, values: bank["models"][1]["sources"].update(x=1), "channels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_recognised_is_refused(tmp_path, edit, cause):
    with pytest.raises(DataError, match=cause):
        import_lists.imported(package(tmp_path / "p.tgz", edit))


def test_a_file_that_is_no_package_is_refused(tmp_path):
    (tmp_path / "p.tgz").write_text("no archive")
    with pytest.raises(DataError, match="Cannot read"):
        import_lists.imported(tmp_path / "p.tgz")


def test_one_command_imports_fits_and_says_what_changed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fit_references, "CATALOG", tmp_path)
    monkeypatch.setattr(fit_references, "PINNED", tmp_path / "pinned.json")
    renew_references.main([str(package(tmp_path / "p.tgz")), "--scale", "0"])
    said, renewed = capsys.readouterr().out, load_references(tmp_path / "references.json")
    assert (renewed.licence, renewed.get("coral").heavy) == ("A licence", True)
    assert json.loads((tmp_path / "pinned.json").read_text()).keys() == {"coral", "dune"}
    assert "coral: new, 72 lists" in said
    assert "gpt-4o: gone" in said
