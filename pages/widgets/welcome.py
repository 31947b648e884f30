"""The strip for newcomers: what this is, and four things to try."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from pages.widgets import controls, text
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground import server
from tfdata_playground.changes import Change, Move, Place, Remove, Set
from tfdata_playground.lessons.course import TOUR, course
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.workspace.commands import Open, Restore, look

IDS = {node.kind: node.id for node in LANDING.nodes}
INVITATION = "Drag a card of the chain, and see what really happens."


class Mistake(NamedTuple):
    chain: Pipeline
    """The landing chain with this one mistake."""
    stage: str
    told: str
    page: str


def _landing_with(change: Change) -> Pipeline:
    return applied(LANDING, (change,))


MISTAKES = {
    "Freeze the augmentation": Mistake(
        _landing_with(Move(IDS["random_crop"], Place(IDS["resize"]))),
        IDS["random_crop"],
        "random_crop is now above cache.",
        "Images",
    ),
    "Break the shuffle": Mistake(
        _landing_with(Set(IDS["shuffle"], "buffer_size", 4)),
        IDS["shuffle"],
        "The shuffle's buffer is now 4.",
        "Shuffle",
    ),
    "Starve the GPU": Mistake(
        _landing_with(Remove(IDS["prefetch"])), "", "The prefetch at the end is gone.", "Timeline"
    ),
}


def draw(screen: Screen) -> None:
    if not _is_shown(screen):
        return
    made = _made(screen)
    with st.container(key="welcome", horizontal=True, vertical_alignment="center", gap="xxsmall"):
        text.title("tf.data Playground", f"{made.told} Undo takes that back." if made else INVITATION)
        for label, mistake in MISTAKES.items():
            controls.button(
                label, Open(mistake.chain, settings={"tab": "", "step": "auto"}, page=mistake.page)
            )
        controls.button("Take the tour", partial(_tour, screen.visitor))
        controls.button("Hide", look(welcome=False), type="tertiary", help="Hide this strip.")


def changed_stages(screen: Screen) -> set[str]:
    """For the cards to mark."""
    made = _made(screen)
    return {made.stage} if made and _is_shown(screen) else set()


def _is_shown(screen: Screen) -> bool:
    view = screen.view
    return view.welcome and not (view.presenter or screen.lesson or screen.comparing or screen.desk.script)


def _made(screen: Screen) -> Mistake | None:
    if not screen.visitor.history.can_undo:
        return None
    return next((mistake for mistake in MISTAKES.values() if mistake.chain == screen.desk.pipeline), None)


def _tour(visitor: Visitor) -> Restore:
    tour = course(server.current().settings.lessons).lessons[TOUR]
    return visitor.teaching.entering(visitor.history.desk, TOUR, tour, 0)
