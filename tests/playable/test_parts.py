"""What a playable page is made from, without running anything."""

import random
from pathlib import Path

import pytest
from markupsafe import escape

from support import stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.course import OTHERS, TOURS, course, tracks
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import PRESETS, example_groups
from tfdata_playground.playable import figures, privacy, site, variants
from tfdata_playground.playable.lessons import lesson_page
from tfdata_playground.playable.privacy import by_names
from tfdata_playground.playable.runs import Cancelled, Runs
from tfdata_playground.views.links import View, Workspace
from tfdata_playground.workspace.answers import Side
from tfdata_playground.workspace.desk import Chain

TASKS = {name: scene for name, lesson in course().lessons.items() for scene in lesson.scenes if scene.task}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_offers_its_solution_among_other_edits(name):
    found = variants.chosen(TASKS[name])
    pipelines = [pipeline for _, pipeline in found.chains]
    assert pipelines[0] == TASKS[name].workspace.pipeline
    assert TASKS[name].solved in pipelines[1:]
    assert len(pipelines) >= 4


def test_every_lesson_and_example_is_in_one_group():
    names = course().lessons
    assert OTHERS not in tracks(names)
    assert sorted(sum(tracks(names).values(), list(TOURS))) == sorted(names)
    assert tracks([*names, "mine"])[OTHERS] == ["mine"]
    assert sorted(name for _, names in example_groups() for name in names) == sorted(PRESETS)


def test_no_part_of_a_folder_is_left_however_it_is_written_or_cut(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        folder = tmp_path / "".join(["QQ", *rng.choices("ab é'&[(", k=rng.randrange(9)), "QQ"])
        path = f"{folder}/photos/cats/1.jpg"
        cut = path[: rng.randrange(5, len(path))] + "…"
        text = rng.choice(
            [path, repr(path), str(escape(path)), cut, str(escape(cut)), f"no file in {folder}."]
        )
        hidden = privacy.PathHider([str(folder / "photos")])(text)
        assert "QQ" not in hidden, text
        assert tmp_path.name not in hidden, text


def test_a_path_that_nobody_named_is_cut_to_its_name_and_other_text_stays():
    hide = privacy.PathHider([])
    assert hide(f'"{Path(__file__).resolve()}"').endswith('/test_parts.py"')
    assert hide('"/usr/lib/secret/a.jpg"') == '"…/a.jpg"'
    same = "</div></td> x / 255, cats/1.jpg, 3/4/5, /imagined/words and https://example.org/usr/lib"
    assert hide(same) == same


def test_a_link_names_a_file_without_its_folder():
    chain = straight(stage("text_lines", path="/data/private/lines.txt"))
    assert privacy.by_names(Workspace(pipeline=chain)).pipeline.own_files() == ["lines.txt"]


def test_a_site_replaces_only_itself_and_never_by_half(tmp_path, monkeypatch):
    class Runs:
        def each(self, items, _):
            return items

    def make(page):
        monkeypatch.setattr(site, "_home", page)
        site.write_site(folder, {}, Runs())

    def stopped(*_):
        raise Cancelled

    folder = tmp_path / "site"
    make(lambda *_: "first")
    make(lambda *_: "second")
    with pytest.raises(Cancelled):
        make(stopped)
    assert [path.name for path in tmp_path.iterdir()] == ["site"]
    assert (folder / "index.html").read_text() == "second"
    for name in ("notes.txt", "index.html"):
        (folder / name).write_text("mine")
        with pytest.raises(PlaygroundError, match=name):
            make(lambda *_: "third")
        assert (folder / name).read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["replicas", "resuming", "series", "balance", "sound", "memory"])
def test_a_lesson_beyond_photos_is_playable(scheduler, name):
    lesson = course().lessons[name]
    assert lesson.title in lesson_page(name, lesson, Runs(scheduler, ANYWHERE), "index.html")


def test_a_link_names_no_folder_of_a_sheet_or_of_annotations():
    chain = parse("images_with_sheet(path='/data/private/photos', sheet='/data/private/labels.csv')")
    boxes = parse("images_with_boxes(path='/data/private/photos', annotations='/data/private/coco.json')")
    assert "private" not in by_names(Workspace(pipeline=chain, pinned=boxes)).model_dump_json()


def drawn(scheduler, page, chain):
    runs, view = Runs(scheduler, ANYWHERE, device="CPU:0"), View()
    side = Side("", runs.subject(chain, None))
    return figures.drawn(runs, page, figures.ask(runs, page, [side], view), view)


@pytest.mark.parametrize(
    ("chain", "reason"), [("range", "This chain holds no images."), ("sample", "These are still file paths.")]
)
def test_a_page_without_pictures_says_why(scheduler, chain, reason):
    assert reason in drawn(scheduler, "Images", Chain(parse(chain)))


@pytest.mark.slow
def test_the_orders_of_a_script_are_drawn(scheduler, script):
    source = script("ds = tf.data.Dataset.range(12).shuffle(12).batch(4)")
    assert "2 orders" in drawn(scheduler, "Orders", Chain(parse("range"), source))


@pytest.mark.slow
def test_the_rows_of_a_series_are_drawn_although_a_later_step_fails(scheduler, script):
    source = script("""
        steps = tf.data.Dataset.from_tensor_slices(np.append(np.arange(900.0), np.nan))
        steps = steps.map(lambda x: tf.debugging.check_numerics(x, "step"))
        ds = steps.window(4, 1, drop_remainder=True).flat_map(lambda window: window.batch(4))
    """)
    assert "flat_map" in drawn(scheduler, "Build", Chain(parse("range"), source))


def test_a_device_that_was_chosen_stays_so_in_an_export(scheduler):
    assert Runs(scheduler, ANYWHERE, device="CPU:0", device_chosen=True).conditions(View()).device_chosen
