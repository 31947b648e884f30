"""Computing a lesson before it is given."""

import streamlit as st

from pages.widgets import polling
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import server
from tfdata_playground.lessons.lesson_file import Lesson
from tfdata_playground.lessons.rehearsal import Rehearsal


def offer(screen: Screen, lesson: Lesson, own: bool = False) -> None:
    """On a shared server, the results of a visitor's `own` demo may not take up room for good."""
    visitor, device, running = screen.visitor, screen.devices.chosen, server.current()
    rehearsal = visitor.teaching.rehearsal

    def start() -> None:
        charged = visitor.id if own and running.settings.shared else ""
        visitor.teaching.rehearsal = Rehearsal(
            lesson, running.scheduler, visitor_access(), device or "", charged, screen.devices.was_asked_for
        )

    if rehearsal and rehearsal.progress < 1:
        _progress(rehearsal)
    elif rehearsal and rehearsal.is_whole and rehearsal.lesson.scenes == lesson.scenes:
        st.text("Every step is ready.")
        with st.container(key="unseen"):  # a browser takes over a second to load what draws its first chart
            st.plotly_chart({"data": [{"type": "scatter", "x": [0], "y": [0]}]})
    else:
        about = "Runs every step now, so that none waits in front of a class."
        st.button("Compute it ahead", help=about, disabled=device is None, on_click=start)


@polling.every(1)
def _progress(rehearsal: Rehearsal) -> None:
    st.progress(rehearsal.progress, "Computing…", width=180)
    if rehearsal.progress == 1:
        st.rerun()
