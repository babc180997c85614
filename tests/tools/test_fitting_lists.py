import datetime
import gzip
import json
import random
from dataclasses import replace

import bench_lists
import fit_references
import numpy as np
import pytest
from gen_demo_references import demo_document
from number_lists.discriminants import blend
from number_lists.recordings import read_recordings
from number_lists.splits import parts
from number_lists.tables import flagged, rate
from number_lists.trials import CASES, Endpoint, Pooled, Result, Trial, served

import sothstan
from sothstan.identity.depths import DEPTHS
from sothstan.identity.references.reference_test import ReferenceTest
from sothstan.identity.references.references import built_in, demo
from sothstan.identity.references.rule import Claim, Quota, judge
from sothstan.identity.references.screening import NumberList
from sothstan.identity.standing import Reason
from sothstan.mock import AQUA, BREEZE, CORAL, CORAL_MINI, DUNE, Relay
from sothstan.mock.calls import Completion
from sothstan.mock.models import length_asked
from sothstan.storage.registry import load_references, references_from_json


def recording(model, count=12, day="2026-12-01", **fields):
    rng = random.Random(f"{model.name} {day}")
    entry = {
        "family": model.family,
        "channels": [day],
        "first_recorded": day,
        "last_recorded": None,
    }
    common = {"model": model.name, "recording": 1, "effort": "default", **fields}
    lists = [
        {**common, "condition": 1 + at % 12, "numbers": model.number_list(rng, 300)}
        for at in range(count)
    ]
    return {"models": {model.name: entry}, "lists": lists}


def saved(folder, *documents):
    paths = [folder / f"{at}.json{'.gz' * (at % 2)}" for at in range(len(documents))]
    for path, document in zip(paths, documents, strict=True):
        data = json.dumps(document).encode()
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return paths


def fitted(paths, out):
    fit_references.main([*map(str, paths), "--out", str(out)])
    return load_references(out)


def test_two_models_from_several_files_in_any_order(tmp_path):
    later = recording(AQUA, day="2026-12-20", effort="minimal/low")
    paths = saved(tmp_path, recording(AQUA), recording(BREEZE, effort="high"), later)
    references = fitted(paths, tmp_path / "one.json")
    assert fitted(paths[::-1], tmp_path / "other.json").digest == references.digest

    aqua, breeze = references.models
    assert (aqua.first_recorded, aqua.last_recorded) == ("2026-12-01", "2026-12-20")
    assert (aqua.lists, aqua.effort, aqua.heavy, aqua.twins) == (24, "minimal", False, ())
    assert (breeze.effort, breeze.heavy) == ("high", True)
    assert references.replayed(later["lists"][0]["numbers"])

    rng, today = random.Random(0), datetime.date(2027, 1, 1)
    outcomes = {}
    for model in (AQUA, BREEZE, DUNE):
        lists = [NumberList(tuple(model.number_list(rng, 300))) for _ in range(9)]
        outcomes[model.name] = judge(references, Claim("aqua"), lists, Quota(9, 9), today).outcome
    assert outcomes.pop("dune") not in (Reason.MATCHES, Reason.RIVAL)
    assert outcomes == {"aqua": Reason.MATCHES, "breeze": Reason.RIVAL}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (recording(AQUA), "two or more"),
        (recording(BREEZE, 11), "breeze: a model needs 12"),
        ({"lists": []}, "'models' is missing"),
        ([], "Cannot read"),
        ({"models": {}, "lists": [{"model": "x", "numbers": [1] * 99}]}, "not among the models"),
        ({"models": {}, "lists": [{"model": "aqua", "numbers": [356] * 99}]}, "1 to 355"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_recordings_that_cannot_be_fitted_write_nothing(tmp_path, second, cause):
    with pytest.raises(SystemExit, match=cause):
        fitted(saved(tmp_path, recording(AQUA), second), tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_a_successor_is_a_later_version_of_the_same_tier(tmp_path):
    names = ("claude-opus-5", "claude-opus-6", "claude-haiku-6")
    paths = saved(tmp_path, *(recording(replace(AQUA, name=name)) for name in names))
    successors = {m.name: m.successors for m in fitted(paths, tmp_path / "out.json").models}
    assert successors == dict(zip(names, [("claude-opus-6",), (), ()], strict=True))


def test_recordings_are_never_overwritten(tmp_path):
    paths = saved(tmp_path, recording(AQUA), recording(BREEZE))
    with pytest.raises(SystemExit, match="holds no references"):
        fitted(paths[1:], paths[0])
    assert len(read_recordings(paths).lists) == 24


def test_the_packaged_demo_is_what_the_fit_gives_today():
    fresh, numbers = (
        references_from_json(demo_document(), "demo"),
        CORAL.number_list(random.Random(0), 300),
    )
    assert fresh.marks == demo().marks
    for each in (tuple(numbers), tuple(numbers[:100])):
        assert fresh.score(each).gaps == pytest.approx(demo().score(each).gaps, abs=0.05)


def test_blending_finds_the_weight_that_makes_scores_true_odds():
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=4000)
    log_odds = np.eye(4)[classes] + rng.normal(size=(4000, 4))
    weights = blend(np.array([4 * log_odds, rng.normal(size=(4000, 4)), -(log_odds**3)]), classes)
    assert weights == pytest.approx([0.25, 0, 0], abs=0.04)


def test_no_held_out_list_is_fitted_on_or_served_twice(tmp_path):
    again = recording(CORAL, 36, "2026-12-02", recording=2)
    heavy = recording(DUNE, 36, "2026-12-03", recording=2, effort="max")
    data = read_recordings(saved(tmp_path, recording(CORAL, 36), recording(DUNE, 36), again, heavy))
    sizes = {}
    for part in parts(data):
        for fold in part.folds:
            assert not set(fold.held) & set(fold.training.lists)
            assert all(each.heavy == part.split.startswith("thinking") for each in fold.held)
            unknown = {each.model for each in fold.held}.isdisjoint(fold.training.models)
            assert unknown == (part.split == "unknown")
        sizes[part.split] = sizes.get(part.split, 0) + sum(map(len, part.pools()))
    assert sizes == dict.fromkeys(("conditions", "language", "unknown"), 108) | {
        "recording": 72,
        "thinking": 36,
        "thinking_max": 36,
    }
    order = served(data.lists[:36], data.lists[36:72], 0.3, random.Random(0))
    assert len(set(order)) == len(order) > 36


def test_a_pooled_list_is_scored_by_the_fit_that_left_it_out(tmp_path):
    language = parts(read_recordings(saved(tmp_path, recording(CORAL), recording(DUNE))))[1]
    pooled = Pooled.of(language, [demo(), built_in()])[0]
    for fold, fit in zip(language.folds, (demo(), built_in()), strict=True):
        cut = fold.held[0].numbers[:99]
        assert pooled.score(cut) == fit.score(cut)


def test_trials_measure_verdicts_and_costs(tmp_path):
    documents = (recording(model, 36) for model in (CORAL, CORAL_MINI, DUNE))
    part = parts(read_recordings(saved(tmp_path, *documents)))[0]
    trial = Trial(part, [demo()], part.pools()[0], part.pools(), random.Random(0))
    honest, swap, thinks, named = (
        next(CASES[case](trial)) for case in ("honest", "swap_family", "swap_thinks", "identify")
    )
    assert (honest.authentic, honest.flagged, honest.lists) == (True, False, 24)
    assert honest.cost <= 11
    assert (swap.mismatch, swap.decisive, swap.lists) == (True, True, 3)
    assert swap.cost <= 1.5
    assert (thinks.mismatch, thinks.lists) == (True, 3)
    assert named.named == {named.line}
    assert {result.closest for result in trial.triples()} == {"coral"}
    assert [day.decisive for day in trial.days(2)] == [False, False]
    assert all(case in CASES for plan in bench_lists.PLAN.values() for case in plan)


@pytest.mark.parametrize(
    ("model", "usage"), [(CORAL, "light"), (CORAL, "shown"), (DUNE, "light"), (DUNE, "thinks")]
)
def test_a_trial_goes_as_a_check_over_the_wire_does(tmp_path, model, usage):
    lists = read_recordings(saved(tmp_path, recording(model, 36))).lists
    direct, wired = Endpoint(lists, usage), Endpoint(lists, usage)

    def answer(call):
        if not length_asked(call.prompt):
            return CORAL(call)
        reply = wired.reply(call.cap, "".join((call.system, *call.turns[:-1])))
        counts, capped = (reply.input_tokens, reply.output_tokens), reply.finish == "length"
        return Completion("r", "coral", reply.text, *counts, capped, "", reply.thinking_tokens)

    test = ReferenceTest(demo(), "coral", DEPTHS["standard"], datetime.date(2027, 1, 1))
    found = direct.run(test, random.Random(0))
    options = {"transport": Relay(answer), "probes": ["lists"], "concurrency": 1}
    verdict = sothstan.verify("http://localhost", "coral", **options).verdict
    assert (verdict.reason, verdict.replies) == (found.reason, found.replies)
    assert wired.cost == pytest.approx(direct.cost, rel=0.05)


def test_intervals_resample_models_and_not_trials():
    results = [Result(f"m{at}", flagged=at == 0) for at in range(10) for _ in range(100)]
    assert rate(results, flagged) == (10, 0, 30)
