"""A teacher's own lesson files."""

import pytest

from support import ROOT, judged
from tfdata_playground import PlaygroundError
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.figure import panel_html
from tfdata_playground.lessons.lesson_file import Scene
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.views import links

HEAD = 'version = 1\ntitle = "Größe <b>"\n[[scene]]\n'


def own(folder, body, encoding="utf-8", name="mine"):
    (folder / f"{name}.toml").write_text(body, encoding, newline="\r\n")
    return course(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_lesson_reads_however_an_editor_saved_it_and_its_text_stays_text(tmp_path, encoding):
    body = f'{HEAD}chain = """\n  range(stop=5)\n  batch\n"""\nsay = "<img src=x> `a<b`"'
    lesson = own(tmp_path, body, encoding).lessons["mine"]
    assert [node.kind for node in lesson.scenes[0].workspace.pipeline.nodes] == ["range", "batch"]
    html = panel_html(lesson, 0, None, [], False)
    assert "Größe &lt;b&gt;" in html
    assert "&lt;img src=x&gt; <code>a&lt;b</code>" in html


def test_a_copy_takes_the_place_of_the_original_and_a_link_is_a_chain(tmp_path):
    shared = links.Workspace(pipeline=LANDING, pinned=parse("range"), view=links.View(tab="Watch"))
    found = own(
        tmp_path, f'{HEAD}chain = "http://localhost:8501/?chain={links.encode(shared)}"', name="04-batch"
    )
    assert list(found.lessons) == list(course().lessons)
    assert found.lessons["batch"].scenes[0].workspace == shared


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ('chain = "range; shufle"', "scene 1: There is no stage called 'shufle'"),
        ('chain = "range(stop=open(1))"', "open(1) should be a number"),
        ('chain = "import os"', "should be a stage"),
        ('chain = "range("', "cannot be read on line 1"),
        ('chain = "range"\nask = "?"\noptions = ["a"]\nanswer = 2', "the answer's number"),
        ('chain = "range"\nclaims = { a = "speed > 1" }', "'speed' is not one of elements"),
        ('chain = "range"\nclaims = { a = "A.count > 1" }', "no chain is pinned"),
        ('chain = "range"\nview = { epochs = 0 }', "greater than or equal to 1"),
        ('script = "../../server.py"', "one of the app's own"),
        ('use = "batch:9"', "names no scene"),
        ("chain = range", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_explained_and_the_other_lessons_stay(tmp_path, scene, cause):
    found = own(tmp_path, HEAD + scene)
    assert found.problems[0].startswith("mine.toml")
    assert cause in found.problems[0]
    assert found.lessons == course().lessons


def test_the_notation_writes_what_the_cards_would():
    assert (
        parse("range(stop=3); interleave([each_range], cycle_length=3, block_length=2)")
        == PRESETS["Numbers: interleave"]
    )
    assert list(parse("range; split; shuffle; batch").outputs) == ["train", "val"]
    with pytest.raises(PlaygroundError, match="needs a nested chain"):
        parse("range; flat_map")


def test_a_version_1_lesson_opens_whole():
    question, task = course(ROOT / "tests" / "stored").lessons["version_1"].scenes
    assert (question.answer, len(question.checks), question.workspace.pinned is None) == (2, 2, False)
    assert (task.page, task.workspace.view.tab, task.solved.nodes[1].kind) == (
        "Shuffle",
        "Quality",
        "shuffle",
    )


def test_a_claim_about_a_figure_that_the_chain_lacks_is_false(scheduler):
    scene = Scene.model_validate({"chain": "range", "say": "Hm.", "claims": {"It is 9": "buffer_size == 9"}})
    (outcome,) = [outcome for _, outcome in judged(scheduler, scene, scene.workspace.pipeline)]
    assert not outcome.holds
