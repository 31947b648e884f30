"""The start of a run: each gesture since the last one is made a command, and applied once, in order.

Nothing else in the app applies a command.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from pages.widgets import address, chain_as_code, chain_editor, components, script_bar
from pages.widgets.state.visitor import Visitor
from pages.widgets.state.work import OverlapMemory
from pages.widgets.teaching import lesson, memory
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.workspace.commands import Command, Open, OpenScript, Outdated, Restore
from tfdata_playground.workspace.history import History

KEY = "outbox"
Event = dict[str, Any]


def handle(who: Visitor, page: str) -> None:
    """A run that Streamlit stops within a gesture leaves it to the next."""
    inbox = who.inbox
    with inbox.lock:
        if not who.address.read:
            _open_address(who, page)
        events = (st.session_state.get(KEY) or {}).get("events") or []
        new = [
            event
            for event in events
            if event["visit"] == who.id and event["number"] > inbox.handled.get(event["sender"], 0)
        ]
        files = [(st.session_state.get(key), offer) for key, offer in list(inbox.uploaders.items())]
        uploads = [(file, offer) for file, offer in files if file and file.file_id not in inbox.uploads]
        if uploads or inbox.submitted or any(event["do"] != "remember" for event in new):
            who.notice = who.remark = ""
        for event in new:
            done = partial(inbox.handled.__setitem__, event["sender"], event["number"])
            if refusal := _once(who, partial(_command_of, who, event, page), done, event["revision"]):
                chain_as_code.refused(who, event["number"], refusal)
        for file, offer in uploads:
            _once(who, partial(offer, file), partial(inbox.uploads.add, file.file_id))
        for submitted in list(inbox.submitted):
            _once(who, submitted, partial(inbox.submitted.remove, submitted))
        _once(who, partial(script_bar.saved_again, who), lambda: None)


def refuse(who: Visitor, script: Script | None, failure: Failure) -> bool:
    """The late answer to an edit that the open script cannot take. It says whether that edit was taken back."""
    with who.inbox.lock:
        refused = script is not None and who.history.refuse(script)
    if refused:
        who.notice = f"That change is not possible: {failure.message}"
    return refused


def draw(who: Visitor) -> None:
    """Above the page, so that it is the same element on every page, and the first to be drawn."""
    data = {
        "stamp": who.stamp,
        "query": address.query_of(who),
        "inLesson": bool(who.teaching.lesson_of(who.desk)),
    }
    components.outbox_component()(key=KEY, data=data, on_events_change=lambda: None)


def _open_address(who: Visitor, page: str) -> None:
    """Only the first run's. From then on, the browser says when Back or Forward has changed it."""
    if desk := address.read(who, st.query_params.to_dict(), page):
        who.history = History(desk)
        who.address.linked = who.history.revision
    who.address.read = True


def _once(
    who: Visitor, make: Callable[[], Command | None], done: Callable[[], object], revision: int | None = None
) -> str:
    """It returns why the gesture was refused, if it was.

    One that fails is not tried again. Streamlit stops a run with an exception that is no `Exception`.
    """
    refusal = ""
    try:
        if command := make():
            _apply(who, command, who.history.revision if revision is None else revision)
    except PlaygroundError as error:
        who.notice = refusal = str(error)
    except Exception:
        done()
        raise
    done()
    return refusal


def _apply(who: Visitor, command: Command, revision: int) -> None:
    before = who.history.desk
    who.history.apply(command, revision)
    after = who.history.desk
    if isinstance(command, Open | OpenScript):
        who.work.overlap = OverlapMemory()
    if (before.view.lesson, before.view.lesson_step) != (after.view.lesson, after.view.lesson_step):
        who.work.forget_pictures()
    if command.page:
        who.page, who.sent_to = command.page, (command.page, who.history.revision)


def _command_of(who: Visitor, event: Event, page: str) -> Command | None:
    who.inbox.has_stages = event["hasStages"]
    if who.sent_to and event["revision"] < who.sent_to[1] and event["do"] != "return":
        who.page = who.sent_to[0]  # the browser has not got there yet, and asks for the page that it shows
    match event:
        case {"do": "remember", "name": str(name), "base": str(base), "stored": str(stored)}:
            memory.merge(who, name, base, stored)
            return None
        case {"do": "return", "address": str(query)}:
            who.page = who.sent_to = None
            desk = address.read(who, dict(parse_qsl(query.removeprefix("?"))), page)
            return Restore(desk) if desk else None
        case {"do": "lesson", "choice": str(choice)}:
            return lesson.choose(who, choice, who.history.at(event["revision"]))
        case {"do": "control", "control": str(key), "value": value}:
            if key not in who.inbox.offers:
                raise Outdated
            return who.inbox.offers[key](value)
    return chain_editor.command_of(who, event)
