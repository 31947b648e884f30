"""Keras's random image layers, in the pipeline or in the model."""

from typing import ClassVar, Literal

from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import Seed, param
from tfdata_playground.stages.images import ImageStage


class KerasLayer(ImageStage):
    family = "augment"
    layer: ClassVar[str]
    moves_pixels = True

    where: Literal["pipeline", "model"] = param(
        "pipeline", "In the model, it runs on the device as part of the step, and after any cache."
    )
    seed: Seed | None = param(1, "With a seed, runs repeat and epochs differ, unless calls run in parallel.")
    training: bool = param(True, "Off, the layer changes nothing, as it does when a model is evaluated.")

    def caption(self) -> str:
        return ", ".join(
            filter(None, ["in the model" * (self.where == "model"), "not training" * (not self.training)])
        )

    def settings(self, out: StageWriter, masked: bool) -> dict[str, object]:
        raise NotImplementedError

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind.removeprefix("keras_"))
        image = self.image(function)
        mask = function.find("mask") if self.moves_pixels else None
        out.module.imports.add("import keras")
        layer = call(f"keras.layers.{self.layer}", **self.settings(out, mask is not None), seed=self.seed)
        if self.where == "model":
            if mask:
                raise PlaygroundError(
                    "in the model it would move the image but not its mask. Keep it in the pipeline."
                )
            out.in_model(layer, self.training)
            return
        name = out.module.fresh(f"{function.name}_layer")
        out.setup(f"{name} = {layer}")
        function.local = True
        if mask is None:
            function.assign(image, call(name, image.name, training=self.training))
        else:
            both = {"images": image.name, "segmentation_masks": mask.name}
            function.lines.append(f"both = {call(name, both, training=self.training)}")
            function.assign(image, 'both["images"]')
            function.assign(
                mask, call("tf.cast", Raw('both["segmentation_masks"]'), Raw(f"{mask.name}.dtype"))
            )
        self.apply(out, function)


class KerasFlip(KerasLayer):
    """Keras's RandomFlip. Each image of a batch gets its own draw."""

    kind = "keras_flip"
    layer = "RandomFlip"
    example = "half of the images are mirrored"

    mode: Literal["horizontal", "vertical", "horizontal_and_vertical"] = param(
        "horizontal", "Which way.", wide=True
    )

    def settings(self, out: StageWriter, masked: bool) -> dict[str, object]:
        return {"mode": self.mode}


class KerasRotation(KerasLayer):
    """Keras's RandomRotation. Each image of a batch gets its own draw."""

    kind = "keras_rotation"
    layer = "RandomRotation"
    example = "0.1 turns by up to 36 degrees either way"

    factor: float = param(0.1, "The largest turn, as a share of a full circle.", ge=0, le=1)
    fill_mode: Literal["reflect", "constant", "nearest", "wrap"] = param(
        "reflect", "What fills the corners.", rare=True
    )

    def settings(self, out: StageWriter, masked: bool) -> dict[str, object]:
        # The layer has one interpolation for both, and blending a mask would invent classes.
        return {
            "factor": self.factor,
            "fill_mode": self.fill_mode,
            "interpolation": "nearest" if masked else None,
        }


class KerasZoom(KerasRotation):
    """Keras's RandomZoom. Each image of a batch gets its own draw."""

    kind = "keras_zoom"
    layer = "RandomZoom"
    example = "0.3 zooms in or out by up to 30%"

    factor: float = param(0.3, "The largest zoom, in or out.", ge=0, le=1)

    def settings(self, out: StageWriter, masked: bool) -> dict[str, object]:
        settings = super().settings(out, masked)
        return {"height_factor": settings.pop("factor"), **settings}


class KerasContrast(KerasLayer):
    """Keras's RandomContrast. It clips to the image's range. Each image of a batch gets its own draw."""

    kind = "keras_contrast"
    layer = "RandomContrast"
    example = "0.4 scales the contrast by 0.6 to 1.4"
    moves_pixels = False

    factor: float = param(0.4, "The largest change.", ge=0, le=1)

    def settings(self, out: StageWriter, masked: bool) -> dict[str, object]:
        return {"factor": self.factor, "value_range": self.image(out.function("")).part.value_range}
