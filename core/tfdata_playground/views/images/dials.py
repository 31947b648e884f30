"""The augmentations of a chain whose strength can be set, whether it is a document or a script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tfdata_playground.changes import Change, Set
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.document import Node
from tfdata_playground.stages.augment import Augmentation
from tfdata_playground.stages.strength import Scale
from tfdata_playground.subject import Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable
from tfdata_playground.views.images.written import WrittenDial

PIXEL_AMOUNTS = 2
"""A brightness above this is meant for pixels of 0 to 255."""


@dataclass(frozen=True)
class Dial:
    key: str
    name: str
    scale: Scale
    value: float
    changes: Callable[[float], tuple[Change, ...]]
    """Those that give it a strength."""


def dials_of(subject: Editable, written: Sequence[WrittenDial]) -> list[Dial]:
    """`written` is what a run has found in a script."""
    if not isinstance(subject, DocumentSubject):
        return [_of_script(each, subject.script.changes) for each in written]
    dials = []
    for above, node in zip(subject.nodes, subject.nodes[1:], strict=False):
        stage = _augmentation(node)
        if stage and above.id in subject.flows and (found := stage.strength(subject.flows[above.id])):
            dials.append(Dial(node.id, node.kind, *found, partial(_card_changes, subject, node.id, stage)))
    return dials


def moving_boxes(subject: Subject) -> dict[str, bool]:
    """For each stage that moves the pixels of images with boxes: whether it moves the boxes too."""
    return {
        node.id: bool(node.params["move_boxes"])
        for node in subject.nodes
        if "move_boxes" in node.params and node.id in subject.flows and subject.flows[node.id].has("boxes")
    }


def _augmentation(node: Node) -> Augmentation | None:
    try:
        stage = node.definition.parse(node.params)
    except PlaygroundError:
        return None
    return stage if isinstance(stage, Augmentation) else None


def _card_changes(
    subject: DocumentSubject, node: str, stage: Augmentation, value: float
) -> tuple[Change, ...]:
    """A val that had the size of train's crop keeps it."""
    own = tuple(Set(node, name, setting) for name, setting in stage.at_strength(value).items())
    if sides.following(subject.pipeline, node):
        return own
    return own + sides.following(edits.applied(subject.pipeline, own), node)


def _of_script(dial: WrittenDial, changes: Sequence[Change]) -> Dial:
    if dial.name.endswith("random_brightness") and dial.as_written > PIXEL_AMOUNTS:
        scale = Scale("max_delta", 0, round(255 * dial.knob.strong), 1)
    else:
        name = "1 ±" if dial.knob.neutral else next(each for each in dial.knob.parameters if each != "image")
        scale = Scale(name.removeprefix("height_").removeprefix("x_"), 0, dial.knob.strong)
    name = f"{dial.name.removeprefix('stateless_')}, {dial.spot.in_file}"
    key = f"{dial.stage} {dial.numbers[0].start}"
    return Dial(key, name, scale, dial.strength(changes), dial.rewrites)
