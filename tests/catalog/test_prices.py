import random
from dataclasses import replace

import gen_prices
import pytest

from sothstan.catalog.prices import Price, Tier, list_price, price_list
from sothstan.catalog.quotes import most_cost, price_for, price_in_cell
from sothstan.errors import UsageError
from sothstan.identity.references.references import built_in
from sothstan.types import Usage

OPUS, HAIKU = "claude-opus-5", "claude-haiku-4.5"


def test_most_references_have_a_price_under_any_spelling():
    assert sum(bool(list_price(model.name)) for model in built_in().models) >= 72
    assert list_price("anthropic/Claude-Haiku-4-5-20251001") == Price.of(
        [Tier(0, 1, 5, 0.1, 1.25)], listed=True
    )
    assert list_price("gpt-6.1-sol") != list_price("gpt-6-astra")
    assert list_price("claude-opus-5-nano") is None
    assert all(list_price(n) == Price.of(p, listed=True) for n, p in price_list().prices.items())


@pytest.mark.parametrize(
    ("quote", "price"),
    [
        ("3/15", Price(3, 15)),
        ("$3 / $15", Price(3, 15)),
        ("￥３／１５", Price(3, 15, currency="CNY")),
        (".5元/2元", Price(0.5, 2, currency="CNY")),
        ("3/15美元", Price(3, 15)),
        ("0.2x", Price(1, 5)),
        ("0.2倍率", Price(1, 5)),
        ("×0.2 RMB", Price(1, 5, currency="CNY")),
        ("0.02/request", Price(request=0.02)),
        ("0.02元/次", Price(request=0.02, currency="CNY")),
    ],
)
def test_quotes_as_relays_write_them(quote, price):
    assert replace(price_for([OPUS], quote), cache_read=None, cache_write=None) == price


@pytest.mark.parametrize(
    ("model", "quote", "cached"),
    [
        (OPUS, "3/15", (0.3, 3.75)),
        (OPUS, "0.2x", (0.1, 1.25)),
        (OPUS, "3/15/1.5", (1.5, 3.75)),
        (OPUS, "¥3 / ¥15 / ¥0.6 / ¥6", (0.6, 6)),
        ("aqua", "3/15", (3, 3)),
        ("claude-opus-5-6", None, (0.2, 5)),
    ],
)
def test_cache_prices_are_as_stated_or_at_the_list_prices_ratios(model, quote, cached):
    price = price_for([model], quote)
    costs = price.cost(Usage(cache_reads=10**6)), price.cost(Usage(cache_writes=10**6))
    assert costs == pytest.approx(cached)


def test_the_tier_goes_by_all_the_input_of_one_request():
    haiku = list_price("claude-haiku-5-5")
    assert haiku.cost(Usage(100_000, output=1000)) == pytest.approx(0.0105)
    assert haiku.cost(Usage(1000, 100_000, output=1000)) == pytest.approx(0.008)
    assert haiku.cost(Usage(200_000), requests=4) == pytest.approx(0.02)
    assert price_for(["claude-haiku-5-5"], "2x").cost(Usage(200_000)) == pytest.approx(0.2)
    both = price_for(["claude-haiku-5-5", "deepseek-v4-flash"])
    assert [both.tier(size).input for size in (10, 200_000)] == [0.3, 0.5]


def test_a_cell_that_is_no_price_gives_none():
    assert price_in_cell(OPUS, " 0.2x ") == price_for([OPUS], "0.2x")
    for model, cell in [(OPUS, "¥2"), (OPUS, ""), (OPUS, "ask us"), ("aqua", "0.2x")]:
        assert price_in_cell(model, cell) is None


@pytest.mark.parametrize(
    "quote",
    [
        "",
        "3",
        "/5",
        "0/0",
        "-3/15",
        "3,5/15",
        "$3/¥15",
        "nanx",
        "3/€15",
        "3/15/3.75/0.3",
        "1/2/1/1/1",
    ],
)
def test_a_quote_that_could_be_misread_is_refused(quote):
    with pytest.raises(UsageError, match="--price takes"):
        price_for([OPUS], quote)


def test_no_quote_crashes_or_gives_a_free_run():
    rng = random.Random(1)
    parts = ["0", "3", "15", ".", "/", "x", "$", "元", " ", "次", "request", "-", "e", "٣"]
    read = 0
    for _ in range(3000):
        try:
            price = price_for([OPUS], "".join(rng.choices(parts, k=rng.randint(1, 5))))
        except UsageError:
            continue
        read += 1
        assert price.cost(Usage.of(1, 1)) > 0
    assert read > 20


def test_several_models_are_charged_as_the_dearest_and_an_unknown_one_has_no_price():
    assert price_for([HAIKU, OPUS]) == list_price(OPUS)
    assert price_for([OPUS, "aqua"]) is None
    with pytest.raises(UsageError, match="No list price of aqua"):
        price_for([OPUS, "aqua"], "2x")


def test_sums():
    price = Price(3, 15, 0.01, "CNY")
    assert price.cost(Usage.of(10**6, 200_000), 2) == pytest.approx(6.02)
    shown = [price.show(each) for each in (0, 0.00123, 0.05, 0.456, 1234.5)]
    assert shown == ["¥0.00", "¥0.0012", "¥0.05", "¥0.46", "¥1,234.50"]
    assert most_cost("0.5元", price) == most_cost(0.5, price) == 0.5
    for typed, at in (("0.5usd", price), ("0.5", None), ("0", price), (float("nan"), price)):
        with pytest.raises(UsageError):
            most_cost(typed, at)


def test_the_generator_prefers_the_vendor_and_todays_rate():
    def entry(seller, price, **more):
        rates = {"input_cost_per_token": price / 1e6, "output_cost_per_token": 2 * price / 1e6}
        return {"mode": "chat", "litellm_provider": seller, **rates, **more}

    later = [{"effective_at": f"{y}-01-01", **entry("", y - 2020)} for y in (2026, 2028)]
    price_map = {
        "a/claude-opus-5": entry("a", 1),
        "x/y/claude-opus-5": entry("anthropic", 0, scheduled_pricing=later),
        **{f"{n}/step-5": entry(str(n), n) for n in (1, 2, 9)},
        "free/hy4": entry("tencent", 0),
    }
    price_map["2/step-5"] |= {
        "cache_read_input_token_cost": 1e-6,
        "input_cost_per_token_above_200k_tokens": 4e-6,
    }
    assert gen_prices.table(price_map, "2027-01-01") == {
        OPUS: (Tier(0, 6, 12, 6, 6),),
        "step-5": (Tier(0, 2, 4, 1, 2), Tier(200_000, 4, 4, 2, 4)),
    }
