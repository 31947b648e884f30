"""Replicas: what each GPU of a cluster gets, and what a restart repeats."""

from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, drawing, runs
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.changes import Place, insert
from tfdata_playground.engine.plain.dealing import Cluster
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.limits import MAX_REPLICAS, MAX_WORKERS
from tfdata_playground.views.replicas import figure
from tfdata_playground.views.replicas.request import (
    PAGE,
    DealOut,
    Dealt,
    ReplicasSettings,
    Resume,
    Resumed,
    cluster_for,
)
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import look

POLICIES = {
    "": "As the chain says",
    "auto": "AUTO",
    "file": "FILE",
    "data": "DATA",
    "off": "OFF",
    "function": "By hand, with shard",
}
MOST_STOPS = 20


def ask(asker: Asker) -> Draw:
    resuming = asker.tab(PAGE) == "Stop and resume"
    kind = Resume if resuming else DealOut
    requests: list[Probe[Any]] = [kind.of(side.subject, asker.view) for side in asker.sides]
    return partial(_draw, resuming, list(map(partial(asker.about, partial=resuming), asker.sides, requests)))


def _draw(resuming: bool, answers: list[Answer[Any]], screen: Screen) -> None:
    """The controls come first, because the picture's height follows them."""
    own, shown = ReplicasSettings.of(screen.view), answers[-1].shown
    with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="medium"):
        if not resuming:
            _cluster(own, shown.result if shown else None)
        elif shown:
            _stop(own, shown.result)
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        if (
            answer.failure
            and answer.stages
            and not answer.stages[-1].batch_dims
            and answer.side is screen.current
        ):
            screen.offer_changes(
                "Add a batch", (insert("batch", Place(answer.stages[-1].key), batch_size=8),)
            )
        if shown := answer.shown:
            result, classes = shown.result, shown.subject.classes
            if resuming:
                blocks = figure.resume_blocks(result, classes)
            else:
                blocks = figure.deal_blocks(result, classes, screen.height(380))
            drawing.draw(blocks, answer.side.name, shown.stale)


def _cluster(own: ReplicasSettings, dealt: Dealt | None) -> None:
    """Either slider sets both, so that the other stays where it was seen."""
    found = dealt.cluster if dealt else cluster_for(own.workers, own.replicas, Cluster())
    workers, replicas = own.workers or found.workers, own.replicas or found.replicas
    controls.slider(
        "Workers",
        workers,
        range(1, MAX_WORKERS + 1),
        lambda new: look(workers=new, replicas=replicas),
        width="stretch",
    )
    controls.slider(
        "GPUs on each",
        replicas,
        range(1, MAX_REPLICAS + 1),
        lambda new: look(workers=workers, replicas=new),
        width="stretch",
    )
    controls.choice("Sharding", own.policy or "", POLICIES, lambda new: look(policy=new or None), width=210)


def _stop(own: ReplicasSettings, resumed: Resumed) -> None:
    last = resumed.steps - 1
    stops = {max(1, round(last * part / MOST_STOPS)) for part in range(MOST_STOPS + 1)}
    value = min(last, own.stop_after or resumed.stopped_after)
    controls.slider("Stop after step", value, sorted(stops), controls.setting("stop_after"), width="stretch")
