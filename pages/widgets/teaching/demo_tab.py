"""My demo, on the Lessons page: the strip of slides, and what can be done with them."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from pages.widgets.teaching import ahead, exporting, slides
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.lessons import strip_html
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.lesson_file import Lesson


def draw(screen: Screen, lessons: Mapping[str, Lesson]) -> None:
    visitor, own = screen.visitor, screen.visitor.demo
    if own:
        minutes = f"{own.minutes:g} minute{'s' * (own.minutes != 1)}"
        text.headline(f"{words.count(len(own.scenes), 'slide')}, about {minutes}.")
    else:
        text.headline("Your demo has no slides yet. On any page, open Share and press Add as slide.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        # The menus keep their place, and so stay open, when the first slide brings these buttons.
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            if own:
                st.button("Present", type="primary", on_click=visitor.enter, args=(demo.NAME, own, 0))
                ahead.offer(screen, own, own=True)
                exporting.offer(visitor)
        _borrowing(visitor, lessons)
        _file(visitor, lessons)
        if visitor.earlier_demos:
            st.button("Undo the last change", type="tertiary", on_click=_undo, args=(visitor,))
    if own:
        picture(strip_html(own, visitor.edited_slide), "strip", False, partial(_choose, visitor))
        if visitor.edited_slide is not None:
            _form(visitor, own, visitor.edited_slide)
        slides.note_files(own.scenes)
        text.note(
            "Click a slide to show it, and to change its chain. This browser keeps the demo; Save or open has its file."
        )


def _choose(visitor: Visitor, choice: str) -> None:
    action, _, number = choice.partition(" ")
    own = visitor.demo
    if own is None or number not in map(str, range(len(own.scenes))):
        return
    place = int(number)
    if action == "show":
        visitor.enter(demo.NAME, own, own.first_step(place + 1))
    elif action == "edit":
        visitor.edited_slide = None if visitor.edited_slide == place else place
    else:
        with slides.changing(visitor) as changed:
            slide = changed.pop(place)
            if action != "delete":
                changed.insert(max(0, place + (1 if action == "later" else -1)), slide)


def _undo(visitor: Visitor) -> None:
    *earlier, last = visitor.earlier_demos
    visitor.set_demo(last)
    visitor.earlier_demos = earlier


def _form(visitor: Visitor, own: Lesson, place: int) -> None:
    key, scene = f"slide {place} of {hash(visitor.demo_file)}", own.scenes[place]

    def save() -> None:
        with slides.changing(visitor) as changed:
            minutes = st.session_state[f"{key} minutes"]
            changed[place] = demo.slide({**slides.typed(key), "minutes": minutes}, scene)

    with st.form("slide"):
        slides.fields(key, scene)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            length = {"value": scene.minutes, "placeholder": f"{scene.length:g}", "step": 0.5, "format": "%g"}
            st.number_input("Minutes", 0.0, 600.0, key=f"{key} minutes", width=150, **length)  # type: ignore[call-overload]
            st.form_submit_button(f"Save slide {place + 1}", type="primary", on_click=save)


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

        st.button("Add to my demo", on_click=add)


def _file(visitor: Visitor, lessons: Mapping[str, Lesson]) -> None:
    def rename(title: str) -> None:
        with slides.changing(visitor, title):
            pass

    def open_file() -> None:
        if upload := st.session_state["demo file"]:
            try:
                opened = demo.from_file(upload.name, upload.getvalue(), lessons)
            except PlaygroundError as error:
                visitor.notice = f"{error} Your demo is as it was."
            else:
                visitor.set_demo(opened)
                visitor.remark = " ".join(opened.oversights(upload.name))

    with st.popover("Save or open"), st.container(width=420):
        if visitor.demo:
            st.text_input("Title", **bound("demo title", visitor.demo.title, rename))
            st.download_button("Download as a lesson file", visitor.demo_file, "demo.toml", on_click="ignore")
        st.file_uploader(
            "Open a lesson file in its place", key="demo file", max_upload_size=2, on_change=open_file
        )
