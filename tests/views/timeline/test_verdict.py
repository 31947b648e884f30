"""The pace and the cause of a timed run, on runs that are made up from arithmetic."""

import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.lanes import lane_of
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.specs import StageInfo, TensorInfo
from tfdata_playground.views.claims import CouldNotTell, headline
from tfdata_playground.views.timeline.causes import verdict
from tfdata_playground.views.timeline.data import timeline_data
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.reasons import reasons
from tfdata_playground.views.timeline.request import Alone, Timeline
from tfdata_playground.views.timeline.tables import phase_table
from tfdata_playground.views.timeline.totals import three_timings
from tfdata_playground.views.timeline.verdict import arithmetic, figures
from views.timeline import simulation

BATCHES = 20


def run_of(epochs, step, compiling=()):
    """`epochs` holds each epoch's waits. The steps that are `compiling` take a second longer."""
    waits = np.concatenate(epochs)
    steps = step + np.isin(np.arange(len(waits)), compiling)
    ends = np.cumsum(np.stack([waits, steps], 1)).reshape(-1, 2)
    starts = np.cumsum([0, *map(len, epochs[:-1])]).tolist()
    asked = np.stack([ends[:, 0] - waits, ends[:, 0]], 1)
    return Run(asked, ends, starts, len(waits), ends[-1, 1], False, compiled=tuple(compiling))


def timeline_of(run, names=("map",), working=None, prefetched=False):
    """A straight chain. `working` has the spans of each stage, by default all the waits for the first."""
    working = working or {names[0]: run.waits}
    stages = [
        StageInfo(name, name, None, TensorInfo("int64", ()), BATCHES, 0, names[:number][-1:])
        for number, name in enumerate(names)
    ]
    lanes = [replace(lane_of(name, map(tuple, spans)), stages=(name,)) for name, spans in working.items()]
    alone = Alone(step_seconds=float(np.diff(run.steps).min()))
    return Timeline(
        "CPU:0",
        "step",
        True,
        True,
        run,
        run,
        lanes,
        None,
        [],
        0,
        0,
        stages,
        alone,
        prefetched=prefetched,
        epoch_steps=BATCHES,
    )


def even(wait, first=None):
    return [wait if first is None else first, *[wait] * (BATCHES - 1)]


def said(timeline):
    return headline(reasons(timeline)).text


def judged(timeline):
    found = verdict(timeline)
    return found.cause, found.lane and found.lane.name


@pytest.mark.parametrize(
    ("wait", "step", "prefetched", "expected"),
    [
        (0.013, 0.020, False, ("no-overlap", "map")),
        (0.040, 0.020, False, ("slow-stage", "map")),
        (0.013, 0.020, True, ("slow-stage", "map")),
        (0.004, 0.100, True, (None, None)),
        (0.006, 0.100, True, ("slow-stage", "map")),
        (0.0004, 0.0001, False, (None, None)),
    ],
)
def test_a_steady_wait_has_its_cause(wait, step, prefetched, expected):
    assert judged(timeline_of(run_of([even(wait)] * 2, step), prefetched=prefetched)) == expected


def test_a_cache_is_not_blamed_for_the_slow_read_that_it_spares():
    run = run_of([even(0.03), even(0.0007)], 0.001)
    timeline = timeline_of(run, ("map", "cache"), {"map": run.waits[:BATCHES], "cache": run.waits[BATCHES:]})
    assert judged(timeline) == ("first-epoch", "map")
    assert (
        said(timeline)
        == "Only epoch 1 is slow: it waits 600 ms in all, for map. The cache then spares that work."
    )


def test_a_stage_that_works_only_during_the_steps_is_blamed_only_if_a_prefetch_keeps_the_input_going():
    run = run_of([even(0.01)], 0.05)
    timeline = timeline_of(run, ("decode", "map"), {"decode": run.steps, "map": run.waits})
    assert judged(timeline) == ("no-overlap", "map")
    assert judged(replace(timeline, prefetched=True)) == ("slow-stage", "decode")


def test_a_stall_at_the_start_of_every_epoch_is_put_down_to_the_stage_that_fills_the_buffer():
    run = run_of([even(0.0001, first=1)] * 2, 0.005)
    timeline = timeline_of(run, ("map", "shuffle"), {"map": run.waits, "shuffle": run.waits[:1] / 100})
    assert judged(timeline) == ("epoch-start", "map")
    assert said(timeline).endswith("a stall of 1.00 s: it waits for map to fill the buffer of shuffle.")
    assert "busy 9% of epoch 2, with 1.00 s of waiting for its first batch" in arithmetic(timeline).sentence()


def test_one_late_batch_that_the_traced_run_does_not_repeat_is_no_stall():
    steady = timeline_of(run_of([even(0.0001)] * 2, 0.005), ("map", "shuffle"))
    held_up = run_of([even(0.0001), even(0.0001, first=1)], 0.005)
    assert judged(replace(steady, timed=held_up)) == (None, None)


def test_one_compilation_for_a_short_last_batch_is_no_part_of_the_pace():
    plain = run_of([even(0.04)], 0.002)
    compiled = run_of([even(0.04)], 0.002, compiling=[BATCHES - 1])
    assert pace(compiled).seconds == pytest.approx(pace(plain).seconds)
    assert judged(timeline_of(compiled)) == ("slow-stage", "map")


def test_all_steps_of_an_epochs_first_execution_are_its_start_up():
    run = replace(run_of([[0.3] * 4 + [0.02] * 16], 0.002), steps_at_once=4)
    assert (pace(run).wait, pace(run).startup) == pytest.approx((0.02, 1.14))


def test_an_epoch_that_was_cut_off_after_a_few_steps_gives_no_pace():
    run = replace(run_of([even(0.02), [0.1] * 5], 0.002), truncated=True)
    assert (pace(run).epoch, pace(run).wait) == (0, pytest.approx(0.02))


def test_compiling_in_step_after_step_is_the_cause():
    run = run_of([even(0.04)], 0.002, compiling=range(0, BATCHES, 2))
    assert judged(timeline_of(run)) == ("recompiling", None)


SECONDS = st.floats(0.00005, 2)


@given(SECONDS, SECONDS, SECONDS, SECONDS, st.booleans())
def test_the_figures_that_stand_together_add_up_as_they_are_shown(start, first, wait, step, prefetched):
    timeline = timeline_of(run_of([even(first, start), even(wait, start)], step), prefetched=prefetched)
    sentence = arithmetic(timeline).sentence().replace(",", "")
    waited, stepped, total, busy, *_ = map(float, re.findall(r"\d[\d.]*", sentence))
    *times, rate = (
        float(text.replace(",", "").removesuffix(" ms")) for text in figures(timeline, False).values()
    )
    assert times == [waited, stepped, total]
    assert waited + stepped == pytest.approx(total)
    assert busy == pytest.approx(
        100 * BATCHES * stepped / (1000 * start + stepped + (BATCHES - 1) * total), abs=0.51
    )
    assert rate == pytest.approx(1000 / total, rel=0.01)
    assert total / 1000 == pytest.approx(three_timings(timeline)["together"], rel=0.1)


def test_every_claim_about_a_simulated_chain_holds():
    models = [simulation.Model.drawn(random.Random(seed)) for seed in range(400)]
    kinds = Counter(type(simulation.hold(model, simulation.made_up(model))).__name__ for model in models)
    assert kinds.keys() == {"SlowStage", "Stall", "FirstEpoch", "NoOverlap", "KeepsUp"}


@pytest.mark.parametrize("stretch", [1.5, 2.5, 4])
def test_a_busy_machine_makes_up_no_cause(stretch):
    """The maps compute, and other programs stretch each call. The claims must hold for the quiet chain."""
    told = 0
    for seed in range(150):
        quiet = simulation.Model.drawn(random.Random(seed))
        busy = simulation.made_up(replace(quiet, load=quiet.load * stretch, augment=quiet.augment * stretch))
        run = replace(busy.traced, cpu_seconds=sum(lane.work for lane in busy.lanes) / stretch)
        busy = replace(busy, timed=run, traced=run, other_cores=1.8)
        told += not isinstance(simulation.hold(quiet, busy), CouldNotTell)
        assert "The machine was busy" in said(busy)
    assert told > 30


def test_the_phases_add_up_to_the_run():
    run = replace(run_of([even(0.02, first=1.3), [1.3]], 0.005), truncated=True)
    times = [row[1] for row in phase_table(timeline_of(run)).rows[2:]]
    assert times == ["1.30 s", "480 ms", "1.30 s", "5.0 ms"]


def test_a_run_that_waits_only_while_its_cache_fills_is_input_bound():
    run = run_of([even(0.0001, first=2), even(0.0001)], 0.01)
    timeline = timeline_of(run, ("map", "cache"), {"map": run.waits[:1]})
    data = timeline_data(timeline, Devices([], 2), False)
    assert (data["cause"], data["verdict"]) == ("first-epoch", "input-bound")


def test_the_input_alone_has_one_figure_which_holds_its_share_of_the_first_wait():
    alone = Alone(np.full(8, 0.001), step_seconds=0.01, input_seconds=0.03)
    timeline = replace(timeline_of(run_of([even(0.001, first=0.6)] * 2, 0.01)), alone=alone)
    data = timeline_data(timeline, Devices([], 2), False)
    assert data["seconds_per_batch"]["input_alone"] == data["input_seconds"] == 0.03
