"""What each request passes before Streamlit sees it: a check of the host's name, and the cookies."""

import contextlib
import json
import secrets
from urllib.parse import quote, urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfdata_playground import server


def cookie(name: str) -> str:
    """No cookie is given a path. The browser then keeps it to the app's, whatever prefix a proxy has added."""
    return f"tfdata_playground_{name}_{st.get_option('server.port')}"


class KnownNames:
    """Refuses a host name that the server was not given, and another site's page.

    Either could be a stranger's site, reaching the app through its user's browser.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A host asks for the app's health by any name.
        if scope["type"] == "lifespan" or scope["path"].endswith("/_stcore/health"):
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A proxy may put its own name for the app in Host. A page's scripts and its socket show the browser's.
        page = headers.get("origin", host).rpartition("//")[2]
        if (unknown := _unknown_name(host, page, headers)) is None:
            if page != host:
                # Streamlit would ask the internet for this machine's address, and then refuse.
                MutableHeaders(scope=scope)["host"] = page
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        elif scope["path"].endswith(".js"):  # the page has been served by now, and would stay blank
            script = f"document.body.innerText = {json.dumps(_refusal(unknown))}"
            await Response(script, 200, {"cache-control": "no-store"}, "text/javascript")(
                scope, receive, send
            )
        else:
            await PlainTextResponse(_refusal(unknown), 421)(scope, receive, send)


def _unknown_name(host: str, page: str, headers: Headers) -> str | None:
    running = server.current()
    given = [name.lower() for name in running.settings.host_names]
    known = {*server.LOCAL_NAMES, running.settings.address, *map(_without_port, given)} - {
        "0.0.0.0",
        "::",
        "",
    }
    if _without_port(host) not in known and not running.accepts(headers.get(server.TOKEN_HEADER)):
        return _without_port(host)
    return None if page == host or page in given else page


def _without_port(host: str) -> str:
    with contextlib.suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _refusal(name: str) -> str:
    option = server.current().settings.how_to_name.format(name)
    return (
        f"tf.data Playground was not told that it is called {name}. It answers only to names that it was given, "
        f"so that no other web site can reach it through your browser. If this name is yours, start it with {option}"
    )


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
                name = f"{cookie('browser')}={secrets.token_hex()}; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", name)
            await send(message)

        is_page = request is not None and "text/html" in request.headers.get("accept", "")
        unnamed = request is not None and is_page and cookie("browser") not in request.cookies
        await self._app(scope, receive, send_with_name if unnamed else send)


def _without_token(request: Request) -> RedirectResponse:
    """The new address is relative, so it keeps a proxy's prefix."""
    rest = request.url.remove_query_params("token")
    page = quote(rest.path.rpartition("/")[2], safe="")
    response = RedirectResponse(f"./{page}" + (f"?{rest.query}" if rest.query else ""))
    if server.current().accepts(token := request.query_params["token"]):
        response.set_cookie(cookie("token"), token, path=None, httponly=True, samesite="lax")
    return response
