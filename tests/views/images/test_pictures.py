"""What the tabs of Images show, against what the downloaded code gives."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from support import exported, only, photo_folder, stage
from tfdata_playground.engine.plain.ids import RECORD_BITS
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.views.blocks import Headline
from tfdata_playground.views.blocks.palette import class_colours
from tfdata_playground.views.claims import headline
from tfdata_playground.views.images.frames import Framer, Meaning
from tfdata_playground.views.images.request import WatchBatches, WatchPictures, WatchVariations
from tfdata_playground.views.images.verdict import batches_verdict, stages_verdict, variations_verdict

# Each of these photos has a label of its own.
PHOTOS = [stage("sample", name="photos"), "decode", stage("resize", height=40, width=40)]
CROP = stage("random_crop", height=24, width=24)
CHAINS = {
    "stateless": straight(*PHOTOS, "cache", "shuffle", CROP, "random_flip", "normalize", "batch", "prefetch"),
    "frozen": straight(*PHOTOS, CROP, "cache", "shuffle", "batch"),
    "keras": straight(*PHOTOS, "shuffle", "batch", "keras_rotation"),
}


def by_label(dataset):
    return {
        int(label): image
        for batch in dataset.as_numpy_iterator()
        for image, label in zip(*batch, strict=True)
    }


def ranges(chain):
    return {key: flow.image_range for key, flow in generate(chain).flows.items()}


def batches(engine, chain, **options):
    return engine.job(WatchBatches, chain, time_budget=30, **options).result


@pytest.mark.parametrize("name", CHAINS)
def test_the_downloaded_code_gives_the_pictures_of_the_grid(engine, name):
    dataset = exported(CHAINS[name])
    epochs = [by_label(dataset) for _ in range(6)]
    for first in (0, 3):
        pictures = engine.pictures(CHAINS[name], first_epoch=first)
        assert (len(pictures.ids), pictures.sampled) == (4, False)
        for example_id, epoch in itertools.product(pictures.ids, range(3)):
            shot = pictures.final(example_id, epoch)
            np.testing.assert_allclose(shot.value.data, epochs[first + epoch][shot.label], atol=1e-3)


@pytest.mark.parametrize("name", CHAINS)
def test_the_downloaded_code_gives_the_batches_of_the_sheet(engine, name):
    dataset = exported(CHAINS[name])
    for epoch in range(2):
        found = batches(engine, CHAINS[name], epoch=epoch)
        for batch, (images, labels) in zip(found.batches, dataset.as_numpy_iterator(), strict=True):
            assert [shot.label for shot in batch.pictures] == labels.tolist()
            np.testing.assert_allclose([shot.value.data for shot in batch.pictures], images, atol=1e-3)


def test_batches_of_one_class_are_a_concern(engine):
    chain = straight("sample", *PHOTOS[1:], stage("batch", batch_size=16))
    verdict = headline(batches_verdict(batches(engine, chain), ranges(chain), 6))
    assert verdict == Headline("3 of these 4 batches hold a single class.", "concern")


@pytest.mark.parametrize("kind", ["keras_mixup", "keras_cutmix"])
def test_a_mixed_label_has_its_shares(engine, kind):
    found = batches(engine, straight(*PHOTOS, "one_hot", "batch", stage(kind, alpha=1)))
    mixes = [shot.mix for batch in found.batches for shot in batch.pictures if len(shot.mix) > 1]
    assert len(mixes) > 3
    assert [sum(share for _, share in mix) for mix in mixes] == pytest.approx([1] * len(mixes), abs=0.02)


@pytest.mark.parametrize(
    ("augmentation", "said"),
    [
        ([stage("random_hue", max_delta=0.5), CROP], "the model sees 24 versions"),
        (["random_flip"], "the model sees 2 versions"),
        ([CROP, "cache"], "frozen"),
        (["random_brightness"], "random_brightness cannot be seen"),
    ],
)
def test_the_versions_that_can_be_seen_are_counted(engine, augmentation, said):
    chain = straight(*PHOTOS, *augmentation, "batch")
    found = engine.job(WatchVariations, chain, chosen=7 << RECORD_BITS).result
    assert found.final(found.ids[0], 23).label == 7
    assert said in headline(variations_verdict(found, ranges(chain), True, "cache" in augmentation)).text


def test_the_doctor_finds_a_seeded_brightness_that_cannot_be_seen(engine):
    found = engine.diagnose(
        straight(*PHOTOS, "random_brightness", "batch"), ignore=only("inert-augmentation")
    )
    assert [finding.rule for finding in found.findings] == ["inert-augmentation"]


@pytest.mark.parametrize("method", ["take and skip", "evenly spread", "by class"])
@pytest.mark.parametrize("output", ["train", "val"])
def test_each_picture_of_a_large_split_is_in_every_epoch(engine, method, output):
    chain = straight(stage("sample", name="fashion"), "random_flip", "batch")
    chain = edits.add(chain, "split", "s1", {"method": method, "validation_share": 0.3})
    pictures = engine.pictures(chain, output=output)
    assert (pictures.sampled, len(pictures.ids)) == (True, 4)
    assert all(pictures.final(each, epoch) for each in pictures.ids for epoch in range(3))


def test_the_example_with_boxes_shows_them_in_the_final_pictures(engine):
    pictures = engine.pictures(PRESETS["Photos: with boxes"])
    assert {pictures.final(each, 0).boxes.shape[1] for each in pictures.ids} == {4}


TINTED = """
    import keras
    turn = keras.layers.RandomRotation(0.1)
    def tint(image):
        return tf.image.random_brightness(turn(image, training=True), max_delta=0.2)
    ds = tf.data.Dataset.from_tensor_slices(np.random.default_rng(0).random((4, 16, 16, 3), "float32"))
    ds = ds.map(tint).batch(2)
"""


def test_a_script_has_dials_and_at_no_strength_its_pictures_stay(engine, script):
    opened = script(TINTED)
    dials = engine.pictures(opened).dials
    assert {dial.name: dial.as_written for dial in dials} == {"random_brightness": 0.2, "RandomRotation": 0.1}
    still = replace(opened, changes=tuple(change for dial in dials for change in dial.rewrites(0)))
    pictures = engine.pictures(still)
    for each in pictures.ids:
        np.testing.assert_allclose(
            pictures.final(each, 1).value.data, pictures.original(each)[1].value.data, atol=1e-4
        )
    assert "max_delta=0.2" in opened.path.read_text()


def test_the_random_layers_of_a_scripts_model_come_last(engine, script):
    fitted = """
        import keras
        images = np.random.default_rng(0).random((4, 16, 16, 3), "float32")
        ds = tf.data.Dataset.from_tensor_slices((images, np.arange(4))).batch(2)
        layers = [keras.layers.RandomRotation(0.3), keras.layers.Flatten(), keras.layers.Dense(1)]
        model = keras.Sequential([keras.Input((16, 16, 3)), *layers])
        model.compile("sgd", "mse")
        model.fit(ds)
    """
    pictures = engine.pictures(script(fitted, name=""))
    assert pictures.stages[-1].key == MODEL
    assert headline(stages_verdict(pictures, {}, True, False)) == Headline(
        "Every epoch shown gives a new version of each picture."
    )


@pytest.mark.parametrize("below", [[], ["batch"], ["shuffle", "prefetch"], ["cache", "random_flip"]])
def test_whole_epochs_meet_a_broken_photo_that_is_not_shown(engine, tmp_path, below):
    (photo_folder(tmp_path) / "ant" / "0.png").write_bytes(b"broken")
    chain = straight(stage("folder", path=str(tmp_path)), "decode", "resize", *below)
    assert "0.png is not an image" in engine.job(WatchPictures, chain, time_budget=30).failure.message


def test_a_short_batch_is_counted_among_those_that_are_drawn(engine):
    chain = straight("sample", stage("take", count=18), *PHOTOS[1:], stage("batch", batch_size=8))
    said = headline(batches_verdict(batches(engine, chain), ranges(chain), 6)).text
    assert said == "3 of these 3 batches hold a single class."


def test_each_of_many_classes_keeps_its_colour_whichever_others_are_shown(engine):
    seen = engine.job(WatchBatches, straight(*PHOTOS, "batch")).result.batches[0].pictures[0]
    shots = [replace(seen, label=label) for label in (3, 14)]
    framer = Framer(Meaning({}, list("abcdefghijklmno"), {}), [("s4", shot) for shot in shots])
    for shot in shots:
        assert f"background: {class_colours(15)[shot.label]};" in framer.label(shot)
