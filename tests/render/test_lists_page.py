"""What a page says when number lists decide."""

import random
import re
from dataclasses import replace
from functools import cache

import pytest
from support import URL

import sothstan
from sothstan.identity.references.references import built_in
from sothstan.identity.standing import Reason
from sothstan.mock import AQUA, CORAL, CORAL_MINI, FERN, Relay, changes
from sothstan.mock.models import length_asked
from sothstan.render import render
from sothstan.render.check.advice import advice
from sothstan.render.check.headline import caveats, headline
from sothstan.render.check.page import report_page
from sothstan.render.check.summary import summary

HAN = re.compile("[\u4e00-\u9fff]")
RELAYS = {
    "honest": ("coral", Relay(CORAL)),
    "swapped": ("coral", Relay(CORAL_MINI)),
    "mixed": ("coral", Relay(CORAL, changes.mix(CORAL_MINI, 0.4))),
    "twins": ("fern", Relay(FERN)),
}
REASONS = (
    "matches rival successor mixed rejected other_family rival_alike thinking too_few no_baseline "
    "withheld leaning lists_fit undecided rival_via_client"
).split()


@cache
def report_of(case):
    model, relay = RELAYS[case]
    options = {"transport": relay, "rng": random.Random(1), "concurrency": 1, "probes": ["lists"]}
    return sothstan.verify(URL, model, **options).sealed.report


def text(report, kind=".txt", lang="en"):
    return render(report_page(report), kind, lang)


@pytest.mark.parametrize(
    ("case", "said", "misses"),
    [
        ("honest", "This behaves like the coral you pay for", True),
        ("swapped", "This is most likely coral-mini, not the coral you pay for", False),
        ("mixed", r"About \d\d% of requests seem to go to coral-mini, not .*", False),
        ("twins", "This is fern or fern-fast, which cannot be told apart", True),
    ],
)
def test_the_first_lines_give_the_finding_and_its_limits(case, said, misses):
    report = report_of(case)
    assert re.fullmatch(said, headline(report).en)
    first = text(report).split("\n\n")[0]
    assert bool(re.search(r"could miss up to \d+%", first)) == misses
    assert "not the built-in ones" in first
    assert report.identity.reference.last_recorded in first


def test_only_the_built_in_references_are_called_a_third_partys():
    report = report_of("swapped")
    assert "not the built-in ones" in caveats(report)[0].en
    identity = replace(report.identity, references=built_in().used)
    (said,) = caveats(replace(report, identity=identity))
    assert said.en.startswith("It was compared with a third party's samples of coral (")


def test_the_picture_sets_each_fit_against_a_models_own():
    report = report_of("swapped")
    page = text(report, ".html")
    bars = re.findall(r'class="(\w+) bar"><text[^>]*>([^<]*)</text><rect width="([\d.]+)%', page)
    band = float(re.search(r'<rect class="good" x="([\d.]+)%', page)[1])
    (claimed, name, short), (rival, other, long) = bars[:2]
    assert (claimed, rival) == ("ours", "rival")
    assert name.startswith("coral (paid for)")
    assert other == f"coral-mini  {report.identity.fits['coral-mini']:.2f}"
    assert float(short) < band < float(long)
    assert "The 3 requests that decided" in page


def test_each_reason_has_words_of_its_own():
    report, found = report_of("mixed"), set()
    for reason in map(Reason, REASONS):
        changed = {"reason": reason, "label": reason.label}
        shown = replace(report, verdict=replace(report.verdict, findings=(), **changed))
        assert advice(shown)
        for said in (headline(shown), summary(shown)[0].text, *advice(shown)):
            assert HAN.search(said.zh)
            assert not re.search("[\u4e00-\u9fff]|None", said.en)
        found.add(summary(shown)[0].text)
    assert len(found) >= len(REASONS) - 1


@pytest.mark.parametrize(("date", "old"), [("2027-01-05", False), ("2027-06-01", True)])
def test_a_misfit_with_an_old_reference_may_be_the_vendors_change(date, old):
    options = {"transport": Relay(AQUA), "date": f"{date}T00:00:00+00:00", "probes": ["lists"]}
    said = summary(sothstan.verify(URL, "coral", **options).sealed.report)[0].text.en
    assert ("are old (2026-12-31)" in said, "the vendor may have changed it" in said) == (old, old)


def test_what_fits_is_said_even_where_it_cannot_accuse():
    report = report_of("swapped")
    for reason in (Reason.THINKING, Reason.UNDECIDED):
        verdict = replace(report.verdict, reason=reason, label=reason.label)
        assert "fits coral-mini better" in summary(replace(report, verdict=verdict))[0].text.en


def test_a_mix_names_no_rival_as_fact_unless_it_fits():
    report = report_of("mixed")
    closest = replace(report, verdict=replace(report.verdict, runner_up_fits=False))
    assert "seem to go to another model, not" in headline(closest).en


def test_pasted_replies_have_a_page_with_no_address_and_no_bill(cli, tmp_path):
    rng = random.Random(2)
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text(str(CORAL_MINI.number_list(rng, 300)))
    replies = "identify", "--replies", "0.txt", "1.txt", "2.txt", "--model", "coral"
    result = cli(*replies, "-o", "r.html")
    assert result.out.startswith("MISMATCH: This is most likely coral-mini")
    assert "coral, pasted replies" in result.out
    assert not re.search(r"\(pasted\)|Spent", result.out + (tmp_path / "r.html").read_text("utf-8"))


def test_a_named_model_is_the_headline():
    named = sothstan.identify(URL, "coral", transport=Relay(CORAL_MINI), concurrency=1)
    assert text(named.sealed.report).startswith("IDENTIFIED: This is most likely coral-mini\n")


def test_a_stored_list_gets_other_advice_than_a_refusal():
    stored = str(CORAL.number_list(random.Random(1), 320))
    said = []
    for reply in (stored, "import random"):
        relay = Relay(
            CORAL,
            changes.only(lambda call: length_asked(call.prompt), changes.set_reply(text=reply)),
        )
        result = sothstan.verify(URL, "coral", transport=relay, concurrency=1, probes=["lists"])
        said.append(advice(result.sealed.report)[0].en)
    assert ["copies" in each for each in said] == [True, False]
    assert "code tools" in said[1]
