"""The editor's events, when Streamlit starts a run before the one that it replaces has ended."""

import threading
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit.runtime.scriptrunner import StopException

from pages.widgets import chain_editor
from pages.widgets.state import Desk, Visitor
from tfdata_playground.access import Access
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.notation import parse

CHAIN = parse("range(stop=12); shuffle(buffer_size=3); batch(batch_size=4)")
_, SHUFFLE, BATCH = (node.id for node in CHAIN.nodes)


def sent(*events):
    numbered = [event | {"sender": "tab", "number": number} for number, event in enumerate(events, 1)]
    return {chain_editor.KEY: {"events": numbered}}


def test_a_run_that_is_slow_over_one_event_does_not_undo_the_next(monkeypatch):
    visitor, switch = Visitor(workspace=Desk(pipeline=CHAIN)), edits.switch
    later_run = threading.Thread(target=chain_editor.apply_events, args=[visitor])

    def overtaken(pipeline, node, enabled):
        if node == SHUFFLE:
            later_run.start()
            later_run.join(0.3)
        return switch(pipeline, node, enabled)

    monkeypatch.setattr(edits, "switch", overtaken)
    off = [{"do": "switch", "id": node, "enabled": False} for node in (SHUFFLE, BATCH)]
    monkeypatch.setattr(st, "session_state", sent(*off))
    chain_editor.apply_events(visitor)
    later_run.join()
    assert [node.enabled for node in visitor.workspace.pipeline.nodes] == [True, False, False]


def test_the_event_at_which_a_run_is_stopped_is_applied_once_by_the_next(monkeypatch):
    visitor = Visitor(workspace=Desk(pipeline=CHAIN))
    monkeypatch.setattr(st, "session_state", sent({"do": "add", "kind": "cache", "after": BATCH}))
    monkeypatch.setattr(chain_editor, "visitor_access", Mock(side_effect=[StopException, Access()]))
    with pytest.raises(StopException):
        chain_editor.apply_events(visitor)
    chain_editor.apply_events(visitor)
    chain_editor.apply_events(visitor)
    assert [node.kind for node in visitor.workspace.pipeline.nodes] == ["range", "shuffle", "batch", "cache"]


def test_an_event_that_fails_does_not_hold_up_those_after_it(monkeypatch):
    visitor = Visitor(workspace=Desk(pipeline=CHAIN))
    events = sent({"do": "add", "kind": "cache", "after": BATCH}, {"do": "remove", "id": SHUFFLE})
    monkeypatch.setattr(st, "session_state", events)
    monkeypatch.setattr(chain_editor, "visitor_access", Mock(side_effect=KeyError))
    with pytest.raises(KeyError):
        chain_editor.apply_events(visitor)
    chain_editor.apply_events(visitor)
    assert [node.kind for node in visitor.workspace.pipeline.nodes] == ["range", "batch"]
