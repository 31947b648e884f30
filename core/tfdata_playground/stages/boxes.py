"""Bounding boxes: making them from features, and the code that moves them with their image."""

from typing import Any

from tfdata_playground import words
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import MapStage, comma_separated, param
from tfdata_playground.tfrecord.box_keys import class_keys, corner_keys

CLIP_BOXES = '''\
def clip_boxes(boxes):
    """Cut boxes to the image. One that has left it becomes four zeros, like padding."""
    boxes = tf.clip_by_value(boxes, 0.0, 1.0)
    has_area = tf.reduce_all(boxes[..., 2:] > boxes[..., :2], axis=-1, keepdims=True)
    return boxes * tf.cast(has_area, boxes.dtype)
'''
CROP_BOXES = '''\
def crop_boxes(boxes, size, corner, window):
    """Boxes as shares of a window in their image. The other three are pixels, down and across."""
    size, corner, window = (tf.cast(tf.tile(pair, [2]), tf.float32) for pair in (size, corner, window))
    return clip_boxes((boxes * size - corner) / window)
'''


def move_boxes_param() -> Any:
    help = "Move bounding boxes with the image. Off, they stay where they were, as when this is forgotten."
    return param(True, help, rare=True)


def size_of(image: Slot) -> Raw:
    """Code for an image's height and width."""
    return Raw(f"tf.shape({image.name})[-3:-1]")


def clip(function: Function, boxes: Slot, moved: str) -> None:
    function.module.helper(CLIP_BOXES)
    function.assign(boxes, f"clip_boxes({moved})")


def crop(function: Function, boxes: Slot, window: object) -> None:
    """The function must have set the variables `size` and `corner`."""
    function.module.helper(CLIP_BOXES)
    function.module.helper(CROP_BOXES)
    function.assign(boxes, call("crop_boxes", boxes.name, Raw("size"), Raw("corner"), window))


class Boxes(MapStage):
    """Pair the image with its bounding boxes, which later flips, crops and Keras layers move with it."""

    kind = "boxes"
    family = "parse"
    example = "four lists of 3 numbers give (image, {boxes: float32[3, 4], labels: int64[3]})"

    corners: str = param(
        "ymin, xmin, ymax, xmax",
        "The keys of the top, left, bottom and right edges. Or one key that holds all four, box by box.",
    )
    labels: str = param("", "The key of the boxes' classes. Empty: none.")
    pixels: bool = param(False, "The edges are in pixels, not in shares of the image.")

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
        return {"corners": ", ".join(corners), "labels": next(iter(class_keys(numbers, corners)), "")}

    def write(self, function: Function) -> None:
        row, keys, labels = function.flow.layout, comma_separated(self.corners), self.labels.strip()
        if not isinstance(row, dict) or function.flow.batch_dims:
            raise PlaygroundError("it needs single examples as dicts, as parse_example gives before batch.")
        if len(keys) not in (1, 4):
            raise PlaygroundError(f"corners should be four keys or one, but it has {len(keys)}.")
        if missing := [key for key in (*keys, labels) if key and key not in row]:
            known = words.shorten(words.listing(list(row)), 200)
            raise PlaygroundError(f"there is no key {missing[0]!r}. The keys are {known}.")
        image = function.need("image", otherwise="it needs the image. Put decode before it.")
        if len(keys) == 1:
            edges = f"tf.reshape(row[{literal(keys[0])}], [-1, 4])"
        else:
            function.lines.append(f"keys = {literal(keys)}")
            edges = "tf.stack([tf.reshape(row[key], [-1]) for key in keys], axis=-1)"
        function.lines.append(f"boxes = tf.cast({edges}, tf.float32)")
        if self.pixels:
            function.lines.append(f"boxes /= tf.cast(tf.tile({size_of(image)}, [2]), tf.float32)")
        targets = {"boxes": Raw("boxes")}
        parts = {"boxes": Part("boxes", "boxes")}
        if labels:
            targets["labels"], parts["labels"] = (
                Raw(f"tf.reshape(row[{literal(labels)}], [-1])"),
                Part("labels"),
            )
        function.returns(literal((image.name, targets)), (image.part, {**parts}))
