"""Whether a scene's claims hold. For a task, that is whether the chain is a true repair."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.jobs.queues import Job
from tfdata_playground.lessons.claims import Outcome
from tfdata_playground.lessons.lesson_file import Scene
from tfdata_playground.lessons.measures import Conditions, timing
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.subject import DocumentSubject, Subject
from tfdata_playground.views.shuffle.request import Order, ReadOrder

Runner = Callable[[Request[Any]], Job[Any] | None]
Check = tuple[str, Outcome | None]
"""A sentence. It has no outcome while its run goes on."""
KEPT = "The rest stays as it was"
SAME_DATA = "No example or batch is lost"


def checks(
    scene: Scene,
    subjects: Sequence[tuple[Subject, Failure | None]],
    given: Conditions,
    run: Runner,
) -> Iterator[Check]:
    """`subjects` are A, if there is one, and the chain being edited, each with a failure that is known already.

    A task is judged on the scene's own output and settings, whichever are on screen.
    """
    edited = subjects[-1][0]
    if scene.task and isinstance(edited, DocumentSubject):
        view = scene.workspace.view
        given = replace(given, view=view)
        if (output := edited.pipeline.output(view.output)) != edited.output:
            subjects = [*subjects[:-1], (replace(edited, output=output), None)]
        if scene.keep:
            change = next(_changes(scene, edited.pipeline), "")
            yield KEPT, Outcome(not change, change)
        yield SAME_DATA, _keeps_the_data(scene, subjects[-1][0], given, run)
    for claim in scene.checks:
        subject, failure = subjects[0 if claim.of_pinned else -1]
        without_device = claim.measure.request is timing and not given.device
        yield claim.sentence, None if without_device else claim.settle(subject, given, run, failure)


def _keeps_the_data(scene: Scene, edited: Subject, given: Conditions, run: Runner) -> Outcome | None:
    """A repair gives as much as the lesson's solution does, unless the task is to change that."""
    assert scene.solved is not None
    if edited.problem:
        return Outcome(False, "the chain fails")
    output = scene.workspace.view.output
    own = [
        DocumentSubject.of(chain, output, given.access) for chain in (scene.workspace.pipeline, scene.solved)
    ]
    amounts: list[dict[str, object]] = []
    for subject in (*own, edited):
        job = None if subject.problem else run(ReadOrder(subject.target))
        if job is None and not subject.problem:
            return None
        amounts.append(_amounts(job.result) if job and job.result and not job.failure else {})
    before, solved, now = amounts
    if solved and not now:
        return Outcome(False, "the chain fails")
    for name, wanted in solved.items():
        if before.get(name, wanted) == wanted != now[name]:
            return Outcome(False, f"it gives other {name}")
    return Outcome(True)


def _amounts(order: Order) -> dict[str, object]:
    positions = [epoch.positions for epoch in order.epochs[:1]]
    sizes = [sorted(np.bincount(epoch.batches).tolist()) for epoch in order.epochs[:1]]
    return {
        "examples": (order.endless, [(len(each), len(np.unique(each))) for each in positions]),
        "batches": order.batched and sizes,
    }


def _changes(scene: Scene, pipeline: Pipeline) -> Iterator[str]:
    main_line = pipeline.chain(scene.workspace.view.output)
    present = [inner for node in main_line if node.enabled for inner in node.walk() if inner.enabled]
    for node, names in scene.kept:
        differences = [_differing(node, other, names) for other in present if other.kind == node.kind]
        if not differences:
            yield f"{node.kind} is gone"
        elif all(differences):
            yield f"{differences[0][0]} of {node.kind} was changed"


def _differing(node: Node, other: Node, names: Sequence[str]) -> list[str]:
    return [name for name in names if other.params[name] != node.params[name]]
