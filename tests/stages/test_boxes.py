"""Boxes travel with their image."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support import SHARED, exported, needs_shared, stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.starters import starter

HEIGHT, WIDTH, EXAMPLES = 60, 84, 12
SLACK = 2.5
"""In pixels: interpolation smears the marker's edge."""
FULL_SIZE = stage("resize", height=HEIGHT, width=WIDTH)
BLACK = {"fill_mode": "constant"}
MOVES = [
    stage("random_flip"),
    stage("random_flip", direction="up_down", seed=None),
    stage("random_crop", height=40, width=44),
    stage("random_resized_crop", height=48, width=64),
    stage("central_crop", central_fraction=0.7),
    stage("central_crop", height=44, width=48, scaled=False),
    stage("resize", height=72, width=56),
    stage("pad"),
    stage("keras_flip", mode="horizontal_and_vertical"),
    stage("keras_rotation", factor=0.3, **BLACK),
    stage("keras_zoom", **BLACK),
    stage("keras_translation", factor=0.2, **BLACK),
]


@pytest.fixture(scope="module")
def markers(tmp_path_factory):
    """The start of a chain whose images are black, with one red rectangle that fills its box."""
    import tensorflow as tf

    path, rng = tmp_path_factory.mktemp("boxes") / "markers.tfrecord", np.random.default_rng(0)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for _ in range(EXAMPLES):
            top, left = rng.integers(4, HEIGHT - 20), rng.integers(4, WIDTH - 24)
            image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
            image[top : top + 12, left : left + 18, 0] = 255
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(tf.io.encode_png(image).numpy())
            edges = {
                "ymin": top / HEIGHT,
                "xmin": left / WIDTH,
                "ymax": (top + 12) / HEIGHT,
                "xmax": (left + 18) / WIDTH,
            }
            for key, edge in edges.items():
                example.features.feature[key].float_list.value.append(edge)
            writer.write(example.SerializeToString())
    return [*((node.kind, node.params) for node in starter(str(path), ANYWHERE).nodes), FULL_SIZE]


def misses(dataset):
    """For each example whose marker can be seen, how far it sticks out of its box, and the box's spare room."""
    found = []
    for image, targets in dataset:
        image = image.numpy().astype(float)
        rows, columns = np.nonzero(image[..., 0] - image[..., 1] > 100)
        if len(rows):
            box = targets["boxes"].numpy()[0] * np.tile(image.shape[:2], 2)
            marker = np.array([rows.min(), columns.min(), rows.max() + 1, columns.max() + 1])
            outside = (box - marker) * [1, 1, -1, -1]
            found.append((outside.max(), -outside.min()))
    return np.array(found).reshape(-1, 2).T


@pytest.mark.parametrize("move", MOVES, ids=lambda move: move[0])
def test_after_one_stage_a_box_fits_its_marker(markers, move):
    outside, room = misses(exported(straight(*markers, move)))
    assert len(outside) > EXAMPLES // 2
    assert outside.max() <= SLACK
    assert np.median(room) <= SLACK


@pytest.mark.parametrize("move", [MOVES[0], MOVES[2], MOVES[-1], MOVES[-3]], ids=lambda move: move[0])
def test_boxes_move_in_images_of_unknown_size(markers, move):
    outside, _ = misses(exported(straight(*markers[:-1], move)))
    assert outside.max() <= SLACK


@settings(max_examples=12, phases=[Phase.generate])
@given(st.lists(st.sampled_from(MOVES), min_size=2, max_size=4))
def test_after_any_chain_of_geometric_stages_a_marker_is_inside_its_box(markers, moves):
    chain = straight(*markers, *(each for move in moves for each in (move, FULL_SIZE)))
    outside, _ = misses(exported(chain))
    assert len(outside)
    assert outside.max() <= SLACK * len(moves)


def test_rand_augment_moves_the_box_whichever_changes_it_picks(markers):
    chain = straight(*markers, stage("repeat", count=12), stage("keras_rand_augment", factor=0.8))
    outside, _ = misses(exported(chain))
    assert len(outside) > 6 * EXAMPLES
    assert outside.max() <= SLACK


@pytest.mark.parametrize(
    "move", [MOVES[0], MOVES[2], MOVES[-1], MOVES[-2], MOVES[-3], MOVES[-4]], ids=lambda move: move[0]
)
def test_boxes_move_in_a_batch_too(markers, move):
    chain = straight(*markers, stage("batch", batch_size=4), move)
    outside, _ = misses(exported(chain).unbatch())
    assert outside.max() <= SLACK


@pytest.mark.parametrize("move", [MOVES[0], MOVES[2], MOVES[-1]], ids=lambda move: move[0])
def test_boxes_that_are_left_behind_miss_their_markers(markers, move):
    chain = straight(*markers, move)
    outside, _ = misses(exported(edits.update(chain, chain.nodes[-1].id, move_boxes=False)))
    assert outside.max() > 3 * SLACK


@needs_shared
def test_a_public_detection_file_opens_with_its_boxes(engine):
    chain = starter(str(SHARED / "files/records/train_banana.record"), ANYWHERE)
    assert chain.nodes[-1].kind == "boxes"
    _, targets = next(iter(exported(chain)))
    top, left, bottom, right = targets["boxes"].numpy()[0]
    assert 0 <= top < bottom <= 1
    assert 0 <= left < right <= 1
