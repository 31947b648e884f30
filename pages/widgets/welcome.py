"""The strip for newcomers: what this is, and four things to try."""

from typing import NamedTuple

import streamlit as st

from pages.widgets import text
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from tfdata_playground import server
from tfdata_playground.changes import Change, Move, Place, Remove, Set
from tfdata_playground.lessons.course import TOUR, course
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.presets import LANDING

IDS = {node.kind: node.id for node in LANDING.nodes}
INVITATION = "Drag a card on the left, and see what really happens."


class Mistake(NamedTuple):
    change: Change
    stage: str
    told: str
    page: str


MISTAKES = {
    "Freeze the augmentation": Mistake(
        Move(IDS["random_crop"], Place(IDS["resize"])),
        IDS["random_crop"],
        "random_crop is now above cache.",
        "Images",
    ),
    "Break the shuffle": Mistake(
        Set(IDS["shuffle"], "buffer_size", 4), IDS["shuffle"], "The shuffle's buffer is now 4.", "Shuffle"
    ),
    "Starve the GPU": Mistake(Remove(IDS["prefetch"]), "", "The prefetch at the end is gone.", "Timeline"),
}


def draw(screen: Screen) -> None:
    visitor, view = screen.visitor, screen.view
    if not view.welcome or view.presenter or screen.lesson or screen.comparing or visitor.workspace.script:
        return
    edit = visitor.shown_edit
    told = (
        f"{edit[2]} Undo takes that back." if edit and edit[0] == visitor.workspace.pipeline else INVITATION
    )
    with st.container(key="welcome", horizontal=True, vertical_alignment="center", gap="xxsmall"):
        text.title("tf.data Playground", told)
        for label, mistake in MISTAKES.items():
            st.button(label, on_click=_make, args=(visitor, mistake))
        st.button("Take the tour", on_click=_tour, args=(visitor,))
        st.button(
            "Hide", type="tertiary", help="Hide this strip.", on_click=visitor.look, kwargs={"welcome": False}
        )


def changed_stages(visitor: Visitor) -> set[str]:
    """For the cards to mark."""
    edit = visitor.shown_edit
    return {edit[1]} if edit and edit[0] == visitor.workspace.pipeline else set()


def _make(visitor: Visitor, mistake: Mistake) -> None:
    """On the landing chain, so that each shows its mistake alone."""
    changed = applied(LANDING, (mistake.change,))
    visitor.open(changed)
    visitor.look(tab="", step="auto")
    visitor.shown_edit = changed, mistake.stage, mistake.told
    visitor.page = mistake.page


def _tour(visitor: Visitor) -> None:
    visitor.enter(TOUR, course(server.current().settings.lessons).lessons[TOUR], 0)
