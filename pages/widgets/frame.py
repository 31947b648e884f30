"""What surrounds every page: navigation, the header, the chain, and waiting for results.

A page is its `ask` function, which asks for runs and returns the drawing of their answers.
"""

import importlib
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import (
    chain_editor,
    components,
    drawing,
    gestures,
    header,
    hosting,
    polling,
    script_bar,
    text,
    welcome,
    your_data,
    your_script,
)
from pages.widgets.asking import card_findings, neighbours
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor, visitor
from pages.widgets.teaching import lesson, presenter
from tfdata_playground import server, words
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job
from tfdata_playground.lessons import demo
from tfdata_playground.pipeline.program import generate
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.blocks.assets import asset
from tfdata_playground.views.blocks.file import Drawn
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.links import PAGES, files_needed
from tfdata_playground.workspace.answers import Answer

POLL_SECONDS = 0.3
SETTLE_SECONDS = 1.2
ASKS: dict[str, Callable[[Asker], Draw]] = {
    title: importlib.import_module(f"pages.{title.lower()}").ask for title in PAGES
}


def run() -> None:
    st.set_page_config("tf.data Playground", layout="wide", initial_sidebar_state=330)
    hosting.require_sign_in()
    who = visitor()
    sidebars: list[Callable[[], None]] = []
    entries = {
        title: st.Page(partial(_show, title, sidebars.append), title=title, url_path=title.lower())
        for title in PAGES
    }
    page = st.navigation(list(entries.values()), position="top")
    title = page.title
    gestures.handle(who, title)
    if who.page == title:
        who.page = None
    elif wanted := who.page:
        polling.switch_page(entries[wanted])
    gestures.draw(who)  # before any waiting, so that a reload meanwhile keeps the edit
    components.style(asset("page.css") + presenter.style(who.desk.view))
    page.run()
    for draw_sidebar in sidebars:  # Streamlit clears whatever a page has drawn as soon as another is chosen
        draw_sidebar()


def _show(title: str, afterwards: Callable[[Callable[[], None]], None]) -> None:
    """The lesson's panel and the cards ask after the page is drawn, so that their runs do not delay it."""
    who = visitor()
    asker = Asker(who)
    draw_page = None if lesson.hides_page(asker) else ASKS[title](asker)
    _check_edit(asker)
    who.runs += 1
    screen = asker.screen()

    drawn: list[Drawn] = []
    top = header.place()
    with st.container(key="notice"):
        if notice := who.notice or screen.devices.problem or _missing(screen):
            text.headline(notice, "error")
        if who.remark:
            text.note(who.remark)
        welcome.draw(screen)
        script_bar.draw(screen)
    panel = st.container(key="panel")
    with st.container(key="page", gap="xsmall"), drawing.recording(drawn):
        if draw_page:
            with screen.tabs(PAGES[title]):
                draw_page(screen)
    with top:  # after the page, which is what an edit is waiting for
        header.draw(screen, title, drawn)

    if screen.lesson:
        draw_panel = lesson.ask(asker, screen.lesson)
        above: list[Drawn] = []
        with panel, drawing.recording(above):
            draw_panel(screen)
        drawn[:0] = above

    answer = asker.for_cards()
    _check_edit(asker)
    script_bar.watch(who, answer)
    afterwards(partial(_sidebar, screen, answer, card_findings.known(asker, answer)))

    asker.jobs.cancel_unwanted_aside()
    if job := asker.awaited:
        with_progress = job in (asker.jobs.pending, asker.jobs.beside) and not job.lacks_only_a_check
        with st.container(key="progress"):
            _poll(job, with_progress, job.result, len(job.stages), time.monotonic())
    elif isinstance(subject := answer.side.subject, DocumentSubject) and subject.program.unfinished:
        _await_table(subject)
    elif card_findings.wanted(asker, answer):
        _await_doctor(who, asker.glance, time.monotonic())
    neighbours.anticipate(asker)


def _sidebar(screen: Screen, answer: Answer[Any], findings: list[Finding]) -> None:
    with st.sidebar:
        chain_editor.draw(screen, answer, findings)
        with st.container(key="own", horizontal=True, gap="xsmall"):
            your_data.draw(screen)
            your_script.draw(screen)


def _check_edit(asker: Asker) -> None:
    """An edit that a script's pipeline refuses is taken back, and the page starts again."""
    if asker.refusal and gestures.refuse(asker.visitor, asker.desk.script, asker.refusal):
        st.rerun()


def _missing(screen: Screen) -> str:
    """What the link that was opened could not bring along."""
    if screen.view.lesson not in ("", demo.NAME) and not screen.lesson:
        return f"The link is a step of the lesson {screen.view.lesson}, which this server does not have."
    failed = any(each.failure and isinstance(each.side.subject, DocumentSubject) for each in screen.answers)
    linked = screen.visitor.address.linked == screen.visitor.history.revision
    if failed and linked and (needed := [path for path in files_needed(screen.desk) if _is_missing(path)]):
        return f"The link needs {words.listing(needed)}, and a link cannot carry files. Use Open your data."
    return ""


def _is_missing(path: str) -> bool:
    access = hosting.visitor_access()
    if access.lacks_token and not path.startswith("upload:"):
        return False  # it may well be there, and the failure asks for the token
    try:
        access.locate(path)
    except PlaygroundError:
        return True
    return False


@polling.every(SETTLE_SECONDS / 2)
def _await_doctor(who: Visitor, request: Diagnose, since: float) -> None:
    """Once edits have settled, have the chain examined, and draw the findings on its cards."""
    if time.monotonic() - since > SETTLE_SECONDS and who.work.start_doctor(request).done:
        st.rerun()


@polling.every(1)
def _await_table(subject: DocumentSubject) -> None:
    if not generate(subject.pipeline, subject.access).unfinished:
        st.rerun()


@polling.every(POLL_SECONDS)
def _poll(job: Job[Any], with_progress: bool, partial_result: object, stages: int, since: float) -> None:
    """Draw the page again when there is more to show."""
    waited = time.monotonic() - since
    if with_progress:
        download = job.download
        doing = (
            re.sub(r"([^\w\s])", r"\\\1", download.text) if download else _doing(job)
        )  # a label is Markdown
        st.progress(min(1.0, download.share if download else job.progress), f"{doing}…")
    grown = job.result is not partial_result or len(job.stages) != stages
    more = grown and waited > job.request.redraw_seconds
    if job.request.is_timing:  # drawing would disturb it, except in the pause that it makes after a result
        more = job.result is not partial_result
    if more or job.finished.wait(0 if waited < POLL_SECONDS / 2 else POLL_SECONDS * 0.8):
        st.rerun()


def _doing(job: Job[Any]) -> str:
    scheduler = server.current().scheduler
    if not scheduler.ready:
        return "Starting TensorFlow"
    if position := scheduler.position(job):
        return f"Waiting: {words.ordinal(position - 1)} in the queue"
    return "Running"
