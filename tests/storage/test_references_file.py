import json
from functools import reduce
from operator import getitem

import pytest
from support import ROOT

from sothstan.errors import FileError
from sothstan.identity.references import features
from sothstan.identity.references.references import built_in, demo
from sothstan.storage.registry import MAX_REFERENCES_BYTES, load_references

CATALOG = ROOT / "src/sothstan/catalog"
TEXT = (CATALOG / "demo_references.json").read_text("utf-8")


def load(tmp_path, data):
    (tmp_path / "references.json").write_bytes(data)
    return load_references(tmp_path / "references.json")


def with_field(path, value):
    document = json.loads(TEXT)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return json.dumps(document).encode()


def test_the_built_in_file_is_valid_small_and_credited():
    path = CATALOG / "references.json"
    references = load_references(path)
    assert references.digest == built_in().digest
    assert path.stat().st_size <= 3_000_000
    assert "Dubias" in references.source
    assert "Copyright (c) 2026 xqy2006" in references.licence


def test_the_built_in_references_know_twins_efforts_and_successors():
    get = built_in().get
    assert get("gpt-6.1-sol") is get("gpt-6-astra")
    assert get("gpt-6-astra").twins == ("gpt-6.1-sol",)
    assert set(get("gemini-4-neon").twins) == {"gemini-4-hydrogen", "gemini-helium"}
    assert get("deepseek-v4-pro").line == get("deepseek-v4-pro-0813").line
    assert get("deepseek-v4-pro").twins == ()
    efforts = {"gpt-4o": None, "gpt-6.3-astra": "low", "seed-2.1-turbo": "none"}
    assert {name: get(name).effort for name in efforts} == efforts
    assert get("claude-opus-5").successors == ("claude-opus-5.5", "claude-opus-5.6")
    assert (get("gpt-6.3-astra").heavy, get("gpt-5.5").heavy) == (True, False)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps(json.loads(TEXT), indent=4, sort_keys=True).encode(),
    ],
    ids=["windows", "utf-16", "reformatted"],
)
def test_the_digest_is_of_the_content(tmp_path, data):
    assert load(tmp_path, data).digest == demo().digest


@pytest.mark.parametrize("fitted_with", [1, features.fingerprint()], ids=["0.2.0", "now"])
def test_a_file_refuses_features_that_it_was_not_fitted_with(tmp_path, monkeypatch, fitted_with):
    data, views = with_field(["features"], fitted_with), features.views
    assert load(tmp_path, data).models
    monkeypatch.setattr(features, "views", lambda numbers: views(numbers)[::-1])
    monkeypatch.setattr(features, "fingerprint", features.fingerprint.__wrapped__)
    with pytest.raises(FileError, match="features of another version"):
        load(tmp_path, data)


def test_another_figure_is_another_digest(tmp_path):
    assert load(tmp_path, with_field(["short", "patterns", 0, "bar"], 1)).digest != demo().digest


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["schema_version"], 99, "newer"),
        (["features"], 0, "another version"),
        (["lists"], [], "recordings"),
        (["models"], [], "models"),
        (["models", 0, "name"], "dune", "named twice"),
        (["models", 0, "aliases"], ["dune"], "named twice"),
        (["models", 0, "name"], "other", "patterns"),
        (["models", 0, "last_recorded"], "2026-02-30", "day"),
        (["models", 0, "effort"], "anything", "effort"),
        (["models", 0, "wobble"], 0, "wobble"),
        (["whole", "weights"], "AAAA", "weights"),
        (["whole", "weights"], "数列", "valid"),
        (["short", "patterns", 1, "contrast"], [1], "weights"),
        (["short", "patterns", 1, "level"], 0, "level"),
        (["short", "patterns", 1, "bar"], float("nan"), "finite"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, path, value, cause):
    with pytest.raises(FileError, match=rf"references\.json.*{cause}"):
        load(tmp_path, with_field(path, value))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "JSON"),
        (TEXT[:9000].encode(), "JSON"),
        (b"[]", "object"),
        (bytes(MAX_REFERENCES_BYTES + 1), "limit"),
    ],
    ids=["empty", "cut", "list", "huge"],
)
def test_another_kind_of_file_is_refused(tmp_path, data, cause):
    with pytest.raises(FileError, match=cause):
        load(tmp_path, data)
