"""Orders: every order of a few stages, each judged by the Doctor's experiments."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, drawing, repair, runs, text
from pages.widgets.asking import surveys
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.changes import Move
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MOST_REORDERED
from tfdata_playground.views.orders.figure import survey_blocks
from tfdata_playground.views.orders.moves import keys_of, moves_between
from tfdata_playground.views.orders.request import (
    Examined,
    ExamineOrder,
    Judged,
    Keys,
    OrdersSettings,
    OrderSurvey,
    SurveyOrders,
)
from tfdata_playground.workspace import differences
from tfdata_playground.workspace.answers import Answer, Reply, can_run
from tfdata_playground.workspace.commands import Apply, Command, CompareChanges, look


@dataclass(frozen=True)
class _Orders:
    survey: OrderSurvey
    current: Keys
    picked: Judged

    def moves_to(self, judged: Judged) -> tuple[Move, ...]:
        return moves_between(self.current, judged.stages, self.survey.chain)


def ask(asker: Asker) -> Draw:
    view, subject = OrdersSettings.of(asker.view), asker.current.subject
    opened = asker.answers[-1]
    if not can_run(opened):
        return partial(_draw_failure, opened)
    answer = asker.about(asker.current, asker.preview, partial=True)  # for the order of the cards
    request = SurveyOrders.of(subject, view, asker.limits)
    known = surveys.known(asker.visitor, answer)
    if known and (known.request.chosen, known.request.ignore) == (request.chosen, request.ignore):
        subject, request = known.subject, known.request
    elif answer.stages:
        asker.work.surveyed = subject, request
    start = not asker.cancelled(request)
    reply = asker.reply(request, start, partial=True)
    if (survey := reply.result) is None:
        return partial(_draw_waiting, reply, start)
    current = known.current if known and request is known.request else keys_of(survey.chain)
    yours = survey.find(current) or survey.judged[0]
    picked = next((each for each in survey.judged if survey.chosen_in(each) == view.picked), yours)
    examined = draw_repair = None
    if survey.complete:
        examination = ExamineOrder.about(subject, asker.limits, view.ignore, stages=picked.stages)
        examined = asker.reply(examination, start)
        if (yours.rules or yours.failure) and picked is yours and not asker.lesson:
            draw_repair = repair.ask(asker, start)
    return partial(_draw, _Orders(survey, current, picked), reply, examined, draw_repair)


def _draw_failure(answer: Answer[Any], screen: Screen) -> None:
    runs.side_failure(screen, answer)
    if answer.failure:
        text.note("Orders needs a chain that can be built. Undo takes the last edit back.")


def _draw_waiting(reply: Reply[OrderSurvey], started: bool, screen: Screen) -> None:
    if reply.failure and started:
        runs.reply_failure(screen, reply)
        return
    text.headline("Judging every order of the chain…" if started else "The run was cancelled.")
    runs.cancel_or_run_again(screen, reply.request)


def _draw(
    shown: _Orders,
    reply: Reply[OrderSurvey],
    examined: Reply[Examined] | None,
    draw_repair: Draw | None,
    screen: Screen,
) -> None:
    def draw_controls(name: str) -> None:
        if name == "stages":
            with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.markdown("Reorder", width="content")
                _ticks(shown.survey)
                controls.settings(OrdersSettings.of(screen.view))
                runs.cancel_or_run_again(screen, reply.request)
        elif examined:
            _picked(screen, shown, examined)
            if draw_repair:
                draw_repair(screen)

    runs.reply_failure(screen, reply)
    if screen.comparing:
        drawing.draw([differences.heading(screen.current, screen.differing(screen.current))])
    blocks = survey_blocks(shown.survey, shown.current, shown.picked, examined.result if examined else None)
    drawing.draw(blocks, offer=partial(_choose, screen, shown), controls=draw_controls)


def _ticks(survey: OrderSurvey) -> None:
    def tick(keys: list[str]) -> Command:
        if not 2 <= len(keys) <= MOST_REORDERED:
            raise PlaygroundError(f"Tick from 2 to {MOST_REORDERED} stages. The others keep their places.")
        return look(reordered=sorted(keys), picked=())

    stages = {link.key: survey.labels[link.key] for link in survey.chain if link.movable}
    controls.ticks("Stages to reorder", survey.chosen, stages, tick, labelled=False)


def _picked(screen: Screen, shown: _Orders, examined: Reply[Examined]) -> None:
    moves = shown.moves_to(shown.picked)
    runs.reply_failure(screen, examined)
    if moves:
        with st.container(horizontal=True, gap="xsmall"):
            use = Apply(screen.desk.chain, moves, settings={"picked": ()})
            controls.button("Use this order", use, meaning=use, type="primary")
            compare = _compare(screen, (), moves, shown.picked)
            controls.button("Compare it with yours", compare, meaning=compare)


def _compare(screen: Screen, pinned: tuple[Move, ...], edited: tuple[Move, ...], judged: Judged) -> Command:
    """On the page that shows what is wrong with the second."""
    page: str = "Doctor" if judged.rules else "Build"
    return CompareChanges(screen.desk.chain, edited, pinned, settings={"picked": (), "tab": ""}, page=page)


def _choose(screen: Screen, shown: _Orders, choice: str) -> Command | None:
    action, *named = choice.split()
    by_name = {",".join(shown.survey.chosen_in(each)): each for each in shown.survey.judged}
    found = [by_name[name] for name in named if name in by_name]
    if action == "pick" and len(found) == 1:
        return look(picked=shown.survey.chosen_in(found[0]))
    if action == "compare" and len(found) == 2:
        return _compare(screen, shown.moves_to(found[0]), shown.moves_to(found[1]), found[1])
    return None
