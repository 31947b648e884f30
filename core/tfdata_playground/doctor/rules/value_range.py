"""Pixels that are scaled twice, not at all, or out of their range."""

import ast
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Change, Remove, insert
from tfdata_playground.doctor import exhibits, masks, rewrites
from tfdata_playground.doctor.augmentation import random_maps
from tfdata_playground.doctor.places import after, on_path
from tfdata_playground.doctor.rule import PICTURES, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.results.findings import Bars

RANGES = ((0, 1), (-1, 1), (0, 255))
SQUASHED, FLAT, SWOLLEN, APART = 0.02, 0.97, 900, 20
OVERSHOOT = 0.03


class ValueRange(Rule):
    """Values end up far from the range that the code means them to have: scaled twice, flattened by a clip or
    a cast, left unscaled by `convert_image_dtype` on floats, scaled for training but not for evaluation,
    pushed out of range by an augmentation, or turned into NaN. Pixels of 0 to 255 are no fault by themselves.
    """

    id = "value-range"
    severity = "error"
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
            if not above(end, "map"):
                gains[name] = 1
                continue
            entering = [array for _, array in lab.pixels.entering(end)]
            stored = [array for array in entering if not masks.is_mask(array)] or entering
            final = _pictures(lab, end) if stored else []
            checks = [_not_finite(lab, name, end)]
            if final:
                gains[name] = _span(final) / (_span(stored) or 1)
                checks += [
                    check(lab, name, end, stored, final) for check in (_pushed_out, _off_scale, _unconverted)
                ]
            yield from itertools.islice(itertools.chain(*checks), 1)
        for train, val in itertools.product(lab.training, lab.evaluation):
            if gains.get(train) and gains.get(val) and not 1 / APART < gains[train] / gains[val] < APART:
                rows = [(name, _pictures(lab, lab.outputs[name])) for name in (train, val)]
                if all(pictures for _, pictures in rows):
                    end = lab.outputs[val]
                    evidence = (
                        f"Pixels span {_range(rows[0][1])} in {train}, but {_range(rows[1][1])} in {val}."
                    )
                    yield Found(val, [end, *on_path(end, "map")][-1], evidence, _bars(rows))


def _pictures(lab: Lab, op: Op) -> list[Array]:
    examples = lab.elements.examples(op, 16)
    pair = masks.image_and_mask(examples[0])
    large = (n for n, array in enumerate(examples[0]) if array.dtype.kind in "iuf" and array.size >= 48)
    place = pair[0] if pair else next(large, None)
    return [] if place is None else [example[place] for example in examples]


def _span(pictures: list[Array]) -> float:
    """That of one channel of the picture that has most: a shift for each channel does not add to it."""
    channels = (p.reshape(-1, p.shape[-1] if p.ndim == 3 else 1).T for p in pictures)
    # NumPy is much quicker along a few long rows than down a few long columns.
    return float(max(np.ptp(values.astype(np.float64, order="C"), axis=1).max() for values in channels))


def _limits(pictures: list[Array]) -> tuple[float, float]:
    return float(min(p.min() for p in pictures)), float(max(p.max() for p in pictures))


def _range(pictures: list[Array]) -> str:
    return " to ".join(words.number(round(limit, 4)) for limit in _limits(pictures))


def _bars(rows: list[tuple[str, list[Array]]]) -> Bars:
    bars = tuple((name, float(np.ptp(_limits(pictures))), _range(pictures)) for name, pictures in rows)
    return Bars("The range of the pixels", bars, (len(bars) - 1,))


def _commonest_share(pictures: list[Array]) -> float:
    return float(np.mean([np.unique(p, return_counts=True)[1].max() / p.size for p in pictures]))


def _off_scale(lab: Lab, output: str, end: Op, stored: list[Array], final: list[Array]) -> Iterator[Found]:
    def squashed(pictures: list[Array]) -> bool:
        size = max(1, *map(abs, _limits(pictures)))
        return 0 < _span(pictures) < SQUASHED * size and 0.1 < _limits(stored)[1] / 4 < _span(stored) <= 255

    def swollen(pictures: list[Array]) -> bool:
        return _span(pictures) > SWOLLEN and _limits(stored)[1] <= 255

    def flat(pictures: list[Array]) -> bool:
        return (
            _commonest_share(pictures) > FLAT
            and _commonest_share(stored) < 0.9
            and not masks.is_mask(stored[0])
        )

    if not (test := next((test for test in (squashed, flat, swollen) if test(final)), None)):
        return
    maps = [(op, pictures) for op in on_path(end, "map") if (pictures := _pictures(lab, op))]
    number, op = next(((n, op) for n, (op, pictures) in enumerate(maps) if test(pictures)), (len(maps), end))
    rows = [("stored", stored), *((f"after {op.name}", pictures) for op, pictures in maps[: number + 1][-3:])]
    if test is swollen:
        yield Found(
            output, op, f"Pixels span {_range(final)}. They were stored as {_range(stored)}.", _bars(rows)
        )
        return
    if test is flat:
        evidence = (
            f"{_commonest_share(final):.0%} of each picture's pixels have one value. "
            f"They were stored as {_range(stored)}."
        )
        yield Found(
            output,
            op,
            evidence,
            _bars(rows),
            advice="Scale the pixels to the range that the clip or the cast expects.",
        )
        return
    divisions = [
        rewrites.replaced(op, file, source, node, source.of(node.left))
        for file, source, node in (lab.calls.reach(op).written(ast.BinOp) if op.function else ())
        if isinstance(node.op, ast.Div) and getattr(node.right, "value", None) == 255
    ]
    changes: list[Change] = [Remove(op.key)] if op.name == "normalize" else [*divisions[-1:]]
    evidence = f"Pixels span only {_range(final)}. They were stored as {_range(stored)}."
    yield Found(output, op, evidence, _bars(rows), [fix("Scale once.", change) for change in changes])


def _unconverted(lab: Lab, output: str, end: Op, stored: list[Array], final: list[Array]) -> Iterator[Found]:
    for op in above(end, "map") if _limits(final)[1] > 20 else ():
        if "convert_image_dtype" not in lab.calls.reach(op).names:
            continue
        for call in lab.calls.watched(op, "convert_image_dtype"):
            if call.given is not None and call.given.dtype.kind == "f" and call.given.max() > 20:
                yield Found(
                    output,
                    op,
                    f"convert_image_dtype takes floats to be 0 to 1 already, but it is given {_range([call.given])}. "
                    f"The pixels come out as {_range(final)}.",
                    _bars([("meant", [np.array([0, 1])]), ("at the end", final)]),
                    advice="Convert before the resize or cast, while the pixels are still uint8, or divide by 255.",
                )


def _pushed_out(lab: Lab, output: str, end: Op, stored: list[Array], final: list[Array]) -> Iterator[Found]:
    for _, op in random_maps(lab, {output: end}):
        draws = lab.calls.draws(op)
        place = next((n for n, array in enumerate(draws[0].after[0]) if masks.is_picture(array)), None)
        if place is None or draws[0].after[0][place].dtype.kind != "f":
            continue
        versions = [[arrays[place] for arrays in draw.after] for draw in draws]
        results = [picture for pictures in versions for picture in pictures]
        # Draws that move a whole picture by far more than its own contrast, and are not undone later.
        shifted = np.median([np.ptp([p.mean() for p in pictures]) for pictures in versions]) > 5 * _span(
            results
        )
        meant = _left_range(versions)
        if shifted and np.ptp(_limits(final)) > 5 * _span(final):
            advice = "Tell the augmentation the images' range, as in value_range=(0, 1), or scale after it."
            evidence = (
                f"Its draws shift pixels over {_range(results)}, "
                f"though a picture spans only {words.number(_span(results))}."
            )
            meant = (0, 1)
        elif meant and not _within(_limits(final), meant, 0) and _within(_limits(final), meant, 1):
            advice = f"Clip after it: tf.clip_by_value(image, {meant[0]}, {meant[1]})."
            evidence = f"Its draws push pixels of {meant[0]} to {meant[1]} out to {_range(results)}."
        else:
            continue
        fixes = [] if shifted else [fix("Clip the pixels to their range.", insert("clip", after(op)))]
        yield Found(
            output,
            op,
            evidence,
            _bars([("meant", [np.array(meant)]), (f"after {op.name}", results)]),
            fixes,
            advice,
        )


def _within(limits: tuple[float, float], meant: tuple[int, int], margin: float) -> bool:
    slack = (meant[1] - meant[0]) * max(margin, 1e-3)
    return meant[0] - slack <= limits[0] and limits[1] <= meant[1] + slack


def _left_range(versions: list[list[Array]]) -> tuple[int, int] | None:
    """The usual range that pictures fill with a middling draw, keep to with some and clearly leave with others."""
    lows, highs = (
        [[float(limit(p)) for p in pictures] for pictures in versions] for limit in (np.min, np.max)
    )

    def limits(low: Callable[..., Any], high: Callable[..., Any]) -> tuple[float, float]:
        return float(np.median(list(map(low, lows)))), float(np.median(list(map(high, highs))))

    middling, extreme = limits(np.median, np.median), (min(map(min, lows)), max(map(max, highs)))
    for meant in RANGES:
        fills = middling[1] - middling[0] > (meant[1] - meant[0]) / 2 and _within(middling, meant, 0.2)
        if fills and _within(limits(max, min), meant, 0.002):
            return None if _within(extreme, meant, OVERSHOOT) else meant
    return None


def _not_finite(lab: Lab, output: str, end: Op) -> Iterator[Found]:
    def spoiled(op: Op) -> tuple[int, int]:
        examples = lab.elements.examples(op, 64)
        return sum(any(a.dtype.kind == "f" and not np.isfinite(a).all() for a in e) for e in examples), len(
            examples
        )

    bad, total = spoiled(end)
    op = next((op for op in on_path(end, "map") if spoiled(op)[0]), None) if bad else None
    from_numbers = op and all(info.dtype != "string" for info in lab.elements.tensors(op.inputs[0]))
    if op and from_numbers and not spoiled(op.inputs[0])[0]:
        yield Found(
            output,
            op,
            f"{bad} of {total} examples hold NaN or infinity, which they did not before this map.",
            exhibits.counts("Examples", ("with NaN or infinity", bad), ("without", total - bad)),
            advice="Look for a division by zero, or a logarithm or root of a value that is not positive.",
        )
