import io
import zipfile

import pytest

from support import photo_folder, stage
from tfdata_playground import PlaygroundError
from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.files import uploads
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_zip_from_a_mac_or_windows_unpacks_to_its_folder_without_clutter(tmp_path):
    files = {
        "pets/cat/1.png": "a",
        "pets\\dog\\2.png": "b",
        "pets/.DS_Store": "",
        "__MACOSX/pets/._1.png": "",
        "pets/Thumbs.db": "",
    }
    assert uploads.store(tmp_path, "../My pets.ZIP", zipped(files)) == "upload:My pets"
    assert listing(tmp_path) == ["My pets/cat/1.png", "My pets/dog/2.png"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", zipped({"../escape": "x"}), "outside its folder"),
        ("a.zip", zipped({"big": "0" * 10**6}), "takes 1.0 MB, and uploads may take 1.0 kB"),
        ("a.zip", zipped({".hidden": "x"}), "holds 0 files"),
        ("a.zip", io.BytesIO(b"PK not a zip"), "damaged"),
        ("b.csv", io.BytesIO(b"0" * 950), "of which 900 B is left"),
    ],
)
def test_a_refused_upload_leaves_the_earlier_ones_as_they_were(tmp_path, name, content, cause):
    uploads.store(tmp_path / "mine", "a.zip", zipped({"one": "1" * 50, "two": "2" * 50}), limit=1000)
    with pytest.raises(PlaygroundError, match=cause):
        uploads.store(tmp_path / "mine", name, content, limit=1000)
    assert listing(tmp_path) == ["mine/a/one", "mine/a/two"]


def test_an_upload_is_only_its_visitors(tmp_path):
    name = uploads.store(tmp_path / "mine", "a.txt", io.BytesIO(b"hello"))

    def problem(path, visitor):
        access = Access(roots=(), uploads=tmp_path / visitor)
        return generate(straight(stage("text_lines", path=path)), access).problems.get("s1", "")

    assert problem(name, "mine") == ""
    assert "needs the upload a.txt" in problem(name, "yours")
    assert "outside" in problem("upload:../mine/a.txt", "yours")
    assert "outside" in problem("sample:../server.py", "yours")


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("crops", ["folder", "decode"]),
        ("crops/cat/00.jpg", ["list_files", "decode"]),
        ("segments", ["images_with_masks", "decode"]),
        ("penguins.csv", ["table"]),
        ("shards", ["text_lines"]),
        ("fashion.npz", ["arrays"]),
        ("examples.tfrecord", ["tfrecord"]),
    ],
)
def test_a_first_chain_fits_what_is_in_the_file(name, kinds):
    pipeline = starter(f"sample:{name}", ANYWHERE)
    assert [node.kind for node in pipeline.nodes] == kinds
    assert not generate(pipeline).problems


def test_new_data_keeps_the_stages_only_if_they_fit(tmp_path):
    kept = on_new_data(LANDING, starter(str(photo_folder(tmp_path)), ANYWHERE), ANYWHERE)
    assert (kept.nodes[0].kind, kept.nodes[1:]) == ("folder", LANDING.nodes[1:])
    assert on_new_data(LANDING, starter("sample:penguins.csv", ANYWHERE), ANYWHERE) is None


def test_train_and_val_folders_are_sides_and_must_have_the_same_classes(tmp_path):
    photo_folder(tmp_path / "train", classes=("ant", "bee"))
    photo_folder(tmp_path / "val", classes=("bee",))
    assert "not classes" in generate(straight(stage("folder", path=str(tmp_path)))).problems["s1"]
    assert generate(starter(str(tmp_path), ANYWHERE)).flows["val"].classes == ("ant", "bee")
    photo_folder(tmp_path / "val", classes=("fly",))
    forget_surveys()
    assert "the class fly" in generate(starter(str(tmp_path), ANYWHERE)).problems["val"]
