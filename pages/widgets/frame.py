"""What surrounds every page: navigation, the header, the chain, and waiting for results."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import (
    chain_editor,
    header,
    hosting,
    lesson,
    presenter,
    report,
    text,
    your_data,
    your_script,
)
from pages.widgets.components import asset
from pages.widgets.screen import Screen
from pages.widgets.state import visitor
from tfdata_playground import words
from tfdata_playground.jobs.queues import Job
from tfdata_playground.sides import BuiltSide

POLL_SECONDS = 0.3
PARTIAL_SECONDS = 1.5
SETTLE_SECONDS = 1.2


def run(pages: Mapping[str, Callable[[Screen], None]]) -> None:
    st.set_page_config("tf.data Playground", layout="wide", initial_sidebar_state=330)
    hosting.require_sign_in()
    who = visitor()
    chain_editor.apply_events(who)
    who.read_address()
    your_data.take_upload(who)
    entries = {
        title: st.Page(partial(_draw, title, show), title=title, url_path=title.lower())
        for title, show in pages.items()
    }
    page = st.navigation(list(entries.values()), position="top")
    wanted, who.page = who.page, None
    if wanted and wanted != page.title:
        who.changed = True  # the address still holds the step before
        st.switch_page(entries[wanted])
    st.html(f"<style>{asset('page.css')}{presenter.style(who.workspace.view)}</style>")
    page.run()


def _draw(title: str, show: Callable[[Screen], None]) -> None:
    who = visitor()
    who.write_address()  # before any waiting, so that a reload meanwhile keeps the edit
    screen = Screen(who)
    who.runs += 1
    header.draw(screen, title)
    with st.container(key="notice"):
        if notice := who.notice or _missing(screen):
            text.headline(notice, "error")
    panel = st.container()
    with st.container(gap="xsmall"), report.recording(screen.drawn):
        if not lesson.asking(screen):
            show(screen)
    if screen.lesson:
        with panel:  # after the page, whose own run comes first
            lesson.draw(screen, screen.lesson)
    screen.find_specs()
    with st.sidebar:
        chain_editor.draw(screen)
        with st.container(key="own", horizontal=True, gap="xsmall"):
            your_data.draw(screen)
            your_script.draw(screen)
    if screen.beside is None:
        screen.scheduler.cancel(who.lanes.aside)
    if waiting := screen.pending or screen.beside or (screen.device_job if screen.finding_devices else None):
        with st.container(key="progress"):
            _poll(screen, waiting, waiting.result, len(waiting.stages), time.monotonic())
    elif screen.wants_doctor:
        _await_doctor(screen, time.monotonic())


def _missing(screen: Screen) -> str:
    """What the link that was opened could not bring along."""
    if screen.view.lesson and not screen.lesson:
        return f"The link is a step of the lesson {screen.view.lesson}, which this server does not have."
    needed = screen.visitor.linked_files
    if needed and any(isinstance(side, BuiltSide) and side.failure for side in screen.sides):
        return f"The link needs {words.listing(needed)}, and a link cannot carry files. Use Open your data."
    return ""


@st.fragment(run_every=SETTLE_SECONDS / 2)
def _await_doctor(screen: Screen, since: float) -> None:
    """Once edits have settled, have the chain examined, and draw the findings on its cards."""
    if time.monotonic() - since > SETTLE_SECONDS and screen.start_doctor().done:
        st.rerun()


@st.fragment(run_every=POLL_SECONDS)
def _poll(screen: Screen, job: Job[Any], partial_result: object, stages: int, since: float) -> None:
    """Draw the page again when there is more to show."""
    waited = time.monotonic() - since
    if job is not screen.device_job:
        st.progress(min(1.0, job.progress), f"{_doing(screen, job)}…")
    grown = job.result is not partial_result or len(job.stages) != stages
    # Drawing would disturb a timing.
    more = grown and waited > PARTIAL_SECONDS and not job.request.is_timing
    if job.finished.wait(0 if waited < POLL_SECONDS / 2 else POLL_SECONDS * 0.8) or more:
        st.rerun()


def _doing(screen: Screen, job: Job[Any]) -> str:
    if not screen.scheduler.ready:
        return "Starting TensorFlow"
    if position := screen.scheduler.position(job):
        return f"Waiting: {words.ordinal(position - 1)} in the queue"
    return "Running"
