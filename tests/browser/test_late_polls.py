"""A poll that the browser sent from one page, and that arrives when a lesson has moved on to another."""

import re

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tfdata_playground.pipeline.notation import parse


class SlowLine:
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


def test_a_late_poll_does_not_bring_the_old_page_back(app, page):
    lines = []
    page.route_web_socket(re.compile("stream"), lambda socket: lines.append(SlowLine(socket)))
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
