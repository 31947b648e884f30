"""Random `tf.image` augmentations.

A seed on a stateful op replays the same draws in every epoch. So a seeded stage uses the op's stateless
form and feeds it from `Dataset.random`, which is repeatable and still differs by epoch.
"""

from typing import Literal, Self

from pydantic import model_validator

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import Seed, param
from tfdata_playground.stages.images import ImageStage, Pixels


class Augment(ImageStage):
    family = "augment"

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
            seeds = call("tf.data.Dataset.random", self.seed, rerandomize_each_iteration=True)
            out.line(f"seeds = {seeds}.batch(2)")
            out.assign(call("tf.data.Dataset.zip", out.ds, Raw("seeds")), remembers=True)
        self.apply(out, function)

    def _stateless(self, function: Function) -> bool:
        """An image and its mask need the same draw, which only the stateless op can promise."""
        return self.seed is not None or (self.moves_pixels and function.flow.has("mask"))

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

    def caption(self) -> str:
        return f"{self.height}×{self.width}"

    def change(self, function: Function, image: Slot) -> None:
        size = [*function.batch_shape(image), self.height, self.width, Raw(f"{image.name}.shape[-1]")]
        self.draw(function, "random_crop", image, size)


class RandomFlip(Augment):
    """Mirror half of the images."""

    kind = "random_flip"
    example = "a cat that faces left faces right in about half of the epochs"
    moves_pixels = True

    direction: Literal["left_right", "up_down"] = param("left_right", "Which way to mirror.")

    def caption(self) -> str:
        return self.direction.replace("_", "-")

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, f"random_flip_{self.direction}", image)


class RandomBrightness(Augment):
    """Add one random amount to every pixel. Floats are not clipped, so they can leave their range."""

    kind = "random_brightness"
    example = "0.2 is a fifth of 0 to 1, but invisible on floats of 0 to 255"

    max_delta: float = param(0.2, "The most that is added or taken away.", ge=0, le=1e6)

    def caption(self) -> str:
        return f"±{self.max_delta:g}"

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, self.kind, image, self.max_delta)


class RandomHue(RandomBrightness):
    """Turn the colours by a random angle. It needs three channels."""

    kind = "random_hue"
    example = "0.5 can turn red into cyan"

    max_delta: float = param(0.1, "The largest turn, as a share of the colour wheel.", ge=0, le=0.5)


class RandomContrast(Augment):
    """Scale each pixel's distance from the mean by a random factor. Floats can leave their range."""

    kind = "random_contrast"
    example = "0.5 is washed out, 1.5 is harsh"

    lower: float = param(0.6, "The smallest factor.", ge=0, le=1e6)
    upper: float = param(1.4, "The largest factor.", ge=0, le=1e6)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError(f"lower ({self.lower:g}) must be less than upper ({self.upper:g}).")
        return self

    def caption(self) -> str:
        return f"{self.lower:g} to {self.upper:g}"

    def change(self, function: Function, image: Slot) -> None:
        self.draw(function, self.kind, image, self.lower, self.upper)


class RandomSaturation(RandomContrast):
    """Scale the strength of the colours by a random factor. It needs three channels."""

    kind = "random_saturation"
    example = "0 is grey, 2 is garish"


class RandomJpegQuality(RandomContrast):
    """Compress each image as a JPEG of random quality. Floats must be 0 to 1."""

    kind = "random_jpeg_quality"
    example = "quality 10 shows blocks"

    lower: int = param(10, "The lowest quality.", ge=0, le=100)
    upper: int = param(60, "The highest quality.", ge=0, le=100)

    def change(self, function: Function, image: Slot) -> None:
        if function.flow.batch_dims:
            raise PlaygroundError(
                "it takes one image at a time, but these are batches. Move it before batch."
            )
        function.lines.append(f"shape = {image.name}.shape")
        super().change(function, image)
        function.lines.append(f"{image.name}.set_shape(shape)")
