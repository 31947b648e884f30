"""A button that starts a long job."""

from collections.abc import Callable

import streamlit as st

from pages.widgets import text
from pages.widgets.screen import Screen
from tfdata_playground.jobs.requests import R, Request


def on_demand(
    screen: Screen,
    label: str,
    request: Request[R],
    refusal: str = "",
    anew: Callable[[], Request[R]] | None = None,
) -> R | None:
    """Only a click starts it, or starts what `anew` gives. Its result is shown while the request stays the same."""
    visitor, scheduler = screen.visitor, screen.scheduler

    def start() -> None:
        screen.stop_doctor()
        wanted = anew() if anew else request
        scheduler.forget(wanted)
        visitor.asked = scheduler.submit(visitor.lanes.page, wanted)

    job = visitor.asked if visitor.asked and visitor.asked.request == request else scheduler.finished(request)
    if job and not job.done:
        screen.pending = screen.pending or job
        st.button(
            "Cancel",
            key=f"cancel {label}",
            icon=":material/stop:",
            on_click=scheduler.cancel,
            args=(visitor.lanes.page,),
        )
        return None
    st.button(
        label, type="primary", disabled=bool(refusal or screen.pending), help=refusal or None, on_click=start
    )
    if job and job.failure and job.failure.kind != "cancelled":
        screen.say_failure(job)
    if job and not job.failure and request.is_timing:
        text.overlap(job.overlapped)
    return job.result if job and not job.failure else None
