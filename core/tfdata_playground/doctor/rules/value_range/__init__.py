"""Pixels that are scaled twice, not at all, or out of their range."""

from collections.abc import Iterator

from tfdata_playground.doctor import masks
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import PICTURES, Found, Lab, Rule
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.doctor.rules.value_range.cut_off import cut_off
from tfdata_playground.doctor.rules.value_range.off_scale import off_scale
from tfdata_playground.doctor.rules.value_range.pushed_out import pushed_out
from tfdata_playground.doctor.rules.value_range.scaled_differently import scaled_differently
from tfdata_playground.doctor.rules.value_range.unconverted import unconverted
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import above


class ValueRange(Rule):
    """Values end up far from the range that the code means them to have: scaled twice, flattened by a clip or
    a cast, left unscaled by `convert_image_dtype` on floats, scaled for training but not for evaluation,
    or pushed out of range by an augmentation. Pixels of 0 to 255 are no fault by themselves,
    and neither is noise on single pixels that is not clipped.
    """

    id = "value-range"
    severity = "error"
    symptom = "poor"
    summary = "values end up on the wrong scale"
    ordering = VALUES
    concerns = (Kind.MAP,)
    consequence = (
        "The model gets inputs that are nearly blank or on the wrong scale, and learns slowly or not at all."
    )
    advice = "Scale the pixels exactly once, and in the same way for training and evaluation."
    setup = PICTURES
    faulty = "ds = data.map(lambda image, label: (image / 255, label)).batch(8)  # they were 0 to 1 already"
    corrected = "ds = data.batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        gains: dict[str, float] = {}
        for name, end in lab.outputs.items():
            if not above(end, Kind.MAP):
                gains[name] = 1
                continue
            entering = pixels.finite([array for _, array in lab.pixels.entering(end)])
            stored = [array for array in entering if not masks.is_mask(array)] or entering
            final = pixels.pictures_after(lab, end) if stored else []
            if not final:
                continue
            gains[name] = pixels.span(final) / (pixels.span(stored) or 1)
            # One fault often shows in several ways, so an output gets only the first finding.
            if found := (
                pushed_out(lab, name, end, final)
                or off_scale(lab, name, end, stored, final)
                or cut_off(lab, name, end, final)
                or unconverted(lab, name, end, final)
            ):
                yield found
        yield from scaled_differently(lab, gains)
