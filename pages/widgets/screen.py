"""What a page draws from: the answers about its chain or the two being compared, and the layout around them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.widgets import controls, drawing
from pages.widgets.state.visitor import Visitor
from pages.widgets.state.work import Work
from tfdata_playground.changes import Change
from tfdata_playground.engine.plain.requests import R
from tfdata_playground.lessons.lesson_file import Lesson
from tfdata_playground.views.links import View
from tfdata_playground.views.settings import Page
from tfdata_playground.workspace import differences
from tfdata_playground.workspace.answers import Answer, DeviceAnswer, Side
from tfdata_playground.workspace.commands import Apply, Look, look
from tfdata_playground.workspace.desk import Desk

LOWEST_CHART, LESSON_PANEL, LARGE_TYPE = 260, 110, 50
"""In pixels: the least that a main chart needs, and what the other two take from it."""


@dataclass(frozen=True)
class Screen:
    visitor: Visitor
    """Drawing only reads its workspace."""
    desk: Desk
    lesson: Lesson | None
    devices: DeviceAnswer
    answers: tuple[Answer[Any], ...]
    """One for each side. The last is about the chain being edited."""
    busy: bool
    """Whether a job that the page asked for is still going."""

    @property
    def view(self) -> View:
        return self.desk.view

    @property
    def work(self) -> Work:
        return self.visitor.work

    @property
    def current(self) -> Side:
        return self.answers[-1].side

    @property
    def comparing(self) -> bool:
        return len(self.answers) > 1

    def columns(self, answers: Sequence[Answer[R]]) -> Iterator[Answer[R]]:
        """Each side's answer in turn, with its column open for drawing."""
        for answer, column in zip(answers, st.columns(len(answers), gap="medium"), strict=True):
            with column, drawing.column(answer.side.name):
                if self.comparing:
                    drawing.draw([differences.heading(answer.side, self.differing(answer.side))])
                with st.container(gap="xsmall"):
                    yield answer

    def differing(self, side: Side) -> set[str]:
        """The keys of its stages that the other side lacks, has elsewhere or has with other settings."""
        if not self.comparing:
            return set()
        in_pinned, in_edited = differences.between(*self.answers)
        return in_edited if side is self.current else in_pinned

    def hides(self, part: str) -> bool:
        return self.view.presenter and part in self.view.hidden

    def height(self, wanted: int) -> int:
        """Of a page's main chart, which gives way to a lesson's panel and to large type."""
        if self.lesson:
            wanted -= LESSON_PANEL
        if self.view.presenter:
            wanted -= LARGE_TYPE
        return max(LOWEST_CHART, wanted)

    @contextlib.contextmanager
    def tabs(self, page: Page) -> Iterator[None]:
        """The place of the open one. Which one that is goes into the link."""
        if not page.tabs:
            yield
            return
        name = page.open_tab(self.view.tab)

        def choose(tab: str) -> Look:
            return look(tab=page.stored_tab(tab))

        controls.choice(
            "Views", name, page.tabs, choose, kind="tabs", labelled=False, key=f"tabs {page.title}"
        )
        with st.container(key=f"tab {name}", gap="xsmall"):
            yield

    def offer_changes(self, label: str, changes: tuple[Change, ...], about: str = "", **options: Any) -> None:
        """A button for changes that were worked out for the chain on screen. `about` tells two of them apart."""
        chain = self.desk.chain
        controls.button(label, Apply(chain, changes), meaning=(chain, changes, about), **options)


Draw = Callable[[Screen], None]
"""What a page's `ask` returns: its drawing, which already holds the answers that it needs."""
