"""Masks whose classes are blended."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Change, Set
from tfdata_playground.doctor import exhibits, masks, rewrites
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above


class MaskInterpolation(Rule):
    """A mask is resized or rotated like a picture, by blending neighbouring pixels. Between classes 1 and 3
    that makes a 2, which a cast back to integers hides. A test pattern of two classes is put in place of each
    mask, and its values are counted at the end.
    """

    id = "mask-interpolation"
    severity = "error"
    symptom = "poor"
    summary = "masks get classes that are not there"
    ordering = VALUES
    concerns = (Kind.MAP, Kind.BATCH, Kind.PADDED_BATCH)
    consequence = "Along every border the mask holds classes that are not there."
    advice = 'Move the mask on its own, with method="nearest" or interpolation="nearest".'
    setup = """
    images = np.random.rand(16, 16, 16, 3).astype("float32")
    masks = np.random.randint(0, 4, (16, 16, 16, 1)).astype("uint8")
    data = tf.data.Dataset.from_tensor_slices((images, masks))
    """
    faulty = """
        def shrink(image, mask):
            return tf.image.resize(image, [12, 12]), tf.image.resize(mask, [12, 12])

        ds = data.map(shrink).batch(8)
    """
    corrected = faulty.replace("mask, [12, 12]", 'mask, [12, 12], method="nearest"')

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            if len(lab.pixels.places(end)) < 2 or not above(end, Kind.MAP):
                continue
            places = masks.image_and_mask(lab.elements.examples(end, 16)[0])
            if places is not None and not lab.pixels.entering(end):
                lab.doubt(
                    "the place where its pictures are made was not found, so no test pattern could be put there"
                )
            if places is None or not masks.among([array for _, array in lab.pixels.entering(end)]):
                continue
            mask = places[1]
            results = [arrays[mask] for item in lab.pixels.painted(end, 8) for _, arrays in item.examples()]
            blended = [result for result in results if len(np.unique(result)) > 2]
            if np.atleast_3d(results[0]).shape[2] > 1 or not blended:
                continue
            stored = np.unique(
                np.concatenate([a.ravel() for _, a in lab.pixels.entering(end) if masks.is_mask(a)])
            )
            real = np.unique(
                np.concatenate([example[mask].ravel() for example in lab.elements.examples(end, 16)])
            )
            values = np.unique(blended[0])
            if len(values) == 3 and values[0] == 0 < stored[0]:
                continue  # the third value fills the corners
            op = _blender(lab, end)
            sites = [
                call.site
                for call in (
                    lab.calls.watched(op, "image.resize") if "resize" in lab.calls.reach(op).names else ()
                )
                if call.name == "resize" and call.given is not None and masks.is_mask(call.given.squeeze())
            ]
            nearest: list[Change] = [*rewrites.with_argument(op, sites, "method", '"nearest"', 2)]
            changes = nearest or [Set(op.key, "mask_method", "nearest")]
            evidence = f"A test mask of 2 classes came out with {len(values):,} different values."
            if len(real) > len(stored):
                evidence += f" The real masks go from {len(stored):,} values to {len(real):,}."
            yield Found(
                name,
                op,
                evidence,
                exhibits.strips(
                    "The test mask after the pipeline, and its values",
                    ("mask", [exhibits.picture(blended[0], marked=True)]),
                    (
                        "values",
                        [Cell(f"{v:.3g}", 0 < n < len(values) - 1) for n, v in enumerate(values)][:12],
                    ),
                ),
                [fix("Resize the mask with its nearest pixel.", *changes)],
            )


def _blender(lab: Lab, end: Op) -> Op:
    """The first map after which no picture is still in two values."""
    maps = above(end, Kind.MAP)
    for op in maps[:-1]:
        if lab.pixels.places(op):
            example = next(lab.pixels.painted(op, 1)[0].examples())[1]
            flat = [a for a in example if masks.is_picture(a) and np.atleast_3d(a).shape[2] == 1]
            if flat and all(len(np.unique(array)) > 2 for array in flat):
                return op
    return maps[-1]
