import re
import socket
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from browser.driver import card, serving
from support import until
from tfdata_playground.pipeline.document import straight


def test_plain_streamlit_run_is_private_opens_a_page_link_first_and_leaves_nothing_behind(page):
    with serving("streamlit", "run", "app.py", port_flag="--server.port") as app:
        page.goto(app.link(straight("range", "shuffle"), "shuffle"))
        expect(card(page, "shuffle")).to_be_visible()
        expect(page.locator("p.headline")).to_contain_text("well mixed")

        server = psutil.Process(app.process.pid)
        listening = [c.laddr for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
        assert {address.ip for address in listening} <= {"127.0.0.1", "::1"}
        assert f"ssh -L {listening[0].port}:localhost:{listening[0].port}" in app.banner
        if sys.platform == "linux":
            assert not any("tensorflow" in mapped.path for mapped in server.memory_maps())
        with (
            socket.create_connection(listening[0]) as local,
            pytest.raises(InvalidStatus),
            connect("ws://another-name.invalid/_stcore/stream", sock=local, proxy=None),
        ):
            pass
        with (
            socket.create_connection(listening[0]) as local,
            pytest.raises(InvalidStatus),
            connect(
                f"ws://localhost:{listening[0].port}/_stcore/stream", sock=local, origin="http://localhost:1"
            ),
        ):
            pass

        workers = server.children(recursive=True)
        server.kill()
        psutil.wait_procs(workers, timeout=20)
        assert workers
        assert not [
            worker for worker in workers if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE
        ]


def test_the_token_is_not_on_the_browsers_command_line(browser, tmp_path):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/given')
    opener.chmod(0o755)
    desktop = {"BROWSER": str(opener), "DISPLAY": ":0", "SSH_CONNECTION": ""}
    with serving("tfdata_playground", "serve", banner=False, **desktop), browser.new_context() as other:
        until(lambda: (tmp_path / "given").exists() and (tmp_path / "given").read_text())
        given = (tmp_path / "given").read_text().strip()
        (tab := other.new_page()).goto(given)
        tab.wait_for_url(re.compile("^http://localhost"))
        (token,) = (cookie["value"] for cookie in other.cookies() if "token" in cookie["name"])
        assert token not in given
        assert Path(given.removeprefix("file://")).parent.stat().st_mode & 0o077 == 0
