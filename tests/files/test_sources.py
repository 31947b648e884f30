"""People's own files, read by real TensorFlow."""

import gzip
import os

import numpy as np
import pytest
from PIL import Image

from support import SHARED, appended, exported, needs_shared, photo_folder, stage
from tfdata_playground.access import ANYWHERE, SAMPLES
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter


def problem(*stages):
    return " ".join(generate(straight(*stages)).problems.values())


@pytest.fixture
def folder(tmp_path):
    """Its name would break a glob."""
    (tmp_path / "a [1]").mkdir()
    return tmp_path / "a [1]"


def test_typed_values_as_slices_and_as_one_element(engine):
    values = "{'a': [1, 2], 'b': ['x', 'y']}"
    assert engine.elements(straight(stage("values", values=values))) == [
        {"a": 1, "b": "x"},
        {"a": 2, "b": "y"},
    ]
    assert engine.elements(straight(stage("from_tensors", values=values))) == [{"a": [1, 2], "b": ["x", "y"]}]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("skip", "lines"), [(0, ["h", "1", "h", "2"]), (1, ["1", "2"])])
def test_text_files_lose_their_bom_cr_and_header_and_clutter_is_passed_over(
    engine, folder, pack, skip, lines
):
    for name in ("1", "2"):
        (folder / f"{name}.txt").write_bytes(pack(f"h\r\n{name}\r\n".encode("utf-8-sig")))
    for clutter in (".DS_Store", "Thumbs.db"):
        (folder / clutter).write_bytes(b"\0")
    assert engine.elements(straight(stage("text_lines", path=str(folder), skip_lines=skip))) == lines
    listed = straight(stage("list_files", path=str(folder), shuffle=False))
    assert engine.elements(appended(listed, "flat_map")) == ["h", "1", "h", "2"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")])
def test_text_that_tensorflow_cannot_read_gives_the_same_lines(engine, folder, encoding, end):
    (folder / "a.txt").write_bytes(f"Un café à la crème, 1{end}b{end}".encode(encoding))
    assert engine.elements(starter(str(folder / "a.txt"), ANYWHERE)) == ["Un café à la crème, 1", "b"]
    assert engine.elements(straight(stage("text_lines", path=str(folder), skip_lines=1))) == ["b"]


def test_a_table_reads_the_same_by_generator_and_by_decode_csv(engine):
    by_line = straight(stage("text_lines", path="sample:penguins.csv", skip_lines=1), "decode_csv")
    rows = engine.elements(straight("table"))
    # decode_csv turns its na_value into an empty string in text columns too.
    assert [{**row, "sex": row["sex"].replace("NA", "")} for row in rows] == engine.elements(by_line)
    assert (len(rows), rows[0]["bill_length_mm"], rows[3]["body_mass_g"], rows[0]["year"]) == (
        344,
        39.1,
        "nan",
        2007,
    )


def test_column_names_stay_text(engine, folder):
    name = '"); import os #\\'
    (folder / "t.tsv").write_text(f"x{name}\tn\na\t1\n")
    assert engine.elements(starter(str(folder / "t.tsv"), ANYWHERE)) == [{f"x{name}": "a", "n": 1}]


def test_a_bad_row_is_blamed_on_the_table_with_its_line(engine, folder):
    (folder / "t.csv").write_text("n\n" + "1\n" * 1100 + "x\n")
    failure = engine.failing(
        straight(
            stage("table", path=str(folder / "t.csv"), types="n: int"), "map", stage("batch", batch_size=1500)
        )
    ).failure
    assert (failure.stage, "t.csv, line 1102" in failure.message) == ("s1", True)


def test_numpy_files(engine, folder):
    np.save(folder / "a.npy", np.arange(4, dtype=">i4").reshape(2, 2))
    np.savez(folder / "b.npz", x=[1.5, 2.5], names=["a", "é"], other=[1])
    np.save(folder / "pickled.npy", np.array([{}]))
    (folder / "cut.npy").write_bytes(b"\x93NUMPY")
    assert engine.elements(starter(str(folder / "a.npy"), ANYWHERE)) == [[0, 1], [2, 3]]
    assert engine.elements(straight(stage("arrays", path=str(folder / "b.npz"), keys="x, names"))) == [
        [1.5, "a"],
        [2.5, "é"],
    ]
    for name, cause in [("b.npz", "other has 1"), ("pickled.npy", "unpickled"), ("cut.npy", "damaged")]:
        assert cause in problem(stage("arrays", path=str(folder / name)))


def test_fixed_length_records_become_images(engine, folder):
    (folder / "data.bin").write_bytes(b"HH" + bytes(range(12)))
    source = stage("fixed_length_records", path=str(folder), record_bytes=6, header_bytes=2)
    images = engine.elements(
        straight(source, "decode_raw", stage("reshape", shape="3, 1, 2", channels="first"))
    )
    assert images[1] == [[[6, 8, 10], [7, 9, 11]]]
    assert "not a whole number of 5-byte" in problem(
        stage("fixed_length_records", path=str(folder), record_bytes=5)
    )


def test_the_worked_examples_tfrecord_parses_in_both_forms(engine):
    single = engine.elements(straight("tfrecord", "parse_example"), count=4)
    batched = engine.elements(straight("tfrecord", "batch", "parse_example"), count=1)[0]
    assert (SAMPLES / "examples.tfrecord").stat().st_size == 98_890
    assert np.round(single[0]["x"], 2).tolist() == [0.13, -0.13, 0.64, 0.10, -0.54, 0.36, 1.30, 0.95]
    assert batched == {key: [row[key] for row in single] for key in batched}
    assert "parse_single_example" in generate(straight("tfrecord", "parse_example")).source
    for features, cause in [("age: int64", "no feature age"), ("x: float32[3]", "feature x has another")]:
        assert (
            cause
            in engine.failing(straight("tfrecord", stage("parse_example", features=features))).failure.message
        )
    assert "not a TFRecord" in problem(stage("tfrecord", path="sample:penguins.csv"))


def write_example(path, compression, **features):
    import tensorflow as tf

    example = tf.train.Example()
    for key, values in features.items():
        kind = {bytes: "bytes_list", int: "int64_list", float: "float_list"}[type(values[0])]
        getattr(example.features.feature[key], kind).value.extend(values)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        writer.write(example.SerializeToString())
    return stage("tfrecord", path=str(path))


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_the_worked_example_is_83_bytes_however_it_is_packed(engine, folder, compression):
    source = write_example(
        folder / "one", compression, city=[b"Baddi"], income=[91000.0], age=[47], scores=[0.5, 0.9, 0.2]
    )
    preview = engine.preview(straight(source))
    assert preview.samples["s1"].elements[0].nbytes == 83
    parsed = engine.elements(
        straight(source, stage("parse_example", features="city: string, scores: float32[]"))
    )
    assert parsed == [{"city": "Baddi", "scores": [0.5, 0.9, 0.2]}]


def test_an_image_survives_as_png_as_raw_bytes_and_as_a_serialized_tensor(engine, folder):
    import tensorflow as tf

    image = np.random.default_rng(0).integers(0, 256, (5, 4, 3), dtype=np.uint8)
    forms = {
        "png": tf.io.encode_png(image).numpy(),
        "raw": image.tobytes(),
        "tensor": tf.io.serialize_tensor(image).numpy(),
    }
    source = write_example(
        folder / "one", "", height=[5], width=[4], **{key: [value] for key, value in forms.items()}
    )
    (row,) = engine.elements(
        straight(
            source,
            stage(
                "parse_example",
                features="png: string, raw: string, tensor: string, height: int64, width: int64",
            ),
            stage("decode", part="png"),
            stage("decode_raw", part="raw"),
            stage("reshape", part="raw", shape="height, width, 3"),
            stage("parse_tensor", part="tensor"),
        )
    )
    assert [row[key] for key in forms] == [image.tolist()] * 3


def test_paths_found_in_a_table_must_stay_inside_their_folder(engine, folder):
    photo_folder(folder / "images", each=1)

    def chain(name):
        table = folder / f"{len(name)}.csv"
        table.write_text(f"file,label\n{name},0\n")
        return straight(
            stage("table", path=str(table)), stage("decode", folder=str(folder / "images" / "ant"))
        )

    assert np.shape(engine.elements(chain("0.png"))[0]["file"]) == (30, 40, 3)
    assert "leads outside" in engine.failing(chain("../bee/0.png")).failure.message


def test_an_image_without_its_mask_is_named_and_a_palette_mask_keeps_its_numbers(engine, folder):
    photo_folder(folder, classes=("images",), each=1)
    (folder / "masks").mkdir()
    mask = Image.new("P", (40, 30), 7)
    mask.putpalette(bytes(range(256)) * 3)
    mask.save(folder / "masks" / "0_mask.png")
    assert np.unique(engine.elements(starter(str(folder), ANYWHERE))[0][1]).tolist() == [7]
    os.link(folder / "images" / "0.png", folder / "images" / "1.png")
    forget_surveys()
    notes = generate(straight(stage("images_with_masks", path=f"{folder}/"))).notes
    assert "Passed over 1 file: images/1.png." in notes["s1"]


@pytest.mark.parametrize(
    ("source", "files"),
    [
        (stage("text_lines", path="sample:shards", cost_ms=30), 3),
        (stage("table", cost_ms=30), 1),
        (stage("images_with_masks", cost_ms=30), 8),
    ],
)
def test_a_simulated_delay_comes_once_for_each_file_and_changes_no_element(engine, source, files):
    timeline = engine.timeline(straight(source, stage("batch", batch_size=1000)), step_ms=0, epochs=1)
    assert (np.diff(timeline.lanes[0].spans) >= 0.029).sum() >= files
    assert engine.elements(straight(source)) == engine.elements(
        straight((source[0], {**source[1], "cost_ms": 0}))
    )


@needs_shared
def test_the_exported_code_reads_awkward_images_as_the_app_does(engine):
    pipeline = starter(str(SHARED / "files" / "images"), ANYWHERE)
    assert engine.elements(pipeline) == [image.tolist() for image in exported(pipeline).as_numpy_iterator()]


@needs_shared
@pytest.mark.parametrize(
    ("name", "count"),
    [("train_banana.record", 73), ("test_regions.bed.tfrecord.gz", 2), ("taxi-00001-of-00002.gz", 5012)],
)
def test_public_tfrecords_open_without_a_flag(engine, name, count):
    pipeline = starter(str(SHARED / "files" / "records" / name), ANYWHERE)
    counted = appended(
        pipeline,
        stage("map", expression="1"),
        stage("batch", batch_size=999),
        stage("map", expression="len(x)"),
    )
    assert sum(engine.elements(counted)) == count


def test_named_columns_are_decoded_below_a_header_and_new_data_gets_its_own_settings(engine, tmp_path):
    (tmp_path / "t.csv").write_text("name;age\n" + "Ada;36\n" * 9)
    (tmp_path / "notes.txt").write_text("one\ntwo\n")
    lines = stage("text_lines", path=str(tmp_path / "t.csv"), skip_lines=1)
    assert engine.elements(straight(lines, stage("decode_csv", columns="n: text, a: int")))[0] == {
        "n": "Ada",
        "a": 36,
    }
    notes = starter(str(tmp_path / "notes.txt"), ANYWHERE)
    assert engine.elements(on_new_data(straight(lines), notes, ANYWHERE)) == ["one", "two"]


def test_a_card_says_which_column_it_changes():
    assert "only bill_depth_mm" in generate(straight("table", "standardize")).notes["s2"]
