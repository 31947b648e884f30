"""Gestures become commands once and in order, also when Streamlit's runs overlap or are stopped."""

import ast
import threading
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit.runtime.scriptrunner import StopException

from pages import timeline
from pages.widgets import chain_editor, gestures
from pages.widgets.asking import asker
from pages.widgets.state.visitor import Address, Visitor
from pages.widgets.timing import settings as step_settings
from support import ROOT
from tfdata_playground import PlaygroundError, server
from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.links import View
from tfdata_playground.views.timeline.request import TimeRun
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.commands import EditDocument
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.history import History

CHAIN = parse("range(stop=12); shuffle(buffer_size=3); batch(batch_size=4)")
_, SHUFFLE, BATCH = (node.id for node in CHAIN.nodes)
ADD_CACHE = {"do": "add", "kind": "cache", "after": BATCH}


@pytest.fixture
def sent(monkeypatch):
    """A visitor whose browser has sent these gestures."""

    def send(*events):
        visitor = Visitor(history=History(Desk(pipeline=CHAIN)), address=Address(read=True))
        made = {"sender": "tab", "visit": visitor.id, "revision": 0, "hasStages": True}
        numbered = [made | event | {"number": number} for number, event in enumerate(events, 1)]
        monkeypatch.setattr(st, "session_state", {gestures.KEY: {"events": numbered}})
        return visitor

    return send


def kinds(visitor):
    return [node.kind for node in visitor.history.desk.pipeline.nodes if node.enabled]


def test_a_run_that_is_slow_over_one_gesture_does_not_undo_the_next(sent, monkeypatch):
    visitor = sent(*({"do": "switch", "id": node, "enabled": False} for node in (SHUFFLE, BATCH)))
    later_run, switch = threading.Thread(target=gestures.handle, args=[visitor, "Build"]), edits.switch

    def overtaken(pipeline, node, enabled):
        if node == SHUFFLE:
            later_run.start()
            later_run.join(0.3)
        return switch(pipeline, node, enabled)

    monkeypatch.setattr(edits, "switch", overtaken)
    gestures.handle(visitor, "Build")
    later_run.join()
    assert kinds(visitor) == ["range"]


def test_the_gesture_at_which_a_run_is_stopped_is_applied_once_by_the_next(sent, monkeypatch):
    visitor = sent(ADD_CACHE)
    monkeypatch.setattr(chain_editor, "visitor_access", Mock(side_effect=[StopException, Access()]))
    with pytest.raises(StopException):
        gestures.handle(visitor, "Build")
    gestures.handle(visitor, "Build")
    gestures.handle(visitor, "Build")
    assert kinds(visitor) == ["range", "shuffle", "batch", "cache"]


def test_a_gesture_that_fails_does_not_hold_up_those_after_it(sent, monkeypatch):
    visitor = sent(ADD_CACHE, {"do": "remove", "id": SHUFFLE})
    monkeypatch.setattr(chain_editor, "visitor_access", Mock(side_effect=KeyError))
    with pytest.raises(KeyError):
        gestures.handle(visitor, "Build")
    gestures.handle(visitor, "Build")
    assert kinds(visitor) == ["range", "batch"]


def test_a_restarted_server_does_not_apply_the_gestures_of_the_earlier_visit(sent):
    visitor = sent({"do": "remove", "id": SHUFFLE, "visit": "an earlier one"})
    gestures.handle(visitor, "Build")
    assert (kinds(visitor), visitor.notice) == (["range", "shuffle", "batch"], "")


def test_a_form_is_applied_after_the_gestures_that_came_before_it(sent):
    visitor = sent({"do": "switch", "id": SHUFFLE, "enabled": False})
    visitor.inbox.submitted.append(
        lambda: EditDocument(lambda chain: edits.switch(chain, SHUFFLE, True), (SHUFFLE,))
    )
    gestures.handle(visitor, "Build")
    assert (kinds(visitor), visitor.history.revision) == (["range", "shuffle", "batch"], 2)


def test_only_gestures_reach_the_history_and_no_widget_reports_a_change():
    found = set()
    for path in (ROOT / "pages").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and ast.unparse(node).endswith(
                ("history.apply", "history.refuse")
            ):
                found.add(path.name)
            if isinstance(node, ast.keyword) and node.arg == "on_change":
                found.add(f"on_change in {path.name}")
    assert found == {"gestures.py"}


def test_a_step_that_cannot_be_opened_does_not_leave_the_earlier_one_in_use(monkeypatch, tmp_path):
    monkeypatch.setattr(step_settings, "visitor_access", lambda: ANYWHERE)
    (tmp_path / "train.py").write_text("step = print\n")
    work = Visitor().work
    step_settings._open_own(work, f"{tmp_path / 'train.py'}:step")
    assert work.own_step.name == "step"
    with pytest.raises(PlaygroundError, match="cannot be used"):
        step_settings._open_own(work, "train")
    assert (work.own_step, work.own_step_name) == (None, "train")


@pytest.mark.parametrize(
    ("gpu", "expected"), [(None, ("GPU:0", False)), (1, ("GPU:1", True)), (5, ("GPU:0", False))]
)
def test_a_device_counts_as_chosen_only_if_it_was_asked_for_and_is_there(monkeypatch, gpu, expected):
    monkeypatch.setattr(server, "current", lambda: Mock(settings=Mock(gpu=None)))
    found = asker._devices(Mock(gpu=gpu), Mock(result=Devices(["one", "two"], 2)))
    assert (found.chosen, found.was_asked_for) == expected


@pytest.mark.parametrize(("cancelled", "step_ms"), [(False, 7), (True, None)])
def test_only_its_own_cancelled_run_keeps_the_timeline_from_fitting_its_step(monkeypatch, cancelled, step_ms):
    monkeypatch.setattr(timeline, "matching_step_ms", lambda _: 7)
    subject, work, view = DocumentSubject.of(CHAIN), Visitor().work, View(step="auto")
    side, work.cancelled = Side("", subject), "the work of another page"
    asking = Mock(work=work, view=view, current=side, answers=[Answer(side)])
    timeline._with_fitting_step(asking, TimeRun.of(subject, view, "CPU:0"), cancelled)
    assert work.overlap.step_ms == step_ms
