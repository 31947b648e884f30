"""Pixels that the pipeline scales, and the model scales again."""

import itertools
import re
from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Remove
from tfdata_playground.doctor import elements, feeds
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.doctor.rules.value_range.off_scale import without_scaling
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, last_working
from tfdata_playground.errors import Unsettled

LOSS_OF_CONTRAST = 20
"""Dividing by 127.5 or 255, or taking a mean of about 120 away, leaves far less than one part in this many."""
WIDEST_SCALED, LEAST_CONTRAST = 8, 0.1
"""Standardized pixels span about 5."""


class ModelRescales(Rule):
    """Some models scale their inputs themselves: those with a `Rescaling` layer or a `preprocess_input`, and
    EfficientNet, ConvNeXt and MobileNetV3. The model is called on a few pictures, and what reaches its first layer
    with weights is compared with what it was given.
    """

    id = "model-rescales"
    severity = "error"
    symptom = "poor"
    summary = "the model scales the pixels a second time"
    needs = "a model"
    consequence = "Its first layer sees pictures that are nearly blank, so it learns slowly or not at all."
    advice = "Give this model pixels of 0 to 255, or take the scaling out of it."
    setup = """
    images = np.random.randint(0, 256, (64, 12, 12, 3)).astype("float32")
    data = tf.data.Dataset.from_tensor_slices((images, np.arange(64) % 4))
    layers = [keras.layers.Rescaling(1 / 255), keras.layers.Flatten(), keras.layers.Dense(4, activation="softmax")]
    model = keras.Sequential(layers)
    model.compile("adam", "sparse_categorical_crossentropy")
    """
    outputs = ("",)
    faulty = "model.fit(data.shuffle(64).map(lambda image, label: (image / 255, label)).batch(8))"
    corrected = "model.fit(data.shuffle(64).batch(8))"

    def examine(self, lab: Lab) -> Iterator[Found]:
        faulty = {name: (end, seen) for name, end in feeds.modelled(lab) if (seen := _squashed(lab, end))}
        for name, (end, (given, received)) in list(faulty.items())[:1]:
            maps = list(dict.fromkeys(op for other, _ in faulty.values() for op in _scaling_maps(lab, other)))
            layers = [
                layer for layer in lab.model.trial(end).before if re.search("Rescal|Normaliz|Lambda", layer)
            ]
            by = f"After the model's own {layers[0]}" if layers else "After the model's own scaling"
            divisions = [change for op in maps for change in without_scaling(lab, op)]
            removals = [Remove(op.key) for op in maps if _only_scales(lab, op)]
            description = "Leave the scaling to the model."
            yield Found(
                name,
                maps[0] if maps else last_working(end),
                f"{name} gives pixels of {pixels.range_text(given)}. {by}, one picture spans only "
                f"{words.number(pixels.span(received))}.",
                Bars(
                    "The span of one picture",
                    tuple(
                        (label, pixels.span(each), pixels.range_text(each))
                        for label, each in (("from the pipeline", given), ("in the model", received))
                    ),
                    (1,),
                ),
                [fix(description, *changes) for changes in (divisions, removals) if changes],
            )


def _squashed(lab: Lab, end: Op) -> tuple[list[Array], list[Array]] | None:
    """The pictures before and after the model's scaling, if that has flattened them."""
    inputs = elements.leaves(lab, end, elements.INPUTS)
    if (
        not any(leaf.is_numbers and leaf.place in lab.pixels.places(end) for leaf in inputs)
        and end.batch_dims
    ):
        return None
    trial = lab.model.trial(end)
    pictures = [
        array
        for array in trial.given
        if array.dtype.kind in "iuf" and array.ndim in (3, 4) and min(array.shape[1:3]) >= 4
    ]
    if (
        not pictures
        or pixels.span(given := list(pictures[0])) > WIDEST_SCALED
        or _contrast(given) < LEAST_CONTRAST
    ):
        return None
    if trial.error:
        raise Unsettled("the model cannot take the inputs")
    if trial.received is None or (len(trial.given) > 1 and trial.received.ndim < 3):
        raise Unsettled("what the model's first layer gets of the pictures could not be watched")
    received = list(trial.received)
    return (given, received) if _contrast(received) * LOSS_OF_CONTRAST < _contrast(given) else None


def _contrast(pictures: list[Array]) -> float:
    return pixels.span(pictures) / max(1, *map(abs, pixels.limits(pictures)))


def _scaling_maps(lab: Lab, end: Op) -> list[Op]:
    """The first map that gives scaled pixels, unless they were stored so."""
    stored = [array for _, array in lab.pixels.entering(end)]
    if not stored or pixels.span(stored) <= WIDEST_SCALED:
        return []
    maps = ((op, pixels.pictures_after(lab, op)) for op in on_path(end, Kind.MAP))
    return list(
        itertools.islice((op for op, found in maps if found and pixels.span(found) <= WIDEST_SCALED), 1)
    )


def _only_scales(lab: Lab, op: Op) -> bool:
    shapes = [[info.shape for info in lab.elements.tensors(each)] for each in (op, op.inputs[0])]
    others = range(1, len(shapes[0]))
    return (
        shapes[0] == shapes[1] and not op.traced.draws and all(op.traced.passed_input(n) == n for n in others)
    )
