"""Random `tf.image` augmentations.

A seed on a stateful op replays the same draws in every epoch. So a seeded stage uses the op's stateless
form and feeds it from `Dataset.random`, which is repeatable and still differs by epoch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, ValueRange
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages import boxes
from tfdata_playground.stages.base import Card, Seed, param
from tfdata_playground.stages.images import Clip, ImageStage, Pixels, Resize
from tfdata_playground.stages.strength import Scale

CROPPED_SHARE = 0.875
"""Of each side: 224 of 256, as is usual."""
UNKNOWN_SIDE = 256
"""The largest window that is offered where the images' size is not known."""
RANGE_NEEDED = (
    "it needs the image's range, which is not known here. "
    "Move it above the stage that changes the values, or state the range with a clip before it."
)
LEAST_CHANGE = 0.001
"""`tf.image` refuses a range of factors that is empty."""


class Augmentation(ImageStage):
    """A random change of the image, by `tf.image` or by a Keras layer."""

    family = "augment"
    scale: ClassVar[Scale | None] = None

    def strength(self, flow: Flow) -> tuple[Scale, float] | None:
        """Its scale for these elements, and where it stands on it. `None` if it is only on or off."""
        return (self.scale, getattr(self, self.scale.name)) if self.scale else None

    def at_strength(self, value: float) -> dict[str, Any]:
        """The parameters that give it this strength."""
        assert self.scale is not None
        return {self.scale.name: value}

    def for_validation(self) -> Card | None:
        """The fixed stage that gives validation images the same size."""
        return None


class Augment(Augmentation):
    seed: Seed | None = param(
        1, "With a seed, runs repeat and epochs differ (the stateless op). Empty: the plain random op."
    )

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind)
        function.seeded = self.seed is not None
        if self.seed is None and self._stateless(function):
            function.lines.append(
                "seed = tf.random.uniform([2], maxval=2**31 - 1, dtype=tf.int32)  # one for both"
            )
        self.write(function)
        if self.seed is not None:
            out.pair_with_seeds(self.seed)
        self.apply(out, function)

    def _stateless(self, function: Function) -> bool:
        """An image and its mask or boxes need the same draw, which only the stateless op can promise."""
        return self.seed is not None or (self.moves_pixels and function.flow.has("mask", "boxes"))

    def draw(self, function: Function, op: str, image: Slot, *args: object) -> None:
        """Apply the stateless form of a `tf.image` op, or the plain one without a seed."""
        if self._stateless(function):
            op, args = f"stateless_{op}", (*args, Raw("seed"))
        function.assign(image, call(f"tf.image.{op}", image.name, *args))


class RandomCrop(Augment):
    """Cut a window out of each image, at a random place."""

    kind = "random_crop"
    example = "96×96 becomes a different 64×64 part in every epoch"
    moves_pixels = True

    height: Pixels = param(64, "Height of the window.")
    width: Pixels = param(64, "Width of the window.")
    move_boxes: bool = boxes.move_boxes_param()

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        sides = zip(("height", "width"), flow.image_size or (), strict=False)
        return {name: max(1, int(side * CROPPED_SHARE)) for name, side in sides}

    def caption(self) -> str:
        return f"{self.height}×{self.width}"

    def strength(self, flow: Flow) -> tuple[Scale, float]:
        height, width = flow.image_size or (UNKNOWN_SIDE, UNKNOWN_SIDE)
        whole = max(1, min(height, width * self.height // self.width))
        return Scale("height", whole, max(1, whole // 3), 1), self.height

    def at_strength(self, value: float) -> dict[str, Any]:
        return {"height": int(value), "width": max(1, int(value) * self.width // self.height)}

    def for_validation(self) -> Card:
        return "central_crop", {"height": self.height, "width": self.width, "scaled": False}

    def write(self, function: Function) -> None:
        window = [self.height, self.width]
        if function.flow.has("boxes"):  # the op would not say where it has cut
            function.lines += [
                f"size = {boxes.size_of(self.image(function))}",
                "draws = tf.random.stateless_uniform([2], seed, maxval=2**31 - 1, dtype=tf.int32)",
                f"corner = draws % tf.maximum(1, size - {window} + 1)",
            ]
        super().write(function)
        if self.move_boxes and (found := function.find("boxes")):
            boxes.crop(function, found, window)
        function.facts["image_size"] = self.height, self.width

    def change(self, function: Function, image: Slot) -> None:
        if function.flow.has("boxes"):
            corner = Raw("corner[0]"), Raw("corner[1]")
            function.assign(
                image, call("tf.image.crop_to_bounding_box", image.name, *corner, self.height, self.width)
            )
            return
        size = [*function.batch_shape(image), self.height, self.width, Raw(f"{image.name}.shape[-1]")]
        self.draw(function, "random_crop", image, size)


class RandomResizedCrop(Augment):
    """Cut a window of random size and shape out of each image, and scale it to one size, as for ImageNet."""

    kind = "random_resized_crop"
    example = "with min_area 0.25, a window can be half as wide and half as high as the image"
    moves_pixels = True
    scale = Scale("min_area", 1, 0.05)

    height: Pixels = param(96, "Height of the result.")
    width: Pixels = param(96, "Width of the result.")
    min_area: float = param(0.35, "The smallest share of the image that a window covers.", gt=0, le=1)
    move_boxes: bool = boxes.move_boxes_param()

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.has("image") and not flow.batch_dims

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        return dict(zip(("height", "width"), flow.image_size or (), strict=False))

    def caption(self) -> str:
        return f"{self.height}×{self.width}, from {self.min_area:.0%}"

    def for_validation(self) -> Card:
        size = {"height": self.height, "width": self.width}
        return "central_crop", {**size, "central_fraction": CROPPED_SHARE, "scaled": True}

    def write(self, function: Function) -> None:
        _one_at_a_time(function)
        image, stateless = self.image(function), self._stateless(function)
        window = call(
            f"tf.image.{'stateless_' if stateless else ''}sample_distorted_bounding_box",
            Raw(f"tf.shape({image.name})"),
            Raw("tf.zeros([1, 0, 4])"),
            seed=Raw("seed") if stateless else None,
            min_object_covered=0.0,
            area_range=[self.min_area, 1.0],
            use_image_if_no_bounding_boxes=True,
        )
        function.lines += [f"corner, window, _ = {window}", "corner, window = corner[:2], window[:2]"]
        if self.move_boxes and (found := function.find("boxes")):
            function.lines.append(f"size = {boxes.size_of(image)}")
            boxes.crop(function, found, Raw("window"))
        super().write(function)
        Resize.parse({"height": self.height, "width": self.width}).write(function)

    def change(self, function: Function, image: Slot) -> None:
        cut = "corner[0] : corner[0] + window[0], corner[1] : corner[1] + window[1]"
        function.assign(image, f"{image.name}[{cut}]")


class RandomFlip(Augment):
    """Mirror half of the images."""

    kind = "random_flip"
    example = "a cat that faces left faces right in about half of the epochs"
    moves_pixels = True

    direction: Literal["left_right", "up_down"] = param("left_right", "Which way to mirror.")
    move_boxes: bool = boxes.move_boxes_param()

    def caption(self) -> str:
        return self.direction.replace("_", "-")

    def write(self, function: Function) -> None:
        if function.flow.has("boxes"):  # the op would not say whether it has flipped
            shape = [*function.batch_shape(self.image(function)), 1, 1]
            function.lines.append(f"flip = {call('tf.random.stateless_uniform', shape, Raw('seed'))} < 0.5")
        super().write(function)
        if self.move_boxes and (found := function.find("boxes")):
            edges = "top, 1 - right, bottom, 1 - left"
            if self.direction == "up_down":
                edges = "1 - bottom, left, 1 - top, right"
            function.lines.append(f"top, left, bottom, right = tf.unstack({found.name}, axis=-1)")
            boxes.move(function, found, f"tf.where(flip, tf.stack([{edges}], axis=-1), {found.name})")

    def change(self, function: Function, image: Slot) -> None:
        if function.flow.has("boxes"):
            flipped = f"tf.image.flip_{self.direction}({image.name})"
            function.assign(image, f"tf.where(flip[..., None], {flipped}, {image.name})")
        else:
            self.draw(function, f"random_flip_{self.direction}", image)


class ColourChange(Augment):
    """One that can push floats out of their range."""

    clip: bool = param(False, "Force the values back into the image's range.")

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        return {"clip": flow.float_pixels and flow.image_range is not None}

    def write(self, function: Function) -> None:
        super().write(function)
        if self.clip:
            Clip().write(function)


class RandomBrightness(ColourChange):
    """Add one random amount to every pixel. Unless they are clipped, floats can leave their range."""

    kind = "random_brightness"
    example = "0.2 is a fifth of 0 to 1, but invisible on floats of 0 to 255"

    max_delta: float = param(0.2, "The most that is added or taken away.", ge=0, le=1e6)

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        return {**super().starting_params(flow), "max_delta": round(0.2 * _span(flow), 2)}

    def caption(self) -> str:
        return f"±{self.max_delta:g}"

    def strength(self, flow: Flow) -> tuple[Scale, float]:
        span = _span(flow)
        return Scale("max_delta", 0, round(0.8 * span, 2), 1 if span > 100 else 0.01), self.max_delta

    def at_strength(self, value: float) -> dict[str, Any]:
        return {"max_delta": value}

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, self.kind, image, self.max_delta)


class RandomHue(Augment):
    """Turn the colours by a random angle. It needs three channels."""

    kind = "random_hue"
    example = "0.5 can turn red into cyan"
    scale = Scale("max_delta", 0, 0.5)

    max_delta: float = param(0.1, "The largest turn, as a share of the colour wheel.", ge=0, le=0.5)

    def caption(self) -> str:
        return f"±{self.max_delta:g}"

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, self.kind, image, self.max_delta)


class RandomFactor(Augment):
    """One that draws a number between two."""

    lower: float = param(0.6, "The smallest factor.", ge=0, le=1e6)
    upper: float = param(1.4, "The largest factor.", ge=0, le=1e6)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError(f"lower ({self.lower:g}) must be less than upper ({self.upper:g}).")
        return self

    def caption(self) -> str:
        return f"{self.lower:g} to {self.upper:g}"

    def strength(self, flow: Flow) -> tuple[Scale, float]:
        return Scale("1 ±", 0, 1), round(max(self.upper - 1, 1 - self.lower), 2)

    def at_strength(self, value: float) -> dict[str, Any]:
        change = max(value, LEAST_CHANGE)
        return {"lower": round(max(0, 1 - change), 3), "upper": round(1 + change, 3)}

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, self.kind, image, self.lower, self.upper)


class RandomContrast(ColourChange, RandomFactor):
    """Scale each pixel's distance from the mean by a random factor. Floats can leave their range."""

    kind = "random_contrast"
    example = "0.5 is washed out, 1.5 is harsh"


class RandomSaturation(RandomFactor):
    """Scale the strength of the colours by a random factor. It needs three channels."""

    kind = "random_saturation"
    example = "0 is grey, 2 is garish"

    def change(self, function: Function, image: Slot) -> None:
        with _from_0_to_1(function, image, unless=(0, 255)):
            super().change(function, image)


class RandomJpegQuality(RandomFactor):
    """Compress each image as a JPEG of random quality."""

    kind = "random_jpeg_quality"
    example = "quality 10 shows blocks"

    lower: int = param(10, "The lowest quality.", ge=0, le=100)
    upper: int = param(60, "Every quality is below this.", ge=0, le=100)

    def strength(self, flow: Flow) -> tuple[Scale, float]:
        return Scale("lower", 99, 1, 1), self.lower

    def at_strength(self, value: float) -> dict[str, Any]:
        return {"lower": int(value), "upper": min(100, int(value) + self.upper - self.lower)}

    def change(self, function: Function, image: Slot) -> None:
        _one_at_a_time(function)
        function.lines.append(f"shape = {image.name}.shape")
        with _from_0_to_1(function, image):
            super().change(function, image)
        function.lines.append(f"{image.name}.set_shape(shape)")


@contextmanager
def _from_0_to_1(function: Function, image: Slot, unless: ValueRange = (0, 1)) -> Iterator[None]:
    """Scale floats to the range that an op takes them to have, and back. It is also right on `unless`."""
    floats = function.flow.float_pixels or image.part.role != "image"
    if floats and image.part.role == "image" and image.part.value_range is None:
        raise PlaygroundError(RANGE_NEEDED)
    if not floats or image.part.value_range in (None, (0, 1), unless):
        yield
        return
    signed = image.part.value_range == (-1, 1)
    function.module.note(
        function.node, "tf.image takes floats for 0 to 1, so they are scaled there and back."
    )
    function.assign(image, f"({image.name} + 1) / 2" if signed else f"{image.name} / 255")
    yield
    function.assign(image, f"{image.name} * 2 - 1" if signed else f"{image.name} * 255")


def _span(flow: Flow) -> float:
    """From black to white, as `tf.image` counts: it takes whole numbers for 0 to 1."""
    low, high = (flow.image_range if flow.float_pixels else None) or (0, 1)
    return high - low


def _one_at_a_time(function: Function) -> None:
    if function.flow.batch_dims:
        raise PlaygroundError("it takes one image at a time, but these are batches. Move it before batch.")
