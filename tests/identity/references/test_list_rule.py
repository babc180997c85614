import datetime
import random
from dataclasses import fields, replace
from functools import cache

import pytest

from sothstan.catalog.prices import Price
from sothstan.identity.references import contest
from sothstan.identity.references.naming import identify
from sothstan.identity.references.references import References, built_in, demo
from sothstan.identity.references.rule import Claim, Quota, judge
from sothstan.identity.references.scores import Scores
from sothstan.identity.references.screening import NumberList, Thinking
from sothstan.identity.standing import Path, Reason
from sothstan.mock.models import AQUA, BREEZE, CORAL, CORAL_MINI, DUNE, FERN, FERN_FAST, Model

TODAY = datetime.date(2027, 1, 1)
STANDARD = Quota(9, 15)
LIGHT, HEAVY, UNSEEN = Thinking


@cache
def _written(name):
    model = next(
        m for m in (AQUA, BREEZE, CORAL, CORAL_MINI, DUNE, FERN, FERN_FAST) if m.name == name
    )
    rng = random.Random(name)
    return [tuple(model.number_list(rng, 300)) for _ in range(36)]


def lists(model, count=15, thinking=LIGHT):
    return [NumberList(numbers, thinking) for numbers in _written(model.name)[:count]]


def drafted(model, share, thinking):
    """As from a model that thought at length: partly its habits, partly chance."""
    rng = random.Random(0)
    return [
        NumberList(
            tuple(rng.randint(1, 355) if rng.random() < share else n for n in each), thinking
        )
        for each in _written(model.name)[:15]
    ]


def edited(**changes):
    """The demo references, with the fields of some models changed."""
    models = (replace(m, **changes.get(m.name.replace("-", "_"), {})) for m in demo().models)
    return replace(demo(), models=tuple(models))


def ask(decide, supply):
    asked = 0
    while (result := decide(supply[:asked])).more and asked < len(supply):
        asked += result.more
    return result


def check(supply, claim="coral", family=None, quota=STANDARD, references=None, today=TODAY):
    references = references or demo()
    return ask(lambda some: judge(references, Claim(claim, family), some, quota, today), supply)


def used(standing):
    return standing.usable


@pytest.mark.parametrize(("needed", "missed"), [(5, 0.53), (9, 0.34), (30, 0.12)])
def test_a_pass_takes_its_lists_and_says_what_it_could_miss(needed, missed):
    standing = check(lists(CORAL, 36), quota=Quota(needed, 36))
    assert (standing.outcome, used(standing)) == (Reason.MATCHES, needed)
    assert standing.could_miss == pytest.approx(missed, abs=0.015)
    short = check(lists(CORAL, needed - 1), quota=Quota(needed, 36))
    assert (short.outcome, short.all_fit, short.could_miss) == (Reason.TOO_FEW, True, None)


@pytest.mark.parametrize("served", [CORAL_MINI, DUNE])
def test_a_swap_stops_at_three_lists(served):
    standing = check(lists(served))
    assert (standing.outcome, standing.rival, used(standing)) == (Reason.RIVAL, served.name, 3)
    assert standing.decisive
    assert standing.share.high == 1


def test_a_narrow_lead_or_an_unsteady_claim_takes_a_second_look():
    for references in (rescored(5, 0.1), edited(coral={"fit_spread": 2})):
        standing = check(lists(DUNE), references=references)
        assert (standing.outcome, used(standing)) == (Reason.RIVAL, 6)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_fewer_than_three_lists_settle_nothing(count):
    for served in (CORAL, DUNE):
        standing = judge(demo(), Claim("coral"), lists(served, count), Quota(1, 9), TODAY)
        assert (standing.outcome, standing.more) == (Reason.TOO_FEW, 3 - count)
        assert not standing.all_fit


@pytest.mark.parametrize("served", [FERN, FERN_FAST])
def test_twins_neither_pass_nor_accuse_each_other(served):
    standing = check(lists(served), "fern")
    assert (standing.outcome, standing.twins) == (Reason.RIVAL_ALIKE, ("fern-fast",))


def test_a_pass_needs_a_lead_over_every_rival():
    strangers = edited(fern={"twins": ()}, fern_fast={"twins": ()})
    both = lists(FERN, 36) + lists(FERN_FAST, 36)
    fern, fast = (demo().models.index(demo().get(name)) for name in ("fern", "fern-fast"))
    level = sorted(
        both, key=lambda each: abs((g := demo().score(each.numbers).gaps)[fern] - g[fast])
    )
    standing = judge(strangers, Claim("fern"), level[:9], Quota(9, 9), TODAY)
    assert standing.fit > 0.9
    assert standing.outcome is Reason.UNDECIDED


def test_a_dated_version_counts_as_the_claim():
    references = edited(coral_mini={"line": demo().get("coral").line})
    assert check(lists(CORAL_MINI), references=references).outcome is Reason.MATCHES


def test_a_model_filed_under_another_is_its_twin():
    references = edited(coral={"aliases": ("pearl",), "twins": ("pearl",)})
    assert check(lists(CORAL), "pearl", references=references).twins == ("coral",)
    assert check(lists(CORAL), "coral", references=references).outcome is Reason.RIVAL_ALIKE
    assert identify(references, lists(CORAL, 3)).candidates == ("coral", "pearl")


def test_references_with_no_rival_exclude_nothing():
    everyone = tuple(model.name for model in demo().models if model.name != "coral")
    standing = check(lists(CORAL), references=edited(coral={"twins": everyone}))
    assert (standing.outcome, standing.rival, standing.could_miss) == (Reason.RIVAL_ALIKE, None, 1)


@pytest.mark.parametrize("stranger", [AQUA, BREEZE])
def test_a_stranger_is_unfamiliar_and_nobody_is_named(stranger):
    standing = check(lists(stranger))
    assert (standing.outcome, standing.share) == (Reason.REJECTED, None)
    assert standing.candidates == ()


def test_a_mix_names_the_model_mixed_in():
    supply = lists(CORAL)
    supply[1], supply[4], supply[7] = lists(DUNE, 3)
    standing = check(supply)
    assert (standing.outcome, standing.rival, used(standing)) == (Reason.MIXED, "dune", 9)
    assert 0 < standing.share.low < standing.share.estimate == 0.33 < standing.share.high < 0.9
    assert not standing.decisive


def test_one_stray_list_never_accuses_and_among_steady_models_withholds_a_pass():
    supply = lists(CORAL)
    supply[3:4] = lists(DUNE, 1)
    assert (check(supply).outcome, used(check(supply))) == (Reason.UNDECIDED, 15)
    wobbly = check(supply, references=edited(coral={"fit_spread": 2.5}, dune={"fit_spread": 2.5}))
    assert wobbly.outcome is Reason.MATCHES
    assert wobbly.could_miss > check(lists(CORAL)).could_miss


@pytest.mark.parametrize("share", [0.2, 0.36, 0.6])
def test_intervals_and_could_miss_hold_the_true_share(share):
    rng, wrong = random.Random(share), 0
    for _ in range(100):
        pairs = zip(rng.sample(lists(CORAL), 15), lists(CORAL_MINI), strict=True)
        standing = check([other if rng.random() < share else own for own, other in pairs])
        wrong += (standing.could_miss or 1) < share
        wrong += bool(standing.share) and not standing.share.low <= share <= standing.share.high
    assert wrong <= 5


def test_it_never_asks_beyond_the_quota():
    rng = random.Random(0)
    pool = [each for model in (CORAL, CORAL, CORAL_MINI, AQUA) for each in lists(model, 8)]
    for count in list(range(12)) * 4:
        some = rng.sample(pool, count)
        for claim in ("coral", "coral-2"):
            more = judge(demo(), Claim(claim), some, Quota(5, 9), TODAY).more
            assert 0 <= more <= max(0, 9 - count)


@pytest.mark.parametrize(("days", "outcome"), [(90, Reason.RIVAL), (91, Reason.SUCCESSOR)])
def test_an_old_name_may_point_at_its_successor_and_at_nothing_else(days, outcome):
    today = datetime.date(2026, 12, 31) + datetime.timedelta(days)
    references = edited(coral={"successors": ("dune",)})
    assert check(lists(DUNE), references=references, today=today).outcome is outcome
    assert check(lists(CORAL_MINI), references=references, today=today).outcome is Reason.RIVAL
    assert check(lists(CORAL), references=references, today=today).outcome is Reason.MATCHES


def test_heavy_thinking_excuses_only_what_it_could_have_produced():
    assert check(lists(DUNE, thinking=HEAVY)).outcome is Reason.RIVAL
    assert check(lists(CORAL, thinking=HEAVY)).outcome is Reason.MATCHES
    near_chance = check(drafted(DUNE, 0.1, HEAVY)[:3])
    assert (near_chance.outcome, near_chance.decisive) == (Reason.THINKING, False)
    assert near_chance.candidates == ("dune",)


def rescored(gap, fit, rival="coral-mini"):
    """References by which the rival leads coral by `gap` in every list, and coral has this fit."""
    names = [model.name for model in demo().models]
    gaps = tuple({"coral": gap, rival: 0}.get(name, 30) for name in names)
    fits = tuple({"coral": fit, rival: 1}.get(name, 0) for name in names)

    class Fixed(References):
        def score(self, numbers):
            return Scores(gaps, fits, 0)

    return Fixed(**{field.name: getattr(demo(), field.name) for field in fields(References)})


def test_thinking_may_leave_a_model_nearer_to_a_sibling_but_not_to_a_stranger():
    heavy = lists(CORAL, thinking=HEAVY)
    assert check(heavy, references=rescored(6, 0.5)).outcome is Reason.THINKING
    assert check(heavy, references=rescored(6, 0.1)).outcome is Reason.RIVAL
    assert check(heavy, references=rescored(6, 0.5, "dune")).outcome is Reason.RIVAL
    assert check(lists(CORAL), references=rescored(6, 0.5)).outcome is Reason.RIVAL


@pytest.mark.parametrize(
    ("gap", "price", "outcome"),
    [
        (5, 1, Reason.RIVAL),
        (5, 5, Reason.UNDECIDED),
        (5, 9, Reason.UNDECIDED),
        (10, 5, Reason.RIVAL),
    ],
)
def test_a_relative_that_is_no_cheaper_needs_far_more_evidence(monkeypatch, gap, price, outcome):
    prices = {"coral": Price(1, 5), "coral-mini": Price(1, price)}
    monkeypatch.setattr(contest, "list_price", prices.get)
    monkeypatch.setattr(contest, "is_cheaper", contest.is_cheaper.__wrapped__)
    assert check(lists(CORAL), references=rescored(gap, 0.3)).outcome is outcome


@pytest.mark.parametrize(
    ("served", "claim", "outcome"),
    [
        (DUNE, "coral", Reason.RIVAL_VIA_CLIENT),
        (CORAL_MINI, "coral", Reason.RIVAL_VIA_CLIENT),
        (CORAL_MINI, "coral-mini-2", Reason.UNDECIDED),
        (AQUA, "coral", Reason.UNDECIDED),
        (CORAL, "coral", Reason.MATCHES),
    ],
)
def test_through_a_client_only_another_vendor_or_a_cheaper_tier_accuses(served, claim, outcome):
    references = edited(coral={"aliases": ("coral-mini-2",)})
    found = judge(references, Claim(claim, through_client=True), lists(served, 9), STANDARD, TODAY)
    assert (found.outcome, found.decisive) == (outcome, False)
    assert found.outcome.label != "MISMATCH"


def test_drafted_lists_accuse_only_where_thinking_is_seen_to_be_light():
    assert check(drafted(DUNE, 0.1, LIGHT)).outcome is Reason.RIVAL
    assert check(drafted(DUNE, 0.1, UNSEEN)[:3]).outcome is Reason.THINKING
    assert check(lists(DUNE, thinking=UNSEEN)).outcome is Reason.RIVAL


def test_lists_of_a_generator_or_with_tools_never_accuse():
    with_tools = [each._replace(paths=frozenset([Path.TOOLS])) for each in lists(DUNE)]
    for supply in (drafted(CORAL, 1, LIGHT), with_tools):
        assert check(supply).outcome is Reason.UNDECIDED


@pytest.mark.parametrize(
    ("served", "family", "outcome"),
    [
        (DUNE, CORAL.family, Reason.OTHER_FAMILY),
        (DUNE, "a family with no reference", Reason.OTHER_FAMILY),
        (DUNE, None, Reason.NO_BASELINE),
        (CORAL_MINI, CORAL.family, Reason.NO_BASELINE),
        (AQUA, DUNE.family, Reason.NO_BASELINE),
    ],
)
def test_a_model_with_no_reference_is_accused_only_by_another_family(served, family, outcome):
    standing = check(lists(served), "new", family)
    assert standing.outcome is outcome
    assert standing.closest


def test_a_wobbly_model_does_not_accuse_a_new_one():
    standing = check(lists(DUNE), "new", CORAL.family, references=edited(dune={"fit_spread": 2}))
    assert standing.outcome is Reason.NO_BASELINE


@pytest.mark.parametrize(
    ("served", "names", "most"),
    [(CORAL, {"coral"}, 2), (FERN, {"fern", "fern-fast"}, 7), (BREEZE, set(), 2)],
)
def test_identify_names_one_a_few_or_none_with_few_lists(served, names, most):
    named = ask(lambda some: identify(demo(), some), lists(served))
    assert set(named.candidates) == names
    assert 2 <= named.usable <= most
    assert named.closest == next(iter(named.fits))


def test_a_new_model_is_not_accused_for_writing_near_chance_as_gpt_4o_does():
    rng, like_it = random.Random(0), []
    for name in map(str, range(15)):
        stranger = Model(name, family=name)
        written = [NumberList(tuple(stranger.number_list(rng, 300)), LIGHT) for _ in range(5)]
        standing = judge(built_in(), Claim("new", "claude"), written, Quota(3, 9), TODAY)
        assert standing.outcome is not Reason.OTHER_FAMILY
        like_it += standing.candidates
    assert "gpt-4o" in like_it
