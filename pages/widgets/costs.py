"""The tab that trains a model on the chain, or on A and on B."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import chart
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.analysis import costs
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.training import training_figure
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.results.probes import Training


def draw(screen: Screen) -> None:
    try:
        requests = [side.training() for side in screen.sides]
    except PlaygroundError as error:
        text.headline("Pick a mistake. A small model is then trained with it and without it.")
        _mistakes(screen)
        text.note(f"{error} Any chain that starts from it can be trained here, alone or beside a pinned one.")
        return
    cancelled, trainings = screen.cancelled(requests), dict[str, Training]()
    for side, request in zip(screen.columns(), requests, strict=True):
        shown = screen.show(side, request, partial=side.failure is None, run=not cancelled)
        if shown and not shown.stale:
            trainings[side.name] = shown.result
    done = len(trainings) == len(requests) and all(map(costs.finished, trainings.values()))
    if done:
        text.verdict(costs.verdict(list(trainings.values())), False)
    elif not any(side.failure for side in screen.sides):
        text.headline("The training was cancelled." if cancelled else "Training, one seed after another…")
    if trainings:
        chart(training_figure(trainings, screen.height(400)), "training", False)
    if done:
        text.note(_method(trainings))
    with st.container(key="settings", horizontal=True, vertical_alignment="center"):
        screen.cancel_or_run_again(requests)
        _mistakes(screen)


def _mistakes(screen: Screen) -> None:
    desk = screen.visitor.workspace
    with st.container(horizontal=True, gap="xsmall", width="content"):
        for name, pair in MISTAKES.items():
            chosen = pair == (desk.pinned, desk.pipeline)
            st.button(
                name, type="primary" if chosen else "secondary", on_click=screen.visitor.compare, args=pair
            )


def _method(trainings: dict[str, Training]) -> str:
    first, seconds = next(iter(trainings.values())), sum(each.seconds for each in trainings.values())
    spreads = "; ".join(f"{name} {costs.Spread.of(each.true)}".strip() for name, each in trainings.items())
    return (
        f"Measured on the CPU in {words.duration(seconds)}: a Keras model with one hidden layer, {first.seeds} seeds "
        f"for its weights and for the chain. Bands run from the worst seed to the best: {spreads}. True accuracy is "
        "on 1,000 other Fashion-MNIST images, put through the chain's image stages that are not random."
    )
