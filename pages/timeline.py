"""Timeline: a real run against a training step."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import chart
from pages.widgets.controls import bound
from pages.widgets.header import chosen_device
from pages.widgets.screen import Screen, Shown
from pages.widgets.sides import Side
from tfdata_playground import words
from tfdata_playground.analysis.timeline import totals, verdict
from tfdata_playground.engine.requests import TimeRun
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.reports import method
from tfdata_playground.results import Devices, Timeline

STEPS = {"keras": "Real Keras step", "simulated": "Simulated step"}


def show(screen: Screen) -> None:
    device, view = chosen_device(screen), screen.view
    if device is None or screen.devices is None:
        failure = screen.device_job.failure
        text.headline(
            failure.message if failure else "Looking for a device…", "error" if failure else "plain"
        )
        return
    step_ms = view.step_ms if view.step == "simulated" else None
    requests = [TimeRun(side.target, device, step_ms, view.epochs) for side in screen.sides]
    cancelled = st.session_state.get("cancelled") == requests
    places, results = [], []
    for side, request in zip(screen.columns(), requests, strict=True):
        places.append(st.container(gap="xsmall"))
        with places[-1]:
            results.append(screen.show(side, request, run=not cancelled))
    seconds = max((shown.result.traced.seconds for shown in results if shown), default=0)
    for side, place, shown in zip(screen.sides, places, results, strict=True):
        with place:
            if shown:
                _timeline(shown, side, screen.devices, seconds, 340 if screen.comparing else 450)
            elif not side.failure:
                text.headline("The run was cancelled." if cancelled else "Timing the chain…")
    _controls(screen, requests)


def _timeline(shown: Shown[Timeline], side: Side, devices: Devices, seconds: float, height: int) -> None:
    timeline, found = shown.result, totals(shown.result)
    text.verdict(verdict(timeline), shown.stale)
    kind = "simulated" if timeline.step_simulated or shown.side.simulated else "measured"
    text.figures(
        {
            "waiting for input": f"{found.wait_share:.0%}",
            f"{'batches' if timeline.batched else 'steps'} a second": words.number(found.batches_per_second),
            "examples a second": words.number(found.examples_per_second),
            f"in all, {kind}": words.duration(timeline.timed.seconds),
        }
    )
    chart(timeline_figure(timeline, height, seconds), f"timeline{side.name}", shown.stale, zoom=True)
    text.note(f"{method(timeline, devices, shown.side.simulated)} Drag to zoom; double-click to zoom out.")


def _controls(screen: Screen, requests: list[TimeRun]) -> None:
    view, look = screen.view, screen.visitor.look

    def cancel() -> None:
        st.session_state["cancelled"] = requests
        screen.scheduler.cancel(screen.visitor.id)

    def run_again() -> None:
        st.session_state["cancelled"] = None
        screen.run_again()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        step = bound("step", view.step, lambda value: look(step=value))
        st.segmented_control("Step", list(STEPS), format_func=STEPS.__getitem__, required=True, **step)
        if view.step == "simulated":
            length = bound("step_ms", view.step_ms, lambda value: look(step_ms=value))
            st.number_input("Milliseconds", 0.0, 10_000.0, step=5.0, format="%g", width=150, **length)
        st.number_input(
            "Epochs", 1, 10, width=130, **bound("epochs", view.epochs, lambda value: look(epochs=value))
        )
        if screen.pending:
            st.button("Cancel", icon=":material/stop:", on_click=cancel)
        else:
            st.button("Run again", key="time again", icon=":material/replay:", on_click=run_again)
