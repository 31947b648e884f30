import pytest

from support import photo_folder, stage
from tfdata_playground.access import Access
from tfdata_playground.files import surveys
from tfdata_playground.files.image_lists import find_pictures, label_files
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.program import generate
from tfdata_playground.server import NO_TOKEN


def problem(path, access):
    return generate(straight(stage("folder", path=str(path))), access).problems.get("s1", "")


@pytest.fixture
def inside(tmp_path):
    photo_folder(tmp_path / "outside")
    return photo_folder(tmp_path / "inside")


def test_a_folder_inside_the_roots_is_read_even_in_quotes(inside):
    assert problem(f' "{inside}" ', Access((inside,))) == ""


def test_a_path_outside_the_roots_is_refused(inside):
    assert "outside the data roots" in problem(inside / ".." / "outside", Access((inside,)))


@pytest.mark.parametrize("destination", ["outside/ant", "outside/ant/0.png"])
def test_a_link_that_leads_outside_the_roots_is_refused(inside, destination):
    (inside / "bee" / "link.png").symlink_to(inside.parent / destination)
    assert "outside the data roots" in problem(inside, Access((inside,)))


@pytest.mark.parametrize(
    "stages", [[stage("values", values="/a.png")], ["sample", stage("map", expression="path + ''")]]
)
def test_typed_or_computed_text_is_never_opened_as_a_path(stages):
    assert list(generate(straight(*stages, "decode")).problems) == [f"s{len(stages) + 1}"]


def test_without_the_token_only_the_samples_can_be_read(inside):
    assert "token" in problem(inside, NO_TOKEN)
    assert not generate(straight("sample"), NO_TOKEN).problems


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "does not exist"), ("ant/0.png", "not a folder"), ("empty", "no files")]
)
def test_an_unusable_folder_names_its_cause(inside, name, cause):
    (inside / "empty").mkdir()
    assert cause in problem(inside / name, Access())


def test_listing_passes_over_clutter_and_survives_odd_names_and_loops(tmp_path):
    root = photo_folder(tmp_path / "a [1]", classes=("b*", "a", "__MACOSX"), each=1, suffix=".PNG")
    for clutter in (".DS_Store", "Thumbs.db", "._0.PNG"):
        (root / "a" / clutter).write_bytes(b"x")
    (root / "a" / "up").symlink_to(root)
    assert label_files(find_pictures(str(root))) == (
        [str(root / "a" / "0.PNG"), str(root / "b*" / "0.PNG")],
        [0, 1],
        ["a", "b*"],
    )


def test_a_changed_file_changes_the_key_of_cached_results(inside, monkeypatch):
    monkeypatch.setattr(surveys, "FRESH_SECONDS", 1e-6)
    pipeline = straight(stage("folder", path=str(inside)))
    before = generate(pipeline).file_state
    assert generate(pipeline).file_state == before
    (inside / "ant" / "0.png").write_bytes(b"other")
    assert generate(pipeline).file_state != before
