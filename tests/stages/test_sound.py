"""Sounds and series: reading WAV files as people save them, the cards, and the code that they export."""

import struct

import keras
import numpy as np
import pytest

from support import appended, exported, stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.files.sound_files import read_wav
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.pipeline.starters import starter

SPECTROGRAMS = "sound_folder; decode_wav(rate=8000); pad_or_trim(length=4000); spectrogram"


def tone(rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 4) / rate)


def wav(rate=8000, width=2, channels=1, coding=1, extensible=False, before=b"", streamed=False):
    samples = np.repeat(tone(rate), channels)
    if coding == 3:
        data = samples.astype(f"<f{width}").tobytes()
    elif width == 1:
        data = (samples * 128 + 128).round().astype("u1").tobytes()
    else:
        data = (samples * 2**31).astype("<i4").view("u1").reshape(-1, 4)[:, 4 - width :].tobytes()
    frame = width * channels
    form = struct.pack(
        "<HHIIHH", 0xFFFE if extensible else coding, channels, rate, rate * frame, frame, 8 * width
    )
    form += struct.pack("<HHIH14x", 22, 8 * width, 3, coding) if extensible else b""
    size = 0xFFFFFFFF if streamed else len(data)
    body = (
        b"WAVE"
        + before
        + b"fmt "
        + struct.pack("<I", len(form))
        + form
        + b"data"
        + struct.pack("<I", size)
        + data
    )
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize(
    "saved",
    [
        *({"width": width} for width in (1, 2, 3, 4)),
        *({"coding": 3, "width": width} for width in (4, 8)),
        *({"rate": rate, "channels": 2} for rate in (4000, 44_100, 48_000)),
        {"width": 3, "channels": 6, "extensible": True},
        {"before": b"JUNK\x03\0\0\0abc\0"},
        {"streamed": True},
    ],
    ids=str,
)
def test_any_rate_depth_and_channels_give_the_same_wave(tmp_path, saved):
    (path := tmp_path / "a.wav").write_bytes(wav(**saved))
    assert read_wav(bytes(path), 8000) == pytest.approx(tone(8000), abs=0.01)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a WAV file"),
        (b"ID3" + bytes(99), "not a WAV file"),
        (wav()[:30], "cut off"),
        (wav()[:40] + bytes(4), "no sound"),
        (wav()[:-100], "cut off"),
        (wav(coding=7, width=1), "compressed"),
    ],
    ids=range(6),
)
def test_a_clip_that_cannot_be_read_is_refused_by_name(engine, tmp_path, content, cause):
    for name, own in (("no", content), ("yes", wav())):
        (tmp_path / name).mkdir()
        (tmp_path / name / "odd one.wav").write_bytes(own)
    message = engine.failing(starter(str(tmp_path), ANYWHERE)).failure.message
    assert ("odd one.wav" in message, cause in message) == (True, True), message


@pytest.mark.parametrize(("along", "axis"), [("time", 0), ("frequency", 1)])
@pytest.mark.parametrize("batch", ["", "batch(batch_size=36);"])
def test_a_mask_silences_its_share_at_a_place_of_each_clips_own(along, axis, batch):
    chain = f"{SPECTROGRAMS}; {batch} random_mask(along={along!r}, share=0.25)"
    before, after = (
        np.concatenate([x.reshape(-1, 30, 129) for x, _ in exported(parse(text)).as_numpy_iterator()])
        for text in (SPECTROGRAMS, chain)
    )
    silent = (after == before.min(axis=(1, 2), keepdims=True)).all(axis=2 - axis)
    assert np.median(silent.mean(axis=1)) == pytest.approx(0.25, abs=0.04)
    assert len(set(silent.argmax(axis=1))) > 5
    assert np.array_equal(np.moveaxis(after, 1 + axis, 1)[~silent], np.moveaxis(before, 1 + axis, 1)[~silent])


@pytest.mark.parametrize("seed", [1, None])
def test_noise_has_its_deviation(seed):
    clean = parse("sound_folder; decode_wav(rate=8000)")
    first, second = (
        next(iter(exported(each)))[0]
        for each in (clean, appended(clean, stage("random_noise", deviation=0.1, seed=seed)))
    )
    assert np.std(second - first) == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("method", ["sample_from_datasets", "rejection_resample"])
def test_balance_gives_equal_shares(method):
    chain = parse(
        f"range(stop=3000); map(expression='(x, int(x % 10 == 0))'); balance(classes=2, method={method!r})"
    )
    assert np.mean([label for _, label in exported(chain).as_numpy_iterator()]) == pytest.approx(
        0.5, abs=0.08
    )


def test_a_new_split_of_windows_goes_above_them_by_time():
    chain = parse("range(stop=20); windows(length=2)")
    sides = exported(add_card(chain, "split", "s2", ANYWHERE))
    assert [(x.tolist(), y) for x, y in sides["val"].as_numpy_iterator()] == [([16, 17], 18), ([17, 18], 19)]
    assert max(y for _, y in sides["train"].as_numpy_iterator()) == 15


def loss_after_training(dataset, outputs, loss):
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(outputs)])
    model.compile(keras.optimizers.Adam(1e-4), loss)
    return model.fit(dataset, epochs=3, verbose=0).history["loss"]


@pytest.mark.slow
def test_the_code_for_a_folder_of_sounds_trains(tmp_path):
    for number in range(8):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        (tmp_path / "ab"[number % 2] / f"{number}.WAV").write_bytes(
            wav(rate=(8000, 44_100)[number % 2], width=1 + number % 4)
        )
    chain = appended(
        starter(str(tmp_path), ANYWHERE),
        "pad_or_trim",
        "random_noise",
        "spectrogram",
        "mel",
        "random_mask",
        "batch",
    )
    assert np.isfinite(
        loss_after_training(exported(chain), 2, keras.losses.SparseCategoricalCrossentropy(True))
    ).all()


@pytest.mark.slow
def test_the_code_for_a_series_trains():
    losses = loss_after_training(exported(PRESETS["Series: weekly CO2, in windows"])["train"], 1, "mse")
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_balanced_epoch_holds_every_example_and_as_many_of_each_class(seed):
    size, rare = (int(n) for n in np.random.default_rng(seed).integers([30, 2], [200, 9]))
    chain = parse(
        f"range(stop={size}); map(expression='(x, min(x % {rare + 3}, 2))'); balance(classes=3, seed={seed})"
    )
    examples, labels = zip(*exported(chain).as_numpy_iterator(), strict=True)
    assert (set(examples), len(set(np.bincount(labels)))) == (set(range(size)), 1)


def test_balance_refuses_a_label_beyond_its_classes():
    with pytest.raises(ValueError, match="label 2 is not among 2 classes"):
        exported(parse("range(stop=9); map(expression='(x, x % 3)'); balance(classes=2)"))


def test_a_stage_that_is_moved_above_the_split_replaces_its_copy_on_val():
    chain = parse("range(stop=20); split(method='by time'); windows(length=2)")
    windows = next(node.id for node in chain.chain("train") if node.kind == "windows")
    moved = edits.move(chain, windows, chain.nodes[0].id)
    assert [[node.kind for node in moved.chain(side)] for side in moved.outputs] == [
        ["range", "windows", "split"]
    ] * 2
