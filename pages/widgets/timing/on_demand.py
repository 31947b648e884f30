"""A button that starts a long job."""

import streamlit as st

from pages.widgets import text
from pages.widgets.screen import Screen
from tfdata_playground.engine.requests import Probe, R


def on_demand(screen: Screen, label: str, request: Probe[R], refusal: str = "") -> R | None:
    """Only a click starts it. Its result is shown for as long as the request stays the same."""

    def start() -> None:
        screen.scheduler.forget(request)
        screen.visitor.asked = request

    def cancel() -> None:
        screen.visitor.asked = None
        screen.scheduler.cancel(screen.visitor.id)

    job = screen.job(request, run=screen.visitor.asked == request)
    if job and not job.done:
        st.button("Cancel", key=f"cancel {label}", icon=":material/stop:", on_click=cancel)
        return None
    if job and screen.visitor.asked == request:
        screen.visitor.asked = None  # or it would start again once its result has left the cache
    st.button(
        label, type="primary", disabled=bool(refusal or screen.pending), help=refusal or None, on_click=start
    )
    if job and job.failure:
        text.headline(screen.current.locate(job.failure), "error")
    return job.result if job and not job.failure else None
