"""The threads that send requests: kept for the next one, and gone when the run ends."""

import sys
import threading
import time

import pytest
from support import URL, check

import sothstan
from sothstan.http.client import ApiClient
from sothstan.mock import CORAL, CORAL_MINI, Relay, changes
from sothstan.mock.models import length_asked
from sothstan.runner.pool import as_finished


def test_a_run_keeps_its_threads_and_leaves_none():
    threads = set()
    relay = Relay(CORAL, on_exchange=lambda *_: threads.add(threading.current_thread()))
    sothstan.verify(URL, "coral", transport=relay, concurrency=3)
    workers = threads - {threading.current_thread()}
    assert 1 <= len(workers) <= 3 + 1 < relay.requests  # the opening has a thread of its own
    for each in workers:
        each.join(5)
        assert not each.is_alive()


def test_many_jobs_take_long_turns_and_put_the_interval_back():
    before = sys.getswitchinterval()

    def work(item):
        time.sleep(0.001)
        return sys.getswitchinterval()

    during = dict(as_finished(work, range(9), 3))
    assert sorted(during) == list(range(9))
    assert min(during.values()) > before == sys.getswitchinterval()


def test_the_lists_that_could_show_a_swap_all_start_in_the_first_wave():
    started, wave = [], threading.Barrier(6)

    def hold(call):
        started.append(bool(length_asked(call.prompt)))
        if 1 < len(started) <= 7:  # after the opening
            wave.wait(10)
        return call

    relay = Relay(CORAL_MINI, changes.before(hold))
    sothstan.verify(URL, "coral", transport=relay, no_ledger=True, concurrency=6)
    assert sum(started[1:7]) == 3


@pytest.mark.parametrize("identity", ["questions", "lists"])
def test_a_conversation_is_not_left_to_end_the_run_and_identity_has_the_last_word(
    identity, monkeypatch
):
    sent, observe = [], ApiClient.observe

    def noting(client, request, *more):
        sent.append(request.id.probe)
        return observe(client, request, *more)

    monkeypatch.setattr(ApiClient, "observe", noting)
    if identity == "questions":
        check(concurrency=1)
    else:
        sothstan.verify(URL, "coral", transport=Relay(CORAL), concurrency=1)
    turns = [at for at, probe in enumerate(sent) if probe == "rehearsal"]
    assert turns[-1] < len(sent) / 2
    assert set(sent[-4:]) == {identity}


@pytest.mark.parametrize("at", [1, 20])
def test_an_exit_from_a_programs_own_transport_ends_the_run(at):
    relay = Relay(CORAL)

    def transport(*request):
        return sys.exit("enough") if relay.requests + 1 >= at else relay(*request)

    with pytest.raises(SystemExit, match="enough"):
        sothstan.verify(URL, "coral", transport=transport)
