"""Keeping a job's evidence on disk while it runs, and taking it up again."""

from __future__ import annotations

from ..errors import Interrupted
from ..probes import BY_NAME
from ..probes.probe import IDENTIFYING
from ..storage.evidence_log import EvidenceLog
from ..text import Text
from ..types import Json, Observation, Skip
from ..verdict.report import Report
from .job import Job


def keep_on_disk(job: Job, log: EvidenceLog, resume: Json | None = None) -> None:
    described = None

    def add(observation: Observation, place: int) -> None:
        nonlocal described
        if (settled := (job.client.shape, tuple(job.skipped))) != described:
            described = settled
            log.describe(job.failed_report(Interrupted()), resume)
        log.add(place, observation, job.spending)

    job.session.on_observation = add


def take_up(job: Job, unfinished: Report) -> None:
    """Ask for no answer or list again that `unfinished` has paid for, whether or not it came.

    Each of those stands alone. The other probes' requests depend on each other, and are few.
    """
    paid = {
        each.id: each
        for each in unfinished.evidence.observations
        if BY_NAME[each.id.probe].schedule.phase in IDENTIFYING
    }
    if paid:
        job.session.recalled = paid
        when = unfinished.evidence.run.date[:16].replace("T", " ")
        resumed = Text(
            f"Resumed with {len(paid)} replies from {when} UTC, which the cost leaves out.",
            f"沿用了 {when} UTC 得到的 {len(paid)} 条回复，花费中未计入这部分。",
        )
        job.skipped.append(Skip(resumed))
