from dataclasses import replace

import pytest
from support import probe

from sothstan.catalog.prices import Price
from sothstan.catalog.quotes import price_for
from sothstan.probes.judgement import Metering
from sothstan.render.money import of_session
from sothstan.verdict.session_cost import session_cost

OPUS, SOL = "claude-opus-5-5", "gpt-6-sol"
WORKS, NEVER = Metering(cache_hits=(1, 1)), Metering(cache_hits=(0, 0))
REWRITES = NEVER._replace(misses_are_writes=True)


def cost(*measured, model=OPUS, quote=None):
    return session_cost(measured, model, price_for([model], quote))


@pytest.mark.parametrize(
    ("model", "sums"), [(OPUS, [1.76, 3.36, 14.30, 17.75]), (SOL, [1.21, 1.98, 7.15, 8.88])]
)
def test_the_stated_session_at_list_price(model, sums):
    caches = WORKS, REWRITES._replace(cache_hits=(0.9, 0.9)), NEVER, REWRITES
    assert [cost(each, model=model).high for each in caches] == pytest.approx(sums, abs=0.006)


def test_a_cache_that_was_not_measured_spans_both_ends():
    assert cost()[:2] == (cost(WORKS).low, cost(REWRITES).high)
    assert (cost().cache_measured, cost().causes, cost().basis) == (False, (), "list")


def test_counts_apply_in_the_probes_order_and_at_the_charged_price():
    pads = Metering(billed=lambda usage: usage._replace(output=usage.output + 100))
    doubles = Metering(billed=lambda usage: usage._replace(output=2 * usage.output))
    found = cost(pads, doubles, WORKS, Metering(charged=Price(0, 10)), quote="0.3x")
    assert found.low == found.high == pytest.approx(50 * 1200 * 10 / 1e6)
    assert cost(doubles, WORKS, quote="0.02/request").causes == ()


def test_a_model_with_no_price_has_no_figure():
    assert cost(WORKS, model="aqua") is None


def test_the_sentence_sets_the_cost_beside_the_price_and_the_vendors():
    report = probe(probes=["limits"]).sealed.report

    def sentence(figure):
        return of_session(replace(report, verdict=replace(report.verdict, session_cost=figure))).en

    assert sentence(cost(NEVER, quote="0.3x")) == (
        "A 50-turn coding session costs about $4.29 at your price (2.4x the vendor's $1.76; "
        "it should be $0.53), because the prompt cache misses."
    )
    assert sentence(cost(WORKS)) == "A 50-turn coding session costs about $1.76 at list price."
    assert sentence(cost(quote="1xcny")) == (
        "A 50-turn coding session costs about ¥1.76 to ¥17.75 at your price (the vendor charges "
        "$1.76); the prompt cache was not measured."
    )
