"""Elements are drawn as what they are, and a whole epoch's figures follow the chain."""

import itertools
import random

import numpy as np
import pytest

from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.build import buckets, epoch_verdict
from tfdata_playground.views.build.epoch import SurveyEpoch
from tfdata_playground.views.build.figure import preview_blocks

TONES = """
def tone(n):
    return tf.sin(tf.range(2000.0) * (0.3 + 0.1 * tf.cast(n, tf.float32))), n % 4

def spectrogram(wave, label):
    return tf.abs(tf.signal.stft(wave, 255, 32))[..., None], label

ds = tf.data.Dataset.range(8).map(tone).map(spectrogram).batch(4)
"""


def first_value(preview, place):
    return preview.samples[preview.stages[place].key].followed[1].values[0]


def test_a_scripts_wave_and_spectrogram_are_told_by_the_ops(here, script):
    preview = here.preview(script(TONES))
    assert [first_value(preview, place).form for place in range(4)] == [
        "",
        "sound",
        "spectrogram",
        "spectrogram",
    ]
    assert len(first_value(preview, 1).samples) == 2000
    heat = first_value(preview, 2)
    assert (heat.data > heat.high / 10).mean() > 0.1, "on a linear scale, only the tone's own rows are"
    assert len(heat.data) - 1 - heat.data.sum(axis=1).argmax() == pytest.approx(
        0.3 / np.pi * len(heat.data), abs=2
    )


@pytest.mark.parametrize(
    ("values", "form"),
    [
        ("rng.normal(size=(3, 60)).cumsum(1)", "line"),
        ("rng.normal(size=(3, 60))", ""),
        ("rng.normal(size=(3, 8000))", "sound"),
        ("np.ones((3, 60), int).cumsum(1)", ""),
    ],
)
def test_without_such_ops_the_values_decide(here, script, values, form):
    source = script(f"rng = np.random.default_rng(0)\nds = tf.data.Dataset.from_tensor_slices({values})")
    assert first_value(here.preview(source), 0).form == form


def test_a_row_can_be_drawn_in_another_form(here):
    chain = parse("sound_folder; decode_wav(rate=8000)")
    html = preview_blocks(here.preview(chain), DocumentSubject.of(chain))[1].html
    assert ('data-choose="numbers s2"' in html, html.count("<audio")) == (True, 1)
    assert not first_value(here.preview(chain, forms=(("s2", "numbers"),)), 1).is_image


def test_images_shows_waves_and_spectrograms_through_their_augmentations(here):
    pictures = here.pictures(PRESETS["Sounds: spectrograms, masked"])
    forms = {stage.name: pictures.seen[stage.key, 0, pictures.ids[0]].value.form for stage in pictures.stages}
    assert (forms["random_noise"], forms["random_mask"]) == ("sound", "spectrogram")


def surveyed(here, chain):
    job = here.job(SurveyEpoch, parse(chain) if isinstance(chain, str) else chain)
    assert job.failure is None, job.failure
    return job.result


def test_only_what_applies_is_measured(here):
    plain, photos = surveyed(here, "range; batch"), surveyed(here, LANDING)
    assert (plain.classes, plain.lengths, plain.memory, photos.lengths) == (None,) * 4
    assert [(each.name, each.own_bytes > 0) for each in photos.memory.buffers] == [
        ("cache", True),
        ("shuffle", False),
        ("prefetch", True),
    ]


def test_a_cache_above_the_cast_takes_a_quarter(here):
    late, early = (
        epoch_verdict.memory_verdict(
            surveyed(here, f"sample(name='crops'); decode; resize; cast(dtype='uint8'); {order}").memory,
            10**6,
        ).total
        for order in ("normalize; cache", "cache; normalize")
    )
    assert late / early == pytest.approx(4, rel=0.01)


def test_text_of_a_fixed_length_has_its_padding_counted(here):
    texts = "table(path='sample:sentences.tsv'); features(columns='text')"
    chain = texts + "; text_vectorization(output_sequence_length={}); batch"
    short, long = (
        epoch_verdict.padding_of(surveyed(here, chain.format(length)).lengths) for length in (8, 200)
    )
    assert (short.trimmed > 0, long.trimmed, long.padding > 0.8 > short.padding) == (True, 0, True)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_boundaries_are_within_a_point_of_the_best_of_all(seed):
    rng = random.Random(seed)
    lengths = np.array([min(30, int(rng.lognormvariate(2, 0.7)) + 1) for _ in range(2000)])
    least = min(buckets.padding_with(lengths, pair, 16) for pair in itertools.combinations(range(2, 31), 2))
    assert buckets.padding_with(lengths, buckets.best_boundaries(lengths, 2, 16), 16) < least + 0.01
