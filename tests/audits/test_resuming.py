"""An audit that is stopped anywhere goes on from there, and never passes old rows for new."""

import builtins
import json
import os
import random
from datetime import datetime, timedelta, timezone
from hashlib import sha256
from pathlib import Path

import pytest
from support import KEY, error_body

from sothstan.http import clock
from sothstan.mock import AQUA, BREEZE, CORAL, Relay

AUDIT = "audit t.csv -o a.json --json --depth quick --max-workers 1 --concurrency 1".split()
FOLDER = Path("a.json.1of1.partial")


def on_disk():
    return {path.name: path.read_bytes() for path in FOLDER.glob("[0-9a-f]*")}


def restore(snapshot):
    FOLDER.mkdir()
    for name, data in snapshot.items():
        (FOLDER / name).write_bytes(data)


class Watched:
    """A relay that keeps what a kill would have left, before each request."""

    def __init__(self, model, snapshots):
        self.relay, self.snapshots = Relay(model), snapshots

    def __call__(self, *request):
        self.snapshots += [on_disk()] if request[2] else []  # a GET is free
        return self.relay(*request)


def questions(report):
    return [each for each in report["observations"] if each["id"].startswith("questions/")]


def test_a_kill_at_any_moment_pays_for_no_finished_target_or_question_twice(cli, registry, hosts):
    rng, snapshots, taken_up = random.Random(0), [], 0
    hosts.write_csv({"a": Watched(BREEZE, snapshots), "b": Watched(AQUA, snapshots)})
    first = cli(*AUDIT).json["reports"]
    for snapshot in rng.sample(snapshots, 5):
        logs = [data for name, data in snapshot.items() if name.endswith(".partial")]
        lines = [json.loads(line) for data in logs for line in data.splitlines()]
        paid = questions({"observations": [n["observation"] for n in lines if "place" in n]})
        done = len(snapshot) - len(logs)
        restore({name: data + b'{"torn' * (data in logs) for name, data in snapshot.items()})
        snapshots.clear()
        audit = cli(*AUDIT).json
        assert [row["label"] for row in audit["rows"]] == ["MISMATCH", "AUTHENTIC"]
        assert audit["reports"][:done] == first[:done]
        assert [each for each in paid if each not in questions(audit["reports"][done])] == []
        observed = sum(len(report["observations"]) for report in audit["reports"][done:])
        assert len(snapshots) == observed - len(paid)
        assert sorted(os.listdir()) == ["a.json", "baselines", "t.csv"]
        taken_up += len(paid)
    assert taken_up > 0


def test_failed_rows_and_rows_over_a_day_old_are_run_again(cli, registry, hosts, monkeypatch):
    def hours_ago(hours):
        then = datetime.now(timezone.utc) - timedelta(hours=hours)
        return then.isoformat(timespec="seconds")

    snapshots, dates, relay = [], [hours_ago(25), hours_ago(23)], Relay(BREEZE)
    down = [True]

    def mended(*request):
        return (401, {}, error_body("bad key")) if down[0] else relay(*request)

    hosts.write_csv(
        {"old": relay, "recent": relay, "failed": mended, "last": Watched(BREEZE, snapshots)}
    )
    with monkeypatch.context() as patch:
        patch.setattr("sothstan.runner.job.now", lambda: dates[len(on_disk()) > 0])
        cli(*AUDIT)
    restore(snapshots[0])
    down[0] = False
    rows = cli(*AUDIT, "-o", "a.csv", "-o", "a.md").json["rows"]
    assert [(row["label"], row["date"] in dates) for row in rows] == [
        ("MISMATCH", row["name"] == "recent") for row in rows
    ]
    assert dates[1] in Path("a.csv").read_text("utf-8")
    assert dates[1][:16].replace("T", " ") in Path("a.md").read_text("utf-8")


def test_what_was_seen_before_the_target_timeout_is_judged(cli, registry, hosts):
    def stalling(model, after):
        relay = Relay(model)

        def answer(*request):
            if relay.requests >= after:
                clock.sleep_until(clock.now() + 1000, None)
            return relay(*request)

        return answer

    hosts.write_csv({"a": stalling(BREEZE, 15), "b": stalling(AQUA, 12), "c": stalling(AQUA, 0)})
    audit = cli(*AUDIT).json
    assert [row["label"] for row in audit["rows"]] == ["MISMATCH", "INCONCLUSIVE", "ERROR"]
    assert [len(report["observations"]) for report in audit["reports"][1:]] == [13, 1]
    assert "time limit ran out" in json.dumps(audit["reports"][1]["skipped"])


def test_lists_that_were_paid_for_are_taken_up_too(cli, hosts):
    def lists(report):
        return [each for each in report["observations"] if each["id"].startswith("lists/")]

    snapshots = []
    hosts.write_csv({"a": Watched(CORAL, snapshots)}, model="coral")
    (first,) = cli(*AUDIT).json["reports"]
    restore(snapshots[-1])
    (again,) = cli(*AUDIT).json["reports"]
    assert (again["verdict"]["label"], lists(again)[:4]) == ("AUTHENTIC", lists(first)[:4])
    assert len(lists(first)) >= 4


@pytest.mark.parametrize(
    ("key", "flags", "kept"),
    [
        (
            KEY,
            ["--max-cost=9", "--price=2/3", "--max-requests=41", "--max-output-tokens=99999"],
            True,
        ),
        ("sk-another-0123456789", [], False),
        (KEY, ["--header=X-Group: vip"], False),
    ],
)
def test_paid_work_is_kept_under_other_limits_but_not_under_another_key(
    cli, registry, hosts, monkeypatch, key, flags, kept
):
    snapshots = []
    url = hosts.add(Watched(BREEZE, snapshots))
    hosts.write_csv({"a": url, "b": url}, key_env="RELAY_KEY")
    first = cli(*AUDIT, "--max-cost=5", "--price=1/2").json["reports"]
    left = snapshots[-1]
    assert not [data for data in left.values() if sha256(KEY.encode()).hexdigest().encode() in data]
    restore(left)
    monkeypatch.setenv("RELAY_KEY", key)
    again = cli(*AUDIT, "--max-cost=5", "--price=1/2", *flags).json["reports"]
    assert (again[0] == first[0], "Resumed with" in json.dumps(again[1])) == (kept, kept)
    assert not FOLDER.exists()


def test_a_targets_log_is_closed_before_it_is_deleted(cli, registry, hosts, monkeypatch):
    """Windows deletes no file that is open."""
    logs, open_file, unlink = [], open, Path.unlink

    def opening(path, *mode, **more):
        file = open_file(path, *mode, **more)
        logs.extend([file] if mode == ("ab",) else [])
        return file

    def refusing(path, missing_ok=False):
        if any(str(log.name) == str(path) and not log.closed for log in logs):
            raise PermissionError
        unlink(path, missing_ok)

    monkeypatch.setattr(builtins, "open", opening)
    monkeypatch.setattr(Path, "unlink", refusing)
    hosts.write_csv({"a": Relay(BREEZE)})
    assert (cli(*AUDIT).code, len(logs)) == (2, 1)
