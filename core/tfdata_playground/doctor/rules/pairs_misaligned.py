"""Features with the wrong label, and images that no longer match their masks."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground.changes import Change, Remove, Set
from tfdata_playground.doctor import elements, exhibits, masks
from tfdata_playground.doctor.augmentation import random_maps
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import decodes_pictures, on_path, shuffle_after, shuffles
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array, digest
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import (
    Op,
    between,
    carries_data,
    gives_up_order,
    is_constant,
    main_path,
)
from tfdata_playground.engine.plain.ids import RECORD_MASK, Ints, source_index
from tfdata_playground.errors import PlaygroundError, Unsettled

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.elements import Item

Pair = tuple[Array, Array]
FILE_NAMES = 5_000
PAINTED, AGREEING = 128, 0.5
FEWEST_CALLS = 32
"""About two calls in five are held up, and half of those then get another draw."""


class PairsMisaligned(Rule):
    """The parts of an example no longer belong together. `zip` pairs by position, so each side must be
    shuffled and filtered alike. An image and its mask must get one random draw; the same seed gives that only
    while calls run one at a time. For images and masks, a test pattern is put in place of both and compared
    at the end. Parallel calls are made to overtake each other, as they do on many cores. Two whole
    datasets that are zipped at random, as for mixup or a GAN, are left alone. Two folders of equally
    many pictures, with names that do not match, get a note. So does a side that only repeats a column of the
    other, as for drawing negatives.
    """

    id = "pairs-misaligned"
    severity = "error"
    symptom = "poor"
    summary = "inputs get the wrong labels or masks"
    ordering = VALUES
    concerns = (
        Kind.ZIP,
        Kind.MAP,
    )
    consequence = "The model learns from labels that belong to something else."
    advice = "Zip the two sides in their stored order, and shuffle or filter the pairs."
    faulty = """
        features = tf.data.Dataset.from_tensor_slices(x).shuffle(120)
        labels = tf.data.Dataset.from_tensor_slices(y).shuffle(120)
        ds = tf.data.Dataset.zip(features, labels).batch(10)
    """
    corrected = """
        features = tf.data.Dataset.from_tensor_slices(x)
        labels = tf.data.Dataset.from_tensor_slices(y)
        ds = tf.data.Dataset.zip(features, labels).shuffle(120).batch(10)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, zipped in lab.each(Kind.ZIP):
            sides = [side for side in zipped.inputs if carries_data(side) and not is_constant(side)]
            for other in sides[1:]:
                yield from _zipped_apart(lab, name, zipped, sides[0], other)
        for name, end in lab.outputs.items():
            yield from _moved_apart(lab, name, end)


def _zipped_apart(lab: Lab, output: str, zipped: Op, first: Op, second: Op) -> Iterator[Found]:
    sides = (first, second)
    reordering = (Kind.SHUFFLE, Kind.FILTER, Kind.IGNORE_ERRORS, Kind.SHARD, Kind.INTERLEAVE, Kind.UNIQUE)
    causes = [
        op for side in sides for op in main_path(side) if op.is_a(*reordering) or gives_up_order(op, zipped)
    ]
    batches = [
        [op.args["batch_size"] for op in on_path(side, Kind.BATCH, Kind.PADDED_BATCH)] for side in sides
    ]
    names = _file_keys(lab, first, second)
    if inner := [
        op
        for side in sides
        for op in main_path(side)
        if op.hidden & {Kind.SHUFFLE, Kind.FILTER} and not op.inside
    ]:
        lab.doubt(
            f"a side of {zipped.name} is reordered inside {inner[0].name}, where its records cannot be followed"
        )
    views = bool(causes) and _are_views_of_one_source(lab, zipped, sides, lab.outputs[output])
    if not (causes or names):
        return
    if not (names or views or _is_put_together(lab, zipped) or _meant_as_pair(lab, first, second)):
        return
    if batches[0] != batches[1]:
        lab.doubt(f"the sides of {zipped.name} are batched in different ways")
        return
    sources = lab.orders.sources(zipped)
    of_first, of_second = ([ids for side, ids in sources if side is wanted] for wanted in sides)
    left, right = _places(of_first[0], of_second[-1])
    if names:
        wrong = names[0][left] != names[1][right]
    else:  # a steady offset is a header line, or the next step of a series
        skipped = [sum(op.args["count"] for op in on_path(side, Kind.SKIP)) for side in sides]
        wrong = (left - right != skipped[0] - skipped[1]) & bool(np.ptp(left - right))
    if not wrong.any():
        return
    shown = slice(max(0, int(wrong.argmax()) - 4), None)
    found = Found(
        output,
        causes[-1] if causes else zipped,
        f"{wrong.sum():,} of {len(wrong):,} pairs in 3 epochs had the wrong partner.",
        exhibits.strips(
            "Pairs, by each side's place in its source",
            ("first", exhibits.chips(left[shown])),
            ("second", exhibits.chips(right[shown], wrong[shown])),
        ),
        _shuffle_the_pairs(lab, zipped, list(dict.fromkeys(op for side in sides for op in shuffles(side)))),
        "" if causes else "Sort both lists of files, or make each mask's path from its image's.",
        may_be_meant=not _has_a_seed(causes)
        if views
        else not names and _unrelated_pictures(lab, first, second),
    )
    if _draws_negatives(lab, first, second):
        advice = (
            "If that side is to give random negatives, leave it. Otherwise zip first, and shuffle the pairs."
        )
        found = replace(found, fixes=(), advice=advice, may_be_meant=True)
    yield found


def _are_views_of_one_source(lab: Lab, zipped: Op, sides: tuple[Op, Op], end: Op) -> bool:
    """Each side augments the same unlabelled data, and no map mixes them: contrastive training."""
    if between(zipped, end, Kind.MAP) or any(len(lab.elements.tensors(side)) > 1 for side in sides):
        return False
    if not all(any(op.traced.draws for op in on_path(side, Kind.MAP)) for side in sides):
        return False
    first, second = (list(map(digest, lab.elements.examples(_stored(side)))) for side in sides)
    return first == second


def _is_put_together(lab: Lab, zipped: Op) -> bool:
    """One Dataset is read twice, and a map takes some parts from one reading and the others from the second."""
    maps = [op for op in lab.chain.ops if op.inputs == [zipped] and op.is_a(Kind.MAP)]
    if (
        len(maps) != 1
        or len(zipped.inputs) != 2
        or _stored(zipped.inputs[0]) is not _stored(zipped.inputs[1])
    ):
        return False
    left, right = map(lab.elements.tensors, zipped.inputs)
    used = maps[0].traced.used_inputs
    of_left = {number for number in used if number < len(left)}
    of_right = {number - len(left) for number in used - of_left}
    return left == right and bool(of_left and of_right) and of_left.isdisjoint(of_right)


def _has_a_seed(causes: list[Op]) -> bool:
    """That shows that the sides were to stay in step."""
    return any(op.is_a(Kind.SHUFFLE) and (op.args["seed"] or op.args["seed2"]) for op in causes)


def _unrelated_pictures(lab: Lab, first: Op, second: Op) -> bool:
    """Two folders of pictures, neither of them masks, as for a CycleGAN. Only their lengths suggest pairs."""
    if lab.elements.tensors(first) != lab.elements.tensors(second):
        return False
    pictures = [lab.elements.examples(side, 1)[0][0] for side in (first, second)]
    from_files = decodes_pictures(first) and decodes_pictures(second)
    return from_files and all(map(masks.is_picture, pictures)) and not masks.among(pictures)


def _draws_negatives(lab: Lab, first: Op, second: Op) -> bool:
    """One side holds only values that the other has already, so in step it would add nothing."""
    sides = sorted(map(_stored, (first, second)), key=lambda op: len(lab.elements.tensors(op)))
    if len(lab.elements.tensors(sides[0])) == len(lab.elements.tensors(sides[1])):
        return False
    with contextlib.suppress(Unsettled):
        fewer, more = (set(map(digest, zip(*lab.elements.examples(op), strict=True))) for op in sides)
        return bool(fewer) and fewer < more
    return False


def _shuffle_the_pairs(lab: Lab, zipped: Op, loose: list[Op]) -> list[Fix]:
    if not loose:
        return []
    changes: list[Change] = [
        Set(op.key, "shuffle", False) if op.name == "list_files" else Remove(op.key) for op in loose
    ]
    return [fix("Zip first, then shuffle the pairs.", *changes, shuffle_after(lab, zipped))]


def _stored(side: Op) -> Op:
    """The op that gives a side's examples as they are stored."""
    return [main_path(side)[0], *on_path(side, Ids.RECORDS)][-1]


def _meant_as_pair(lab: Lab, first: Op, second: Op) -> bool:
    stored = [_stored(first), _stored(second)]
    sizes = [lab.orders.count(op)[0] for op in stored]
    if abs(sizes[0] - sizes[1]) > (0 if stored[0].cardinality >= 0 and stored[1].cardinality >= 0 else 1):
        return False
    left, right = lab.elements.tensors(first), lab.elements.tensors(second)
    if len(left + right) > 2:  # two whole examples, such as (image, label) twice, are not one pair
        return left != right and (left[0] != right[0] or len(left[0].shape or ()) == first.batch_dims)
    if left != right:
        return True
    values = [lab.elements.examples(op) for op in stored]
    if list(map(digest, values[0])) == list(map(digest, values[1])):
        return False
    if not all(masks.is_picture(examples[0][0]) for examples in values):
        return True
    agreements = [masks.agreement(a[0], b[0]) for a, b in zip(*values, strict=False)]
    return masks.is_mask(values[0][0][0]) != masks.is_mask(values[1][0][0]) or bool(
        np.median(agreements) > AGREEING
    )


def _file_keys(lab: Lab, first: Op, second: Op) -> list[np.ndarray]:
    """If both sides are lists of files whose names match one to one: each file's name, or the number in it."""
    sources = [_stored(first), _stored(second)]
    for op in sources:
        if not op.is_a(Kind.SOURCE) or not 1 < op.cardinality <= FILE_NAMES:
            return []
        if [(info.dtype, info.shape) for info in lab.elements.tensors(op)] != [("string", ())]:
            return []
    paths = [
        [os.fsdecode(arrays[0].item()) for arrays in lab.elements.unsampled(op, FILE_NAMES)[0]]
        for op in sources
    ]
    if sorted(paths[0]) == sorted(paths[1]) or not all(os.path.isfile(listed[0]) for listed in paths):
        return []
    stems = [[os.path.basename(path).partition(".")[0] for path in listed] for listed in paths]
    for keys in (stems, [[" ".join(re.findall(r"0*(\d+)", stem)) for stem in listed] for listed in stems]):
        if sorted(keys[0]) == sorted(keys[1]) and len(set(keys[0])) == sources[0].cardinality:
            return list(map(np.array, keys))
    return []


def _places(*sides: Ints) -> list[Ints]:
    """Each example's position in its source. Where that is in several files, its rank among those seen."""
    indices = [source_index(ids) for ids in sides]
    records = [ids & RECORD_MASK for ids in sides]
    if any(index.any() and record.any() for index, record in zip(indices, records, strict=True)):
        return [np.unique(ids, return_inverse=True)[1] for ids in sides]
    return [record - 1 if record.any() else index for index, record in zip(indices, records, strict=True)]


def _are_two_views(lab: Lab, end: Op) -> bool:
    """Both come from the same pictures, and no loss of Keras takes one for the other's label."""
    entered: dict[Op, set[str]] = {}
    for op, array in lab.pixels.entering(end):
        entered.setdefault(op, set()).add(digest([array]))
    if len(entered) < 2 or not set.intersection(*entered.values()):
        return False
    labelled = any(
        masks.is_picture(lab.elements.examples(end, 1)[0][leaf.place])
        for leaf in elements.leaves(lab, end, elements.LABELS)
    )
    return lab.usage.model is None or lab.model.has_own_step or not (labelled and lab.model.needs_labels)


def _pairs(items: list["Item"], image: int, mask: int) -> tuple[list[Pair], list[Pair]]:
    """All of them, and those whose image and mask differ."""
    pairs = [(arrays[image], arrays[mask]) for item in items for _, arrays in item.examples()]
    return pairs, [pair for pair in pairs if masks.agreement(*pair) < AGREEING]


def _moved_apart(lab: Lab, output: str, end: Op) -> Iterator[Found]:
    paired = len(lab.pixels.places(end)) > 1
    causes = [op for _, op in random_maps(lab, {output: end})] if paired else []
    examples = lab.elements.examples(end, 16) if causes else []
    if not examples or (places := masks.image_and_mask(examples[0])) is None:
        return
    image, mask = places
    with_masks = masks.among([array for _, array in lab.pixels.entering(end)])
    if lab.pixels.count(end) < 2:  # two views of one picture may differ, but not a mask that is made from it
        with_masks = all(masks.among([example[image], example[mask]]) for example in examples)
        labels = [leaf.place for leaf in elements.leaves(lab, end, elements.LABELS)]
        inpainting = mask not in labels and any(masks.is_picture(examples[0][place]) for place in labels)
        if inpainting or not with_masks:
            return
    if not with_masks and _are_two_views(lab, end):
        return
    if not with_masks and not any(masks.agreement(e[image], e[mask]) > 0.7 for e in examples):
        return
    parallel = [op for op in causes if op.args.get("num_parallel_calls") not in (None, 1)]
    items = lab.pixels.painted(end, PAINTED, racing=parallel)
    pairs, wrong = _pairs(items, image, mask)
    calls = len(items) if any(op.batch_dims for op in parallel) else len(pairs)
    if parallel and calls < FEWEST_CALLS:
        lab.doubt(f"only {calls} parallel calls could be made, too few to settle a race between them")
    if 0 < len(wrong) < 3 and parallel:
        lab.doubt(
            f"{len(wrong)} of {len(pairs):,} test pairs came out apart, too few to settle a race between calls"
        )
    if len(wrong) < 3 or (not with_masks and len(wrong) == len(pairs)):
        return
    one_at_a_time = fix(
        "Make the calls one at a time.", *(Set(op.key, "num_parallel_calls", None) for op in parallel)
    )
    with contextlib.suppress(PlaygroundError):
        if parallel:
            serial = lab.changed(one_at_a_time.changes)
            alone = _pairs(serial.pixels.painted(serial.outputs[output], PAINTED), image, mask)
            if len(alone[1]) >= 3:  # it needs no race
                (pairs, wrong), parallel = alone, []
    yield Found(
        output,
        causes[-1],
        f"With one test pattern in place of image and mask, {len(wrong):,} of {len(pairs):,} pairs came out "
        f"moved differently{' when calls were made to overtake each other' if parallel else ''}.",
        exhibits.strips(
            "The test pattern, after the pipeline",
            ("image", [exhibits.picture(pair[0]) for pair in wrong[: exhibits.PICTURES]]),
            ("mask", [exhibits.picture(pair[1], marked=True) for pair in wrong[: exhibits.PICTURES]]),
        ),
        [one_at_a_time] if parallel else [],
        "Draw one seed in the function, and give it to the stateless op for both the image and the mask. "
        "Give a Keras layer both at once, as {'images': ..., 'segmentation_masks': ...}.",
    )
