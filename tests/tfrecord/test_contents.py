"""Schemas, pictures, sets of files, and the chain that reads them."""

import shutil

import numpy as np
import pytest
import tensorflow as tf

from support import SHARED, exported, needs_shared
from tfdata_playground.access import ANYWHERE, SAMPLES, Access
from tfdata_playground.codegen.feature_specs import parse_specs
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.pictures import inside_html
from tfrecord.making import encoded, example, inspected, viewed, write

PIXELS = np.arange(8 * 10 * 3, dtype=np.uint8).reshape(8, 10, 3)


def parsed(path):
    return exported(reading_chain(str(path), inspected(path), ANYWHERE))


def test_the_schema_tells_fixed_from_varying_from_missing_and_its_code_reads_every_record(tmp_path):
    odd = 'a, b: "c" <i>\n'
    rows = [
        example(pair=[1.0, 3.0], tags=[b"a"], age=30, mixed=1, **{odd: 1}),
        example(pair=[5.0, float("nan")], tags=[b"a", b"b"], mixed=b"1", **{odd: 2}),
    ]
    found = inspected(path := write(tmp_path / "f", rows))
    assert verdict.feature_table(found.schema).rows == [
        (odd, "int64", "", "1 to 2, 2 distinct"),
        ("age", "int64", "1", "30"),
        ("mixed", "int64 or string", "", ""),
        ("pair", "float32[2]", "", "1 to 5, mean 3, 1 NaN or infinite"),
        ("tags", "string[1–2]", "", "2 distinct, such as 'a'"),
    ]
    last = list(parsed(path).as_numpy_iterator())[-1]
    assert (last[odd], last["age"], last["tags"].tolist(), last["pair"][0]) == (2, -1, [b"a", b"b"], 5)
    page = inside_html(found, viewed(path))
    assert "a, b: &#34;c&#34; &lt;i&gt;\n" in page
    assert odd not in page


def test_a_sequence_example_is_read_with_its_feature_lists(tmp_path):
    message = tf.train.SequenceExample()
    message.context.feature["id"].int64_list.value.append(7)
    for step in ([1, 2], [3]):
        message.feature_lists.feature_list["tokens"].feature.add().int64_list.value.extend(step)
        message.feature_lists.feature_list["score"].feature.add().float_list.value.append(step[0])
    first = message.SerializeToString()
    message.context.feature["id"].Clear()
    row, unset = parsed(path := write(tmp_path / "f", [first, message.SerializeToString()]))
    assert (row["id"].numpy().tolist(), unset["id"].numpy().tolist()) == ([7], [])
    assert (row["tokens"].to_list(), row["score"].numpy().tolist()) == ([[1, 2], [3]], [1, 3])
    assert viewed(path).values["tokens"] == "2 steps: [1, 2] [3]"


@pytest.mark.parametrize(
    "features",
    [
        {"image": encoded(PIXELS)},
        {"image": PIXELS.tobytes(), "height": 8, "width": 10},
        {"image": PIXELS.tobytes(), "shape": [8, 10, 3]},
        {"image": PIXELS.astype(np.float32).tobytes(), "image/height": 8, "image/width": 10},
        {"image": tf.io.serialize_tensor(PIXELS).numpy()},
    ],
)
def test_an_image_is_shown_and_parsed_however_it_is_stored(tmp_path, features):
    path = write(tmp_path / "f", [example(**features)])
    np.testing.assert_array_equal(viewed(path).pictures[0].value.data, PIXELS)
    np.testing.assert_array_equal(next(iter(parsed(path)))["image"], PIXELS)


def test_boxes_and_masks_go_on_the_picture_and_too_many_pixels_are_not_decoded(tmp_path):
    masks = [encoded(np.eye(8, 10)), encoded(np.eye(8, 10, 5))]
    corners = {"xmin": [1, 0], "xmax": [5, 10], "ymin": [2, 0], "ymax": [4, 8]}
    path = write(
        tmp_path / "f", [example(image=encoded(PIXELS), masks=masks, label=[b"cat", b"dog"], **corners)]
    )
    (shot,) = viewed(path).pictures
    assert [(box.corners, box.label) for box in shot.boxes] == [
        ((0.25, 0.1, 0.5, 0.5), "cat"),
        ((0, 0, 1, 1), "dog"),
    ]
    assert shot.mask.data[0, :6, 0].tolist() == [1, 0, 0, 0, 0, 2]
    assert "more than the limit of 79 pixels" in viewed(path, max_pixels=79).pictures[0].caption


def test_a_folder_of_shards_says_what_is_missing_empty_or_something_else(tmp_path):
    folder = shutil.copytree(SAMPLES / "sorted_shards", tmp_path / "a [1]")
    shards = sorted(folder.iterdir())
    (folder / "dataset_info.json").write_text("{}")
    shards[1].write_bytes(b"")
    shards[2].unlink()
    for path in (folder, f"{folder}/{shards[0].name[:3]}*"):
        found = inspected(path)
        assert (found.records, found.missing, found.damaged) == (1_900, [shards[2].name], 0)
        assert f"Empty: {shards[1].name}." in verdict.notes(found)
        assert len(next(iter(parsed(path).batch(5_000)))["label"]) == 1_900
    shards[3].write_bytes(bytes(500))
    assert [(path, at.offset) for path, at in inspected(folder).damage] == [(shards[3], 0)]


def test_a_glob_stays_inside_the_data_roots(tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "link").symlink_to(write(tmp_path / "secret", [b"x"]))
    for text in (f"{root}/*", f"{tmp_path}/*", f"{root}/*/../../secret", "sample:*/../../*.py", "upload:*"):
        with pytest.raises(PlaygroundError):
            find_records([text], Access(roots=(root,)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: int", "should be a key and a type"),
        ("a: int64 = x", "a whole number"),
        ("a: string[] = 1", "no default"),
    ],
)
def test_a_wrong_spec_is_explained(text, message):
    with pytest.raises(PlaygroundError, match=message):
        parse_specs(text)


@needs_shared
@pytest.mark.parametrize(
    ("name", "records", "compression", "kind", "keys"),
    [
        ("train_banana.record", 73, "none", "Example", 12),
        ("cifar10_test.tfrecord", 128, "none", "Example", 3),
        ("taxi-*.gz", 15_000, "gzip", "Example", 18),
        ("sequence_eval.gz", 4_500, "gzip", "SequenceExample", 3),
        ("squad_validation_small.tfrecord", 100, "none", "Example", 6),
        ("test.sam.golden.tfrecord", 6, "none", "other", 0),
        ("test_regions.bed.tfrecord.gz", 2, "gzip", "other", 0),
    ],
)
def test_public_files_open_and_their_code_reads_them_whole(name, records, compression, kind, keys):
    found = inspected(path := SHARED / "files" / "records" / name)
    assert (found.records, found.compression, found.schema.kind, found.damage) == (
        records,
        compression,
        kind,
        [],
    )
    assert len(verdict.feature_table(found.schema).rows) == keys
    dataset = exported(reading_chain(str(path), found, ANYWHERE))
    assert dataset.reduce(0, lambda count, _: count + 1) == records
