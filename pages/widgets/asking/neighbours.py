"""Running, while the app is idle, what the page would ask after the likeliest drags."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pages.widgets.asking.asker import Asker
from tfdata_playground import server
from tfdata_playground.changes import Move, Place
from tfdata_playground.engine.plain.requests import Probe, Queue
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject import DocumentSubject

MOST_STAGES = 12
QUICK_SECONDS = 1.5


def anticipate(asker: Asker) -> None:
    """The guesses for an earlier chain are dropped, even if this one has none."""
    server.current().guesser.anticipate(_guesses(asker))


def _guesses(asker: Asker) -> Iterable[Probe[Any]]:
    """For each swap of two stages that are next to each other, in a chain that is short and quick."""
    subject, running = asker.current.subject, server.current()
    if running.settings.shared or asker.awaited:
        return ()
    if not isinstance(subject, DocumentSubject) or len(subject.nodes) > MOST_STAGES:
        return ()
    asked = (each for each in asker.work.requests if isinstance(each, Probe) and each.queue is Queue.SHORT)
    request = next((each for each in asked if each.target == subject.target), None)
    job = request and running.scheduler.finished(request)
    if request is None or not job or job.seconds > QUICK_SECONDS:
        return ()
    return (replace(request, target=each.target) for each in swapped(subject))


def swapped(subject: DocumentSubject) -> Iterator[DocumentSubject]:
    for upper, lower in itertools.pairwise(subject.nodes[1:]):
        move = (
            Move(lower.id, Place(upper.id, before=True))
            if upper.definition.forks
            else Move(upper.id, Place(lower.id))
        )
        with contextlib.suppress(PlaygroundError):  # the editor would refuse that drag too
            if (other := subject.changed((move,))).has_code:
                yield other
