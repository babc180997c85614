"""Checks against the mock gateways of tools/mock_ledgers.py, from the first GET to the report."""

import json
import random
import threading

import pytest
from mock_ledgers import GATEWAYS, Terms, Tokens
from support import KEY, URL, finding, kinds

from sothstan.catalog.prices import list_price
from sothstan.identity.depths import DEPTHS
from sothstan.identity.interface import IdentityTest
from sothstan.mock import CORAL, Refusal, Relay, changes
from sothstan.runner.check import Check
from sothstan.runner.options import Options
from sothstan.runner.results import judge
from sothstan.storage.report import open_report
from sothstan.types import Usage
from sothstan.wire.faults import Fault

OPUS = "claude-opus-5-5"
RATES = (4, 0.2, 5, 20)
WORKING_SESSION, UNCACHED_SESSION = 1.7564, 14.3
LOG = "/api/log/token"
MONEY = {"overcharged", "above_price", "failures_charged", "cache_not_discounted"}
WITH_DISCOUNT = [name for name in GATEWAYS if name != "one-api"]
NO_TEST = IdentityTest(DEPTHS["standard"], ())


def site(gateway, *more, seed=0, **terms):
    terms = Terms(**{"model": OPUS, "rates": RATES, **terms})
    return GATEWAYS[gateway](lambda meter: Relay(CORAL, *more, meter, seed=seed), terms, seed)


def job(transport, **options):
    """Only the rehearsal is sent, which is enough for a ledger and keeps these tests quick."""
    options = {
        "probes": ["rehearsal", "prompt_cache", "ledger"],
        "concurrency": 1,
        "max_requests": 60,
        **options,
    }
    settings = Options(api_key=KEY, transport=transport, rng=random.Random(1), **options)
    return Check(URL, OPUS, settings, NO_TEST)


def check(transport, **options):
    return job(transport, **options).run()


def money(result):
    return kinds(result) & MONEY


def said(result):
    return next(each for each in result.verdict.probes if each.probe == "ledger").said.en


def editing(gateway, edit):
    """`edit` is given each page's path and body, and gives the body to send."""

    def transport(url, headers, body, seconds):
        status, sent, content = gateway(url, headers, body)
        if not body and status == 200:
            content = json.dumps(edit(url, json.loads(content))).encode()
        return status, sent, content

    return transport


def test_the_mock_and_the_price_agree_with_a_charge_that_real_gateways_gave():
    sonnet = site("new-api", rates=(3, 0.3, 3.75, 15), group=1)
    assert sonnet.charge(Tokens(7, 0, 5004, 5)) * 500_000 == pytest.approx(9431)
    assert list_price("claude-sonnet-4-5").cost(Usage(7, 0, 5004, 5)) == pytest.approx(0.018861)


@pytest.mark.parametrize("gateway", WITH_DISCOUNT)
def test_an_honest_ledger_shows_its_rate_in_a_few_calls_and_with_no_wait(gateway, pauses):
    served = site(gateway)
    result = check(served)
    assert not money(result)
    assert result.report["ledger"]["gateway"] == gateway
    assert "0.3x the list price" in said(result)
    assert result.session_cost.high == pytest.approx(0.3 * WORKING_SESSION, rel=0.02)
    assert served.pages.total() <= 8 and sum(pauses) < 0.1


@pytest.mark.parametrize("gateway", WITH_DISCOUNT)
def test_five_times_the_relays_own_price_is_an_alarm(gateway):
    result = check(site(gateway, factor=5))
    assert money(result) == {"overcharged"}
    assert finding(result, "overcharged").figures["factor"] == pytest.approx(5, rel=0.02)
    assert result.exit_code == 1
    assert result.session_cost.low == pytest.approx(1.5 * WORKING_SESSION, rel=0.02)
    assert result.session_cost.causes == ("rate",)


@pytest.mark.parametrize(
    "terms",
    [
        {"shows_factor": "ratio"},
        {"shows_factor": "tokens"},
        {"shows_factor": "total"},
        {"has_log": False, "delay": 5},
        {"busy": 1},
        {"display": "CNY"},
        {"per_call": 0.02},
    ],
    ids=str,
)
def test_new_api_is_caught_wherever_the_markup_shows(terms):
    assert "overcharged" in kinds(check(site("new-api", factor=5, **terms)), "alarm")


@pytest.mark.parametrize("gateway", ["one-hub", "claude-relay-service", "LiteLLM", "OpenRouter"])
def test_a_factor_that_an_honest_site_need_not_publish_is_only_a_shortfall(gateway):
    result = check(site(gateway, factor=1.5))
    assert money(result) == kinds(result, "shortfall") == {"above_price"}


def test_a_gap_against_the_buyers_price_is_a_shortfall():
    result = check(site("new-api"), price="0.1x")
    assert finding(result, "above_price").figures["factor"] == pytest.approx(3, rel=0.02)
    assert (result.lines.bill.status, result.verdict.alarms) == ("failed", ())


@pytest.mark.parametrize("gateway", GATEWAYS)
@pytest.mark.parametrize(
    "terms", [{"busy": 1}, {"delay": 5}, {"delay": 60}, {"group": 0.001}], ids=str
)
def test_other_use_delays_and_rounding_are_not_overcharging(gateway, terms):
    served = site(gateway, has_log=False, **terms)
    result = check(served, price=f"{served.terms.group}x")
    assert money(result) <= ({"cache_not_discounted"} if gateway == "one-api" else set())


def test_a_total_that_may_hold_other_use_is_given_with_the_doubt():
    result = check(site("one-api", busy=1), price="0.3x")
    assert result.lines.bill.status == "unsettled"
    assert "may hold other use" in said(result)


@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize(("display", "price"), [("CNY", "2.19xcny"), ("TOKENS", "0.3x")])
def test_a_site_is_read_in_the_unit_that_it_shows(display, price, has_log):
    result = check(site("new-api", display=display, has_log=has_log), price=price)
    assert not money(result)
    assert result.report["ledger"]["list_multiple"] == pytest.approx(0.3, rel=0.02)
    unit = 7.3 if display == "CNY" else 1
    assert result.session_cost.low == pytest.approx(unit * 0.3 * WORKING_SESSION, rel=0.02)


def test_a_price_in_yuan_is_not_held_against_a_ledger_in_dollars():
    result = check(site("new-api", group=1), price="0.3xcny")
    assert "price_not_compared" in kinds(result) and not money(result)


@pytest.mark.parametrize("gateway", ["new-api", "one-hub"])
def test_a_price_by_the_call_is_not_held_against_one_by_the_token(gateway):
    result = check(site(gateway, per_call=0.5), price="0.3x")
    assert not money(result)
    assert result.session_cost.high == pytest.approx(50 * 0.15)


@pytest.mark.parametrize("gateway", ["new-api", "one-api", "one-hub"])
def test_money_kept_for_a_failed_request_is_a_shortfall(gateway):
    found = finding(check(site(gateway, keeps_holds=True)), "failures_charged")
    assert (found.severity, found.figures) == ("shortfall", {"requests": 2})


def test_a_hold_that_is_given_back_late_is_not_kept(pauses):
    served = site("new-api", keeps_holds=True)

    def transport(*request):
        if sum(pauses) > 2:
            served.kept.clear()
        return served(*request)

    assert not money(check(transport))


def test_failures_in_the_run_are_found_behind_a_total_that_lags():
    def fail(call):
        raise Refusal(500, "upstream error")

    flaky = changes.sometimes(0.15, lambda inner: fail)
    result = check(site("new-api", flaky, keeps_holds=True, delay=5))
    assert "unless that was other use" in finding(result, "failures_charged").message
    assert not money(check(site("new-api", flaky, delay=5)))


@pytest.mark.parametrize("served", [("one-api", RATES), ("new-api", (4, 4, 4, 20))], ids=str)
def test_hits_that_earn_no_discount_are_found_and_priced(served):
    result = check(site(served[0], rates=served[1]), price="0.3x")
    assert money(result) == {"cache_not_discounted"}
    assert result.session_cost.low == pytest.approx(0.3 * UNCACHED_SESSION, rel=0.02)
    assert "because cache hits earn no discount" in " ".join(result.render("md").split())


def test_the_log_may_name_another_model():
    assert "sent our requests on to glm-5" in said(check(site("new-api", upstream="glm-5")))
    assert "sent our" not in said(check(site("new-api", upstream="anthropic/claude-opus-5.5")))
    assert KEY not in json.dumps(check(site("new-api", upstream=KEY)).report)


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_a_report_is_judged_again_from_its_statement_which_holds_only_our_requests(gateway):
    served = site(gateway, factor=5)
    result = check(served, price="0.3x")
    text = json.dumps(result.report)
    stored = open_report(json.loads(text), "report").report
    assert stored.verdict.session_cost == result.session_cost
    assert judge(stored.evidence, NO_TEST).report == result.report
    assert not any(each in text for each in ("12.34", "987.65", "other-before", KEY))


@pytest.mark.parametrize("gateway", ["new-api", "sub2api"])
def test_a_total_that_is_known_to_hold_others_use_is_not_stored(gateway):
    statement = check(site(gateway, busy=1)).report["statement"]
    assert statement["shared"] and "deducted" not in json.dumps(statement)


def test_with_no_ledger_the_key_goes_to_no_page_and_the_sum_is_given():
    gets = []
    relay = Relay(CORAL, on_get=lambda url, headers: gets.append(headers.get("authorization")))
    result = check(relay, price="0.3x")
    assert gets == [None] * 3
    total = list_price(OPUS).times(0.3).show(result.report["budget"]["cost"])
    assert said(result).startswith("Only the counts were checked")
    assert said(result).endswith(f"should show about {total}.")
    assert result.lines.bill.not_checked.count("ledger") == 1


def test_no_ledger_asks_for_no_page():
    served = site("new-api", factor=5)
    assert not money(check(served, no_ledger=True)) and not served.pages


def test_an_upstreams_cost_that_a_relay_passes_on_is_not_its_charge():
    result = check(Relay(CORAL, changes.set_reply(extra_usage={"cost": 9.0})), price="0.3x")
    assert not money(result) and result.report["statement"] is None


def test_runs_on_one_key_read_the_log_once_between_them():
    served, pages = site("new-api", factor=5), {}
    jobs = [job(served, seed=seed) for seed in range(3)]
    for each in jobs:
        each.ledger.share(at_once=True)
        assert not money(each.run()) and each.ledger.awaits_log
    assert [money(each.with_log(pages)) for each in jobs] == [{"overcharged"}] * 3
    assert served.pages[LOG] == 1


@pytest.mark.parametrize("error", [Fault("timeout"), Fault("connection"), KeyError()], ids=repr)
def test_a_ledger_that_stops_answering_ends_nothing(error):
    served, asked = site("new-api"), []

    def transport(url, headers, body, seconds):
        if not body and served.relay.requests > 5:
            asked.append(url)
            raise error
        return served(url, headers, body)

    assert said(check(transport)).startswith("Only the counts were checked")
    assert len(asked) == 1 or getattr(error, "kind", None) != "timeout"


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_junk_in_a_page_neither_ends_a_run_nor_accuses(gateway):
    junk = [None, "", "x", -1, 0, True, [], {}, [[]], 1e300, 1e-300, float("nan"), 10**400]

    def spoil(value, rng):
        if rng.random() < 0.12:
            return rng.choice(junk)
        if isinstance(value, str) and value.startswith("{"):
            return json.dumps(spoil(json.loads(value), rng))
        if isinstance(value, dict):
            return {name: spoil(each, rng) for name, each in value.items()}
        return [spoil(each, rng) for each in value] if isinstance(value, list) else value

    for seed in range(6):
        rng = random.Random(seed)
        result = check(editing(site(gateway), lambda url, page, rng=rng: spoil(page, rng)))
        assert not result.verdict.alarms
        assert open_report(json.loads(json.dumps(result.report)), "report") and result.render()


def test_a_run_that_only_streams_asks_litellm_for_costs_without_streaming(pauses):
    result = check(site("LiteLLM", factor=5, delay=60), stream=True)
    assert finding(result, "overcharged").figures["requests"] == 2 and sum(pauses) < 0.1


@pytest.mark.parametrize(("kinds_of_line", "kept"), [([2], True), ([5], True), ([2, 6], False)])
def test_a_log_line_for_a_failed_request_counts_unless_it_is_refunded(kinds_of_line, kept):
    served, failed = site("new-api"), []

    def noting(*request):
        status, sent, content = served(*request)
        failed.extend([sent["x-oneapi-request-id"]] if status == 400 else [])
        return status, sent, content

    def with_lines(url, page):
        if url.endswith(LOG):
            page["data"] += [
                {"request_id": failed[0], "type": n, "quota": 9} for n in kinds_of_line
            ]
        return page

    assert money(check(editing(noting, with_lines))) == ({"failures_charged"} if kept else set())


def test_a_billing_expression_is_left_unjudged():
    def by_expression(url, page):
        for line in page["data"] if url.endswith(LOG) else ():
            line["other"] = json.dumps(json.loads(line["other"]) | {"expr_b64": "cA=="})
        if url.endswith("/pricing"):
            page["data"][0]["billing_expr"] = "p"
        return page

    result = check(editing(site("new-api", factor=5), by_expression))
    assert not money(result) and "1.5x the list price" in said(result)


@pytest.mark.parametrize("together", [("/api/pricing", "opening"), ("/billing/usage", LOG)])
def test_pages_are_read_beside_the_opening_request_and_beside_each_other(together):
    served, meeting = site("new-api"), threading.Barrier(2, timeout=5)

    def transport(url, headers, body, seconds):
        sent = served.relay.requests
        step = "opening" if body and not sent else url
        if step.endswith(together) and (sent > 5 or "opening" in together):
            meeting.wait()
        return served(url, headers, body)

    assert "0.3x the list price" in said(check(transport, concurrency=2))
    assert not meeting.broken
