"""The tab that puts the chain behind a tf.data service."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.hosting import visitor_access
from pages.widgets.on_demand import on_demand
from pages.widgets.screen import Screen
from tfdata_playground.figures.tables import rungs_html, table_html
from tfdata_playground.jobs.requests import Serve
from tfdata_playground.limits import MAX_SERVICE_WORKERS
from tfdata_playground.reports import timing_summaries
from tfdata_playground.sides import BuiltSide


def draw(screen: Screen) -> None:
    side = screen.current
    if not visitor_access().runs_scripts:
        text.note(f"Starting a service {visitor_access().why_no_scripts}")
        return
    node = next((n for n in side.nodes if n.kind == "service"), None) if isinstance(side, BuiltSide) else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        workers = st.number_input("Workers", 1, MAX_SERVICE_WORKERS, 2, width=130)
        address = st.text_input("Or a running dispatcher", placeholder="host:port", width=260).strip()
        request = Serve(side.target, workers=workers, address=address, stage=node.id if node else None)
        served = on_demand(screen, "Use this dispatcher" if address else "Start a service", request)
    part = "the stages above the service stage" if node else "the whole chain"
    text.note(
        f"It runs {part}. "
        + (
            "Their data and code are sent to that dispatcher."
            if address
            else "While it runs, its dispatcher and workers listen on every network interface of this machine, with no "
            "sign-in. They stop with the run. Each worker takes about 700 MB."
        )
    )
    if served is not None:
        title = (
            f"{'Batches' if served.batched else 'Elements'} a second, measured with no step or simulated cost"
        )
        deliveries = table_html(timing_summaries.delivery_table(served)) if served.deliveries else ""
        picture(rungs_html(title, served.rates) + deliveries, "service", False)
        notes = (
            []
            if address
            else [
                "These workers share this machine's cores, so they show the cost of a service more than its gain."
            ]
        )
        text.note(
            " ".join(notes + ([] if deliveries else ["An epoch is too long to compare for duplicates."]))
        )
