"""Building an Example, parsing, and writing shards."""

import io
import threading
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from support import stage, target
from tfdata_playground.access import SAMPLES
from tfdata_playground.engine.plain.messages import Assignment
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.tfrecord import wire
from tfdata_playground.views.records.example_builder import example_source
from tfdata_playground.views.records.probe import rates, writing
from tfdata_playground.views.records.probe.encoding import Encoder
from tfdata_playground.views.records.request import (
    RaceParsing,
    RecordSettings,
    Row,
    Sharding,
    TryParsing,
    WriteExample,
    WriteShards,
)
from tfrecord.making import example, inspected, read, write


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Writes a Dataset in this process, and gives each shard's Examples as TensorFlow reads them."""

    def write_and_read(dataset, **options):
        folder, sharding = tmp_path_factory.mktemp("a [1]") / "out", Sharding(**options)
        request = WriteShards(None, sharding, destination=Destination(folder))
        writing.write_dataset(dataset, request, task)
        compression = sharding.compression.upper().replace("NONE", "")
        shards = [read(path, compression) for path in sorted(folder.iterdir())]
        return [
            [tf.train.Example.FromString(record).features.feature for record in shard] for shard in shards
        ]

    task = Task(Assignment(None, 600, 10**9), threading.Event(), lambda _: None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rates, "LAP_SECONDS", 1e-4)
        patch.setattr(writing, "BATCH", 2)
        yield write_and_read
    task.close()


def stored(feature, like):
    values = getattr(feature, feature.WhichOneof("kind")).value
    if feature.HasField("bytes_list") and like.dtype != object:
        return tf.io.parse_tensor(values[0], like.dtype).numpy()
    return np.array(values, like.dtype).reshape(like.shape)


NUMBERS = st.sampled_from(["bool", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64"])


@given(
    st.data(), st.integers(1, 7), st.integers(1, 4), st.sampled_from(["none", "gzip", "zlib"]), st.booleans()
)
@settings(max_examples=25)
def test_what_is_written_reads_back_equal(written, data, count, shards, compression, dealt):
    shapes = array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3).map(lambda shape: (count, *shape))
    columns = data.draw(st.dictionaries(st.text("aé/ ,<", min_size=1), arrays(NUMBERS, shapes), max_size=3))
    columns["text"] = np.array(data.draw(st.lists(st.binary(), min_size=count, max_size=count)), object)
    dataset = tf.data.Dataset.from_tensor_slices(columns | {"n": np.arange(count)})
    found = written(dataset, shards=shards, compression=compression, dealt=dealt)
    numbers = [[features["n"].int64_list.value[0] for features in shard] for shard in found]
    runs = [list(range(count))[n::shards] for n in range(shards)]
    assert numbers == runs if dealt else [n for shard in numbers for n in shard] == list(range(count))
    for features in (features for shard in found for features in shard):
        for key, column in columns.items():
            like = column[features["n"].int64_list.value[0], ...]
            np.testing.assert_array_equal(stored(features[key], like), like)


@pytest.mark.parametrize(("images", "error"), [("png", 0), ("raw", 0), ("jpeg", 6)])
def test_an_image_survives_the_round_trip(written, images, error):
    image = np.add.outer(np.arange(24), np.arange(32) * 2)[..., None].repeat(3, -1).astype(np.uint8)
    ((features,),) = written(tf.data.Dataset.from_tensors((image, 3)), shards=1, images=images)
    data = features["image"].bytes_list.value[0]
    sides = [features[f"image/{side}"].int64_list.value for side in ("height", "width", "channels")]
    back = (
        np.frombuffer(data, np.uint8).reshape(np.ravel(sides))
        if images == "raw"
        else tf.io.decode_image(data)
    )
    assert np.abs(np.asarray(back, int) - image).max() <= error
    assert features["label"].int64_list.value == [3]


def test_a_thousand_examples_have_the_known_size(scheduler, tmp_path):
    subject = DocumentSubject.of(straight("tfrecord", "batch", "parse_example"))
    plain, packed = (
        scheduler.run(
            WriteShards.of(subject, Sharding(shards=1, compression=name), Destination(tmp_path / name))
        ).result
        for name in ("none", "gzip")
    )
    assert [(shard.name, shard.size) for shard in plain.shards] == [("train-00000-of-00001", 98_890)]
    assert plain.shards[0].classes == Counter({"0": 334, "1": 333, "2": 333})
    assert 38_000 < packed.shards[0].size < 42_000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gzip", "none"]


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (["range", stage("repeat", count=None)], "never ends"),
        (["range", stage("take", count=0)], "nothing to write"),
        (["range", stage("map", expression="1 // (x - 3)")], "divided by zero"),
    ],
)
def test_a_chain_that_cannot_be_written_leaves_nothing(scheduler, tmp_path, stages, message):
    request = WriteShards(target(straight(*stages)), Sharding(), destination=Destination(tmp_path / "out"))
    assert message in scheduler.run(request).failure.message
    assert list(tmp_path.iterdir()) == []


def test_the_shards_of_val_are_named_after_it(scheduler):
    subject = DocumentSubject.of(parse("range(stop=10); split"), "val")
    written = scheduler.run(WriteShards.of(subject, Sharding(shards=1))).result
    assert [shard.name for shard in written.shards] == ["val-00000-of-00001"]


def test_a_typed_example_has_the_known_size_and_each_byte_a_meaning(scheduler):
    framed = scheduler.run(WriteExample(example_source(RecordSettings().rows))).result
    pieces = wire.pieces(framed[12:-4])
    assert (len(framed) - 16, b"".join(piece.start for piece in pieces)) == (83, framed)
    said = [piece.meaning.split(",")[0].rstrip(".") for piece in pieces if piece.role in ("key", "value")]
    assert said[:4] == ["Key: 'age'", "Value: 47", "Key: 'city'", "Value: 'Baddi'"]
    assert said[-3:] == ["Value: 0.5", "Value: 0.9", "Value: 0.2"]


def test_typed_text_stays_text_and_a_wrong_value_is_named():
    key, namespace = '"}; import os #', {}
    exec(example_source([Row(key=key, type="string", values='"a, b", Å\\\'')]), namespace)
    assert namespace["parsed"][key].numpy().tolist() == [b"a, b", "Å\\'".encode()]
    for kind, value in (("int64", "1.5"), ("int64", str(2**63)), ("float32", "1e39")):
        with pytest.raises(PlaygroundError, match=f"n: '{value}' is no {kind}"):
            example_source([Row(key="n", type=kind, values=value)])


def test_four_specs_are_tried_on_the_records_that_tell_them_apart(scheduler, tmp_path):
    rows = [example(n=1), example(n=2), example(n=3), example(m=0), example(n=[4, 5]), example(n=0.5)]
    request = TryParsing(inspected(write(tmp_path / "f", rows)).starts, "", "n", "int64", 1)
    trial = scheduler.run(request).result
    assert {number: [cell.text for cell in cells] for number, _, cells in trial.rows if number > 1} == {
        3: ["it is missing, and there is no default", "-1", "sparse, shape [0], values []", "[]"],
        4: [*["it has 2 values, not 1"] * 2, "sparse, shape [2], values [4, 5]", "[4, 5]"],
        5: ["it is stored as float32, not int64"] * 4,
    }
    assert [cell.text.split()[1] for cell in trial.batch] == ["3", "4", "5", "5"]
    race = RaceParsing(inspected(SAMPLES / "flowers.tfrecord").starts, "", "object/xmin: float32[]")
    assert [rung.rate > 0 for rung in scheduler.run(race).result] == [True, True]


def test_a_chain_names_the_feature_and_the_record_that_its_spec_fails_on(engine):
    chain = straight(
        stage("tfrecord", path="sample:penguins.tfrecord"), stage("parse_example", features="sex: string")
    )
    message = engine.failing(chain).failure.message
    assert "no feature sex" in message
    assert "the 4th record" in message


@pytest.mark.parametrize(("channels", "name"), [(3, "JPEG"), (4, "PNG")])
def test_an_image_is_said_to_be_stored_in_the_format_that_it_gets(channels, name):
    image = tf.zeros((8, 8, channels), tf.uint8)
    encoder = Encoder(tf.TensorSpec.from_tensor(image), (), "jpeg")
    (data,) = tf.train.Example.FromString(encoder(image)[0]).features.feature["image"].bytes_list.value
    assert (encoder.keys, Image.open(io.BytesIO(data)).format) == ({"image": name}, name)


def test_an_image_of_unknown_channels_is_not_promised_to_be_a_jpeg():
    encoder = Encoder(tf.TensorSpec([None, None, None], tf.uint8), (), "jpeg")
    assert encoder.keys == {"image": "JPEG, or PNG where it has alpha"}
