"""The Cache line, from the rehearsal's usage."""

from dataclasses import replace

import cheats
import pytest
from cache_cheats import CHEATS, HONEST, NATIVE, check

from sothstan.mock import CORAL, Relay, changes

DEAD = CHEATS["Never hits the prompt cache"][0]


def seen(result):
    kinds = [(each.kind, each.severity) for each in result.findings if each.area == "cache"]
    return result.report["lines"]["cache"]["status"], kinds


@pytest.mark.parametrize("api", NATIVE)
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_broken_cache_is_a_shortfall_and_leaves_the_verdict_alone(cheat, api):
    make, kind = CHEATS[cheat]
    result = check(make(0), api)
    assert seen(result) == ("failed", [(kind, "shortfall")])
    assert result.exit_code == check(Relay(CORAL), api).exit_code


@pytest.mark.parametrize("api", NATIVE)
@pytest.mark.parametrize("honest", HONEST)
def test_a_working_cache_passes_with_its_hits(honest, api):
    result = check(HONEST[honest](0), api)
    assert seen(result) == ("passed", [])
    assert result.report["prompt_cache"]["hits"] == 6


def test_a_cached_hidden_prompt_hides_no_miss_and_invents_nothing():
    def only_its_own(call, reply):
        return replace(reply, input_tokens=reply.input_tokens + 9000, cache_reads=9000)

    relay = Relay(CORAL, changes.set_reply(cache_writes=0), changes.after(only_its_own))
    assert seen(check(relay, "messages"))[1] == [("cache_misses", "shortfall")]
    replaced = Relay(CORAL, cheats.inject("Follow the rules. " * 900, replacing=True))
    check(replaced, "responses", seed=1)  # another buyer has warmed its cache
    assert seen(check(replaced, "responses"))[1] == []


def test_one_fresh_text_that_is_reported_as_read_is_not_enough():
    first = iter([True])
    once = changes.only(
        lambda call: len(call.system) > 5000 and next(first, False),
        changes.after(lambda c, r: replace(r, cache_reads=r.input_tokens - 5, cache_writes=0)),
    )
    result = check(Relay(CORAL, once), "responses")
    assert seen(result) == ("passed", [])
    assert sum(each.id.probe == "prompt_cache" for each in result.observations) == 1


@pytest.mark.parametrize(
    ("relay", "api", "model", "status"),
    [
        (DEAD(0), "gemini", "gemini-3.5-flash", "unsettled"),
        (Relay(CORAL, accounts=4, seed=1), "chat", "deepseek-v4", "unsettled"),
        (DEAD(0), "chat", "deepseek-v4", "failed"),
        (Relay(CORAL), "chat", "claude-opus-5-5", "not_checked"),
        (
            Relay(CORAL, changes.set_reply(cache_reads=None, cache_writes=None)),
            "chat",
            "",
            "unsettled",
        ),
        (Relay(CORAL, cheats.hide_usage()), "chat", "", "not_checked"),
    ],
)
def test_what_an_honest_vendor_or_protocol_may_cause_is_no_shortfall(relay, api, model, status):
    assert seen(check(relay, api, model=model))[0] == status
