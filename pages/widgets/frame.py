"""What surrounds every page: navigation, the header, the chain, and waiting for results."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import chain, header, text, your_data, your_script
from pages.widgets.components import asset
from pages.widgets.screen import Screen
from pages.widgets.state import visitor
from tfdata_playground.engine.requests import Timed
from tfdata_playground.engine.scheduler import Job

POLL_SECONDS = 0.3
PARTIAL_SECONDS = 1.5
SETTLE_SECONDS = 1.2


def run(pages: Mapping[str, Callable[[Screen], None]]) -> None:
    st.set_page_config("tf.data Playground", layout="wide", initial_sidebar_state=330)
    st.html(f"<style>{asset('page.css')}</style>")
    entries = [
        st.Page(partial(_draw, show), title=title, url_path=title.lower()) for title, show in pages.items()
    ]
    st.navigation(entries, position="top").run()


def _draw(show: Callable[[Screen], None]) -> None:
    who = visitor()
    chain.apply_events(who)
    who.read_address()
    screen = Screen(who)
    who.runs += 1
    header.draw(screen)
    with st.container(key="notice"):
        if who.notice:
            text.headline(who.notice, "error")
    with st.container(gap="xsmall"):
        show(screen)
    with st.sidebar:
        chain.draw(screen)
        with st.container(horizontal=True, gap="xsmall"):
            your_data.draw(screen)
            your_script.draw(screen)
    who.write_address()
    if waiting := screen.pending or (screen.device_job if screen.finding_devices else None):
        with st.container(key="progress"):
            _poll(screen, waiting, waiting.result, len(waiting.stages), time.monotonic())
    elif screen.wants_doctor:
        _await_doctor(screen, time.monotonic())


@st.fragment(run_every=SETTLE_SECONDS / 2)
def _await_doctor(screen: Screen, since: float) -> None:
    """Once edits have settled, have the chain examined, and draw the findings on its cards."""
    if time.monotonic() - since > SETTLE_SECONDS and screen.start_doctor().done:
        st.rerun()


@st.fragment(run_every=POLL_SECONDS)
def _poll(screen: Screen, job: Job[Any], partial_result: object, stages: int, since: float) -> None:
    """Draw the page again when there is more to show."""
    waited = time.monotonic() - since
    if screen.pending:
        doing = (
            "Running"
            if job.started
            else "Waiting for a worker"
            if screen.scheduler.ready
            else "Starting TensorFlow"
        )
        st.progress(min(1.0, job.progress), f"{doing}…")
    grown = job.result is not partial_result or len(job.stages) != stages
    # Drawing would disturb a timing.
    more = grown and waited > PARTIAL_SECONDS and not isinstance(job.request, Timed)
    if job.finished.wait(0 if waited < POLL_SECONDS / 2 else POLL_SECONDS * 0.8) or more:
        st.rerun()
