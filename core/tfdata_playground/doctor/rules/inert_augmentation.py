"""Augmentation that does nothing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Change, Set
from tfdata_playground.doctor import exhibits, rewrites
from tfdata_playground.doctor.places import shuffles
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import PICTURES, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import digest
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, carries_data
from tfdata_playground.engine.plain.specs import looks_like_image
from tfdata_playground.errors import Unfinished, Unsettled

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.calls import Draws, FunctionCall

INVISIBLE = 0.003
"""A change below this share of a picture's range is less than one level in 255."""
FEWEST_CALLS = 200
"""An augmentation may be meant to change only one example in fifty."""


class InertAugmentation(Rule):
    """The code augments, but the examples do not change. Keras's `GaussianNoise` and `Dropout` do nothing in
    a map without `training=True`. The result of a random op may be left unused, its range may be empty, or a
    change meant for pixels of 0 to 1 may be lost on 0 to 255.
    """

    id = "inert-augmentation"
    severity = "warning"
    symptom = "poor"
    summary = "the augmentation changes nothing"
    ordering = VALUES
    concerns = (Kind.MAP,)
    consequence = "The model trains without an augmentation that you count on."
    advice = "Check that the random op's result is used, and that its range suits the values."
    setup = (
        PICTURES
        + """
    noise = keras.layers.GaussianNoise(0.05)
    """
    )
    faulty = "ds = data.map(lambda image, label: (tf.clip_by_value(noise(image), 0, 1), label)).batch(8)"
    corrected = faulty.replace("noise(image)", "noise(image, training=True)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in lab.each(Kind.MAP, among=lab.training):
            calls = lab.calls.watched(op) if lab.calls.uses_random_layer(op) else []
            idle = [call for call in calls if not call.drew and call.given is not None]
            if idle:
                yield _idle_layer(name, op, idle)
            elif not op.traced.draws:
                continue
            elif _mixes_examples(op):
                lab.doubt(f"{op.name} mixes two examples, and was tried on one")
            elif op.traced.draws_stateless and not lab.calls.has_fresh_seeds(op):
                lab.doubt(f"the draws of {op.name} follow from its input, so calling it again shows nothing")
            else:
                yield from _no_change(lab, name, op)


def _mixes_examples(op: Op) -> bool:
    """The calls are made on unshuffled elements, so mixup would be mixing each example with itself."""
    return any(all(map(carries_data, z.inputs)) and any(map(shuffles, z.inputs)) for z in above(op, Kind.ZIP))


def _idle_layer(output: str, op: Op, idle: list["FunctionCall"]) -> Found:
    given, result = idle[0].given, idle[0].result
    assert given is not None
    rows = [
        (
            label,
            exhibits.cells(([example] for example in (array if op.batch_dims else [array])), array is result),
        )
        for label, array in (("given", given), ("returned", result))
        if array is not None
    ]
    unchanged = " and returned them unchanged" if result is not None and np.array_equal(given, result) else ""
    names = words.listing(list(dict.fromkeys(call.name for call in idle)))
    training: list[Change] = [*rewrites.with_argument(op, [call.site for call in idle], "training", "True")]
    return Found(
        output,
        op,
        f"{names} drew 0 random numbers for {given.size:,} values{unchanged}.",
        exhibits.strips(idle[0].name, *rows),
        [fix("Call it with training=True.", *training or [Set(op.key, "training", True)])],
        "Call the layer with training=True.",
    )


def _no_change(lab: Lab, output: str, op: Op) -> Iterator[Found]:
    draws = lab.calls.draws(op)
    values = [
        array for draw in draws for array in draw.before if array.size > 1 and array.dtype.kind in "iuf"
    ]
    blank = op.traced.augments and values and not any(map(np.ptp, values))  # the same however they are turned
    if _visible(draws):
        return
    if blank:
        lab.doubt(f"the examples that {op.name} was tried on are blank")
        return
    if any(draw.distinct > 1 for draw in draws):
        calls: int | None = sum(len(draw.after) for draw in draws)
        result = f"changed no pixel by as much as {INVISIBLE:.1%} of its range"
    else:
        calls, result = lab.calls.calls_without_change(op), "gave each example the same result every time"
        if calls is not None and calls < FEWEST_CALLS:
            raise Unsettled(Unfinished("a map was too slow to call often enough"))
    if calls is not None:
        exhibit = exhibits.strips(
            "One example, in several calls", ("results", exhibits.cells(draws[0].after, True))
        )
        yield Found(output, op, f"It makes random draws, but {calls:,} calls {result}.", exhibit)


def _visible(draws: list["Draws"]) -> bool:
    for draw in (draw for draw in draws if draw.distinct > 1):
        for first, *others in zip(*draw.after, strict=True):
            if len({digest([array]) for array in (first, *others)}) == 1:
                continue
            if not looks_like_image(first.shape, first.dtype.name) or any(
                o.shape != first.shape for o in others
            ):
                return True
            if np.ptp(np.array([first, *others], np.float64), axis=0).max() >= INVISIBLE * np.ptp(
                first.astype(float)
            ):
                return True
    return False
