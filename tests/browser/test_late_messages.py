"""A lesson on a connection that delivers some messages late."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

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
    """While it is `holding`, it keeps back everything from the first part of a lesson's sidebar on."""

    def __init__(self, browser):
        self.browser = browser
        self.held = []
        self.holding, self.panel_sent = True, False
        browser.connect_to_server().on_message(self.downward)

    def downward(self, frame):
        self.panel_sent = self.panel_sent or b"1 of 30" in frame
        in_sidebar = ForwardMsg.FromString(frame).metadata.delta_path[:1] == [1]
        if self.holding and (self.held or (self.panel_sent and in_sidebar)):
            self.held.append(frame)
        else:
            self.browser.send(frame)

    def release(self):
        while self.held:
            self.browser.send(self.held.pop(0))
        self.holding = False


def connected(page, kind):
    lines = []
    page.route_web_socket(re.compile("stream"), lambda socket: lines.append(kind(socket)))
    return lines


@pytest.mark.slow
@pytest.mark.parametrize("first_load", [True, False])
def test_keys_count_as_soon_as_the_panel_shows(app, page, first_load):
    lines, chain = connected(page, LateSidebar), parse("range(stop=3)")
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
