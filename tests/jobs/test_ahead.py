"""Results that are there before they are asked for: stored ones, and those run while the app is idle."""

import contextlib
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from pages.widgets.asking import neighbours
from support import ROOT, photo_folder, until
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.jobs import store
from tfdata_playground.jobs.guesser import Guesser
from tfdata_playground.jobs.queues import Job, JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.jobs.store import Store
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.orders.moves import swapped_pairs
from tfdata_playground.views.timeline.request import TimeRun

STUCK = "range(stop=1); repeat(count=None); skip(count=2000000000)"
SAVE_A_TOUR = """
import sys
from pathlib import Path
from tfdata_playground.access import Access
from tfdata_playground.jobs.queues import Job
from tfdata_playground.jobs.store import Store
from tfdata_playground.lessons import rehearsal
from tfdata_playground.lessons.course import course
from tfdata_playground.limits import Limits

folder, uploads = map(Path, sys.argv[1:])
store, access = Store(folder), Access((folder,), uploads=uploads)
for scene in (scene for lesson in course().lessons.values() for scene in lesson.scenes):
    for request in rehearsal.requests(scene, access, Limits(), "CPU:0"):
        store.save(Job(request, "a result"))
"""


def preview(chain):
    return PreviewStages(DocumentSubject.of(parse(chain)).target)


def test_a_kept_result_outlasts_a_restart_until_it_is_forgotten(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "_store", Store(tmp_path / "results"))
    early, late, other = (preview(f"range(stop={stop})") for stop in (71, 72, 73))
    scheduler.keep(early)
    first = [scheduler.run(request) for request in (early, late, other)]
    scheduler.keep(late)
    with contextlib.closing(Scheduler(warm=False, store=Store(tmp_path / "results"))) as restarted:
        again = [restarted.finished(request) for request in (early, late, other)]
        assert [repr((job.result, job.built)) for job in again[:2]] == [
            repr((job.result, job.built)) for job in first[:2]
        ]
        assert again[2] is None
        restarted.forget(early)
        assert restarted.finished(early) is None
    assert (tmp_path / "results").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_every_lessons_results_are_found_by_another_process(tmp_path):
    def names_after(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": str(ROOT / "core")}
        subprocess.run([sys.executable, "-c", SAVE_A_TOUR, tmp_path, seed], env=environment, check=True)
        return sorted(tmp_path.iterdir())

    first = names_after("1")
    assert len(first) > 50
    assert names_after("2") == first


def test_a_stored_result_is_not_used_for_changed_files_when_damaged_or_when_old(tmp_path):
    photos, kept = photo_folder(tmp_path / "photos"), Store(tmp_path / "results")

    def request():
        forget_surveys()
        return preview(f"folder(path={str(photos)!r})")

    kept.save(Job(before := request(), "a result"))
    assert kept.load(request()).result == "a result"
    next(photos.rglob("*.*g")).unlink()
    assert kept.load(request()) is None

    (file,) = (tmp_path / "results").iterdir()
    file.write_bytes(file.read_bytes()[:9])
    assert kept.load(before) is None
    os.utime(file, (0, time.time() - store.KEPT_SECONDS - 1))
    Store(tmp_path / "results")
    assert not file.exists()


def test_a_folder_that_others_can_write_is_not_read(tmp_path):
    Store(folder := tmp_path / "results").save(Job(preview("range"), "a result"))
    assert Store(folder).load(preview("range")).result == "a result"
    folder.chmod(0o777)
    assert Store(folder).load(preview("range")) is None


def test_a_store_that_cannot_be_written_keeps_nothing(tmp_path):
    (tmp_path / "file").touch()
    (kept := Store(tmp_path / "file/results")).save(Job(preview("range"), "a result"))
    assert kept.load(preview("range")) is None


def test_a_guess_gives_way_to_a_timed_run_and_the_next_one_follows_it(scheduler, monkeypatch):
    monkeypatch.setattr("tfdata_playground.jobs.guesser.GUESS_SECONDS", 600)
    stuck, likely = preview(STUCK), preview("range(stop=74)")
    Guesser(scheduler).anticipate([stuck, likely])
    until(lambda: scheduler._guessed and scheduler._guessed.request == stuck and scheduler._guessed.started)
    guess = scheduler._guessed
    timed = scheduler.run(TimeRun(preview("range(stop=75); batch").target, step_ms=1, seconds=0.2))
    assert (guess.failure.kind, timed.failure, timed.overlapped) == ("cancelled", None, 0)
    until(lambda: scheduler.finished(likely))
    assert scheduler.finished(likely).asked_at >= timed.finished_at


def test_a_slow_guess_is_given_up(scheduler):
    Guesser(scheduler).anticipate([stuck := preview(STUCK.replace("stop=1", "stop=2"))])
    until(lambda: scheduler._guessed and scheduler._guessed.request == stuck and scheduler._guessed.done)
    assert scheduler._guessed.failure.kind == "cancelled"


def test_nobody_moves_back_in_the_queue_for_long_jobs(scheduler):
    def ask(visitor, number):
        request = TimeRun(preview(f"range(stop={number}); batch").target, step_ms=1, seconds=0.2)
        return scheduler.submit(JobLane(visitor), request)

    ask("ada", 80).finished.wait()
    jobs = [ask(visitor, 81 + number) for number, visitor in enumerate(["bo", "ada", "cy"])]
    until(lambda: all(job.done for job in jobs))
    assert jobs == sorted(jobs, key=lambda job: job.finished_at)


@pytest.mark.parametrize("name", PRESETS)
def test_an_examples_neighbours_differ_from_it_by_one_swap(name):
    subject = DocumentSubject.of(PRESETS[name])
    order = tuple(node.id for node in subject.nodes)
    for other in neighbours.swapped(subject):
        assert len(swapped_pairs(order, tuple(node.id for node in other.nodes))) == 1


@pytest.mark.slow
def test_the_start_of_a_worker_does_not_make_a_chain_count_as_slow(scheduler, monkeypatch):
    """The swaps of a slow chain are not run ahead."""
    start, late = scheduler._new_worker, []

    def start_an_hour_later(*arguments):
        late.append(3_600)
        return start(*arguments)

    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(late))
    monkeypatch.setattr(scheduler, "_new_worker", start_an_hour_later)
    monkeypatch.setattr("tfdata_playground.jobs.scheduler.time", clock)
    scheduler._retire(scheduler._light[0])
    job = scheduler.run(preview("range(stop=7719)"))
    assert (job.failure, late) == (None, [3_600])
    assert 0 < job.seconds < 3_600
