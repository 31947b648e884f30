"""The Doctor and chains that are built in the app."""

import sys

import pytest

from support import loud, only, stage
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.presets import PRESETS

FAULTS = {
    "Photos: shuffle paths, then cache": "frozen-order",
    "Photos: augment, then cache": "frozen-augmentation",
    "Photos: a split that leaks": "split-leak",
    "Photos: brightness leaves the range": "value-range",
}
MASKS = straight("images_with_masks", "decode", stage("resize", height=40, width=40, mask_method="bilinear"))
SPLIT = edits.add(straight(stage("sample", name="fashion"), stage("batch", batch_size=8)), "split", "s1")
CROPPED = edits.add(SPLIT, "random_crop", SPLIT.chain()[-2].id, {"height": 20, "width": 20})
FILES = edits.add(straight("list_files", stage("batch", batch_size=8)), "split", "s1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pipeline", "rule"),
    [
        *((PRESETS[name], rule) for name, rule in FAULTS.items()),
        (MASKS, "mask-interpolation"),
        (FILES, "split-leak"),
        (CROPPED, "spec-mismatch"),
    ],
    ids=[*FAULTS, "masks", "files", "cropped"],
)
def test_one_click_repairs_a_chain(engine, pipeline, rule):
    finding = next(
        finding for finding in engine.diagnose(pipeline, notes=False).findings if finding.rule == rule
    )
    assert finding.stage in [node.id for node in pipeline.nodes]
    assert finding.fix.verified
    assert rule not in loud(engine.diagnose(applied(pipeline, finding.fix.changes), notes=False))


@pytest.mark.parametrize(
    "name",
    [
        "Photos: the right order",
        "Photos: with masks",
        "Numbers: interleave",
    ],
)
def test_a_correct_chain_gets_silence(engine, name):
    diagnosis = engine.diagnose(PRESETS[name], notes=False)
    assert (loud(diagnosis), diagnosis.not_checked) == (set(), [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process choose its cores")
def test_races_between_parallel_calls_are_found_on_one_core(engine, script):
    racing = script("""
        import os, time, keras
        tf.random.set_seed(0)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        first, second = (keras.layers.RandomFlip("horizontal", seed=7) for _ in range(2))
        images = np.random.default_rng(0).random((128, 12, 12, 3), "float32")
        pairs = tf.data.Dataset.from_tensor_slices((images, images[..., :1].round()))
        pairs = pairs.map(lambda image, mask: (first(image), second(mask)), num_parallel_calls=4)
        read = lambda n: tf.numpy_function(lambda n: time.sleep(np.random.rand() / 200) or n, [n], tf.int64)
        loose = tf.data.Dataset.range(60).map(read, num_parallel_calls=4, deterministic=False)
    """).path
    for name, rule in (("pairs", "pairs-misaligned"), ("loose", "nondeterministic-order")):
        (finding,) = engine.diagnose(racing, name, ignore=only(rule)).findings
        assert finding.fix.verified
