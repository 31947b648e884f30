"""Whole pipelines as tutorials teach them, and the stages that they need."""

import numpy as np
import pytest

from support import appended, exported, photo_folder, stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.views.build.flow import flow_html
from tfdata_playground.views.images.comparing import repeats
from tfdata_playground.views.shuffle.verdict import order_repeats

ONCE = stage("shuffle", reshuffle_each_iteration=False)
SMALL = (stage("sample", name="photos"), "decode", stage("resize", height=32, width=32))


def last_sample(preview):
    return preview.samples[preview.stages[-1].key]


def frozen(pictures):
    return all(repeats(pictures, i, 1) == 0 for i in pictures.ids)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Numbers: flat_map", [3, 3, 3, 5, 5, 5, 5, 5, 2, 2]),
        ("Numbers: interleave", [0, 1, 10, 11, 20, 21, 2, 3, 12, 13, 22, 23, 4, 14, 24]),
    ],
)
def test_nested_worked_examples(engine, name, expected):
    assert engine.elements(PRESETS[name]) == expected


def test_padded_batches_have_the_worked_shapes_and_a_measured_share_of_padding(engine):
    padded = PRESETS["Numbers: padded batches"]
    assert list(map(np.shape, engine.elements(padded))) == [(3, 5), (3, 7)]
    assert list(map(np.shape, engine.elements(edits.update(padded, "s2", pad_to=10)))) == [(3, 10)] * 2
    assert [element.padding for element in last_sample(engine.preview(padded)).elements] == pytest.approx(
        [5 / 15, 9 / 21]
    )


def test_a_zero_in_the_data_is_not_padding(engine):
    chain = straight(stage("range", start=1, stop=3), stage("map", expression="fill(x, 0)"), "padded_batch")
    preview = engine.preview(chain)
    assert last_sample(preview).elements[0].padding == 0.25
    assert flow_html(preview, {}).rpartition('class="elements"')[2].count('class="pad"') == 1


def test_buckets_need_less_padding_than_plain_padded_batches(engine):
    buckets = PRESETS["Text: buckets by length"]
    plain = appended(edits.remove(buckets, "s5"), "padded_batch")
    less, more = (
        np.mean([e.padding for e in last_sample(engine.preview(c)).elements]) for c in (buckets, plain)
    )
    assert 0 < less < more


def test_a_lookup_numbers_strings_counts_unknowns_and_shows_the_words(engine):
    chain = straight(
        stage("values", values="red, green, unknown-colour"),
        stage("string_lookup", vocabulary="red, green, blue"),
    )
    preview = engine.preview(chain)
    assert engine.elements(chain) == [1, 2, 0]
    assert preview.stages[1].vocabulary == ("[UNK]", "red", "green", "blue")
    page = flow_html(preview, generate(chain).flows)
    assert ("33% of all 3 tokens are unknown" in page, ">2:green<" in page) == (True, True)


def test_val_uses_the_vocabulary_adapted_on_train(engine):
    def vectorized(pipeline, output):
        preview = engine.preview(pipeline, output=output)
        info = next(s for s in preview.stages if s.name == "text_vectorization")
        return info, preview.samples[info.key].unknown_tokens

    text = PRESETS["Text: sentences, train and val"]
    (train, none), (val, some) = vectorized(text, "train"), vectorized(text, "val")
    assert (train.vocabulary, none, some > 0) == (val.vocabulary, 0, True)
    assert (
        vectorized(edits.update(text, val.key, reuse_from_train=False), "val")[0].vocabulary
        != train.vocabulary
    )


def test_two_zipped_chains_each_learn_their_own_vocabulary(engine):
    chain = appended(straight(stage("values", values="a, a, b"), "string_lookup"), "zip")
    chain = edits.update(edits.change_source(chain, "s4", "values"), "s4", values="y, z, z")
    assert engine.elements(edits.add(chain, "string_lookup", "s4")) == [[1, 2], [1, 1], [2, 1]]


@pytest.mark.parametrize("reader", ["standardize", "split"])
def test_reading_the_data_to_learn_from_it_does_not_use_up_the_first_epoch(engine, reader):
    shuffled = straight("range", stage("filter", expression="x >= 0"), "shuffle")
    first = engine.elements(shuffled)
    result = engine.elements(appended(shuffled, reader))
    expected = first[2:] if reader == "split" else (np.array(first) - 5.5) / np.std(first)
    assert result == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", ["take and skip", "evenly spread"])
def test_a_split_shares_out_every_element_once(engine, method):
    split = appended(straight(stage("range", stop=50), ONCE), stage("split", method=method))
    train, val = (engine.elements(split, output=side) for side in ("train", "val"))
    assert (len(val), sorted(train + val)) == (10, list(range(50)))
    assert engine.order(split, output="val").epochs[1].positions.tolist() == val


def test_the_table_pipeline_standardizes_by_train_and_splits_80_20(engine):
    sides = [
        engine.elements(PRESETS["Tables: penguins, train and val"], output=side) for side in ("train", "val")
    ]
    train, val = (np.concatenate([features for features, _ in side]) for side in sides)
    assert (train.shape, val.shape) == ((275, 5), (69, 5))
    assert np.abs(train.mean(0)).max() < 1e-3 < np.abs(val.mean(0)).max()
    assert train.std(0) == pytest.approx(1, abs=0.01)


def test_number_stages(engine):
    pairs = stage("values", values="([[3, 4]], [2])")
    chain = straight(
        pairs, "l2_normalize", stage("one_hot", part="1", depth=3), stage("cast", part="b", dtype="int32")
    )
    assert engine.elements(chain) == [[pytest.approx([0.6, 0.8]), [0, 0, 1]]]


def test_a_file_cache_gives_the_same_elements_and_is_really_a_file(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    chain = straight("range", "shuffle", stage("cache", file="numbers"))
    assert engine.elements(chain) == list(exported(chain).as_numpy_iterator())
    assert list(tmp_path.glob("tfdata_cache/numbers-*.index"))
    assert order_repeats(engine.order(chain))


def test_an_options_stage_wins_over_the_files_own_options():
    options = exported(
        straight("range", stage("options", deterministic=False, autotune="on", threads=3))
    ).options()
    assert (options.deterministic, options.autotune.enabled, options.threading.private_threadpool_size) == (
        False,
        True,
        3,
    )


@pytest.mark.parametrize("name", ["Photos: shuffle paths, then cache", "Photos: shuffle, then cache"])
def test_tutorial_orders_that_replay_one_order(engine, name):
    assert order_repeats(engine.order(PRESETS[name]))


def test_after_batch_a_colour_op_gives_the_whole_batch_one_draw(engine):
    grey = straight(
        stage("range", stop=4), stage("map", expression="fill(48, 0.5)"), stage("reshape", shape="4, 4, 3")
    )
    assert len(np.unique(engine.elements(appended(grey, "batch", "random_brightness")))) == 1
    assert len(np.unique(engine.elements(appended(grey, "random_brightness", "batch")))) == 4


def test_val_changes_on_every_pass_only_if_it_is_augmented(engine):
    assert frozen(engine.pictures(PRESETS["Photos: train and val"], output="val"))
    assert not frozen(engine.pictures(PRESETS["Photos: val is augmented too"], output="val"))


@pytest.mark.parametrize(
    "moved",
    [
        stage("random_crop", height=20, width=20),
        stage("random_flip", seed=None),
        "central_crop",
        "pad",
        "keras_flip",
        "keras_rotation",
        "keras_zoom",
    ],
)
def test_a_mask_moves_with_its_image_and_keeps_its_classes(engine, tmp_path, moved):
    from PIL import Image

    for side, scale in (("images", 80), ("masks", 1)):
        (tmp_path / side).mkdir()
        for n in range(4):
            classes = np.random.default_rng(n).choice([0, 3], (32, 32)).astype(np.uint8)
            Image.fromarray(classes * scale).save(tmp_path / side / f"{n}.png")
    for image, mask in engine.elements(appended(starter(str(tmp_path), ANYWHERE), moved)):
        assert np.array_equal(np.array(image)[..., :1], np.array(mask) * 80)


def test_keras_layers_repeat_with_a_seed_and_do_nothing_when_not_training(engine):
    rotated = straight(*SMALL, "keras_rotation")
    assert engine.preview(rotated).check == "same"
    assert engine.elements(edits.update(rotated, "s4", training=False)) == engine.elements(straight(*SMALL))


def test_a_layer_in_the_model_leaves_the_pipeline_alone_and_runs_in_the_step(engine):
    chain = straight(*SMALL, stage("keras_rotation", where="model"), "cache", "batch")
    pictures = engine.pictures(chain)
    assert engine.elements(chain) == engine.elements(straight(*SMALL, "batch"))
    assert (pictures.stages[-1].key, frozen(pictures)) == (MODEL, False)
    assert engine.timeline(chain).step.endswith("CNN with augmentation")


def fit(sides, *layers):
    import keras

    model = keras.Sequential([*layers, keras.layers.Dense(4)])
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model.fit(sides["train"], validation_data=sides["val"], verbose=0, shuffle=False).history


@pytest.mark.filterwarnings("ignore:Your input ran out")
def test_the_exported_image_and_text_pipelines_feed_model_fit(tmp_path):
    from keras import layers

    for side in ("train", "val"):
        photo_folder(tmp_path / side)
    images = appended(
        starter(str(tmp_path), ANYWHERE), "resize", "cache", "shuffle", "random_flip", "batch", "prefetch"
    )
    for kind in ("batch", "cache", "resize"):
        images = edits.add(images, kind, "val_decode")
    text = exported(PRESETS["Text: sentences, train and val"])
    histories = [
        fit(exported(images), layers.GlobalAveragePooling2D()),
        fit(text, layers.Embedding(1000, 4, mask_zero=True), layers.GlobalAveragePooling1D()),
    ]
    assert np.isfinite([history["val_loss"] for history in histories]).all()


def test_an_exported_file_cache_is_used_again_until_the_code_or_the_files_change(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (data := tmp_path / "data").mkdir()

    def elements(source, edit=("", "")):
        names = {"__name__": "exported"}
        exec(generate(straight(source, stage("cache", file="kept"))).source.replace(*edit), names)
        return list(names["build"]().as_numpy_iterator()), len(list(tmp_path.glob("tfdata_cache/*.index")))

    assert elements(stage("range", stop=3)) == elements(stage("range", stop=3)) == ([0, 1, 2], 1)
    assert elements(stage("range", stop=4)) == ([0, 1, 2, 3], 2)
    assert elements(stage("range", stop=4), ("range(4)", "range(2)")) == ([0, 1], 3)
    for count, stop in enumerate((1, 2), 4):
        edit = "def build():\n    ds = tf.data.Dataset.range(4)"
        edited = f"class Settings:\n    stop = {stop}\n{edit.replace('4', 'Settings.stop')}"
        assert elements(stage("range", stop=4), (edit, edited)) == (list(range(stop)), count)
    for count, (name, text, lines) in enumerate([("a", "x", "x"), ("a", "y", "y"), ("b", "z", "yz")], 6):
        (data / f"{name}.txt").write_text(text)
        assert elements(stage("text_lines", path=str(data))) == ([each.encode() for each in lines], count)
