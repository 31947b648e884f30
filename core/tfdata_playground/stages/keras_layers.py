"""Keras's random image layers, in the pipeline or in the model."""

import math
from typing import Any, ClassVar, Literal

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, ValueRange, parts
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages import boxes
from tfdata_playground.stages.augment import RANGE_NEEDED, Augmentation
from tfdata_playground.stages.base import Seed, param
from tfdata_playground.stages.strength import Scale

KEYS = {"image": "images", "mask": "segmentation_masks", "boxes": "bounding_boxes", "value": "labels"}
"""What a layer calls each part of the dict that it takes."""
SECOND_SEED = 1000
"""What is added to a card's seed for its second layer. The next card has the next seed."""
COMPANIONS = {"mask": "its mask", "boxes": "its boxes", "value": "the labels"}

RAND_AUGMENT = '''\
def make_rand_augment(num_ops, factor, value_range, interpolation="bilinear", bounding_box_format=None, seed=None):
    """Only the changes that are picked are run. keras.layers.RandAugment runs all, and is slow in tf.data."""
    moving = dict(interpolation=interpolation, fill_mode="constant", bounding_box_format=bounding_box_format)
    colours = dict(value_range=value_range, bounding_box_format=bounding_box_format)
    bits = 8 - round(5 * factor)
    changes = [
        (keras.layers.RandomShear, dict(x_factor=0.3 * factor, y_factor=0.3 * factor, **moving)),
        (keras.layers.RandomTranslation, dict(height_factor=0.3 * factor, width_factor=0.3 * factor, **moving)),
        (keras.layers.RandomRotation, dict(factor=factor / 12, **moving)),
        (keras.layers.RandomBrightness, dict(factor=0.4 * factor, **colours)),
        (keras.layers.RandomContrast, dict(factor=(0.9 * factor, 0.9 * factor), **colours)),
        (keras.layers.RandomColorDegeneration, dict(factor=factor, **colours)),
        (keras.layers.RandomSharpness, dict(factor=(0.5 - factor / 2, 0.5 + factor / 2), **colours)),
        (keras.layers.RandomPosterization, dict(factor=(bits, bits), **colours)),
    ]
    if bounding_box_format:  # Keras shears boxes wrongly unless the image is square
        changes = changes[1:]
    layers = [
        layer(**settings, seed=None if seed is None else seed + number)
        for number, (layer, settings) in enumerate(changes)
    ]
    draws = tf.random.Generator.from_non_deterministic_state()
    if seed is not None:
        draws.reset_from_seed(seed)

    def solarize(data, training):  # keras.layers.Solarization draws its threshold from black upwards
        (low, high), images = value_range, tf.clip_by_value(data["images"], *value_range)
        threshold = high - draws.uniform([]) * factor * (high - low)
        return {**data, "images": tf.where(images > threshold, low + high - images, images)}

    layers.append(solarize)

    def as_floats(data):
        return tf.nest.map_structure(lambda part: tf.cast(part, tf.float32), data)

    def apply(data, training):
        if not isinstance(data, dict):
            return apply({"images": data}, training)["images"]
        data = as_floats(data)
        for _ in range(num_ops if training else 0):
            branches = [lambda layer=layer: as_floats(layer(as_floats(data), training=True)) for layer in layers]
            changed = tf.switch_case(draws.uniform([], 0, len(layers), tf.int32), branches)
            data = tf.nest.map_structure(lambda new, old: tf.ensure_shape(new, old.shape), changed, data)
        return data

    return apply
'''


class KerasLayer(Augmentation):
    """A subclass names its `layer`, and gives that layer's arguments in `settings`."""

    layer: ClassVar[str]
    own_code: ClassVar[str] = ""
    """The source of `layer`, if it is not one of Keras's."""

    where: Literal["pipeline", "model"] = param(
        "pipeline", "In the model, it runs on the device as part of the step, and after any cache."
    )
    seed: Seed | None = param(1, "With a seed, runs repeat and epochs differ, unless calls run in parallel.")
    training: bool = param(True, "Off, the layer changes nothing, as it does when a model is evaluated.")

    def caption(self) -> str:
        pieces = [f"{getattr(self, self.scale.name):g}"] if self.scale else []
        pieces += (["in the model"] if self.where == "model" else []) + (
            ["not training"] if not self.training else []
        )
        return ", ".join(pieces)

    def settings(self, flow: Flow) -> dict[str, object]:
        raise NotImplementedError

    def layers(self, flow: Flow, box_format: str | None) -> list[Raw]:
        """The code of each, in the order in which they are applied."""
        name = self.layer if self.own_code else f"keras.layers.{self.layer}"
        return [call(name, **self.settings(flow), bounding_box_format=box_format, seed=self.seed)]

    def companions(self, function: Function) -> list[Slot]:
        """The parts that the layer changes together with the image."""
        return []

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind.removeprefix("keras_"))
        image, companions = self.image(function), self.companions(function)
        box_format = "xyxy" if any(slot.part.role == "boxes" for slot in companions) else None
        out.module.imports.add("import keras")
        if self.own_code:
            out.module.helper(self.own_code)
        layers = self.layers(out.flow, box_format)
        layer = call("keras.layers.Pipeline", layers) if len(layers) > 1 else layers[0]
        if self.where == "model":
            if companions:
                left = COMPANIONS[companions[0].part.role]
                raise PlaygroundError(
                    f"in the model it would move the image but not {left}. Keep it in the pipeline."
                )
            out.in_model(layer, self.training)
            return
        name = out.module.fresh(f"{function.name}_layer")
        out.setup(f"{name} = {layer}")
        function.local = True
        function.facts["float_pixels"] = True
        if companions:
            self._together(function, name, image, companions)
        else:
            function.assign(image, call(name, image.name, training=self.training))
        self.apply(out, function)

    def _together(self, function: Function, layer: str, image: Slot, companions: list[Slot]) -> None:
        given: dict[str, object] = {"images": image.name}
        for slot in companions:
            given[KEYS[slot.part.role]] = slot.name
            if slot.part.role == "boxes":
                function.lines += [
                    "# Pixels, with x first: RandomRotation takes boxes for that, whatever format it is told.",
                    f"size = tf.cast(tf.tile({boxes.size_of(image)}, [2]), tf.float32)",
                    f"corners = tf.gather({slot.name} * size, [1, 0, 3, 2], axis=-1)",
                ]
                given[KEYS["boxes"]] = {
                    "boxes": Raw("corners"),
                    "labels": Raw("tf.zeros_like(corners[..., 0])"),
                }
        function.lines.append(f"both = {call(layer, given, training=self.training)}")
        function.assign(image, 'both["images"]')
        for slot in companions:
            result = f'both["{KEYS[slot.part.role]}"]'
            if slot.part.role == "boxes":
                boxes.move(function, slot, f'tf.gather({result}["boxes"], [1, 0, 3, 2], axis=-1) / size')
            else:
                function.assign(slot, f"tf.cast({result}, {slot.name}.dtype)")


class MovingLayer(KerasLayer):
    """One that moves pixels, and so masks and boxes."""

    moves_pixels = True

    move_boxes: bool = boxes.move_boxes_param()

    def companions(self, function: Function) -> list[Slot]:
        found = [function.find("mask"), function.find("boxes") if self.move_boxes else None]
        return [slot for slot in found if slot]


class KerasFlip(MovingLayer):
    """Keras's RandomFlip. Each image of a batch gets its own draw."""

    kind = "keras_flip"
    layer = "RandomFlip"
    example = "half of the images are mirrored"

    mode: Literal["horizontal", "vertical", "horizontal_and_vertical"] = param(
        "horizontal", "Which way. With both, each has a draw of its own.", wide=True
    )

    def settings(self, flow: Flow) -> dict[str, object]:
        return {"mode": self.mode}

    def layers(self, flow: Flow, box_format: str | None) -> list[Raw]:
        """One layer would use one draw for both directions, and so only ever turn the image upside down."""
        if self.mode != "horizontal_and_vertical":
            return super().layers(flow, box_format)
        second = None if self.seed is None else (self.seed + SECOND_SEED) % 2**31
        ways = KerasFlip(mode="horizontal", seed=self.seed), KerasFlip(mode="vertical", seed=second)
        return [layer for way in ways for layer in way.layers(flow, box_format)]


class KerasRotation(MovingLayer):
    """Keras's RandomRotation. Each image of a batch gets its own draw."""

    kind = "keras_rotation"
    layer = "RandomRotation"
    example = "0.1 turns by up to 36 degrees either way"
    scale = Scale("factor", 0, 0.4)
    factors: ClassVar[tuple[str, ...]] = ("factor",)
    """The layer's arguments that `factor` is given as."""

    factor: float = param(0.1, "The largest turn, as a share of a full circle.", ge=0, le=1)
    fill_mode: Literal["reflect", "constant", "nearest", "wrap"] = param(
        "reflect", "What fills the corners.", rare=True
    )

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        """A reflected object would have no box."""
        return {"fill_mode": "constant"} if flow.has("boxes") else {}

    def settings(self, flow: Flow) -> dict[str, object]:
        return {
            **dict.fromkeys(self.factors, self.factor),
            "fill_mode": self.fill_mode,
            **_interpolation(flow),
        }


class KerasZoom(KerasRotation):
    """Keras's RandomZoom. Each image of a batch gets its own draw."""

    kind = "keras_zoom"
    layer = "RandomZoom"
    example = "0.3 shows from 70% to 130% of each side"
    scale = Scale("factor", 0, 0.8)
    factors = ("height_factor",)

    factor: float = param(0.3, "The largest zoom, in or out.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        if flow.has("boxes") and self.move_boxes and flow.image_size is None:
            raise PlaygroundError("Keras zooms boxes only in images of one size. Put resize before it.")
        return super().settings(flow)


class KerasTranslation(KerasRotation):
    """Keras's RandomTranslation. Each image of a batch gets its own draw."""

    kind = "keras_translation"
    layer = "RandomTranslation"
    example = "0.1 shifts a 100×100 image by up to 10 pixels each way"
    factors = ("height_factor", "width_factor")

    factor: float = param(0.1, "The largest shift, as a share of the side.", ge=0, le=1)


class KerasRandAugment(MovingLayer):
    """RandAugment: a few changes, picked at random from nine. A batch shares one pick."""

    kind = "keras_rand_augment"
    layer = "make_rand_augment"
    own_code = RAND_AUGMENT
    example = "with 2 changes, one image is sheared and solarized, and the next turned and brightened"
    scale = Scale("factor", 0, 1)

    where: Literal["pipeline"] = param(
        "pipeline", "It uses TensorFlow's ops, and so stays here.", hidden=True
    )
    num_ops: int = param(2, "How many changes each image gets.", ge=1, le=4)
    factor: float = param(0.5, "How strong each is. At 1, a turn is up to 30 degrees.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        return {"num_ops": self.num_ops, "factor": self.factor, **_value_range(flow), **_interpolation(flow)}


class KerasContrast(KerasLayer):
    """Keras's RandomContrast. It clips to the image's range, if it has one. Each image of a batch gets its own draw."""

    kind = "keras_contrast"
    layer = "RandomContrast"
    example = "0.4 scales the contrast by 0.6 to 1.4"
    scale = Scale("factor", 0, 1)

    factor: float = param(0.4, "The largest change.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        # Keras takes one number as a rise only, and without a range it clips to 0 to 255.
        return {"factor": (self.factor, self.factor), "value_range": _range(flow) or (-math.inf, math.inf)}


class KerasColorJitter(KerasLayer):
    """Keras's RandomColorJitter: brightness, contrast, saturation and hue at once. It needs three channels."""

    kind = "keras_color_jitter"
    layer = "RandomColorJitter"
    example = "0.3 scales contrast and saturation by 0.7 to 1.3, and adds or takes up to 15% of white"
    scale = Scale("factor", 0, 1)

    factor: float = param(0.3, "How far all four go.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        # Keras scales the saturation by s / (1 - s), so 0.5 is no change.
        saturation = tuple(round(scale / (1 + scale), 4) for scale in (1 - self.factor, 1 + self.factor))
        return {
            "brightness_factor": self.factor / 2,
            "contrast_factor": (self.factor, self.factor),
            "saturation_factor": saturation,
            "hue_factor": round(self.factor / 4, 4),
            **({"value_range": (0, 1)} if _range(flow) == (-1, 1) else _value_range(flow)),
        }

    def layers(self, flow: Flow, box_format: str | None) -> list[Raw]:
        """Keras's saturation turns negative values grey."""
        there, back = call("keras.layers.Rescaling", 0.5, 0.5), call("keras.layers.Rescaling", 2, -1)
        jitter = super().layers(flow, box_format)
        return [there, *jitter, back] if _range(flow) == (-1, 1) else jitter


class KerasBlur(KerasLayer):
    """Keras's RandomGaussianBlur. A batch shares one radius, and the edges fade towards 0."""

    kind = "keras_blur"
    layer = "RandomGaussianBlur"
    example = "a sigma of 2 wipes out details that are a few pixels wide"
    scale = Scale("sigma", 0, 6, 0.1)

    sigma: float = param(2, "The largest radius, in pixels.", ge=0, le=20)
    chance: float = param(0.5, "The share of images that are blurred.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        kernel = {"kernel_size": 2 * math.ceil(2 * self.sigma) + 1, "sigma": (0, self.sigma)}
        return {"factor": (self.chance, self.chance), **kernel, **_value_range(flow)}


class KerasErasing(KerasLayer):
    """Keras's RandomErasing: noise over one rectangle. Each image of a batch gets its own draw."""

    kind = "keras_erasing"
    layer = "RandomErasing"
    example = "an area of 0.25 hides up to a quarter of the image"
    scale = Scale("area", 0, 0.6)

    area: float = param(0.25, "The largest share of the image that is hidden.", ge=0, le=1)
    chance: float = param(0.5, "The share of images that get a rectangle.", ge=0, le=1)

    def settings(self, flow: Flow) -> dict[str, object]:
        areas = min(0.02, self.area), self.area
        return {"factor": (self.chance, self.chance), "scale": areas, **_value_range(flow)}


class MixingLayer(KerasLayer):
    """One that mixes the examples of a batch, and their labels in proportion."""

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.has("image") and flow.batch_dims == 1 and not flow.has("mask", "boxes")

    def at_strength(self, value: float) -> dict[str, Any]:
        """No value of the layer's own leaves the examples as they are."""
        return {**super().at_strength(value), "training": True} if value else {"training": False}

    def strength(self, flow: Flow) -> tuple[Scale, float] | None:
        found = super().strength(flow)
        return found and (found[0], found[1] * self.training)

    def companions(self, function: Function) -> list[Slot]:
        if function.flow.batch_dims != 1:
            raise PlaygroundError("it mixes the examples of a batch. Move it after batch.")
        if function.flow.has("mask", "boxes"):
            raise PlaygroundError("it mixes class labels, and cannot mix masks or boxes.")
        labels = [(path, part) for path, part in parts(function.flow.layout) if part.one_hot]
        if not labels:
            raise PlaygroundError("it mixes the labels too, so they must be one-hot. Put one_hot before it.")
        return [function.slot(*labels[0])]


class KerasMixUp(MixingLayer):
    """Keras's MixUp: blend each image with another of its batch, and their labels likewise."""

    kind = "keras_mixup"
    layer = "MixUp"
    example = "70% of a cat and 30% of a rocket gets the label 0.7 cat, 0.3 rocket"
    scale = Scale("alpha", 0, 2, 0.1)

    alpha: float = param(
        0.4, "Low, most blends are nearly one image. High, they are nearly even.", ge=0.05, le=100
    )

    def settings(self, flow: Flow) -> dict[str, object]:
        return {"alpha": self.alpha}


class KerasCutMix(MixingLayer):
    """Keras's CutMix: paste a patch from another image of the batch, and mix the labels by area."""

    kind = "keras_cutmix"
    layer = "CutMix"
    example = "a cat with a quarter covered by a rocket gets the label 0.75 cat, 0.25 rocket"
    scale = Scale("alpha", 0, 1, 0.05)

    alpha: float = param(
        1, "Low, most patches are tiny or nearly whole. At 1, all sizes are as likely.", ge=0.05, le=1
    )

    def settings(self, flow: Flow) -> dict[str, object]:
        return {"factor": (self.alpha, self.alpha)}


def _interpolation(flow: Flow) -> dict[str, object]:
    """Blending a mask would invent classes."""
    return {"interpolation": "nearest"} if flow.has("mask") else {}


def _range(flow: Flow) -> ValueRange | None:
    """After an expression the image is a plain value, whose range a clip can state."""
    role = "image" if flow.has("image") else "value"
    return next((part.value_range for part in flow.parts if part.role == role), None)


def _value_range(flow: Flow) -> dict[str, object]:
    if _range(flow) is None:
        raise PlaygroundError(RANGE_NEEDED)
    return {"value_range": _range(flow)}
