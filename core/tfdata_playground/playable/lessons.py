"""A lesson or a demo as a playable page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from markupsafe import Markup

from tfdata_playground.lessons import judging
from tfdata_playground.lessons.figure import panel_html
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.playable import figures, overlap, variants
from tfdata_playground.playable.page import Page, Step
from tfdata_playground.playable.runs import Runs
from tfdata_playground.playable.states import DrawnChain, Pane, Position, Stand, State
from tfdata_playground.playable.variants import Variants
from tfdata_playground.views import links
from tfdata_playground.views.blocks.html import as_html
from tfdata_playground.views.orders.figure import survey_blocks
from tfdata_playground.views.orders.moves import keys_of, permuted
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.desk import Chain

UNVARIED_PAGES, UNVARIED_TABS = ("Lessons", "TFRecord"), ("What it costs", "Size it")
"""The order of the cards means little there, or a run takes too long."""


def lesson_page(name: str, lesson: Lesson, runs: Runs, home: str = "") -> str:
    """`home` is the file that lists the lessons, if there is one."""
    steps, stands = [], []
    for index, step in runs.each(list(enumerate(lesson.steps)), [not step.asking for step in lesson.steps]):
        question = panel_html(lesson, index, None, (), False) if step.asking else ""
        steps.append(Step(step.number - 1, question, step.scene.keys))
        if not step.asking:
            stands.append(_Staging(runs, lesson, index).stand())
    own = [path for scene in lesson.scenes for path in links.files_needed(scene.workspace)]
    return Page(lesson.title, stands, runs.made_with, own, {"lesson": name, "home": home}, steps).html()


class _Staging:
    def __init__(self, runs: Runs, lesson: Lesson, index: int) -> None:
        self._runs, self._lesson, self._index = runs, lesson, index
        self._scene: Scene = lesson.steps[index].scene
        shown = self._scene.workspace
        self._view = shown.view
        self._pinned = []
        if shown.pinned:
            output = self._view.pinned_output or self._view.output
            self._pinned.append(Side("A", runs.subject(Chain(shown.pinned), output)))
        self._own = self._side(Chain(shown.pipeline, SCRIPTS.get(self._scene.script)))

    def _side(self, chain: Chain) -> Side:
        return Side("B" if self._pinned else "", self._runs.subject(chain, self._view.output))

    def _ask(self, side: Side) -> list[Answer[Any]]:
        return figures.ask(self._runs, self._scene.page, [*self._pinned, side], self._view)

    def stand(self) -> Stand:
        scene = self._scene
        stand: Stand | None
        if scene.page == "Orders" and not scene.script:
            stand = self._of_orders()
        elif scene.task:
            stand = self._of(variants.dragged(scene)) if variants.moves_stages(scene) else None
        elif scene.page == "Timeline":
            timed = self._ask(self._own)[-1]
            sides = overlap.switched(self._runs, timed, most_turned=1)
            return Stand([Pane(scene.page, self._states(sides), overlap.switch_controls(timed))])
        elif scene.script or scene.page in UNVARIED_PAGES or self._view.tab in UNVARIED_TABS:
            return Stand([Pane(scene.page, self._states([({}, self._own)]))])
        else:
            return self._of(variants.dragged(scene))
        return stand if stand and (stand.solution or not scene.task) else self._of(variants.chosen(scene))

    def _of(self, found: Variants, states: Sequence[State] = ()) -> Stand:
        states = states or self._states([(at, self._side(Chain(pipeline))) for at, pipeline in found.chains])
        solved = [state.at for state in states[1:] if state.solved]
        return Stand(
            [Pane(self._scene.page, states, found.controls)], found.movable, solved[0] if solved else {}
        )

    def _states(self, sides: Sequence[tuple[Position, Side]]) -> list[State]:
        asked = [(at, self._ask(side)) for at, side in self._runs.each(sides)]
        page = self._scene.page
        axis = (
            figures.shared_axis([each for _, answers in asked for each in answers])
            if page == "Timeline"
            else None
        )
        return [
            self._state(at, answers, figures.drawn(self._runs, page, answers, self._view, axis))
            for at, answers in asked
        ]

    def _of_orders(self) -> Stand:
        """One survey holds every order."""
        (answer,) = figures.ask(self._runs, "Orders", [self._own], self._view)
        if answer.shown is None:
            return Stand([Pane("Orders", [self._state({}, [answer], as_html(figures.failure(answer)))])])
        survey, own = answer.shown.result, keys_of(answer.shown.result.chain)
        movable = survey.chosen[-variants.MOST_MOVED :]
        found = variants.in_orders(
            self._scene.workspace.pipeline, own, list(permuted(own, movable)), survey.chain, movable
        )
        states = []
        for at, pipeline in self._runs.each(found.chains):
            order = tuple(str(at["order"]).split(","))
            figure = as_html(survey_blocks(survey, order, survey.find(order), None))
            states.append(self._state(at, [Answer(self._side(Chain(pipeline)))], figure))
        return self._of(found, states)

    def _state(self, at: Position, answers: Sequence[Answer[Any]], figure: Markup) -> State:
        """An explanation speaks of the lesson's own chain, and a task of the learner's."""
        scene, edited = self._scene, answers[-1].side.subject.targets != self._own.subject.targets
        checks: list[judging.Check] = []
        if scene.task or not edited:
            subjects = [(answer.side.subject, answer.failure) for answer in answers]
            checks = list(judging.checks(scene, subjects, self._runs.conditions(self._view), self._runs.job))
        panel = partial(panel_html, self._lesson, self._index, checks=checks, edited=edited)
        if scene.task:
            panels = [panel(None, shown=shown) for shown in (False, True)]
        else:
            panels = [panel(guess or None) for guess in range(len(scene.options) + 1)]
        solved = bool(scene.task) and all(outcome and outcome.holds for _, outcome in checks)
        chain = DrawnChain.of(answers[-1], scene.page, self._view)
        if not scene.script:  # a spec might give the answer away
            chain = replace(chain, cards=[card | {"spec": ""} for card in chain.cards])
        return State(at, chain, figure, panels=panels, solved=solved)
