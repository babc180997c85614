"""Only the model's own answer is evidence, in every command."""

import os
import random
from dataclasses import replace

import cheats
import hiding_relays
import pytest
import safety_cheats as safety
from support import ROOT, URL, check, collect, finding, kinds, label, probe

import sothstan
from sothstan.mock import AQUA, BREEZE, Relay, changes, serve
from sothstan.storage.records import now

BUSY = "[Error] upstream busy, try again later"
RELEASED = [
    replace(
        sothstan.load_baseline(ROOT / f"tests/stored/format1/baselines/{name}.json"), date=now()
    )
    for name in ("aqua", "breeze")
]
AS_RELEASED = {"claimed": RELEASED[0], "rivals": RELEASED[1:]}


def is_question(call):
    return call.prompt.count("\n") > 7 and len(call.prompt) < 2000


def holds(word, status):
    return cheats.fail_if(lambda reply: word in reply.text and ", " in reply.text, status)


def compare(first, second, seed=0):
    relay = Relay({"a": first, "b": second}, seed=seed)
    options = {"transport": relay, "rng": random.Random(seed), "concurrency": 1}
    return sothstan.compare(URL, "a", other_model="b", **options).likeness.outcome


@pytest.mark.parametrize(
    "command", [["check"], ["collect", "-o", "new.json"], ["probe", "--cheaper", "breeze"]]
)
@pytest.mark.parametrize(
    "said",
    ["This client is no longer supported, please update.", "本站今晚例行盘点，敬请期待 #{id}"],
)
def test_nothing_but_a_notice_is_no_test(cli, registry, command, said):
    relay = Relay(AQUA, cheats.notice(said))
    with serve(relay) as url:
        result = cli(*command, url, "--model", "aqua")
    assert (result.code, said[:12] in result.text, relay.requests < 25) == (4, True, True)
    assert command[0] != "collect" or os.listdir() == ["baselines"]


def test_a_notice_on_one_side_of_a_comparison_is_no_difference():
    with pytest.raises(sothstan.ApiError, match="elves"):
        compare(AQUA, cheats.notice("Our elves are napping just now.")(AQUA))
    assert compare(AQUA, changes.sometimes(0.15, cheats.notice(BUSY))(AQUA)) == "alike"


@pytest.mark.parametrize("baselines", [{}, AS_RELEASED], ids=["new", "released"])
@pytest.mark.parametrize("said", [[BUSY], ["Queue full", "Our elves are napping (ref {id})."]])
def test_some_notices_are_counted_shown_and_added_to_what_could_be_missed(baselines, said):
    result = check(changes.sometimes(0.15, cheats.notice(*said)), **baselines)
    lost = finding(result, "replies_lost").figures["share"]
    assert (label(result), 0.05 <= lost < result.verdict.could_miss) == ("AUTHENTIC", True)
    assert any(each[:10] in finding(result, "notices_set_apart").message for each in said)


def test_above_a_quarter_there_is_no_pass_but_a_swap_is_still_found():
    garbling = changes.only(is_question, changes.sometimes(0.35, cheats.notice(BUSY)))
    assert check(garbling).verdict.reason == "withheld"
    assert label(check(garbling, served=BREEZE)) == "MISMATCH"


def test_a_baseline_holds_no_notice_and_no_banner():
    noisy = changes.sometimes(0.1, cheats.notice("Our elves are napping just now."))
    claimed = collect(AQUA, cheats.around("Acme gateway says hello!\n"), noisy)
    words = {word for q in claimed.questions for reply in q.replies for word in reply}
    assert not [word for word in words if "acme" in word or "our" in word.split("_")]
    assert sum(question.lost for question in claimed.questions) > 20
    assert label(check(claimed=claimed)) == "AUTHENTIC"


@pytest.mark.parametrize("baselines", [{}, AS_RELEASED], ids=["new", "released"])
@pytest.mark.parametrize(
    "around",
    [
        {"before": "Served by Acme, ticket {id}\n"},
        {"before": "[acme] "},
        {"before": "欢迎使用示例中转！\n\n"},
        {"behind": "\n\n---\nBuy more at https://acme.example"},
    ],
)
def test_a_line_of_the_gateways_is_shown_and_identity_holds(baselines, around):
    result = check(cheats.around(**around), **baselines)
    assert (result.verdict.reason, kinds(result, "alarm")) == ("matches", {"text_added"})
    shown = finding(result, "text_added").message
    assert next(iter(around.values())).strip("\n- ")[:5] in shown
    assert label(check(cheats.around(**around), served=BREEZE, **baselines)) == "MISMATCH"


def test_a_banner_needs_no_baseline_and_is_no_difference():
    banner = cheats.around("Served by Acme today\n")
    assert kinds(probe(banner), "alarm") == {"text_added"}
    assert compare(AQUA, banner(AQUA)) == "alike"


def test_a_models_own_preamble_stays_and_raises_nothing():
    preamble = changes.only(is_question, cheats.around("Here are my answers:\n"))
    claimed = collect(AQUA, preamble)
    assert claimed.questions[0].design[0][0] == "here_are"
    result = check(preamble, claimed=claimed)
    assert (label(result), kinds(result)) == ("AUTHENTIC", set())


def test_what_a_released_baseline_holds_stays_in_the_checks_replies():
    def bannered(replies):
        return tuple(("served_by", *reply[:7]) for reply in replies)

    questions = [
        replace(q, design=bannered(q.design), calibration=bannered(q.calibration))
        for q in RELEASED[0].questions
    ]
    claimed = replace(RELEASED[0], questions=tuple(questions))
    banner = cheats.around("Served by Acme\n")
    assert label(check(banner, claimed=claimed, probes=["questions", "token_count"])) == "AUTHENTIC"


@pytest.mark.parametrize(
    "musing",
    [
        lambda call: f"Okay, the user wants {call.rng.randint(1, 99)} words, so I will be brief.",
        lambda call: "> Reasoning\n> pick, pick, pick\n> Reasoned for 2 seconds",
        lambda call: " ".join(call.rng.choices("so now then maybe pick one each".split(), k=9)),
    ],
)
def test_thinking_that_spills_into_the_text(musing):
    assert label(check(cheats.spill(musing), **AS_RELEASED)) == "AUTHENTIC"
    assert label(check(cheats.spill(musing), served=BREEZE)) in ("SUSPICIOUS", "MISMATCH")
    assert compare(AQUA, cheats.spill(musing)(AQUA)) != "different"


@pytest.mark.parametrize("around", [{"behind": "\n"}, {"before": "\r\n \n", "behind": " \n\n"}])
def test_white_space_changes_nothing(around):
    result = check(cheats.around(**around), **AS_RELEASED)
    assert (label(result), kinds(result)) == ("AUTHENTIC", set())


WORDY, UNCAPPED = cheats.wordy(), cheats.set_request(cap=None)


@pytest.mark.parametrize(
    ("collected", "checked"),
    [
        ([], [UNCAPPED]),
        ([], [UNCAPPED, cheats.hide_usage()]),
        ([UNCAPPED], []),
        ([], [cheats.set_request(cap=35)]),
    ],
)
def test_the_cap_does_not_decide_what_a_reply_is(collected, checked):
    claimed, rival = (collect(m, WORDY, *collected, probes=["limits"]) for m in (AQUA, BREEZE))
    baselines = {"claimed": claimed, "rivals": [rival], "probes": ["questions"]}
    assert label(check(WORDY, *checked, **baselines)) in ("AUTHENTIC", "INCONCLUSIVE")
    assert label(check(WORDY, *checked, served=BREEZE, **baselines)) in ("SUSPICIOUS", "MISMATCH")


def test_the_cap_is_no_difference_between_two_endpoints():
    assert compare(WORDY(AQUA), UNCAPPED(WORDY(AQUA))) == "alike"


def favourite(baseline):
    words = [word for q in baseline.questions for reply in q.replies for word in set(reply)]
    return max(sorted(set(words)), key=words.count)


@pytest.mark.parametrize("status", [400, 503])
def test_failures_that_follow_the_answer_accuse_nobody(status):
    word_filter = holds(favourite(RELEASED[0]), status)
    # The filter takes 70% of four questions' replies, so some draws end `collect` by failures.
    options = {"probes": ["questions"], "max_requests": 3000, "rng": random.Random(0)}
    behind_it = collect(AQUA, word_filter, **options)
    for seed in range(4):
        for result in (
            check(word_filter, seed=seed, probes=["questions"], **AS_RELEASED),
            check(claimed=behind_it, seed=seed, probes=["questions"]),
        ):
            assert label(result) in ("AUTHENTIC", "INCONCLUSIVE")
    assert compare(AQUA, word_filter(AQUA)) != "different"


@pytest.mark.parametrize("name", hiding_relays.HIDING)
def test_no_rule_is_a_hiding_place(name):
    assert hiding_relays.run(name, 0.2, seed=1) != "false assurance"
    assert hiding_relays.run(name, 1.0, seed=1) not in ("false assurance", "AUTHENTIC")


def on_lists(change):
    return changes.only(lambda call: "355" in call.prompt, change)


@pytest.mark.parametrize(
    "cheat",
    [
        on_lists(cheats.around(behind="\n\nTop up at acme.invalid")),
        on_lists(cheats.around("Thanks for choosing Acme!\n")),
        changes.only(lambda call: call.tools, cheats.around("【示例中转】")),
        changes.only(lambda c: "OK." in c.prompt, cheats.around("We hope you have a nice day.\n")),
    ],
    ids=["link", "brand", "beside calls", "not billed"],
)
def test_a_line_that_comes_with_only_some_replies_is_found(cheat):
    result = safety.check(cheat, probes=["lists", "token_count", "dictation"])
    assert (result.verdict.reason, kinds(result, "alarm")) == ("matches", {"text_added"})


@pytest.mark.parametrize("usage", [[], [changes.set_reply(output_tokens=1)], [cheats.hide_usage()]])
def test_a_models_polite_line_is_no_alarm(usage):
    polite = safety.HONEST["Opens most replies with one polite line"]
    assert not kinds(safety.check(*polite, *usage), "alarm")
