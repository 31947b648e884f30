"""The lab's measures and predictions, without TensorFlow."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfdata_playground import PlaygroundError
from tfdata_playground.views.doctor import costs
from tfdata_playground.views.doctor.request import Training
from tfdata_playground.views.shuffle import quality, sizing
from tfdata_playground.views.shuffle.film import DROPPED, film
from tfdata_playground.views.shuffle.request import BufferRun, Epoch, Order, Stored


def epoch(positions, batch=1):
    return Epoch(np.array(positions), np.arange(len(positions)) // batch, None)


def test_a_random_permutation_measures_what_is_predicted_for_a_full_shuffle():
    random, labels = np.random.default_rng(0), np.arange(20_000) // 2_000
    orders = [random.permutation(20_000) for _ in range(2)]
    epochs = [Epoch(order, np.arange(20_000) // 32, labels[order]) for order in orders]
    classes, correlation, early, mates = quality.measures(Order(epochs, True, False, False, None, None, {}))
    assert abs(correlation.measured) < 0.02
    assert classes.measured == pytest.approx(classes.ideal, rel=0.01)
    assert early.measured == pytest.approx(early.ideal, rel=0.01)
    assert mates.measured == pytest.approx(mates.ideal, rel=0.15)


def test_batches_that_only_change_places_keep_their_mates():
    assert quality.mates_kept(epoch([0, 1, 2, 3], 2), epoch([3, 2, 0, 1], 2), True) == 1
    assert quality.mates_kept(epoch([0, 1, 2, 3], 2), epoch([0, 2, 1, 3], 2), True) == 0
    assert quality.mates_kept(epoch([0, 1]), epoch([1, 0]), True) is None


def test_a_film_follows_duplicates_and_drops_and_refuses_an_impossible_order():
    run = BufferRun(2, (epoch([0, 1, 0, 1]), epoch([1, 0, 0, 1]), epoch([1, 1], 2)), batched=True)
    assert (film(run).draws, film(run).batches) == ([1, 0, 2, 3], [0, DROPPED, DROPPED, 0])
    with pytest.raises(PlaygroundError, match="another order"):
        film(BufferRun(2, (epoch([0, 1, 2]), epoch([2, 0, 1]), epoch([2, 0, 1]))))


@pytest.mark.parametrize(
    ("buffer", "classes"), [(1, 1.02), (100, 1.37), (1_000, 4.0), (5_000, 8.55), (10_000, 9.65)]
)
def test_the_prediction_agrees_with_a_buffer_run_element_by_element(buffer, classes):
    mixer = sizing.Mixer(Stored(elements=10_000, classes=10))
    assert mixer.classes_per_batch(sizing.Layout(buffer)) == pytest.approx(classes, rel=0.02)


def test_the_advised_buffer_is_the_smallest_that_mixes_well():
    data = Stored(elements=10_000_000, classes=1_000)
    alone, sharded, *_ = sizing.options(data)
    enough = sizing.WELL * sizing.full_shuffle(data)
    smaller = sizing.Layout(int(0.85 * alone.layout.buffer_size))
    assert sizing.Mixer(data).classes_per_batch(smaller) < enough <= alone.classes_per_batch
    assert sharded.layout.shards > 1
    assert sharded.memory_bytes < alone.memory_bytes


@given(
    st.integers(10, 300),
    st.integers(2, 400),
    st.integers(2, 400),
    st.sampled_from(["sorted by class", "at random"]),
)
def test_any_small_dataset_gets_a_buffer_that_it_can_fill(elements, classes, batch_size, order):
    for option in sizing.options(
        Stored(elements=elements, classes=classes, batch_size=batch_size, order=order)
    ):
        assert 1 <= option.layout.buffer_size <= elements
        assert 1 <= option.classes_per_batch <= min(elements, classes, batch_size) + 1e-6


def training(true, reported=(), validated=200):
    return Training((1,), len(true), [(a,) for a in true], [(a,) for a in reported], (1000, validated), 1)


def test_a_difference_counts_only_beyond_the_seeds_and_the_samples():
    right, apart, overlapping = training([0.8, 0.82]), training([0.6, 0.7]), training([0.7, 0.81])
    assert costs.verdict([right, apart])[0].startswith("B costs 16.0 points")
    assert costs.verdict([right, overlapping])[0].startswith("No measurable difference")
    assert costs.overstatement(training([0.74, 0.75], [0.78, 0.79])) == 0
    assert costs.overstatement(training([0.74, 0.75], [0.94, 0.95])) == pytest.approx(0.2)
