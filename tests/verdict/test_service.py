"""The Service line's first token and pace, on a clock that the relay moves."""

import random

import pytest
from support import URL

import sothstan
from sothstan.http import clock
from sothstan.mock import CORAL, Relay


@pytest.fixture
def paced(monkeypatch):
    now, written = [0.0], [0]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def run(first_token, pace, held_back=False):
        def note(call, reply):
            written[0] = reply.output_tokens

        relay = Relay(CORAL, on_exchange=note)

        def transport(*request):
            status, headers, body = relay(*request)
            last = 0 if held_back else body.rstrip().rfind(b"\n") + 1

            def arriving():
                now[0] += first_token
                yield body[:last]
                now[0] += written[0] / pace
                yield body[last:]

            return status, headers, arriving()

        options = {"rng": random.Random(0), "concurrency": 1, "depth": "quick"}
        return sothstan.verify(URL, "coral", transport=transport, no_ledger=True, **options)

    return run


def test_the_wait_for_the_first_token_is_told_apart_from_the_pace(paced):
    result = paced(2.5, 40)
    service = result.report["lines"]["service"]
    assert service["first_token_ms"] == 2500
    assert service["tokens_per_second"] == pytest.approx(40, rel=0.02)
    assert "First token in 2.5 s, then 40 tokens a second" in " ".join(result.render().split())


def test_a_stream_that_was_held_back_is_not_taken_for_a_fast_one(paced):
    result = paced(2.5, 40, held_back=True)
    assert result.report["lines"]["service"]["tokens_per_second"] < 40
    assert "Streams arrive all at once" in " ".join(result.render().split())
