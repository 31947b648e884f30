"""The tabs that time changed copies of the chain: Tune and the ladder."""

from typing import Any

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.on_demand import on_demand
from pages.widgets.screen import Screen
from tfdata_playground.figures.tables import rungs_html, table_html
from tfdata_playground.jobs.requests import ClimbLadder, Tune
from tfdata_playground.reports import timing_summaries
from tfdata_playground.sides import BuiltSide


def _settings(screen: Screen, timed: dict[str, Any]) -> dict[str, Any]:
    side = screen.current
    return {
        "target": side.target,
        "document": side.document,
        "patience": screen.scheduler.limits.experiment_seconds,
        **timed,
    }


def tune(screen: Screen, timed: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tuning = on_demand(screen, "Tune", Tune(**_settings(screen, timed)))
        if tuning is None:
            text.note(
                "It tries parallel calls, prefetch, a cache and mapping whole batches. A change is kept only if it is "
                "faster, gives the same examples in the same order, and raises no finding of the Doctor's."
            )
            return
        if tuning.changes:
            st.button("Use the tuned chain", on_click=screen.visitor.change, args=tuning.changes)
    text.headline(timing_summaries.tuning_verdict(tuning))
    picture(table_html(timing_summaries.trial_table(tuning)), "trials", False)
    text.note(timing_summaries.comparison_method(tuning.step, tuning.whole_epochs, timed["epochs"]))
    if tuning.changes and isinstance(side := screen.current, BuiltSide):
        st.code(side.diff_with(tuning.changes), "diff")
    elif tuning.diff:
        st.code(tuning.diff, "diff")


def ladder(screen: Screen, timed: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        found = on_demand(screen, "Climb the ladder", ClimbLadder(**_settings(screen, timed)))
        text.note(
            "This chain without its parallel calls, prefetch and cache; with each of them; and with all."
        )
    if found is None:
        return
    bars = rungs_html("Batches a second: the median of 3 runs, and their range", found.rungs)
    if found.in_fit:
        bars += rungs_html(
            f"Its first batches held in memory, in model.fit with a {found.fit_model}", found.in_fit
        )
    picture(bars, "ladder", False)
    notes = [
        timing_summaries.comparison_method(found.step, found.whole_epochs, timed["epochs"]),
        "TensorFlow's own optimizations are off.",
    ]
    if all(rung.low <= found.rungs[0].high for rung in found.rungs):
        notes.append(
            "No rung clearly beats the first: the step or the cores set the pace. Try a short simulated step."
        )
    notes += [] if found.whole_epochs else ["A cache saves nothing in a run that ends in epoch 1."]
    notes += [] if found.in_fit else ["model.fit was not timed: that needs batches of one shape."]
    text.note(" ".join(notes))
