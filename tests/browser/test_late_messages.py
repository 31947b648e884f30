"""Gestures on a connection that delivers some messages late."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from browser.driver import card, enter, go, linked, settle
from tfdata_playground.lessons.course import TOUR
from tfdata_playground.pipeline.notation import parse


class LatePolls:
    """Holds polls back. Once the page changes, it sends the first of them after every message from the server."""

    def __init__(self, browser):
        self.browser, self.server = browser, browser.connect_to_server()
        self.poll = None
        self.pages = []
        self.resent = 0
        browser.on_message(self.upward)
        self.server.on_message(self.downward)

    def upward(self, frame):
        if BackMsg.FromString(frame).rerun_script.fragment_id and not self.resent:
            self.poll = self.poll or frame
        else:
            self.server.send(frame)

    def downward(self, frame):
        self.browser.send(frame)
        message = ForwardMsg.FromString(frame)
        if self.poll and message.HasField("new_session"):
            self.pages.append(message.new_session.page_script_hash)
        if len(set(self.pages)) == 2 and self.resent < 200:
            self.resent += 1
            self.server.send(self.poll)


class LateSidebar:
    """While it is `holding`, it keeps back everything from the first part of the sidebar that follows `after`."""

    def __init__(self, browser, after):
        self.browser, self.after = browser, after
        self.held = []
        self.holding, self.page_sent = True, False
        browser.connect_to_server().on_message(self.downward)

    def downward(self, frame):
        self.page_sent = self.page_sent or self.after in frame
        in_sidebar = ForwardMsg.FromString(frame).metadata.delta_path[:1] == [1]
        if self.holding and (self.held or (self.page_sent and in_sidebar)):
            self.held.append(frame)
        else:
            self.browser.send(frame)

    def release(self):
        while self.held:
            self.browser.send(self.held.pop(0))
        self.holding = False


def connected(page, kind, *arguments):
    lines = []
    page.route_web_socket(re.compile("stream"), lambda socket: lines.append(kind(socket, *arguments)))
    return lines


@pytest.mark.slow
@pytest.mark.parametrize("first_load", [True, False])
def test_keys_count_as_soon_as_the_panel_shows(app, page, first_load):
    lines, chain = connected(page, LateSidebar, b"1 of 30"), parse("range(stop=3)")
    if first_load:
        page.goto(app.link(chain, lesson=TOUR))
    else:
        page.goto(app.link(chain, "lessons"))
        expect(page.locator("li.card")).to_have_count(1)
        page.get_by_role("button", name="Start the 30-minute tour").click()
    expect(page.locator(".lesson")).to_contain_text("1 of 30")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    lines[0].release()
    expect(page.locator(".lesson h2 small")).to_have_text("3 of 30")


def page_without_its_chain(app, page):
    """It returns the line, which holds the chain back."""
    lines = connected(page, LateSidebar, b"Drag a card")
    page.goto(app.url)
    expect(page.locator("p.title")).to_contain_text("Drag a card")
    page.wait_for_function("window.gestures")
    expect(page.locator("li.card")).to_have_count(0)
    return lines[0]


@pytest.mark.slow
def test_undo_counts_before_the_chain_is_drawn(app, page):
    line = page_without_its_chain(app, page)
    page.get_by_role("button", name="Freeze the augmentation").click()
    page.keyboard.press("Control+z")
    line.release()
    expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    expect(page.locator("p.title")).to_contain_text("Drag a card")


@pytest.mark.slow
def test_code_that_is_pasted_before_the_chain_is_drawn_becomes_the_chain(app, page):
    line = page_without_its_chain(app, page)
    page.evaluate("navigator.clipboard.writeText('ds = tf.data.Dataset.range(12).batch(5)')")
    page.keyboard.press("Control+v")
    line.release()
    expect(page.locator(".chips button")).to_have_text(["range", "batch"])


@pytest.mark.slow
def test_the_chain_stays_and_can_be_edited_while_the_page_changes(app, page):
    lines = connected(page, LateSidebar, b"Start the 30-minute tour")
    page.goto(app.link(parse("range(stop=9); batch(batch_size=2)")))
    expect(card(page, "batch")).to_be_visible()
    go(page, "Lessons")
    expect(page.get_by_role("button", name="Start the 30-minute tour")).to_be_visible()
    enter(page, "batch", "batch_size", 4)
    lines[0].release()
    settle(page)
    assert linked(page).pipeline.nodes[1].params["batch_size"] == 4
    assert "/lessons?" in page.url


def test_a_late_poll_does_not_bring_the_old_page_back(app, page):
    lines = connected(page, LatePolls)
    page.goto(app.link(parse("range(stop=1207); batch(batch_size=7)"), "lessons"))
    expect(page.locator("li.card")).to_have_count(2)
    while not lines[0].poll:
        page.wait_for_timeout(100)
    page.get_by_role("button", name="Start the 30-minute tour").click()
    expect(page.locator(".lesson")).to_contain_text("1 of 30")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".lesson h2 small")).to_have_text("2 of 30")
    old, *later = lines[0].pages
    assert lines[0].resent
    assert old not in later
