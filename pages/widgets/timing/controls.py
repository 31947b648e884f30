"""The settings that all timed runs share: the step, and how long a run is."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Answer
from pages.widgets.controls import bound
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import server
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import BACKENDS, MODELS
from tfdata_playground.limits import MAX_RUN_SECONDS
from tfdata_playground.reports.commands import method
from tfdata_playground.results.timings import Timeline
from tfdata_playground.subject import RunSettings
from tfdata_playground.subject.opening import open_step

STEPS = {
    "auto": "Real step: yours, or a small model",
    **{kind: f"Real step: {name}" for kind, name in MODELS.items()},
    "simulated": "Simulated GPU",
    "own": "Your model or step function",
}


def draw(screen: Screen, answers: Sequence[Answer[Timeline]], work: object, settings: RunSettings) -> None:
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        with st.expander("The step, the length of a run, and the method"):
            _settings(screen, settings)
            for answer in answers:
                if answer.shown and screen.devices.found:
                    sentences = method(
                        answer.shown.result, screen.devices.found, answer.shown.subject.simulated
                    )
                    text.note(f"{answer.side.name}: {sentences}" if answer.side.name else sentences)
        runs.cancel_or_run_again(screen, work)


def _settings(screen: Screen, settings: RunSettings) -> None:
    view = screen.view
    visitor = screen.visitor

    def choose(step: str) -> None:
        st.session_state["choosing own step"] = step == "own"
        visitor.own_step = None
        if step == "simulated":
            visitor.look(step="auto" if settings.device.startswith("CPU") else step)
        elif step != "own":
            visitor.look(step="keras", model=step)

    def open_own() -> None:
        try:
            visitor.own_step = open_step(st.session_state["own step"], visitor_access())
            visitor.notice = ""
        except PlaygroundError as error:
            visitor.notice = f"That step cannot be used: {error}"

    def setting(name: str) -> dict[str, Any]:
        return bound(name, getattr(view, name), lambda value: visitor.look(**{name: value}))

    own = st.session_state.get("choosing own step")
    if own:
        chosen = "own"
    elif settings.step_ms is not None:
        chosen = "simulated"
    else:
        chosen = view.model
    steps = [step for step in STEPS if step != "own" or not server.current().settings.shared]
    with st.container(key="settings", horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Step", steps, format_func=STEPS.__getitem__, width=270, **bound("step", chosen, choose))
        if own:
            st.text_input(
                "Runs this script",
                key="own step",
                placeholder="train.py:model",
                width=200,
                on_change=open_own,
                persist_state="session",
            )
        elif chosen == "simulated":
            length = bound(
                "step_ms",
                float(settings.step_ms or 0),
                lambda value: visitor.look(step="simulated", step_ms=value),
            )
            st.number_input("Milliseconds", 0.0, 10_000.0, step=5.0, format="%g", width=140, **length)
        elif len(backends := [name for name in BACKENDS if name == view.backend or find_spec(name)]) > 1:
            st.selectbox("Keras backend", backends, width=150, **setting("backend"))
        st.number_input("Epochs", 1, 10, width=125, **setting("epochs"))
        st.number_input(
            "Seconds at most",
            0.1,
            float(MAX_RUN_SECONDS),
            step=1.0,
            format="%g",
            width=140,
            **setting("seconds"),
        )
