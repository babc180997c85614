"""Which relay to keep."""

import csv
import re
from pathlib import Path

import cheats
import pytest
from cache_cheats import CHEATS

from sothstan.mock import CORAL, CORAL_MINI, Relay, changes
from sothstan.render.audit.ranking import Ranked, which_to_keep
from sothstan.verdict.ranking import Measures, rank


def measures(low, high=None, currency="USD", failed=False, speed=50, listed=False):
    lines = {"model": "passed", "cache": "failed" if failed else "passed"}
    unit = low and currency
    return Measures(lines, low, high or low, unit, listed, 6, 6, 1500, speed, 80, 0)


def order(*results):
    return [(place.at, place.rank) for place in rank(results)]


def test_the_verdict_comes_before_the_cost():
    labels = "ERROR", "MISMATCH", "INCONCLUSIVE", "AUTHENTIC", "AUTHENTIC", "AUTHENTIC"
    each = [measures(None), measures(1), measures(2), measures(3, failed=True)]
    results = zip(labels, [*each, measures(9), measures(5)], strict=True)
    assert order(*results) == [(5, 1), (4, 2), (3, 3), (2, 4), (1, 5), (0, 6)]


@pytest.mark.parametrize(
    ("other", "level"),
    [
        (measures(2.08), True),
        (measures(2.2), False),
        (measures(1.9, 9), True),
        (measures(14, currency="CNY"), True),
        (measures(9, listed=True), True),
        (measures(None), True),
    ],
)
def test_costs_within_the_noise_or_in_another_unit_share_a_place(other, level):
    assert order(("AUTHENTIC", measures(2)), ("AUTHENTIC", other)) == [(0, 1), (1, 2 - level)]


@pytest.mark.parametrize(
    ("label", "second", "said"),
    [
        ("AUTHENTIC", measures(4), "Keep a: it passed, and a session costs $2.00, against $4.00"),
        ("AUTHENTIC", measures(2), "Nothing parts a and b."),
        ("AUTHENTIC", measures(2, speed=90), "Keep b: it is level on cost, and clearly faster"),
        ("AUTHENTIC", measures(1, currency="CNY"), "cannot be compared"),
        ("AUTHENTIC", measures(1, failed=True), "Keep a: it alone passed with no failed line"),
        ("SUSPICIOUS", measures(1), "None of them passed"),
    ],
)
def test_one_sentence_says_which_to_keep(label, second, said):
    class Named:
        def __init__(self, name):
            self.name = name

    both = [measures(2), second]
    places = rank([(label, each) for each in both])
    ranked = [Ranked(Named("ab"[at]), both[at], n, tier, False) for at, n, tier in places]
    assert said in which_to_keep(ranked).en


def test_an_audit_opens_with_its_ranking_in_every_format(cli, hosts):
    flaky = changes.sometimes(0.25, cheats.refuse(503, "busy"))
    relays = {
        "good": Relay(CORAL),
        "swap": Relay(CORAL_MINI),
        "<i>flaky": Relay(CORAL, flaky),
        "no cache": CHEATS["Never hits the prompt cache"][0](0),
    }
    hosts.write_csv(relays, model="coral")
    result = cli("audit", "t.csv", "--price", "4/20/0.2/5", "-o", "a.csv", "-o", "a.html")
    with open("a.csv", encoding="utf-8-sig") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert [row["rank"] for row in rows.values()] == ["1", "4", "2", "3"]
    assert (rows["<i>flaky"]["service_status"], rows["no cache"]["cache_hits"]) == ("failed", "0")
    assert float(rows["no cache"]["session_cost_low"]) > 5 * float(
        rows["good"]["session_cost_high"]
    )
    page = Path("a.html").read_text("utf-8")
    for shown in (result.out, page):
        assert shown.index("Keep good: it alone") < shown.index("most likely coral-mini")
        assert "compared only in one currency" in " ".join(shown.split())
    assert "<i>flaky" not in page
    assert re.findall(r'class="cell (\w+)"', page).count("good") == 1
    assert re.findall(r'class="cell (\w+)"', page)[-1] == "good"
    assert [page.count(said) for said in ("treat a coding agent", "Not tried")] == [1, 1]
    assert "Not tried" not in result.out
