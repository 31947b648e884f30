"""Starting and stopping with the server, and who a visitor is: their token, browser and sign-in."""

import asyncio
import contextlib
import gc
import getpass
import socket
import webbrowser
from collections.abc import AsyncIterator

import streamlit as st
from markupsafe import Markup

from pages.widgets.gate import cookie
from pages.widgets.state.visitor import visitor
from tfdata_playground import platforms, server
from tfdata_playground.access import Access
from tfdata_playground.engine.plain.polling import every

SWEEP_SECONDS = 60


@contextlib.asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """TensorFlow starts loading now, before anyone has asked for a page."""
    server.listening_on(st.get_option("server.address"))
    running = server.current()
    gc.freeze()  # a full collection would go through every library's objects, in the middle of an edit
    if not running.is_in_jupyter:
        asyncio.get_running_loop().call_later(0.2, _announce, running)
    try:
        with every(SWEEP_SECONDS, running.delete_abandoned_uploads):
            yield
    finally:
        running.scheduler.close()


def _announce(running: server.Server) -> None:
    port, settings = st.get_option("server.port"), running.settings
    is_local = settings.address in server.LOCAL_NAMES
    query = "" if settings.shared else f"?token={running.token}"
    address = f"http://{settings.host}:{port}/{query}"
    print(f"\n  tf.data Playground is at {address}\n", flush=True)
    if not is_local:
        return
    if settings.host_names and query:
        print(f"  Through a proxy, end its address with {query}\n", flush=True)
    if platforms.has_screen():
        asyncio.get_running_loop().run_in_executor(None, webbrowser.open, _leading_to(address, running))
    else:
        login = f"{getpass.getuser()}@{socket.gethostname()}"
        print(f"  From another computer, first run: ssh -L {port}:localhost:{port} {login}\n", flush=True)


def _leading_to(address: str, running: server.Server) -> str:
    """A private file's address. The browser's command line, which others can read, must not hold the token."""
    file = running.scheduler.folder / "open.html"
    page = Markup(
        '<!doctype html><meta http-equiv="refresh" content="0; url={0}"><a href="{0}">Open the app</a>'
    )
    file.write_text(page.format(address), "utf-8")
    return file.as_uri()


def visitor_access() -> Access:
    cookies = st.context.cookies
    token = st.context.headers.get(server.TOKEN_HEADER) or cookies.get(cookie("token"))
    return server.current().access(token, cookies.get(cookie("browser")) or visitor().id)


def require_sign_in() -> None:
    """On a shared server whose secrets.toml has an [auth] section."""
    asked = server.current().settings.shared and st.secrets.load_if_toml_exists() and "auth" in st.secrets
    if asked and not st.user.get("is_logged_in"):
        st.header("tf.data Playground")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
