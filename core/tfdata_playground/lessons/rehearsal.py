"""The runs behind a lesson's scenes, and doing them all before the class begins."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from tfdata_playground.access import Access
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.lessons import measures
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.lessons.measures import Conditions, MakeRequest
from tfdata_playground.limits import Limits
from tfdata_playground.subject import DocumentSubject, ScriptSubject, Subject
from tfdata_playground.views.images.request import WatchVariations
from tfdata_playground.views.orders.moves import keys_of
from tfdata_playground.views.orders.request import ExamineOrder, OrderSurvey, SurveyOrders
from tfdata_playground.views.shuffle.request import WatchBuffer

VIEWS: dict[tuple[str, str], MakeRequest] = {
    ("Build", ""): measures.preview,
    ("Build", "Whole epoch"): measures.whole_epoch,
    ("Orders", ""): measures.survey,
    ("Shuffle", ""): measures.order,
    ("Shuffle", "Watch"): lambda subject, _: WatchBuffer(subject.target),
    ("Images", ""): measures.images,
    ("Images", "Batch"): measures.batches,
    ("Images", "Variations"): lambda subject, given: WatchVariations.of(subject, given.view),
    ("Timeline", ""): measures.timing,
    ("Replicas", ""): measures.deal,
    ("Replicas", "Stop and resume"): measures.resumption,
    ("Doctor", ""): measures.diagnosis,
    ("Doctor", "What it costs"): measures.training,
    ("TFRecord", "Write"): measures.shards,
}
"""What a page runs for each chain. A tab that is not listed runs the same as the page's first."""


def subjects(scene: Scene, access: Access, solved: bool = False) -> list[Subject]:
    """A, if there is one, and then the chain being edited."""
    shown = scene.workspace
    chains = [shown.pinned, scene.solved if solved else shown.pipeline]
    outputs = [shown.view.pinned_output or shown.view.output, shown.view.output]
    found: list[Subject] = [
        DocumentSubject.of(chain, output, access)
        for chain, output in zip(chains, outputs, strict=True)
        if chain
    ]
    if scene.script:
        found[-1] = ScriptSubject(SCRIPTS[scene.script])
    return found


def requests(
    scene: Scene, access: Access, limits: Limits, device: str, chosen: bool = False
) -> Iterator[Request[Any]]:
    given = Conditions(scene.workspace.view, access, limits, device, chosen)
    yield from _requests_about(subjects(scene, access), scene, given)
    if scene.solved:
        yield from _requests_about(subjects(scene, access, solved=True), scene, given)


def _requests_about(shown: list[Subject], scene: Scene, given: Conditions) -> Iterator[Request[Any]]:
    view = VIEWS.get((scene.page, given.view.tab)) or VIEWS.get((scene.page, ""))
    wanted = [(view, subject) for subject in shown if view]
    if scene.page == "Orders":
        wanted.append((measures.preview, shown[-1]))
    if scene.task:
        wanted.append((measures.order, shown[-1]))
    wanted += [(claim.measure.request, shown[0 if claim.of_pinned else -1]) for claim in scene.checks]
    for request, subject in wanted:
        if subject.problem is None:
            with contextlib.suppress(PlaygroundError):  # the page will say why it cannot be run
                yield request(subject, given)


class Rehearsal:
    """Runs all of a lesson in the background, and has the scheduler keep the results."""

    def __init__(
        self,
        lesson: Lesson,
        scheduler: Scheduler,
        access: Access,
        device: str,
        visitor: str = "",
        chosen: bool = False,
    ) -> None:
        """With a `visitor`, the runs count as theirs, and the results are dropped like any other when room is short."""
        self.lesson, self._visitor = lesson, visitor
        wanted = (
            each
            for scene in lesson.scenes
            for each in requests(scene, access, scheduler.limits, device, chosen)
        )
        self._requests = list(dict.fromkeys(wanted))
        self._scheduler = scheduler
        self._done = 0
        self.is_whole = True
        """False once a run has been lost with its worker."""
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def progress(self) -> float:
        return self._done / len(self._requests) if self._requests else 1

    def _run(self) -> None:
        for request in self._requests:
            found = self._compute(request)
            if isinstance(request, SurveyOrders) and found:
                self._compute(_examination(request, found))
            self._done += 1

    def _compute(self, request: Request[Any]) -> Any:
        if not self._visitor:
            self._scheduler.keep(request)
        job = self._scheduler.run(request, JobLane(self._visitor or "rehearsals"))
        if job.failure and job.failure.kind == "lost":
            self.is_whole = False
        return job.result


def _examination(request: SurveyOrders, survey: OrderSurvey) -> ExamineOrder:
    """Orders goes on to look at the chain's own order."""
    return ExamineOrder(
        request.target,
        request.others,
        request.ignore,
        request.time_budget,
        request.document,
        stages=keys_of(survey.chain),
    )
