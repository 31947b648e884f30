"""My demo, on the Lessons page: the strip of slides, and what can be done with them."""

from collections.abc import Mapping
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import controls, drawing, exporting, text
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from pages.widgets.teaching import ahead, slides
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.figure import strip_html
from tfdata_playground.lessons.lesson_file import Lesson
from tfdata_playground.playable.lessons import lesson_page
from tfdata_playground.views.blocks import Picture
from tfdata_playground.workspace.commands import Command, Outdated


def draw(screen: Screen, lessons: Mapping[str, Lesson]) -> None:
    visitor, own = screen.visitor, screen.visitor.teaching.demo
    if own:
        minutes = f"{own.minutes:g} minute{'s' if own.minutes != 1 else ''}"
        text.headline(f"{words.count(len(own.scenes), 'slide')}, about {minutes}.")
    else:
        text.headline("Your demo has no slides yet. On any page, open Share and press Add as slide.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        # The menus keep their place, and so stay open, when the first slide brings these buttons.
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            if own:
                controls.button("Present", partial(_present, visitor, 0), type="primary")
                ahead.offer(screen, own, own=True)
                exporting.offer(screen, "Export", "demo.html", own, partial(lesson_page, demo.NAME, own))
        _borrowing(visitor, lessons)
        _file(visitor, lessons)
        if visitor.teaching.earlier_demos:
            controls.button("Undo the last change", partial(_undo, visitor), type="tertiary")
    if own:
        edited = visitor.teaching.edited_slide
        drawing.draw([Picture("strip", strip_html(own, edited))], offer=partial(_choose, visitor))
        if edited is not None:
            _form(visitor, own, edited)
        slides.note_files(own.scenes)
        text.note(
            "Export gives one HTML file that plays offline. It holds the pictures and values that the slides show."
        )
        text.note(
            "Click a slide to show it, and to change its chain. This browser keeps the demo; Save or open has its file."
        )


def _present(visitor: Visitor, place: int) -> Command | None:
    own = visitor.teaching.demo
    if own is None:
        return None
    return visitor.teaching.entering(visitor.history.desk, demo.NAME, own, own.first_step(place + 1))


def _choose(visitor: Visitor, choice: str) -> Command | None:
    teaching = visitor.teaching
    action, _, slide = choice.partition(" ")
    scenes = teaching.demo.scenes if teaching.demo else ()
    places = {f"{place} {scene.mark}": place for place, scene in enumerate(scenes)}
    if slide not in places:
        raise Outdated
    place = places[slide]
    if action == "show":
        return _present(visitor, place)
    if action == "edit":
        teaching.edited_slide = None if teaching.edited_slide == place else place
        return None
    with slides.changing(visitor) as changed:
        scene = changed.pop(place)
        if action != "delete":
            changed.insert(max(0, place + (1 if action == "later" else -1)), scene)
    return None


def _undo(visitor: Visitor) -> None:
    teaching = visitor.teaching
    if teaching.earlier_demos:
        *earlier, last = teaching.earlier_demos
        teaching.set_demo(last)
        teaching.earlier_demos = earlier


def _form(visitor: Visitor, own: Lesson, place: int) -> None:
    scene = own.scenes[place]
    key = f"slide {place} {scene.mark}"

    def save() -> None:
        with slides.changing(visitor) as changed:
            if changed[place : place + 1] != [scene]:
                raise Outdated
            minutes = st.session_state[f"{key} minutes"]
            changed[place] = demo.slide({**slides.typed(key), "minutes": minutes}, scene)

    with st.form("slide"):
        slides.fields(key, scene)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            length = {"value": scene.minutes, "placeholder": f"{scene.length:g}", "step": 0.5, "format": "%g"}
            st.number_input("Minutes", 0.0, 600.0, key=f"{key} minutes", width=150, **length)  # type: ignore[call-overload]
            st.form_submit_button(
                f"Save slide {place + 1}", type="primary", on_click=controls.submitting(save)
            )


def _borrowing(visitor: Visitor, lessons: Mapping[str, Lesson]) -> None:
    with st.popover("Add from a lesson"), st.container(width=460):
        name = st.selectbox("Lesson", list(lessons), format_func=lambda name: lessons[name].title)
        scenes = lessons[name].scenes
        labels = ["All of its scenes"]
        labels += [
            f"{n}. {words.shorten(s.ask or s.task or s.say, 70)}".replace("`", "")
            for n, s in enumerate(scenes, 1)
        ]
        number = st.selectbox("Scene", range(len(labels)), 1, labels.__getitem__)

        def add() -> None:
            with slides.changing(visitor) as changed:
                changed += scenes[number - 1 : number] if number else scenes

        st.button("Add to my demo", on_click=controls.submitting(add))


def _file(visitor: Visitor, lessons: Mapping[str, Lesson]) -> None:
    def rename(title: str) -> None:
        with slides.changing(visitor, title):
            pass

    def open_file(upload: UploadedFile) -> None:
        try:
            opened = demo.from_file(upload.name, upload.getvalue(), lessons)
        except PlaygroundError as error:
            raise PlaygroundError(f"{error} Your demo is as it was.") from None
        teaching.set_demo(opened)
        visitor.remark = " ".join(opened.oversights(upload.name))

    teaching = visitor.teaching
    with st.popover("Save or open"), st.container(width=420):
        if teaching.demo:
            controls.text("Title", teaching.demo.title, rename)
            st.download_button(
                "Download as a lesson file", lambda: teaching.demo_file, "demo.toml", on_click="ignore"
            )
        controls.uploader("Open a lesson file in its place", "demo file", open_file, max_upload_size=2)
