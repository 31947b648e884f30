"""Every image stage does what its card says, on each type and range of pixels, singly and in batches."""

import colorsys
import re

import numpy as np
import pytest
from PIL import Image

from support import exported, is_for_images, stage
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.augment import Augmentation
from tfdata_playground.stages.keras_layers import MixingLayer

CONVERTING = ("decode", "normalize")
"""These are meant to give another range than they get."""
KINDS = [kind for kind, each in STAGES.items() if is_for_images(each) and kind not in CONVERTING]
SIDE, DRAWS, STEP = 48, 96, 2
"""`STEP` is the grey levels from one pixel to the next."""
SWATCHES = [(0,) * 3, (255,) * 3, (102,) * 3, (152,) * 3, (150, 115, 104), (104, 139, 150)]
BLACK, WHITE, DARK, LIGHT, BROWN = ((4, 8 * place + 4) for place in range(5))

# Red rises to the right and green downwards, so a pixel says where it came from. The swatches lie along the top.
PICTURE = np.full((SIDE, SIDE, 3), 127, np.uint8)
PICTURE[..., 1], PICTURE[..., 0] = 127 - (SIDE - 1) + STEP * np.indices((SIDE, SIDE))
PICTURE[:8] = np.repeat(SWATCHES, 8, axis=0)

FLOATS = stage("resize", height=SIDE, width=SIDE)
STANDARD = "mean 0, deviation 1"
# The stages that give it, and the grey levels of 1 and of 0.
RANGES = {
    "0 to 1": ([FLOATS, "normalize"], 255, 0),
    "uint8": ([stage("resize", height=SIDE, width=SIDE, method="nearest")], 1, 0),
    "0 to 255": ([FLOATS], 1, 0),
    "-1 to 1": ([FLOATS, stage("normalize", to="-1 to 1")], 127.5, 127.5),
    STANDARD: ([FLOATS, stage("normalize", to=STANDARD)], PICTURE.std(), PICTURE.mean()),
}


def origin(picture):
    """From the middle of a picture: the matrix and the shift that lead from its pixels to `PICTURE`'s."""
    top, left = (side // 2 - 4 for side in picture.shape[:2])
    places = np.column_stack([np.indices((8, 8)).reshape(2, -1).T - 3.5, np.ones(64)])
    sources = (picture[top : top + 8, left : left + 8, 1::-1].reshape(-1, 2) - 127) / STEP
    fitted = np.linalg.lstsq(places, sources, rcond=None)[0]
    return fitted[:2], fitted[2]


def area(picture):
    return np.linalg.det(origin(picture)[0]) * picture[..., 0].size / SIDE**2


def degrees(picture):
    return np.degrees(np.arctan2(*origin(picture)[0][0, ::-1]))


def contrast(picture):
    return (picture[LIGHT] - picture[DARK]).mean() / 50


def brightness(picture):
    return ((picture[LIGHT] + picture[DARK]).mean() / 2 - 127) / 255


def hue(picture):
    turn = colorsys.rgb_to_hsv(*picture[BROWN])[0] - colorsys.rgb_to_hsv(*PICTURE[BROWN] / 255)[0]
    return (turn + 0.5) % 1 - 0.5


def saturation(picture):
    return np.ptp(picture[BROWN]) / np.ptp(PICTURE[BROWN]) / contrast(picture)


def changed_share(picture):
    return (np.abs(picture - PICTURE).max(axis=-1) > 1).mean()


# What the help and the example say of a new card: a measure, and the lowest and highest that it gives.
CLAIMS = {
    "resize": [(area, 1, 1), (len, 96, 96)],
    "central_crop": [(area, 0.75**2, 0.75**2)],
    "pad": [(len, 112, 112), (lambda picture: origin(picture)[0][0, 0], 1, 1)],
    "random_crop": [(lambda picture, axis=axis: origin(picture)[1][axis], -3, 3) for axis in (0, 1)],
    "random_resized_crop": [(area, 0.35, 1)],
    "random_flip": [(area, -1, 1)],
    "random_brightness": [(brightness, -0.2, 0.2)],
    "random_hue": [(hue, -0.1, 0.1)],
    "random_contrast": [(contrast, 0.6, 1.4)],
    "random_saturation": [(saturation, 0.6, 1.4)],
    "random_jpeg_quality": [(lambda picture: picture.mean() / PICTURE.mean(), 1, 1)],
    "keras_flip": [(area, -1, 1)],
    "keras_rotation": [(degrees, -36, 36)],
    "keras_zoom": [(lambda picture: area(picture) ** 0.5, 0.7, 1.3)],
    "keras_translation": [
        (lambda picture, axis=axis: origin(picture)[1][axis], -4.8, 4.8) for axis in (0, 1)
    ],
    "keras_contrast": [(contrast, 0.6, 1.4)],
    "keras_color_jitter": [(contrast, 0.7, 1.3), (brightness, -0.15, 0.15), (saturation, 0.7, 1.3)],
    "keras_erasing": [(changed_share, 0, 0.25)],
}
LOSSY = {"random_jpeg_quality"}
"""Even at their weakest, these change the edges between colours."""
IN_OWN_UNITS = {"random_brightness"}
"""On standardized pixels, their amounts are deviations."""


def saved(folder, *pictures):
    """The start of a chain that gives these in turn, each with a class of its own."""
    for number, picture in enumerate(pictures):
        (folder / str(number)).mkdir()
        Image.fromarray(picture).save(folder / str(number) / "picture.png")
    return [stage("folder", path=str(folder)), "decode", "one_hot", "cache", stage("repeat", count=DRAWS)]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """The second picture has the first one's mean and deviation, and is there to be mixed with it."""
    return saved(tmp_path_factory.mktemp("contract"), PICTURE, PICTURE[::-1, ::-1])


def results(start, kind, pixels, batched=False, zero=False, **params):
    """What a new card makes of `PICTURE` in each draw, in grey levels. Or else the card's refusal."""
    stages, unit, black = RANGES[pixels]
    above = [*start, *stages, *([stage("batch", batch_size=2)] if batched else [])]
    flow = generate(straight(*above)).flows[f"s{len(above)}"]
    params = STAGES[kind].starting_params(flow) | params
    if zero:
        card = STAGES[kind].parse(params)
        params |= card.at_strength(card.strength(flow)[0].none)
    chain = straight(*above, stage(kind, **params))
    program = generate(chain)
    if program.problems:
        return program.problems[chain.nodes[-1].id]
    dataset = exported(chain)
    found = next(iter((dataset.unbatch() if batched else dataset).batch(2 * DRAWS)))[0].numpy()[::2]
    assert np.isfinite(found).all()
    if bounds := program.flows[chain.nodes[-1].id].image_range:
        assert bounds[0] - 1e-3 <= found.min() <= found.max() <= bounds[1] + 1e-3, pixels
    return found.astype(float) * unit + black


def assert_reaches(values, low, high, what):
    """Some draws come near each end, and none lies far beyond."""
    span = high - low or high / 4
    assert low - 0.08 * span <= min(values) <= low + 0.2 * span, (what, min(values))
    assert high - 0.2 * span <= max(values) <= high + 0.08 * span, (what, max(values))


@pytest.mark.slow
@pytest.mark.parametrize("batched", [False, True], ids=["single", "batched"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_stage_does_what_its_card_says_on_every_range(start, kind, batched):
    usual = results(start, kind, "0 to 1", batched)
    if isinstance(usual, str):
        assert f"Move it {'before' if batched else 'after'} batch" in usual
        assert not isinstance(results(start, kind, "0 to 1", not batched), str)
        return
    for pixels in RANGES:
        found = usual if pixels == "0 to 1" else results(start, kind, pixels, batched)
        if isinstance(found, str):
            assert (pixels, bool(re.search("Move it above|Pick one", found))) == (STANDARD, True)
            continue
        if pixels == STANDARD and kind in IN_OWN_UNITS:
            found = PICTURE + (found - PICTURE) * 255 / PICTURE.std()
        for measure, low, high in CLAIMS.get(kind, []):
            assert_reaches([measure(picture) for picture in found], low, high, (pixels, measure))
        # One seed gives the same pictures, but for the zeros that fill a border.
        gaps = [np.median(np.abs(one - other)[other > 0]) for one, other in zip(found, usual, strict=True)]
        assert np.quantile(gaps, 0.9) < 2, pixels
    if issubclass(STAGES[kind], Augmentation):
        assert len({picture.tobytes() for picture in usual}) > 1
    if chance := STAGES[kind].defaults().get("chance"):
        assert np.mean([changed_share(picture) > 0 for picture in usual]) == pytest.approx(chance, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [kind for kind in KINDS if issubclass(STAGES[kind], Augmentation) and STAGES[kind]().strength(Flow())],
)
def test_at_zero_strength_a_stage_changes_nothing(start, kind):
    for pixels in RANGES:
        found = results(start, kind, pixels, issubclass(STAGES[kind], MixingLayer), zero=True)
        if isinstance(found, str):
            assert pixels == STANDARD
        else:
            gaps = np.abs(found - PICTURE)
            assert (gaps.mean() if kind in LOSSY else gaps.max()) < 1.5, pixels


@pytest.mark.parametrize("to", ["0 to 1", "-1 to 1", STANDARD])
@pytest.mark.parametrize(("pixels", "batched"), [("uint8", False), ("0 to 255", True)])
def test_normalize_gives_the_range_that_it_names(start, to, pixels, batched):
    _, unit, black = RANGES[to]
    found = results(start, "normalize", pixels, batched, to=to)
    np.testing.assert_allclose(found[0] * unit + black, PICTURE, atol=0.01)


def test_normalize_says_when_it_scales_a_second_time(start):
    notes = generate(straight(*start, "normalize", "normalize")).notes
    assert ("s6" in notes, notes["s7"]) == (False, "It scales pixels that are 0 to 1 already.")


@pytest.mark.parametrize("batched", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_flip_in_both_directions_draws_for_each(start, batched):
    found = results(start, "keras_flip", "uint8", batched, mode="horizontal_and_vertical")
    _, counts = np.unique([np.sign(np.diag(origin(each)[0])) for each in found], axis=0, return_counts=True)
    assert counts / DRAWS == pytest.approx([0.25] * 4, abs=0.12)


@pytest.mark.slow
def test_rand_augment_lowers_the_contrast_too(start):
    found = results(start, "keras_rand_augment", "uint8", num_ops=1)
    means = PICTURE.mean(axis=(0, 1))
    only_contrast = [
        contrast(each)
        for each in found
        if np.allclose(each[8:], (PICTURE[8:] - means) * contrast(each) + means, atol=0.1)
    ]
    assert 0.55 <= min(only_contrast) < 0.9
    assert 1.1 < max(only_contrast) <= 1.45


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in KINDS if issubclass(STAGES[kind], MixingLayer)])
def test_labels_are_mixed_as_their_pictures_are(tmp_path, kind):
    start = saved(tmp_path, np.zeros_like(PICTURE), np.full_like(PICTURE, 255))
    images, labels = next(iter(exported(straight(*start, FLOATS, stage("batch", batch_size=64), kind))))
    assert ((labels.numpy() > 0.2) & (labels.numpy() < 0.8)).any()
    np.testing.assert_allclose(images.numpy().mean(axis=(1, 2, 3)) / 255, labels[:, 1], atol=0.05)
