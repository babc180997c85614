"""A result reads at a glance: the finding, its lines, what to do, and the seller's evidence."""

import random
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import cheats
import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, ROOT, check, closed_port_url, probe

from sothstan.catalog.prices import Price
from sothstan.identity.standing import Reason
from sothstan.mock import AQUA, BREEZE, changes
from sothstan.probes import PROBES
from sothstan.render import render, svg, terminal
from sothstan.render.check.advice import advice
from sothstan.render.check.headline import headline
from sothstan.render.check.page import report_page
from sothstan.render.check.summary import summary
from sothstan.render.money import spent
from sothstan.storage.schema import load_schema
from sothstan.text import width, wrap
from sothstan.verdict.report import BudgetRecord

HAN = re.compile("[\u4e00-\u9fff]")
OPUS, HAIKU = "claude-opus-5", "claude-haiku-4.5"
OF_LISTS_ALONE = ("successor", "other_family", "lists_fit", "thinking", "undecided")
CASES = {
    "honest": [],
    "swapped": [changes.swap(BREEZE)],
    "mixed": [changes.mix(BREEZE, 0.3)],
    "padded": [changes.pad(2480)],
    "marked_up": [changes.mark_up(1.2)],
    "flaky": [changes.sometimes(0.2, cheats.refuse(503, "busy"))],
}


@cache
def report_of(case):
    ids = changes.after(lambda call, reply: replace(reply, headers={"x-request-id": reply.id}))
    claimed, rival = replace(AQUA_BASELINE, model=OPUS), replace(BREEZE_BASELINE, model=HAIKU)
    return check(*CASES[case], ids, claimed=claimed, rivals=[rival]).sealed.report


def text(report, kind=".txt", lang="en"):
    return render(report_page(report), kind, lang)


@pytest.mark.parametrize(
    ("case", "said", "statuses"),
    [
        ("honest", f"This behaves like the {OPUS} you pay for", "passed passed passed passed"),
        (
            "swapped",
            f"This is most likely {HAIKU}, not the {OPUS} you pay for",
            "failed passed not_checked passed",
        ),
        ("mixed", rf"About \d\d% of requests seem to go to {HAIKU}, .*", "failed .*"),
        (
            "padded",
            "The model is right, but every request is billed 2,480 extra tokens",
            "passed failed passed passed",
        ),
        ("marked_up", "The model is right, but .* marked up by 20%", "passed failed .*"),
        ("flaky", "The model is right, but many requests fail", "passed .* failed"),
    ],
)
def test_the_headline_is_the_finding(case, said, statuses):
    report = report_of(case)
    assert re.fullmatch(said, headline(report).en)
    assert re.fullmatch(
        statuses,
        " ".join(report.lines[name].status for name in ("model", "bill", "tampering", "service")),
    )
    for kind in (".txt", ".md", ".html"):
        page = text(report, kind)
        parts = (headline(report).en, "Tampering", "What to do", report.head)
        assert sorted(parts, key=page.index) == list(parts)


@pytest.mark.parametrize("case", ["honest", "padded"])
def test_a_pass_says_at_once_what_it_could_miss(case):
    assert re.match(r"It could miss up to \d+% ", text(report_of(case)).splitlines()[1])


def test_a_rejection_shows_one_rate_with_drift_outside_it():
    page = text(report_of("swapped"))
    assert re.findall(r"1 time in [\d,]+", page) == ["1 time in 100"]
    assert "Drift" in page


def test_a_swap_and_a_session_are_put_in_money():
    assert f"is $5/$25 a million input/output tokens; of {HAIKU}, $1/$5" in (
        text(report_of("swapped"))
    )
    assert "A 50-turn coding session costs about $" in text(report_of("padded"))


def test_failed_requests_are_told_apart():
    budget = BudgetRecord(12, 3000, 1500, 0, 0, 0, (2, 1000, 500), Price(10, 50, currency="CNY"))
    assert spent(budget).en == (
        "About ¥0.07 at your price: 10 requests, 2,000 input and 1,000 output tokens. "
        "2 more attempts failed or refused (at most ¥0.035 if billed)."
    )


@pytest.mark.parametrize(("case", "probe_name"), [("swapped", "questions"), ("padded", "template")])
def test_the_seller_gets_the_deciding_requests_and_a_message(case, probe_name):
    report = report_of(case)
    replies = [each for each in report.evidence.observations if each.fault is None]
    for kind in (".md", ".html"):
        page = text(report, kind)
        listed = [each for each in replies if each.request_id in page]
        assert listed == [each for each in replies if each.id.probe == probe_name]
        assert all(each.at[11:19] in page for each in listed)
        assert "Could you check" in page
    assert "Could you check" not in text(report_of("honest"), ".html")


def test_nothing_technical_is_shown_when_nothing_was_tested(cli):
    result = cli("check", closed_port_url(), "--model", "aqua", "--include-demo", "-o", "r.html")
    assert result.out.startswith("Could not test: The connection failed\n")
    assert result.out.count("not checked") == 1
    assert not re.search(
        "Chain|Baseline|[0-9a-f]{12}", result.out + Path("r.html").read_text("utf-8")
    )


def test_the_cheaper_model_is_on_its_page():
    result = probe(served={"aqua": AQUA, "cheap": BREEZE}, cheaper=["cheap"], depth="quick")
    page = text(result.sealed.report, ".html")
    assert "<th>cheap</th>" in page
    assert "beside cheap" in page


@pytest.mark.parametrize("reason", [each for each in Reason if each not in OF_LISTS_ALONE])
def test_every_reason_has_its_words_and_a_place_in_the_schema(reason):
    report = report_of("swapped")
    verdict = replace(report.verdict, reason=reason, label=reason.label)
    report = replace(report, verdict=verdict)
    for said in (headline(report), summary(report)[0].text, *advice(report)):
        assert HAN.search(said.zh)
        assert not HAN.search(said.en)
    assert advice(report)
    assert reason in load_schema("report")["properties"]["verdict"]["properties"]["reason"]["enum"]


def test_advice_never_asks_for_the_run_that_was_just_made():
    report = report_of("honest")
    undecided = replace(report.verdict, reason=Reason.LEANING, label=Reason.LEANING.label)
    told = [
        advice(replace(report, verdict=undecided, evidence=replace(report.evidence, depth=depth)))
        for depth in ("quick", "standard", "deep")
    ]
    assert [re.findall(r"--depth (\w+)", each.en) for (each,) in told] == [
        ["standard"],
        ["deep"],
        [],
    ]


def test_every_alarm_of_a_probe_has_its_headline():
    source = "".join(p.read_text("utf-8") for p in (ROOT / "src/sothstan/probes").rglob("*.py"))
    raised = set(re.findall(r'Finding\(\s*"(\w+)",\s*"alarm"', source))
    assert len(raised) > 5
    assert raised <= {alarm.kind for each in PROBES for alarm in each.alarms}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("columns", [30, 50, 80])
def test_lines_fit_the_terminal_and_lose_nothing(lang, columns):
    for case in ("mixed", "padded"):
        page = report_page(report_of(case))
        fitted = terminal.write(page, lang, terminal.Screen(columns))
        assert max(map(width, fitted.splitlines())) <= columns
        assert "".join(fitted.split()) == "".join(terminal.write(page, lang).split())
        coloured = terminal.write(page, lang, terminal.Screen(columns, colour=True))
        assert coloured != re.sub(r"\x1b\[[\d;]+m", "", coloured) == fitted


def test_wrapping_keeps_every_character_within_any_width():
    rng = random.Random(3)
    for _ in range(500):
        given = "".join(rng.choices("ab 模型，。（）é“", k=rng.randint(0, 60)))
        columns = rng.randint(2, 20)
        lines = wrap(given, columns)
        assert max(map(width, lines)) <= columns
        assert "".join(lines).replace(" ", "") == given.replace(" ", "")
    assert wrap("模型没问题，但多计了", 10) == ["模型没问", "题，但多计", "了"]


def test_a_name_stays_text_in_the_headline_and_in_a_plot():
    name = "<i>x</i>"
    report = check(served=BREEZE, claimed=replace(AQUA_BASELINE, model=name)).sealed.report
    heading = re.search(r"<h1>.*</h1>", text(report, ".html"))[0]
    assert ("&lt;i&gt;x" in heading, name in heading) == (True, False)
    for plot in (
        svg.fit_bars([(name, 1.0, "ours")], 0.8, name),
        svg.timeline(["good"], [], name, name),
    ):
        assert (plot.count("&lt;i&gt;x"), name in plot) == (2, False)
