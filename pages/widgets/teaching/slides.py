"""Making and changing the slides of the visitor's demo."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, text
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.lesson_file import Scene, is_bundled
from tfdata_playground.views import links
from tfdata_playground.views.timeline.request import TimelineSettings
from tfdata_playground.workspace.commands import Look, look

FIELDS = ("caption", "question", "options", "answer")


@contextlib.contextmanager
def changing(visitor: Visitor, title: str | None = None) -> Iterator[list[Scene]]:
    """The slides, to be changed in place. After a refusal the demo is as it was."""
    own = visitor.teaching.demo
    slides = list(own.scenes) if own else []
    yield slides
    if title is None:
        title = own.title if own else ""
    visitor.teaching.set_demo(demo.of(title, slides, own.summary if own else ""))


def offer_adding(screen: Screen, page: str) -> None:
    visitor = screen.visitor
    key = f"new slide {visitor.teaching.added_slides}"  # a slide that was added empties the form
    with st.form("new slide", border=False):
        fields(key, None)
        add = controls.submitting(partial(_add, visitor, page, key))
        st.form_submit_button("Add as slide", icon=":material/add:", on_click=add)


def fields(key: str, scene: Scene | None) -> None:
    """The parts of a form that `typed` reads."""
    said = scene.say if scene else ""
    st.text_input(
        "Caption", said, key=f"{key} caption", placeholder="What this view shows, as a slide of your demo"
    )
    if scene and scene.task:
        return
    with st.expander("With a question first", expanded=bool(scene and scene.ask)):
        st.text_input("Question", scene.ask if scene else "", key=f"{key} question")
        options = "\n".join(scene.options if scene else ())
        with st.container(horizontal=True):
            st.text_area("Answers, one on each line", options, key=f"{key} options", height=100)
            right = min(9, max(1, scene.answer if scene else 1))
            st.number_input("The right one", 1, 9, right, key=f"{key} answer", width=130)


def typed(key: str) -> dict[str, Any]:
    caption, question, options, answer = (st.session_state.get(f"{key} {field}", "") for field in FIELDS)
    return demo.saying(caption, question, options, answer or 0)


def _add(visitor: Visitor, page: str, key: str) -> None:
    with changing(visitor) as slides:
        slides.append(demo.slide({**_on_screen(visitor, page), **typed(key)}))
    visitor.teaching.added_slides += 1
    visitor.remark = f"That is slide {len(slides)} of your demo, which is under Lessons, My demo."


def keep_edits(visitor: Visitor, place: int) -> Look:
    """The claims were about the chain as it was."""
    with changing(visitor) as slides:
        slides[place] = demo.slide({**_on_screen(visitor, slides[place].page), "claims": {}}, slides[place])
    return look(slide=slides[place].mark)


def _on_screen(visitor: Visitor, page: str) -> dict[str, Any]:
    desk = visitor.history.desk
    if desk.pinned_script or (desk.script and (desk.script.changes or not is_bundled(desk.script))):
        raise PlaygroundError(
            "A slide never holds a script. Paste its code under Code, to get cards that it can hold."
        )
    if TimelineSettings.of(desk.view).step == "auto" and (step_ms := visitor.work.overlap.step_ms):
        desk = desk.viewed({"step": "simulated", "step_ms": step_ms})  # another chain would choose another
    return {**demo.showing(desk, page), "script": desk.script.path.name if desk.script else ""}


def note_files(slides: Sequence[Scene]) -> None:
    needed = dict.fromkeys(path for slide in slides for path in links.files_needed(slide.workspace))
    if needed:
        text.note(f"Slides name data and do not hold it. These need {words.listing(list(needed))}.")
