import socket
import sys

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from browser.driver import card, serving
from tfdata_playground.pipeline.document import straight


def test_plain_streamlit_run_is_private_opens_a_page_link_first_and_leaves_nothing_behind(page):
    with serving("streamlit", "run", "app.py", port_flag="--server.port") as app:
        page.goto(app.link(straight("range", "shuffle"), "shuffle"))
        expect(card(page, "shuffle")).to_be_visible()
        expect(page.locator("p.headline")).to_contain_text("rank correlation")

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
