"""The tab that trains a model on the chain, or on A and on B."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.views.blocks import Block, Headline, Note
from tfdata_playground.views.doctor import costs
from tfdata_playground.views.doctor.curves import training_blocks, training_figure
from tfdata_playground.views.doctor.request import Train, Training
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Open


def ask(asker: Asker) -> Draw:
    try:
        requests = [Train.of(side.subject) for side in asker.sides]
    except PlaygroundError as error:
        return partial(_offer_mistakes, str(error))
    cancelled = asker.cancelled(requests)
    answers = [
        asker.about(side, request, partial=side.subject.problem is None, start=not cancelled)
        for side, request in zip(asker.sides, requests, strict=True)
    ]
    return partial(_draw, answers, cancelled)


def _offer_mistakes(why_no_training: str, screen: Screen) -> None:
    text.headline("Pick a mistake. A small model is then trained with it and without it.")
    _mistakes(screen)
    text.note(
        f"{why_no_training} Any chain that starts from it can be trained here, alone or beside a pinned one."
    )


def _draw(answers: list[Answer[Training]], cancelled: bool, screen: Screen) -> None:
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
    trainings = {each.side.name: each.shown.result for each in answers if each.shown and not each.shown.stale}
    done = len(trainings) == len(answers) and all(map(costs.finished, trainings.values()))
    if done:
        drawing.draw(training_blocks(trainings, screen.height(400)))
    else:
        waiting = Headline(
            "The training was cancelled." if cancelled else "Training, one seed after another…"
        )
        blocks: list[Block] = [Note() if any(answer.failure for answer in answers) else waiting]
        drawing.draw([*blocks, training_figure(trainings, screen.height(400))] if trainings else blocks)
    with st.container(key="settings", horizontal=True, vertical_alignment="center"):
        runs.cancel_or_run_again(screen, [answer.request for answer in answers])
        _mistakes(screen)


def _mistakes(screen: Screen) -> None:
    desk = screen.desk
    with st.container(horizontal=True, gap="xsmall", width="content"):
        for name, pair in MISTAKES.items():
            chosen = pair == (desk.pinned, desk.pipeline)
            controls.button(name, Open(pair[1], pinned=pair[0]), type="primary" if chosen else "secondary")
