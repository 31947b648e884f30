"""Whether two examples are one, without TensorFlow."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfdata_playground.doctor.clues import windows
from tfdata_playground.doctor.clues.copies import copied
from tfdata_playground.engine.plain.identity import Examples, also_in
from tfdata_playground.engine.plain.ids import RECORD_BITS, SOURCE_SHIFT


def examples(source, digests, first=0):
    ids = source << SOURCE_SHIFT | (first + np.arange(len(digests))) << RECORD_BITS
    return Examples.of({"id": ids, "batch": ids * 0, "digest": np.asarray(digests)}, stable_ids=True)


@given(
    st.integers(0, 10**6),
    st.sampled_from([2, 10, 100, 1000, 10**5]),
    st.integers(20, 400),
    st.integers(20, 400),
)
def test_rows_that_are_equal_by_chance_are_never_a_leak(seed, distinct, train_size, val_size):
    rng = np.random.default_rng(seed)
    train, val = (
        examples(0, rng.integers(0, distinct, train_size)),
        examples(1, rng.integers(0, distinct, val_size)),
    )
    assert not also_in(val, train, train).any()


@given(st.integers(0, 10**6), st.integers(12, 50))
def test_distinct_rows_that_are_in_both_sources_are_found_exactly(seed, overlap):
    rows = np.random.default_rng(seed).permutation(10**4)[:300]
    train, val = examples(0, rows[:200]), examples(1, rows[200 - overlap :])
    assert np.flatnonzero(also_in(val, train, train)).tolist() == list(range(overlap))


def test_within_one_source_only_the_place_counts():
    train = examples(0, [7] * 10)
    assert also_in(examples(0, [7] * 4, first=8), train, train).tolist() == [True, True, False, False]


@given(
    st.integers(0, 10**6), st.integers(2, 12), st.integers(4, 12), st.integers(100, 2000), st.floats(0.2, 5)
)
def test_coarse_rows_that_are_equal_by_chance_are_no_copies(seed, levels, width, count, evenness):
    rng = np.random.default_rng(seed)
    rows = rng.choice(levels, (count, width), p=rng.dirichlet([evenness] * levels)) / levels
    assert not copied(rows[: count // 4], rows[count // 4 :]).any()


@given(st.integers(0, 10**6), st.integers(4, 12), st.integers(200, 1000))
def test_copies_of_measurements_are_found_exactly(seed, width, count):
    rng = np.random.default_rng(seed)
    picks = rng.integers(0, count, 2 * count)
    rows, cut = rng.normal(size=(count, width))[picks], count // 2
    assert (copied(rows[:cut], rows[cut:]) == np.isin(picks[:cut], picks[cut:])).all()


@given(st.integers(0, 10**6), st.integers(6, 40), st.integers(1, 3))
def test_windows_of_one_series_overlap_throughout_wherever_they_are_neighbours(seed, length, shift):
    rng = np.random.default_rng(seed)
    cut = rng.permutation(np.lib.stride_tricks.sliding_window_view(rng.normal(size=300), length)[::shift])
    expected = np.logical_and(*windows.neighbours(cut[:20], cut[20:]))
    assert (windows.overlapping(cut[:20], cut[20:]) == expected).all()
