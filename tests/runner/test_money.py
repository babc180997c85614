"""What a run says it usually costs, what it then spends, and `--max-cost`."""

import re
from dataclasses import replace
from pathlib import Path

import bench_forecast
import cheats
import pytest
from support import AQUA_BASELINE, URL, Gauged, check

import sothstan
from sothstan.errors import UsageError
from sothstan.identity.references.references import demo
from sothstan.mock import AQUA, CORAL, CORAL_MINI, Relay, changes, serve
from sothstan.mock.models import length_asked
from sothstan.probes import BY_NAME


@pytest.mark.parametrize(
    "run", [name for name in bench_forecast.on_the_mock() if "deep" not in name]
)
def test_the_usual_cost_is_within_a_factor_of_two(run):
    stated, sent, usual, spent = bench_forecast.measure(bench_forecast.on_the_mock()[run]())
    assert 0.5 < sent / stated < 2
    assert 0.5 < spent / usual < 2


@pytest.mark.parametrize(
    ("price", "padding"), [("3/15", 0), ("3/15", 2500), ("0.002元/次", 0)], ids=str
)
def test_max_cost_is_a_limit(price, padding):
    most = 0.02 if (price, padding) == ("3/15", 0) else 0.1
    budget = check(changes.pad(padding), price=price, max_cost=most).report["budget"]
    assert most / 2 < budget["cost"] <= most


def test_max_cost_with_no_price_is_refused():
    with pytest.raises(UsageError, match="needs a price"):
        check(max_cost=1)


def test_the_usual_comes_before_the_most_and_the_spent_after(cli):
    with serve(Relay(AQUA)) as url:
        command = "probe", url, "--model", "claude-opus-5", "--probes", "template"
        result = cli(*command, "--price", "0.5x元", "--max-cost", "1")
    usual, most, price = result.err.splitlines()[:3]
    assert re.match(r"Usually: about \d+ requests, ¥0\.\d+ and \d+ seconds", usual)
    assert most.endswith("and ¥1.00.")
    assert price.startswith("Price: ¥2.50/¥12.50 a million")
    assert re.search(r"Spent +About ¥0\.\d+ at your price: \d+ requests", result.out)


def test_an_audit_shares_its_max_cost_among_its_targets(cli):
    rows = "".join(f"r{n},{URL}/{n},claude-opus-5,\n" for n in range(4))
    Path("t.csv").write_text("name,base_url,model,key_env\n" + rows)
    planned = cli("audit", "t.csv", "--max-cost", "1", "--dry-run", "--json").json
    assert 0 < planned["usual"]["cost"] <= planned["most"]["cost"] == 1


def test_too_small_a_budget_is_said_before_and_after(cli):
    with serve(Relay(CORAL)) as url:
        command = "check", url, "--model", "coral", "--price", "5/25", "--max-cost"
        assert "no verdict" not in cli(*command, "1", "--dry-run").out
        result = cli(*command, "0.05")
    assert (result.code, "no verdict" in result.err, "higher limit" in result.out) == (
        3,
        True,
        True,
    )


def test_a_baseline_of_a_wordy_model_raises_the_usual_output():
    def usual(baseline):
        return check(claimed=baseline, dry_run=True).report["usual"]["output_tokens"]

    seen = tuple(replace(each, output_tokens=45) for each in AQUA_BASELINE.observations)
    assert usual(replace(AQUA_BASELINE, observations=seen)) > 1.5 * usual(AQUA_BASELINE)


def thinking_on_lists(tokens):
    """A relay that ignores the cap, on a model that thinks for so long before each list."""

    def billed(call, reply):
        more = tokens if length_asked(call.prompt) else 0
        return replace(reply, output_tokens=reply.output_tokens + more, thinking_tokens=more)

    return Relay(CORAL, cheats.set_request(cap=None), changes.after(billed))


def coral(relay, **options):
    return sothstan.verify(URL, "coral", transport=relay, price="4/20", **options)


def test_a_limit_is_passed_by_one_reply_at_most():
    relay = Gauged(thinking_on_lists(25_000))
    assert coral(relay, max_cost=0.25).report["budget"]["cost"] < 0.25 + 0.53


def test_money_has_a_default_limit_and_a_run_says_when_it_costs_far_more():
    told = []
    result = coral(thinking_on_lists(12_000), notify=told.append)
    assert 1 < result.report["budget"]["cost"] <= 2
    assert sum("times what was forecast" in text.en for text in told) == 1
    coral(Relay(CORAL), notify=told.append)
    assert sum("times what was forecast" in text.en for text in told) == 1


def test_the_default_limit_grows_with_the_usual_cost_and_collect_has_none():
    dry = {"price": "400/2000", "dry_run": True}
    forecast = sothstan.verify(URL, "coral", **dry).report
    assert forecast["most"]["cost"] == pytest.approx(4 * forecast["usual"]["cost"], abs=0.01)
    forecast = sothstan.collect_baseline_signals(URL, "coral", **dry).report
    assert forecast["most"]["cost"] > 10 * forecast["usual"]["cost"]


@pytest.mark.parametrize("share", [1.12, 0.9])
def test_a_limit_near_the_forecast_pays_for_identity_first(share):
    usual = coral(Relay(CORAL), dry_run=True).report["usual"]["cost"]
    result = coral(Relay(CORAL), max_cost=round(share * usual, 3))
    assert result.verdict.label == "AUTHENTIC"
    assert "failed or needed a retry" not in result.render()


def out_of_credit(after, served):
    spent = cheats.refuse(402, "insufficient balance", "insufficient_quota")
    asked = []

    def after_the_lists(call):
        ended = len(asked) >= after
        asked.extend([call] if length_asked(call.prompt) else [])
        return ended

    return Relay(served, changes.only(after_the_lists, spent))


def test_a_swap_that_was_paid_for_outlasts_the_credit():
    needed = coral(Relay(CORAL_MINI)).identity.usable
    everything = {"probes": list(BY_NAME), "concurrency": 1}  # so that it goes on after the swap
    result = coral(out_of_credit(needed, CORAL_MINI), **everything)
    assert "The run ended early" in str(result.report["skipped"])
    assert (result.exit_code, result.verdict.runner_up) == (2, "coral-mini")
    assert result.lines.cache.status == "not_checked"
    with pytest.raises(sothstan.ApiError, match="credit"):
        coral(out_of_credit(needed, CORAL), concurrency=1)


def test_the_forecast_prices_the_effort_that_a_reference_asks_for():
    def usual(effort):
        models = tuple(replace(model, effort=effort) for model in demo().models)
        references = replace(demo(), models=models)
        return coral(Relay(CORAL), references=references, dry_run=True).report["usual"]["cost"]

    assert usual("max") > 3 * usual(None)


def test_a_long_prompt_is_forecast_and_charged_at_its_own_tier():
    def cost(tokens, **options):
        relay = Relay(AQUA, changes.set_reply(model="claude-haiku-5.5"))
        options |= {"probes": ["context"], "context_tokens": tokens, "transport": relay}
        return sothstan.probe(URL, "claude-haiku-5.5", **options)

    short, long = (
        cost(tokens, dry_run=True).report["usual"]["cost"] for tokens in (50_000, 150_000)
    )
    assert long > 4 * 3 * short
    assert 0.5 < cost(150_000).report["budget"]["cost"] / long < 2
