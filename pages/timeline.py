"""Timeline: a real run against a training step. The verdict and the chart come first; the rest is tabs."""

from dataclasses import fields

import streamlit as st

from pages.widgets import report, text
from pages.widgets.components import chart
from pages.widgets.header import chosen_device
from pages.widgets.screen import Screen, Shown
from pages.widgets.timing import comparisons, controls, details, service, what_if
from tfdata_playground import words
from tfdata_playground.analysis.timeline import three_timings, totals, verdict
from tfdata_playground.figures.run_details import together_figure
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.jobs.requests import Timed, TimeRun
from tfdata_playground.reports.commands import method
from tfdata_playground.results.probes import Devices
from tfdata_playground.results.timings import Timeline

TABS = ("Stages", "Look inside", "What if", "Tune", "Ladder", "Service")


def show(screen: Screen) -> None:
    device = chosen_device(screen)
    if device is None or screen.devices is None:
        failure = screen.device_job.failure
        text.headline(
            failure.message if failure else "Looking for a device…", "error" if failure else "plain"
        )
        return
    requests = [side.timing(screen.view, device, screen.visitor.own_step) for side in screen.sides]
    cancelled = screen.cancelled(requests)
    places, results = [], []
    for side, request in zip(screen.columns(), requests, strict=True):
        places.append(st.container(gap="xsmall"))
        with places[-1]:
            results.append(screen.show(side, request, run=not cancelled))
    seconds = max((shown.result.traced.seconds for shown in results if shown), default=0)
    for side, place, shown in zip(screen.sides, places, results, strict=True):
        with place, report.column(side.name):
            if shown:
                _timeline(
                    shown, screen.devices, seconds, screen.height(300 if screen.comparing else 380), side.name
                )
            elif not side.failure:
                text.headline("The run was cancelled." if cancelled else "Timing the chain…")
    known = [shown for shown in results if shown]
    if len(known) > 1:
        chart(
            together_figure(dict(zip("AB", (s.result for s in known), strict=True))),
            "together",
            known[1].stale,
            zoom=True,
        )
    controls.draw(screen, requests)
    if results[-1]:
        _tabs(screen, known, requests[-1])


def _timeline(shown: Shown[Timeline], devices: Devices, seconds: float, height: int, name: str) -> None:
    timeline = shown.result
    text.verdict(verdict(timeline), shown.stale)
    kind = "simulated" if timeline.step_simulated or shown.side.simulated else "measured"
    found, unit = totals(timeline), "batches" if timeline.batched else "steps"
    timings = {label: words.duration(each) for label, each in three_timings(timeline).items()}
    rates = {f"{unit} a second, {kind}": words.number(found.batches_per_second)}
    rates |= {} if name else {"examples a second": words.number(found.examples_per_second)}
    text.figures(timings | rates)
    chart(timeline_figure(timeline, height, seconds), f"timeline{name}", shown.stale, zoom=True)
    text.note(f"{method(timeline, devices, shown.side.simulated)} Drag to zoom; double-click to zoom out.")


def _tabs(screen: Screen, results: list[Shown[Timeline]], request: TimeRun) -> None:
    """Only the open one is drawn. Those that start a job are about the chain being edited."""
    name, tab = screen.tabs(TABS)
    with tab:
        if name in ("Stages", "Look inside"):
            for shown, column in zip(results, st.columns(len(results), gap="medium"), strict=True):
                with column, report.column(shown.side.name):
                    (details.stages if name == "Stages" else details.look_inside)(shown)
        elif results[-1].stale:
            text.note("This chain has to be timed first.")
        elif name == "What if":
            what_if.draw(screen, results[-1].result, request)
        elif name == "Service":
            service.draw(screen)
        else:
            timed = {
                field.name: getattr(request, field.name) for field in fields(Timed) if field.name != "target"
            }
            (comparisons.tune if name == "Tune" else comparisons.ladder)(screen, timed)
