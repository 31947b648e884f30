"""Bounding boxes: making them from features, and the code that moves them with their image."""

from typing import Any, Literal

from tfdata_playground import words
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Layout, Part, parts
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import MapStage, comma_separated, param
from tfdata_playground.tfrecord.box_keys import class_keys, corner_keys

Format = Literal[
    "top, left, bottom, right",
    "left, top, right, bottom",
    "left, top, width, height",
    "centre x, centre y, width, height",
    "not known",
]
AS_CORNERS = {
    "left, top, right, bottom": "top, left, bottom, right",
    "left, top, width, height": "top, left, top + height, left + width",
    "centre x, centre y, width, height": "y - height / 2, x - width / 2, y + height / 2, x + width / 2",
}
CROP_BOXES = '''\
def crop_boxes(boxes, size, corner, window):
    """Boxes as shares of a window in their image. The other three are pixels, down and across."""
    size, corner, window = (tf.cast(tf.tile(pair, [2]), tf.float32) for pair in (size, corner, window))
    return (boxes * size - corner) / window
'''


def move_boxes_param() -> Any:
    help = "Move bounding boxes with the image. Off, they stay where they were, as when this is forgotten."
    return param(True, help, rare=True)


def size_of(image: Slot) -> Raw:
    """Code for an image's height and width."""
    return Raw(f"tf.shape({image.name})[-3:-1]")


def move(function: Function, boxes: Slot, moved: str) -> None:
    """Cut the moved boxes to the image. One that has left it goes, and so does its label.

    In a batch, or beside other numbers that may count on its place, it becomes padding: zeros, with the label -1.
    """
    found = parts(function.flow.layout)
    labels = [function.slot(path, part) for path, part in found if "labels" in (part.name, *path[-1:])]
    other_numbers = function.choices("value") > sum(slot.part.role == "value" for slot in labels)
    function.assign(boxes, f"tf.clip_by_value({moved}, 0.0, 1.0)")
    function.lines.append(f"inside = tf.reduce_all({boxes.name}[..., 2:] > {boxes.name}[..., :2], axis=-1)")
    for slot in (boxes, *labels):
        if not (function.flow.batch_dims or other_numbers):
            function.assign(slot, f"{slot.name}[inside]")
        elif slot is boxes or slot.part.one_hot:
            function.assign(slot, f"tf.where(inside[..., None], {slot.name}, 0.0)")
        else:
            padding = "" if slot.part.role == "text" else -1
            function.assign(slot, call("tf.where", Raw("inside"), slot.name, padding))


def crop(function: Function, boxes: Slot, window: object) -> None:
    """The function must have set the variables `size` and `corner`."""
    function.module.helper(CROP_BOXES)
    move(function, boxes, call("crop_boxes", boxes.name, Raw("size"), Raw("corner"), window))


def format_of(corners: list[str]) -> Format:
    """Four keys say what they hold. One key does not, and its numbers often fit several formats."""
    return "top, left, bottom, right" if len(corners) == 4 else "not known"


class Boxes(MapStage):
    """Pair the image with its bounding boxes, which later flips, crops and Keras layers move with it."""

    kind = "boxes"
    family = "parse"
    example = "four lists of 3 numbers give (image, {boxes: float32[3, 4], labels: int64[3]})"

    corners: str = param(
        "ymin, xmin, ymax, xmax",
        "The keys of a box's four numbers. Or one key that holds all four, box by box.",
    )
    format: Format = param("top, left, bottom, right", "What the four numbers are.", wide=True)
    labels: str = param("", "The key of the boxes' classes. Empty: none.")
    pixels: bool = param(False, "The numbers are pixels, not shares of the image.")

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return isinstance(flow.layout, dict) and flow.has("image") and bool(corner_keys(list(flow.layout)))

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        row = flow.layout if isinstance(flow.layout, dict) else {}
        numbers = [key for key, part in row.items() if isinstance(part, Part) and part.role != "record"]
        corners = corner_keys(numbers)
        if not corners:
            return {}
        labels = next(iter(class_keys(numbers, corners)), "")
        return {"corners": ", ".join(corners), "format": format_of(corners), "labels": labels}

    def caption(self) -> str:
        return self.format

    def write(self, function: Function) -> None:
        row, keys, labels = function.flow.layout, comma_separated(self.corners), self.labels.strip()
        if not isinstance(row, dict) or function.flow.batch_dims:
            raise PlaygroundError("it needs single examples as dicts, as parse_example gives before batch.")
        if len(keys) not in (1, 4):
            raise PlaygroundError(f"corners should be four keys or one, but it has {len(keys)}.")
        if missing := [key for key in (*keys, labels) if key and key not in row]:
            known = words.shorten(words.listing(list(row)), 200)
            raise PlaygroundError(f"there is no key {missing[0]!r}. The keys are {known}.")
        if self.format == "not known":
            raise PlaygroundError(
                "the records do not say what a box's four numbers are. Choose format: COCO has left, top, width, "
                "height; YOLO begins with the centre; TensorFlow Datasets has top, left, bottom, right."
            )
        image = function.need("image", otherwise="it needs the image. Put decode before it.")
        if len(keys) == 1:
            edges = f"tf.reshape(row[{literal(keys[0])}], [-1, 4])"
        else:
            function.lines.append(f"keys = {literal(keys)}")
            edges = "tf.stack([tf.reshape(row[key], [-1]) for key in keys], axis=-1)"
        function.lines.append(f"boxes = tf.cast({edges}, tf.float32)")
        if self.format in AS_CORNERS:
            function.lines += [
                f"{self.format.replace('centre ', '')} = tf.unstack(boxes, axis=-1)",
                f"boxes = tf.stack([{AS_CORNERS[self.format]}], axis=-1)",
            ]
        if self.pixels:
            function.lines.append(f"boxes /= tf.cast(tf.tile({size_of(image)}, [2]), tf.float32)")
        targets = {"boxes": Raw("boxes")}
        layout: dict[str, Layout] = {"boxes": Part("boxes", "boxes")}
        if labels:
            targets["labels"] = Raw(f"tf.reshape(row[{literal(labels)}], [-1])")
            is_text = row[labels] == Part("content", "record")
            layout["labels"] = Part("labels", "text" if is_text else "value")
        if mask := function.find("mask"):
            targets["mask"], layout["mask"] = mask.name, mask.part
        function.returns(literal((image.name, targets)), (image.part, layout))
