"""Pixels that are scaled one way for training and another way for evaluation."""

import itertools
from collections.abc import Iterator, Mapping

from tfdata_playground.doctor.feeds import is_for_another_model
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Found, Lab
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.engine.graph.kinds import Kind

GAIN_RATIO = 20
"""Augmentation changes the span by a small factor. Scaling that is left out changes it by about 60 to 255."""


def scaled_differently(lab: Lab, gains: Mapping[str, float]) -> Iterator[Found]:
    """An output's gain is the span of its final pixels over that of its stored ones."""
    for train, val in itertools.product(lab.training, lab.evaluation):
        if not (gains.get(train) and gains.get(val)):
            continue
        if 1 / GAIN_RATIO < gains[train] / gains[val] < GAIN_RATIO:
            continue
        end = lab.outputs[val]
        train_pictures = pixels.pictures_after(lab, lab.outputs[train])
        val_pictures = pixels.pictures_after(lab, end)
        if not (train_pictures and val_pictures):
            continue
        if 1 / GAIN_RATIO < pixels.span(train_pictures) / (pixels.span(val_pictures) or 1) < GAIN_RATIO:
            continue  # they were stored on different scales, and end on one
        maps = on_path(end, Kind.MAP)
        evidence = (
            f"Pixels span {pixels.range_text(train_pictures)} in {train}, "
            f"but {pixels.range_text(val_pictures)} in {val}."
        )
        bars = pixels.range_bars([(train, train_pictures), (val, val_pictures)])
        yield Found(
            val, maps[-1] if maps else end, evidence, bars, may_be_meant=is_for_another_model(lab, val)
        )
