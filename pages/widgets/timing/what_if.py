"""The tab that predicts the throughput with other settings, and measures it."""

import zlib
from dataclasses import replace

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.on_demand import on_demand
from pages.widgets.screen import Screen
from tfdata_playground.analysis import prediction
from tfdata_playground.analysis.timeline import epochs
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.tables import rungs_html
from tfdata_playground.jobs.requests import TimeRun
from tfdata_playground.reports import timing_summaries
from tfdata_playground.results.timings import Rung, Timeline


def draw(screen: Screen, timeline: Timeline, request: TimeRun) -> None:
    now = prediction.as_measured(timeline)
    settings, answer = st.columns([2, 3], gap="medium")
    with settings:
        scenario = _scenario(timeline, now, f"{zlib.crc32(repr((request, now)).encode())}")
    with answer:
        rungs = [
            Rung.of("as it is, measured", [_rate(timeline)]),
            Rung.of("predicted", [prediction.predict(timeline, scenario)]),
        ]
        place = st.container()
        changes = prediction.changes_for(timeline, scenario)
        with st.container(horizontal=True, gap="xsmall"):
            measured = _measure(screen, timeline, request, scenario)
            st.button("Use these stages", disabled=not changes, on_click=screen.visitor.change, args=changes)
        rungs += [Rung.of("measured", [_rate(measured)])] if measured else []
        with place:
            picture(rungs_html("Batches a second, once running", rungs), "what if", False)
        notes = [timing_summaries.cores_needed(timeline)]
        if (
            scenario.cache_after not in (None, now.cache_after)
            and len((measured or timeline).timed.epoch_starts) < 2
        ):
            notes.append(
                "The prediction is for a full cache, which a run that ends in epoch 1 does not have."
            )
        if scenario.cache_after != now.cache_after:
            notes.append("A cache below a shuffle or an augmentation freezes it. The Doctor will say so.")
        text.note(" ".join(notes))


def _rate(timeline: Timeline) -> float:
    return 1 / epochs(timeline.timed)[-1].seconds_per_batch


def _scenario(timeline: Timeline, now: prediction.Scenario, key: str) -> prediction.Scenario:
    """`key` differs for each run, so the controls start from that run's settings."""
    names = {stage.key: f"{number}. {stage.name}" for number, stage in enumerate(timeline.stages, 1)}
    with st.container(horizontal=True, gap="xsmall"):
        calls = tuple(
            (
                stage,
                st.number_input(
                    f"{names[stage].replace('.', ':')}, calls".replace("_", r"\_"),
                    1,
                    256,
                    count,
                    key=f"calls {stage} {key}",
                    width=170,
                ),
            )
            for stage, count in now.calls
        )
        depth = st.number_input("Prefetch", 0, 1000, min(1000, now.prefetch), key=f"depth {key}", width=170)
        places = [None, *(s.key for s in timeline.stages if s.name != "cache" and s.cardinality != -1)]
        cache = st.selectbox(
            "Cache after",
            places,
            places.index(now.cache_after) if now.cache_after in places else 0,
            format_func=lambda stage: names.get(stage or "", "no cache"),
            placeholder="no cache",
            key=f"cache {key}",
            width=170,
        )
        cores = st.number_input("Cores", 1, 1024, now.cores, key=f"cores {key}", width=170)
        shown = round(now.step_seconds * 1000, 1)
        step = st.number_input(
            "Step, ms", 0.0, max(10_000.0, shown), shown, 1.0, "%g", key=f"step {key}", width=170
        )
    return prediction.Scenario(calls, depth, cache, cores, now.step_seconds if step == shown else step / 1000)


def _measure(
    screen: Screen, timeline: Timeline, request: TimeRun, scenario: prediction.Scenario
) -> Timeline | None:
    """Another step time is measured with a simulated step."""
    try:
        target = screen.current.target_with(prediction.changes_for(timeline, scenario))
    except PlaygroundError as error:
        text.note(str(error))
        return None
    request = replace(
        request, target=target, cores=scenario.cores if scenario.cores != timeline.cores else None
    )
    if scenario.step_seconds != timeline.alone.step_seconds:
        request = replace(request, step_ms=scenario.step_seconds * 1000)
    if scenario == prediction.as_measured(timeline):
        st.button("Measure it", disabled=True, help="Change a setting first.")
        return None
    too_many = f"This machine has {timeline.cores} cores." if scenario.cores > timeline.cores else ""
    return on_demand(screen, "Measure it", request, too_many)
