"""Parts of a page that run again on a timer.

A poll names the page that the browser showed when it was sent. If it arrives after the server has switched pages,
Streamlit runs it as the old page, and the browser goes blank. It does drop a poll whose fragment it does not hold.
So each page has fragments of its own, and a switch forgets them.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import streamlit as st
from streamlit.navigation.page import StreamlitPage
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

Arguments = ParamSpec("Arguments")


def every(seconds: float) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """In place of `st.fragment(run_every=seconds)`."""

    def decorate(part: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(part)
        def start(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            def poll() -> None:
                part(*args, **kwargs)

            # Streamlit knows a fragment by its function's name and its place.
            poll.__qualname__ = f"{part.__module__}.{part.__name__} on {_run().page_script_hash}"
            st.fragment(poll, run_every=seconds)()

        return start

    return decorate


def switch_page(page: StreamlitPage) -> None:
    _run().fragment_storage.clear()
    st.switch_page(page)


def _run() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context is not None
    return context
