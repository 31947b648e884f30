"""The parts of Tune that time changed copies of the chain: the search and the ladder."""

from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Reply
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground.engine.plain.speedup import is_faster
from tfdata_playground.subject import DocumentSubject, RunSettings
from tfdata_playground.views.blocks.tables import rungs_html, table_html
from tfdata_playground.views.timeline import tables
from tfdata_playground.views.timeline.request import Ladder, Tuning


def ask_tuning(asker: Asker, settings: RunSettings) -> Draw:
    reply = asker.on_demand(asker.current.subject.tuning(settings, asker.limits))
    return partial(_draw_tuning, reply, settings.epochs)


def ask_ladder(asker: Asker, settings: RunSettings) -> Draw:
    reply = asker.on_demand(asker.current.subject.ladder(settings, asker.limits))
    return partial(_draw_ladder, reply, settings.epochs)


def _draw_tuning(reply: Reply[Tuning], epochs: int, screen: Screen) -> None:
    tuning = reply.result
    text.title("Search", "A faster chain that gives the same data.")
    with st.container(horizontal=True, vertical_alignment="center"):
        runs.start_button(screen, "Tune", reply)
        if tuning is None:
            text.note(
                "It tries parallel calls, prefetch, a cache and mapping whole batches. A change is kept only if it is "
                "faster, gives the same examples in the same order, and raises no finding of the Doctor's."
            )
            return
        if tuning.changes:
            screen.offer_changes("Use the tuned chain", tuning.changes)
    text.headline(tables.tuning_verdict(tuning))
    picture(table_html(tables.trial_table(tuning)), "trials", False)
    text.note(tables.comparison_method(tuning.step, tuning.whole_epochs, epochs))
    if tuning.changes and isinstance(screen.current.subject, DocumentSubject):
        st.code(screen.current.subject.diff_with(tuning.changes), "diff")
    elif tuning.diff:
        st.code(tuning.diff, "diff")


def _draw_ladder(reply: Reply[Ladder], epochs: int, screen: Screen) -> None:
    found = reply.result
    text.title("Ladder", "What each change is worth.")
    with st.container(horizontal=True, vertical_alignment="center"):
        runs.start_button(screen, "Time each change", reply)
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
        tables.comparison_method(found.step, found.whole_epochs, epochs),
        "TensorFlow's own optimizations are off.",
    ]
    naive, *others = found.rungs
    if not any(is_faster(list(zip(naive.runs, rung.runs, strict=True))) for rung in others):
        notes.append(
            "No rung clearly beats the first: the step or the cores set the pace. Try a short simulated step."
        )
    if not found.whole_epochs:
        notes.append("A cache saves nothing in a run that ends in epoch 1.")
    if not found.in_fit:
        notes.append("model.fit was not timed: that needs batches of one shape.")
    text.note(" ".join(notes))
