"""Starting and stopping with the server, and who a visitor is: their token, browser and sign-in."""

import asyncio
import contextlib
import getpass
import os
import secrets
import socket
import sys
import webbrowser
from collections.abc import AsyncIterator

import streamlit as st
from markupsafe import Markup
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.widgets.state.visitor import visitor
from tfdata_playground import server
from tfdata_playground.access import Access
from tfdata_playground.engine.plain.polling import every

SWEEP_SECONDS = 60


@contextlib.asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """TensorFlow starts loading now, before anyone has asked for a page."""
    running = server.current()
    asyncio.get_running_loop().call_later(0.2, _announce, running)
    try:
        with every(SWEEP_SECONDS, running.delete_abandoned_uploads):
            yield
    finally:
        running.scheduler.close()


def _announce(running: server.Server) -> None:
    port, settings = st.get_option("server.port"), running.settings
    host = next(iter(settings.host_names), settings.address)
    address = f"http://{host}:{port}/" + ("" if settings.shared else f"?token={running.token}")
    print(f"\n  tf.data Playground is at {address}\n", flush=True)
    if host != "localhost":
        return
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and not os.environ.get("SSH_CONNECTION"):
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


def _cookie(name: str) -> str:
    return f"tfdata_playground_{name}_{st.get_option('server.port')}"


class Cookies:
    """Moves the token out of the address, so that a link copied from the address bar never holds it.

    It also gives each browser a name, which keeps its uploads private and lets them outlast a reload.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope) if scope["type"] == "http" else None
        if request is not None and "token" in request.query_params:
            await _without_token(request)(scope, receive, send)
            return

        async def send_with_name(message: Message) -> None:
            if message["type"] == "http.response.start":
                name = f"{_cookie('browser')}={secrets.token_hex()}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", name)
            await send(message)

        is_page = request is not None and "text/html" in request.headers.get("accept", "")
        unnamed = request is not None and is_page and _cookie("browser") not in request.cookies
        await self._app(scope, receive, send_with_name if unnamed else send)


class SameOrigin:
    """Refuses another site's WebSocket before Streamlit does, which would first ask the internet for our address."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope) if scope["type"] == "websocket" else Headers()
        if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
            await send({"type": "websocket.close", "code": 1008})
        else:
            await self._app(scope, receive, send)


def _without_token(request: Request) -> RedirectResponse:
    rest = request.url.remove_query_params("token")
    response = RedirectResponse("/" + rest.path.lstrip("/\\") + (f"?{rest.query}" if rest.query else ""))
    if server.current().accepts(token := request.query_params["token"]):
        response.set_cookie(_cookie("token"), token, httponly=True, samesite="lax")
    return response


def visitor_access() -> Access:
    cookies = st.context.cookies
    return server.current().access(
        cookies.get(_cookie("token")), cookies.get(_cookie("browser")) or visitor().id
    )


def require_sign_in() -> None:
    """On a shared server whose secrets.toml has an [auth] section."""
    asked = server.current().settings.shared and st.secrets.load_if_toml_exists() and "auth" in st.secrets
    if asked and not st.user.get("is_logged_in"):
        st.header("tf.data Playground")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
