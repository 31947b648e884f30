"""Every stage, run on real TensorFlow."""

import numpy as np
import pytest
from PIL import Image

from support import SHARED, first_values, is_for_images, needs_shared, stage
from tfdata_playground.engine.plain.specs import INFINITE, UNKNOWN, spec_text
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.views.build.flow import flow_html


def numbers(stop, *stages, **source):
    return straight(stage("range", stop=stop, **source), *stages)


def shuffle(size, seed):
    return stage("shuffle", buffer_size=size, seed=seed)


THREES = stage("batch", batch_size=3)
WORKED = [
    (numbers(10, step=2), [0, 2, 4, 6, 8]),
    (
        numbers(10, stage("map", expression="x * x"), stage("filter", expression="x % 2 == 0")),
        [0, 4, 16, 36, 64],
    ),
    (numbers(8, THREES), [[0, 1, 2], [3, 4, 5], [6, 7]]),
    (numbers(8, stage("batch", batch_size=3, drop_remainder=True)), [[0, 1, 2], [3, 4, 5]]),
    (numbers(12, shuffle(1, 0)), list(range(12))),
    (numbers(12, shuffle(3, 0)), [0, 2, 3, 5, 1, 4, 6, 7, 9, 8, 10, 11]),
    (numbers(12, shuffle(12, 0)), [0, 2, 10, 5, 9, 8, 4, 7, 1, 6, 3, 11]),
    (numbers(20, shuffle(3, 42)), [0, 3, 4, 2, 1, 5, 8, 6, 9, 7, 12, 13, 11, 14, 16, 10, 17, 19, 15, 18]),
    (numbers(9, shuffle(9, 1), THREES), [[1, 8, 4], [0, 7, 2], [5, 6, 3]]),
    (numbers(9, THREES, shuffle(3, 1)), [[3, 4, 5], [6, 7, 8], [0, 1, 2]]),
    (numbers(3, "repeat", stage("skip", count=2), stage("take", count=3), "cache", "prefetch"), [2, 0, 1]),
]


@pytest.mark.parametrize(("pipeline", "expected"), WORKED)
def test_a_worked_example_gives_its_values_with_and_without_ids(engine, pipeline, expected):
    assert engine.elements(pipeline) == expected
    preview = engine.preview(pipeline)
    flat = [value for element in expected for value in np.ravel(element)]
    assert first_values(preview.samples[pipeline.nodes[-1].id]) == flat
    assert preview.check == "same"


def test_specs_and_cardinalities_are_tensorflows(engine):
    dropping = stage("batch", batch_size=3, drop_remainder=True)
    stages = engine.preview(numbers(5, stage("filter", expression="x > 0"), THREES)).stages
    stages += engine.preview(numbers(5, stage("repeat", count=None), dropping)).stages[1:]
    assert [(spec_text(s.spec), s.cardinality) for s in stages] == [
        ("int64", 5),
        ("int64", UNKNOWN),
        ("int64[None]", UNKNOWN),
        ("int64", INFINITE),
        ("int64[3]", INFINITE),
    ]


@pytest.mark.parametrize(
    ("values", "expression", "expected"),
    [
        ("3, 8", "(x // 2, -x % 5, x ** 2, float(x) / 2, str(x))", [[1, 2, 9, 1.5, "3"], [4, 2, 64, 4, "8"]]),
        ("3, 8", "x if 2 < x < 5 or not x in (8, 9) else 0", [3, 0]),
        (
            "[[1, 2, 6]]",
            "(sum(x), mean(x), min(x), max(x, 2), len(x), any(x > 5), x[1:])",
            [[9, 3, 1, [2, 2, 6], 3, True, [2, 6]]],
        ),
        (
            "[[1.5, 4.0]]",
            "(sqrt(x[1]), floor(x[0]), ceil(x[0]), clip(x, 2, 3), argmax(x), log(exp(x[1] - 4)))",
            [[2, 1, 2, [2, 3], 1, 0]],
        ),
        (
            "Été a.b",
            "(upper(x), length(x), split(x), replace(x, 'a', 'o'), x + '!')",
            [["ÉTÉ A.B", 7, ["Été", "a.b"], "Été o.b", "Été a.b!"]],
        ),
        (
            "a.b, axb",
            "('.' in x, startswith(x, 'ax'), join(split(x, '.'), '-'), substr(x, 0, 1))",
            [[True, False, "a-b", "a"], [False, True, "axb", "a"]],
        ),
        (
            "([1, 2], [3, 4])",
            "{'s': a + x[1], 'both': x}",
            [{"s": 4, "both": [1, 3]}, {"s": 6, "both": [2, 4]}],
        ),
        ("{'k\"\\n': ['2']}", "number(x['k\"\\n'])", [2]),
    ],
)
def test_an_expression_computes_what_it_says(engine, values, expression, expected):
    assert (
        engine.elements(straight(stage("values", values=values), stage("map", expression=expression)))
        == expected
    )


IMAGE_STAGES = [kind for kind, s in STAGES.items() if is_for_images(s) and kind != "decode"]
SMALL_PHOTOS = (
    stage("sample", name="photos"),
    stage("take", count=3),
    "decode",
    stage("resize", height=80, width=80),
)


@pytest.mark.parametrize("kind", IMAGE_STAGES)
def test_an_image_stage_changes_the_picture_and_a_random_one_differs_by_epoch(engine, kind):
    scaled = (
        [stage("map", expression="(image * 2, label)")]
        if kind == "clip"
        else ["normalize"] * (kind != "normalize")
    )
    mixing = ["one_hot", "batch", stage("normalize", to="-1 to 1")] * (
        kind in ("keras_mixup", "keras_cutmix")
    )
    last = stage(kind, to="0 to 255") if kind == "clip" else kind
    pipeline = straight(*SMALL_PHOTOS, *scaled, *mixing, last)
    pictures = engine.pictures(pipeline, epochs=4)
    before, after = (pipeline.nodes[n].id for n in (-2, -1))

    def pixels(key, epochs):
        return [[pictures.seen[key, epoch, i].value.data.tobytes() for i in pictures.ids] for epoch in epochs]

    assert any(pixels(before, [0]) != pixels(after, [epoch]) for epoch in range(4))
    assert (len(set(map(tuple, pixels(after, range(4))))) > 1) == (STAGES[kind].family == "augment")


@pytest.mark.parametrize("seed", [1, None])
def test_augmentations_work_on_batches_and_in_dicts(engine, seed):
    to_dict = stage("map", expression="{'pixels': image, 'label': label}")
    preview = engine.preview(straight(*SMALL_PHOTOS, to_dict, "batch", stage("random_crop", seed=seed)))
    assert spec_text(preview.stages[-1].spec) == "{pixels: float32[None, 64, 64, 3], label: int32[None]}"
    assert preview.check == ("same" if seed else "not checked")


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_runs(engine, name):
    for output in PRESETS[name].outputs:
        preview = engine.preview(PRESETS[name], output=output)
        assert all(preview.samples[s.key].elements for s in preview.stages)
        assert preview.check != "differs"
        assert flow_html(preview, generate(PRESETS[name]).flows).count("data-stage") == len(preview.stages)
        assert len(engine.order(PRESETS[name], output=output).epochs) == 3


def test_a_shared_shuffle_stays_shared_and_so_leaks(engine, tmp_path):
    def leaked(second_shuffle):
        nodes = [
            {"id": "numbers", "kind": "range", "params": {"stop": 40}},
            *({"id": name, "kind": "shuffle", "inputs": ["numbers"]} for name in ("one", "two")),
            {"id": "val", "kind": "take", "params": {"count": 20}, "inputs": ["one"]},
            {"id": "train", "kind": "skip", "params": {"count": 20}, "inputs": [second_shuffle]},
        ]
        return Pipeline.from_data({"nodes": nodes, "outputs": {"train": "train", "val": "val"}})

    def overlap(pipeline, folder):
        source = generate(pipeline).source
        both = "sides = build()\nds = sides['val'].concatenate(sides['train'])"
        values = engine.elements(engine.script(folder, f"{source}\n{both}"))
        return len(values) - len(set(values))

    assert overlap(leaked("one"), tmp_path) > 0
    assert overlap(leaked("two"), tmp_path) == 0
    assert len(engine.elements(leaked("one"), output="val")) == 20


def decoded(engine, folder, **params):
    return np.array(
        engine.elements(straight(stage("folder", path=str(folder)), stage("decode", **params)))[0][0]
    )


def test_a_photo_from_a_phone_is_turned_upright(engine, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (20, 10)).save(tmp_path / "IMG.JPG", exif=exif)
    assert decoded(engine, tmp_path).shape == (20, 10, 3)
    assert decoded(engine, tmp_path, reader="tensorflow", colour="grey").shape == (10, 20, 1)


def test_a_large_jpeg_is_decoded_small_only_when_asked(engine, tmp_path):
    Image.new("RGB", (160, 80)).save(tmp_path / "a.jpg")
    assert [decoded(engine, tmp_path, draft_size=size).shape[:2] for size in (None, 15)] == [
        (80, 160),
        (20, 40),
    ]


def test_sixteen_bits_are_scaled_and_a_wrong_extension_does_not_matter(engine, tmp_path):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "really_png.jpg", "PNG")
    assert np.unique(decoded(engine, tmp_path)).tolist() == [128]


@needs_shared
def test_awkward_public_images_all_load(engine):
    pipeline = straight(stage("folder", path=str(SHARED / "files" / "images")), "decode")
    images = [element.examples[0].values[0] for element in engine.preview(pipeline).samples["s2"].elements]
    assert len(images) == 9
    assert all(image.shape[2] == 3 and image.high - image.low > 100 for image in images)
