"""A button that starts a long job."""

import streamlit as st

from pages.widgets import text
from pages.widgets.screen import Screen
from tfdata_playground.engine.requests import Probe, R


def on_demand(screen: Screen, label: str, request: Probe[R], refusal: str = "") -> R | None:
    """Only a click starts it. Its result is shown for as long as the request stays the same."""
    visitor, scheduler = screen.visitor, screen.scheduler

    def start() -> None:
        screen.stop_doctor()
        scheduler.forget(request)
        visitor.asked = scheduler.submit(visitor.id, request)

    job = visitor.asked if visitor.asked and visitor.asked.request == request else scheduler.finished(request)
    if job and not job.done:
        screen.pending = screen.pending or job
        st.button(
            "Cancel",
            key=f"cancel {label}",
            icon=":material/stop:",
            on_click=scheduler.cancel,
            args=(visitor.id,),
        )
        return None
    st.button(
        label, type="primary", disabled=bool(refusal or screen.pending), help=refusal or None, on_click=start
    )
    if job and job.failure and job.failure.kind != "cancelled":
        text.headline(screen.current.locate(job.failure), "error")
    return job.result if job and not job.failure else None
