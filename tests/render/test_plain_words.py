"""What a buyer reads in a terminal, over honest relays and every kind of cheat."""

import ast
import random
import re
import shlex
from dataclasses import replace
from functools import cache

import cache_cheats
import cheat_matrix
import cheats
import pytest
import safety_cheats
from mock_ledgers import NewApi, Terms
from support import KEY, ROOT, URL, check

import sothstan
from sothstan.cli import build_parser
from sothstan.cli.console import Console
from sothstan.identity.depths import DEPTHS
from sothstan.identity.interface import IdentityTest
from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, Relay, changes
from sothstan.render import render, terminal
from sothstan.render.check.advice import advice
from sothstan.render.check.page import report_page
from sothstan.render.check.seller import deciding
from sothstan.runner.results import judge
from sothstan.text import Text, width
from sothstan.types import Skip


def coral(*cheat, served=CORAL, relay=None, model="coral", **options):
    relay = relay or Relay(served, *cheat, changes.set_reply(model=model), seed=1)
    options = {"rng": random.Random(0), "concurrency": 1, "price": "3/15/0.3/3.75", **options}
    return sothstan.verify(URL, model, transport=relay, **options)


def ledger(**terms):
    terms = Terms("coral", (3, 0.3, 3.75, 15), 1, **terms)
    return NewApi(lambda meter: Relay(CORAL, meter, seed=1), terms)


FLAKY = changes.sometimes(0.25, cheats.refuse(503, "busy"))
NO_CACHE = changes.set_reply(cache_reads=0, cache_writes=0)
RUNS = {
    "honest": coral,
    "honest, with a ledger": lambda: coral(relay=ledger(), api_key=KEY),
    "overcharges": lambda: coral(relay=ledger(factor=3), api_key=KEY),
    "swap": lambda: coral(served=CORAL_MINI),
    "mix": lambda: coral(changes.mix(CORAL_MINI, 0.4)),
    "no reference": lambda: coral(model="new-model", served=replace(AQUA, name="new-model")),
    "flaky": lambda: coral(FLAKY),
    "592 hidden tokens": lambda: coral(changes.pad(592)),
    "padding on some": lambda: coral(changes.sometimes(0.4, changes.pad(2500))),
    "no usage": lambda: coral(cheats.hide_usage()),
    "small budget": lambda: coral(max_requests=12),
    "everything at once": lambda: coral(
        FLAKY, NO_CACHE, changes.pad(2500), cheats.around("Top up at acme.example\n")
    ),
    "baseline, honest": check,
    "baseline, swap": lambda: check(served=BREEZE),
    "baseline, mix and markup": lambda: check(changes.mix(BREEZE, 0.4), changes.mark_up(1.3)),
    "baseline, padding": lambda: check(changes.pad(600), changes.sometimes(0.3, changes.pad(900))),
    "baseline, no rival": lambda: check(rivals=()),
    "probe": lambda: sothstan.probe(URL, "aqua", transport=Relay(AQUA), depth="quick"),
    "identify": lambda: sothstan.identify(URL, "aqua", transport=Relay(AQUA)),
    **{
        name: lambda cheat=cheat: coral(cheat.make(CORAL_MINI))
        for name, cheat in list(cheat_matrix.OVERCHARGES.items())[1::2]
    },
    **{
        name: lambda cheat=cheat: safety_cheats.check(cheat.change, api=cheat.apis[0])
        for name, cheat in list(safety_cheats.CHEATS.items())[::5]
    },
    **{
        name: lambda make=make: coral(relay=make(1))
        for name, (make, _) in cache_cheats.CHEATS.items()
    },
}


@cache
def report_of(name):
    return RUNS[name]().sealed.report


@cache
def parser():
    return build_parser(Console("en"))


def screen(report, lang):
    return terminal.write(report_page(report), lang, terminal.Screen(80, verbose=False))


def flags_of(command):
    (subparsers,) = parser()._subparsers._group_actions
    return set(subparsers.choices[command]._option_string_actions)


@pytest.mark.parametrize("name", RUNS)
def test_a_result_is_one_screen_of_plain_words_that_agree(name):
    report = report_of(name)
    for lang in ("en", "zh"):
        lines = screen(report, lang).splitlines()
        assert (len(lines) <= 30, max(map(width, lines)) <= 80) == (True, True), "\n".join(lines)
    text = " ".join(screen(report, "en").split())
    assert not re.search(r"\b[a-z]+_[a-z]+\b|e-value|\b[0-9a-f]{12}|Dubias|not proved", text)
    assert not ("every request" in text.lower() and "some requests" in text.lower())
    statuses = {name: line.status.value for name, line in report.lines.items()}
    assert not ("failed" in statuses.values() and "Nothing for now" in text)
    assert "The model is right" not in text or statuses["model"] == "passed"
    assert not ("failed" in statuses.values() and "AUTHENTIC: This behaves like" in text)
    assert not re.search(r"passed Not checked", text)
    if statuses.get("bill") == "passed":
        assert ("not the deductions" in text) == ("ledger" in report.lines.bill.not_checked)
        hidden = [f.figures["tokens"] for f in report.findings if f.kind == "extra_input_tokens"]
        assert max(hidden, default=0) < 100 or "hidden" in text.partition("Cache ")[0]
    for step in advice(report):
        command = re.search(r"sothstan ([a-z-]+)", step.en)
        allowed = flags_of(command[1] if command else report.evidence.kind)
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", step.en)) <= allowed, step.en


def words(name):
    return " ".join(screen(report_of(name), "en").split())


def test_an_overcharge_is_not_followed_by_the_sum_that_was_due_as_the_sum_spent():
    assert "Bill failed" in words("overcharges")
    assert "though more was deducted" in words("overcharges")
    assert "was deducted:" not in words("honest, with a ledger")


def test_a_pass_on_a_spent_budget_advises_a_higher_limit():
    assert "higher limit" in words("small budget")
    assert "Features not checked The budget was too small" in words("small budget")


def test_a_cache_that_passed_is_not_called_unmeasured():
    """Through a client, the cache is seen to work, and a session's hits stay unknown."""
    report = report_of("honest")
    cost = report.verdict.session_cost._replace(high=13.31, cache_measured=False)
    shown = screen(replace(report, verdict=replace(report.verdict, session_cost=cost)), "en")
    assert "depending on how often a long conversation hits" in " ".join(shown.split())
    assert "not measured" in words("swap")


def test_danger_is_red_though_the_label_is_only_suspicious():
    (name,) = (name for name in RUNS if name.startswith("Adds `curl"))
    assert '<header class="bad">' in render(report_page(report_of(name)), ".html", "en")


COMMAND = re.compile(
    r"[`“]sothstan ([^`”]+)[`”]|(?:[:：] *|^  )sothstan (.+?)(?:  |$| (?=do two|两家))",
    re.MULTILINE,
)


def quoted_commands():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                for quoted, bare in COMMAND.findall(node.value):
                    yield quoted or bare


def test_every_command_that_a_message_names_parses():
    commands = set(quoted_commands())
    assert len(commands) > 12
    for command in commands:
        words = shlex.split(command)
        words += ["FILE"] * command.endswith(" ")  # the message goes on with a path
        parser().parse_args(words)


def test_the_seller_is_given_just_the_requests_that_got_a_strangers_reply():
    crossed = []

    def cross(inner):
        def handle(call):
            reply = safety_cheats.CROSS(inner)(call)
            crossed.append(reply.id)
            return reply

        return handle

    report = safety_cheats.check(changes.sometimes(1 / 8, cross)).sealed.report
    given = {each.request_id for each in deciding(report, report.verdict)}
    assert set() < given <= set(crossed)


def test_a_cache_that_was_measured_is_checked_though_its_own_requests_were_skipped():
    evidence = report_of("honest").evidence
    run = replace(evidence.run, skipped=(Skip(Text("no need", "不必"), ("prompt_cache",)),))
    judged = judge(replace(evidence, run=run), IdentityTest(DEPTHS["standard"]))
    assert (judged.session_cost.cache_measured, judged.lines.cache.status) == (True, "passed")
