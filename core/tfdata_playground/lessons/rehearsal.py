"""The runs behind a lesson's scenes, and doing them all before the class begins."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from tfdata_playground.access import Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Lane
from tfdata_playground.jobs.requests import Request, WatchBuffer
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.lessons import measures
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.lessons.measures import Subject
from tfdata_playground.limits import Limits
from tfdata_playground.sides import BuiltSide, ScriptSide, Side

VIEWS: dict[tuple[str, str], Callable[[Subject], Request[Any]]] = {
    ("Build", ""): measures.preview,
    ("Shuffle", ""): measures.order,
    ("Shuffle", "Watch"): lambda of: WatchBuffer(of.side.target),
    ("Images", ""): measures.images,
    ("Timeline", ""): measures.timing,
    ("Doctor", ""): measures.diagnosis,
    ("Doctor", "What it costs"): measures.training,
    ("TFRecord", "Write"): measures.shards,
}
"""What a page runs for each chain. A tab that is not listed runs the same as the page's first."""


def subjects(
    scene: Scene, access: Access, limits: Limits, device: str, solved: bool = False
) -> list[Subject]:
    """A, if there is one, and then the chain being edited."""
    shown = scene.workspace
    chains = [shown.pinned, scene.solved if solved else shown.pipeline]
    sides: list[Side] = [BuiltSide("", chain, shown.view.output, access) for chain in chains if chain]
    if scene.script:
        sides[-1] = ScriptSide("", SCRIPTS[scene.script])
    return [Subject(side, shown.view, limits, device) for side in sides]


def requests(scene: Scene, access: Access, limits: Limits, device: str) -> Iterator[Request[Any]]:
    view = VIEWS.get((scene.page, scene.workspace.view.tab)) or VIEWS.get((scene.page, ""))
    for solved in (False, True) if scene.solved else (False,):
        sides = subjects(scene, access, limits, device, solved)
        wanted = [(view, side) for side in sides if view]
        wanted += [(claim.measure.request, sides[0 if claim.of_pinned else -1]) for claim in scene.checks]
        for request, subject in wanted:
            try:
                yield from [request(subject)] * (subject.side.failure is None)
            except PlaygroundError:
                continue  # the page will say why it cannot be run


class Rehearsal:
    """Runs all of a lesson in the background, and has the scheduler keep the results."""

    def __init__(self, lesson: Lesson, scheduler: Scheduler, access: Access, device: str) -> None:
        wanted = (
            each for scene in lesson.scenes for each in requests(scene, access, scheduler.limits, device)
        )
        self._requests, self._scheduler, self._done = list(dict.fromkeys(wanted)), scheduler, 0
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def progress(self) -> float:
        return self._done / len(self._requests) if self._requests else 1

    def _run(self) -> None:
        lane = Lane("rehearsals")
        for request in self._requests:
            self._scheduler.keep(request)
            self._scheduler.run(request, lane)
            self._done += 1
