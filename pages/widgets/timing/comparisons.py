"""The parts of Tune that time changed copies of the chain: the search and the ladder."""

from functools import partial

import streamlit as st

from pages.widgets import drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.blocks import Code
from tfdata_playground.views.timeline.figure import ladder_blocks, tuning_blocks
from tfdata_playground.views.timeline.request import ClimbLadder, Ladder, TimeRun, Tune, Tuning
from tfdata_playground.workspace.answers import Reply


def ask_tuning(asker: Asker, timing: TimeRun) -> Draw:
    reply = asker.on_demand(Tune.like(timing, asker.current.subject, asker.limits))
    return partial(_draw_tuning, reply, timing.epochs)


def ask_ladder(asker: Asker, timing: TimeRun) -> Draw:
    reply = asker.on_demand(ClimbLadder.like(timing, asker.current.subject, asker.limits))
    return partial(_draw_ladder, reply, timing.epochs)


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
    subject, diff = screen.current.subject, tuning.diff
    if tuning.changes and isinstance(subject, DocumentSubject):
        diff = subject.diff_with(tuning.changes)
    drawing.draw(tuning_blocks(tuning, epochs, Code(diff, "diff")), "tuning")


def _draw_ladder(reply: Reply[Ladder], epochs: int, screen: Screen) -> None:
    found = reply.result
    text.title("Ladder", "What each change is worth.")
    with st.container(horizontal=True, vertical_alignment="center"):
        runs.start_button(screen, "Time each change", reply)
        text.note(
            "This chain without its parallel calls, prefetch and cache; with each of them; and with all."
        )
    if found:
        drawing.draw(ladder_blocks(found, epochs))
