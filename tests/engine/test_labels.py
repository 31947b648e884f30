"""The pages and the Doctor find the same label."""

import pytest
import tensorflow as tf

from support import only
from tfdata_playground.engine.graph.labels import label_index
from tfdata_playground.views.shuffle.colouring import Colouring
from tfdata_playground.views.shuffle.verdict import verdict

SORTED = """
    images = np.random.rand(120, 8, 8, 3).astype("float32")
    numbers = np.repeat([0, 1, 2], 40)
    ds = tf.data.Dataset.from_tensor_slices({}).shuffle(4).batch(12)
"""
NAMES = 'np.array(["ant", "bee", "<cat>"])[numbers]'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("element", "names"),
    [
        ("(images, np.eye(3)[numbers])", ["0", "1", "2"]),
        (f"(images, {NAMES})", ["<cat>", "ant", "bee"]),
        ("{'image': images, 'label': numbers, 'row': np.arange(120)}", ["0", "1", "2"]),
        ("{'image': images, 'coarse_label': numbers, 'row': np.arange(120)}", ["0", "1", "2"]),
    ],
)
def test_a_weak_shuffle_is_seen_by_both(engine, script, element, names):
    source = script(SORTED.format(element))
    assert [finding.rule for finding in engine.diagnose(source, ignore=only("weak-shuffle")).findings] == [
        "weak-shuffle"
    ]
    order = engine.order(source)
    mix = verdict(order)[0]
    assert (mix.found.classes, mix.is_concern()) == (3, True)
    assert sorted(Colouring(order.epochs, ()).names) == names
    assert sorted({str(picture.label) for picture in engine.pictures(source).seen.values()}) == names
    assert engine.timeline(source, epochs=1).timed.examples == 120


@pytest.mark.parametrize("keys", [("coarse_label", "label"), ("pclass", "target"), ("pclass", "survived")])
def test_a_key_that_only_ends_like_a_labels_does_not_displace_it(keys):
    assert label_index(dict.fromkeys(keys, tf.TensorSpec([], tf.int64)), 0) == 1
