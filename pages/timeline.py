"""Timeline: a real run against a training step. The verdict and the chart come first; the rest is tabs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.widgets import report, runs, text
from pages.widgets.asking.answers import Answer, Shown
from pages.widgets.asking.asker import Asker
from pages.widgets.components import chart
from pages.widgets.screen import Draw, Screen
from pages.widgets.timing import comparisons, controls, details, service, what_if
from tfdata_playground.analysis.timeline import verdict
from tfdata_playground.figures.run_details import together_figure
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.figures.timeline_page import headline_figures
from tfdata_playground.reports.commands import method
from tfdata_playground.results.probes import Devices
from tfdata_playground.results.timings import Timeline
from tfdata_playground.subject import RunSettings

TABS = ("Stages", "Look inside", "What if", "Tune", "Ladder", "Service")


def ask(asker: Asker) -> Draw:
    devices = asker.devices
    if devices.found is None or devices.chosen is None:
        return _draw_no_device
    settings = RunSettings.of(asker.view, devices.chosen, asker.visitor.own_step)
    requests = [side.subject.timing(settings) for side in asker.sides]
    cancelled = asker.cancelled(requests)
    answers = [
        asker.about(side, request, start=not cancelled)
        for side, request in zip(asker.sides, requests, strict=True)
    ]
    return partial(_draw, answers, cancelled, devices.found, _ask_tab(asker, answers[-1].shown, settings))


def _ask_tab(asker: Asker, shown: Shown[Timeline] | None, settings: RunSettings) -> Draw | None:
    """For the open tab only. Those that start a job are about the chain being edited."""
    if shown is None:
        return None
    tab = asker.tab(TABS)
    if tab == "Stages":
        return partial(_draw_details, details.stages)
    if tab == "Look inside":
        return partial(_draw_details, details.look_inside)
    if shown.stale:
        return lambda _: text.note("This chain has to be timed first.")
    if tab == "What if":
        return what_if.ask(asker, shown.result, settings)
    if tab == "Tune":
        return comparisons.ask_tuning(asker, settings)
    if tab == "Ladder":
        return comparisons.ask_ladder(asker, settings)
    return service.ask(asker)


def _draw_no_device(screen: Screen) -> None:
    if failure := screen.devices.failure:
        text.headline(failure.message, "error")
    else:
        text.headline("Looking for a device…")


def _draw(
    answers: list[Answer[Timeline]], cancelled: bool, devices: Devices, draw_tab: Draw | None, screen: Screen
) -> None:
    known = {answer.side.name: answer.shown for answer in answers if answer.shown}
    seconds = max((shown.result.traced.seconds for shown in known.values()), default=0)
    height = screen.height(300 if screen.comparing else 380)
    for answer in screen.columns(answers):
        with st.container(gap="xsmall"):
            runs.side_failure(screen, answer)
            if answer.shown:
                _timeline(answer.shown, devices, seconds, height, answer.side.name)
            elif not answer.failure:
                text.headline("The run was cancelled." if cancelled else "Timing the chain…")
    if len(known) > 1:
        figure = together_figure({name: shown.result for name, shown in known.items()})
        chart(figure, "together", known["B"].stale, zoom=True)
    controls.draw(screen, [answer.request for answer in answers])
    if draw_tab:
        with screen.tabs(TABS):
            draw_tab(screen)


def _timeline(shown: Shown[Timeline], devices: Devices, seconds: float, height: int, name: str) -> None:
    timeline = shown.result
    text.verdict(verdict(timeline), shown.stale)
    text.figures(headline_figures(timeline, shown.subject.simulated, with_examples=not name))
    chart(timeline_figure(timeline, height, seconds), f"timeline{name}", shown.stale, zoom=True)
    text.note(f"{method(timeline, devices, shown.subject.simulated)} Drag to zoom; double-click to zoom out.")


def _draw_details(draw_side: Callable[[Shown[Timeline], str], None], screen: Screen) -> None:
    known = {answer.side.name: answer.shown for answer in screen.answers if answer.shown}
    for name, column in zip(known, st.columns(len(known), gap="medium"), strict=True):
        with column, report.column(name):
            draw_side(known[name], name)
