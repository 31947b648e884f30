"""On a person's own folder, the defaults give a chain that trains."""

import json

import numpy as np
import pytest
from PIL import Image

from support import exported, photo_folder
from tfdata_playground.access import ANYWHERE
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = photo_folder(tmp_path_factory.mktemp("own") / "insects", ("ant", "bee", "fly"), each=10)
    Image.new("RGB", (8, 8)).save(root / "cover.jpg")
    (root / "bee" / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    return root


def with_cards(pipeline, *kinds):
    for kind in kinds:
        pipeline = add_card(pipeline, kind, pipeline.chain()[-1].id, ANYWHERE)
    return pipeline


def opened(pipeline, path):
    return on_new_data(pipeline, starter(str(path), ANYWHERE), ANYWHERE)


def labels(dataset):
    return np.bincount(np.concatenate([each for _, each in dataset.as_numpy_iterator()])).tolist()


@pytest.mark.parametrize("start", ["the landing chain", "nothing"])
def test_the_code_for_a_split_folder_trains_a_flatten_model(folder, start):
    import keras

    if start == "nothing":
        chain = with_cards(
            starter(str(folder), ANYWHERE), "resize", "shuffle", "random_crop", "batch", "split"
        )
    else:
        chain = with_cards(opened(LANDING, folder), "split")
    built = exported(chain)
    train, val = built["train"], built["val"]
    assert (labels(train), labels(val)) == ([8, 8, 8], [2, 2, 2])
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(3)])
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    history = model.fit(train, validation_data=val, verbose=0).history
    assert np.isfinite([history["loss"], history["val_loss"]]).all()


def test_files_that_are_passed_over_are_counted_and_named(folder):
    program = generate(starter(str(folder), ANYWHERE))
    assert program.flows["s1"].classes == ("ant", "bee", "fly")
    assert "Passed over 2 files: bee/phone.heic and cover.jpg." in program.notes["s1"]


@pytest.mark.parametrize(("above", "expected"), [([], 51), (["normalize"], 0.2)])
def test_a_new_brightness_fits_the_range_above_it(above, expected):
    chain = with_cards(straight("sample", "decode", "resize", *above), "random_brightness")
    assert chain.nodes[-1].params["max_delta"] == pytest.approx(expected, rel=0.3)


def test_a_stored_chain_keeps_the_defaults_that_it_was_saved_under():
    nodes = [
        {"id": "a", "kind": "sample"},
        {"id": "b", "kind": "split", "inputs": ["a"]},
        {"id": "c", "kind": "decode", "inputs": ["b"]},
        {"id": "d", "kind": "random_brightness", "inputs": ["c"]},
        {"id": "e", "kind": "central_crop", "inputs": ["d"]},
    ]
    stored = Pipeline.from_json(json.dumps({"version": 1, "nodes": nodes, "outputs": {"train": "e"}}))
    assert stored.node("b").params["method"] == "take and skip"
    assert stored.node("d").params["max_delta"] == 0.2
    assert stored.node("e").params["height"] is None


def test_a_stage_that_differs_from_val_is_marked_and_can_be_matched():
    chain = with_cards(LANDING, "split")
    assert not any(each.concern for each in sides.differences(chain).values())
    changed = edits.update(chain, "s3", height=200)
    difference = sides.differences(changed)["s3"]
    assert (difference.sentence, difference.concern) == ("val has 192×192", True)
    assert "s3" not in sides.differences(edits.applied(changed, difference.mend))


def test_new_data_replaces_both_sides_of_a_split_chain(folder):
    built = exported(opened(PRESETS["Photos: train and val"], folder))
    assert [sum(labels(built[side])) for side in ("train", "val")] == [24, 6]
