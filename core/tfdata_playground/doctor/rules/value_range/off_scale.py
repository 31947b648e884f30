"""Pixels that were scaled twice, flattened by a clip or a cast, or swollen far beyond 255."""

import ast
from collections.abc import Callable

from tfdata_playground.changes import Change, Remove
from tfdata_playground.doctor import masks, rewrites
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Found, Lab, fix
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.doctor.rules.value_range.pixels import UINT8_MAX
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op

SQUASHED_SPAN = 0.02
"""As a share of the largest magnitude, or of 1. A second division leaves 1/255, or 2/255 on the way to -1 to 1."""
DARKEST_STORED = 0.4
"""Stored values that never pass this were not pixels of 0 to 1 or 0 to 255, and may be small by nature."""
LEAST_STORED_CONTRAST = 0.25
"""As a share of the highest stored value. With a smaller span the pictures were nearly blank from the start."""
FLAT_SHARE = 0.97
"""Of a picture's pixels, with one value. A clip to 1 of 0 to 255 spares only the few that were black."""
MOST_STORED_BACKGROUND = 0.9
"""Pictures stored with this share of one value, such as line drawings, are nearly flat with no fault."""
SWOLLEN_SPAN = 900
"""Above what standardizing 0 to 255 should give, and below 255 divided by a deviation for 0 to 1, about 1,100."""
MAPS_SHOWN = 3
"""The faulty map and the two before it: enough to show where a first scaling was."""


def off_scale(lab: Lab, output: str, end: Op, stored: list[Array], final: list[Array]) -> Found | None:
    if _squashed(stored, final):
        op, bars = _first_faulty_map(lab, end, stored, _squashed)
        evidence = f"Pixels span only {pixels.range_text(final)}. {_stored_as(stored)}"
        return Found(
            output, op, evidence, bars, [fix("Scale once.", change) for change in without_scaling(lab, op)]
        )
    if _flat(stored, final):
        op, bars = _first_faulty_map(lab, end, stored, _flat)
        evidence = f"{pixels.commonest_share(final):.0%} of each picture's pixels have one value. {_stored_as(stored)}"
        advice = "Scale the pixels to the range that the clip or the cast expects."
        return Found(output, op, evidence, bars, advice=advice)
    if _swollen(stored, final):
        op, bars = _first_faulty_map(lab, end, stored, _swollen)
        return Found(output, op, f"Pixels span {pixels.range_text(final)}. {_stored_as(stored)}", bars)
    return None


def _squashed(stored: list[Array], pictures: list[Array]) -> bool:
    magnitude = max(1, *map(abs, pixels.limits(pictures)))
    if not 0 < pixels.span(pictures) < SQUASHED_SPAN * magnitude:
        return False
    brightest = pixels.highest(stored)
    return brightest > DARKEST_STORED and LEAST_STORED_CONTRAST * brightest < pixels.span(stored) <= UINT8_MAX


def _flat(stored: list[Array], pictures: list[Array]) -> bool:
    return (
        pixels.commonest_share(pictures) > FLAT_SHARE
        and pixels.commonest_share(stored) < MOST_STORED_BACKGROUND
        and not masks.is_mask(stored[0])
    )


def _swollen(stored: list[Array], pictures: list[Array]) -> bool:
    return pixels.span(pictures) > SWOLLEN_SPAN and pixels.highest(stored) <= UINT8_MAX


def _first_faulty_map(
    lab: Lab, end: Op, stored: list[Array], is_faulty: Callable[[list[Array], list[Array]], bool]
) -> tuple[Op, Bars]:
    """The first map whose pictures have the fault, or else `end`, and the ranges on the way to it."""
    maps = [(op, pixels.pictures_after(lab, op)) for op in on_path(end, Kind.MAP)]
    culprit = end
    rows = []
    for op, pictures in maps:
        if not pictures:
            continue
        rows.append((f"after {op.name}", pictures))
        if is_faulty(stored, pictures):
            culprit = op
            break
    return culprit, pixels.range_bars([("stored", stored), *rows[-MAPS_SHOWN:]])


def _stored_as(stored: list[Array]) -> str:
    return f"They were stored as {pixels.range_text(stored)}."


def without_scaling(lab: Lab, op: Op) -> list[Change]:
    """Remove a normalize stage, or else the last division by 255 in the map's code."""
    if op.name == "normalize":
        return [Remove(op.key)]
    if not op.function:
        return []
    divisions: list[Change] = [
        rewrites.replaced(op, file, source, node, source.of(node.left))
        for file, source, node in lab.calls.reach(op).written(ast.BinOp)
        if isinstance(node.op, ast.Div) and getattr(node.right, "value", None) == UINT8_MAX
    ]
    return divisions[-1:]
