"""Timeline: a real run against a training step. It opens on their overlap, and the rest is behind tabs."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Answer, Shown
from pages.widgets.asking.asker import Asker, can_run
from pages.widgets.screen import Draw, Screen
from pages.widgets.timing import comparisons, details, overlap, recorded, service, what_if
from pages.widgets.timing import settings as run_settings
from tfdata_playground import server
from tfdata_playground.subject import RunSettings
from tfdata_playground.views import tabs
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.windows import matching_step_ms

TABS = tabs.TABS["Timeline"]


def ask(asker: Asker) -> Draw:
    tab, devices = asker.tab(TABS), asker.devices
    if devices.found is None or devices.chosen is None:
        return _draw_no_device
    draw_profile = recorded.ask(asker) if tab == "Detail" else None
    settings = _settings(asker, devices.chosen)
    requests = [side.subject.timing(settings) for side in asker.sides]
    work = [replace(request, step_ms=asker.view.step_ms) for request in requests]
    cancelled = asker.cancelled(work)
    answers = [
        asker.about(side, request, start=not cancelled, partial=tab == "Overlap")
        for side, request in zip(asker.sides, requests, strict=True)
    ]
    if tab == "Overlap":
        draw_tab = overlap.ask(asker, answers, settings)
    elif draw_profile:
        draw_tab = partial(_draw_each, [draw_profile, partial(details.draw, answers)])
    else:
        draw_tab = _ask_comparison(asker, tab, answers[-1].shown, settings)
    return partial(_in_tab, partial(_draw, answers, cancelled, draw_tab, work, settings))


def _settings(asker: Asker, device: str) -> RunSettings:
    """A simulated step that nobody has set is made to suit the chain, once, by a short run without it."""
    work, memory = asker.work, asker.work.overlap
    chosen = work.gpu is not None or server.current().settings.gpu is not None
    settings = replace(RunSettings.of(asker.view, device, work.own_step), device_chosen=chosen)
    if asker.view.step != "auto" or settings.step_ms is None:
        return settings
    if memory.step_ms is None and can_run(asker.answers[-1]) and work.cancelled is None:
        job = asker.finished(asker.current.subject.input_timing(device))
        if job and job.result:
            memory.step_ms = matching_step_ms(job.result)
    return replace(settings, step_ms=memory.step_ms or settings.step_ms)


def _ask_comparison(asker: Asker, tab: str, shown: Shown[Timeline] | None, settings: RunSettings) -> Draw:
    """These are about the chain being edited."""
    if shown is None or shown.stale:
        return lambda _: text.note("This chain has to be timed first.")
    if tab == "What if":
        return what_if.ask(asker, shown.result, settings)
    parts = [
        comparisons.ask_tuning(asker, settings),
        comparisons.ask_ladder(asker, settings),
        service.ask(asker),
    ]
    return partial(_draw_each, parts)


def _draw_each(parts: list[Draw], screen: Screen) -> None:
    with st.container(gap="small"):
        for draw in parts:
            with st.container(gap="xsmall"):
                draw(screen)


def _draw_no_device(screen: Screen) -> None:
    if failure := screen.devices.failure:
        text.headline(failure.message, "error")
    else:
        text.headline("Looking for a device…")


def _in_tab(draw: Draw, screen: Screen) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        draw(screen)


def _draw(
    answers: list[Answer[Timeline]],
    cancelled: bool,
    draw_tab: Draw,
    work: object,
    settings: RunSettings,
    screen: Screen,
) -> None:
    with st.container(gap="xsmall"):
        for answer in answers:
            runs.side_failure(screen, answer)
        shown = answers[-1].shown
        if cancelled:
            text.headline("The run was cancelled.", "concern")
        elif shown is None and not answers[-1].failure:
            text.headline("Timing the chain…")
        else:
            st.empty()  # or that sentence would stay above the result until the whole page is drawn
    draw_tab(screen)
    run_settings.draw(screen, answers, work, settings)
