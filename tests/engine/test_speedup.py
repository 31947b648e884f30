import pytest

from tfdata_playground.engine.plain.speedup import is_faster

GAIN, NOISE = (10, 12), (10, 10.5)


@pytest.mark.parametrize(
    ("pairs", "faster"),
    [
        ([], False),
        ([GAIN] * 3, True),
        ([GAIN, GAIN, NOISE], False),
        ([GAIN] * 4 + [NOISE], True),
        ([GAIN] * 3 + [NOISE] * 2, False),
        ([(0, 5)], False),
    ],
)
def test_a_gain_must_be_clear_in_all_but_one_pair_of_five(pairs, faster):
    assert is_faster(pairs) is faster
