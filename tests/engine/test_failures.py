"""Bad input gets the stage and the cause, the stages above still show, and the next run works."""

import contextlib
from dataclasses import replace

import psutil
import pytest
from PIL import Image

from support import dying, photo_folder, stage, target, until
from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.build.request import PreviewStages, TakeElements
from tfdata_playground.views.images.request import WatchPictures
from tfdata_playground.views.shuffle.request import ReadOrder
from tfdata_playground.views.timeline.request import TimeRun

FOR_EVER = stage("repeat", count=None)
STUCK = straight("range", FOR_EVER, stage("skip", count=2 * 10**9))


@pytest.fixture(autouse=True)
def the_next_run_works(engine):
    yield
    assert engine.elements(straight(stage("range", stop=2))) == [0, 1]


@pytest.fixture
def limited(scheduler, monkeypatch):
    return lambda **limits: monkeypatch.setattr(scheduler, "limits", replace(scheduler.limits, **limits))


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        (["range", FOR_EVER, stage("filter", expression="x < 0")], "endless input"),
        (["range", stage("shuffle", buffer_size=10**9)], "would take about 24 GB"),
        (["sample", "decode", FOR_EVER, stage("shuffle", buffer_size=10**6)], "Lower buffer_size"),
        (["sample", "decode", "batch"], "must share one shape, but these are 1"),
        (["sample", "decode", stage("random_crop", height=500)], "larger than the image"),
        (["range", "shuffle", stage("map", expression="x * 0.5")], "Cast one, as in float(x)"),
        (["range", "batch", stage("filter", expression="x > 1")], "one True or False"),
        (["range", "map", stage("map", expression="1 // (x - 3)", num_parallel_calls=2)], "It failed on 3"),
        (["range", "map", stage("filter", expression="1 // (x - 3) > 0")], "divided by zero"),
    ],
)
def test_a_failing_stage_is_named_and_the_stages_above_still_show(engine, stages, cause):
    job = engine.failing(straight(*stages, stage("take", count=99), "prefetch"))
    assert job.failure.stage == f"s{len(stages)}"
    assert cause in job.failure.message
    assert all(job.result.samples[f"s{number}"].elements for number in range(1, len(stages)))


@pytest.mark.parametrize("probe", [PreviewStages, TakeElements, WatchPictures, TimeRun])
@pytest.mark.parametrize(("reader", "keep"), [("auto", 0), ("auto", 900), ("tensorflow", 900)])
def test_a_broken_image_is_named_by_every_probe(engine, tmp_path, probe, reader, keep):
    broken = photo_folder(tmp_path, suffix=".jpg") / "bee" / "2.jpg"
    broken.write_bytes(broken.read_bytes()[:keep])
    decode = stage("decode", reader=reader, num_parallel_calls=2)
    failure = engine.job(
        probe, straight(stage("folder", path=str(tmp_path)), decode, "resize", "batch")
    ).failure
    assert failure.stage == "s2"
    assert str(broken) in failure.message
    assert "Traceback" not in failure.message


@pytest.mark.parametrize("probe", [TakeElements, ReadOrder, WatchPictures, TimeRun])
def test_an_endless_wait_is_named_by_every_probe(engine, probe):
    failure = engine.job(
        probe, straight("range", FOR_EVER, stage("filter", expression="x < 0"), "batch")
    ).failure
    assert (failure.stage, failure.kind) == ("s3", "error")


def test_an_image_past_the_pixel_limit_is_refused_from_its_header(engine, tmp_path):
    Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    failure = engine.failing(straight(stage("folder", path=str(tmp_path)), "decode")).failure
    assert "more than 120,000,000 pixels" in failure.message


def test_a_run_that_never_yields_is_killed_at_the_limit(engine, limited):
    limited(preview_seconds=2)
    job = engine.failing(STUCK)
    assert (job.failure.stage, job.failure.kind) == ("s3", "limit")
    assert set(job.result.samples) == {"s1", "s2"}


def test_a_slow_filter_is_stopped_with_its_tally(engine, limited):
    limited(preview_seconds=4)
    failure = engine.failing(
        straight(stage("range", stop=10**15), stage("filter", expression="x < 0"))
    ).failure
    assert failure.stage == "s2"
    assert "and given 0 when the run was stopped at the time limit of 4 s" in failure.message


def test_a_run_is_killed_at_the_memory_limit(engine, script, limited):
    limited(memory_bytes=600_000_000)
    failure = engine.failing(script("import time\nheld = np.ones(10**8)\ntime.sleep(60)")).failure
    assert "memory limit of 600 MB" in failure.message


def test_a_worker_killed_in_mid_run_is_reported(scheduler):
    job = scheduler.submit(JobLane("visitor"), PreviewStages(target(STUCK), follow=1))
    until(lambda: job.stage == "s3")
    psutil.Process(scheduler.worker_pids()[0]).kill()
    job.finished.wait()
    assert (job.failure.stage, job.failure.kind) == ("s3", "lost")


def test_a_worker_killed_while_idle_is_replaced_in_silence(engine, scheduler):
    engine.elements(straight("range"))
    worker = psutil.Process(scheduler.worker_pids()[0])
    worker.kill()
    worker.wait()
    assert len(engine.elements(straight("range"))) == 12


def test_a_job_outlives_the_workers_that_die_before_they_take_it_up(engine, scheduler):
    engine.elements(straight("range"))
    own = scheduler.worker_pids()[0]
    with dying(psutil.Process(own).parent()):
        job = scheduler.submit(JobLane("visitor"), TakeElements(target(straight(stage("range", start=5))), 2))
        until(lambda: scheduler.position(job) is None)
        assert not job.finished.wait(0.2)
    job.finished.wait()
    assert (job.failure, job.result) == (None, [5, 6])


def test_a_spare_killed_while_it_starts_is_replaced(engine, scheduler, script):
    engine.elements(straight("range"))
    supervisor = psutil.Process(scheduler.worker_pids()[0]).parent()
    engine.elements(script("ds = tf.data.Dataset.range(2)"))  # it uses up the spare
    with dying(supervisor):
        job = scheduler.submit(JobLane("visitor"), TakeElements(target(straight(stage("range", start=6))), 2))
    job.finished.wait()
    assert (job.failure, job.result) == (None, [6, 7])


def test_a_visitors_new_job_replaces_the_old_one_unless_another_wants_it(scheduler):
    first, second = JobLane("first"), JobLane("second")
    old = scheduler.submit(first, PreviewStages(target(STUCK), follow=2))
    assert scheduler.submit(second, old.request) is old
    until(lambda: old.stage == "s3")
    new = scheduler.submit(first, TakeElements(target(straight("range")), 3))
    assert not old.finished.wait(0.8)
    scheduler.cancel(second)
    new.finished.wait()
    assert (old.failure.kind, new.result) == ("cancelled", [0, 1, 2])
    assert scheduler.submit(JobLane("third"), new.request) is new


def test_previews_go_on_during_a_timed_run_which_records_them_and_queues_others(engine, scheduler):
    slow = scheduler.submit(JobLane("first"), TimeRun(target(straight("range")), step_ms=150))
    queued = scheduler.submit(JobLane("second"), TimeRun(target(straight("range")), step_ms=0.1))
    until(lambda: slow.progress > 0)
    assert engine.elements(straight("range"), count=1) == [0]
    assert slow.done or not queued.started
    queued.finished.wait()
    assert (slow.result.other_jobs, queued.result.other_jobs) == (1, 0)


@pytest.mark.parametrize(
    ("body", "cause", "line"),
    [
        ("x = 1\nraise KeyError('oops')", "KeyError: 'oops'", 4),
        ("import sys; sys.exit(3)", "exited (3)", 3),
        ("def (", "SyntaxError", 3),
        ("train = tf.data.Dataset.range(2)", "Its Datasets are train", None),
        ("ds = [1]", "of type list, not a tf.data.Dataset", None),
        ("ds = tf.data.Dataset.range(2)\nds = ds.map(lambda x: x + missing)", "NameError: name 'missing'", 4),
    ],
)
def test_a_broken_script_gives_its_line_and_cause(engine, script, body, cause, line):
    failure = engine.failing(script(body)).failure
    assert cause in failure.message
    assert failure.line == line


def test_what_a_script_changes_does_not_reach_the_next_run(engine, script):
    engine.elements(script("tf.data.Dataset.range = None\nds = tf.data.Dataset.from_tensors(1)"))
    assert len(engine.elements(straight("range"))) == 12


def test_spawned_workers_serve_where_there_is_no_fork_and_stop_with_their_scheduler():
    with contextlib.closing(Scheduler(warm=False, fork=False)) as spawning:
        assert spawning.run(TakeElements(target(straight("range")), 2)).result == [0, 1]
        worker = psutil.Process(spawning.worker_pids()[0])
    assert not worker.is_running()


def test_a_shuffle_of_a_repeated_cache_is_not_taken_to_copy_its_elements(engine):
    photos = "sample", stage("take", count=2), "decode", stage("resize", height=999, width=999)
    rest = FOR_EVER, stage("shuffle", buffer_size=5_000)
    assert engine.job(TakeElements, straight(*photos, "cache", *rest), count=0).failure is None
    assert "Lower buffer_size" in engine.job(TakeElements, straight(*photos, *rest), count=0).failure.message
