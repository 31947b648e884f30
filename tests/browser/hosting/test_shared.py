import re
import urllib.request
from types import SimpleNamespace

import psutil
import pytest
from streamlit.testing.v1 import AppTest

from browser.driver import ROOT, serving
from browser.protocol import visiting
from support import dying
from tfdata_playground import server
from tfdata_playground.pipeline.notation import parse

pytestmark = pytest.mark.slow


def until(visitor, said):
    for _ in range(600):
        list(visitor.runs(0.1))
        if any(said in text for text in visitor.progress):
            return
    raise AssertionError(visitor.progress)


def test_a_class_shares_a_server_that_survives_dead_workers_and_leaves_nothing(tmp_path_factory):
    temporary, stuck = (
        tmp_path_factory.mktemp("t"),
        "range(stop={}); repeat(count=None); skip(count=2000000000)",
    )
    arguments = ("tfdata_playground", "serve", "--shared", "--seconds", "100")
    with serving(*arguments, TMPDIR=str(temporary)) as app, visiting(app.url) as ada:
        process = psutil.Process(app.process.pid)
        assert app.token == ""
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} <= {"127.0.0.1", "::1"}
        with visiting(app.url) as first, visiting(app.url) as second:
            first.open(parse(stuck.format(1)))
            until(first, "Running")
            ada.open(parse("range(stop=3)"))
            assert "3 elements" in str(ada.settled().html)
            second.open(parse(stuck.format(2)))
            until(second, "Running")

            (supervisor,) = process.children()
            with dying(supervisor):
                ada.set("s1", "range", "stop", 4)
                until(ada, "1st in the queue")
            lost = first.settled()
            assert "worker process ended" in lost.errors[0]
            assert ([card["kind"] for card in lost.cards], "Run again" in lost.buttons) == (
                ["range", "repeat", "skip"],
                True,
            )
            assert "4 elements" in str(ada.settled().html)
        processes = process.children(recursive=True)
    psutil.wait_procs(processes, timeout=20)
    assert not [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    assert list(temporary.iterdir()) == []


def test_a_shared_server_with_sign_in_shows_only_its_button(monkeypatch):
    def page():
        import streamlit as st

        from pages.widgets import hosting

        hosting.require_sign_in()
        st.text("the app")

    monkeypatch.setattr(
        server, "current", lambda: SimpleNamespace(settings=server.ServerSettings(shared=True))
    )
    open_to_all, closed = AppTest.from_function(page), AppTest.from_function(page)
    closed.secrets["auth"] = {"client_id": "class"}
    assert [text.value for text in open_to_all.run(timeout=60).text] == ["the app"]
    assert ([button.label for button in closed.run(timeout=60).button], len(closed.text)) == (["Sign in"], 0)


def test_streamlit_run_takes_shared_mode_from_a_hosts_secrets(tmp_path):
    recipe = re.search(r"```toml\n(TFDATA.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1]
    (secrets := tmp_path / "secrets.toml").write_text(recipe)
    arguments = ("streamlit", "run", "app.py", "--secrets.files", str(secrets))
    with serving(*arguments, port_flag="--server.port") as app, visiting(app.url) as ada:
        ada.open(parse(f"folder(path={str(ROOT)!r})"))
        assert (app.token, "this shared server reads only" in ada.settled().errors[-1]) == ("", True)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(
            urllib.request.Request(app.url, headers={"Host": "your-app.streamlit.app"})
        ) as answer:
            assert answer.status == 200
