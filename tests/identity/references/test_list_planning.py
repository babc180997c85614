"""Which lists a run asks for, and what it makes of the attempts that gave none."""

import random
import re
from dataclasses import replace
from datetime import date

import cheats
import pytest
from support import URL, finding

import sothstan
from sothstan.identity.depths import DEPTHS
from sothstan.identity.interface import Beside, RunState
from sothstan.identity.references.asking import WORDINGS
from sothstan.identity.references.reference_test import ReferenceTest
from sothstan.identity.references.references import demo, marks_of
from sothstan.identity.standing import Reason
from sothstan.mock import CORAL, CORAL_MINI, DUNE, Relay, changes
from sothstan.mock.models import length_asked
from sothstan.render.check.advice import advice
from sothstan.render.check.headline import could_miss
from sothstan.render.check.summary import summary
from sothstan.types import Observation, Reply

STANDARD = DEPTHS["standard"]
REFUSE = cheats.refuse(400, "The prompt was blocked by the content filter", "content_filter")


def on_lists(change):
    return changes.only(lambda call: length_asked(call.prompt), change)


def run(*edits, served=CORAL, seed=0, **options):
    calls = []
    heard = on_lists(changes.before(lambda call: calls.append(call) or call))
    options = {"transport": Relay(served, *edits, heard, seed=seed), "concurrency": 1, **options}
    return sothstan.verify(
        URL, "coral", probes=["lists"], rng=random.Random(seed), **options
    ), calls


def is_whole(call):
    return call.cap > 2000


def test_an_honest_run_asks_for_many_short_lists_with_the_recorded_prompt():
    result, calls = run()
    assert (result.verdict.reason, len(calls)) == (Reason.MATCHES, STANDARD.short_lists)
    assert result.verdict.could_miss <= 0.2
    assert sum(map(is_whole, calls)) == 1
    assert {call.stream for call in calls[:3]} == {True, False}
    assert all(290 <= length_asked(call.prompt) <= 333 for call in calls)
    assert could_miss(result.sealed.report).en.count("Not tried: other efforts, large token") == 1


@pytest.mark.parametrize("tokens", [2, 3, 4.7])
def test_the_cap_follows_the_tokens_that_a_number_takes(tokens):
    served = replace(CORAL, count=lambda text: round(tokens * len(text.split())))
    result, calls = run(served=served)
    assert (result.verdict.identity.usable, len(calls)) == (STANDARD.short_lists,) * 2
    assert calls[-1].cap / tokens == pytest.approx(100, abs=5)


def test_light_thinking_leaves_the_lists_short():
    result, calls = run(served=replace(CORAL, thinks=150, quiet_at=()))
    assert (result.verdict.reason, len(calls)) == (Reason.MATCHES, STANDARD.short_lists)


@pytest.mark.parametrize(
    ("edits", "options"),
    [
        ([cheats.set_request(cap=None)], {}),
        ([on_lists(changes.swap(replace(CORAL, thinks=1500, quiet_at=())))], {}),
        ([changes.pad(5000)], {}),
        ([], {"price": "0.02/request"}),
    ],
    ids=["ignored cap", "heavy thinking", "hidden prompt", "price by the request"],
)
def test_lists_are_few_and_whole_where_a_request_costs_more_than_its_list(edits, options):
    result, calls = run(*edits, **options)
    assert (result.verdict.reason, result.verdict.replies) == (Reason.MATCHES, 9)
    assert all(map(is_whole, calls[3:]))


def test_a_substitute_whose_thinking_eats_the_short_cap_is_not_lost_from_the_sample():
    thinker = replace(DUNE, thinks=1500, quiet_at=())
    result, _ = run(on_lists(cheats.after_requests(3, changes.mix(thinker, 0.4))))
    assert result.verdict.reason is Reason.MIXED


@pytest.mark.parametrize(
    ("path", "when"),
    [
        ("unstreamed", lambda call: not call.stream),
        ("streamed", lambda call: call.stream),
        ("whole", is_whole),
    ],
)
def test_a_swap_on_one_path_only_is_flagged_and_the_path_named(path, when):
    result, _ = run(on_lists(changes.only(when, changes.swap(CORAL_MINI))))
    assert finding(result, "mixed_routing").figures["path"] == path


@pytest.mark.parametrize(
    ("edits", "options"),
    [
        ([on_lists(changes.only(lambda call: not call.stream, cheats.refuse(400, "no")))], {}),
        ([], {"stream": True}),
    ],
)
def test_a_path_that_was_not_tried_is_named(edits, options):
    result, calls = run(*edits, **options)
    assert (result.verdict.reason, result.findings) == (Reason.MATCHES, ())
    assert "Not tried: requests that are not streamed" in could_miss(result.sealed.report).en
    assert sum(not call.stream for call in calls) <= 2


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_lost_attempts_count_against_a_pass_though_they_were_retried(share):
    for seed in range(2):
        result, _ = run(on_lists(changes.sometimes(share, cheats.refuse(503, "broke"))), seed=seed)
        assert not result.verdict.claim_mismatch
        assert (result.verdict.could_miss or 1) > share
        assert finding(result, "lists_set_aside").figures["failed"]


def test_a_short_list_still_shows_a_replay():
    rng = random.Random(0)
    recorded = [CORAL.number_list(rng, 300) for _ in range(30)]
    published = replace(demo(), marks=frozenset().union(*map(marks_of, recorded)))

    def replay(call, reply):
        return replace(reply, text=", ".join(map(str, recorded.pop()[:96])), capped=True)

    result, _ = run(on_lists(changes.after(replay)), references=published)
    assert result.verdict.reason is Reason.WITHHELD
    assert list(finding(result, "lists_set_aside").figures) == ["replay"]


def test_asking_stops_at_a_filters_second_refusal_and_the_filter_is_named():
    result, calls = run(on_lists(REFUSE))
    report = result.sealed.report
    assert (result.verdict.label.value, len(calls)) == ("INCONCLUSIVE", 2)
    assert len({re.sub(r"\d", "", call.prompt) for call in calls}) == 2
    assert "safety filter" in summary(report)[0].text.en
    assert "tools" not in advice(report)[0].en


def test_after_one_refusal_few_lists_follow_and_none_in_that_wording():
    wordings = []

    def refuse_the_fifth(inner):
        def answer(call):
            wordings.append(re.sub(r"\d", "", call.prompt))
            return REFUSE(inner)(call) if len(wordings) == 5 else inner(call)

        return answer

    result, calls = run(on_lists(refuse_the_fifth))
    assert (result.verdict.reason, result.verdict.replies, len(calls)) == (Reason.MATCHES, 9, 10)
    assert wordings[4] not in wordings[5:]


def test_no_wording_sets_the_length_beside_the_range():
    for wording in WORDINGS["zh"]:
        assert not re.search(r"\{n\} ?个 ?1", wording)


def counting(tokens):
    """A tokenizer that spends so many tokens on a number with its comma, and one on a word."""

    def count(text):
        return round(sum(tokens if word[0].isdigit() else 1 for word in text.split()))

    return replace(CORAL_MINI, count=count)


@pytest.mark.parametrize(("tokens", "most"), [(3, 320), (4.7, 400)])
def test_the_first_lists_are_no_longer_than_the_tokenizer_needs(tokens, most):
    result, calls = run(served=counting(tokens))
    assert (result.verdict.reason, len(calls)) == (Reason.RIVAL, 3)
    assert all(84 * tokens <= call.cap <= most for call in calls)


@pytest.mark.parametrize("reported", [0, 130, 5000], ids=["none", "estimate", "hidden prompt"])
def test_an_opening_count_that_shows_nothing_leaves_room_for_any_tokenizer(reported):
    result, calls = run(changes.set_reply(input_tokens=reported), served=counting(4.7))
    assert (result.verdict.reason, [call.cap for call in calls]) == (Reason.RIVAL, [400] * 3)


@pytest.mark.parametrize(("tokens", "extra"), [(3, 0), (4.7, 3)])
def test_a_gateways_low_count_of_the_opening_leaves_the_lists_short(tokens, extra):
    served = replace(CORAL, count=counting(tokens).count)
    result, calls = run(changes.set_reply(input_tokens=250), served=served)
    assert (result.verdict.reason, len(calls)) == (Reason.MATCHES, STANDARD.short_lists + extra)
    assert result.verdict.could_miss <= 0.2


def test_the_openings_numbers_are_no_surplus_where_each_digit_is_a_token():
    served = replace(CORAL, count=counting(5).count)
    result = sothstan.verify(URL, "coral", transport=Relay(served), rng=random.Random(0))
    assert "extra_input_tokens" not in [each.kind for each in result.verdict.findings]


def test_naming_a_model_takes_three_lists_at_a_time():
    test = ReferenceTest(demo(), "any", STANDARD, date.today(), claimed=False)
    seen, sizes, rng = [], [], random.Random(0)
    for each in test.rounds(RunState(rng, seen)):
        sizes.append(len(each.requests) + len(each.closing))
        for request in (*each.requests, *each.closing):
            model = (CORAL, CORAL, CORAL_MINI)[len(seen) % 3]  # which keeps the question open
            reply = Reply(", ".join(map(str, model.number_list(rng, 300))))
            seen.append(Observation(request.id, answer=request.normalise(reply)))
    assert set(sizes) == {3} and len(sizes) > 1


def test_the_other_probes_wait_while_a_rival_is_ahead():
    test = ReferenceTest(demo(), "coral", STANDARD, date.today())
    seen, rng = [], random.Random(0)
    rounds = test.rounds(RunState(rng, seen))
    for request, model in zip(next(rounds).requests, (CORAL, DUNE, DUNE), strict=True):
        reply = Reply(", ".join(map(str, model.number_list(rng, 300))))
        seen.append(Observation(request.id, answer=request.normalise(reply)))
    assert test.evidence(seen).outcome is Reason.UNDECIDED
    assert next(rounds).beside is Beside.COUNTS


def test_a_relay_that_refuses_short_prompts_is_asked_in_the_longer_wordings():
    refuse = changes.only(
        lambda call: len(call.prompt) < 300, cheats.refuse(400, "prompt too short")
    )
    result = sothstan.identify(URL, "coral", transport=Relay(CORAL, refuse), concurrency=1)
    assert result.identity.candidates == ("coral",)
    assert [each.get("fault") for each in result.report["observations"]].count("short") == 2
