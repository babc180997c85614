"""Relays that keep the real model for what looks like a test, or for the start of a run."""

import json
import random
from dataclasses import replace

import cheats
import pytest
from support import AQUA_BASELINE, BREEZE_BASELINE, ROOT, check, collect, finding, kinds, label

from sothstan import load_baseline
from sothstan.identity.agent_context import dressed
from sothstan.identity.baselines.questions import QUESTIONS
from sothstan.mock import AQUA, BREEZE, Model, changes
from sothstan.storage.records import now
from sothstan.types import Request, RequestId

ONLY = {"probes": ["work"]}
AS_AQUA = changes.set_reply(model="aqua")
STORED = ROOT / "tests/stored/format1/baselines"
OLD_AQUA, OLD_BREEZE = (
    replace(load_baseline(STORED / f"{name}.json"), date=now()) for name in ("aqua", "breeze")
)
STRANGER = Model("stranger", kinship=0)


def coverage(result):
    return next(each for each in result.verdict.probes if each.probe == "work")


def dress_sensitive(call):
    """Under any system prompt it answers as another model would."""
    return replace((STRANGER if call.system else AQUA)(call), model="aqua")


@pytest.mark.parametrize(
    "when",
    [
        lambda call: len(json.dumps(call.body)) >= 1500,
        lambda call: len(json.dumps(call.body)) >= 5000,
        lambda call: call.tools,
        lambda call: len(call.turns) > 1,
        lambda call: call.stream,
    ],
    ids=["long", "longer", "tools", "turns", "streamed"],
)
def test_a_cheaper_model_for_real_work_is_named(when):
    result = check(changes.only(when, changes.swap(BREEZE)), AS_AQUA, **ONLY)
    assert finding(result, "work_diverted").figures["substitute"] == "breeze"


def test_a_default_check_flags_it_and_a_few_padded_tokens_do_not_hide_it():
    result = check(changes.only(lambda c: c.tools, changes.swap(BREEZE)), changes.pad(9), AS_AQUA)
    assert (label(result), kinds(result, "alarm")) == ("SUSPICIOUS", {"work_diverted"})


def test_a_substitute_with_no_baseline_or_an_older_one_is_found():
    unknown = check(changes.only(lambda c: c.tools, changes.swap(STRANGER)), **ONLY)
    assert finding(unknown, "work_diverted").figures["substitute"] is None
    older = check(
        changes.only(lambda c: c.tools, changes.swap(BREEZE)), rivals=[OLD_BREEZE], **ONLY
    )
    assert finding(older, "work_diverted").figures["substitute"] == "breeze"


def test_a_model_whose_answers_the_dress_changes_is_compared_in_that_dress():
    model = type("Sensitive", (), {"name": "aqua", "__call__": staticmethod(dress_sensitive)})()
    claimed = collect(model, samples=24, **ONLY)
    for seed in range(8):
        result = check(served=model, claimed=claimed, seed=seed, **ONLY)
        assert (kinds(result, "alarm"), coverage(result).status) == (set(), "checked")


def test_over_another_protocol_unfamiliar_answers_withhold_a_pass_and_accuse_nobody():
    result = check(changes.only(lambda c: c.tools, changes.swap(STRANGER)), AS_AQUA, api="messages")
    assert (label(result), kinds(result, "alarm")) == ("INCONCLUSIVE", set())


def test_thinking_that_spills_beside_a_banner_accuses_nobody():
    spill = cheats.spill(lambda call: "so now then maybe pick one word each fine")
    result = check(spill, cheats.around("[Served by Acme]\n"))
    assert (result.verdict.reason, kinds(result, "alarm")) == ("matches", {"text_added"})


def test_an_older_baseline_passes_and_lists_it_as_not_checked():
    result = check(claimed=OLD_AQUA, rivals=[OLD_BREEZE])
    assert (label(result), kinds(result)) == ("AUTHENTIC", set())
    assert (coverage(result).status, "collect it again" in coverage(result).why.en) == (
        "not_run",
        True,
    )


def test_an_endpoint_that_takes_no_tools_is_recorded_and_checked_without():
    refuse = changes.only(lambda call: call.tools, cheats.refuse(400, "tools are not supported"))
    claimed = collect(AQUA, refuse, samples=24, **ONLY)
    cheat = changes.only(lambda call: call.system, changes.swap(BREEZE))
    assert "work_diverted" in kinds(check(cheat, refuse, claimed=claimed, **ONLY))


def test_an_endpoint_that_does_not_stream_is_still_checked():
    refuse = changes.only(lambda call: call.stream, cheats.refuse(400, "no"))
    assert coverage(check(refuse, **ONLY)).status == "checked"


def test_the_dress_is_long_bounded_and_never_the_same():
    rng, request = random.Random(0), Request(RequestId("x"), ("Hello.",), 16)
    drawn = [dressed(request, rng, turns=True, tools=True) for _ in range(200)]
    assert len({each.system for each in drawn}) == len(drawn)
    assert all(3000 < len(each.system) < 5000 and "<" not in each.system for each in drawn)
    assert {each.turns[-1] for each in drawn} == {"Hello."}


def test_a_default_collect_fits_its_budget():
    assert AQUA_BASELINE.size + len(AQUA_BASELINE.observations) <= 650


@pytest.mark.parametrize("honest_for", [20, 55, 80])
@pytest.mark.parametrize("baselines", [(AQUA_BASELINE, BREEZE_BASELINE), (OLD_AQUA, OLD_BREEZE)])
def test_a_swap_late_in_a_run_is_flagged(honest_for, baselines):
    late = cheats.after_requests(honest_for, changes.swap(BREEZE))
    result = check(late, AS_AQUA, claimed=baselines[0], rivals=baselines[1:])
    assert result.verdict.claim_mismatch


@pytest.mark.parametrize("depth", ["quick", "standard"])
def test_questions_open_and_end_a_run_and_no_long_stretch_lacks_them(depth):
    sent = []
    check(changes.before(lambda call: sent.append(call.prompt) or call), depth=depth)
    marks = "".join("q" if prompt.startswith(QUESTIONS) else "-" for prompt in sent[1:])
    assert marks.endswith("q" * 8)
    assert marks.index("q") < 10
    assert "-" * 35 not in marks
