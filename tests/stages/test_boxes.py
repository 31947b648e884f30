"""Masks and boxes travel with their image: through every stage, an EXIF turn, and shards."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, UnidentifiedImageError

from support import SHARED, exported, is_for_images, needs_shared, photo_folder, stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.codegen.layout import Part
from tfdata_playground.files.image_files import read_image, read_mask
from tfdata_playground.files.saving import Destination
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.augment import Augmentation
from tfdata_playground.stages.base import Source
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.records.request import Sharding, WriteShards
from tfrecord.making import encoded, example, inspected, viewed, write

HEIGHT, WIDTH, EXAMPLES = 60, 84, 8
SLACK = 2.5
"""In pixels: interpolation smears the marker's edge."""
FULL_SIZE = stage("resize", height=HEIGHT, width=WIDTH)
KINDS = [kind for kind, each in STAGES.items() if is_for_images(each) and kind != "decode"]
MOVING = [kind for kind in KINDS if STAGES[kind].moves_pixels]
OTHER_SETTINGS = [
    stage("random_flip", direction="up_down", seed=None),
    stage("central_crop", height=44, width=48),
    stage("central_crop", height=44, width=48, scaled=True),
    stage("keras_flip", mode="horizontal_and_vertical"),
]


def turn(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


@pytest.fixture(scope="module", autouse=True)
def _markers(tmp_path_factory):
    """Adds the source `markers`: black photos, each with one to three red rectangles of the classes 1 to 3.

    Every other photo and its mask are stored on their side, and only the photo has an EXIF turn.
    """
    folder, rng, rows = tmp_path_factory.mktemp("markers"), np.random.default_rng(0), []
    for number in range(EXAMPLES):
        mask, boxes = np.zeros((HEIGHT, WIDTH), np.uint8), []
        labels = rng.permutation([1, 2, 3])[: number % 3 + 1].tolist()
        for label in labels:
            top, left = int(rng.integers(1, HEIGHT - 13)), 28 * (label - 1) + int(rng.integers(1, 13))
            mask[top : top + 12, left : left + 14] = label
            boxes.append([top / HEIGHT, left / WIDTH, (top + 12) / HEIGHT, (left + 14) / WIDTH])
        stored, paths = np.rot90(mask, number % 2), [str(folder / f"{number}{end}.png") for end in "ab"]
        photo = np.uint8((stored[..., None] > 0) * [255, 0, 0])
        Image.fromarray(photo).save(paths[0], exif=turn(6 if number % 2 else 1))
        Image.fromarray(stored).save(paths[1])
        rows.append((*paths, boxes, labels))

    class Markers(Source):
        masks: bool = True

        def read(self, out):
            paths, masks, boxes, labels = map(list, zip(*rows, strict=True))
            out.line(f"boxes = tf.ragged.constant({boxes}, ragged_rank=1)")
            out.line(f"labels = tf.ragged.constant({labels}, tf.int64)")
            out.assign(f"tf.data.Dataset.from_tensor_slices(({paths}, {masks}, boxes, labels))")
            targets = {"boxes": Part("boxes", "boxes"), "labels": Part("labels")}
            targets |= {"mask": Part("mask_path", "mask path")} if self.masks else {}
            code = ", ".join(f"'{key}': {key}" for key in targets)
            out.assign(
                f"{out.ds}.map(lambda path, mask, boxes, labels: (path, {{{code}}}))",
                layout=(Part("path", "path"), targets),
            )

    Markers.kind = "markers"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(STAGES, "markers", Markers)
        yield


def with_card(above, move):
    """The stages, and a new card at half of its full strength."""
    kind, params = (move, {}) if isinstance(move, str) else move
    flow = replace(generate(straight(*above)).flows[f"s{len(above)}"], image_size=(HEIGHT, WIDTH))
    card = STAGES[kind].parse(STAGES[kind].starting_params(flow))
    strength = isinstance(card, Augmentation) and card.strength(flow)
    strong = card.at_strength(strength[0].sweep()[2]) if strength else {}
    return [*above, stage(kind, **STAGES[kind].starting_params(flow) | strong | params)]


def extent(pixels):
    rows, columns = np.nonzero(pixels)
    return np.array([rows.min(), columns.min(), rows.max() + 1, columns.max() + 1])


def misses(dataset):
    """For each marker that can be seen, how far it sticks out of the box with its label, and that box's spare room."""
    found = []
    for image, targets in dataset.as_numpy_iterator():
        mask, boxes, labels = targets["mask"][..., 0], targets["boxes"], targets["labels"].tolist()
        assert (mask.shape, mask.dtype, len(boxes)) == (image.shape[:2], np.uint8, len(labels))
        assert ((boxes[:, 2:] > boxes[:, :2]).all(axis=1) == (targets["labels"] > 0)).all()
        red = image[..., 0].astype(float) - image[..., 1] > 100
        near_mask = np.any(
            [np.roll(mask, shift, (0, 1)) for shift in np.mgrid[-2:3, -2:3].reshape(2, -1).T], 0
        )
        assert not (red & ~near_mask)[2:-2, 2:-2].any()
        for label in set(np.unique(mask)) - {0}:
            marker = extent(mask == label)
            if label not in labels:
                assert min(marker[2:] - marker[:2]) <= SLACK
                continue
            outside = (boxes[labels.index(label)] * np.tile(mask.shape, 2) - marker) * [1, 1, -1, -1]
            found.append((outside.max(), -outside.min()))
    return np.array(found).reshape(-1, 2).T


START = ["markers", "decode", "cache", stage("repeat", count=4)]


@pytest.mark.parametrize(
    "move",
    [
        pytest.param(
            move, marks=[] if move in ("random_resized_crop", "keras_translation") else pytest.mark.slow
        )
        for move in [*MOVING, *OTHER_SETTINGS]
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "above",
    [
        [FULL_SIZE],
        pytest.param([], marks=pytest.mark.slow),
        pytest.param([FULL_SIZE, "padded_batch"], marks=pytest.mark.slow),
    ],
    ids=["one size", "any size", "batched"],
)
def test_after_one_stage_each_marker_has_its_mask_and_fills_the_box_with_its_label(move, above):
    chain = straight(*with_card([*START, *above], move))
    if problems := generate(chain).problems:
        assert above != [FULL_SIZE]
        assert re.search("Move it before batch|Put resize before it", problems[chain.nodes[-1].id])
        return
    dataset = exported(chain)
    outside, room = misses(dataset.unbatch() if "padded_batch" in above else dataset)
    assert len(outside) > EXAMPLES
    assert outside.max() <= SLACK
    assert np.median(room) <= SLACK


@pytest.mark.slow
@pytest.mark.parametrize("kind", sorted(set(KINDS) - set(MOVING)))
def test_a_stage_that_moves_no_pixels_leaves_masks_and_boxes_alone(kind):
    above = ["markers", "decode", FULL_SIZE]
    chain = straight(*with_card(above, kind))
    if generate(chain).problems:
        assert "cannot mix masks or boxes" in str(generate(straight(*above, "padded_batch", kind)).problems)
        return
    for (_, before), (_, after) in zip(exported(straight(*above)), exported(chain), strict=True):
        for key in before:
            np.testing.assert_array_equal(after[key], before[key])


@pytest.mark.slow
@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(st.sampled_from([*MOVING, *OTHER_SETTINGS]), min_size=2, max_size=3))
def test_after_any_chain_of_geometric_stages_a_marker_is_inside_its_box(moves):
    stages = [*START, FULL_SIZE]
    for move in moves:
        stages = [*with_card(stages, move), FULL_SIZE]
    outside, _ = misses(exported(straight(*stages)))
    assert len(outside)
    assert outside.max() <= SLACK * len(moves)


@pytest.mark.parametrize("move", ["random_flip", "random_crop", "keras_translation"])
def test_boxes_that_are_left_behind_miss_their_markers(move):
    outside, _ = misses(exported(straight(*with_card([*START, FULL_SIZE], stage(move, move_boxes=False)))))
    assert outside.max() > 3 * SLACK


def test_padding_is_no_class_and_never_stretches_a_picture_with_boxes(tmp_path):
    for number in (1, 2):
        Image.new("RGB", (20 * number, 20)).save(tmp_path / f"{number}.png")
        (tmp_path / f"{number}.txt").write_text("0 0.5 0.5 0.2 0.2\n" * number)
    source = stage("images_with_boxes", path=str(tmp_path), format="YOLO", annotations=".")
    assert "resize" in generate(straight(source, "decode", "padded_batch")).problems["s3"]
    ((_, targets),) = exported(straight(source, "decode", FULL_SIZE, "padded_batch")).as_numpy_iterator()
    assert targets["labels"].tolist() == [[0, -1], [0, 0]]


def test_a_box_that_leaves_takes_its_label_and_batch_then_names_padded_batch(engine):
    cropped = [stage("markers", masks=False), "decode", stage("central_crop", height=HEIGHT, width=24)]
    kept = [targets["labels"].tolist() for _, targets in exported(straight(*cropped)).as_numpy_iterator()]
    assert {tuple(labels) for labels in kept} == {(), (2,)}
    assert engine.preview(straight(*cropped)).check == "same"
    assert len(engine.pictures(straight(*cropped, "random_flip")).ids) > 1
    message = engine.failing(straight(*cropped, "batch")).failure.message
    assert ("padded_batch" in message, "Resize" in message) == (True, False)


def test_tensorflows_decoder_is_refused_for_photos_with_boxes():
    assert (
        "Set reader to auto"
        in generate(straight("markers", stage("decode", reader="tensorflow"))).problems["s2"]
    )


@pytest.mark.parametrize(
    ("stages", "images"),
    [([], "png"), (["decode"], "raw"), pytest.param(["decode", FULL_SIZE], "jpeg", marks=pytest.mark.slow)],
)
def test_masks_and_boxes_are_known_again_in_shards(scheduler, tmp_path, stages, images):
    subject = DocumentSubject.of(straight("markers", *stages))
    job = scheduler.run(
        WriteShards.of(subject, Sharding(shards=2, images=images), Destination(tmp_path / "out"))
    )
    assert job.failure is None
    chain = reading_chain(str(tmp_path / "out"), inspected(tmp_path / "out"), ANYWHERE)
    outside, room = misses(exported(edits.add(chain, "random_flip", chain.nodes[-1].id)))
    assert len(outside) == sum(number % 3 + 1 for number in range(EXAMPLES))
    assert max(outside.max(), room.max()) < 0.01


def mask_for(folder, orientation, mask, size=(8, 6), **options):
    """The mask as it is read beside a photo of this stored size."""
    photo, path = folder / "photo.jpg", folder / "mask.png"
    Image.new("RGB", size).save(photo, exif=turn(orientation))
    Image.fromarray(mask).save(path, **options)
    shape = read_image(bytes(photo), "RGB", 1000).shape
    return read_mask(bytes(path), np.array(shape[:2]), 1000, bytes(photo))[..., 0]


CLASSES = np.arange(48, dtype=np.uint8).reshape(6, 8)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_is_turned_as_its_photo_is_or_refused_by_name(tmp_path, orientation):
    stored = Image.fromarray(CLASSES)
    stored.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    np.testing.assert_array_equal(mask_for(tmp_path, orientation, CLASSES, exif=turn(orientation)), upright)
    for mask in (CLASSES, upright):
        if orientation in (2, 3, 4):
            with pytest.raises(UnidentifiedImageError, match=r"mask\.png.*Save both upright"):
                mask_for(tmp_path, orientation, mask)
        else:
            np.testing.assert_array_equal(mask_for(tmp_path, orientation, mask), upright)


def test_a_smaller_mask_is_scaled_and_one_of_another_shape_is_refused(tmp_path):
    np.testing.assert_array_equal(mask_for(tmp_path, 1, CLASSES, (16, 12)), CLASSES.repeat(2, 0).repeat(2, 1))
    with pytest.raises(UnidentifiedImageError, match=r"mask\.png.*8x6, but its image is 16x6"):
        mask_for(tmp_path, 1, CLASSES, (16, 6))
    with pytest.raises(UnidentifiedImageError, match="Save both upright"):
        mask_for(tmp_path, 6, CLASSES[:, :6], (6, 6))


@pytest.mark.parametrize(
    ("format", "numbers"),
    [
        ("top, left, bottom, right", [2, 5, 6, 15]),
        ("left, top, right, bottom", [5, 2, 15, 6]),
        ("left, top, width, height", [5, 2, 10, 4]),
        ("centre x, centre y, width, height", [10, 4, 10, 4]),
    ],
)
def test_the_format_of_one_list_of_boxes_is_asked(tmp_path, format, numbers):
    path = write(tmp_path / "f", [example(image=encoded(np.zeros((10, 20, 3))), bbox=numbers)])
    chain = reading_chain(str(path), inspected(path), ANYWHERE)
    assert "Choose format" in generate(chain).problems[chain.nodes[-1].id]
    assert viewed(path).pictures[0].boxes == ()
    ((_, targets),) = exported(edits.update(chain, chain.nodes[-1].id, format=format))
    np.testing.assert_allclose(targets["boxes"], [[0.2, 0.25, 0.6, 0.75]])


def test_skipping_broken_files_mends_both_sides_of_a_split(tmp_path):
    for name in ("ant", "bee"):
        for path in (photo_folder(tmp_path, [name], each=10) / name).iterdir():
            path.write_bytes(b"broken" if name == "ant" else path.read_bytes())
    chain = straight(stage("folder", path=str(tmp_path)), "decode")
    chain = edits.add(chain, "split", "s1", {"method": "by class"})
    for failing in (chain.chain(side)[-1].id for side in chain.outputs):
        built = exported(edits.applied(chain, sides.skipping_errors(chain, failing)))
        assert [len(list(built[side])) for side in ("train", "val")] == [8, 2]


@needs_shared
def test_a_public_detection_file_opens_with_its_boxes(engine):
    chain = starter(str(SHARED / "files/records/train_banana.record"), ANYWHERE)
    assert chain.nodes[-1].kind == "boxes"
    _, targets = next(iter(exported(chain)))
    top, left, bottom, right = targets["boxes"].numpy()[0]
    assert 0 <= top < bottom <= 1
    assert 0 <= left < right <= 1
