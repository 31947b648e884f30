"""Timeline: a real run against a training step. It opens on their overlap, and the rest is behind tabs."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.widgets import drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.timing import comparisons, overlap, recorded, service, what_if
from pages.widgets.timing import settings as run_settings
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.blocks import Headline
from tfdata_playground.views.timeline.figure import cause_blocks, detail_blocks, stepless_blocks
from tfdata_playground.views.timeline.request import PAGE, Timeline, TimelineSettings, TimeRun
from tfdata_playground.views.timeline.tables import stage_table
from tfdata_playground.views.timeline.windows import matching_step_ms
from tfdata_playground.workspace.answers import Answer, can_run


def ask(asker: Asker) -> Draw:
    tab, devices = asker.tab(PAGE), asker.devices
    if devices.found is None or devices.chosen is None:
        return _draw_no_device
    draw_profile = recorded.ask(asker) if tab == "Detail" else None
    timing = TimeRun.of(asker.current.subject, asker.view, devices.chosen, asker.work.own_step)
    timing = replace(timing, device_chosen=devices.was_asked_for)
    work = [replace(timing, target=side.subject.target) for side in asker.sides]
    cancelled = asker.cancelled(work)
    timing = _with_fitting_step(asker, timing, cancelled)
    requests = [replace(timing, target=side.subject.target) for side in asker.sides]
    answers = [
        asker.about(side, request, start=not cancelled, partial=tab == "Overlap")
        for side, request in zip(asker.sides, requests, strict=True)
    ]
    if tab == "Overlap":
        draw_tab = overlap.ask(asker, answers, timing)
    elif draw_profile:
        parts: list[Draw] = [partial(_draw_detail, answers), draw_profile]
        draw_tab = partial(_draw_each, parts[::-1] if asker.work.profile else parts)
    else:
        draw_tab = _ask_comparison(asker, tab, answers[-1].shown, timing)
    return partial(_draw, answers, cancelled, draw_tab, work, timing)


def _with_fitting_step(asker: Asker, timing: TimeRun, cancelled: bool) -> TimeRun:
    """A simulated step that nobody has set is made to suit the chain, once, by a short run without it."""
    memory = asker.work.overlap
    if TimelineSettings.of(asker.view).step != "auto" or timing.step_ms is None:
        return timing
    if memory.step_ms is None and can_run(asker.answers[-1]) and not cancelled:
        job = asker.finished(TimeRun.of_input(asker.current.subject, timing.device))
        if job and job.result:
            memory.step_ms = matching_step_ms(job.result)
    return replace(timing, step_ms=memory.step_ms or timing.step_ms)


def _draw_detail(answers: list[Answer[Timeline]], screen: Screen) -> None:
    seconds = max((answer.shown.result.traced.seconds for answer in answers if answer.shown), default=0)
    for answer in screen.columns(answers):
        if (shown := answer.shown) and shown.result.stepless:
            drawing.draw(
                [*stepless_blocks(shown.result), stage_table(shown.result)], answer.side.name, shown.stale
            )
        elif shown and not shown.result.pending:
            verdict = cause_blocks(shown.result, shown.subject.simulated, Headline)
            detail = detail_blocks(shown.result, screen.height(300 if screen.comparing else 380), seconds)
            drawing.draw([*verdict, *detail], answer.side.name, shown.stale)


def _ask_comparison(asker: Asker, tab: str, shown: Shown[Timeline] | None, timing: TimeRun) -> Draw:
    """These are about the chain being edited."""
    if shown is None or shown.stale or shown.result.stepless:
        return lambda _: text.note("This chain has to be timed first.")
    if tab == "What if":
        return what_if.ask(asker, shown.result, timing)
    parts = [
        comparisons.ask_tuning(asker, timing),
        comparisons.ask_ladder(asker, timing),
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


def _draw(
    answers: list[Answer[Timeline]],
    cancelled: bool,
    draw_tab: Draw,
    work: object,
    timing: TimeRun,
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
    run_settings.draw(screen, answers, work, timing)
