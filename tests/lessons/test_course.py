"""Every lesson is run, and each of its claims is checked."""

from unittest.mock import Mock

import pytest

from support import judged, until
from tfdata_playground.access import Access
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.lessons import demo, rehearsal
from tfdata_playground.lessons.course import TOURS, course, guide
from tfdata_playground.lessons.lesson_file import scene_named
from tfdata_playground.limits import Limits
from tfdata_playground.views.links import PAGES

LESSONS = course().lessons
SAMPLES_ONLY = Access(roots=())


def outcomes(scheduler, scene, solved=False):
    return dict(judged(scheduler, scene, scene.solved if solved else scene.workspace.pipeline))


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_each_claim_holds_and_each_task_needs_its_repair(scheduler, name):
    for number, scene in enumerate(LESSONS[name].scenes, 1):
        found = outcomes(scheduler, scene, solved=bool(scene.task))
        assert not {sentence: outcome for sentence, outcome in found.items() if not outcome.holds}, number
        if scene.task:
            assert not all(outcome.holds for outcome in outcomes(scheduler, scene).values()), number


def test_each_lesson_asks_explains_and_then_sets_a_repair():
    assert course().problems == []
    lessons = [lesson for name, lesson in LESSONS.items() if name not in TOURS]
    assert len(lessons) >= 16
    for lesson in lessons:
        assert lesson.scenes[0].ask, lesson.title
        assert lesson.scenes[-1].task, lesson.title
        assert all(scene.say and scene.claims for scene in lesson.scenes), lesson.title


def test_each_line_of_the_guide_has_its_example():
    for row in (*guide().order, *guide().symptoms):
        assert scene_named(row.example, LESSONS)


def test_a_lesson_that_is_computed_ahead_leaves_nothing_to_run(scheduler):
    lesson = LESSONS["tfrecord"]
    ahead = rehearsal.Rehearsal(lesson, scheduler, SAMPLES_ONLY, "CPU:0")
    until(lambda: ahead.progress == 1)
    wanted = [
        each
        for scene in lesson.scenes
        for each in rehearsal.requests(scene, SAMPLES_ONLY, scheduler.limits, "CPU:0")
    ]
    assert len(wanted) > 3
    assert all(map(scheduler.finished, wanted))


def test_the_tours_take_10_and_30_minutes_and_show_overlap_orders_and_batch():
    assert sorted(LESSONS[name].minutes for name in TOURS) == [10, 30]
    for name in TOURS:
        views = {(s.page, PAGES[s.page].open_tab(s.workspace.view.tab)) for s in LESSONS[name].scenes}
        assert views >= {("Timeline", "Overlap"), ("Orders", ""), ("Images", "Batch")}


def rehearsed(page, failure=None, **options):
    """A lesson of one scene that has been computed ahead, and the requests that it made."""
    lesson = demo.of("", [demo.slide({"chain": "range; batch", "page": page})])
    workers = Mock(limits=Limits(), **{"run.return_value": Mock(result=None, failure=failure)})
    ahead = rehearsal.Rehearsal(lesson, workers, SAMPLES_ONLY, "GPU:1", **options)
    until(lambda: ahead.progress == 1)
    return ahead, [call.args[0] for call in workers.run.call_args_list]


@pytest.mark.parametrize("chosen", [False, True])
def test_a_lesson_is_timed_on_the_device_that_was_chosen(chosen):
    _, (request,) = rehearsed("Timeline", chosen=chosen)
    assert (request.device, request.device_chosen) == ("GPU:1", chosen)


@pytest.mark.parametrize(("kind", "whole"), [("error", True), ("lost", False)])
def test_a_lesson_is_not_ready_if_a_run_was_lost_with_its_worker(kind, whole):
    ahead, _ = rehearsed("Build", Failure("It stopped.", kind=kind))
    assert ahead.is_whole == whole
