"""The Doctor's findings for the cards, from a check that runs beside the page's own jobs."""

from typing import Any

from pages.widgets.asking.asker import Asker
from tfdata_playground import server
from tfdata_playground.doctor.findings import Diagnosis, Finding
from tfdata_playground.jobs.queues import Job
from tfdata_playground.workspace.answers import Answer, can_run


def known(asker: Asker, answer: Answer[Any]) -> list[Finding]:
    """In a lesson they would give the answer away, unless the page shows them too."""
    if asker.lesson and answer.request != asker.diagnosis:
        return []
    job = _finished(asker)
    return job.result.findings if job and job.result else []


def wanted(asker: Asker, answer: Answer[Any]) -> bool:
    """Whether a check should be started for them. A shared server has no time for a check of each edit."""
    running = server.current()
    if asker.lesson or running.settings.shared or not can_run(answer):
        return False
    return asker.diagnosis not in asker.work.requests and not _finished(asker)


def _finished(asker: Asker) -> Job[Diagnosis] | None:
    scheduler = server.current().scheduler
    return scheduler.finished(asker.diagnosis) or scheduler.finished(asker.glance)
