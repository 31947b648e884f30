"""Framing, compression, damage and repair, against TensorFlow's own reader and writer."""

import contextlib
import gzip
import random
import zlib

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.tfrecord import framing, scan, wire
from tfdata_playground.tfrecord.inspection import intact
from tfdata_playground.tfrecord.repair import repair
from tfdata_playground.tfrecord.schema import Schema
from tfdata_playground.views.records.viewing import view_record
from tfrecord.making import encoded, example, inspected, read, viewed, write

RECORDS = [example(n=n, text=b"x" * (n % 7), f=[0.5] * (1 + n % 3)) for n in range(1, 31)]
OFFSETS = [sum(len(record) + 16 for record in RECORDS[:n]) for n in range(31)]
PLAIN = b"".join(map(framing.frame, RECORDS))
PACKERS = {"none": bytes, "gzip": gzip.compress, "zlib": zlib.compress}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


def saved(folder, content, name="data"):
    (path := folder / name).write_bytes(content)
    return path


def flipped(content, *places):
    changed = bytearray(content)
    for place in places:
        changed[place] ^= 0x10
    return bytes(changed)


def contents(found):
    return [record.data for _, record in intact(found.starts)]


@given(st.lists(st.binary(max_size=300), min_size=1, max_size=8), st.sampled_from(["", "GZIP", "ZLIB"]))
@settings(max_examples=40)
def test_what_tensorflow_writes_is_read_and_what_is_copied_here_tensorflow_reads(
    folder, records, compression
):
    found = inspected(path := write(folder / "any.gz", records, compression))
    assert (contents(found), found.compression, found.damage) == (records, compression.lower() or "none", [])
    (copy := folder / "copy").unlink(missing_ok=True)
    repair(path, Destination(copy))
    assert read(copy, compression) == records


@pytest.mark.parametrize("length", [0x088B1F, 0x9C78])
def test_a_plain_file_whose_first_length_looks_like_compression_is_plain(tmp_path, length):
    assert inspected(write(tmp_path / "f", [bytes(length)])).compression == "none"


@pytest.mark.parametrize("compression", PACKERS)
@pytest.mark.parametrize(
    ("content", "faults"),
    [
        (flipped(PLAIN, OFFSETS[7] + 20), {7: "data checksum"}),
        (flipped(PLAIN, OFFSETS[8] - 1), {7: "data checksum"}),
        (flipped(PLAIN, OFFSETS[7] + 6), {7: "length checksum"}),
        (flipped(PLAIN, 0), {0: "length checksum"}),
        (flipped(PLAIN, OFFSETS[7] + 20, OFFSETS[8] + 9), {7: "data checksum", 8: "length checksum"}),
        (PLAIN[: OFFSETS[7] + 14] + PLAIN[OFFSETS[7] + 34 :], {7: "data checksum"}),
        (PLAIN[: OFFSETS[7]] + framing.header(2**62) + PLAIN[OFFSETS[7] + 12 :], {7: "length"}),
        (PLAIN[: OFFSETS[7]] + framing.header(10**6) + PLAIN[OFFSETS[7] + 12 :], {7: "length"}),
        (PLAIN[:-3], {29: "cut off"}),
        (PLAIN[: OFFSETS[29] + 5], {29: "cut off"}),
    ],
    ids=range(10),
)
def test_damage_is_placed_and_the_records_after_it_are_saved(tmp_path, content, faults, compression):
    path = saved(tmp_path, original := PACKERS[compression](content))
    places = [(at.position, at.offset, at.fault) for _, at in inspected(path).damage]
    assert places == [(index, OFFSETS[index], fault) for index, fault in faults.items()]
    done = repair(path, Destination(tmp_path / "new"))
    kept = [record for index, record in enumerate(RECORDS) if index not in faults]
    assert read(tmp_path / "new", compression.upper().replace("NONE", "")) == kept
    assert (done.kept, done.dropped, path.read_bytes()) == (len(kept), len(faults), original)


def test_a_broken_stream_keeps_all_that_can_be_unpacked_and_joined_streams_are_one(tmp_path):
    packed = gzip.compress(PLAIN)
    assert inspected(saved(tmp_path, packed + packed)).records == 60
    trailer = inspected(saved(tmp_path, flipped(packed, len(packed) - 6)))
    assert (contents(trailer), trailer.damage[0][1].fault) == (RECORDS, "compression")
    cut = inspected(saved(tmp_path, packed[: len(packed) // 2]))
    assert 0 < cut.records < 30
    assert [(at.offset, "cut off" in at.message) for _, at in cut.damage] == [(OFFSETS[cut.records], True)]


def test_a_record_too_large_to_hold_is_checked_and_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "MAX_SHOWN_RECORD_BYTES", 1_000)
    large = random.Random(0).randbytes(700_000)
    path = saved(tmp_path, flipped(framing.frame(large), 600_000) + framing.frame(large) + PLAIN)
    found = inspected(path)
    assert (found.records, found.too_large, found.damaged, viewed(path).kind) == (31, 1, 1, "too large")
    repair(path, Destination(tmp_path / "new"))
    assert read(tmp_path / "new") == [large, *RECORDS]


def test_nothing_is_written_over_and_a_failed_copy_leaves_nothing(tmp_path):
    path = saved(tmp_path, PLAIN)
    with pytest.raises(PlaygroundError, match="exists already"):
        repair(path, Destination(path))
    with pytest.raises(PlaygroundError, match="have left"):
        repair(path, Destination(tmp_path / "new", room=100))
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("data", PLAIN)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "is empty"),
        (lambda: gzip.compress(b""), "empty once it is unpacked"),
        (lambda: b"name,size\n" * 50, "not a TFRecord file: it starts with 6e 61"),
        (lambda: b"\xff" * 64, "not a TFRecord file"),
        (lambda: gzip.compress(b"name,size\n"), "unpacked as GZIP"),
        (lambda: gzip.compress(bytes(10**7)) * 100, "not a TFRecord file"),
        (
            lambda: gzip.compress(framing.header(10**9)) + gzip.compress(bytes(10**7)) * 100,
            "decompression bomb",
        ),
        (lambda: gzip.compress(framing.frame(b"") * 10**6) * 100, "decompression bomb"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(PlaygroundError, match=message):
        inspected(saved(tmp_path, content(), "data.tfrecord"))


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_any_record_is_reached_through_the_index(tmp_path, compression):
    content = b"".join(framing.frame(b"record %05d" % number) for number in range(3_000))
    path = saved(tmp_path, PACKERS[compression](flipped(content, 28 * 1_500 + 14)))
    found = inspected(path)
    assert len(found.marks) == 3
    for number, position in ((0, 0), (1_024, 1_024), (1_499, 1_499), (1_500, 1_501), (2_998, 2_999)):
        view = view_record(found.mark_before(number), number, 0)
        assert (view.position, view.offset, view.values) == (
            position,
            28 * position,
            {"data": f"'record {position:05d}'"},
        )
    with pytest.raises(PlaygroundError, match="from 0 to 2,998"):
        found.mark_before(2_999)
    assert (inspected(path, peek=True).complete, found.complete) == (False, True)


def mutated(rng, content):
    changed = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        place = rng.randrange(len(changed) + 1)
        changed[place : place + rng.choice([0, 1, 1, 1, 9])] = rng.choice(
            [rng.randbytes(1), b"", b"\xff" * 10, bytes(4)]
        )
    return bytes(changed)


def test_a_mutated_file_gives_only_records_that_were_in_it(folder):
    rng, recovered = random.Random(0), 0
    for _ in range(300):
        pack = rng.choice(list(PACKERS.values()))
        content = pack(mutated(rng, PLAIN)) if rng.random() < 0.6 else mutated(rng, pack(PLAIN))
        with contextlib.suppress(PlaygroundError):
            found = inspected(saved(folder, content))
            assert set(contents(found)) <= set(RECORDS)
            assert found.damaged or contents(found) == RECORDS
            recovered += found.records
    assert recovered > 300 * 15


def test_a_mutated_example_is_described_and_every_byte_of_it_is_explained(folder):
    rng, schema = random.Random(1), Schema()
    rich = example(
        image=encoded([[1, 2], [3, 4]]), mask=bytes(range(16)), height=4, width=4, n=[-1, 2**40],
        tensor=tf.io.serialize_tensor(tf.ones([4, 4, 1])).numpy(), bbox=[0.1, 0.2, 0.3, 0.4],
    )  # fmt: skip
    for _ in range(600):
        data = mutated(rng, rich) if rng.random() < 0.5 else flipped(rich, *rng.sample(range(len(rich)), 2))
        schema.add(data)
        view, place = viewed(saved(folder, framing.frame(data))), 0
        for piece in view.pieces:
            assert (piece.offset, piece.start) == (
                place,
                framing.frame(data)[place:][: min(piece.size, wire.LONGEST_PIECE)],
            )
            place += piece.size
        assert place == len(data) + 16
    schema.settle()
    assert min(schema.kinds["Example"], schema.kinds["other"]) > 50
