"""The throughput model, on runs that are made up from arithmetic."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tfdata_playground.changes import Place, Set, insert
from tfdata_playground.engine.plain.lanes import lane_of
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.specs import StageInfo, TensorInfo
from tfdata_playground.views.timeline import prediction
from tfdata_playground.views.timeline.request import Alone, Timeline
from tfdata_playground.views.timeline.traces import for_perfetto


def serial_run(read=0.02, step=0.005, op="PyFunc", computing=False, gaps=(0.02,) * 8):
    """Thirty elements through one plain map, with no prefetch."""
    starts = np.arange(30) * (read + step)
    waits, steps = np.stack([starts, starts + read], 1), np.stack([starts + read, starts + read + step], 1)
    run = Run(waits, steps, [0], 30, steps[-1, 1], False, 30 * read * computing)
    lane = replace(lane_of("map", map(tuple, waits)), stages=("m",), elements=30, ops=((op, 30 * read),))
    stages = [StageInfo("m", "map", 1, TensorInfo("int64", ()), 30, 0, (), parallelizable=True)]
    alone = Alone(np.array(gaps), step)
    return Timeline("CPU:0", "step", True, False, run, run, [lane], None, [], 0, 0, stages, alone, 2, 8)


def milliseconds(timeline, **settings):
    return 1000 / prediction.predict(timeline, replace(prediction.as_measured(timeline), **settings))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 25),
        ({"prefetch": 1}, 20),
        ({"prefetch": 1, "calls": (("m", 2),)}, 10),
        ({"prefetch": 1, "calls": (("m", 8),)}, 5),
        ({"cache_after": "m"}, 5),
        ({"step_seconds": 0.05}, 70),
        ({"cores": 1}, 25),
    ],
)
def test_a_stage_that_sleeps_is_predicted_as_arithmetic_has_it(settings, expected):
    assert milliseconds(serial_run(), **settings) == pytest.approx(expected, rel=0.02)


def test_parallel_calls_are_held_back_by_the_cores_or_by_python():
    eight = {"prefetch": 2, "calls": (("m", 8),)}
    native, python = serial_run(op="DecodeJpeg", computing=True), serial_run(computing=True)
    assert milliseconds(native, **eight) == pytest.approx(10, rel=0.05)
    assert milliseconds(native, **eight, cores=16) == pytest.approx(5, rel=0.05)
    assert milliseconds(python, **eight, cores=16) == pytest.approx(20, rel=0.05)
    assert prediction.cores_to_feed(native) == (4, None)
    assert prediction.cores_to_feed(python)[1].name == "map"


def test_a_deeper_prefetch_helps_only_uneven_batches():
    even, uneven = serial_run(step=0.02), serial_run(step=0.02, gaps=(0.001, 0.001, 0.001, 0.077))
    assert milliseconds(even, prefetch=1) == pytest.approx(milliseconds(even, prefetch=8), rel=0.01)
    assert milliseconds(uneven, prefetch=1) > 1.2 * milliseconds(uneven, prefetch=8)


def test_a_scenario_becomes_the_changes_that_measure_it():
    timeline = serial_run()
    now = prediction.as_measured(timeline)
    assert prediction.changes_for(timeline, replace(now, cores=1, step_seconds=1)) == ()
    assert prediction.changes_for(timeline, replace(now, calls=(("m", 4),), prefetch=2, cache_after="m")) == (
        Set("m", "num_parallel_calls", 4),
        insert("prefetch", Place("m"), buffer_size=2),
        insert("cache", Place("m")),
    )


def test_the_trace_for_perfetto_holds_every_span_in_microseconds():
    spans = [e for e in json.loads(for_perfetto(serial_run()))["traceEvents"] if e["ph"] == "X"]
    assert (len(spans), spans[1]["ts"], spans[1]["dur"]) == (90, 25_000, 20_000)


def test_a_stage_above_a_written_snapshot_costs_nothing():
    timeline = serial_run(op="DecodeJpeg", computing=True)
    snapshot = StageInfo("s", "snapshot", 2, TensorInfo("int64", ()), 30, 0, ("m",))
    two_epochs = replace(timeline.timed, epoch_starts=[0, 15])
    timeline = replace(timeline, stages=[*timeline.stages, snapshot], timed=two_epochs)
    assert milliseconds(timeline, calls=(("m", 8),)) == pytest.approx(milliseconds(timeline))
    assert prediction.cores_to_feed(timeline) == (1, None)
