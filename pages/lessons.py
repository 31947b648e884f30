"""Lessons: the list, the tour and the guide. A lesson itself runs on the other pages."""

from functools import partial

import streamlit as st

from pages.widgets import text
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Draw, Screen
from tfdata_playground import server
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.lessons import guide_html, list_html
from tfdata_playground.lessons.course import TOUR, Course, course, guide
from tfdata_playground.lessons.lesson_file import scene_named
from tfdata_playground.lessons.rehearsal import Rehearsal

TABS = ("Lessons", "Guide")


def ask(asker: Asker) -> Draw:
    return partial(_draw, asker.tab(TABS))


def _draw(tab: str, screen: Screen) -> None:
    found = course(server.current().settings.lessons)
    with screen.tabs(TABS), st.container(gap="xsmall"):
        for problem in found.problems:
            text.headline(problem, "error")
        if tab == "Guide":
            picture(
                guide_html(guide()), "guide", False, lambda scene: _start(screen, found, scene, answered=True)
            )
            text.note("Each blue line opens a live example.")
        else:
            _tour(screen, found)
            html = list_html(found.lessons, screen.visitor.repaired)
            picture(html, "course", False, lambda scene: _start(screen, found, scene))


def _start(screen: Screen, found: Course, scene: str, answered: bool = False) -> None:
    try:
        name, number = scene_named(scene, found.lessons)
    except PlaygroundError as error:
        screen.visitor.notice = str(error)
        return
    steps = [index for index, step in enumerate(found.lessons[name].steps) if step.number == number]
    screen.visitor.enter(name, found.lessons[name], steps[-1 if answered else 0])


def _tour(screen: Screen, found: Course) -> None:
    visitor = screen.visitor
    device = screen.devices.chosen

    def rehearse() -> None:
        visitor.rehearsal = Rehearsal(
            found.lessons[TOUR], server.current().scheduler, visitor_access(), device or ""
        )

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button(
            "Start the 30-minute tour", type="primary", on_click=_start, args=(screen, found, f"{TOUR}:1")
        )
        if visitor.rehearsal is None:
            ahead = "Runs every step now, so that none waits in front of a class."
            st.button("Compute it ahead", help=ahead, disabled=device is None, on_click=rehearse)
        elif visitor.rehearsal.progress < 1:
            _progress(visitor.rehearsal)
        else:
            st.text("Every step is ready.")
        st.space("stretch")
        with st.popover("Write your own"):
            st.markdown(
                "Copy a lesson into a folder, change it, and start the app with `serve --lessons FOLDER`."
            )
            path = found.files[st.selectbox("Lesson", list(found.files))]
            st.download_button("Download it", path.read_bytes, path.name, on_click="ignore")


@st.fragment(run_every=1)
def _progress(rehearsal: Rehearsal) -> None:
    st.progress(rehearsal.progress, "Computing the tour…", width=220)
    if rehearsal.progress == 1:
        st.rerun()
