import json
import random
import tracemalloc
from pathlib import Path

import pytest

from sothstan.errors import FileError
from sothstan.storage import files, stream

ATOMS = [None, True, False, 0, -12345678901234567890123, 1.5e-300, "", 'a"\\]}', "模型😀" * 9]


def read(limit=10**6, file_limit=10**9, each=lambda item, text: item):
    return stream.read_object("a.json", "long", each, limit, file_limit)


def anything(rng, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice(ATOMS)
    items = [anything(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if rng.random() < 0.5 else {f"k{n}": item for n, item in enumerate(items)}


def outcome(act):
    try:
        return act()
    except FileError:
        return "refused"


def test_it_reads_and_refuses_what_json_does_wherever_the_chunks_end(monkeypatch):
    rng, outcomes = random.Random(0), []
    for _ in range(600):
        monkeypatch.setattr(stream, "_CHUNK", rng.randrange(1, 50))
        keys = rng.sample(["a", "long", "z"], rng.randrange(4))
        text = json.dumps(
            {key: anything(rng, 3) for key in keys},
            indent=rng.choice([None, 2, "\t"]),
            ensure_ascii=rng.random() < 0.5,
        )
        if rng.random() < 0.5:
            at = rng.randrange(1, len(text) + 1)
            text = text[:at] + rng.choice(["", *',:]}"1']) + text[at + rng.choice([0, 1, 999]) :]
        Path("a.json").write_text(text, rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
        outcomes.append(outcome(read))
        assert outcomes[-1] == outcome(lambda text=text: files.parse_json(text, "")), text
    assert 120 < outcomes.count("refused") < 300


@pytest.mark.parametrize(
    "text", ['{"a": 1, "a": 2}', '{"long": [{"a": 1, "a": 2}]}', "[]", "", '{"a":' + "[" * 10**5]
)
def test_what_is_no_plain_object_is_refused(text):
    Path("a.json").write_text(text)
    with pytest.raises(FileError, match="not valid JSON"):
        read()


def test_memory_does_not_grow_with_the_long_list(monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK", 2**14)
    Path("a.json").write_text(json.dumps({"long": ["x" * 10**4] * 1000, "z": 1}))
    tracemalloc.start()
    document = read(limit=10**5, each=lambda item, text: len(item))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (document, peak < 10**6) == ({"long": [10**4] * 1000, "z": 1}, True)


@pytest.mark.parametrize(
    ("document", "limits"),
    [
        ({"long": ["x" * 200]}, (100, 10**6)),
        (dict.fromkeys("abcd", "x" * 40), (100, 10**6)),
        ({"long": [1] * 200}, (100, 300)),
    ],
)
def test_each_limit_holds(document, limits):
    Path("a.json").write_text(json.dumps(document))
    with pytest.raises(FileError, match="over the limit"):
        read(*limits)
