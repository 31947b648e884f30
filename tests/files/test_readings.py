"""A folder is read as what it is. Each picture's colour says its class, so that the labels can be held against it."""

import io
import json
import random
import zipfile

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from PIL import Image

from support import exported, photo_folder
from tfdata_playground import PlaygroundError
from tfdata_playground.access import ANYWHERE
from tfdata_playground.changes import Set
from tfdata_playground.files import uploads
from tfdata_playground.files.image_files import read_mask
from tfdata_playground.files.image_lists import yolo_boxes
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.new_cards import add_card, with_followers
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import other_readings, starter
from tfdata_playground.tfrecord.framing import frame

COLOURS = {"blue": (40, 40, 220), "green": (40, 220, 40), "red": (220, 40, 40)}
NAMES = list(COLOURS)
BOX = (4, 8, 20, 16)
"""Left, top, right and bottom, in a picture of 32 by 24."""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        content.save(path)


def photo(name, number=0):
    noise = np.random.default_rng(number).integers(-30, 30, (24, 32, 3))
    picture = Image.fromarray((noise + COLOURS[name]).astype(np.uint8))
    picture.paste((0, 0, 0), BOX)
    return picture


def mask():
    picture = Image.new("L", (32, 24))
    picture.paste(1, BOX)
    return picture


def examples(count=12, seed=0):
    return [
        (number, name)
        for number, name in enumerate(random.Random(seed).sample(NAMES * (count // 3), count), 1)
    ]


def in_folders(form, count=12):
    def write(root):
        for side in ("train", "valid") if "{side}" in form else [""]:
            for number, name in examples(count, len(side)):
                put(
                    root / form.format(side=side, name=name, n=number, year=2019 + number % 2),
                    photo(name, number),
                )

    return write


def with_sheet(picture, sheet, head, row, count=12):
    def write(root):
        for side in ("train", "valid") if "{side}" in picture else [""]:
            rows = []
            for number, name in examples(count, len(side)):
                flags = ", ".join(str(int(each == name)) for each in NAMES)
                parts = {
                    "side": side,
                    "name": name,
                    "n": number,
                    "flags": flags,
                    "from_one": NAMES.index(name) + 1,
                }
                put(root / picture.format(**parts), photo(name, number))
                rows.append(row.format(**parts, index=count + 1 - number))
            file = root / sheet.format(side=side)
            put(file, (file.read_text() if file.exists() else head) + "\n".join(rows[::-1]) + "\n")

    return write


LABELLED = {
    "classes": in_folders("{name}/{n}.png"),
    "some levels down": in_folders("data/images/{name}/{n}.png"),
    "with a folder inside": in_folders("{name}/images/{n}.jpg"),
    "with a folder for each day": in_folders("{name}/day{year}/{n}.png", 30),
    "for each year": in_folders("{year}/{name}/{n}.png", 30),
    "sides some levels down": in_folders("archive/seg_{side}/seg_{side}/{name}/{n}.png"),
    "sides within classes": in_folders("{name}/{side}/{n}.png"),
    "a sheet beside them": with_sheet("{n}.png", "labels.csv", "filename,label\n", "{n}.png,{name}"),
    "by id": with_sheet("images/{n:05}.jpg", "meta.csv", "row;id;site;class\n", "{index};{n};x;{from_one}"),
    "in two parts": with_sheet("part_{from_one}x/IMG_{n}.png", "a.tsv", "image\tdx\n", "IMG_{n}\t{name}"),
    "as flags": with_sheet(
        "{side}/{n}.jpg", "{side}/_classes.csv", "filename, blue, green, red\n", "{n}.jpg, {flags}"
    ),
    "a list with no header": with_sheet("img/{n}.png", "list.txt", "", "img/{n}.png {from_one}"),
    "with an empty column": with_sheet("{n}.png", "a.csv", ",file,label,\n", "{index},{n}.png,{name},"),
    "one sheet for both sides": with_sheet(
        "{side}/{n}.png", "all.csv", "path,label\n", "{side}/{n}.png,{name}"
    ),
    "a sheet for each side": with_sheet("{side}_images/{n}.png", "{side}.csv", "id,label\n", "{n},{name}"),
}


def opened(root, reading=""):
    pipeline = starter(str(root), ANYWHERE, reading)
    assert generate(pipeline).problems == {}
    return pipeline


def sides_of(pipeline):
    built = exported(pipeline)
    return built if isinstance(built, dict) else {"ds": built}


@pytest.mark.parametrize("layout", LABELLED)
def test_every_picture_gets_its_own_label(tmp_path, layout):
    LABELLED[layout](tmp_path)
    put(tmp_path / "README.txt", "About this set")
    found = [pair for side in sides_of(opened(tmp_path)).values() for pair in side.as_numpy_iterator()]
    assert len(found) == len([*tmp_path.rglob("*.png"), *tmp_path.rglob("*.jpg")])
    assert [label for _, label in found] == [2 - image[0, 0].argmax() for image, _ in found]


@pytest.mark.parametrize("layout", LABELLED)
@pytest.mark.parametrize("clutter", ["runs/detect/train4/plot.png", "examples/deep/one.png"])
def test_a_project_around_the_data_changes_no_label(tmp_path, layout, clutter):
    LABELLED[layout](tmp_path / "dataset")
    alone = [flow.classes for flow in generate(opened(tmp_path / "dataset")).flows.values()]
    put(tmp_path / clutter, photo("red"))
    put(tmp_path / "train.py", "")
    put(tmp_path / "test.py", "")
    pipeline = opened(tmp_path)
    assert [flow.classes for flow in generate(pipeline).flows.values()] == alone
    assert len(pipeline.outputs) == len(opened(tmp_path / "dataset").outputs)


def test_the_card_says_what_was_taken_for_what(tmp_path):
    LABELLED["as flags"](tmp_path)
    notes = generate(opened(tmp_path)).notes
    assert notes["train"] == "12 pictures; labels from the flags of _classes.csv: blue 4, green 4, red 4."
    in_folders("one/{n}.png")(tmp_path / "flat")
    assert "only one class" in generate(straight(("folder", {"path": str(tmp_path / "flat")}))).notes["s1"]


@pytest.mark.parametrize("layout", ["classes", "a sheet beside them"])
def test_no_label_is_made_up_for_a_test_folder(tmp_path, layout):
    LABELLED[layout](tmp_path / "train")
    if (sheet := tmp_path / "train" / "labels.csv").exists():
        sheet.rename(tmp_path / "labels.csv")
    in_folders("test/{n}.png")(tmp_path)
    put(
        tmp_path / "sample_submission.csv",
        "filename,label\n" + "".join(f"{n}.png,red\n" for n in range(1, 13)),
    )
    for pipeline in (opened(tmp_path), on_new_data(LANDING, opened(tmp_path), ANYWHERE)):
        program = generate(pipeline)
        assert [part.role for part in program.parts("test")] == ["image"]
        assert (program.problems, pipeline.alone) == ({}, ("test",))


def test_another_reading_is_offered_and_named_by_the_command(command, tmp_path):
    in_folders("{name}.{n}.png")(tmp_path)
    assert other_readings(opened(tmp_path).nodes[0], ANYWHERE) == ["file names"]
    assert "reading=file names" in command("run", tmp_path, "--take", 0)[1]
    assert "blue 4, green 4, red 4" in command("run", tmp_path, "--take", 0, "--", "reading=file names")[1]


def test_texts_outnumber_a_stray_picture_and_unlabelled_ones_are_no_class(tmp_path):
    for folder in ("train/pos", "train/neg", "train/unsup", "test/pos", "test/neg"):
        for number in range(3):
            put(tmp_path / folder / f"{number}.txt", folder[-3:])
    put(tmp_path / "wordcloud.png", photo("red"))
    pipeline = opened(tmp_path)
    for side in sides_of(pipeline).values():
        assert list(side.as_numpy_iterator()) == [(b"neg", 0)] * 3 + [(b"pos", 1)] * 3
    assert other_readings(pipeline.nodes[0], ANYWHERE) == ["all texts"]


def test_a_side_may_have_its_labels_in_a_sheet_or_lack_a_class_and_the_rest_is_named(tmp_path):
    in_folders("train/{name}/images/{n}.png")(tmp_path)
    with_sheet("val/images/v{n}.png", "val/val.txt", "", "v{n}.png\t{name}\t0\t1")(tmp_path)
    in_folders("predict/{n}.png")(tmp_path)
    pipeline = opened(tmp_path)
    assert all(
        label == 2 - image[0, 0].argmax() for image, label in exported(pipeline)["val"].as_numpy_iterator()
    )
    assert generate(pipeline).notes["train"].endswith("Not read: 12 pictures in predict.")
    LABELLED["as flags"](root := tmp_path / "flags")
    put(
        root / "valid" / "_classes.csv",
        "filename,red,green\n" + "".join(f"{n}.jpg,1,0\n" for n in range(1, 13)),
    )
    assert {label for _, label in exported(opened(root))["valid"].as_numpy_iterator()} == {2}


def test_a_table_with_a_test_side_is_split_by_the_label_that_every_side_follows(tmp_path):
    put(
        tmp_path / "train.csv",
        "lived,sex,age\n" + "".join(f"{int(n % 5 == 0)},{'mf'[n % 2]},{n}.5\n" for n in range(50)),
    )
    put(tmp_path / "test.csv", "sex,age\nm,3.5\n")
    pipeline = opened(tmp_path)
    for kind in ("split", "features"):
        pipeline = add_card(pipeline, kind, pipeline.chain()[-1].id, ANYWHERE)
    label = Set(pipeline.chain()[-1].id, "label", "lived")
    built = exported(edits.applied(pipeline, with_followers(pipeline, label, ANYWHERE)))
    labels = {
        side: sorted(label for _, label in built[side].as_numpy_iterator()) for side in ("train", "val")
    }
    assert labels == {"train": [0] * 32 + [1] * 8, "val": [0] * 8 + [1] * 2}
    assert list(built["test"].as_numpy_iterator()) == [3.5]
    assert list(edits.remove(pipeline, pipeline.chain()[1].id).outputs) == ["train", "test"]


def test_a_jpeg_mask_gives_two_classes_or_is_refused(tmp_path):
    def read(value):
        mask().point(lambda each: each * value).save(tmp_path / "mask.jpg", quality=60)
        return read_mask(bytes(tmp_path / "mask.jpg"), np.array([24, 32]), 10**6)

    assert (read(255)[..., 0] == np.asarray(mask())).all()
    with pytest.raises(OSError, match="JPEG blurs"):
        read(3)


def test_an_outline_gives_the_box_around_it(tmp_path):
    put(tmp_path / "1.txt", "2 0.25 0.5 0.75 0.5 0.5 1\n0 0.5 0.5 0.5 0.25\n")
    boxes = yolo_boxes([str(tmp_path / "1.png")], str(tmp_path), str(tmp_path))
    assert boxes == [[[2, 0.5, 0.25, 1, 0.75], [0, 0.375, 0.25, 0.625, 0.75]]]


def test_tables_that_are_named_for_sides_stay_apart(tmp_path):
    for name in ("train.csv", "test.csv", "sample_submission.csv"):
        put(tmp_path / name, f"a,file\n1,{name}\n")
    found = {
        name: [row["file"] for row in side.as_numpy_iterator()]
        for name, side in sides_of(opened(tmp_path)).items()
    }
    assert found == {"train": [b"train.csv"], "test": [b"test.csv"]}


MASKED = [
    ("image/{n}.jpg", "label/{n}.png"),
    ("a/{n}.png", "b/{n}.png"),
    ("JPEGImages/x_{n}.jpg", "annotations/trimaps/x_{n}.png"),
    ("{name}/Imgs/{n}.jpg", "{name}/Imgs/{n}.png"),
    ("{name}/{name} ({n}).png", "{name}/{name} ({n})_mask.png"),
    ("{n}_sat.jpg", "{n}_mask.png"),
    ("raw/img_{n}.png", "gt/mask_{n}_manual1.png"),
    ("{name}/images/{n}.png", "{name}/masks/{n}.png"),
    ("images/{name}/{n}.png", "masks/{name}/{n}.png"),
    ("images/{side}/{n}.png", "masks/{side}/{n}.png"),
    ("{side}/{n}.png", "{side}_labels/{n}_L.png"),
]


def with_masks(root, pictures, masks, count=12):
    in_folders(pictures, count)(root)
    for side in ("train", "valid") if "{side}" in masks else [""]:
        for number, name in examples(count, len(side)):
            put(root / masks.format(side=side, name=name, n=number), mask())


@pytest.mark.parametrize(("pictures", "masks"), MASKED)
def test_each_picture_is_paired_with_its_mask(tmp_path, pictures, masks):
    with_masks(tmp_path, pictures, masks)
    pipeline = opened(tmp_path)
    for node in (node for node in pipeline.nodes if node.kind == "decode"):
        pipeline = edits.remove(pipeline, node.id)
    sides = ("train", "valid") if "{side}" in masks else ("",)
    expected = [
        {
            tuple(
                str(tmp_path / form.format(side=side, name=name, n=n)).encode() for form in (pictures, masks)
            )
            for n, name in examples(12, len(side))
        }
        for side in sides
    ]
    assert [set(side.as_numpy_iterator()) for side in sides_of(pipeline).values()] == expected


def test_classes_that_are_called_mask_are_no_masks(tmp_path):
    for folder, name in (("with_mask", "red"), ("without_mask", "blue")):
        for number in range(5):
            put(tmp_path / folder / f"{number}.png", photo(name, number))
    assert generate(opened(tmp_path)).flows["s1"].classes == ("with_mask", "without_mask")


def with_boxes(root, form, count=12, turned=False):
    images, annotations = [], []
    for number, name in examples(count):
        exif = Image.Exif()
        exif[274] = 6 if turned else 1
        (root / "images").mkdir(exist_ok=True)
        photo(name, number).save(root / "images" / f"{number}.png", exif=exif)
        images.append({"id": 100 - number, "file_name": f"{number}.png", "width": 32, "height": 24})
        annotations.append(
            {"image_id": 100 - number, "category_id": 3 * NAMES.index(name) + 1, "bbox": [4, 8, 16, 8]}
        )
        if form == "YOLO":
            put(root / "labels" / f"{number}.txt", f"{NAMES.index(name)} 0.375 0.5 0.5 0.333333\n")
    categories = [{"id": 3 * number + 1, "name": name} for number, name in enumerate(NAMES)]
    if form == "COCO":
        put(
            root / "a.json",
            json.dumps({"images": images, "annotations": annotations, "categories": categories[::-1]}),
        )
    else:
        put(root / "data.yaml", f"nc: 3\nnames: {NAMES}\n")


@pytest.mark.parametrize(("form", "turned"), [("COCO", False), ("COCO", True), ("YOLO", False)])
def test_boxes_lie_on_their_objects(tmp_path, form, turned):
    with_boxes(tmp_path, form, turned=turned)
    pipeline = opened(tmp_path)
    found = list(exported(pipeline).as_numpy_iterator())
    assert (len(found), generate(pipeline).flows["s1"].classes) == (12, tuple(NAMES))
    for image, targets in found:
        rows, columns = np.nonzero(image.sum(axis=-1) == 0)
        edges = np.array([rows.min(), columns.min(), rows.max() + 1, columns.max() + 1]) / np.tile(
            image.shape[:2], 2
        )
        assert targets["boxes"] == pytest.approx(edges[None], abs=1e-4)
        assert targets["labels"].tolist() == [2 - image[0, 0].argmax()]


class WindowsName(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return self.filename.encode("cp866"), self.flag_bits


def test_a_zip_from_windows_keeps_its_names_and_no_entry_overwrites_another(tmp_path):
    def zipped(names):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name in names:
                archive.writestr(WindowsName(name), "x")
        return content

    names = [f"photos/{animal}/{number}.jpg" for animal in ("бык", "кот", "пёс") for number in range(3)]
    uploads.store(tmp_path, "photos.zip", zipped(names))
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.jpg")) == names
    with pytest.raises(PlaygroundError, match=r"two of its files are called a/b\.jpg"):
        uploads.store(tmp_path, "twice.zip", zipped(["a/b.jpg", "a\\b.jpg"]))


def rows_of(count=150):
    """Sorted by class, which makes a careless split or vocabulary show."""
    noise = random.Random(0)
    return [
        {"a": round(100 * n + noise.gauss(0, 10), 1), "b": round(noise.random(), 2), "label": name}
        for n, name in enumerate(NAMES)
        for _ in range(count // 3)
    ]


def as_records(root):
    def record(row):
        features = {key: tf.train.Feature(float_list={"value": [row[key]]}) for key in "ab"}
        features["label"] = tf.train.Feature(int64_list={"value": [NAMES.index(row["label"])]})
        return frame(tf.train.Example(features={"feature": features}).SerializeToString())

    (root / "t.tfrecord").write_bytes(b"".join(map(record, rows_of())))


def as_texts(root):
    for number, name in examples(90):
        put(root / name / f"{number}.txt", f"it was {name} on day {number % 7}")


FEATURES = ("features", {"label": "label"})
OF_ROWS = [FEATURES, "string_lookup", "standardize"]
PARSED = ("parse_example", {"features": "a: float32, b: float32, label: int64"})
SOURCES = {
    "folder": (in_folders("{name}/{n}.png", 60), ["normalize"]),
    "images_with_sheet": (with_sheet("{n}.png", "a.csv", "id,label\n", "{n},{name}", 60), ["normalize"]),
    "images_with_masks": (lambda root: with_masks(root, *MASKED[0], 30), ["normalize"]),
    "images_with_boxes": (lambda root: with_boxes(root, "COCO", 60), ["normalize"]),
    "text_folder": (as_texts, [("text_vectorization", {"output_sequence_length": 6})]),
    "table": (
        lambda root: put(
            root / "t.csv", "a,b,label\n" + "".join("{a},{b},{label}\n".format(**row) for row in rows_of())
        ),
        OF_ROWS,
    ),
    "json_lines": (lambda root: put(root / "t.jsonl", "\n".join(map(json.dumps, rows_of()))), OF_ROWS),
    "parquet": (lambda root: pq.write_table(pa.Table.from_pylist(rows_of()), root / "t.parquet"), OF_ROWS),
    "tfrecord": (as_records, [PARSED, FEATURES, "standardize"]),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SOURCES)
def test_the_downloaded_code_trains_a_model(tmp_path, kind):
    write, cards = SOURCES[kind]
    write(tmp_path)
    pipeline = opened(tmp_path)
    for card in [*cards, "shuffle", ("batch", {"batch_size": 8}), "split"]:
        name, params = (card, {}) if isinstance(card, str) else card
        new = next(edits.free_ids(pipeline))
        pipeline = edits.update(add_card(pipeline, name, pipeline.chain()[-1].id, ANYWHERE), new, **params)
    train, val = exported(pipeline).values()
    keras.utils.set_random_seed(0)
    layers, baseline = [], 1 / 3
    if kind == "images_with_boxes":
        train, val = (
            side.map(lambda image, targets: (image, targets["labels"][:, 0])) for side in (train, val)
        )
    if kind == "images_with_masks":
        baseline = 1 - np.mean(mask())
    elif kind == "text_folder":
        layers = [keras.layers.Embedding(1000, 8), keras.layers.GlobalAveragePooling1D()]
    elif kind in ("folder", "images_with_sheet", "images_with_boxes"):
        layers = [keras.layers.GlobalAveragePooling2D()]
    model = keras.Sequential([*layers, keras.layers.Dense(3, activation="softmax")])
    model.compile(keras.optimizers.Adam(0.2), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train.cache().repeat(15), verbose=0)
    assert pipeline.nodes[0].kind == kind
    assert model.evaluate(val, verbose=0)[1] > (1 + baseline) / 2


@pytest.mark.parametrize(
    ("name", "row", "last"),
    [("labels.csv", "{label},{file}", "Total: 8"), ("labels.tsv", '{label}\t{file}\t"Big" one', "")],
)
def test_a_sheet_may_have_a_short_row_or_stray_quotes(tmp_path, name, row, last):
    photo_folder(tmp_path, classes=("photos",), each=8)
    rows = [row.format(label="ab"[number % 2], file=f"{number}.png") for number in range(8)]
    header = row.format(label="label", file="file").replace('"Big" one', "caption")
    (tmp_path / name).write_text("\n".join([header, *rows, last]))
    chain = straight(("images_with_sheet", {"path": str(tmp_path), "sheet": name}))
    assert [int(label) for _, label in exported(chain)] == [0, 1] * 4
