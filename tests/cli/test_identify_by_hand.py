import io
import os
import random
from pathlib import Path

import pytest

from sothstan.cli import pasting
from sothstan.mock import AQUA, CORAL, DUNE
from sothstan.mock.models import length_asked


def reply(model, seed):
    numbers = "，".join(map(str, model.number_list(random.Random(seed), 290)))
    return f"好的，这是 290 个数：\n\n```\n{numbers}\n```\n\n希望有帮助！"


def saved(model, count, encoding="utf-8"):
    for seed in range(count):
        Path(f"reply {seed}.txt").write_text(reply(model, seed), encoding)
    return "reply *.txt"


def test_prompts_are_distinct_and_as_many_as_a_pass_takes(cli):
    for flags, count in (((), 3), (("--model", "coral"), 9)):
        prompts = cli("identify", "--prompts", *flags).out.split("\n\n")
        assert len({length_asked(prompt) for prompt in prompts}) == len(prompts) == count


@pytest.mark.parametrize(
    ("model", "count", "code"), [(CORAL, 9, 0), (CORAL, 3, 3), (DUNE, 3, 2), (DUNE, 2, 3)]
)
def test_saved_replies_with_a_model_get_a_checks_verdict(cli, model, count, code):
    result = cli("identify", "--replies", saved(model, count), "--model", "coral", "-o", "r.json")
    assert result.code == code == cli("score", "--report", "r.json").code
    assert "usage_unavailable" not in result.out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_with_no_model_strangers_lists_name_nobody(cli, encoding):
    result = cli("identify", "--replies", saved(AQUA, 3, encoding), "--json")
    identity = result.json["identity"]
    assert (result.code, identity["lists"], identity["candidates"]) == (3, 3, [])


def test_a_file_that_is_no_list_or_is_given_twice_is_named(cli):
    saved(DUNE, 1)
    Path("no.txt").write_text("I cannot.")
    result = cli("identify", "--replies", "no.txt", *["reply 0.txt"] * 3, "--model", "coral")
    assert result.code == 3
    assert "no.txt is not counted: no list at all" in result.err
    assert result.err.count("the same list again") == 2


@pytest.mark.parametrize(("model", "code", "lists"), [(CORAL, 0, 5), (DUNE, 2, 3)])
def test_pasting_goes_on_until_it_is_settled(cli, monkeypatch, model, code, lists):
    typed = ["Sorry, no.", reply(model, 0), *(reply(model, seed) for seed in range(9))]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n\n".join(typed)))
    result = cli("identify", "--paste", "--model", "coral", "--depth", "quick", "--json")
    identity = result.json["identity"]
    assert (result.code, identity["lists"], identity["set_aside"]) == (code, lists, 1)
    assert (result.err.count("Got 1 list."), result.err.count("Not counted")) == (lists, 1)
    assert f"Got 1 list. {lists} of {lists}; so far like {model.name}." in result.err


def test_a_pasted_list_in_groups_is_one_reply_and_the_end_of_input_judges(cli, monkeypatch):
    numbers = DUNE.number_list(random.Random(1), 250)
    groups = (" ".join(map(str, numbers[at : at + 50])) for at in range(0, 250, 50))
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n".join(groups)))
    (kept,) = cli("identify", "--paste", "--json").json["observations"]
    assert kept["answer"] == " ".join(map(str, numbers))


@pytest.mark.parametrize("flags", [(), ("--paste", "--prompts"), ("--replies", "absent.txt")])
def test_one_source_must_be_given(cli, flags):
    assert cli("identify", *flags).code == 4


def broken(seed, at, gap):
    numbers = [str(each) for each in CORAL.number_list(random.Random(seed), 310)]
    return ", ".join(numbers[:at]) + gap + ", ".join(numbers[at:])


@pytest.mark.parametrize(("at", "between"), [(170, "\n\n\n"), (170, "\n\n"), (280, "\n\n\n")])
def test_an_empty_line_within_a_pasted_list_does_not_end_it(cli, monkeypatch, at, between):
    monkeypatch.setattr(
        "sys.stdin", io.StringIO(between.join(broken(n, at, "\n\n") for n in range(3)))
    )
    kept = cli("identify", "--paste", "--json").json["observations"]
    assert [len(each["answer"].split()) > 285 for each in kept] == [True] * 3


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_a_paste_ends_when_nothing_more_has_arrived(monkeypatch):
    terminal, its_end = os.openpty()
    with open(terminal, "wb", buffering=0) as keys, open(its_end) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        for text in (broken(0, 170, "\n\n\n"), broken(1, 280, "\n\n")):
            keys.write(f"{text}\n\n".encode())
            assert pasting._pasted() == text


def test_each_reply_in_one_file_is_counted_or_named(cli):
    Path("all.txt").write_text("\n\n".join(reply(CORAL, seed) for seed in (0, 1, 1)), "utf-8")
    result = cli("identify", "--replies", "all.txt", "--json")
    assert (result.json["identity"]["lists"], "all.txt (3/3) is not counted" in result.err) == (
        2,
        True,
    )
