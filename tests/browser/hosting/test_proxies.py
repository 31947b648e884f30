"""The app behind nginx and Jupyter, under a path prefix, and called by names that it does not know."""

import contextlib
import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from browser.driver import ROOT, card, enter, free_port, go, serving, settle
from support import photo_folder, until
from tfdata_playground.pipeline.document import straight

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path t; proxy_temp_path t;
    fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}
"""


@contextlib.contextmanager
def running(command, port, **options):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            until(is_listening)
            yield f"http://localhost:{port}"
        finally:
            process.terminate()


def nginx(folder, port, app, passes_host=True):
    """With the manual's own block, but for its sign-in."""
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1]
    left_out = "auth_basic" if passes_host else "auth_basic|Host"
    location = "\n".join(line for line in location.splitlines() if not re.search(left_out, line))
    text = NGINX.format(port=port, location=location.replace("http://localhost:8501", app.url))
    (folder / "nginx.conf").write_text(text)
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("it needs nginx")
    return running([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)


def opens_its_files_on_every_page(page, app, base, photos):
    """`base` is the app's address in the proxy, and the browser has the token."""
    link = app.link(straight(("folder", {"path": str(photos)}), "shuffle"), "shuffle")
    page.goto(link.replace(app.url, base))
    expect(card(page, "shuffle")).to_be_visible()
    go(page, "Build")
    expect(page.locator("p.headline[role]")).to_contain_text("10 elements")
    enter(page, "shuffle", "buffer_size", 7)
    settle(page)
    page.reload()
    expect(card(page, "shuffle")).to_contain_text("7")
    assert page.url.startswith(f"{base}/")
    assert "token" not in page.url


@pytest.mark.slow
def test_under_a_prefix_in_nginx_the_token_works_and_its_cookie_stays_there(app, page, data_root, tmp_path):
    with nginx(tmp_path, free_port(), app) as proxy:
        page.goto(f"{proxy}/playground/?token={app.token}")
        expect(card(page, "cache")).to_be_visible()
        opens_its_files_on_every_page(
            page, app, f"{proxy}/playground", photo_folder(data_root / "proxied", each=5)
        )
    assert {cookie["path"] for cookie in page.context.cookies() if "playground" in cookie["name"]} == {
        "/playground"
    }


@pytest.mark.slow
def test_a_proxy_that_hides_the_browsers_host_is_explained_and_works_once_it_is_named(app, page, tmp_path):
    port = free_port()
    with nginx(tmp_path, port, app, passes_host=False) as proxy:
        page.goto(f"{proxy}/playground/")
        expect(page.get_by_text(f"start it with --name localhost:{port}")).to_be_visible()
    with (
        serving("tfdata_playground", "serve", "--name", f"localhost:{port}") as named,
        nginx(tmp_path, port, named, passes_host=False) as proxy,
    ):
        page.goto(f"{proxy}/playground/")
        expect(card(page, "cache")).to_be_visible()


def test_an_unknown_host_name_gets_a_page_that_says_what_to_pass(app):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        direct.open(
            urllib.request.Request(f"{app.url}/?token={app.token}", headers={"Host": "lab.example.org:80"})
        )
    with refusal.value as answer:
        assert answer.read().decode().endswith("start it with --name lab.example.org")
        assert "set-cookie" not in answer.headers
    with direct.open(
        urllib.request.Request(f"{app.url}/_stcore/health", headers={"Host": "lab.example.org"})
    ) as health:
        assert health.read() == b"ok"


@pytest.mark.other_packages
@pytest.mark.skipif(
    not importlib.util.find_spec("jupyter_server_proxy"), reason="it needs jupyter-server-proxy"
)
def test_jupyters_launcher_entry_opens_it_with_no_token_of_its_own(app, page, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command += [
        "--IdentityProvider.token=secret",
        "--ServerApp.jpserver_extensions=jupyter_server_proxy=True",
    ]
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    with running(command, port, cwd=tmp_path, env=environment) as jupyter:
        assert "tf.data Playground" in page.goto(f"{jupyter}/server-proxy/servers-info?token=secret").text()
        base = f"{jupyter}/tfdata-playground"
        opens_its_files_on_every_page(page, app, base, photo_folder(tmp_path / "photos", each=5))
