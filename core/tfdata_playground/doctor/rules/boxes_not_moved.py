"""Boxes or keypoints that stay where they were while their picture moves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits, masks
from tfdata_playground.doctor.clues.boxes import LARGEST_SHARE
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, main_path
from tfdata_playground.engine.plain.marker import marker_in, with_marker
from tfdata_playground.engine.source.source_text import call_at

MARKED, SAMPLED = 72, 16
MOVED = 0.07
"""Of a picture's side. Cutting out half of the marker shifts its centre by less."""
MOST = 0.6
"""Of the examples. A box in the very middle is its own mirror image."""
NAMED = re.compile(r"box|key ?point|landmark|coord|joint|\b(points?|kps?|pts)\b", re.IGNORECASE)


class BoxesNotMoved(Rule):
    """Each picture is replaced by a blank one with a bright marker, and a few examples go through the pipeline again
    and again, and through any random layers that the model starts with. If the marker moves while the boxes or
    keypoints stay the same, they no longer point at their object. Numbers that could as well be other targets are a
    note.
    """

    id = "boxes-not-moved"
    severity = "error"
    symptom = "poor"
    summary = "boxes stay behind when the picture moves"
    concerns = (Kind.MAP, Kind.BATCH, Kind.PADDED_BATCH)
    consequence = "The model is taught positions where there is nothing, and learns to guess the middle."
    advice = "Make one random draw, and move the picture and its boxes or keypoints by it. Scale them when you resize."
    setup = """
    images = np.random.rand(32, 24, 24, 3).astype("float32")
    corners = np.random.uniform(0, 0.3, (32, 2)).astype("float32")
    data = tf.data.Dataset.from_tensor_slices((images, np.hstack([corners, corners + 0.2])))
    """
    faulty = """
        def flip(image, box):
            return tf.image.random_flip_left_right(image), box
        ds = data.map(flip).batch(8)
    """
    corrected = """
        def flip(image, box):
            chosen = tf.random.uniform([]) < 0.5
            mirrored = tf.stack([box[0], 1 - box[3], box[2], 1 - box[1]])
            return tf.where(chosen, image[:, ::-1], image), tf.where(chosen, mirrored, box)
        ds = data.map(flip).batch(8)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            in_model = name in lab.training and bool(lab.model.random_layers)
            leaves = [leaf for leaf in elements.leaves(lab, end) if _may_be_positions(leaf, end)]
            if not (leaves and lab.pixels.places(end) and (in_model or above(end, Kind.MAP))):
                continue
            examples = lab.elements.examples(end, SAMPLED)
            picture = next((n for n in lab.pixels.places(end) if _is_photo(examples[0][n])), None)
            for leaf in leaves if picture is not None else ():
                values = [_rows(example[leaf.place]) for example in examples]
                if leaf.place == picture or picture is None or not _are_positions(values):
                    continue
                stored = [array for _, array in lab.pixels.entering(end) if _is_photo(array)]
                if not stored:
                    lab.doubt(
                        "the place where its pictures are made was not found, so no marker could be put there"
                    )
                elif found := _left_behind(lab, name, _Case(picture, leaf, values, stored), in_model):
                    yield found
                    break


@dataclass(frozen=True)
class _Case:
    picture: int
    leaf: elements.Leaf
    values: list[Array]
    """The positions in some examples."""
    stored: list[Array]
    """Some pictures as they enter."""

    @property
    def highest(self) -> float:
        return max(float(each[:, :4].max(initial=0)) for each in self.values)

    @property
    def are_boxes(self) -> bool:
        """In each, the second corner lies past the first. Neither axis always leads, as in ranked numbers."""
        rows = np.concatenate(self.values)
        if rows.shape[1] not in (4, 5) or len(rows) < SAMPLED / 2:
            return False
        return bool((rows[:, 2:4] > rows[:, :2]).all() and 0 < (rows[:, 0] < rows[:, 1]).mean() < 1)


def _is_photo(array: Array) -> bool:
    return masks.is_picture(array) and min(array.shape[:2]) >= 8 and np.atleast_3d(array).shape[2] <= 4


def _may_be_positions(leaf: elements.Leaf, end: Op) -> bool:
    if leaf.info.kind not in ("tensor", "ragged") or leaf.info.dtype in ("string", "bool"):
        return False
    shape = (None,) if leaf.info.shape is None else leaf.info.shape[end.batch_dims :]
    if len(shape) == 2:
        return shape[1] is None or 2 <= shape[1] <= 5
    return len(shape) == 1 and (shape[0] is None or shape[0] % 2 == 0 or shape[0] == 5)


def _rows(array: Array) -> Array:
    """Without padding."""
    rows = np.array(array.tolist() if array.dtype == object else array, np.float64, ndmin=2)
    return np.asarray(rows[(rows > 0).any(axis=1)]) if rows.ndim == 2 else np.zeros((0, 1))


def _are_positions(values: list[Array]) -> bool:
    """Not one-hot, soft or multi-hot labels, nor tokens of changing length."""
    filled = [each for each in values if len(each)]
    if not filled or len({each.shape[1] for each in filled}) > 1 or filled[0].shape[1] < 2:
        return False
    rows = np.concatenate(filled)
    return (
        len(np.unique(rows)) > 4
        and not np.allclose(rows.sum(axis=1), 1, atol=1e-3)
        and bool(np.isfinite(rows).all())
    )


def _left_behind(lab: Lab, name: str, case: _Case, in_model: bool) -> Found | None:
    end = lab.outputs[name]
    examples = [example for item in lab.pixels.marked(end, MARKED) for example in item.examples()]
    pictures = [arrays[case.picture] for _, arrays in examples]
    seen = _varying(pictures, examples, case) or _fixed(lab, end, pictures, case)
    op, advice = _mover(lab, end), ""
    if seen is None and in_model and len({each.shape for each in pictures}) == 1:
        seen = _varying(
            list(lab.model.augmented(np.stack(pictures))), examples, case, "the model's random layers"
        )
        advice = (
            "Layers in a model cannot move its labels. Augment in the pipeline, and move the positions too."
        )
    if seen is None:
        return None
    reached = [lab.calls.reach(each) for each in above(end, Kind.MAP)]
    names = [
        *(str(key) for op in main_path(end) for leaf in elements.leaves(lab, op) for key in leaf.path),
        *(n for each in reached for f in each.functions for n in f.__code__.co_varnames),
    ]
    names += [at[0].of(at[1]) for op in above(end, Ids.START) if (at := call_at(op.site))]
    shaped = any(len(each) > 1 for each in case.values)
    fits = case.highest <= 1.1 * max(*case.stored[0].shape[:2], *pictures[0].shape[:2])
    plain = bool(NAMED.search(" ".join(names).replace("_", " "))) or (fits and (case.are_boxes or shaped))
    if not (plain or fits):
        return None
    evidence, shown = seen
    exhibit = exhibits.strips(
        "The marker, with the same positions",
        ("pictures", [exhibits.picture(each, n > 0) for n, each in enumerate(shown)]),
    )
    return Found(name, op, evidence, exhibit, advice=advice, may_be_meant=not plain)


def _varying(
    pictures: list[Array],
    examples: list[tuple[int | None, list[Array]]],
    case: _Case,
    by: str = "the pipeline",
) -> tuple[str, list[Array]] | None:
    """For geometry that is drawn at random."""
    groups: dict[tuple[int | None, bytes], list[tuple[Array, Array]]] = {}
    for picture, (source, example) in zip(pictures, examples, strict=True):
        if (centre := marker_in(picture)) is not None and len(rows := _rows(example[case.leaf.place])):
            groups.setdefault((source, rows.tobytes()), []).append((centre, picture))
    repeated = [group for group in groups.values() if len(group) > 2]
    spreads = [float(np.ptp([centre for centre, _ in group], axis=0).max()) for group in repeated]
    moved = [group for group, spread in zip(repeated, spreads, strict=True) if spread > MOVED]
    if len(moved) < max(2, MOST * len(repeated)):
        return None
    first, *others = moved[0]
    farthest = max(others, key=lambda each: float(np.abs(each[0] - first[0]).max()))
    evidence = (
        f"In {len(moved):,} of {len(repeated):,} examples, {by} moved a marker by up to {max(spreads):.0%} of the "
        f"picture while the {case.leaf.name} stayed the same."
    )
    return evidence, [first[1], farthest[1]]


def _fixed(lab: Lab, end: Op, pictures: list[Array], case: _Case) -> tuple[str, list[Array]] | None:
    """For a resize, crop or pad that is always the same."""
    start, centre = marker_in(marked := with_marker(case.stored[0])), marker_in(pictures[0])
    before, now = (np.array(each.shape[:2]) for each in (marked, pictures[0]))
    largest = max(max(each.shape[:2]) for each in case.stored)
    if 1.15 * now.max() < case.highest <= 1.05 * largest:
        sizes = f"{words.shape(before.tolist())} to {words.shape(now.tolist())}"
        return (
            f"The pictures go from {sizes}, but the {case.leaf.name} still reach {words.number(case.highest)}.",
            [marked, pictures[0]],
        )
    if start is None or centre is None or not _as_stored(lab, end, case):
        return None
    if len({each.shape for each in case.stored}) > 1:
        return None
    in_pixels = case.highest > LARGEST_SHARE
    # Pixels may have been scaled beforehand, for the size that the pictures end with.
    if in_pixels and (case.highest > 1.05 * before.max() or now.max() < before.max()):
        return None
    shift = float(np.abs(centre - (start * before / now if in_pixels else start)).max())
    if shift <= MOVED:
        return None
    return (
        f"The pipeline moved a marker by {shift:.0%} of the picture, but the {case.leaf.name} are as they were stored.",
        [marked, pictures[0]],
    )


def _as_stored(lab: Lab, end: Op, case: _Case) -> bool:
    stored = {
        _rows(array).astype(np.float32).tobytes()
        for op in above(end, Ids.START, Ids.RECORDS)
        for example in lab.elements.examples(op, 2 * lab.runs.sample_size)
        for array in example
        if array.dtype.kind in "iuf" and array.ndim in (1, 2)
    }
    return all(each.astype(np.float32).tobytes() in stored for each in case.values)


def _mover(lab: Lab, end: Op) -> Op:
    maps = [op for op in above(end, Kind.MAP) if lab.pixels.places(op)]
    return next((op for op in maps if op.traced.draws), maps[-1] if maps else end)
