"""What is kept between visits and shared between tabs: progress, demos, and links to a lesson's step."""

import base64
import json
import random
import zlib

import pytest

from pages.widgets.state.visitor import Visitor
from pages.widgets.teaching.slides import changing
from support import ROOT
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.progress import Progress
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.views import links

STORED = ROOT / "tests" / "stored"


def link_to(lesson, step, **more):
    view = {"lesson": lesson, "lesson_step": step, **more}
    text = json.dumps({"pipeline": parse("range").model_dump(mode="json"), "view": view})
    return links.decode(base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()).view


def outline(view):
    step = course().lessons[view.lesson].steps[view.lesson_step]
    kinds = " ".join(node.kind for node in step.scene.workspace.pipeline.chain())
    return f"{step.scene.page}{', asking' if step.asking else ''}: {kinds}"


@pytest.mark.parametrize(("release", "more"), [("first", {}), ("with tours", {"solution_shown": False})])
def test_a_link_to_a_released_step_opens_the_same_scene(release, more):
    """A lesson whose steps move needs a migration in `links`, as the tour has."""
    for lesson, steps in json.loads((STORED / "lesson_steps.json").read_text())[release].items():
        assert [outline(link_to(lesson, step, **more)) for step in range(len(steps))] == steps


def test_what_a_browser_kept_at_version_1_opens_whole():
    kept = json.loads((STORED / "browser_1.json").read_text())
    progress = Progress().merged(Progress(), Progress.model_validate_json(kept["progress"]))
    assert (progress.repaired, progress.guesses, progress.place) == ({"batch"}, {"batch:1": 2}, ("batch", 2))
    assert links.decode(progress.own_chain).pipeline == parse("range(stop=7); cache")
    own = demo.from_file("kept", kept["demo"].encode(), {})
    assert [(slide.page, slide.say, slide.workspace.view.tab) for slide in own.scenes] == [
        ("Shuffle", "The film", "Watch"),
        ("TFRecord", "A record", ""),
    ]


def slide(caption):
    return demo.slide({"chain": "range", "say": caption})


def test_a_slides_mark_outlasts_its_file_and_tells_it_from_others():
    own = demo.of("", [*course().lessons["tour"].scenes, slide("a"), slide("b")])
    marks = [scene.mark for scene in demo.from_file("f", demo.as_file(own).encode(), {}).scenes]
    assert marks == [scene.mark for scene in own.scenes]
    assert len(set(marks)) == len(marks)


@pytest.mark.parametrize("seed", range(30))
def test_two_tabs_lose_none_of_each_others_slides(seed):
    draws = random.Random(seed)
    base = [slide(f"old {number}") for number in range(draws.randint(0, 4))]
    sides = [
        [each for each in base if draws.random() < 0.8]
        + [slide(f"{tab} {n}") for n in range(draws.randint(0, 2))]
        for tab in "ab"
    ]
    merged = demo.merged(*(demo.of("", slides) for slides in (base, *sides)))
    wanted = {
        each.say for each in sides[0] + sides[1] if each not in base or all(each in side for side in sides)
    }
    assert sorted(each.say for each in (merged.scenes if merged else ())) == sorted(wanted)


def test_two_tabs_lose_none_of_each_others_progress():
    earlier = Progress(repaired={"a"}, guesses={"a:1": 1}, place=("a", 0))
    ours = Progress(repaired={"a", "b"}, guesses={"a:1": 1, "b:1": 2}, place=("a", 0))
    theirs = Progress(repaired={"a", "c"}, guesses={"a:1": 3}, place=("c", 1))
    both = Progress(repaired={"a", "b", "c"}, guesses={"a:1": 3, "b:1": 2}, place=("c", 1))
    assert ours.merged(earlier, theirs) == theirs.merged(earlier, ours) == both


def test_a_demo_keeps_its_summary_when_two_tabs_add_slides():
    base, ours, theirs = (demo.of("Mine", list(map(slide, said)), "In short") for said in ("a", "ab", "ac"))
    merged = demo.merged(base, ours, theirs)
    assert (merged.summary, len(merged.scenes)) == ("In short", 3)


def test_a_demo_keeps_its_summary_when_it_is_changed():
    visitor = Visitor()
    visitor.teaching.set_demo(demo.of("Mine", [slide("a")], "In short"))
    with changing(visitor, "Ours") as slides:
        slides.append(slide("b"))
    saved = demo.from_file("f", visitor.teaching.demo_file.encode(), {})
    assert (saved.title, saved.summary, len(saved.scenes)) == ("Ours", "In short", 2)
