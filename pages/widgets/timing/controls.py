"""The settings that all timed runs share: the step, and how long a run is."""

from typing import Any

import streamlit as st

from pages.widgets import runs
from pages.widgets.controls import bound
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import server
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import MODELS
from tfdata_playground.limits import MAX_RUN_SECONDS
from tfdata_playground.subject.opening import open_step

STEPS = {
    "auto": "Real step: a model that fits",
    **{kind: f"Real step: {name}" for kind, name in MODELS.items()},
    "simulated": "Simulated step",
    "own": "Your model or step function",
}


def draw(screen: Screen, work: object) -> None:
    view = screen.view
    visitor = screen.visitor

    def choose(step: str) -> None:
        st.session_state["choosing own step"] = step == "own"
        visitor.own_step = None
        if step == "simulated":
            visitor.look(step=step)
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
    elif view.step == "simulated":
        chosen = view.step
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
            st.number_input(
                "Milliseconds", 0.0, 10_000.0, step=5.0, format="%g", width=140, **setting("step_ms")
            )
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
        runs.cancel_or_run_again(screen, work)
