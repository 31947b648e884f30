"""What the chain says about the pictures that a run has given."""

from collections.abc import Iterable
from typing import Any

from tfdata_playground.doctor.clues.boxes import ORDERS, BoxOrder, in_pixels, usual_order
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.images.frames import Meaning
from tfdata_playground.views.images.request import Batches, ImagesSettings, Pictures, Shot
from tfdata_playground.views.settings import Settings


def meaning_of(shown: Shown[Any], view: Settings) -> Meaning:
    flows = dict(shown.subject.flows)
    if shown.stages and shown.stages[-1].key == MODEL and shown.stages[-1].inputs[0] in flows:
        flows[MODEL] = flows[shown.stages[-1].inputs[0]]
    orders: dict[str, BoxOrder] = {key: "yxyx" for key, flow in flows.items() if flow.has("boxes")}
    if order := script_box_order(shown, view):
        orders = dict.fromkeys((stage.key for stage in shown.stages), order)
    return Meaning({key: flow.image_range for key, flow in flows.items()}, shown.subject.classes, orders)


def script_box_order(shown: Shown[Any], view: Settings) -> BoxOrder | None:
    """`None` unless it has boxes, and no cards that say how they are written."""
    boxes = [shot.boxes for shot in _shots(shown.result) if shot.boxes is not None]
    if not boxes or isinstance(shown.subject, DocumentSubject):
        return None
    return ImagesSettings.of(view).box_order or usual_order(boxes)


def augmentation(shown: Shown[Any]) -> tuple[bool, bool]:
    """Whether the chain has any, and whether a cache comes after all of it."""
    stages = shown.stages
    random = [number for number, stage in enumerate(stages) if stage.augments]
    return bool(random), bool(random) and any(stage.name == "cache" for stage in stages[random[-1] :])


def legend(shown: Shown[Any], view: Settings) -> str:
    """The sentences that say what is drawn on the pictures, and which files are not among them."""
    shots, said = list(_shots(shown.result)), []
    if shown.stages and shown.stages[-1].key == MODEL:
        said.append("The model's own random layers are applied last.")
    if any(shot.mask for shot in shots):
        said.append("Masks are drawn in colour.")
    if order := script_box_order(shown, view):
        unit = (
            "pixels" if any(shot.boxes is not None and in_pixels(shot.boxes) for shot in shots) else "shares"
        )
        said.append(f"Rows of four numbers are drawn as boxes, read as {ORDERS[order]}, in {unit}.")
    if any(shot.value.form for shot in shots):
        said.append(
            "Time runs to the right. A spectrogram is on a log scale, with its high notes at the top."
        )
    elif not isinstance(shown.subject, DocumentSubject):
        said.append("Black and white are guessed from the values.")
    else:
        said.append("Magenta marks values out of range.")
        notes = shown.subject.program.notes
        said += [notes[node.id] for node in shown.subject.nodes if node.id in notes]
    return " ".join(said)


def _shots(result: Pictures | Batches) -> Iterable[Shot]:
    if isinstance(result, Pictures):
        return result.seen.values()
    return (shot for batch in result.batches for shot in batch.pictures)
