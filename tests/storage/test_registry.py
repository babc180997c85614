import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, ROOT, URL, check

import sothstan
from sothstan import save_baseline
from sothstan.errors import FileError
from sothstan.mock import AQUA, BREEZE, Relay
from sothstan.storage.baseline import digest_of, to_json
from sothstan.storage.registry import BaselinePool, demo_baselines, load_registry
from sothstan.storage.schema import load_schema


def test_a_zip_is_a_registry(cli, registry):
    with zipfile.ZipFile("shared.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in registry.iterdir():
            archive.write(path, f"../deep/{path.name}")
        archive.writestr("__MACOSX/._aqua.json", b"\0")
    listed = cli("list-baselines", "--registry", "shared.zip")
    assert listed.out == cli("list-baselines").out
    assert digest_of(AQUA_BASELINE)[:12] in listed.out


def test_a_zip_bomb_and_a_missing_registry_are_refused():
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", b" " * 2**23)
    with pytest.raises(FileError, match="over the limit"):
        load_registry("bomb.zip")
    with pytest.raises(FileError, match="nowhere"):
        load_registry("nowhere")


def test_demos_are_rivals_only_on_request():
    demo = demo_baselines()[1]
    assert BaselinePool([AQUA_BASELINE, demo]).choose("aqua") == ([AQUA_BASELINE], [])
    assert [b.model for b in BaselinePool(include_demo=True).choose("AQUA")[1]] == ["breeze"]
    assert (
        BaselinePool([AQUA_BASELINE, BREEZE_BASELINE], ignored=["breeze"]).choose("aqua")[1] == []
    )


def test_the_library_reads_the_registry_named_in_the_environment(registry, monkeypatch, capsys):
    monkeypatch.setenv("SOTHSTAN_REGISTRY", shutil.move(registry, "moved"))
    assert sothstan.verify(URL, "aqua", transport=Relay(BREEZE)).verdict.runner_up == "breeze"
    assert capsys.readouterr() == ("", "")


STRAYS = {
    "report.json": lambda: json.dumps(check(embed_baselines=True, depth="quick").report),
    "cut-report.json": lambda: json.dumps(check(depth="quick").report)[:3000],
    "huge.json": lambda: json.dumps({"kind": "audit", "rows": "x" * 2**23}),
    "listing.json": lambda: '[{"model": "aqua", "seed": 1}]',
    "mine.json": lambda: '{"model": "aqua", "questions": ["a?"]}',
    "settings.json": lambda: '// editor\n{"tabSize": 2,}',
    "log.json": lambda: (ROOT / "tests/stored/format1/history.jsonl").read_text(),
    "empty.json": lambda: "{}",
}


@pytest.mark.parametrize("packed", [False, True])
def test_subfolders_are_read_and_other_json_is_skipped_with_a_note(cli, registry, packed):
    clean = cli("list-baselines", "--json").json
    (registry / "old" / "cheap").mkdir(parents=True)
    shutil.move(registry / "breeze.json", registry / "old" / "cheap" / "BREEZE.JSON")
    save_baseline(replace(AQUA_BASELINE, model="hidden"), registry / ".git" / "x.json")
    for name, text in STRAYS.items():
        (registry / name).write_text(text(), "utf-16" if name == "report.json" else "utf-8")
    where = shutil.make_archive("all", "zip", registry) if packed else registry
    listed = cli("list-baselines", "--json", "--registry", where)
    assert (listed.json, "cut-report.json" in listed.err, "(+3)" in listed.err) == (
        clean,
        True,
        True,
    )


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_linked_folder_is_read_once(registry):
    save_baseline(replace(AQUA_BASELINE, model="far"), "elsewhere/far.json")
    (registry / "link").symlink_to(Path("elsewhere").resolve())
    (registry / "loop").symlink_to(registry)
    assert [b.model for b in load_registry()] == ["aqua", "breeze", "far"]


def test_a_baseline_that_is_cut_anywhere_or_loses_a_field_stops_the_run():
    document = to_json(BREEZE_BASELINE)
    texts = [json.dumps(document, indent=1, sort_keys=order) for order in (False, True)]
    damaged = [text[:n] for text in texts for n in (*range(0, 600, 7), 5000, len(text) - 1)]
    needed = load_schema("baseline")["required"]
    damaged += [json.dumps({k: v for k, v in document.items() if k != gone}) for gone in needed]
    damaged += ["<html>Not Found</html>", "\0" * 99, '{"schema_version": 9, "model": "m"}']
    Path("baselines/sub").mkdir(parents=True)
    for text in damaged:
        Path("baselines/sub/b.json").write_text(text)
        with pytest.raises(FileError, match=r"b\.json"):
            load_registry()


@pytest.mark.parametrize("spelling", ["acme/aqua", "aqua-20260101", "aqua[1m]", "AQUA"])
def test_a_baseline_stands_for_any_spelling_of_its_name(cli, registry, hosts, spelling):
    url = hosts.add(Relay(AQUA))
    verdict = cli("check", url, "--model", spelling, "--depth", "quick", "--json").json["verdict"]
    assert (verdict["basis"], verdict["label"]) == ("baselines", "AUTHENTIC")


def test_a_name_that_is_spelled_just_so_comes_before_other_spellings():
    ours, theirs = (replace(AQUA_BASELINE, model=f"{host}/aqua") for host in ("one", "two"))
    assert BaselinePool([ours, theirs]).choose("one/aqua") == ([ours], [theirs])
    assert BaselinePool([ours, theirs]).choose("aqua") == ([ours, theirs], [])
    assert BaselinePool([ours, theirs]).choose("aqua-mini")[0] == []
