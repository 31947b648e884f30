"""The settings that all timed runs share: the step, and how long a run is."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state.work import Work
from tfdata_playground import server
from tfdata_playground.engine.plain.requests import BACKENDS, MODELS
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject.opening import open_step
from tfdata_playground.views.timeline.method import method
from tfdata_playground.views.timeline.request import MAX_STEP_MS, Timeline, TimelineSettings, TimeRun
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Look, look

STEPS = {
    "auto": "Real step: yours, or a small model",
    **{kind: f"Real step: {name}" for kind, name in MODELS.items()},
    "simulated": "Simulated GPU",
    "own": "Your model or step function",
}


def draw(screen: Screen, answers: Sequence[Answer[Timeline]], work: object, timing: TimeRun) -> None:
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        with st.expander("The step, the length of a run, and the method"):
            _settings(screen, timing)
            for answer in answers:
                if answer.shown and screen.devices.found:
                    sentences = method(
                        answer.shown.result, screen.devices.found, answer.shown.subject.simulated
                    )
                    text.note(f"{answer.side.name}: {sentences}" if answer.side.name else sentences)
        runs.cancel_or_run_again(screen, work)


def _settings(screen: Screen, timing: TimeRun) -> None:
    view, work = TimelineSettings.of(screen.view), screen.work
    if work.own_step_name is not None:
        chosen = "own"
    elif timing.step_ms is not None:
        chosen = "simulated"
    else:
        chosen = view.model
    shared = server.current().settings.shared
    steps = {step: label for step, label in STEPS.items() if step != "own" or not shared}
    with st.container(key="settings", horizontal=True, vertical_alignment="bottom"):
        controls.choice("Step", chosen, steps, partial(_choose, work, timing), width=270)
        if work.own_step_name is not None:
            offer = partial(_open_own, work)
            controls.text(
                "Runs this script", work.own_step_name, offer, placeholder="train.py:model", width=200
            )
        elif chosen == "simulated":
            controls.number("Milliseconds", timing.step_ms, 0.0, MAX_STEP_MS, simulated_step, step=5)
        elif len(backends := [name for name in BACKENDS if name == view.backend or find_spec(name)]) > 1:
            controls.choice("Keras backend", view.backend, backends, controls.setting("backend"), width=150)
        controls.settings(view)


def simulated_step(milliseconds: float) -> Look:
    return look(step="simulated", step_ms=milliseconds)


def _choose(work: Work, timing: TimeRun, step: str) -> Look | None:
    work.own_step, work.own_step_name = None, None
    if step == "own":
        work.own_step_name = ""
        return None
    if step == "simulated":
        return look(
            step="auto" if timing.device.startswith("CPU") and not isinstance(timing.target, Script) else step
        )
    return look(step="keras", model=step)


def _open_own(work: Work, name: str) -> None:
    work.own_step, work.own_step_name = None, name
    try:
        work.own_step = open_step(name, visitor_access())
    except PlaygroundError as error:
        raise PlaygroundError(f"That step cannot be used: {error}") from None
