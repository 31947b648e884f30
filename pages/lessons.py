"""Lessons: the list, the tours, the guide and the visitor's own demo. A lesson itself runs on the other pages."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor
from pages.widgets.teaching import ahead, demo_tab
from tfdata_playground import server
from tfdata_playground.lessons.course import TOURS, Course, course, guide
from tfdata_playground.lessons.figure import guide_html, list_html
from tfdata_playground.lessons.lesson_file import Lesson, scene_named
from tfdata_playground.views.blocks import Picture
from tfdata_playground.views.links import LESSONS
from tfdata_playground.workspace.commands import Restore


def ask(asker: Asker) -> Draw:
    return partial(_draw, asker.tab(LESSONS))


def _draw(tab: str, screen: Screen) -> None:
    found = course(server.current().settings.lessons)
    for problem in found.problems:
        text.headline(problem, "error")
    if tab == "Guide":
        drawing.draw([Picture("guide", guide_html(guide()))], offer=partial(_start, screen.visitor, found))
        text.note("Each blue line opens a live example.")
    elif tab == "My demo":
        demo_tab.draw(screen, found.lessons)
    else:
        _starts(screen, found)
        html = list_html(found.lessons, screen.visitor.teaching.progress.repaired)
        drawing.draw([Picture("course", html)], offer=partial(_start, screen.visitor, found))


def _start(visitor: Visitor, found: Course, scene: str) -> Restore:
    name, number = scene_named(scene, found.lessons)
    return _enter(visitor, name, found.lessons[name], found.lessons[name].first_step(number))


def _enter(visitor: Visitor, name: str, lesson: Lesson, index: int) -> Restore:
    return visitor.teaching.entering(visitor.history.desk, name, lesson, index)


def _starts(screen: Screen, found: Course) -> None:
    name, index = screen.visitor.teaching.progress.place or ("", 0)
    begun = found.lessons.get(name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if begun and 0 <= index < len(begun.steps) and not screen.lesson:
            controls.button("Continue", partial(_enter, screen.visitor, name, begun, index), type="primary")
            st.text(f"{begun.title}, step {index + 1} of {len(begun.steps)}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        tours = sorted(TOURS, key=lambda tour: found.lessons[tour].minutes)
        for tour in tours:
            label = f"Start the {found.lessons[tour].minutes:g}-minute tour"
            controls.button(label, partial(_start, screen.visitor, found, f"{tour}:1"), meaning=tour)
        scenes = tuple(scene for tour in tours for scene in found.lessons[tour].scenes)
        ahead.offer(screen, found.lessons[tours[0]].model_copy(update={"scenes": scenes}))
        st.space("stretch")
        with st.popover("Write your own"):
            st.markdown(
                "Copy a lesson and change it. Open it under **My demo**, "
                "or start the app with `serve --lessons FOLDER`."
            )
            path = found.files[st.selectbox("Lesson", list(found.files))]
            st.download_button("Download it", path.read_bytes, path.name, on_click="ignore")
