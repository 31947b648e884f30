"""Whether a scene's claims hold. For a task, that is whether the chain is a true repair."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.jobs.queues import Job
from tfdata_playground.lessons.claims import Outcome
from tfdata_playground.lessons.lesson_file import Scene
from tfdata_playground.lessons.measures import Conditions, timing
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.subject import DocumentSubject, Subject

Check = tuple[str, Outcome | None]
"""A sentence. It has no outcome while its run goes on."""
KEPT = "The rest stays as it was"


def checks(
    scene: Scene,
    subjects: Sequence[tuple[Subject, Failure | None]],
    given: Conditions,
    run: Callable[[Request[Any]], Job[Any] | None],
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
    for claim in scene.checks:
        subject, failure = subjects[0 if claim.of_pinned else -1]
        without_device = claim.measure.request is timing and not given.device
        yield claim.sentence, None if without_device else claim.settle(subject, given, run, failure)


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
