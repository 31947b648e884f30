"""Drawing the state of a run: why it failed, and the buttons that start, cancel or repeat it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.widgets import text
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.changes import Place, insert
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Probe, R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import sides
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.workspace.answers import Answer, Reply


def side_failure(screen: Screen, answer: Answer[Any]) -> None:
    if answer.failure:
        sentence = answer.side.subject.locate(answer.failure, answer.stages)
        _failure(screen, sentence, answer.failure, answer.side.name)
        if answer.side is screen.current and (stage := _broken_file_stage(answer)):
            subject = answer.side.subject
            screen.offer_changes(
                "Skip broken files",
                sides.skipping_errors(subject.pipeline, stage)
                if isinstance(subject, DocumentSubject)
                else (insert("ignore_errors", Place(stage)),),
                help="Add ignore_errors after this stage. It drops each element that fails, for any reason.",
            )


def _broken_file_stage(answer: Answer[Any]) -> str | None:
    """The stage that has failed on one file, if that is the failure."""
    failure = answer.failure
    if failure is None or not failure.broken_file:
        return None
    return next(
        (stage.key for stage in answer.stages if stage.key == failure.stage and not stage.inside), None
    )


def reply_failure(screen: Screen, reply: Reply[Any]) -> None:
    if reply.failure is None:
        return
    if isinstance(reply.request, Probe):
        sentence = screen.current.subject.locate(reply.failure, screen.answers[-1].stages)
    else:
        sentence = words.capitalized(reply.failure.message)
    _failure(screen, sentence, reply.failure, type(reply.request).__name__)


def _failure(screen: Screen, sentence: str, failure: Failure, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.headline(sentence, "error")
        if failure.kind != "error":
            st.button("Run again", key=f"again {key}", on_click=screen.work.run_again)


def cancel_or_run_again(screen: Screen, work: object) -> None:
    """The button that fits. Cancelled work stays so until it is run again."""
    if screen.busy:
        st.button("Cancel", icon=":material/stop:", on_click=screen.work.cancel, args=(work,))
    else:
        st.button("Run again", key="run again", icon=":material/replay:", on_click=screen.work.run_again)


def start_button(
    screen: Screen,
    label: str,
    reply: Reply[R],
    refusal: str = "",
    anew: Callable[[], Request[R]] | None = None,
) -> None:
    """For a reply from `Asker.on_demand`. A click starts its request, or the one that `anew` gives."""
    visitor = screen.visitor
    if reply.running:
        st.button("Cancel", key=f"cancel {label}", icon=":material/stop:", on_click=screen.work.stop)
        return

    def start() -> None:
        try:
            screen.work.start(anew() if anew else reply.request)
        except PlaygroundError as error:
            visitor.notice = words.capitalized(str(error))

    st.button(
        label,
        type="primary",
        disabled=bool(refusal) or screen.busy,
        help=refusal or None,
        on_click=start,
    )
    if reply.failure and reply.failure.kind != "cancelled":
        reply_failure(screen, reply)
    if reply.request.is_timing:
        text.overlap(reply.overlapped)
